"""Writes the tables and plots of docs/papers.md: `python -m benchmarks.papers DATA WORK`.

DATA holds the folders beetle, scientsbank and mohler. Each finished run is kept in the folder WORK, so the command goes
on where it stopped, and several copies of it share the runs out. Use a new WORK after changing an option.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

import click
from filelock import FileLock, Timeout

from benchmarks.papers import causes, causes_report, report, runs
from benchmarks.papers.runs import Bench, Run

SEEDS = 3
QUICK_SECONDS = 300
"""A run that takes longer gets one seed."""


def result_file(work: Path, run: Run, seed: int) -> Path:
    return work / f"{run.name(seed)}.json"


def results(work: Path, run: Run) -> list[dict]:
    return [json.loads(path.read_text()) for seed in range(SEEDS) if (path := result_file(work, run, seed)).exists()]


def due(work: Path, run: Run, seed: int) -> bool:
    done = results(work, run)
    repeats = run.seeded and bool(done) and done[0]["seconds"] < QUICK_SECONDS
    return not result_file(work, run, seed).exists() and (seed == 0 or repeats)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--vectors", help="As for `keymark train`.")
@click.option("--bert", help="The encoder of the two BERT rows.")
@click.option("--causes", "why", is_flag=True, help="Run the experiments on why the figures differ, and no others.")
def main(data: Path, work: Path, vectors: str | None, bert: str | None, why: bool) -> None:
    planned, write_report = (causes.RUNS, causes_report.write_report) if why else (runs.RUNS, report.write_report)
    work.mkdir(parents=True, exist_ok=True)
    bench, turns = Bench(data, work, vectors, bert), [(run, seed) for seed in range(SEEDS) for run in planned]
    for run, seed in turns:
        path = result_file(work, run, seed)
        with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
            if due(work, run, seed):
                click.echo(f"{run.corpus}: {run.row}, seed {seed}", err=True)
                start = time.process_time()
                result = run.method(bench, run, seed) | {"seconds": round(time.process_time() - start)}
                path.with_suffix(".partial").write_text(json.dumps(result))
                path.with_suffix(".partial").replace(path)
    if any(due(work, *turn) for turn in turns):
        click.echo("Another copy is still at work; the last to finish writes the report.", err=True)
    else:
        write_report(bench, {(run.corpus, run.row): results(work, run) for run in planned})


if __name__ == "__main__":
    main()

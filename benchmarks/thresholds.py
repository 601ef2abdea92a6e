"""What a model's thresholds do on development data: `python -m benchmarks.thresholds DATA [NAME=VALUE,VALUE ...]`.

Each NAME is a field of the calibration in model.json, and every combination of the values is tried. It reads Mohler's
modules 1 to 6, Khan's odd-numbered questions and the model-labelled suites, and no test split.
"""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import click

from benchmarks import splits
from benchmarks.accuracy import marked
from grader import Grader
from grader.evaluation import measure
from grader.models.folder import SHIPPED

FIGURES = ("pearson_r", "within_quarter", "full_marks_agreement", "denied", "credited", "review", "silent", "in_band")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("settings", nargs=-1)
@click.option("--model", type=click.Path(exists=True, file_okay=False, path_type=Path), default=SHIPPED)
def main(data: Path, settings: tuple[str, ...], model: Path) -> None:
    grid = {name: json.loads(f"[{values}]") for name, _, values in (each.partition("=") for each in settings)}
    sets = {"mohler": splits.mohler(data, test=False), "khan": splits.khan(data, test=False), **splits.suites(data)}
    loaded = Grader.load(model)
    for values in product(*grid.values()):
        changes = dict(zip(grid, values, strict=True))
        grader = Grader(
            replace(loaded._engine, calibration=replace(loaded._engine.calibration, **changes)), loaded._reader
        )
        for name, each in sets.items():
            figures = measure(each, marked(grader, each))
            click.echo(json.dumps({"row": name, **changes, **{key: figures[key] for key in FIGURES if key in figures}}))


if __name__ == "__main__":
    main()

"""Times marking beside stock cross-encoders: `python -m benchmarks.marking DATA`. Needs the `bench` extra.

DATA is a folder with questions.jsonl and unseen_domains.jsonl; the marks in it are not read. On a GPU it also checks
the verdicts against the CPU's. Prints one JSON line for each row.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

import click
import torch
from sentence_transformers import CrossEncoder

from benchmarks.timing import report, seconds
from grader import Grader
from grader.cli import grade_in_order
from grader.datasets import Dataset, read_split
from grader.models.exported import cores
from grader.models.saca import Architecture

PEERS = {"base": (Architecture.base, Architecture.revision), "roberta-large": ("FacebookAI/roberta-large-mnli", None)}
SINGLES = 30
FILLER = "We talked about this in the lecture on Tuesday, and I read the chapter again on the bus. "


def distinct(data: Dataset, count: int) -> Dataset:
    """Whole questions, evenly spread over the split, with no answer twice."""
    answers = list({answer.text: answer for answer in data.answers}.values())
    names = list(dict.fromkeys(answer.question_id for answer in answers))[:: max(1, len(answers) // count)]
    return Dataset(data.questions, [answer for answer in answers if answer.question_id in names])


def singles(items: Sequence) -> Sequence:
    return items[:: len(items) // SINGLES]


def time_keymark(grader: Grader, data: Dataset) -> None:
    grader.grade({"references": ["Warm up."]}, ["Warming up."])
    whole = seconds(lambda: list(grade_in_order(grader, data.questions, data.answers)))
    times = []
    for answer in singles(data.answers):
        grader.propose(question := data.questions[answer.question_id])
        times.append(seconds(grader.grade, question, [answer]))
    report("keymark", answers=len(data.answers), per_second=len(data.answers) / whole, one_ms=1000 * median(times))
    ten = {"key_points": [question.references[0].text for question in list(data.questions.values())[:10]]}
    for row, asked, text in (("ten key points", ten, answer.text), ("500 words", question, FILLER * 28)):
        report(row, one_ms=1000 * median(seconds(grader.grade, asked, [text]) for _ in range(5)))


def time_peer(name: str, data: Dataset, device: str) -> None:
    torch.set_num_threads(cores())
    dtype, sizes = (torch.float32, (8, 32)) if device == "cpu" else (torch.float16, (128, 512))
    peer = CrossEncoder(PEERS[name][0], revision=PEERS[name][1], device=device, model_kwargs={"dtype": dtype})
    pairs = [(answer.text, data.questions[answer.question_id].references[0].text) for answer in data.answers]
    peer.predict(pairs[: sizes[0]])
    whole = min(seconds(peer.predict, pairs, batch_size=size) for size in sizes)
    one = median(seconds(peer.predict, [pair]) for pair in singles(pairs))
    report(name, per_second=len(pairs) / whole, one_ms=1000 * one)


def compare_with_cpu(grader: Grader, data: Dataset) -> None:
    ours, theirs = (grade_in_order(each, data.questions, data.answers) for each in (grader, Grader.load(device="cpu")))
    same = [
        mine.status == other.status
        for results in zip(ours, theirs, strict=True)
        for mine, other in zip(*(result.key_points for result in results), strict=False)
    ]
    report("verdicts equal to the CPU's", verdicts=len(same), share=fmean(same))


@click.command(help=__doc__)
@click.argument("folder", metavar="DATA", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--answers", default=200, help="About how many answers to time.")
@click.option("--peer", "peers", type=click.Choice(list(PEERS)), multiple=True, default=list(PEERS))
def main(folder: Path, answers: int, peers: tuple[str, ...]) -> None:
    whole = read_split(folder, "unseen_domains")
    grader, data = Grader.load(), distinct(whole, answers)
    time_keymark(grader, data)
    for name in peers:
        time_peer(name, data, grader.device)
    if grader.device != "cpu":
        compare_with_cpu(grader, distinct(whole, 1000))


if __name__ == "__main__":
    main()

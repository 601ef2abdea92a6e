"""Times marking beside stock cross-encoders: `python -m benchmarks.marking DATA`. Needs the `bench` extra.

DATA is a folder with questions.jsonl and train.jsonl; the marks in it are not read. On a GPU it also checks the
verdicts against float32's. Prints one JSON line for each row.
"""

import gc
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from unittest.mock import patch

import click
import torch

from benchmarks.timing import in_letters, report, seconds, unrepeated
from grader import Grader
from grader.cli import grade_in_order
from grader.datasets import Dataset, read_split
from grader.models.base import base_weights
from grader.models.exported import cores
from grader.models.folder import SHIPPED, load_model
from grader.models.running import GpuRunner, Runner
from grader.models.saca import Architecture

PEERS = {"base": (Architecture.base, Architecture.revision), "roberta-large": ("FacebookAI/roberta-large-mnli", None)}
SINGLES = 20
FILLER = "We talked about this in the lecture on Tuesday, and I read the chapter again on the bus. "


def distinct(data: Dataset, count: int) -> Dataset:
    """Whole questions, evenly spread over the split, with no answer twice."""
    answers = list({answer.text: answer for answer in data.answers}.values())
    names = list(dict.fromkeys(answer.question_id for answer in answers))[:: max(1, len(answers) // count)]
    return Dataset(data.questions, [answer for answer in answers if answer.question_id in names])


def singles(items: Sequence) -> Sequence:
    return items[:: len(items) // SINGLES]


def marked(grader: Grader, data: Dataset) -> list:
    return list(grade_in_order(grader, data.questions, data.answers))


def time_keymark(grader: Grader, data: Dataset) -> None:
    whole = seconds(marked, grader, data)
    one = median(seconds(grader.grade, data.questions[each.question_id], [each]) for each in singles(data.answers))
    report("keymark", answers=len(data.answers), per_second=len(data.answers) / whole, one_ms=1000 * one)
    question = data.questions[(answer := data.answers[-1]).question_id]
    ten = {"key_points": [each.references[0].text for each in list(data.questions.values())[:10]]}
    long = "".join(islice(unrepeated([FILLER]), 27))
    for row, asked, text in (("ten key points", ten, answer.text), ("500 words", question, long)):
        report(row, one_ms=1000 * median(seconds(grader.grade, asked, [text]) for _ in range(3)))


def time_outside_the_network(grader: Grader, data: Dataset) -> None:
    """From text to tokens, and from logits to the result. The questions have been seen, and these answers have not."""
    first, rest = (Dataset(data.questions, data.answers[start::2]) for start in (0, 1))
    marked(grader, first)
    seen = {each.question_id for each in first.answers}
    run, inside = Runner.run, []

    def timed(*arguments):
        start = time.thread_time()
        outputs = run(*arguments)
        inside.append(time.thread_time() - start)
        return outputs

    pairs, each_ms = [(data.questions[each.question_id], each) for each in rest.answers if each.question_id in seen], []
    with patch.object(Runner, "run", timed):
        for batch in (pairs[start : start + 32] for start in range(0, len(pairs) - 31, 32)):
            inside.clear()
            start = time.thread_time()
            list(grader.grade_many(batch))
            each_ms.append(1000 * (time.thread_time() - start - sum(inside)) / len(batch))
    report("outside the network", batches=len(each_ms), mean_ms=fmean(each_ms), slowest_ms=max(each_ms))


def time_live_questions(grader: Grader, count: int, timed: int = 200) -> None:
    """Each answer goes to the next question. Those that are timed are the ones that were asked longest ago."""
    points = ["Ice is less dense than liquid water."]
    questions = [
        {"question": f"Why does ice float on the water of Lake {in_letters(number).title()}?", "key_points": points}
        for number in range(count)
    ]
    texts = unrepeated(["It is lighter than the water around it."])
    list(grader.grade_many((question, "Lighter.") for question in questions))
    for row, asked in ((f"{count:,} questions in turn", questions[:timed]), ("one question", questions[-1:] * timed)):
        pairs = list(zip(asked, texts, strict=False))
        report(row, per_second=len(pairs) / seconds(list, grader.grade_many(pairs)))


class Store(dict):
    def load(self, key: str) -> dict[str, bytes]:
        return self.get(key, {})

    def save(self, key: str, features: dict[str, bytes]) -> None:
        self.setdefault(key, {}).update(features)


def time_examples(data: Dataset, count: int = 276) -> None:
    name, store = data.answers[0].question_id, Store()
    texts = unrepeated([each.text for each in data.answers if each.question_id == name])
    examples = [{"text": text, "score": number % 3 / 2} for number, text in enumerate(islice(texts, count + 1))]
    question = Grader.load().read(data.questions[name]).model_dump()
    for row, own in (("first read", examples[:-1]), ("after a restart", examples[:-1]), ("with one more", examples)):
        grader = Grader.load()
        report(f"{count} examples, {row}", seconds=seconds(grader.prepare, question | {"examples": own}, store))


def time_peer(name: str, data: Dataset, device: str) -> None:
    from sentence_transformers import CrossEncoder

    torch.set_num_threads(cores())
    dtype, sizes = (torch.float32, (8, 32)) if device == "cpu" else (torch.float16, (128, 512))
    peer = CrossEncoder(PEERS[name][0], revision=PEERS[name][1], device=device, model_kwargs={"dtype": dtype})
    pairs = [(answer.text, data.questions[answer.question_id].references[0].text) for answer in data.answers]
    peer.predict(pairs[: sizes[0]])
    whole = min(seconds(peer.predict, pairs, batch_size=size) for size in sizes)
    one = median(seconds(peer.predict, [pair]) for pair in singles(pairs))
    report(name, per_second=len(pairs) / whole, one_ms=1000 * one)


def compare_with_float32(grader: Grader, data: Dataset) -> None:
    checkpoint = load_model(SHIPPED)
    runner = GpuRunner(
        checkpoint, base_weights(checkpoint.config.architecture), torch.device(grader.device), torch.float32
    )
    exact = Grader(replace(grader._engine, runner=runner), grader._reader)
    same = [
        mine.status == other.status
        for results in zip(marked(grader, data), marked(exact, data), strict=True)
        for mine, other in zip(*(result.key_points for result in results), strict=False)
    ]
    report("verdicts equal to float32's", verdicts=len(same), share=fmean(same))


@click.command(help=__doc__)
@click.argument("folder", metavar="DATA", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--answers", default=200, help="About how many answers to time.")
@click.option("--questions", default=1000, help="How many questions to have live at once.")
@click.option("--peer", "peers", type=click.Choice(list(PEERS)), multiple=True, default=list(PEERS))
def main(folder: Path, answers: int, questions: int, peers: tuple[str, ...]) -> None:
    whole = read_split(folder, "train")
    grader, data = Grader.load(), distinct(whole, answers)
    grader.warm_up()
    gc.freeze()  # A grading worker does both.
    others = [answer for answer in whole.answers if answer not in data.answers]
    time_outside_the_network(grader, distinct(Dataset(whole.questions, others), 2 * answers))  # It warms up, too.
    time_keymark(grader, data)
    time_live_questions(grader, questions)
    time_examples(data)
    for name in peers:
        time_peer(name, data, grader.device)
    if grader.device != "cpu":
        compare_with_float32(grader, distinct(whole, 1000))


if __name__ == "__main__":
    main()

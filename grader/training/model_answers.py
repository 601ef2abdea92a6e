"""Trains the rubric reader on tagged model answers. `data/model-answers/README.md` gives the format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import torch
from torch import Tensor

from grader.errors import InputError
from grader.languages import ENGLISH
from grader.models.inputs import pad
from grader.rubric.tagger import Tagged, Tagger, Tokens
from grader.training.loop import Schedule, has_bfloat16, mixed_precision, optimise

READING = Schedule(epochs=4, learning_rate=2e-3, batch_tokens=600)
_TAG = re.compile(r"\{([pogw]\+?|[rlnmsuax]) ([^{}]+)\}")


@dataclass(frozen=True)
class ModelAnswer:
    subject: str
    question: str
    answer: str
    tagged: list[Tagged]
    language: str = ENGLISH


def read_model_answers(folder: Path) -> list[ModelAnswer]:
    return [
        parse_model_answer(path.stem, block)
        for path in sorted(folder.glob("*.txt"))
        for block in re.split(r"\n\s*\n", path.read_text(encoding="utf-8").strip())
    ]


def parse_model_answer(subject: str, block: str) -> ModelAnswer:
    if not (match := re.fullmatch(r"Q: (.*?)\nA: (.*)", re.sub("(?m)^~$", "", block), re.DOTALL)):
        raise InputError(f"{subject}: an item needs a Q: and an A: line: {block[:60]!r}")
    (question, asked), (answer, stated) = _untag(match[1], True), _untag(match[2], False)
    return ModelAnswer(subject, question, answer, asked + stated)


def _untag(marked: str, in_question: bool) -> tuple[str, list[Tagged]]:
    text, end, tagged = "", 0, []
    for match in _TAG.finditer(marked):
        text += marked[end : match.start()]
        tagged.append(Tagged(match[1], (len(text), len(text) + len(match[2])), in_question))
        text, end = text + match[2], match.end()
    return text + marked[end:], tagged


def train_tagger(
    examples: Sequence[tuple[Tokens, list[int]]],
    tagger: Tagger,
    checkpoint: Path,
    schedule: Schedule = READING,
) -> None:
    """It may leave the tagger's frozen weights in 16 bits, so read with one that is loaded afresh."""
    random, cpu = Random(schedule.seed), torch.device("cpu")
    if has_bfloat16(cpu):
        tagger.encoder.narrow_to(torch.bfloat16)

    def loss(batch: Sequence[tuple[Tokens, list[int]]]) -> Tensor:
        with mixed_precision(cpu):
            emissions = tagger([_wrapped(tokens, random) for tokens, _ in batch])
        tags = pad([tags for _, tags in batch], -1)
        return -tagger.crf.log_likelihood(emissions, tags.clamp(min=0), tags >= 0).sum()

    plan = [_batches(examples, schedule.batch_tokens, random) for _ in range(schedule.epochs)]
    optimise(tagger, plan, loss, schedule, checkpoint)


def _batches(
    examples: Sequence[tuple[Tokens, list[int]]], tokens: int, random: Random
) -> list[list[tuple[Tokens, list[int]]]]:
    """Of like length, so that the LSTM reads next to no padding."""
    batches: list[list[tuple[Tokens, list[int]]]] = [[]]
    for example in sorted(examples, key=lambda example: len(example[1]) + 2 * random.random()):
        if batches[-1] and (len(batches[-1]) + 1) * len(example[1]) > tokens:
            batches.append([])
        batches[-1].append(example)
    return random.sample(batches, len(batches))


def _wrapped(tokens: Tokens, random: Random) -> Tokens:
    """Sometimes with hard line wraps. They take the place of spaces, so the offsets and the states still hold."""
    if random.random() > 0.2:
        return tokens
    width = random.randint(30, 90)
    return replace(tokens, answer=re.sub(rf"(?m)(?=.{{{width + 1}}})(.{{1,{width}}}) ", "\\1\n", tokens.answer))

"""Marked answers to learn from, and the part of them held out for choosing settings."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from grader.models.likelihood import Mark
from grader.schema import Question, Span

FOLDS = 6


@dataclass(frozen=True)
class Sample:
    question: Question
    text: str
    mark: Mark
    id: str = ""
    kind: str = ""
    evidence: Sequence[Sequence[Span]] | None = None
    """For each key point, the words that bear on it."""
    extra_claim: bool | None = None


@dataclass(frozen=True)
class Corpus:
    name: str
    marked_by: Literal["point", "label", "score"]
    samples: list[Sample]
    modules: dict[str, str]
    """The subject of each question that names one."""
    per_question: int | None = None
    """Answers an epoch, in place of the usual number for the way that it is marked."""

    def split(self, fold: int) -> tuple["Corpus", "Corpus"]:
        """Training and development parts. Whole subjects are held out where there are enough, else whole questions."""
        units = {sample.question.id: sample.question.id for sample in self.samples}
        if len({self.modules.get(question) for question in units}) >= 2 * FOLDS:
            units = {question: self.modules.get(question, question) for question in units}
        held = set(sorted(set(units.values()), key=lambda unit: zlib.crc32(unit.encode()))[fold::FOLDS])
        kept, out = (
            [each for each in self.samples if (units[each.question.id] in held) == side] for side in (False, True)
        )
        return replace(self, samples=kept), replace(self, samples=out)

    def with_rubrics(self, read: Callable[[Question], Question]) -> "Corpus":
        """Each question's model answers read into `derived`, whether or not it has key points of its own."""
        questions = {sample.question.id: sample.question for sample in self.samples}
        for name, question in questions.items():
            if question.references:
                bare = question.model_copy(update={"key_points": [], "groups": [], "examples": []})
                questions[name] = question.model_copy(update={"derived": read(bare).derived})
        return replace(
            self, samples=[replace(sample, question=questions[sample.question.id]) for sample in self.samples]
        )

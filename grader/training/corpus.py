"""Marked answers to learn from, and the part of them held out for choosing settings."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from grader.outcomes import Mark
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

    def split(self, fold: int) -> tuple["Corpus", "Corpus"]:
        """Training and development parts. Whole subjects are held out where there are enough, else whole questions."""
        units = {sample.question.id: sample.question.id for sample in self.samples}
        if len({self.modules.get(question) for question in units}) >= 2 * FOLDS:
            units = {question: self.modules.get(question, question) for question in units}
        held = set(sorted(set(units.values()), key=lambda unit: zlib.crc32(unit.encode()))[fold::FOLDS])
        kept, out = (
            [each for each in self.samples if (units[each.question.id] in held) == side] for side in (False, True)
        )
        return Corpus(self.name, self.marked_by, kept, self.modules), Corpus(
            self.name, self.marked_by, out, self.modules
        )

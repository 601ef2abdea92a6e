"""A data folder: `questions.jsonl`, and a file of marked answers for each split."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Literal, TypeVar

from pydantic import Field, field_validator

from grader.errors import InputError
from grader.files import parse, read_questions, read_table
from grader.published import read_published
from grader.schema import Answer, Example, Label, Question, Status

A = TypeVar("A", bound=Answer)
_COARSE_SCORES = {"incorrect": 0.0, "partially_correct": 0.5}
"""Labels of corpora that are not marked five ways."""


class TermedQuestion(Question):
    key_information: list[str] = Field(default=[], max_length=100)
    """Supplied terms, best first, for the papers' models."""


class SetQuestion(TermedQuestion):
    module: str | None = None
    max_score: float | None = Field(default=None, gt=0)


class MarkedAnswer(Answer):
    label: Label | Literal["incorrect", "partially_correct"] | None = None
    score: float | None = Field(default=None, ge=0)
    points: list[Status | None] | None = None
    kind: str = ""
    min_score: float | None = None
    max_score: float | None = None

    @field_validator("label", mode="before")
    @classmethod
    def _as_spelled_here(cls, label: object) -> object:
        return "_".join(label.lower().replace("-", " ").split()) if isinstance(label, str) else label

    @property
    def five_way(self) -> Label | None:
        return None if self.label in _COARSE_SCORES else self.label  # type: ignore[return-value]


@dataclass(frozen=True)
class Dataset:
    questions: dict[str, Any]
    answers: list[MarkedAnswer]

    def __post_init__(self) -> None:
        if over := next((answer for answer in self.answers if (self.share(answer) or 0) > 1), None):
            raise InputError(
                f"answer {over.id!r} has a score of {over.score:g}, which is above full marks. "
                f"Give the question {over.question_id!r} a `max_score`; without one it is 1."
            )

    def share(self, answer: MarkedAnswer) -> float | None:
        """The answer's score from 0 to 1."""
        return None if answer.score is None else answer.score / (self.questions[answer.question_id].max_score or 1)


def read_answers(path: Path, questions: dict[str, Question], model: type[A]) -> list[A]:
    answers: list[A] = []
    for line, record in read_table(path, str(path), ["text"]):
        place = f"{path}, line {line}"
        implied = {"id": str(len(answers) + 1), "question_id": next(iter(questions)) if len(questions) == 1 else ""}
        answer = parse(
            model, implied | {key: value for key, value in record.items() if value != "" or key == "text"}, place
        )
        if answer.question_id not in questions:
            named = f"there is no question with the id {answer.question_id!r}"
            raise InputError(f"{place}: {named if answer.question_id else 'the answer needs a question_id'}")
        answers.append(answer)
    return answers


def read_split(folder: Path, split: str) -> Dataset:
    """Also reads the SemEval and Mohler corpora as their authors publish them."""
    if published := read_published(folder, split):
        asked = [parse(SetQuestion, record, str(folder)) for record in published.questions]
        answers = [parse(MarkedAnswer, record, str(folder)) for record in published.answers]
        return Dataset({question.id: question for question in asked}, answers)
    paths = {path.stem: path for path in sorted(folder.iterdir()) if path.suffix in (".jsonl", ".csv", ".xlsx")}
    for name in ("questions", split):
        if name not in paths:
            raise InputError(f"{folder} has no {name}.jsonl. It has: {', '.join(paths) or 'no data files'}")
    questions = read_questions(paths["questions"], SetQuestion)
    answers = read_answers(paths[split], questions, MarkedAnswer)
    if not answers:
        raise InputError(f"{paths[split]} holds no answers")
    return Dataset(questions, answers)


def with_examples(data: Dataset, marked: Dataset, most: int, seed: int = 0) -> Dataset:
    """Gives each question up to `most` of the marked answers, drawn at random, as its examples."""
    examples: dict[str, list[Example]] = defaultdict(list)
    scored = {(answer.id, answer.question_id, answer.text) for answer in data.answers}
    for answer in Random(seed).sample(marked.answers, len(marked.answers)):
        unscored = (answer.id, answer.question_id, answer.text) not in scored
        if unscored and answer.text.strip() and len(examples[answer.question_id]) < most:
            share = marked.share(answer)
            score = _COARSE_SCORES.get(answer.label or "") if share is None else share
            record = {"text": answer.text, "label": answer.five_way, "score": score, "points": answer.points}
            examples[answer.question_id].append(parse(Example, record, f"answer {answer.id!r}"))
    if most and not any(examples[answer.question_id] for answer in data.answers):
        raise InputError("`train` has no other answers to these questions, so there are no examples to give")
    questions = {
        name: question.model_copy(update={"examples": examples[name]}) for name, question in data.questions.items()
    }
    return Dataset(questions, data.answers)

"""A data folder: `questions.jsonl`, and a file of marked answers for each split."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from pydantic import Field

from grader.errors import InputError
from grader.files import parse, read_questions, read_table
from grader.published import read_published
from grader.schema import Answer, Example, Label, Question, Status

A = TypeVar("A", bound=Answer)


class TermedQuestion(Question):
    key_information: list[str] = Field(default=[], max_length=100)
    """Supplied terms, best first, for the papers' models."""


class SetQuestion(TermedQuestion):
    module: str | None = None
    max_score: float | None = Field(default=None, gt=0)


class MarkedAnswer(Answer):
    label: str | None = None
    score: float | None = Field(default=None, ge=0)
    points: list[Status | None] | None = None
    kind: str = ""
    min_score: float | None = None
    max_score: float | None = None

    @property
    def five_way(self) -> Label | None:
        return self.label if self.label in Label.__args__ else None  # type: ignore[attr-defined,return-value]


@dataclass(frozen=True)
class Dataset:
    questions: dict[str, Any]
    answers: list[MarkedAnswer]

    def share(self, answer: MarkedAnswer) -> float | None:
        """The answer's score from 0 to 1."""
        return (
            None
            if answer.score is None
            else min(1.0, answer.score / (self.questions[answer.question_id].max_score or 1))
        )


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
        questions = [parse(SetQuestion, record, str(folder)) for record in published.questions]
        answers = [parse(MarkedAnswer, record, str(folder)) for record in published.answers]
        return Dataset({question.id: question for question in questions}, answers)
    return _read_own(folder, split)


def _read_own(folder: Path, split: str) -> Dataset:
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
    scored = {answer.id for answer in data.answers}
    for answer in Random(seed).sample(marked.answers, len(marked.answers)):
        if answer.id not in scored and answer.text.strip() and len(examples[answer.question_id]) < most:
            record = {
                "text": answer.text,
                "label": answer.five_way,
                "score": marked.share(answer),
                "points": answer.points,
            }
            examples[answer.question_id].append(parse(Example, record, f"answer {answer.id!r}"))
    questions = {
        name: question.model_copy(update={"examples": examples[name]}) for name, question in data.questions.items()
    }
    return Dataset(questions, data.answers)

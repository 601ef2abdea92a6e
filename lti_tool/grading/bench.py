"""Testing the grader on a question's marked answers. No answer is ever scored by a grader that was given it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader import plain
from lti_tool.grading import examples
from lti_tool.jobs import background
from lti_tool.tables.quizzes import LabelledAnswer, Question
from lti_tool.tables.teaching import BackgroundJob

if TYPE_CHECKING:
    from grader import Grader

ANSWERS_PER_STEP = 4
NEAR = 0.25
"""Marks agree within this share of the question's marks, provided that both or neither are full."""


@dataclass(frozen=True)
class Prediction:
    answer: LabelledAnswer
    score: float

    @property
    def fault(self) -> str | None:
        if (self.score == 1) != (self.answer.score == 1):
            return "False credit" if self.score == 1 else "False rejection"
        return "Different part mark" if abs(self.score - self.answer.score) > NEAR + 1e-6 else None


@dataclass(frozen=True)
class Agreement:
    """Each is a count and what it is out of."""

    agreement: tuple[int, int]
    false_credit: tuple[int, int]
    false_rejection: tuple[int, int]


@dataclass(frozen=True)
class Report:
    untaught: Agreement
    """Every answer, by the rubric alone."""
    kept_untaught: Agreement
    kept_taught: Agreement
    """The answers kept back, by the rubric with its examples: the grader that students get."""
    disagreements: list[Prediction]
    unmeasured: int
    """Copies of a model answer, and text that would go to a person."""
    current: bool


def start(db: Session, question: Question) -> None:
    background.cancel(db, question, "bench")
    background.add(db, "bench", question.quiz_id, question.current.id, len(examples.of_question(db, question)))


def step(db: Session, job: BackgroundJob, model: "Grader") -> bool:
    version = job.version
    left = select(LabelledAnswer).where(
        LabelledAnswer.question_id == version.question_id, LabelledAnswer.id > job.cursor
    )
    answers = db.scalars(left.order_by(LabelledAnswer.id).limit(ANSWERS_PER_STEP)).all()
    given = {plain(each.text) for each in version.spec.references}
    revision, taught_spec = version.question.examples_revision, version.taught_spec
    for answer in answers:
        scores = {}
        if plain(answer.text) not in given:
            scores["untaught"] = model.grade(version.spec, [answer.text])[0].score
            if not answer.taught:
                scores["taught"] = model.grade(taught_spec, [answer.text])[0].score
        answer.tested = {"version": version.id, "examples": revision, **scores}
        job.cursor, job.done = answer.id, job.done + 1
    return len(answers) < ANSWERS_PER_STEP


def report(question: Question, answers: Sequence[LabelledAnswer]) -> Report | None:
    tested = [(answer, answer.tested) for answer in answers if answer.tested]
    if not tested:
        return None
    untaught, taught = (
        [Prediction(answer, scores[way]) for answer, scores in tested if scores.get(way) is not None]
        for way in ("untaught", "taught")
    )
    latest = [*taught, *(trial for trial in untaught if trial.answer.taught)]
    return Report(
        untaught=_figures(untaught),
        kept_untaught=_figures([trial for trial in untaught if not trial.answer.taught]),
        kept_taught=_figures(taught),
        disagreements=[trial for trial in latest if trial.fault],
        unmeasured=len(tested) - len(untaught),
        current=all(_tested_with(each) == (question.current.id, question.examples_revision) for each in answers),
    )


def _tested_with(answer: LabelledAnswer) -> tuple[int | None, int]:
    tested = answer.tested or {}
    return tested.get("version"), tested.get("examples", 0)


def _figures(trials: Sequence[Prediction]) -> Agreement:
    faults = [trial.fault for trial in trials]
    right = sum(trial.answer.score == 1 for trial in trials)
    return Agreement(
        (faults.count(None), len(trials)),
        (faults.count("False credit"), len(trials) - right),
        (faults.count("False rejection"), right),
    )

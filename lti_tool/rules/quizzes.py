"""Creating, editing and copying quizzes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

import grader
from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.rules import totals
from lti_tool.tables.base import now
from lti_tool.tables.courses import Course, Link
from lti_tool.tables.quizzes import Question, QuestionVersion, Quiz

MAX_QUESTIONS = 50


class QuestionDraft(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    id: int | None = None
    """The question that this edits, if any."""
    marks: float = Field(default=1, gt=0, le=1000)
    rubric: grader.Question


class QuizDraft(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    title: str = Field(min_length=1, max_length=200)
    mode: Literal["practice", "assessed"] = "practice"
    tries: int | None = Field(default=None, ge=1, le=100)
    """By default three in Practice and one in Assessed."""
    reveal: Literal["less", "normal", "more"] = "normal"
    questions: list[QuestionDraft] = Field(min_length=1, max_length=MAX_QUESTIONS)


def create(db: Session, course: Course, draft: QuizDraft) -> Quiz:
    quiz = Quiz(course_id=course.id, title=draft.title)
    db.add(quiz)
    db.flush()
    _write(db, quiz, draft)
    return quiz


def update(db: Session, quiz: Quiz, draft: QuizDraft) -> None:
    """Marks already given stay as they are. Totals follow the new questions, marks and mode."""
    _write(db, lock(db, quiz), draft)
    totals.post_all(db, quiz)


def copy(db: Session, source: Quiz, course: Course) -> Quiz:
    """The questions and settings, with no attempts and no dates. Called for each new link to `source`."""
    draft = draft_of(source)
    for question in draft.questions:
        question.id = None
    return create(db, course, draft)


def release(db: Session, quiz: Quiz) -> None:
    """Show key points and model answers in an Assessed quiz."""
    quiz.released_at = quiz.released_at or now()


def draft_of(quiz: Quiz) -> QuizDraft:
    questions = [QuestionDraft(id=each.id, marks=each.marks, rubric=each.current.rubric) for each in quiz.questions]
    settings = {name: getattr(quiz, name) for name in ("title", "mode", "tries", "reveal")}
    return QuizDraft(**settings, questions=questions)


def in_course(db: Session, course_id: int, quiz_id: int) -> Quiz:
    """The one way to fetch a quiz by an id that a browser sent."""
    quiz = db.scalar(select(Quiz).filter_by(id=quiz_id, course_id=course_id))
    if quiz is None:
        raise Refused("This course has no such quiz.", 404)
    return quiz


def of_course(db: Session, course_id: int) -> list[Quiz]:
    return list(db.scalars(select(Quiz).filter_by(course_id=course_id).order_by(Quiz.id.desc())))


def of_link(db: Session, link: Link | None) -> Quiz | None:
    return db.get(Quiz, link.quiz_id) if link and link.quiz_id else None


def _write(db: Session, quiz: Quiz, draft: QuizDraft) -> None:
    quiz.title, quiz.mode, quiz.reveal = draft.title, draft.mode, draft.reveal
    quiz.tries = draft.tries or (3 if draft.mode == "practice" else 1)
    unedited = {question.id: question for question in quiz.questions}
    for position, edit in enumerate(draft.questions):
        question = unedited.pop(edit.id or 0, None) or Question(quiz_id=quiz.id)
        question.position, question.marks = position, edit.marks
        if not question.versions or question.current.rubric != edit.rubric:
            question.versions.append(QuestionVersion(content=edit.rubric.model_dump(mode="json")))
        db.add(question)
    for question in unedited.values():
        question.removed = True
    db.flush()
    db.expire(quiz, ["questions"])

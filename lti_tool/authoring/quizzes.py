"""Creating, editing and copying quizzes."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

import grader
from lti_tool import staleness
from lti_tool.attempts.submissions import MAX_TRIES
from lti_tool.authoring import glossaries, pictures
from lti_tool.authoring.glossaries import Entries
from lti_tool.database import lock
from lti_tool.errors import Refused
from lti_tool.grading import checks, examples, readings, recounts
from lti_tool.i18n import gettext
from lti_tool.jobs import background
from lti_tool.tables.base import now
from lti_tool.tables.courses import Course, Link
from lti_tool.tables.quizzes import Question, QuestionVersion, Quiz

MAX_QUESTIONS = 50
MAX_MARKS = 1000


class QuestionDraft(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    id: int | None = None
    """The question that this edits, if any."""
    source_id: int | None = None
    """The question that a new one is a copy of, whose marked answers it takes."""
    draft_id: int | None = None
    """The imported draft that it finishes."""
    marks: float = Field(default=1, gt=0, le=MAX_MARKS)
    rubric: grader.Question
    reading: grader.Question | None = None
    """The question as it was last read. `rubric` takes what was found, if their texts are still the same."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.rubric.examples:
            raise ValueError("marked answers are added on the Test page")
        self.rubric = readings.carried(self.rubric, self.reading)
        return self


class Rules(BaseModel):
    """How a quiz is taken."""

    mode: Literal["practice", "assessed"] = "practice"
    tries: int | None = Field(default=None, ge=1, le=MAX_TRIES)
    counts: Literal["best", "last", "first"] = "best"
    reveal: Literal["less", "normal", "more"] = "normal"
    opens_at: AwareDatetime | None = None
    closes_at: AwareDatetime | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.tries = self.tries or (3 if self.mode == "practice" else 1)
        if any(not 2000 <= time.year < 3000 for time in (self.opens_at, self.closes_at) if time):
            raise ValueError("check the year of the opening and closing times")
        if self.opens_at and self.closes_at and self.closes_at <= self.opens_at:
            raise ValueError("the quiz must close after it opens")
        return self


class QuizDraft(Rules):
    model_config = ConfigDict(str_strip_whitespace=True)

    title: str = Field(min_length=1, max_length=200)
    questions: list[QuestionDraft] = Field(min_length=1, max_length=MAX_QUESTIONS)
    revision: int | None = None
    """The revision that this edits. With None, it replaces whatever is there."""
    editor_id: str | None = Field(default=None, max_length=64)
    """Names the open page that sends this. If a reply was lost, its next save follows on from its last."""


SETTINGS = ("title", *Rules.model_fields)


def create(db: Session, course: Course, draft: QuizDraft) -> Quiz:
    quiz = Quiz(course_id=course.id, title=draft.title)
    db.add(quiz)
    db.flush()
    _write(db, quiz, draft)
    return quiz


def update(db: Session, quiz: Quiz, draft: QuizDraft) -> None:
    """Marks already given stay as they are. Totals follow the new questions, marks and rules."""
    lock(db, quiz)
    follows_on = draft.editor_id is not None and draft.editor_id == quiz.editor_id
    staleness.check(
        None if follows_on else draft.revision,
        quiz.revision,
        gettext(
            "Since you opened this quiz it has been saved by a colleague or in another tab, so your changes were not "
            "saved. Open Questions in a new tab, and copy them across from this one."
        ),
    )
    before = _scoring(quiz)
    _write(db, quiz, draft)
    quiz.revision += 1
    if _scoring(quiz) != before:
        recounts.start(db, quiz)


def copy(db: Session, source: Quiz, course: Course) -> Quiz:
    """The questions, examples and settings, with no attempts and no dates. Called for each new link to `source`.

    A course with no glossary gets the whole of the source's, and any other gets the entries that the questions use.
    """
    if course.id != source.course_id and not glossaries.of_course(db, course.id):
        glossaries.adopt(db, course.id, glossaries.of_course(db, source.course_id))
    return create(db, course, copy_draft(source))


def copy_draft(source: Quiz) -> QuizDraft:
    draft = draft_of(source)
    draft.opens_at = draft.closes_at = draft.revision = None
    for question in draft.questions:
        question.id, question.source_id = None, question.id
    return draft


def release(db: Session, quiz: Quiz) -> None:
    """Close an Assessed quiz, and show its key points and model answers."""
    if quiz.mode != "assessed":
        raise Refused(gettext("Only an Assessed quiz holds its feedback back."), 409)
    quiz.released_at = quiz.released_at or now()


def draft_of(quiz: Quiz) -> QuizDraft:
    questions = [QuestionDraft(id=each.id, marks=each.marks, rubric=each.current.spec) for each in quiz.questions]
    return QuizDraft(**{name: getattr(quiz, name) for name in (*SETTINGS, "revision")}, questions=questions)


def removed_questions(db: Session, quiz: Quiz) -> list[Question]:
    return list(db.scalars(select(Question).filter_by(quiz_id=quiz.id, removed=True).order_by(Question.id)))


def current_versions(db: Session, question_ids: Sequence[int]) -> dict[int, QuestionVersion]:
    """`Question.current` for many, by their ids, without loading the earlier ones."""
    latest = select(func.max(QuestionVersion.id)).where(QuestionVersion.question_id.in_(question_ids))
    found = select(QuestionVersion).where(QuestionVersion.id.in_(latest.group_by(QuestionVersion.question_id)))
    return {version.question_id: version for version in db.scalars(found)}


def in_use(db: Session, quiz: Quiz) -> bool:
    return quiz.placed or db.scalar(select(Link.id).filter_by(quiz_id=quiz.id)) is not None


def saved_by(db: Session, course_id: int, editor_id: str | None) -> Quiz | None:
    """The quiz that this editor page has already made."""
    return db.scalar(select(Quiz).filter_by(course_id=course_id, editor_id=editor_id)) if editor_id else None


def in_course(db: Session, course_id: int, quiz_id: int) -> Quiz:
    """The one way to fetch a quiz by an id that a browser sent."""
    quiz = db.scalar(select(Quiz).filter_by(id=quiz_id, course_id=course_id))
    if quiz is None:
        raise Refused(gettext("This course has no such quiz."), 404)
    return quiz


def of_course(db: Session, course_id: int) -> list[Quiz]:
    return list(db.scalars(select(Quiz).filter_by(course_id=course_id).order_by(Quiz.id.desc())))


def link_showing(db: Session, course_id: int, quiz_id: int) -> Link | None:
    return db.scalar(select(Link).filter_by(course_id=course_id, quiz_id=quiz_id))


def _scoring(quiz: Quiz) -> object:
    """All that a student's standing depends on."""
    return quiz.mode, quiz.counts, quiz.tries, quiz.reveal, {each.id: each.marks for each in quiz.questions}


def _write(db: Session, quiz: Quiz, draft: QuizDraft) -> None:
    if quiz.released_at and draft.mode != quiz.mode:
        raise Refused(
            gettext("Students have seen this quiz's model answers, so it stays Assessed. Copy it for practice."), 409
        )
    for name in (*SETTINGS, "editor_id"):
        setattr(quiz, name, getattr(draft, name))
    unedited = {question.id: question for question in (*quiz.questions, *removed_questions(db, quiz))}
    brought = [entry for each in draft.questions if each.id not in unedited for entry in each.rubric.glossary]
    glossary = glossaries.adopt(db, quiz.course_id, brought)
    sources = [each.source_id for each in draft.questions if each.source_id]
    pictures.provide(db, quiz.course_id, [each.rubric.model_dump() for each in draft.questions], sources)
    added = {}
    for position, edit in enumerate(draft.questions):
        if known := unedited.pop(edit.id or 0, None):
            _edit_question(db, lock(db, known), position, edit, glossary)
        else:
            added[position] = edit.model_copy(update={"rubric": glossaries.applied(edit.rubric, glossary)})
    for question in unedited.values():
        question.removed = True
    db.flush()
    if added:
        _add_questions(db, quiz, added)
    db.expire(quiz, ["questions"])


def _edit_question(db: Session, question: Question, position: int, edit: QuestionDraft, glossary: Entries) -> None:
    question.position, question.marks, question.removed = position, edit.marks, False
    checks.revise(db, question, glossaries.applied(readings.carried(edit.rubric, question.current.spec), glossary))


def _add_questions(db: Session, quiz: Quiz, by_position: dict[int, QuestionDraft]) -> None:
    """One statement for each table, since a student's launch can copy a whole quiz while other writers wait."""
    questions = [{"quiz_id": quiz.id, "position": place, "marks": each.marks} for place, each in by_position.items()]
    made = db.execute(insert(Question).returning(Question.id, Question.position), questions)
    by_id = {question_id: by_position[position] for question_id, position in made}
    versions = [{"question_id": key, "content": each.rubric.model_dump(mode="json")} for key, each in by_id.items()]
    background.add_checks(
        db, quiz.id, db.scalars(insert(QuestionVersion).returning(QuestionVersion.id), versions).all()
    )
    examples.copy(db, {key: each.source_id for key, each in by_id.items() if each.source_id})

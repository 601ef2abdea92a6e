"""The class list with its marks, as pages and as spreadsheets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Row, Select, func, select
from sqlalchemy.orm import Session

from lti_tool import courses
from lti_tool.passback.log import person_columns
from lti_tool.tables.courses import Link, Membership, Person
from lti_tool.tables.quizzes import Attempt, Progress, Question, Quiz
from lti_tool.tables.search import matches

PAGE_SIZE = 50
CHUNK = 200


@dataclass(frozen=True)
class Line:
    person: Person
    cells: list[Row | None]
    """For each question, its `marks`, `answers`, `waiting`, `review` and `override`."""
    total: float | None
    """None before anything has been marked, and while an Assessed total is held."""


def students(link: Link, quiz: Quiz, show: str = "", search: str = "") -> Select:
    """`show` may be "unanswered" (no question) or "unfinished" (not every one). Those who left are not chased."""
    query = select(Person).where(Person.id.in_(courses.students(link.course_id)), matches(search, *person_columns()))
    if show in ("unanswered", "unfinished"):
        ours = Progress.link_id == link.id, Progress.question_id.in_([question.id for question in quiz.questions])
        done = select(Progress.person_id).where(*ours, Progress.answers > 0).group_by(Progress.person_id)
        done = done.having(func.count() >= (1 if show == "unanswered" else len(quiz.questions)))
        enrolled = courses.students(link.course_id).where(Membership.active)
        query = query.where(Person.id.not_in(done), Person.id.in_(enrolled))
    return query


def count(db: Session, chosen: Select) -> int:
    return db.scalars(select(func.count()).select_from(chosen.subquery())).one()


def page(db: Session, link: Link, quiz: Quiz, chosen: Select, number: int) -> list[Line]:
    return _lines(db, link, quiz, db.scalars(_sorted(chosen).offset(number * PAGE_SIZE).limit(PAGE_SIZE)).all())


def marks_table(db: Session, link: Link, quiz: Quiz) -> Iterator[Sequence[object]]:
    numbers = (f"Q{number} of {question.marks:g}" for number, question in enumerate(quiz.questions, 1))
    yield ["student", "student id", *numbers, f"total of {sum(question.marks for question in quiz.questions):g}"]
    for people in _chunks(db, link, quiz):
        for line in _lines(db, link, quiz, people):
            marks = [*(cell.marks if cell else None for cell in line.cells), line.total]
            yield [line.person.label, line.person.lms_id, *map(_rounded, marks)]


def answers_table(db: Session, link: Link, quiz: Quiz) -> Iterator[Sequence[object]]:
    yield [
        *("student", "student id", "question", "version", "try", "submitted", "answer", "automatic mark"),
        *("unsure", "teacher's mark", "teacher's comment", "question's mark", "out of"),
    ]
    questions = {question.id: (number, question) for number, question in enumerate(quiz.questions, 1)}
    versions = {each.id: number for question in quiz.questions for number, each in enumerate(question.versions, 1)}
    query = select(
        *(Progress.person_id, Progress.question_id, Progress.score.label("counted"), Attempt.version_id),
        *(Attempt.number, Attempt.submitted_at, Attempt.text, Attempt.score, Attempt.needs_review),
        *(Attempt.staff_score, Attempt.staff_comment),
    ).join(Attempt.progress)
    query = query.where(Progress.link_id == link.id, Progress.question_id.in_(questions))
    for people in _chunks(db, link, quiz):
        places = {person.id: place for place, person in enumerate(people)}
        rows = db.execute(query.where(Progress.person_id.in_(places)))
        for row in sorted(rows, key=lambda row: (places[row.person_id], questions[row.question_id][0], row.number)):
            person, (number, question) = people[places[row.person_id]], questions[row.question_id]
            ours, theirs, counted = (
                _rounded(each, question.marks) for each in (row.score, row.staff_score, row.counted)
            )
            yield [
                *(person.label, person.lms_id, number, versions.get(row.version_id), row.number, row.submitted_at),
                *(row.text, ours, "yes" if row.needs_review else "", theirs, row.staff_comment, counted),
                question.marks,
            ]


def _rounded(value: float | None, scale: float = 1) -> float | None:
    return None if value is None else round(value * scale, 4)


def _sorted(people: Select) -> Select:
    return people.order_by(func.lower(Person.name), Person.id)


def _chunks(db: Session, link: Link, quiz: Quiz) -> Iterator[Sequence[Person]]:
    people = db.scalars(_sorted(students(link, quiz))).all()
    return (people[start : start + CHUNK] for start in range(0, len(people), CHUNK))


def _lines(db: Session, link: Link, quiz: Quiz, people: Sequence[Person]) -> list[Line]:
    columns = Progress.person_id, Progress.question_id, Progress.answers, Progress.waiting, Progress.review
    marks = (Progress.score * Question.marks).label("marks")
    query = select(*columns, Progress.override, marks).join(Progress.question).where(Progress.link_id == link.id)
    rows = db.execute(query.where(Progress.person_id.in_([person.id for person in people])))
    found = {(row.person_id, row.question_id): row for row in rows}
    lines = []
    for person in people:
        cells: list[Row | None] = [found.get((person.id, question.id)) for question in quiz.questions]
        earned = [cell.marks for cell in cells if cell and cell.marks is not None]
        held = quiz.mode == "assessed" and any(cell.waiting for cell in cells if cell)
        lines.append(Line(person, cells, sum(earned) if earned and not held else None))
    return lines

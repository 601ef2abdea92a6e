"""The class list with its marks, as pages and as spreadsheets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from lti_tool.attempts import totals
from lti_tool.passback.log import person_columns
from lti_tool.review.scope import Part, Scope
from lti_tool.tables.courses import Membership, Person
from lti_tool.tables.quizzes import Attempt, Progress, Question, QuestionVersion
from lti_tool.tables.search import matches

PAGE_SIZE = 50
CHUNK = 50


@dataclass(frozen=True)
class Mark:
    """One student's work on one `Part`. The whole numbers count its questions."""

    marks: float | None = None
    """None before anything has been marked, and for an Assessed quiz while its total is held."""
    first_marks: float | None = None
    """What their first tries earned."""
    answered: int = 0
    to_review: int = 0
    waiting: int = 0
    overridden: int = 0


@dataclass(frozen=True)
class Line:
    person: Person
    cells: list[Mark]
    total: float | None
    """None before anything has been marked, and while an Assessed total is held."""


def students(db: Session, scope: Scope, show: str = "", search: str = "") -> Select:
    """`show` may be "unanswered" (no question) or "unfinished" (not every one). Those who left are not chased."""
    query = select(Person).where(Person.id.in_(scope.students), matches(search, *person_columns()))
    enrolled = query.where(Person.id.in_(scope.students.where(Membership.active)))
    answered = select(Progress.person_id).where(*scope.work, Progress.answers > 0)
    if show == "unanswered":
        # With NOT EXISTS, PostgreSQL reads all the course's work where one row for each student will do.
        return enrolled.where(answered.where(Progress.person_id == Person.id).limit(1).scalar_subquery().is_(None))
    if show == "unfinished":
        finished = answered.group_by(Progress.person_id).having(func.count() >= len(scope.questions(db)))
        return enrolled.where(Person.id.not_in(finished))
    return query


def count(db: Session, chosen: Select) -> int:
    return db.scalars(select(func.count()).select_from(chosen.subquery())).one()


def page(db: Session, chosen: Select, number: int) -> Sequence[Person]:
    return db.scalars(_sorted(chosen).offset(number * PAGE_SIZE).limit(PAGE_SIZE)).all()


def lines(db: Session, scope: Scope, parts: Sequence[Part], people: Sequence[Person]) -> list[Line]:
    sums = (func.sum(score * Question.marks) for score in (Progress.score, Progress.first_score))
    kinds = Progress.answers > 0, Progress.review.is_not(None), Progress.waiting, Progress.override.is_not(None)
    query = select(Progress.person_id, scope.part_key, *sums, *(func.count().filter(kind) for kind in kinds))
    query = query.join(Progress.question).where(*scope.of_students(people).work)
    rows: Iterable[Sequence[Any]] = db.execute(query.group_by(Progress.person_id, scope.part_key))
    found = {(person, key): Mark(*figures) for person, key, *figures in rows}
    listed = []
    for person in people:
        cells = [found.get((person.id, part.key), Mark()) for part in parts]
        held = [totals.is_held(part.quiz, cell.waiting) for part, cell in zip(parts, cells, strict=True)]
        earned = [cell.marks for cell in cells if cell.marks is not None]
        if scope.whole_course:
            cells = [replace(cell, marks=None) if holds else cell for cell, holds in zip(cells, held, strict=True)]
        listed.append(Line(person, cells, sum(earned) if earned and not any(held) else None))
    return listed


def marks_table(db: Session, scope: Scope) -> Iterator[Sequence[object]]:
    parts = scope.parts(db)
    headings = (f"{part.title} of {part.marks:g}" for part in parts)
    yield ["student", "student id", *headings, f"total of {sum(part.marks for part in parts):g}"]
    for people in _chunks(db, scope):
        for line in lines(db, scope, parts, people):
            marks = [*(cell.marks for cell in line.cells), line.total]
            yield [line.person.label, line.person.lms_id, *map(_rounded, marks)]


def answers_table(db: Session, scope: Scope) -> Iterator[Sequence[object]]:
    yield [
        *("student", "student id", "question", "version", "try", "submitted", "answer", "automatic mark"),
        *("unsure", "teacher's mark", "teacher's comment", "question's mark", "out of", "quiz"),
    ]
    questions = {each.id: (place, each, scope.title_of(each)) for place, each in enumerate(scope.questions(db))}
    versions = _version_numbers(db, list(questions))
    query = select(
        *(Progress.person_id, Progress.question_id, Progress.score.label("counted"), Attempt.version_id),
        *(Attempt.number, Attempt.submitted_at, Attempt.text, Attempt.score, Attempt.needs_review),
        *(Attempt.staff_score, Attempt.staff_comment),
    ).join(Attempt.progress)
    for people in _chunks(db, scope):
        places = {person.id: place for place, person in enumerate(people)}
        rows = (row for row in db.execute(query.where(*scope.of_students(people).work)) if row.question_id in questions)
        for row in sorted(rows, key=lambda row: (places[row.person_id], questions[row.question_id][0], row.number)):
            person, (_, question, title) = people[places[row.person_id]], questions[row.question_id]
            ours, theirs, counted = (
                _rounded(each, question.marks) for each in (row.score, row.staff_score, row.counted)
            )
            yield [
                *(person.label, person.lms_id, question.position + 1, versions.get(row.version_id), row.number),
                *(row.submitted_at, row.text, ours, "yes" if row.needs_review else "", theirs, row.staff_comment),
                *(counted, question.marks, title),
            ]


def _version_numbers(db: Session, question_ids: Sequence[int]) -> dict[int, int]:
    """By each version's id."""
    number = func.row_number().over(partition_by=QuestionVersion.question_id, order_by=QuestionVersion.id)
    query = select(QuestionVersion.id, number).where(QuestionVersion.question_id.in_(question_ids))
    return dict(db.execute(query).all())


def _rounded(value: float | None, scale: float = 1) -> float | None:
    return None if value is None else round(value * scale, 4)


def _sorted(people: Select) -> Select:
    return people.order_by(func.lower(Person.name), Person.id)


def _chunks(db: Session, scope: Scope) -> Iterator[Sequence[Person]]:
    people = db.scalars(_sorted(students(db, scope))).all()
    return (people[start : start + CHUNK] for start in range(0, len(people), CHUNK))

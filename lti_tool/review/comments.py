"""Comments to use again. They are read from the marks that carry them, so they go when a student's work does."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select, union_all
from sqlalchemy.orm import Session

from lti_tool.tables.courses import Launch, Link
from lti_tool.tables.quizzes import Attempt, Progress, Question

MAX_OFFERED = 20
MARKS_READ = 500


@dataclass(frozen=True)
class Comments:
    on_question: Sequence[str]
    own: Sequence[str]


def offered(db: Session, launch: Launch, questions: Sequence[Question]) -> dict[int, Comments]:
    """By question id."""
    given, own = _on_questions(db, questions), _by_staff(db, launch.course_id, launch.person_id)
    return {
        each.id: Comments(given[each.id], [text for text in own if text not in given[each.id]]) for each in questions
    }


def _on_questions(db: Session, questions: Sequence[Question]) -> dict[int, list[str]]:
    """Anyone's, by question id, the most used first."""
    ours = Progress.question_id.in_([question.id for question in questions])
    on_tries = select(Progress.question_id, Attempt.staff_comment.label("text")).join(Attempt)
    on_overrides = select(Progress.question_id, Progress.override_comment)
    given = union_all(
        on_tries.where(ours, Attempt.staff_comment != ""), on_overrides.where(ours, Progress.override_comment != "")
    ).subquery()
    found = defaultdict[int, list[str]](list)
    for question_id, text in db.execute(select(given).group_by(*given.c).order_by(func.count().desc(), given.c.text)):
        if len(found[question_id]) < MAX_OFFERED:
            found[question_id].append(text)
    return found


def _by_staff(db: Session, course_id: int, staff_id: int) -> Sequence[str]:
    """From one person's latest marks in any quiz of the course, the last used first."""
    query = select(Attempt.staff_comment).join(Progress).join(Link, Link.id == Progress.link_id)
    query = query.where(Attempt.staff_id == staff_id, Attempt.staff_comment != "", Link.course_id == course_id)
    return list(dict.fromkeys(db.scalars(query.order_by(Attempt.checked_at.desc()).limit(MARKS_READ))))[:MAX_OFFERED]

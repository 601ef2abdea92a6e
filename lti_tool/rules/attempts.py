"""What a student can do with a question, and a teacher's override of it."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grader import MAX_ANSWER_CHARS
from lti_tool.database import get_or_create, lock, wake
from lti_tool.errors import Refused
from lti_tool.rules import totals
from lti_tool.rules.standing import Standing
from lti_tool.tables.base import now, storable
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Attempt, Progress, Question

MAX_UNMARKABLE = 10
"""Such answers use no try, so something else must stop them."""
MAX_DRAFT_CHARS = 10 * MAX_ANSWER_CHARS


def submit(db: Session, link: Link, person_id: int, question: Question, text: str) -> None:
    """Save an answer for marking. Sending the last one again, as a double click does, changes nothing."""
    text = as_typed(text)
    if not text.strip():
        raise Refused("Type an answer first. That did not use a try.")
    if len(text) > MAX_ANSWER_CHARS:
        raise Refused(
            f"Your answer has {len(text):,} characters and the limit is {MAX_ANSWER_CHARS:,}. "
            "Shorten it and send it again. That did not use a try."
        )
    progress, standing = _locked(db, link, person_id, question)
    if standing.last and standing.last.text.split() == text.split():
        return
    if standing.marking:
        raise Refused("Your last answer is still being marked. Wait for its feedback, then send this one.", 409)
    if standing.finished or sum(each.state == "unmarkable" for each in progress.attempts) >= MAX_UNMARKABLE:
        raise Refused("This question takes no more answers from you.", 409)
    progress.draft = ""
    progress.attempts.append(Attempt(version_id=question.current.id, number=len(progress.attempts) + 1, text=text))
    wake(db, "mark")


def as_typed(text: str) -> str:
    """A form sends each line break as two characters."""
    return storable(text).replace("\r\n", "\n")


def save_draft(db: Session, link: Link, person_id: int, question: Question, text: str) -> None:
    _locked(db, link, person_id, question)[0].draft = as_typed(text)[:MAX_DRAFT_CHARS]


def show_model_answer(db: Session, link: Link, person_id: int, question: Question) -> None:
    progress, standing = _locked(db, link, person_id, question)
    if standing.may_ask_for_answer:
        progress.revealed_at = now()
    elif standing.reveal != "answer":
        raise Refused("The model answer cannot be shown yet.", 409)


def ask_for_review(db: Session, link: Link, person_id: int, question: Question) -> None:
    progress, standing = _locked(db, link, person_id, question)
    if standing.last is None:
        raise Refused("Answer the question first.", 409)
    progress.review_requested_at = progress.review_requested_at or now()


def override(db: Session, link: Link, person_id: int, question: Question, score: float | None, comment: str) -> None:
    """Replace the question's score, from 0 to 1, or with None go back to the grader's."""
    if score is not None and not 0 <= score <= 1:
        raise Refused(f"Give a mark from 0 to {question.marks:g}.")
    progress, _ = _locked(db, link, person_id, question)
    progress.override, progress.override_comment, progress.review_requested_at = score, comment.strip()[:2000], None
    totals.post(db, link, person_id)


def ahead_of(db: Session, attempt: Attempt) -> int:
    """How many answers are to be marked before this one."""
    return db.scalars(select(func.count()).where(Attempt.state == "pending", Attempt.id < attempt.id)).one()


def _locked(db: Session, link: Link, person_id: int, question: Question) -> tuple[Progress, Standing]:
    progress = lock(db, get_or_create(db, Progress, link_id=link.id, person_id=person_id, question_id=question.id))
    return progress, Standing(question.quiz, question, progress)

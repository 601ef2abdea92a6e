"""What a student can do with a question, and what staff can do with one student's."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from grader import MAX_ANSWER_CHARS
from lti_tool import i18n, staleness
from lti_tool.attempts import autosave, ledger
from lti_tool.attempts.availability import Window
from lti_tool.attempts.standing import Standing
from lti_tool.database import execute_rowcount, wake
from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.jobs.scheduling import cost_of, job_for
from lti_tool.tables.base import now, sanitize_text
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Attempt, Progress, Question

MAX_UNMARKABLE = 10
"""Such answers use no try, so something else must stop them."""
MAX_COMMENT_CHARS = 2000
MAX_TRIES = 100


@dataclass(frozen=True)
class PageState:
    """`Standing.question_stamp` and `Standing.answers_stamp`, as the student's page had them."""

    question: str | None = None
    answers: str | None = None

    def check(self, standing: Standing) -> None:
        staleness.check(
            self.question,
            standing.question_stamp,
            gettext(
                "This question has changed since you opened it, so that was not sent and used no try. "
                "Read it again, then send."
            ),
        )
        stale = gettext("This page was out of date, so that was not sent and used no try.")
        advice = (
            gettext("It now shows the last answer that Keymark has from you.")
            if standing.last
            else gettext("You can start afresh.")
        )
        staleness.check(self.answers, standing.answers_stamp, f"{stale} {advice}")


def submit(
    db: Session,
    link: Link,
    person_id: int,
    question: Question,
    text: str,
    window: Window,
    seen: PageState,
    edit: autosave.Edit,
) -> tuple[Attempt, str]:
    """Save an answer for marking. A repeat, as after a double click, uses no try: the words returned with it say so."""
    progress, standing = _locked(db, link, person_id, question, window)
    text = as_typed(text)
    if standing.last and standing.last is standing.repeated_by(text):
        autosave.write(progress, "", edit)
        if seen.answers not in (None, standing.answers_stamp):
            return standing.last, gettext(
                "Keymark already had that answer, so sending it again did not use another try."
            )
        return standing.last, gettext("That is the same as your last answer, so it did not use a try.")
    seen.check(standing)
    text = answer_text(text)
    if standing.marking:
        raise Refused(
            gettext("Your last answer is still being marked. Wait for its feedback, then send this one."), 409
        )
    if standing.window.early or standing.window.closed:
        raise Refused(
            gettext("This quiz is not open, so that answer was not sent. Ask your teacher if you need more time."), 409
        )
    if standing.finished or sum(each.state == "unmarkable" for each in progress.attempts) >= MAX_UNMARKABLE:
        raise Refused(gettext("This question takes no more answers from you."), 409)
    if earlier := standing.repeated_by(text):
        raise Refused(
            gettext(
                "That is the same as try %(number)s, so it was not sent again and used no try.", number=earlier.number
            ),
            409,
        )
    autosave.write(progress, "", edit)
    version, number = question.current, len(progress.attempts) + 1
    attempt = Attempt(version=version, number=number, text=text, cost=cost_of(version.spec, text), state="pending")
    progress.attempts.append(attempt)
    ledger.summarise(progress)
    wake(db, job_for("mark", attempt.cost))
    return attempt, ""


def answer_text(text: str) -> str:
    text = as_typed(text)
    if not text.strip():
        raise Refused(gettext("Type an answer first. That did not use a try."))
    if len(text) > MAX_ANSWER_CHARS:
        raise Refused(
            gettext(
                "Your answer has %(length)s characters and the limit is %(limit)s. "
                "Shorten it and send it again. That did not use a try.",
                **_lengths(text, MAX_ANSWER_CHARS),
            )
        )
    return text


def as_typed(text: str) -> str:
    """A form sends each line break as two characters."""
    return sanitize_text(text).replace("\r\n", "\n")


def comment_text(text: str) -> str:
    text = as_typed(text).strip()
    if len(text) > MAX_COMMENT_CHARS:
        raise Refused(
            gettext(
                "That comment has %(length)s characters and the limit is %(limit)s.",
                **_lengths(text, MAX_COMMENT_CHARS),
            )
        )
    return text


def _lengths(text: str, limit: int) -> dict[str, str]:
    return {"length": i18n.number(len(text), grouped=True), "limit": i18n.number(limit, grouped=True)}


def show_model_answer(
    db: Session, link: Link, person_id: int, question: Question, window: Window, seen: PageState
) -> None:
    progress, standing = _locked(db, link, person_id, question, window)
    seen.check(standing)
    if standing.may_ask_for_answer:
        progress.revealed_at = now()
    elif standing.reveal != "answer":
        raise Refused(gettext("The model answer cannot be shown yet."), 409)


def note_shown(db: Session, shown: Sequence[Standing]) -> None:
    """These are about to be shown to their student. Whoever has seen a model answer gets no tries back by accident."""
    if ids := [each.progress.id for each in shown if each.progress and each.first_reveal]:
        execute_rowcount(db, update(Progress).where(Progress.id.in_(ids)).values(revealed_at=now()))


def ask_for_review(db: Session, link: Link, person_id: int, question: Question, note: str, seen: PageState) -> None:
    progress, standing = _locked(db, link, person_id, question)
    seen.check(standing)
    if standing.last is None:
        raise Refused(gettext("Answer the question first."), 409)
    if standing.may_ask_for_person:
        standing.last.requested_at, standing.last.request_note = now(), comment_text(note)
        ledger.summarise(progress)


def check_score(score: float, question: Question) -> None:
    if not 0 <= score <= 1:
        raise Refused(gettext("Give a mark from 0 to %(marks)s.", marks=i18n.number(question.marks)))


def override(
    db: Session,
    link: Link,
    person_id: int,
    question: Question,
    score: float | None,
    comment: str,
    seen: int | None = None,
) -> None:
    """Replace the question's score, from 0 to 1, or with None go back to the tries'. `seen` is a revision."""
    if score is not None:
        check_score(score, question)
    elif comment.strip():
        raise Refused(gettext("Give a mark with the comment. To remove your mark, empty both."))
    progress, _ = _locked(db, link, person_id, question)
    comment = comment_text(comment)
    if (score, comment) != (progress.override, progress.override_comment):
        staleness.check(
            seen,
            progress.revision,
            gettext(
                "This mark was changed after you opened the page, so what you typed was not saved. "
                "Save again to replace it."
            ),
        )
    progress.override, progress.override_comment = score, comment
    progress.revision += 1
    for attempt in progress.attempts:
        if attempt.request_open and score is not None:
            attempt.checked_at = now()
        if attempt.state != "pending":
            attempt.revision += 1  # A colleague who has it open in the queue would be marking in vain.
    ledger.record(db, [progress])


def give_tries(db: Session, link: Link, person_id: int, questions: Sequence[Question], count: int) -> None:
    """This many more than they can use now, even if they have seen the model answer."""
    if not 1 <= count <= MAX_TRIES:
        raise Refused(gettext("Give from 1 to %(most)s more tries.", most=MAX_TRIES))
    for progress in ledger.locked_for(db, link, person_id, questions):
        standing = Standing(progress.question.quiz, progress.question, progress)
        left = 0 if progress.revealed_at else standing.tries_left
        progress.extra_tries = standing.tries_used + left + count - standing.quiz.tries
        progress.revealed_at = None
        ledger.summarise(progress)


def reset(db: Session, link: Link, person_id: int, questions: Sequence[Question]) -> None:
    """Delete their answers and marks, so that they start afresh."""
    work = ledger.locked_for(db, link, person_id, questions)
    for progress in work:
        for attempt in progress.attempts:
            db.expunge(attempt)
        db.expire(progress, ["attempts"])
        progress.draft = progress.override_comment = ""
        progress.override = progress.revealed_at = None
        progress.extra_tries, progress.revision = 0, progress.revision + 1
    execute_rowcount(db, delete(Attempt).where(Attempt.progress_id.in_([progress.id for progress in work])))
    ledger.record(db, work)


def _locked(
    db: Session, link: Link, person_id: int, question: Question, window: Window | None = None
) -> tuple[Progress, Standing]:
    progress = ledger.locked_one(db, link, person_id, question)
    return progress, Standing(question.quiz, question, progress, window or Window())

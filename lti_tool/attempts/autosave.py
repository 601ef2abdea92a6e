"""What a student has typed and not sent. It is stored whatever state the page, the question or the quiz is in."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from grader import MAX_ANSWER_CHARS
from lti_tool.attempts import ledger
from lti_tool.errors import Refused
from lti_tool.i18n import gettext, number
from lti_tool.tables.courses import Link
from lti_tool.tables.quizzes import Progress, Question

MAX_DRAFT_CHARS = 10 * MAX_ANSWER_CHARS


@dataclass(frozen=True)
class Edit:
    """A page numbers its posts, so that one which is overtaken on the way cannot undo a later one."""

    page: str = ""
    serial: int = 0


def save(db: Session, link: Link, person_id: int, question: Question, text: str, edit: Edit) -> bool:
    """False if the same page has since sent something newer."""
    if len(text) > MAX_DRAFT_CHARS:
        limit = number(MAX_ANSWER_CHARS, grouped=True)
        raise Refused(
            gettext("That is too long to keep as a draft. An answer may have %(limit)s characters.", limit=limit)
        )
    [progress] = ledger.locked_for(db, link, person_id, [question])
    return write(progress, text, edit)


def write(progress: Progress, text: str, edit: Edit) -> bool:
    if edit.page and edit.page == progress.draft_page and edit.serial < progress.draft_serial:
        return False
    sent = bool(progress.attempts) and progress.attempts[-1].text == text
    progress.draft, progress.draft_page, progress.draft_serial = "" if sent else text, edit.page, edit.serial
    return True

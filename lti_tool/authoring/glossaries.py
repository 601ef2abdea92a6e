"""A course's synonyms and abbreviations.

Marking never reads them from here. Each version of a question holds the entries that bear on it, so that its marks can
be reproduced, and a change to the glossary makes a new version of just those questions.
"""

import re
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

import grader
from lti_tool import staleness
from lti_tool.database import get_or_create, lock
from lti_tool.errors import Refused
from lti_tool.grading import checks
from lti_tool.i18n import gettext
from lti_tool.tables.materials import Glossary
from lti_tool.tables.quizzes import Question, Quiz

Entries = list[list[str]]
_ENTRY = TypeAdapter[list[str]](grader.GlossaryEntry)


def of_course(db: Session, course_id: int) -> Entries:
    return db.scalar(select(Glossary.entries).filter_by(course_id=course_id)) or []


def as_text(entries: Entries) -> str:
    return "\n".join(" = ".join(entry) for entry in entries)


def parse(text: str) -> Entries:
    """An entry to a line. Its terms are set apart by equals signs, or by tabs as when pasted from a spreadsheet."""
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        terms = list(dict.fromkeys(filter(None, (" ".join(each.split()) for each in re.split(r"[=\t]", line)))))
        if terms:
            try:
                entries.append(_ENTRY.validate_python(terms))
            except ValidationError:
                raise Refused(
                    gettext(
                        "Line %(number)s, “%(line)s”, needs from 2 to 10 terms of up to 100 characters, with equals "
                        "signs between them. Nothing was saved.",
                        number=number,
                        line=line.strip()[:40],
                    )
                ) from None
    return entries


def save(db: Session, course_id: int, entries: Entries, seen: str | None) -> list[Question]:
    """Returns the questions that got a new version. Marks already given stay as they are."""
    if len(entries) > grader.MAX_GLOSSARY_ENTRIES:
        raise Refused(
            gettext(
                "A glossary holds up to %(limit)s entries, so nothing was saved.", limit=grader.MAX_GLOSSARY_ENTRIES
            )
        )
    glossary = _locked(db, course_id)
    if entries == glossary.entries:
        return []
    staleness.check(
        seen,
        staleness.stamp(glossary.entries),
        gettext(
            "Since you opened the glossary it has been changed elsewhere, so yours was not saved. "
            "Open it in a new tab to compare them. Saving here again replaces it."
        ),
    )
    return _replace(db, glossary, entries)


def adopt(db: Session, course_id: int, brought: Sequence[list[str]]) -> Entries:
    """The course's glossary, once it has the entries that questions bring from another course or from a file.

    It stays locked, so that no question is saved with entries that are being replaced.
    """
    glossary = _locked(db, course_id)
    if (entries := merged(glossary.entries, brought)) != glossary.entries:
        _replace(db, glossary, entries)
    return entries


def _locked(db: Session, course_id: int) -> Glossary:
    return lock(db, get_or_create(db, Glossary, course_id=course_id))


def _replace(db: Session, glossary: Glossary, entries: Entries) -> list[Question]:
    glossary.entries, changed = entries, []
    questions = select(Question).join(Quiz).where(Quiz.course_id == glossary.course_id, ~Question.removed)
    for question in db.scalars(questions.order_by(Question.id)).all():
        if applied(question.current.spec, entries) != question.current.spec:
            checks.revise(db, question, applied(lock(db, question).current.spec, entries))
            changed.append(question)
    return changed


def merged(own: Entries, brought: Sequence[list[str]]) -> Entries:
    entries = list(own)
    for entry in brought:
        if len(entries) < grader.MAX_GLOSSARY_ENTRIES and not any({*entry} <= {*other} for other in entries):
            entries.append(entry)
    return entries


def applied(rubric: grader.Question, entries: Entries) -> grader.Question:
    return rubric.model_copy(update={"glossary": sorted(grader.entries_for(rubric, entries))})

"""What Keymark read in a question's model answers. It is read once, by a grading worker, and kept from then on."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlalchemy.orm.attributes import set_committed_value

import grader
from lti_tool.database import lock
from lti_tool.runtime import Runtime
from lti_tool.tables.quizzes import QuestionVersion

if TYPE_CHECKING:
    from grader import Grader


def ensure_stored(runtime: Runtime, model: "Grader", version: QuestionVersion) -> None:
    """Comes before any use of the model on a version. Of workers that read it at once, the first to store it wins."""
    if version.spec.rubrics:
        return
    read = model.read(version.spec)
    with runtime.transaction() as db:
        stored = lock(db, db.get_one(QuestionVersion, version.id))
        if not stored.content.get("derived"):
            stored.content = read.model_dump(mode="json")
    set_committed_value(version, "content", stored.content)
    del version.spec  # It is cached.


def carried(edited: grader.Question, earlier: grader.Question | None) -> grader.Question:
    """`edited` with the earlier reading, if it needs one and has the same question, language and model answers."""
    if edited.rubrics or earlier is None or edited.references != earlier.references or _asks_anew(edited, earlier):
        return edited
    return edited.model_copy(update={"derived": earlier.derived})


def _asks_anew(edited: grader.Question, earlier: grader.Question) -> bool:
    restated = edited.language != earlier.language and grader.language_of(edited) != grader.language_of(earlier)
    return restated or edited.question != earlier.question


def revised(
    edited: grader.Question, earlier: grader.Question | None, read: Callable[[grader.Question], grader.Question]
) -> grader.Question:
    """`edited`, read. A model answer that is unchanged keeps its earlier reading.

    Under a changed question or language, only a reading that the reader would not give is kept: it is the teacher's.
    """
    if (edited := carried(edited, earlier)).rubrics:
        return edited
    edited = read(edited)
    if earlier is None or not any(reference in earlier.references for reference in edited.references):
        return edited
    kept = dict(zip(earlier.references, earlier.derived, strict=False))
    if _asks_anew(edited, earlier):
        uncorrected = read(earlier.model_copy(update={"derived": []})).derived
        kept = {reference: rubric for reference, rubric in kept.items() if rubric not in uncorrected}
    derived = [
        kept.get(reference, fresh).model_copy(update={"reference": fresh.reference})
        for reference, fresh in zip(edited.references, edited.derived, strict=True)
    ]
    return edited.model_copy(update={"derived": derived})

"""What Keymark read in a question's model answers. It is read once, by a grading worker, and kept from then on."""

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
    if version.rubric.rubrics:
        return
    read = model.read(version.rubric)
    with runtime.transaction() as db:
        stored = lock(db, db.get_one(QuestionVersion, version.id))
        if not stored.content.get("derived"):
            stored.content = read.model_dump(mode="json")
    set_committed_value(version, "content", stored.content)
    del version.rubric  # It is cached.


def carried(edited: grader.Question, earlier: grader.Question | None) -> grader.Question:
    """`edited` with the earlier reading, if it needs one and has the same question and model answers."""
    if (
        edited.rubrics
        or earlier is None
        or (edited.question, edited.references) != (earlier.question, earlier.references)
    ):
        return edited
    return edited.model_copy(update={"derived": earlier.derived})

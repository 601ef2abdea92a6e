"""What a posted score does to the gradebook: as Moodle 4.5 was seen to behave, and as the others' sources say."""

from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from lti_tool.demo.records import Cell, Column, Course


class Refusal(Exception):
    def __init__(self, status: int, reason: str):
        super().__init__(reason)
        self.status = status
        self.reason = reason


class CanvasSubmission(BaseModel):
    new_submission: bool = True
    preserve_score: bool = False
    prioritize_non_tool_grade: bool = False
    submission_type: str | None = None
    submitted_at: AwareDatetime | None = None


class Submission(BaseModel):
    submitted_at: AwareDatetime | None = Field(default=None, alias="submittedAt")


class Score(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, allow_inf_nan=False)

    user_id: str
    activity_progress: str
    grading_progress: str
    timestamp: AwareDatetime
    score_given: float | None = None
    score_maximum: float | None = None
    comment: str | None = None
    submission: Submission = Submission()
    canvas: CanvasSubmission = Field(default=CanvasSubmission(), alias="https://canvas.instructure.com/lti/submission")


def parse_score(body: bytes) -> Score:
    try:
        return Score.model_validate_json(body)
    except ValidationError as error:
        raise Refusal(400, "Incorrect score received") from error


def apply_in_moodle(course: Course, column: Column, score: Score) -> None:
    if course.members.get(score.user_id) != "Learner" or (score.score_given is not None and not score.score_maximum):
        raise Refusal(400, "Incorrect score received")
    cell = column.cells.get(score.user_id, Cell())
    if cell.stamp and int(score.timestamp.timestamp()) <= int(cell.stamp.timestamp()):
        raise Refusal(409, f"Refusing score with an earlier timestamp for item {column.id} and user {score.user_id}")
    if column.locked:
        raise Refusal(500, "Internal Server Error")

    column.cells[score.user_id] = cell
    cell.stamp = score.timestamp
    if cell.edited and not column.tool_created:
        return  # An override holds on an activity's own column only.
    cell.edited = False
    cell.comments = [score.comment] if score.comment else []
    if score.score_given is not None and score.score_maximum and score.grading_progress == "FullyGraded":
        share = min(max(score.score_given / score.score_maximum, 0), 1)
        cell.score = round(share * column.maximum * column.multiplier, 5)
        cell.result = (cell.score, column.maximum)
    else:
        cell.score = cell.result = None
        if column.tool_created or score.comment:
            cell.stamp = datetime.now(UTC)


def apply_in_canvas(course: Course, column: Column, score: Score) -> None:
    cell = column.cells.get(score.user_id, Cell())
    submitted_at = score.submission.submitted_at or score.canvas.submitted_at
    is_new = (
        score.canvas.new_submission
        and score.canvas.submission_type != "none"
        and score.activity_progress != "Initialized"
    )
    if not column.published:
        raise Refusal(422, "This assignment is still unpublished")
    if course.members.get(score.user_id) != "Learner":
        raise Refusal(422, "User not found in course or is not a student")
    if cell.stamp and score.timestamp < cell.stamp:
        raise Refusal(400, f"Provided timestamp of {score.timestamp} before last updated timestamp of {cell.stamp}")
    if submitted_at and submitted_at > datetime.now(UTC) + timedelta(minutes=1):
        raise Refusal(400, f"Provided submitted_at timestamp of {submitted_at} in the future")
    if score.score_given is not None and (score.score_given < 0 or not score.score_maximum):
        raise Refusal(422, "ScoreGiven must not be negative, and needs a ScoreMaximum above 0")
    if is_new and column.allowed_attempts is not None and cell.submissions >= column.allowed_attempts:
        raise Refusal(422, "The maximum number of allowed attempts has been reached for this submission")

    column.cells[score.user_id] = cell
    cell.stamp = score.timestamp
    if is_new:
        cell.submissions += 1
        cell.submitted_at = submitted_at or datetime.now(UTC)
    if score.comment:
        cell.comments.append(score.comment)
    if not score.canvas.preserve_score:
        _write_canvas_score(column, cell, score)


def _write_canvas_score(column: Column, cell: Cell, score: Score) -> None:
    counts = score.grading_progress in ("FullyGraded", "PendingManual")
    if score.score_given is None or not score.score_maximum or not counts:
        cell.score = cell.result = None
        cell.edited = False
        return
    cell.result = (score.score_given, score.score_maximum)
    if score.canvas.prioritize_non_tool_grade and cell.score is not None:
        return  # Canvas does not ask who gave the score, and the result now disagrees with the gradebook.
    cell.edited = cell.excused = False
    cell.score = score.score_given / score.score_maximum * column.maximum
    if column.late_penalty and column.due_at and cell.submitted_at and cell.submitted_at > column.due_at:
        cell.score = max(cell.score - column.late_penalty * column.maximum, 0)  # The result keeps the score as given.


def apply_elsewhere(course: Course, column: Column, score: Score) -> None:
    """As AGS says, with nothing added."""
    if course.members.get(score.user_id) != "Learner":
        raise Refusal(400, f"User could not be found: {score.user_id}")
    cell = column.cells.setdefault(score.user_id, Cell())
    cell.comments = [score.comment] if score.comment else []
    if score.score_given is not None and score.score_maximum:
        cell.score = score.score_given / score.score_maximum * column.maximum
    elif column.clearable:
        cell.score = None
    cell.result = None if cell.score is None else (cell.score, column.maximum)

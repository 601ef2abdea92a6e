"""The API's requests and replies. Their descriptions go into the OpenAPI document."""

from typing import Annotated

from pydantic import BaseModel, Field, field_validator

import grader
from lti_tool.attempts.standing import Reveal
from lti_tool.tables.base import sanitize_text

MAX_REQUEST_BYTES = 256_000


class KeyPointsRequest(BaseModel):
    question: grader.Question


class KeyPointsReply(grader.Rubric):
    """The question's own key points if it has any, else what its first model answer was read as."""


class GradeRequest(BaseModel):
    question: grader.Question
    answer: str = Field(
        max_length=grader.MAX_ANSWER_CHARS, description="The text as typed, and nothing about its author."
    )
    reveal: Reveal | Annotated[list[Reveal], Field(max_length=5)] = Field(
        default="blanks", description="How much the feedback shows. A list asks for several versions at once."
    )
    show_score: bool = Field(default=True, description="Whether the feedback shows the score as a sum.")
    marks: float = Field(default=1, gt=0, le=1000, description="What that sum is out of.")
    locale: str = Field(
        default="en", max_length=35, description="The student's, such as pt-BR or es_mx, for the feedback's own words."
    )

    @field_validator("answer", mode="before")
    @classmethod
    def _as_the_page_would_save_it(cls, text: object) -> object:
        return sanitize_text(text) if isinstance(text, str) else text

    @property
    def levels(self) -> list[Reveal]:
        return self.reveal if isinstance(self.reveal, list) else [self.reveal]


class GradeReply(grader.Result):
    """The result in full, and the feedback. Only `feedback` keeps to the reveal level, so show students only that."""

    feedback: dict[Reveal, str] = Field(description="HTML for each level asked for. /static/feedback.css styles it.")


class Error(BaseModel):
    error: str = Field(description="What went wrong and what to do, in English.")

"""Where one person stands on one question: tries used, the score that counts, and what they may see and do."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from lti_tool.tables.quizzes import Attempt, Progress, Question, Quiz

Reveal = Literal["score", "counts", "blanks", "points", "answer"]
"""From least to most: the score alone; which points were met; missing points with their key terms blanked;
missing points in full; the model answer too."""


@dataclass(frozen=True)
class Standing:
    quiz: Quiz
    question: Question
    progress: Progress | None

    @property
    def attempts(self) -> list[Attempt]:
        return self.progress.attempts if self.progress else []

    @property
    def last(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def override(self) -> float | None:
        return self.progress.override if self.progress else None

    @property
    def marking(self) -> bool:
        return any(attempt.state == "pending" for attempt in self.attempts)

    @property
    def tries_left(self) -> int:
        return max(0, self.quiz.tries - sum(attempt.state != "unmarkable" for attempt in self.attempts))

    @property
    def held(self) -> bool:
        """Whether a person must look before there is a score."""
        if self.override is not None or self.last is None:
            return False
        if self.quiz.mode == "assessed" and any(attempt.needs_review for attempt in self._marked):
            return True
        return self.last.state == "unmarkable"

    @property
    def score(self) -> float | None:
        """From 0 to 1: a teacher's override, else the best try."""
        if self.override is not None:
            return self.override
        if self.held and self.quiz.mode == "assessed":
            return None
        return max((attempt.score or 0.0 for attempt in self._marked), default=None)

    @property
    def finished(self) -> bool:
        """Whether only staff can change the score now."""
        if self.override is not None or (self.progress and self.progress.revealed_at):
            return True
        if self.quiz.mode == "assessed" and self.quiz.released_at:
            return True
        # In Assessed mode an unsure full mark is still hidden, so it must not end the tries.
        return not self.marking and (self.tries_left == 0 or self.score == 1)

    @property
    def may_ask_for_answer(self) -> bool:
        allowed = self.quiz.mode == "practice" and self.quiz.reveal != "less"
        return allowed and bool(self._marked) and not self.marking and not self.finished

    @property
    def reveal(self) -> Reveal:
        if self.quiz.mode == "assessed":
            return "answer" if self.quiz.released_at else "score"
        if self.quiz.reveal == "less":
            return "counts"
        if self.finished:
            return "answer"
        return "points" if self.quiz.reveal == "more" else "blanks"

    @property
    def _marked(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.state == "marked"]


def standings(db: Session, quiz: Quiz, link_id: int, person_id: int) -> list[Standing]:
    """One for each question, as the database has it now."""
    db.flush()
    query = select(Progress).filter_by(link_id=link_id, person_id=person_id).execution_options(populate_existing=True)
    progress = {each.question_id: each for each in db.scalars(query)}
    return [Standing(quiz, question, progress.get(question.id)) for question in quiz.questions]

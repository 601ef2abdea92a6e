"""Where one person stands on one question: tries used, the score that counts, and what they may see and do."""

import zlib
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Literal

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, joinedload

from lti_tool import staleness
from lti_tool.attempts.availability import Window
from lti_tool.tables.quizzes import Attempt, Progress, Question, Quiz

Reveal = Literal["score", "counts", "blanks", "points", "answer"]
"""From least to most: the score alone; which points were met; missing points with their key terms blanked;
missing points in full; the model answer too."""

SAMPLE_ONE_IN = 50


class Reason(IntEnum):
    """Why a person should look, the most pressing first."""

    REQUESTED = 0
    HELD = 1
    UNSURE = 2
    SAMPLED = 3


@dataclass(frozen=True)
class Standing:
    quiz: Quiz
    question: Question
    progress: Progress | None
    window: Window = field(default_factory=Window)
    supposing: list[Attempt] | None = None
    """Attempts to go by in place of the real ones, for a trial answer or the preview of a regrade."""

    @property
    def attempts(self) -> list[Attempt]:
        return self.supposing or (self.progress.attempts if self.progress else [])

    @property
    def marked(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.mark is not None]

    @property
    def last(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def counted(self) -> Attempt | None:
        if not (marked := self.marked):
            return None
        if self.quiz.counts == "best":
            return max(reversed(marked), key=lambda attempt: attempt.mark or 0)
        return marked[0] if self.quiz.counts == "first" else marked[-1]

    @property
    def override(self) -> float | None:
        return self.progress.override if self.progress else None

    @property
    def marking(self) -> bool:
        return any(attempt.state == "pending" for attempt in self.attempts)

    @property
    def tries_used(self) -> int:
        return sum(attempt.state == "pending" or attempt.mark is not None for attempt in self.attempts)

    @property
    def tries_left(self) -> int:
        return max(0, self.quiz.tries + (self.progress.extra_tries if self.progress else 0) - self.tries_used)

    @property
    def held(self) -> bool:
        """Whether a person must look before there is a score."""
        return self._holding is not None

    @property
    def waiting(self) -> bool:
        """Whether the score is still to come, from the grader or a person."""
        return self.held or (self.marking and self.override is None)

    @property
    def score(self) -> float | None:
        """From 0 to 1: a teacher's override, else the try that counts."""
        if self.override is not None:
            return self.override
        counted = self.counted
        return None if counted is None or (self.quiz.mode == "assessed" and self.held) else counted.mark

    @property
    def lower_score(self) -> float | None:
        """What the score would fall to, if staff applied the lower marks that the grader proposes for its tries."""
        if self.score is None or all(attempt.lower_score is None for attempt in self.attempts):
            return None
        lowered = [
            each if each.lower_score is None else Attempt(state="marked", score=each.lower_score)
            for each in self.attempts
        ]
        score = replace(self, supposing=lowered).score
        return score if score != self.score else None

    @property
    def released(self) -> bool:
        """A student who has been given more time sees nothing until it is up."""
        return self.quiz.mode == "assessed" and self.quiz.released_at is not None and not self.window.extended

    @property
    def finished(self) -> bool:
        """Whether only staff can change the score now."""
        if self.override is not None or self.released or (self.progress and self.progress.revealed_at):
            return True
        # In Assessed mode an unsure full mark is still hidden, so it must not end the tries.
        full = self.score is not None and any(attempt.mark == 1 for attempt in (self.counted, self.last) if attempt)
        return not self.marking and (self.tries_left == 0 or full)

    @property
    def may_answer(self) -> bool:
        return not (self.finished or self.marking or self.window.early or self.window.closed)

    @property
    def may_ask_for_answer(self) -> bool:
        allowed = self.quiz.mode == "practice" and self.quiz.reveal != "less"
        return allowed and bool(self.attempts) and not self.marking and not self.finished

    @property
    def may_ask_for_person(self) -> bool:
        """Once for each answer, unless a person already has the question or has had the last word on it."""
        unasked = self.last is not None and self.last.requested_at is None
        return unasked and self.override is None and not self.marking and not self.held

    @property
    def reveal(self) -> Reveal:
        if self.quiz.mode == "assessed":
            return "answer" if self.released else "score"
        if self.quiz.reveal == "less":
            return "counts"
        if self.finished:
            return "answer"
        return "points" if self.quiz.reveal == "more" else "blanks"

    @property
    def first_reveal(self) -> bool:
        """Whether showing this now would be their first sight of a Practice question's model answer or explanation."""
        unseen = self.progress is not None and self.progress.revealed_at is None
        return unseen and self.quiz.mode == "practice" and (self.reveal == "answer" or bool(self.explanation))

    @property
    def cut_short(self) -> bool:
        """Whether having seen the model answer is all that keeps them from another try."""
        seen = self.progress is not None and self.progress.revealed_at is not None
        return seen and self.override is None and self.score != 1 and self.tries_left > 0

    @property
    def changed_by_staff(self) -> bool:
        """By a mark on this work, or by what their other marks taught."""
        changed = (attempt.staff_score is not None or attempt.remarked for attempt in self.attempts)
        return self.override is not None or any(changed)

    @property
    def model_answer(self) -> list[str]:
        """For where there is no marked answer to show it with. Empty while it is hidden."""
        rubric = self.question.current.spec
        return [each.text for each in rubric.references[:1] or rubric.key_points] if self.reveal == "answer" else []

    @property
    def explanation(self) -> str:
        """Empty while it is hidden. A teacher who never shows the key points may still explain afterwards."""
        shown = self.released if self.quiz.mode == "assessed" else self.finished
        return self.question.current.spec.explanation if shown else ""

    @property
    def question_stamp(self) -> str:
        """What a student is asked and what a try costs. A change to the hidden rubric makes no page stale."""
        return staleness.stamp(self.question.current.spec.question, self.quiz.mode, self.quiz.tries, self.quiz.counts)

    @property
    def answers_stamp(self) -> str:
        return str(self.last.id if self.last else 0)

    def repeated_by(self, text: str) -> Attempt | None:
        """The try that this text would only repeat. Going back to an earlier one makes sense if the last try counts."""
        current = self.question.current

        def settled(attempt: Attempt) -> bool:
            if attempt is self.last:
                return attempt.version.spec.question == current.spec.question
            return self.quiz.counts != "last" and attempt.mark is not None and attempt.version_id == current.id

        same = (attempt for attempt in reversed(self.attempts) if attempt.text.split() == text.split())
        return next(filter(settled, same), None)

    def reveal_after(self, attempt: Attempt) -> Reveal:
        """How much was shown when this was their latest answer."""
        then = Standing(self.quiz, self.question, None, self.window, self.attempts[: attempt.number])
        return self.reveal if attempt is self.last or self.quiz.mode == "assessed" else then.reveal

    @property
    def to_review(self) -> tuple[Reason, Attempt] | None:
        """An unsure try is left out if it cannot change the score, or the student has since moved on from it."""
        if self.override is not None or self.progress is None:
            return None
        if asked := next((attempt for attempt in self.attempts if attempt.request_open), None):
            return Reason.REQUESTED, asked
        if holding := self._holding:
            return Reason.HELD, holding
        if not (counted := self.counted):
            return None
        could_count = [counted, self.marked[-1]] if self.quiz.counts == "best" and counted.mark != 1 else [counted]
        if unsure := next((attempt for attempt in could_count if attempt.in_doubt), None):
            return Reason.UNSURE, unsure
        drawn = zlib.crc32(str(self.progress.id).encode()) % SAMPLE_ONE_IN == 0
        return (Reason.SAMPLED, counted) if drawn and not any(each.checked_at for each in self.attempts) else None

    @property
    def _holding(self) -> Attempt | None:
        if self.override is not None or (last := self.last) is None:
            return None
        if last.state == "unmarkable" and last.mark is None:
            return last
        return next((each for each in self.attempts if each.unsure), None) if self.quiz.mode == "assessed" else None


_WORK = (
    select(Progress)
    .filter_by(link_id=bindparam("link_id"), person_id=bindparam("person_id"))
    .options(joinedload(Progress.attempts).joinedload(Attempt.version))
    .execution_options(populate_existing=True)
)


def standings(db: Session, quiz: Quiz, link_id: int, person_id: int, window: Window | None = None) -> list[Standing]:
    """One for each question, as the database has it now."""
    db.flush()
    rows = db.scalars(_WORK, {"link_id": link_id, "person_id": person_id}).unique()
    progress = {each.question_id: each for each in rows}
    return [Standing(quiz, question, progress.get(question.id), window or Window()) for question in quiz.questions]

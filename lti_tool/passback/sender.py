"""One try at one delivery: read the gradebook, post if the cell is ours, read it back, and log what happened.

No transaction is open during a call to the LMS. A score is noted as unconfirmed before it is posted, so whatever
happens next, the following try can tell that post from a teacher's edit.
"""

import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session, joinedload

from lti_tool.i18n import N_, gettext, using
from lti_tool.lti import quirks
from lti_tool.lti.http import LmsError, LmsResponse
from lti_tool.lti.services import AgsResult, ResultLookup, Score, may_read
from lti_tool.passback import causes, columns, outbox, ownership, pauses
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.courses import Course, Link, Visit
from lti_tool.tables.passback import Cell, Delivery, DeliveryTry

log = logging.getLogger(__name__)

SECOND = timedelta(seconds=1)
LATE_COMMENT = N_("This includes an answer sent after the due date, which Canvas had no attempt left to record.")
NOT_CLEARED_COMMENT = N_("The gradebook would not remove the earlier grade, which no longer stands.")


def lease_duration(runtime: Runtime) -> timedelta:
    """Long enough for two slow calls. It is renewed before the post."""
    return timedelta(seconds=2 * runtime.settings.lms_timeout_seconds + 3)


_HOLD = (
    update(Cell)
    .where(Cell.id == bindparam("cell"), Cell.lease == bindparam("held"))
    .values(lease=Cell.lease)
    .returning(Cell)
    .execution_options(synchronize_session=False)
)
"""Locks the cell and reads it, if the lease is still this one."""


class _Overtaken(Exception):
    """The lease lapsed and another worker holds the cell."""


class ScoreSender:
    def __init__(self, runtime: Runtime, entry: DeliveryTry, lease: int) -> None:
        self._runtime, self._entry, self._lease = runtime, entry, lease
        cell = joinedload(Delivery.cell)
        related = (
            cell.joinedload(Cell.person),
            cell.joinedload(Cell.link).joinedload(Link.course).joinedload(Course.platform),
        )
        with runtime.transaction() as db:
            self._delivery = db.scalars(select(Delivery).filter_by(id=entry.delivery_id).options(*related)).one()
        self._link, self._user = self._delivery.cell.link, self._delivery.cell.person.lms_id
        self._course = self._link.course
        self._step = ""
        self._reply: LmsResponse | None = None
        self._seen: AgsResult | None = None

    def run(self) -> None:
        try:
            cause = self._send()
        except _Overtaken:
            return
        except columns.ColumnBusy:
            cause = "column_busy"
        except LmsError as error:
            cause, self._step, self._reply = causes.of(error), error.step, error.reply
            self._heed(error)
        except Exception:
            log.exception("Delivery %s could not be tried", self._delivery.id)
            cause = "fault"
        try:
            with self._holding() as (db, cell, delivery):
                self._finish(db, cell, delivery, cause)
        except _Overtaken:
            return

    def _send(self) -> str:
        delivery = self._delivery
        if not (url := columns.find(self._runtime, self._link)):
            return "no_column"
        self._step = "read"
        reading = self._read(url) if may_read(self._course) else None
        before = self._seen = reading.result if reading else None
        with self._holding() as (db, cell, current):
            if cause := ownership.judge(cell, current, before) or (None if current.latest else "replaced"):
                return cause
            earlier, replacing = cell.submitted_at, cell.decision == "replace"
            in_doubt = bool(cell.unconfirmed_submission)
            review_url = quirks.review_url(self._runtime.public_url, self._link.lms_id, self._user)
            new = self._is_new_submission(db, cell)
            score = Score(self._user, delivery.score, delivery.comment, delivery.submitted_at, new, review_url)

        unrecorded = False
        try:
            stamp = self._post(url, score)
        except LmsError as error:
            refusal = causes.of(error)
            if refusal == "refused" and score.given is None:
                return self._annotate(url, score)
            if refusal != "attempts" or not (earlier or in_doubt):
                raise
            unrecorded = earlier is not None  # Otherwise the post in doubt took the last attempt.
            comment = self._comment_with(LATE_COMMENT) if unrecorded else score.comment
            stamp = self._post(url, replace(score, new_submission=False, comment=comment))

        # An LMS that answers with the whole class is read again only if the post's effect is in doubt.
        must_see = score.given is None or (replacing and quirks.may_ignore_scores(self._course.platform))
        after = self._seen = self._read_back(url, must_see) if reading and (must_see or reading.filtered) else None
        with self._holding() as (_, cell, current):
            effect = ownership.confirm(cell, current, before, after, stamp)
        if effect == "not_cleared":
            return self._annotate(url, score)
        return "late_unrecorded" if unrecorded and causes.CAUSES[effect].state == "delivered" else effect

    def _read(self, url: str) -> ResultLookup:
        try:
            reading = self._runtime.services.result(self._course, url, self._user)
        except LmsError as error:
            cell = self._delivery.cell
            if causes.of(error) != "gone" or cell.sent_score is not None or cell.edited:
                raise
            # Sakai makes the column with its first score. If it is really gone, the post says so.
            reading = ResultLookup(AgsResult.empty(self._user), error.reply, filtered=True)
        self._reply = reading.reply
        return reading

    def _read_back(self, url: str, must_see: bool) -> AgsResult | None:
        try:
            return self._runtime.services.result(self._course, url, self._user).result
        except LmsError as error:
            if must_see:
                raise
            self._heed(error)
            return None

    def _is_new_submission(self, db: Session, cell: Cell) -> bool:
        """Canvas judges lateness by the last new submission, and each one uses an attempt."""
        score, answered = self._delivery.score, self._delivery.submitted_at
        if score is None or cell.submitted_at is None:
            return score is not None
        due = db.scalar(select(Visit.due_at).filter_by(link_id=cell.link_id, person_id=cell.person_id))
        return due is not None and answered > max(due, cell.submitted_at) and score > (cell.sent_score or 0)

    def _post(self, url: str, score: Score) -> datetime:
        """Returns the timestamp that it sent."""
        self._step = "post"
        with self._holding() as (_, cell, _):
            doubtful = cell.unconfirmed, cell.unconfirmed_submission
            # Moodle refuses a stamp in the same second as the last, whether that was ours or a teacher's.
            earlier = (cell.stamped_at, self._seen.timestamp if self._seen else None)
            stamp = cell.stamped_at = max([now(), *(time + SECOND for time in earlier if time)])
            cell.unconfirmed = [*(each for each in cell.unconfirmed if each != score.given), score.given]
            if score.new_submission:
                cell.unconfirmed_submission = score.submitted_at
            if self._delivery.score is None:
                cell.sent_comment = ""  # The LMS may change the comment and keep the score.
            cell.leased_until = now() + lease_duration(self._runtime)
        try:
            self._reply = self._runtime.services.post_score(self._course, url, score, stamp)
        except LmsError as error:
            if error.step == "token" or 400 <= (error.reply.status or 0) < 500:  # It surely did not arrive.
                with self._holding() as (_, cell, _):
                    cell.unconfirmed, cell.unconfirmed_submission = doubtful
            raise
        return stamp

    def _annotate(self, url: str, withdrawal: Score) -> str:
        """The LMS will not clear Keymark's score, so its comment must say that it no longer stands."""
        with self._holding() as (_, cell, _):
            standing = cell.sent_score
        if standing is not None:
            self._post(url, replace(withdrawal, given=standing, comment=self._comment_with(NOT_CLEARED_COMMENT)))
        return "not_cleared"

    def _comment_with(self, message: str) -> str:
        with using(self._delivery.locale):
            return f"{self._delivery.comment} {gettext(message)}"

    def _finish(self, db: Session, cell: Cell, delivery: Delivery, cause: str) -> None:
        cell.leased_until = now()
        entry = db.get_one(DeliveryTry, self._entry.id)
        entry.cause, entry.step = cause, self._step
        entry.milliseconds = round((now() - entry.started_at).total_seconds() * 1000)
        if self._reply:
            entry.status, entry.reply = self._reply.status, self._reply.summary
        delivery.lms_score = self._seen.score if self._seen else None
        state = causes.CAUSES[cause].state
        if not delivery.latest and state != "delivered":
            return
        if delivery.queued_at != self._delivery.queued_at and delivery.latest:
            return  # Staff resent it during this try, perhaps having mended the cause.
        if state == "pending":
            delivery.due_at = now() + self._wait(delivery.failures)
            delivery.failures += 1
            if now() - delivery.queued_at > timedelta(days=self._runtime.settings.retry_days):
                cause = "gave_up"
        outbox.settle(delivery, cause)

    def _wait(self, failures: int) -> timedelta:
        settings = self._runtime.settings
        seconds = min(settings.retry_first_seconds * 2 ** min(failures, 40), settings.retry_longest_seconds)
        return timedelta(seconds=seconds * random.uniform(0.75, 1))

    def _heed(self, error: LmsError) -> None:
        """When the LMS is throttling, leave all of it alone, for as long as it asks."""
        if causes.of(error) != "throttled":
            return
        asked = error.reply.retry_after
        seconds = self._runtime.settings.retry_first_seconds if asked is None else asked
        with self._runtime.transaction() as db:
            pauses.pause(db, self._delivery.platform_id, seconds)

    @contextmanager
    def _holding(self) -> Iterator[tuple[Session, Cell, Delivery]]:
        """A transaction with the cell locked, provided that it is still this worker's."""
        with self._runtime.transaction() as db:
            cell = db.scalar(_HOLD, {"cell": self._delivery.cell_id, "held": self._lease})
            if cell is None:
                raise _Overtaken
            yield db, cell, db.get_one(Delivery, self._delivery.id)

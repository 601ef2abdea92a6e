"""One try at one delivery: read the gradebook, post if the cell is ours, read it back, and log what happened.

No transaction is open during a call to the LMS. A score is noted as unconfirmed before it is posted, so whatever
happens next, the following try can tell that post from a teacher's edit.
"""

import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session, joinedload

from lti_tool.database import lock
from lti_tool.lti import quirks
from lti_tool.lti.http import LmsError, Reply
from lti_tool.lti.services import Result, Score
from lti_tool.passback import causes, columns, outbox, ownership
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.courses import Course, Link
from lti_tool.tables.passback import Cell, Delivery, DeliveryTry
from lti_tool.tables.platforms import Platform

log = logging.getLogger(__name__)

SECOND = timedelta(seconds=1)
LONGEST_PAUSE_SECONDS = 6 * 3600


def lease_end(runtime: Runtime) -> datetime:
    """Long enough for two slow calls. It is renewed before the post."""
    return now() + timedelta(seconds=2 * runtime.settings.lms_timeout_seconds + 3)


class _Overtaken(Exception):
    """The lease lapsed and another worker holds the cell."""


class Courier:
    def __init__(self, runtime: Runtime, entry: DeliveryTry, lease: int) -> None:
        self._runtime, self._entry, self._lease = runtime, entry, lease
        cell = joinedload(Delivery.cell)
        related = (
            cell.joinedload(Cell.person),
            cell.joinedload(Cell.link).joinedload(Link.course).joinedload(Course.platform),
        )
        with runtime.sessions() as db:
            self._delivery = db.scalars(select(Delivery).filter_by(id=entry.delivery_id).options(*related)).one()
        self._link, self._user = self._delivery.cell.link, self._delivery.cell.person.lms_id
        self._course = self._link.course
        self._step = ""
        self._reply: Reply | None = None
        self._seen: Result | None = None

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
        services, delivery = self._runtime.services, self._delivery
        if not (url := columns.find(self._runtime, self._link)):
            return "no_column"
        self._step = "read"
        before, self._reply = services.result(self._course, url, self._user)
        self._seen = before

        with self._holding() as (_, cell, current):
            if cause := ownership.judge(cell, current, before) or (None if current.latest else "replaced"):
                return cause
            doubtful, replacing = cell.unconfirmed, before.shows(cell.replace_score)
            # Moodle refuses a stamp in the same second as the last, whether that was ours or a teacher's.
            cell.stamped_at = max([now(), *(time + SECOND for time in (cell.stamped_at, before.timestamp) if time)])
            # A post in doubt may lie under a teacher's edit, and Canvas must not get a second submission.
            first = cell.sent_score is None and not (doubtful and before.score is not None)
            review_url = quirks.review_url(self._runtime.public_url, self._link.lms_id, self._user)
            score = Score(
                self._user, delivery.score, delivery.comment, cell.stamped_at, delivery.submitted_at, first, review_url
            )
            cell.unconfirmed = [*(each for each in doubtful if each != delivery.score), delivery.score]
            cell.leased_until = lease_end(self._runtime)

        self._step = "post"
        try:
            self._reply = services.post_score(self._course, url, score)
        except LmsError as error:
            if error.step == "token" or 400 <= (error.reply.status or 0) < 500:  # It surely did not arrive.
                with self._holding() as (_, cell, _):
                    cell.unconfirmed = doubtful
            raise
        try:
            after = services.result(self._course, url, self._user)[0]
        except LmsError as error:
            if replacing and quirks.may_ignore_scores(self._course.platform):
                raise
            self._heed(error)
            after = None
        return self._confirm(before, after, score.stamp)

    def _confirm(self, before: Result, after: Result | None, stamp: datetime) -> str:
        """The LMS took the post. What it then shows is how later tries recognise a penalised or rescaled score."""
        score, self._seen = self._delivery.score, after
        doubted = quirks.may_ignore_scores(self._course.platform)
        if after is None or after.shows(score):
            cause = "accepted"
        elif after.score is None:
            cause = "not_stored" if doubted else "accepted"
        elif doubted and after.shows(before.score) and not ownership.shows_total(self._delivery.cell, after, score):
            cause = "overridden"
        elif after.timestamp and after.timestamp > stamp + SECOND:
            cause = "edited"
        else:
            cause = "adjusted"
        with self._holding() as (_, cell, _):
            if after and cause == "adjusted":
                cell.shown_score = after.score
            elif after is None and cell.sent_score is not None and cell.shown_score is not None:
                cell.shown_score += score - cell.sent_score  # The same penalty is the best guess.
            else:
                cell.shown_score = None
            cell.sent_score, cell.sent_comment, cell.unconfirmed = score, self._delivery.comment, []
            cell.replace_score = cell.kept_score = None
        return cause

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
        until = now() + timedelta(seconds=min(seconds, LONGEST_PAUSE_SECONDS))
        sooner = or_(Platform.paused_until.is_(None), Platform.paused_until < until)
        with self._runtime.transaction() as db:
            db.execute(
                update(Platform).filter_by(id=self._delivery.platform_id).where(sooner).values(paused_until=until)
            )

    @contextmanager
    def _holding(self) -> Iterator[tuple[Session, Cell, Delivery]]:
        """A transaction with the cell locked, provided that it is still this worker's."""
        with self._runtime.transaction() as db:
            cell = db.get(Cell, self._delivery.cell_id)
            if cell is None or lock(db, cell).lease != self._lease:
                raise _Overtaken
            yield db, cell, db.get_one(Delivery, self._delivery.id)

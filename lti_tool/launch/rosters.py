"""The course roster (NRPS), which tells who has not launched yet. It is read in the background and grants nothing."""

import logging
from datetime import timedelta
from functools import partial

from sqlalchemy import select, update
from sqlalchemy.orm import Session, joinedload

from lti_tool import courses
from lti_tool.database import execute_rowcount, wake
from lti_tool.jobs import leases
from lti_tool.jobs.pools import KeyedThreadPool
from lti_tool.lti.claims import course_role
from lti_tool.lti.http import LmsError
from lti_tool.lti.services import Member
from lti_tool.runtime import Runtime
from lti_tool.tables.base import now
from lti_tool.tables.courses import Course, Membership
from lti_tool.tables.platforms import Platform

log = logging.getLogger(__name__)

FRESH = timedelta(minutes=15)
LEASE = timedelta(minutes=5)
CHUNK = 200
"""Members stored per transaction, so that a large course does not keep SQLite from students' answers."""


def request(db: Session, course: Course) -> None:
    stale = course.roster_read_at is None or course.roster_read_at < now() - FRESH
    if course.roster_url and stale and course.roster_due_at is None:
        course.roster_due_at = now()
        wake(db, "rosters")


def read_due(runtime: Runtime) -> None:
    due = select(Course.platform_id).join(Platform).where(Course.roster_due_at <= now(), Platform.enabled)
    with runtime.sessions() as db:
        for platform_id in db.scalars(due.distinct()):
            runtime.singleton(KeyedThreadPool).open(
                ("roster", platform_id), 1, partial(_read_next, runtime, platform_id)
            )


def _read_next(runtime: Runtime, platform_id: int) -> bool:
    started = now()
    due = Course.platform_id == platform_id, Course.roster_due_at <= started
    with runtime.transaction() as db:
        course = db.scalar(select(Course).where(*due).options(joinedload(Course.platform)).limit(1))
        if course is None:
            return False
        if not (lease := leases.claim(db, Course.roster_due_at, [course.id], LEASE)):
            return True
    try:
        members = [member for member in runtime.services.members(course) if member.status == "Active"]
    except LmsError as error:
        log.warning("The roster of course %s could not be read; the next staff launch asks again: %s", course.id, error)
        with runtime.transaction() as db:
            lease.release(db, after=None)
        return True
    listed = set()
    for start in range(0, len(members), CHUNK):
        with runtime.transaction() as db:
            listed |= {_store(db, course, member) for member in members[start : start + CHUNK]}
    with runtime.transaction() as db:
        for membership in db.scalars(select(Membership).filter_by(course_id=course.id, active=True)):
            # Someone who has just launched is in the course, as a site administrator is without being enrolled.
            just_launched = membership.launched_at and membership.launched_at > started - FRESH
            if membership.person_id not in listed and not just_launched:
                membership.active = False
        lease.release(db, after=None, roster_read_at=now())
    return True


def _store(db: Session, course: Course, member: Member) -> int:
    person = courses.person_for(db, course.platform, member.user_id, member.name, member.email)
    membership = courses.membership_for(db, course, person)
    membership.active = True
    # A launch knows better: Moodle's roster lists a non-editing teacher as a learner.
    unlaunched = update(Membership).filter_by(id=membership.id, launched_at=None)
    if membership.launched_at is None and membership.role != course_role(member.roles):
        execute_rowcount(db, unlaunched.values(role=course_role(member.roles)))
    return person.id

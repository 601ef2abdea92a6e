"""The second half of a launch: from signed claims to a person, a course, an activity and a token."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from sqlalchemy import Select, bindparam, select, update
from sqlalchemy.orm import Session
from sqlalchemy.orm.interfaces import ORMOption

from lti_tool import courses
from lti_tool.authoring import copies
from lti_tool.database import execute_rowcount, get_or_create
from lti_tool.launch import rosters
from lti_tool.lti import deep_linking, names, quirks
from lti_tool.lti.claims import Claims, Named
from lti_tool.lti.refusals import LaunchRefused
from lti_tool.passback import outbox
from lti_tool.tables.base import digest, now
from lti_tool.tables.courses import Course, Launch, Link, Membership, Person, Visit
from lti_tool.tables.platforms import Platform


@dataclass(frozen=True)
class OpenedLaunch:
    launch: Launch
    token: str
    secret: str
    """What the browser must show along with the token."""
    reviewed: Person | None
    """The student whose work a teacher asked to see, from the gradebook."""


@dataclass(frozen=True)
class StoredProof:
    """A login's proof that the browser holds in the LMS's platform storage, having kept no cookie."""

    proof: str
    place: dict[str, str]


def open_launch(
    db: Session, platform: Platform, claims: Claims, hours: float, stored: StoredProof | None, locale: str
) -> OpenedLaunch | None:
    """None for a valid launch by someone with no role in the course."""
    platform.family = claims.product.product_family_code or platform.family
    course = _course(db, platform, claims)
    person = courses.person_for(db, platform, claims.sub, claims.full_name, claims.email)
    membership = courses.membership_for(db, course, person)
    membership.role, membership.test_student = claims.role, claims.test_student
    membership.active, membership.launched_at = True, now()
    courses.set_groups(db, membership, claims.groups)
    if claims.choosing_content and claims.role == "student":
        raise LaunchRefused("not_staff", platform=platform)
    if claims.role == "guest":
        return None

    link = reviewed = None
    if claims.role == "staff":
        rosters.request(db, course)
        link, reviewed = _under_review(db, course, claims)
    if link is None and quirks.opens_submission(claims):
        link = _submitted_to(db, course, claims, person)
    if link is None and claims.resource_link and not claims.choosing_content:
        link = _link(db, course, claims, claims.resource_link)
        copies.attach(db, link, claims, person)
        visit = get_or_create(db, Visit, link_id=link.id, person_id=person.id)
        visit.launched_at, visit.locale = now(), locale
        visit.opens_at, visit.due_at, visit.closes_at = map(claims.time, ("unlock_at", "due_at", "lock_at"))

    token, secret = secrets.token_urlsafe(24), stored.proof if stored else secrets.token_urlsafe(16)
    launch = Launch(
        token_digest=digest(token),
        secret_digest=digest(secret),
        storage=stored.place if stored else None,
        role=claims.role,
        person=person,
        course=course,
        link=link,
        locale=locale,
        deep_linking=deep_linking.request_from(claims),
        expires_at=now() + timedelta(hours=hours),
    )
    db.add(launch)
    return OpenedLaunch(launch, token, secret, reviewed)


def find(db: Session, token: str, *loading: ORMOption) -> Launch | None:
    """Expired or not. The token alone gives no right to it."""
    return db.scalars(_by_digest(*loading), {"digest": digest(token)}).unique().one_or_none()


@cache
def _by_digest(*loading: ORMOption) -> Select:
    named = select(Launch).filter_by(token_digest=bindparam("digest")).join(Launch.course).join(Course.platform)
    return named.where(Platform.enabled).options(*loading)


def is_secret(launch: Launch, secret: str) -> bool:
    return secrets.compare_digest(launch.secret_digest, digest(secret))


def issue_ticket(launch: Launch) -> str:
    """Permission to load one page."""
    ticket = secrets.token_urlsafe(16)
    launch.ticket_digest = digest(ticket)
    return ticket


def spend_ticket(db: Session, launch: Launch, ticket: str) -> bool:
    unspent = update(Launch).filter_by(id=launch.id, ticket_digest=digest(ticket))
    return launch.ticket_digest == digest(ticket) and bool(execute_rowcount(db, unspent.values(ticket_digest=None)))


def _under_review(db: Session, course: Course, claims: Claims) -> tuple[Link | None, Person | None]:
    """Only within this course: a teacher can make the LMS sign any ids."""
    link, user = quirks.under_review(claims)
    if not user or claims.choosing_content:
        return None, None
    member = select(Person).filter_by(lms_id=user).join(Membership).filter_by(course_id=course.id)
    return db.scalar(select(Link).filter_by(course_id=course.id, lms_id=link)), db.scalar(member)


def _submitted_to(db: Session, course: Course, claims: Claims, person: Person) -> Link:
    """Anyone can make Canvas sign such an address, so it opens only an activity that they have opened before."""
    named = select(Link).filter_by(course_id=course.id, lms_id=quirks.under_review(claims)[0])
    if link := db.scalar(named.join(Visit).where(Visit.person_id == person.id)):
        return link
    raise LaunchRefused("submission", platform=course.platform)


def _course(db: Session, platform: Platform, claims: Claims) -> Course:
    if claims.context:
        course = courses.course_for(db, platform, claims.context.id, claims.context.title or claims.context.label)
    else:
        # With no course named, a role can be trusted only for the one activity.
        scope = f"link {claims.resource_link.id}" if claims.resource_link else f"user {claims.sub}"
        course = courses.course_for(db, platform, f"no course: {scope}", "Outside any course")
    course.deployment = claims.deployment
    course.line_items_url = claims.gradebook.lineitems or course.line_items_url
    course.scopes = claims.gradebook.scope or course.scopes
    course.roster_url = claims.roster.context_memberships_url or course.roster_url
    return course


def _link(db: Session, course: Course, claims: Claims, given: Named) -> Link:
    link = get_or_create(db, Link, course_id=course.id, lms_id=quirks.link_id(claims, given.id))
    link.title = given.title or link.title
    wanted = claims.parameter(names.GRADING_PARAMETER)
    grading = wanted if wanted in ("own", "none") else "activity"
    # Moodle drops or empties the claim when a link has a second column, so an empty one changes nothing.
    url = claims.gradebook.lineitem if grading == "activity" else ""
    if grading != link.grading or url not in ("", link.line_item_url):
        outbox.move_column(db, link, grading, url)
    return link

"""What a view works with (`db`, `runtime`, `launch`), and who may reach the pages of a launch.

Those pages live under /s/<token>/. The token in the address makes reloading work without cookies, keeps two tabs
apart, and is the CSRF token too, since no other site can know it. `binding.py` makes it useless in another browser.

Staff's rights are in the course, so their pages reach all its activities. The address says which: by the question or
quiz that it names, else by `?quiz=`, which may also be "all". `url_for` carries that choice on to the next page.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from flask import Blueprint, current_app, g, render_template, request
from flask.typing import ResponseReturnValue
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from sqlalchemy import select
from sqlalchemy.orm import Session
from sqlalchemy.orm.interfaces import ORMOption
from werkzeug.local import LocalProxy

from lti_tool.authoring import quizzes
from lti_tool.errors import Refused
from lti_tool.i18n import N_, for_staff, gettext
from lti_tool.launch import launches
from lti_tool.runtime import Runtime
from lti_tool.tables.audit import AuditEntry
from lti_tool.tables.courses import Launch, Link
from lti_tool.tables.quizzes import Question
from lti_tool.views import binding, locales
from lti_tool.views.formats import row_id

View = TypeVar("View", bound=Callable)
ALL_QUIZZES = "all"
ELSEWHERE = N_("This address works only where it was first opened. Open the activity from your course.")
EXPIRED = N_("This page has been open too long. Open the activity again from your course.")


def _db() -> Session:
    if "db" not in g:
        g.db = runtime.sessions()
    return g.db


runtime = cast(Runtime, LocalProxy(lambda: current_app.extensions["keymark"]))
db = cast(Session, LocalProxy(_db))
"""This request's session. Nothing is saved unless the view calls `db.commit()`."""
launch = cast(Launch, LocalProxy(lambda: g.launch))


def close_db(_: BaseException | None = None) -> None:
    if session := g.pop("db", None):
        session.close()


def from_script() -> bool:
    """Whether errors should come as `{"error": message}` and not as a page."""
    return request.headers.get("X-Requested-With") == "fetch" or request.path.startswith("/api/")


def public_url() -> str:
    """With none set, this machine's own names all work, so that a trial may use localhost or 127.0.0.1."""
    local = re.fullmatch(r"(localhost|127\.0\.0\.1|\[::1\]):\d+", request.host)
    return f"http://{request.host}" if local and runtime.settings.public_url is None else runtime.public_url


def link() -> Link:
    """The launch's activity, or the other one of its course that staff have chosen."""
    if g.link is None:
        raise Refused(gettext("Add the activity to your course first, then open it from there."), 404)
    return g.link


def can_choose() -> bool:
    """Whether this launch may turn to the course's other activities. One that lacks a quiz has that to see to first."""
    return launch.role == "staff" and launch.link is not None and launch.link.quiz_id is not None


def _choose_activity() -> None:
    named, asked = request.view_args or {}, request.args.get("quiz", "")
    if "question_id" in named:
        quiz_id = db.scalar(select(Question.quiz_id).filter_by(id=named["question_id"]))
    else:
        quiz_id = named.get("quiz_id") or request.args.get("quiz", type=row_id)
    if chosen := quiz_id is not None and quizzes.link_showing(db, launch.course_id, quiz_id):
        g.link, asked = chosen, "" if chosen.id == launch.link_id else str(chosen.quiz_id)
    elif asked not in ("", ALL_QUIZZES):
        raise Refused(gettext("This course has no such quiz."), 404)
    g.carried = {"quiz": asked or None, "names": "shown" if request.args.get("names") == "shown" else None}


def audit(action: str, detail: str = "", person_id: int | None = None, link_id: int | None = None) -> None:
    """Add what this request's teacher or administrator did to the audit trail, in the same transaction as the deed.

    `person_id` is the student concerned. `detail` must hold no name and none of a student's words.
    """
    entry = AuditEntry(role="administrator", action=action, detail=detail[:1000], person_id=person_id, link_id=link_id)
    if "launch" in g:
        entry.role, entry.actor_id, entry.link_id = launch.role, launch.person_id, link_id or (g.link and g.link.id)
    db.add(entry)


def even_when_expired(view: View) -> View:
    """Let an expired launch reach this view, which must then check `launch.expired` itself."""
    cast(Any, view).even_when_expired = True
    return view


class RateLimiter:
    """The limit on each student's posts, in all their tabs. Each web process counts for itself."""

    def __init__(self, runtime: Runtime) -> None:
        self._limit = RateLimitItemPerMinute(runtime.settings.student_posts_per_minute)
        self._counter = FixedWindowRateLimiter(MemoryStorage())

    def allows(self, person_id: int) -> bool:
        return self._counter.hit(self._limit, str(person_id))


def launch_blueprint(name: str, *roles: str, loading: Sequence[ORMOption] = ()) -> Blueprint:
    """A blueprint whose every page needs a live launch in one of `roles`. `url_for` fills in the token.

    `loading` is what its pages want read together with the launch.
    """
    blueprint = Blueprint(name, __name__, url_prefix="/s/<token>")

    @blueprint.url_value_preprocessor
    def take_token(_: str | None, values: dict[str, Any] | None) -> None:
        g.token = (values or {}).pop("token")

    @blueprint.url_defaults
    def carry_on(_: str, values: dict[str, Any]) -> None:
        for name, value in {"token": g.get("token"), **g.get("carried", {})}.items():
            values.setdefault(name, value)

    @blueprint.before_request
    def authorise() -> ResponseReturnValue | None:
        found = launches.find(db, g.token, *loading)
        if found:
            locales.follow(found.locale if "student" in (found.role, name) else for_staff(found.locale))
        if found is None or not binding.holds(db, found):
            if found and found.storage and request.method == "GET" and not from_script():
                return render_template("lti/resume.html", storage=found.storage, message=gettext(ELSEWHERE)), 401
            raise Refused(gettext(ELSEWHERE), 401)
        view = current_app.view_functions[request.endpoint or ""]
        if found.expired and not getattr(view, "even_when_expired", False):
            raise Refused(gettext(EXPIRED), 401)
        if found.role not in roles:
            raise Refused(gettext("This page is for the course's teachers."), 403)
        if request.method == "POST" and request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
            raise Refused(gettext("That form was sent from another site."), 403)
        if (
            request.method == "POST"
            and found.role == "student"
            and not runtime.singleton(RateLimiter).allows(found.person_id)
        ):
            raise Refused(
                gettext("That was too many requests, so this one was not saved. Wait a minute and try again."), 429
            )
        g.launch, g.link, g.carried = found, found.link, {}
        if can_choose():
            _choose_activity()
        return None

    return blueprint

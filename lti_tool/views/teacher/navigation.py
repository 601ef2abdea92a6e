"""The way round staff's pages: the tabs, each tab's pages, and the choice of quiz and of groups."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from flask import g, request, url_for
from flask.typing import ResponseReturnValue

from lti_tool.attempts.standing import Reason
from lti_tool.i18n import N_
from lti_tool.review import groups, queue
from lti_tool.review.scope import Activity
from lti_tool.views.access import ALL_QUIZZES, can_choose, db, link
from lti_tool.views.receipts import done
from lti_tool.views.teacher.common import blueprint, course_scope, tutor, whole_course


@dataclass(frozen=True)
class Page:
    name: str
    endpoint: str
    covers: Literal["class", "quiz", "course"]
    """The chosen students' work on one quiz or all; one quiz; or the course, whichever quiz is chosen."""
    leads_to: tuple[str, ...] = ()
    """The other endpoints, or whole blueprints, that count as this page."""

    def url(self, **values: object) -> str:
        if self.covers == "quiz":
            values.setdefault("quiz", link().quiz_id)
        if self.endpoint == "teacher.edit":
            values |= {"quiz_id": values["quiz"], "quiz": None}
        return url_for(self.endpoint, **values)  # type: ignore[arg-type]


TABS = {
    N_("Results"): [
        Page(N_("Students"), "teacher.home", "class", ("teacher.student",)),
        Page(N_("Class"), "teacher.class_report", "class"),
    ],
    N_("Review"): [
        Page(N_("Queue"), "teacher.next_group", "class", ("teacher.answers",)),
        Page(N_("Learning"), "teacher.learning", "class", ("teacher.lessons",)),
    ],
    N_("Questions"): [
        Page(N_("Edit"), "teacher.edit", "quiz", ("teacher.browse",)),
        Page(N_("Preview"), "student.quiz", "quiz", ("student",)),
        Page(N_("Test"), "teacher.test_bench", "quiz", ("teacher.upload_answers",)),
        Page(N_("Regrade"), "teacher.regrade", "quiz"),
        Page(N_("Bank"), "teacher.question_bank", "course"),
        Page(N_("Glossary"), "teacher.show_glossary", "course"),
    ],
    N_("Gradebook"): [Page(N_("Deliveries"), "gradebook.deliveries", "course", ("gradebook",))],
}
"""A tab with one page shows no list of them."""
_PAGES = [page for pages in TABS.values() for page in pages]


class Navigation:
    """As it stands for this request."""

    def __init__(self) -> None:
        here = {request.endpoint, request.blueprint}
        self.page = next((page for page in _PAGES if here & {page.endpoint, *page.leads_to}), None)
        self.tab = next((tab for tab, pages in TABS.items() if self.page in pages), "")
        self.pages = TABS.get(self.tab, [])
        self.all_quizzes = whole_course() and not (self.page and self.page.covers == "quiz")
        self.one_student = request.endpoint == "teacher.student"
        course = course_scope()
        self.activities, self.title_of, self._queued = course.activities, course.title_of, queue.counts(db, course)

    @property
    def tabs(self) -> dict[str, str]:
        """Each leads to its first page that suits the choice of quizzes."""
        return {
            tab: next((page for page in pages if page.covers != "quiz" or not self.all_quizzes), pages[0]).url()
            for tab, pages in TABS.items()
        }

    @property
    def activity(self) -> Activity | None:
        return None if self.all_quizzes else next((each for each in self.activities if each.link.id == link().id), None)

    def switch_url(self, activity: Activity | None) -> str:
        """This page for another quiz, or with None for all of them."""
        quiz = activity.quiz.id if activity else ALL_QUIZZES
        if self.one_student or self.page is None:
            return url_for(request.endpoint or "", **request.view_args or {}, quiz=quiz)
        return self.page.url(quiz=quiz)

    def queued(self, activity: Activity | None) -> Counter[Reason]:
        """What waits for review there, or with None in the whole course."""
        return self._queued[activity.link.id] if activity else sum(self._queued.values(), Counter())

    @cached_property
    def own_groups_only(self) -> bool:
        return groups.narrows(db, tutor())

    @cached_property
    def group_counts(self) -> groups.GroupCounts | None:
        """None where keeping to one's groups would change nothing, as in a Canvas course with one section."""
        if not (self.page and self.page.covers == "class" and not self.one_student and groups.has_groups(db, tutor())):
            return None
        counts = groups.counts(db, tutor())
        return counts if counts.others or self.own_groups_only else None


@blueprint.app_template_global()
def navigation() -> Navigation | None:
    if "navigation" not in g:
        g.navigation = Navigation() if can_choose() else None
    return g.navigation


@blueprint.post("/groups")
def choose_groups() -> ResponseReturnValue:
    tutor().own_groups_only = request.form.get("groups") == "own"
    pages = {page.endpoint: page for page in _PAGES if page.covers == "class"}
    return done("", pages.get(request.form.get("page", ""), pages["teacher.home"]).url())

"""Selling a page's ticket, in a launch with no cookie. See `binding.py`."""

from lti_tool.errors import Refused
from lti_tool.i18n import gettext
from lti_tool.launch import launches
from lti_tool.views import binding
from lti_tool.views.access import db, even_when_expired, launch, launch_blueprint

blueprint = launch_blueprint("tickets", "student", "staff")
blueprint.add_app_template_global(binding.page_key)


@blueprint.post("/ticket")
@even_when_expired
def buy() -> dict[str, str]:
    """The page that it buys says if the launch has expired."""
    if launch.storage is None:
        raise Refused(gettext("This launch has a cookie, and needs no ticket."), 404)
    ticket = launches.issue_ticket(launch)
    db.commit()
    return {"ticket": ticket}

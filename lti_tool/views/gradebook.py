"""The delivery log for course staff: their own course, and no other."""

from lti_tool.passback import log
from lti_tool.views import deliveries
from lti_tool.views.access import db, launch, launch_blueprint

blueprint = launch_blueprint("gradebook", "staff")
deliveries.add_pages(blueprint, "/gradebook", "staff.html", course_id=lambda: launch.course_id)


@blueprint.app_template_global()
def gradebook_summary() -> log.Summary:
    return log.summary(db, log.Filter(course_id=launch.course_id))

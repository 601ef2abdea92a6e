"""Taking a picture from the editor."""

from lti_tool.authoring import images, pictures
from lti_tool.views.access import db, launch
from lti_tool.views.teacher.common import blueprint, upload


@blueprint.post("/pictures")
def add_picture() -> dict[str, str]:
    """Sent twice, it is stored once."""
    file = images.checked(upload()[1])
    pictures.store(db, launch.course, [file])
    db.commit()
    return {"address": images.SCHEME + file.digest}

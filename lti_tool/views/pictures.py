"""Sending a picture to a page of a launch."""

from flask import Response

from lti_tool.authoring import pictures
from lti_tool.views.access import db, launch, launch_blueprint

blueprint = launch_blueprint("pictures", "student", "staff")


@blueprint.get("/pictures/<digest>")
def show(digest: str) -> Response:
    """Its address is this launch's alone and its content never changes, so the browser may keep it."""
    picture = pictures.visible_to(db, launch, digest)
    return Response(picture.content, mimetype=picture.media_type, headers={"Cache-Control": "private, max-age=3600"})

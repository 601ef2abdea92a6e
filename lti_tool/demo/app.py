"""The LMS as a Flask application of its own."""

from flask import Flask, render_template
from werkzeug.exceptions import HTTPException

from lti_tool.app import TEMPLATES
from lti_tool.demo import pages, protocol, services
from lti_tool.demo.lms import Lms


def create_lms_app(lms: Lms) -> Flask:
    app = Flask(__name__, template_folder=TEMPLATES / "demo", static_folder=TEMPLATES / "demo" / "static")
    app.extensions["lms"] = app.jinja_env.globals["lms"] = lms
    for module in (pages, protocol, services):
        app.register_blueprint(module.blueprint)

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[str, int]:
        return render_template("error.html", error=error), error.code or 500

    return app

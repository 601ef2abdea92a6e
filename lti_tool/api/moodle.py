"""The Moodle plugins, zipped as Moodle's installer wants them."""

import io
import json
import zipfile
from pathlib import Path

import grader

PLUGINS = ("qbehaviour_keymark", "qtype_keymark")
"""In the order they must be installed."""

_PACKAGE = Path(__file__).parents[1]
SOURCES = _PACKAGE / "moodle" if (_PACKAGE / "moodle").is_dir() else _PACKAGE.parent / "deploy" / "moodle"
"""Inside the package when installed from a wheel; under deploy/ in a checkout."""


def archive(plugin: str, feedback_styles: Path) -> io.BytesIO:
    """The question type's stylesheet only sets colours. It gains the tool's own, so that feedback is laid out alike.

    It also gains the list of languages that its form offers.
    """
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        zipped.mkdir("keymark")
        zipped.write(SOURCES / "LICENSE", "keymark/LICENSE")
        if plugin == "qtype_keymark":
            zipped.writestr("keymark/languages.json", json.dumps(grader.LANGUAGES))
        for path in sorted((SOURCES / plugin).rglob("*")):
            name = f"keymark/{path.relative_to(SOURCES / plugin).as_posix()}"
            if path.name == "styles.css":
                zipped.writestr(name, feedback_styles.read_bytes() + path.read_bytes())
            else:
                zipped.write(path, name)
    content.seek(0)
    return content

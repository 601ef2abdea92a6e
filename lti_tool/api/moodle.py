"""The Moodle plugins, zipped as Moodle's installer wants them."""

import io
import zipfile
from pathlib import Path

PLUGINS = ("qbehaviour_keymark", "qtype_keymark")
"""In the order they must be installed."""

_PACKAGE = Path(__file__).parents[1]
SOURCES = _PACKAGE / "moodle" if (_PACKAGE / "moodle").is_dir() else _PACKAGE.parent / "deploy" / "moodle"
"""Inside the package when installed from a wheel; under deploy/ in a checkout."""


def archive(plugin: str, feedback_styles: Path) -> io.BytesIO:
    """The question type gets the stylesheet of the tool's own feedback, so that the two always look alike."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        zipped.mkdir("keymark")
        for path in sorted((SOURCES / plugin).rglob("*")):
            zipped.write(path, Path("keymark") / path.relative_to(SOURCES / plugin))
        if plugin == "qtype_keymark":
            zipped.write(feedback_styles, "keymark/styles.css")
    content.seek(0)
    return content

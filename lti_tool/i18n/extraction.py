"""Finding the messages in a checkout, and bringing the catalogues up to date with them."""

from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_file
from babel.messages.pofile import write_po

from lti_tool.i18n import catalogues
from lti_tool.i18n.catalogues import Domain

ROOT = Path(__file__).parents[2]
STUDENT_SOURCES = (
    "lti_tool/app.py",
    "lti_tool/attempts/*.py",
    "lti_tool/lti/refusals.py",
    "lti_tool/passback/sender.py",
    *(f"lti_tool/views/{name}.py" for name in ("access", "lti", "student", "tickets")),
    *(f"templates/{name}.html" for name in ("_feedback", "base", "message", "student/*")),
    *(f"templates/lti/{name}.html" for name in ("launch", "login", "resume")),
    *(f"templates/static/{name}.js" for name in ("drafts", "quiz", "shared")),
)
"""The files whose messages a student can meet. All other messages are staff's."""

_EXTRACTORS = {".py": "python", ".html": "jinja2.ext:babel_extract", ".js": "javascript"}
_OPTIONS = {"trimmed": "true", "newstyle_gettext": "true", "silent": "false", "encoding": "utf-8"}


def sources(domain: Domain) -> list[Path]:
    students = {path for pattern in STUDENT_SOURCES for path in ROOT.glob(pattern)}
    every = {path for folder in ("lti_tool", "templates") for path in (ROOT / folder).rglob("*")}
    return sorted(
        path for path in (students if domain == "student" else every - students) if path.suffix in _EXTRACTORS
    )


def extract(domain: Domain) -> Catalog:
    """A message that both kinds of page use is the students', and lists all its files there."""
    found = {each: Catalog(project="Keymark", charset="utf-8", fuzzy=False) for each in catalogues.DOMAINS}
    for each in catalogues.DOMAINS:
        for file, message, comments in _messages(each):
            owner = found["student"] if message in found["student"] else found[each]
            owner.add(message, locations=[(file, 0)], auto_comments=comments)
    return found[domain]


def _messages(domain: Domain) -> Iterator[tuple[str, str | tuple[str, ...], list[str]]]:
    files = dict.fromkeys(sources(domain), DEFAULT_KEYWORDS)
    if domain == "staff":
        files |= {path: {"STAFF_": None} for path in sources("student") if path.suffix == ".py"}
    for path, keywords in files.items():
        found = extract_from_file(_EXTRACTORS[path.suffix], path, keywords, ["Translators:"], _OPTIONS)
        for _, message, comments, _ in found:
            yield path.relative_to(ROOT).as_posix(), message, comments


def update(domain: Domain, language: str, template: Catalog) -> Catalog:
    """Starts the catalogue if there is none."""
    path = catalogues.path(domain, language)
    heading = f"# Keymark's {domain} pages."
    new = Catalog(language, header_comment=heading, project="Keymark", charset="utf-8", fuzzy=False)
    catalogue = catalogues.read(domain, language) if path.exists() else new
    catalogue.update(template, update_creation_date=False)
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        write_po(file, catalogue, width=120, include_lineno=False, ignore_obsolete=True)
    return catalogue

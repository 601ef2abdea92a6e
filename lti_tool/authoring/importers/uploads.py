"""Opening an uploaded file, within limits."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

import grader
from lti_tool import i18n
from lti_tool.authoring.importers.items import MAX_ITEMS, Skipped
from lti_tool.errors import Refused
from lti_tool.i18n import gettext

MAX_BYTES = 10_000_000
"""For a file, and for the XML in a workbook once unpacked."""
MAX_UNPACKED_BYTES = 100_000_000
"""For the XML in a course's export, most of which is questions of other types."""
MAX_PARTS = 20_000
MAX_TAGS = 1_000_000
"""For one XML file, which is held in memory whole."""
MAX_ARCHIVE_TAGS = 3_000_000


def text_of(name: str, content: bytes) -> str:
    try:
        return grader.decode(name, content)
    except grader.InputError as error:
        raise Refused(str(error)) from None


def xml_of(name: str, content: bytes) -> Element:
    """With namespaces dropped, since each exporter has its own."""
    if content.count(b"<") > MAX_TAGS:
        raise Refused(
            gettext(
                "%(name)s has more than %(limit)s XML tags. Export fewer questions at a time.",
                name=name,
                limit=i18n.number(MAX_TAGS, grouped=True),
            ),
            413,
        )
    try:
        root: Element = fromstring(content.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise Refused(
            gettext("%(name)s is not XML that Keymark can read: %(error)s.", name=name, error=error)
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def xml_roots(name: str, content: bytes, root_tag: bytes) -> Iterator[Element]:
    """An archive's XML files of one kind, one at a time."""
    tags = 0
    for part, xml in _xml_parts(name, content, MAX_UNPACKED_BYTES):
        if root_tag in xml:
            if (tags := tags + xml.count(b"<")) > MAX_ARCHIVE_TAGS:
                raise Refused(
                    gettext(
                        "%(name)s has more than %(limit)s XML tags. Export fewer quizzes at a time.",
                        name=name,
                        limit=i18n.number(MAX_ARCHIVE_TAGS, grouped=True),
                    ),
                    413,
                )
            yield xml_of(f"{part} in {name}", xml)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise Refused(
            gettext("%(name)s is not an archive that Keymark can open: %(error)s.", name=name, error=error)
        ) from None


class _Archive:
    """Sizes are checked before anything is unpacked, and nothing is written to disk."""

    def __init__(self, name: str, content: bytes, max_bytes: int) -> None:
        self._name, self._max_bytes, self._unpacked = name, max_bytes, 0
        with _unpacking(name):
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        if len(self._zip.infolist()) > MAX_PARTS:
            raise Refused(
                gettext(
                    "%(name)s holds more than %(limit)s files. Export one quiz at a time.",
                    name=name,
                    limit=i18n.number(MAX_PARTS, grouped=True),
                ),
                413,
            )
        self.parts = [part for part in self._zip.infolist() if not part.filename.startswith("__MACOSX/")]

    def read(self, parts: Collection[zipfile.ZipInfo]) -> Iterator[tuple[str, bytes]]:
        self._unpacked += sum(part.file_size for part in parts)
        if self._unpacked > self._max_bytes:
            raise Refused(
                gettext(
                    "%(name)s unpacks to more than %(max_bytes)s MB. Split it up.",
                    name=self._name,
                    max_bytes=self._max_bytes // 10**6,
                ),
                413,
            )
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise Refused(
                gettext("%(name)s uses an unusual kind of compression. Upload it as it was exported.", name=self._name)
            )
        with _unpacking(self._name):
            # Given a size, a read unpacks no more than that, even if the archive understates it.
            yield from ((part.filename, self._zip.open(part).read(part.file_size)) for part in parts)


def _xml_parts(name: str, content: bytes, max_bytes: int) -> Iterator[tuple[str, bytes]]:
    archive = _Archive(name, content, max_bytes)
    return archive.read([part for part in archive.parts if part.filename.lower().endswith((".xml", ".qti", ".rels"))])


def archived_files(name: str, content: bytes) -> Callable[[str], bytes | None]:
    """Finds a file by the end of its path, since each kind of export keeps a course's files in another folder."""
    archive = _Archive(name, content, MAX_UNPACKED_BYTES)
    namesakes = defaultdict(list)
    for part in sorted(archive.parts, key=lambda part: len(part.filename)):
        namesakes[part.filename.rpartition("/")[2]].append(part)

    @cache
    def find(path: str) -> bytes | None:
        found = [part for part in namesakes[path.rpartition("/")[2]] if f"/{part.filename}".endswith(f"/{path}")]
        return next((file for _, file in archive.read(found[:1])), None)

    return find


def rows_of(
    name: str, content: bytes, required: Collection[str], **options: Any
) -> tuple[list[tuple[int, dict[str, Any]]], list[Skipped]]:
    """Each row with its line number, and the lines that could not be read. `options` are `read_table`'s."""
    if name.lower().endswith(".xlsx"):
        list(_xml_parts(name, content, MAX_BYTES))
    overfull: list[int] = []
    try:
        rows = grader.read_table(io.BytesIO(content), name, required, overfull, max_rows=MAX_ITEMS, **options)
    except grader.InputError as error:
        raise Refused(f"{str(error).rstrip('.')}.") from None
    reason = "It has more cells than the header. Put quotation marks around text that holds the separator."
    return rows, [Skipped(f"Line {line}", reason) for line in overfull]

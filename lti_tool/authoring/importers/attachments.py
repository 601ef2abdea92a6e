"""The pictures that come with a question bank: within its text, beside it in the XML, or in its archive."""

import base64
import binascii
import html
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from lti_tool.authoring import images
from lti_tool.authoring.images import ImageFile
from lti_tool.errors import Refused
from lti_tool.i18n import gettext

MAX_PIXELS = 1_000_000_000
"""For one file's pictures together, which are decoded while the teacher waits."""
Find = Callable[[str], bytes | None]
"""A file's content, by its path within the course's files."""

_ADDRESS = re.compile(
    r"""<img\s(?:[^<>"']|"[^"]*"|'[^']*')*?(?<![\w-])src\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'<>]+))"""
    r"|!\[(?:[^\[\]\\]|\\.)*+\]\(([^\s()]+)",
    re.I,
)
_DATA = re.compile(r"data:[\w/.+-]*;base64,", re.I)
_COURSE_FILES = re.compile(r"^(?:@@PLUGINFILE@@|\$IMS[-_]CC[-_]FILEBASE\$)?(?:\.{0,2}/)*")


def from_base64(text: object) -> bytes | None:
    try:
        return base64.b64decode(str(text))
    except (binascii.Error, ValueError):
        return None


class Attachments:
    """Nothing is fetched: a picture that only a web address leads to is left out."""

    def __init__(self) -> None:
        self.files: dict[str, ImageFile] = {}
        """By digest."""
        self.find: Find = lambda _: None
        """A format's reader sets this, if it has files."""
        self._pixels = 0
        self._addresses: dict[int, str | None] = {}

    def embed(self, text: str) -> str:
        """HTML or Markdown, with the address of each picture that is kept replaced by its own."""

        def replace(match: re.Match[str]) -> str:
            start, end = match.span(match.lastindex or 0)
            address = self.locate(html.unescape(text[start:end]))
            return f"{text[match.start() : start]}{address}{text[end : match.end()]}" if address else match[0]

        return _ADDRESS.sub(replace, text)

    def locate(self, address: str) -> str | None:
        if data := _DATA.match(address):
            return self.keep(from_base64(unquote(address[data.end() :])))
        return self.keep(self.find(_COURSE_FILES.sub("", unquote(address.partition("?")[0]))))

    def keep(self, content: bytes | None) -> str | None:
        """Its address in a question's text, if it is a picture that can be shown."""
        if not content:
            return None
        if (key := hash(content)) not in self._addresses:
            self._addresses[key] = None
            with suppress(Refused):
                file = images.checked(content)
                self.files[file.digest], self._addresses[key] = file, images.SCHEME + file.digest
                self._pixels += file.pixels
        if self._pixels > MAX_PIXELS:
            raise Refused(gettext("That file has too many large pictures to import at once. Split it up."), 413)
        return self._addresses[key]

    def unpack(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """A record of Keymark's own export, without its `pictures`. One that is lacking is noted as left out."""
        packed = record["pictures"] if isinstance(record.get("pictures"), dict) else {}

        def replace(match: re.Match[str]) -> str:
            address = self.keep(from_base64(packed.get(match["digest"], "")))
            return f"![{match['description']}]({address})" if address else f"[picture: {match['description']}]"

        def within(value: Any, depth: int) -> Any:
            if isinstance(value, dict) and depth:
                return {name: within(each, depth - 1) for name, each in value.items()}
            if isinstance(value, list) and depth:
                return [within(each, depth - 1) for each in value]
            return images.REFERENCE.sub(replace, value) if isinstance(value, str) else value

        return {name: within(value, 2) for name, value in record.items() if name != "pictures"}


def packed(record: dict[str, Any], files: Mapping[str, ImageFile]) -> dict[str, Any]:
    """A question's record for a file, which stands alone: `pictures` holds its own in base64, by digest."""
    own = {
        digest: base64.b64encode(files[digest].content).decode() for digest in images.digests(record) if digest in files
    }
    return record | {"pictures": own} if own else record

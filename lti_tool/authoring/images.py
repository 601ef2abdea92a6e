"""Checking a picture's file, and how a text names a stored one: ![its description](picture:DIGEST)."""

import hashlib
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageOps

from lti_tool import i18n
from lti_tool.errors import Refused
from lti_tool.i18n import gettext

MAX_MEGAPIXELS = 50
MAX_SIDE = 1600
"""In pixels. A larger picture is scaled down."""
SCHEME = "picture:"
ADDRESS = re.compile(rf"{SCHEME}(?P<digest>[0-9a-f]{{20}})")
REFERENCE = re.compile(rf"!\[(?P<description>(?:[^\[\]\\]|\\.)*+)\]\({ADDRESS.pattern}\)")
_KEPT_BYTES = {"PNG": 200_000, "JPEG": 200_000, "GIF": 1_000_000, "WEBP": 2_000_000}
"""The formats that are read, and the size up to which each is stored as it came. WebP's allows for our own output."""
_METADATA = {"exif", "xmp", "photoshop"}
_UNREADABLE = (OSError, SyntaxError, ValueError, EOFError, IndexError)


@dataclass(frozen=True)
class ImageFile:
    content: bytes
    media_type: str
    pixels: int = 0
    """As it was sent, which is what it cost to decode."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:20]


def checked(content: bytes) -> ImageFile:
    """Fit to send to a phone: upright, of a modest size, and without the place or camera that a photograph records."""
    try:
        image = Image.open(io.BytesIO(content), formats=list(_KEPT_BYTES))
        if (pixels := image.width * image.height) > MAX_MEGAPIXELS * 10**6:
            raise Image.DecompressionBombError
        small = max(image.size) <= MAX_SIDE and len(content) <= _KEPT_BYTES.get(str(image.format), 0)
        image.draft(None, (MAX_SIDE, MAX_SIDE))
        image.load()
        if small and _METADATA.isdisjoint(image.info):
            return ImageFile(content, Image.MIME[str(image.format)], pixels)
        if image.format != "MPO" and getattr(image, "is_animated", False):  # A phone's MPO is a JPEG with a preview.
            raise Refused(
                gettext(
                    "An animation must be a GIF of up to 1 MB and %(limit)s pixels a side.",
                    limit=i18n.number(MAX_SIDE, grouped=True),
                )
            )
        return ImageFile(_as_webp(image), "image/webp", pixels)
    except Image.DecompressionBombError:
        raise Refused(
            gettext("That picture has more than %(limit)s million pixels. Scale it down.", limit=MAX_MEGAPIXELS)
        ) from None
    except _UNREADABLE:
        raise Refused(
            gettext("That file is not a whole PNG, JPEG, GIF or WebP picture. Save it as one of those.")
        ) from None


def _as_webp(image: Image.Image) -> bytes:
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA") else None
    if image.mode == "I;16":  # As microscopes save. A plain conversion clips it to white.
        image = image.point(lambda level: level / 256)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    ImageOps.exif_transpose(image, in_place=True)
    image.save(saved := io.BytesIO(), "WEBP", quality=88, method=2, icc_profile=profile)
    return saved.getvalue()


def reference(description: str, address: str) -> str:
    escaped = re.sub(r"[\[\]\\]", r"\\\g<0>", " ".join(description.split()))
    return f"![{escaped}]({address})"


def references(rubric: Mapping[str, Any]) -> Iterator[re.Match[str]]:
    """To pictures, in the fields of a `grader.Question` that may show one."""
    texts = [
        rubric.get("question"),
        rubric.get("explanation"),
        *(point.get("hint") for point in rubric.get("key_points", ())),
        *(each.get("feedback") for each in rubric.get("misconceptions", ())),
    ]
    return (match for text in texts for match in REFERENCE.finditer(text or ""))


def digests(rubric: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys(match["digest"] for match in references(rubric)))


def undescribed(rubric: Mapping[str, Any]) -> bool:
    return any(not match["description"].strip() for match in references(rubric))

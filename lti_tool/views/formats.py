"""Jinja filters, and CSV downloads."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice

from flask import Response, stream_with_context
from markupsafe import Markup

from lti_tool import i18n
from lti_tool.tables.base import now
from lti_tool.views.markup import excerpt, formatted, typeset

_ROWS_PER_CHUNK = 500


def number(value: float | None) -> str:
    return "–" if value is None else i18n.number(value)


def when(time: datetime | None) -> Markup:
    """In UTC, which the page's script turns into local time."""
    if time is None:
        return Markup("–")
    return Markup('<time datetime="{}">{}</time>').format(time.isoformat(), f"{time:%Y-%m-%d %H:%M:%S} UTC")


def age(time: datetime | None) -> str:
    if time is None:
        return "–"
    seconds = max((now() - time).total_seconds(), 0)
    size, unit = next(
        pair for pair in ((86400, "d"), (3600, "h"), (60, "min"), (1, "s")) if seconds >= pair[0] or pair[0] == 1
    )
    return f"{seconds // size:.0f} {unit}"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


FILTERS = {each.__name__: each for each in (number, percent, when, age, formatted, typeset, excerpt)}


def row_id(text: str) -> int:
    if not 0 < int(text) < 2**31:
        raise ValueError(text)
    return int(text)


def csv_download(name: str, rows: Iterable[Sequence[object]]) -> Response:
    """Streamed, with a byte-order mark for Excel, and with no text that a spreadsheet would run as a formula."""

    def lines() -> Iterator[str]:
        yield "\ufeff"
        left = iter(rows)
        while batch := [[_inert(value) for value in row] for row in islice(left, _ROWS_PER_CHUNK)]:
            text = io.StringIO()
            csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(batch)
            yield text.getvalue()

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(stream_with_context(lines()), mimetype="text/csv", headers=headers)


def _inert(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    risky = isinstance(value, str) and (
        value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r"))
    )
    return f"'{value}" if risky else value

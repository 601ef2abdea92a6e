"""Spreadsheets and JSON Lines: of questions, and of marked answers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from grader import MAX_ANSWER_CHARS, column_key, plain
from lti_tool.attempts.submissions import as_typed
from lti_tool.authoring.importers import canvas_report
from lti_tool.authoring.importers.attachments import Attachments
from lti_tool.authoring.importers.items import Bank, Item, Skipped, collect, item, number
from lti_tool.authoring.importers.uploads import rows_of
from lti_tool.errors import Refused
from lti_tool.i18n import gettext

Row = dict[str, Any]
_MARKS = r"marks?|scores?|grade|points"
_ANSWERS = r"model_answers?|references?|text|answers?"
"""A column called "answer" arrives as "text"."""
_POINTS = r"key_points?"
_UNBULLETED = re.compile(r"\s*(?:[-*•–]|\(?\w{1,2}[.)])\s|.*:\s*$")
"""A line that has its own bullet or number, or is a heading."""
_VERDICTS = {"correct": 1.0, "right": 1.0, "incorrect": 0.0, "wrong": 0.0}


def has_header(text: str) -> bool:
    """Whether it starts as a table of questions does, perhaps under a title."""
    lines = re.findall(r"(?m)^(?!//|::)[^{\n]*$", text[:5000].partition("{")[0].lower())
    rows = ([cell.strip('"\r ') for cell in re.split(r"[\t,;|]", line)] for line in lines)
    return any(len(cells) > 1 and "question" in cells for cells in rows)


def read_questions(name: str, content: bytes, attachments: Attachments) -> Bank:
    rows, unread = rows_of(name, content, ["question"], unheaded=True)
    named = [(f"Line {line}", row) for line, row in rows]
    is_json = name.lower().endswith((".json", ".jsonl"))
    bank = collect(named, (lambda row: item(attachments.unpack(row), row.get("marks"))) if is_json else _question)
    return Bank(bank.items, unread + bank.skipped)


def _cells(row: Row, columns: str) -> Iterator[str]:
    """Those that hold something, in columns with such a name, which may be numbered, or that continue one."""
    found = (value for column, value in row.items() if re.fullmatch(rf"(?:{columns})(?:_?\d+)?(?:\+\d+)?", column))
    return filter(None, (as_typed(str(value)).strip() for value in found if value is not None))


def _question(row: Row) -> Item:
    points = [line for cell in _cells(row, _POINTS) for line in cell.splitlines() if line.strip()]
    rubric = {"question": as_typed(row["question"]), "references": list(_cells(row, _ANSWERS)), "key_points": points}
    headed = {column: cell for column, cell in row.items() if not re.search(r"\+\d+$", column)}
    unheaded = {column: cell for column, cell in row.items() if cell and column not in headed}
    notes = [
        f"“{cell[:40]}” is in a column with no heading, so it was left out."
        for column, cell in unheaded.items()
        if not column.startswith("+") and not any(_cells({column: cell}, f"{_ANSWERS}|{_POINTS}"))
    ]
    explanation = next(_cells(headed, "explanation"), "")
    found = item(rubric | {"id": row.get("id"), "explanation": explanation}, next(_cells(headed, _MARKS), None), notes)
    # Bullets keep the reader from taking a short line for the rest of the one before.
    scheme = "\n".join(line if len(points) == 1 or _UNBULLETED.match(line) else f"- {line}" for line in points)
    return replace(found, mark_scheme=scheme) if len(scheme) <= MAX_ANSWER_CHARS else found


def read_marked_answers(
    name: str, content: bytes, out_of: float, column: str = "", question: str = ""
) -> tuple[list[tuple[str, float]], list[Skipped]]:
    """Each answer with its score from 0 to 1, and the rows left out. No other column, such as a name, is kept.

    `column` is the answers' heading. Without one, `question` finds them in a report on a whole quiz.
    """
    rename = partial(canvas_report.rename, wanted=column.strip(), question=question, out_of=out_of)
    heading = column.strip() or "answer"
    rows, skipped = rows_of(name, content, [heading], rename=rename)
    column = column_key(heading)
    mark_column = _mark_column(name, {key for _, row in rows for key in row}, column)
    given = [number(str(row.get(mark_column))) or 0 for _, row in rows if row.get(column)]  # Not a row of totals.
    if 4 * sum(mark > out_of for mark in given) > len(given):
        raise Refused(
            gettext(
                "Many marks in %(name)s are above %(out_of)s, so none was read. Check what they are out of.",
                name=name,
                out_of=f"{out_of:g}",
            )
        )
    marks: dict[str, tuple[str, float]] = {}
    disputed = set()
    for line, row in rows:
        text, mark = (as_typed("" if row.get(key) is None else str(row[key])).strip() for key in (column, mark_column))
        score = _score(mark, out_of)
        if text in ("", "-"):  # Moodle's report has a dash for no answer.
            reason = "It has no answer."
        elif len(text) > MAX_ANSWER_CHARS:
            reason = f"Its answer has more than {MAX_ANSWER_CHARS:,} characters."
        elif score is None:
            reason = f"Its mark, “{mark[:20]}”, is not from 0 to {out_of:g}." if mark else "It has no mark."
        elif marks.setdefault(plain(text), (text, score))[1] != score:
            reason = "An earlier row gives the same answer another mark, so neither is used."
            disputed.add(plain(text))
        else:
            continue
        skipped.append(Skipped(f"Line {line}", reason))
    return [pair for key, pair in marks.items() if key not in disputed], skipped


def _mark_column(name: str, columns: set[str], answers: str) -> str:
    """Beside "Response 1" and "Response 2", a plain "Score" is the whole quiz's."""
    stem, digits = numbered.groups() if (numbered := re.fullmatch(r"(\D+)(\d+)", answers)) else ("", "")
    several = bool(stem) and sum(bool(re.fullmatch(rf"{re.escape(stem)}\d+", each)) for each in columns) > 1
    found = [each for each in columns if re.fullmatch(rf"(?:{_MARKS})_?{digits}" if several else _MARKS, each)]
    if len(found) == 1:
        return found[0]
    if several:
        raise Refused(
            gettext(
                "%(name)s has answers to several questions, so it needs this one's marks under “mark %(digits)s”.",
                name=name,
                digits=digits,
            )
        )
    raise Refused(gettext("%(name)s needs one column called “mark”, and a row for each answer.", name=name))


def _score(mark: str, out_of: float) -> float | None:
    if mark.lower() in _VERDICTS:
        return _VERDICTS[mark.lower()]
    value, scale = (number(mark[:-1]), 100.0) if mark.endswith("%") else (number(mark), out_of)
    return value / scale if value is not None and 0 <= value <= scale else None

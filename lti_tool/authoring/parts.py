"""A model answer in parts, each a point, another wording, rejected or set aside; and changing what a part is."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

import grader
from lti_tool.errors import Refused
from lti_tool.i18n import gettext

Role = Literal["point", "wording", "rejected", "aside"]
_LISTS = {"wording": "wordings", "rejected": "rejected"}


def of(rubric: grader.Rubric, model_answer: str) -> list[grader.Part]:
    """In order, with one for every key point.

    An imported rubric's parts may be missing or false. A point that is not placed gets an empty stretch.
    """
    places = range(len(rubric.key_points))
    fitting = [part for part in rubric.parts if part.start <= part.end <= len(model_answer)]
    points, end = [], 0
    for place, point in enumerate(rubric.key_points):
        own = [part for part in fitting if (part.role, part.point) == ("point", place)]
        start, end = (own[0].start, own[-1].end) if own else (end, end)
        points.append(grader.Part(start=start, end=end, role="point", text=point.text, point=place))
    others = [part for part in fitting if part.role != "point" and (part.point is None or part.point in places)]
    return sorted([*points, *others], key=lambda part: part.start)


@dataclass(eq=False)
class _Row:
    """A part while it is changed. Rows of one key point share its fields, so no index needs keeping up."""

    part: grader.Part
    role: Role
    point: dict[str, Any] | None


def recast(rubric: grader.Rubric, model_answer: str, place: int, role: Role) -> grader.Rubric:
    """The rubric once the part at this place in `of` has this role. Other points keep their weights and rules."""
    points = [point.model_dump() for point in rubric.key_points]
    rows = [
        _Row(part, part.role, None if part.point is None or part.role == "aside" else points[part.point])
        for part in of(rubric, model_answer)
    ]
    if place >= len(rows):
        raise Refused(gettext("The model answer has no such part."))
    row = rows[place]
    if row.role == role:
        return rubric
    nearest = [each.point for each in (*rows[:place][::-1], *rows[place + 1 :]) if each.role == "point" and each.point]
    if row.role == "point":
        _retire(row, role, rows, nearest[0] if nearest else None)
    elif row.role in _LISTS:
        for point in points if row.role == "rejected" or row.point is None else [row.point]:
            point[_LISTS[row.role]] = [text for text in point[_LISTS[row.role]] if text != row.part.text]
    owner = row.point if row.point and any(_leads(each, row.point) for each in rows if each is not row) else nearest[0]
    row.role, row.point = role, None if role == "aside" else owner
    if role == "point":
        row.point = {"text": row.part.text, "weight": owner["weight"], "group": owner["group"]}
    elif role in _LISTS:
        owner[_LISTS[role]].append(row.part.text)
    return _rebuilt(rubric, rows)


def _leads(row: _Row, point: dict[str, Any]) -> bool:
    return row.role == "point" and row.point is point


def _retire(row: _Row, role: Role, rows: list[_Row], nearest: dict[str, Any] | None) -> None:
    """A point's first other wording takes its place. If it has none, or is itself now a wording, a neighbour does."""
    point = row.point or {}
    followers = [each for each in rows if each.point is point and each is not row]
    heir = next((each for each in followers if each.role == "wording"), None)
    if heir and not (role == "wording" and nearest):
        wordings = [text for text in point["wordings"] if text != heir.part.text]
        point.update(text=heir.part.text, wordings=wordings, key_terms=[], exact=[])
        heir.role = "point"
        return
    if nearest is None:
        raise Refused(gettext("A model answer needs a point. Make another part a point first."))
    for name in _LISTS.values() if role == "wording" else ["rejected"]:
        nearest[name] = list(dict.fromkeys(nearest[name] + point[name]))
    for each in followers:
        each.point = nearest


def _rebuilt(rubric: grader.Rubric, rows: list[_Row]) -> grader.Rubric:
    points = [row.point for row in rows if row.role == "point" and row.point]
    places = {id(point): place for place, point in enumerate(points)}
    sizes = Counter(point["group"] for point in points)
    groups = [{"id": each.id, "needed": min(each.needed, sizes[each.id])} for each in rubric.groups if sizes[each.id]]
    parts = [row.part.model_copy(update={"role": row.role, "point": places.get(id(row.point))}) for row in rows]
    changes = {"key_points": points, "groups": groups, "parts": parts, "unsure": False}
    try:
        return grader.Rubric.model_validate(dict(rubric) | changes)
    except ValidationError as error:
        raise Refused(gettext("That does not fit: %(error)s.", error=grader.explain(error))) from None

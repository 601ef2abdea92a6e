"""QTI 1.2, as Canvas exports it."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from lti_tool.authoring.importers.items import (
    Answer,
    Bank,
    Item,
    collect,
    essay,
    from_html,
    number,
    short_answer,
    wrong_type,
)
from lti_tool.authoring.importers.rich_text import looks_like_html

_CARTRIDGE_TYPES = {"fib": "short_answer"}
_MEDIA = {"matimage": "[picture]", "mataudio": "[audio]", "matvideo": "[video]"}
_TYPES = ("essay", "short_answer")


def read(roots: Iterable[Element]) -> Bank:
    """Where an archive holds a question twice, the copy that names its Canvas type is read."""
    found: dict[object, tuple[str, dict[str, str], Element | None]] = {}
    for each in (each for root in roots for each in root.iter("item")):
        key, fields = each.get("ident") or object(), _fields(each)
        if key not in found or "question_type" in fields:
            # Most of a course is of other types, which need not stay in memory.
            found[key] = each.get("title", ""), fields, each if _kind(fields) in _TYPES else None
    named = ((f"{place}. {title}", (fields, source)) for place, (title, fields, source) in enumerate(found.values(), 1))
    return collect(named, lambda pair: _item(*pair))


def _fields(source: Element) -> dict[str, str]:
    fields = source.iter("qtimetadatafield")
    return {each.findtext("fieldlabel", "").strip(): each.findtext("fieldentry", "").strip() for each in fields}


def _kind(fields: dict[str, str]) -> str:
    """Canvas's own name for the type, or else Common Cartridge's, as in "cc.essay.v0p1"."""
    profile = fields.get("cc_profile", "").removeprefix("cc.").partition(".")[0]
    return fields.get("question_type", "").removesuffix("_question") or _CARTRIDGE_TYPES.get(profile, profile)


def _item(fields: dict[str, str], source: Element | None) -> Item:
    kind, marks = _kind(fields), fields.get("points_possible") or fields.get("cc_weighting")
    if source is None:
        raise wrong_type(kind)
    material = source.iterfind("presentation//material/*")
    parts = (_MEDIA.get(each.tag) or _text(each, formatted=True) for each in material)
    question = "\n\n".join(filter(None, parts))
    if kind == "essay":
        feedback = {each.get("ident"): _text(each.find(".//mattext")) for each in source.iter("itemfeedback")}
        places = {
            "grading notes": from_html(fields.get("grading_notes", "")),
            "feedback for a right answer": feedback.get("correct_fb", ""),
            "general feedback": feedback.get("general_fb", ""),
        }
        return essay(question, places, marks)
    answers = [
        Answer((each.text or "").strip().replace("*", "\\*"), 100)
        for condition in source.iter("respcondition")
        if (number(condition.findtext("setvar", "")) or 0) > 0
        for each in condition.iter("varequal")
    ]
    return short_answer(question, answers, marks)


def _text(element: Element | None, formatted: bool = False) -> str:
    if element is None:
        return ""
    text = "".join(element.itertext())
    is_html = element.attrib["texttype"] == "text/html" if "texttype" in element.attrib else looks_like_html(text)
    return from_html(text, formatted) if is_html else text.strip()

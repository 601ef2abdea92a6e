"""QTI 1.2, as Canvas exports it."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from lti_tool.authoring import images
from lti_tool.authoring.importers.attachments import Attachments, from_base64
from lti_tool.authoring.importers.items import (
    Answer,
    Bank,
    Item,
    collect,
    converted,
    essay,
    number,
    short_answer,
    wrong_type,
)
from lti_tool.authoring.importers.rich_text import looks_like_html

_CARTRIDGE_TYPES = {"fib": "short_answer"}
_MEDIA = {"matimage": "[picture]", "mataudio": "[audio]", "matvideo": "[video]"}
_TYPES = ("essay", "short_answer")


def read(roots: Iterable[Element], attachments: Attachments) -> Bank:
    """Where an archive holds a question twice, the copy that names its Canvas type is read."""
    found: dict[object, tuple[str, dict[str, str], Element | None]] = {}
    for each in (each for root in roots for each in root.iter("item")):
        key, fields = each.get("ident") or object(), _fields(each)
        if key not in found or "question_type" in fields:
            # Most of a course is of other types, which need not stay in memory.
            found[key] = each.get("title", ""), fields, each if _kind(fields) in _TYPES else None
    named = ((f"{place}. {title}", (fields, source)) for place, (title, fields, source) in enumerate(found.values(), 1))
    return collect(named, lambda pair: _item(pair[0], pair[1], attachments))


def _fields(source: Element) -> dict[str, str]:
    fields = source.iter("qtimetadatafield")
    return {each.findtext("fieldlabel", "").strip(): each.findtext("fieldentry", "").strip() for each in fields}


def _kind(fields: dict[str, str]) -> str:
    """Canvas's own name for the type, or else Common Cartridge's, as in "cc.essay.v0p1"."""
    profile = fields.get("cc_profile", "").removeprefix("cc.").partition(".")[0]
    return fields.get("question_type", "").removesuffix("_question") or _CARTRIDGE_TYPES.get(profile, profile)


def _item(fields: dict[str, str], source: Element | None, attachments: Attachments) -> Item:
    kind, marks = _kind(fields), fields.get("points_possible") or fields.get("cc_weighting")
    if source is None:
        raise wrong_type(kind)
    material = source.iterfind("presentation//material/*")
    parts = (_material(each, attachments) for each in material)
    question = "\n\n".join(filter(None, parts))
    feedback = {each.get("ident"): each.find(".//mattext") for each in source.iter("itemfeedback")}
    explanation = _text(feedback.get("general_fb"), attachments)
    if kind == "essay":
        places = {
            "grading notes": converted(fields.get("grading_notes", ""), is_html=True),
            "feedback for a right answer": _text(feedback.get("correct_fb")),
            "general feedback": _text(feedback.get("general_fb")),
        }
        return essay(question, places, marks, explanation)
    answers = [
        Answer((each.text or "").strip().replace("*", "\\*"), 100)
        for condition in source.iter("respcondition")
        if (number(condition.findtext("setvar", "")) or 0) > 0
        for each in condition.iter("varequal")
    ]
    return short_answer(question, answers, marks, explanation)


def _material(element: Element, attachments: Attachments) -> str:
    if element.tag == "matimage":
        uri = element.get("uri")
        if address := attachments.locate(uri) if uri else attachments.keep(from_base64(element.text or "")):
            return images.reference(element.get("label", ""), address)
    return _MEDIA.get(element.tag) or _text(element, attachments)


def _text(element: Element | None, attachments: Attachments | None = None) -> str:
    if element is None:
        return ""
    text = "".join(element.itertext())
    is_html = element.attrib["texttype"] == "text/html" if "texttype" in element.attrib else looks_like_html(text)
    return converted(text, is_html, attachments)

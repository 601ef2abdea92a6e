"""QTI 1.2, as Canvas exports it."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from lti_tool.importers.items import Answer, Bank, Item, collect, essay, from_html, number, short_answer, wrong_type


def read(roots: Iterable[Element]) -> Bank:
    """Where an archive holds a question twice, the copy that names its Canvas type is read."""
    found: dict[object, Element] = {}
    for each in (each for root in roots for each in root.iter("item")):
        key = each.get("ident") or each
        if key not in found or "question_type" in _fields(each):
            found[key] = each
    return collect([(f"{place}. {each.get('title', '')}", each) for place, each in enumerate(found.values(), 1)], _item)


def _fields(source: Element) -> dict[str, str]:
    fields = source.iter("qtimetadatafield")
    return {each.findtext("fieldlabel", "").strip(): each.findtext("fieldentry", "").strip() for each in fields}


def _item(source: Element) -> Item:
    fields = _fields(source)
    kind, marks = fields.get("question_type", "").removesuffix("_question"), fields.get("points_possible")
    if kind not in ("essay", "short_answer"):
        raise wrong_type(kind)
    question = _text(source.find("presentation//mattext"), formatted=True)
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
    return from_html(text, formatted) if element.get("texttype") == "text/html" else text.strip()

"""Moodle XML."""

from xml.etree.ElementTree import Element

from lti_tool.importers.items import (
    Answer,
    Bank,
    Item,
    collect,
    essay,
    from_html,
    item,
    number,
    short_answer,
    wrong_type,
)

_ESSAYS = ("essay", "essayautograde", "aitext")


def read(root: Element) -> Bank:
    questions = [each for each in root.findall("question") if each.get("type") != "category"]
    named = [(each.findtext("name/text") or f"Question {place}", each) for place, each in enumerate(questions, 1)]
    return collect(named, _item)


def _item(source: Element) -> Item:
    kind, marks = source.get("type", ""), source.findtext("defaultgrade")
    if kind not in ("shortanswer", "pmatch", "keymark", *_ESSAYS):
        raise wrong_type(kind)
    question = _text(source.find("questiontext"), formatted=True)
    if kind in _ESSAYS:
        places = {
            "sample response": _text(source.find("responsesample")),
            "information for graders": _text(source.find("graderinfo")),
            "general feedback": _text(source.find("generalfeedback")),
        }
        return essay(question, places, marks)
    if kind == "pmatch":
        model = (source.findtext("modelanswer") or "").strip()
        note = "Its pattern-match rules were left out: Keymark marks by meaning."
        return item({"question": question, "references": [model] if model else []}, marks, [note])
    answers = [
        Answer(
            (each.findtext("text") or "").strip(), number(each.get("fraction", "")) or 0, _text(each.find("feedback"))
        )
        for each in source.findall("answer")
    ]
    if kind == "shortanswer":
        return short_answer(question, answers, marks)
    needed = number(source.findtext("needed") or "")
    points = [
        {"text": each.findtext("text"), "weight": each.get("weight", 1), "hint": each.findtext("hint") or None}
        | {"group": "any" if needed else None}
        for each in source.findall("keypoint")
    ]
    groups = [{"id": "any", "needed": needed}] if needed else []
    references = [each.text for each in answers]
    return item({"question": question, "references": references, "key_points": points, "groups": groups}, marks)


def _text(element: Element | None, formatted: bool = False) -> str:
    if element is None:
        return ""
    text = element.findtext("text") or ""
    return text.strip() if element.get("format") in ("plain_text", "markdown") else from_html(text, formatted)

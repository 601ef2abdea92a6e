"""Moodle XML."""

from functools import partial
from xml.etree.ElementTree import Element

from lti_tool.authoring.importers.attachments import Attachments, from_base64
from lti_tool.authoring.importers.items import (
    Answer,
    Bank,
    Item,
    collect,
    converted,
    essay,
    item,
    number,
    short_answer,
    wrong_type,
)

_ESSAYS = ("essay", "essayautograde", "aitext")


def read(root: Element, attachments: Attachments) -> Bank:
    questions = [each for each in root.findall("question") if each.get("type") != "category"]
    named = [(each.findtext("name/text") or f"Question {place}", each) for place, each in enumerate(questions, 1)]
    return collect(named, partial(_item, attachments=attachments))


def _item(source: Element, attachments: Attachments) -> Item:
    kind, marks = source.get("type", ""), source.findtext("defaultgrade")
    if kind not in ("shortanswer", "pmatch", "keymark", *_ESSAYS):
        raise wrong_type(kind)
    question, explanation = (_text(source.find(tag), attachments) for tag in ("questiontext", "generalfeedback"))
    texts = {"question": question, "explanation": explanation}
    if kind in _ESSAYS:
        places = {
            "sample response": _text(source.find("responsesample")),
            "information for graders": _text(source.find("graderinfo")),
            "general feedback": _text(source.find("generalfeedback")),
        }
        return essay(question, places, marks, explanation)
    if kind == "pmatch":
        model = (source.findtext("modelanswer") or "").strip()
        note = "Its pattern-match rules were left out: Keymark marks by meaning."
        return item(texts | {"references": [model] if model else []}, marks, [note])
    answers = [
        Answer(
            (each.findtext("text") or "").strip(),
            number(each.get("fraction", "")) or 0,
            _text(each.find("feedback"), attachments),
        )
        for each in source.findall("answer")
    ]
    if kind == "shortanswer":
        return short_answer(question, answers, marks, explanation)
    return item(texts | {"references": [each.text for each in answers]} | _rules(source), marks)


def _rules(source: Element) -> dict[str, object]:
    """Those of Keymark's own question type, where `needed` counts the key points that are in no group."""
    needed = number(source.findtext("needed") or "")
    groups = [{"id": "any", "needed": needed}] if needed else []
    return {
        "key_points": [_key_point(each, "any" if needed else None) for each in source.findall("keypoint")],
        "groups": [*groups, *(each.attrib for each in source.findall("group"))],
        "language": source.findtext("language") or None,
        "ordered": bool(number(source.findtext("inorder") or "")),
        "all_or_nothing": bool(number(source.findtext("allornothing") or "")),
    }


def _key_point(source: Element, default_group: str | None) -> dict[str, object]:
    lists = {"wordings": "wording", "rejected": "rejected", "exact": "exact", "key_terms": "keyterm"}
    return {rule: [each.text for each in source.findall(tag) if each.text] for rule, tag in lists.items()} | {
        "text": source.findtext("text"),
        "weight": source.get("weight", 1),
        "hint": source.findtext("hint") or None,
        "group": source.get("group") or default_group,
        "tolerance": source.get("tolerance") or None,
        "units_required": source.get("unitsrequired") or False,
        "all_or_nothing": source.get("allornothing") or False,
    }


def _text(element: Element | None, attachments: Attachments | None = None) -> str:
    if element is None:
        return ""
    if attachments:  # Each text has its own files, beside it.
        files = {f"{each.get('path', '')}{each.get('name')}".lstrip("/"): each.text for each in element.findall("file")}
        attachments.find = lambda path: from_base64(files.get(path) or "")
    is_html = element.get("format") not in ("plain_text", "markdown")
    return converted(element.findtext("text") or "", is_html, attachments)

"""Choosing the reader for a question bank."""

from dataclasses import replace
from pathlib import PurePath

from lti_tool.authoring.importers import gift, moodle_xml, qti, sheets
from lti_tool.authoring.importers.attachments import Attachments
from lti_tool.authoring.importers.items import Bank
from lti_tool.authoring.importers.uploads import archived_files, text_of, xml_of, xml_roots
from lti_tool.errors import Refused
from lti_tool.i18n import gettext

_SHEETS, _GIFT, _ARCHIVES, _XML = (".csv", ".tsv", ".xlsx"), (".gift", ".txt"), (".zip", ".imscc"), (".xml", ".qti")


def is_bank(name: str) -> bool:
    """Whether it is in another program's format, and not in Keymark's own JSON."""
    return PurePath(name).suffix.lower() in (*_SHEETS, *_GIFT, *_ARCHIVES, *_XML)


def read_bank(name: str, content: bytes) -> Bank:
    """The end of `name` says which format it is."""
    attachments = Attachments()
    bank = _read(name, content, attachments)
    if not bank.items and not bank.skipped:
        raise Refused(gettext("Keymark found no questions in %(name)s.", name=name))
    return replace(bank, pictures=attachments.files)


def _read(name: str, content: bytes, attachments: Attachments) -> Bank:
    suffix = PurePath(name).suffix.lower()
    if suffix in (*_SHEETS, ".jsonl", ".json"):
        return sheets.read_questions(name, content, attachments)
    if suffix in _GIFT:
        text = text_of(name, content)  # Excel saves tab-separated text as .txt, which is GIFT's usual ending too.
        is_sheet = suffix == ".txt" and sheets.has_header(text)
        return sheets.read_questions(name, content, attachments) if is_sheet else gift.read(text, attachments)
    if suffix in _ARCHIVES:
        attachments.find = archived_files(name, content)
        return qti.read(xml_roots(name, content, b"questestinterop"), attachments)
    if suffix in _XML:
        root = xml_of(name, content)
        return moodle_xml.read(root, attachments) if root.tag == "quiz" else qti.read([root], attachments)
    raise Refused(
        gettext("Keymark imports Moodle XML, GIFT, Canvas QTI (.zip or .xml), CSV, XLSX and its own export (.jsonl).")
    )

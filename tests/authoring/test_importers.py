"""Question banks and marked answers, as other programs and people save them."""

import csv
import io
import zipfile

import openpyxl
import pytest

from lti_tool.authoring.importers import read_bank, read_marked_answers
from lti_tool.errors import Refused

MOODLE = """<?xml version="1.0" encoding="UTF-8"?>
<quiz>
  <question type="category"><category><text>$course$/Week 1</text></category></question>
  <question type="shortanswer">
    <questiontext format="html"><text><![CDATA[<p>Name <b>H<sub>2</sub>O</b>.<img src="x.png"></p>]]></text>
    </questiontext>
    <defaultgrade>2.0000000</defaultgrade>
    <answer fraction="100"><text>water</text></answer>
    <answer fraction="100"><text>wat*</text></answer>
    <answer fraction="50"><text>ice</text></answer>
    <answer fraction="0"><text>peroxide</text><feedback format="html"><text>Count the oxygens.</text></feedback>
    </answer>
    <answer fraction="0"><text>*</text><feedback format="html"><text>No.</text></feedback></answer>
  </question>
  <question type="essay">
    <questiontext format="html"><text>Why is the sky blue?</text></questiontext>
    <graderinfo format="html"><text>&lt;p&gt;Air scatters &lt;i&gt;blue&lt;/i&gt; light.&lt;/p&gt;</text></graderinfo>
  </question>
  <question type="pmatch">
    <questiontext format="html"><text>Why do leaves fall?</text></questiontext>
    <answer fraction="100"><text>match (save water)</text></answer>
  </question>
  <question type="keymark">
    <questiontext format="html"><text>Name a noble gas.</text></questiontext><needed>1</needed>
    <keypoint weight="1"><text>Neon</text><hint>Signs</hint></keypoint>
    <keypoint weight="1"><text>Argon</text></keypoint>
    <answer fraction="100"><text>Neon or argon</text></answer>
  </question>
  <question type="multichoice"><name><text>Pick one</text></name></question>
</quiz>"""
GIFT = r"""// A comment
$CATEGORY: Week 1

::Sum::Is 1 + 1 \= 2\: why? {=Yes\#1 #Good =%50%Maybe =%0%No#Count again}

The capital of Peru is {=Lima} today.

[html]<p>Explain tides.</p>{####The Moon pulls the sea.}

::Choice::Pick {=a ~b}

It rains.{T}

How many? {#3:1}

Match {=a->b =c->d}

Unclosed {=a
"""
QTI = """<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2"><assessment><section>{}</section></assessment>
</questestinterop>""".format(
    "".join(
        f"""<item ident="{kind}" title="Question"><itemmetadata><qtimetadata>
        <qtimetadatafield><fieldlabel>question_type</fieldlabel>
        <fieldentry>{kind}_question</fieldentry></qtimetadatafield>
        <qtimetadatafield><fieldlabel>points_possible</fieldlabel><fieldentry>3.0</fieldentry></qtimetadatafield>
        </qtimetadata></itemmetadata>
        <presentation><material><mattext texttype="text/html">&lt;p&gt;Why?&lt;/p&gt;</mattext>
        </material></presentation>
        <resprocessing><respcondition><conditionvar><varequal>No</varequal></conditionvar></respcondition>
        <respcondition><conditionvar><varequal>2*3</varequal></conditionvar><setvar>100</setvar></respcondition>
        </resprocessing></item>"""
        for kind in ("short_answer", "essay", "matching")
    )
)
QUESTIONS = [
    ["question", "model answer", "key points", "marks"],
    ["Why, in a word; or two?", 'It is "less" dense, café', "Less dense\nOpen lattice", "2.5"],
    ["What is rust?", "Iron oxide", "", "1"],
]
MARKED = [["answer", "mark"], ["It floats; it is light, très", "1.5"], ["No", "0"]]


def zipped(**parts):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(f"{name}.xml", text)
    return buffer.getvalue()


def saved(rows, form="clean"):
    """A file's name and content."""
    if form in ("other case", "all"):
        rows = [[f" {cell.upper()}" for cell in rows[0]], *rows[1:]]
    if form in ("blank rows", "all", "xlsx"):
        rows = [rows[0], [], rows[1], [""] * len(rows[0]), *rows[2:], []]
    if form in ("title row", "all", "xlsx"):
        rows = [["Week 1, final"], [], *rows]
    if form == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append([float(cell) if cell[:1].isdigit() else cell for cell in row])
        workbook.save(buffer := io.BytesIO())
        return "sheet.xlsx", buffer.getvalue()
    semicolons = form in ("semicolons", "all")
    rows = [[cell.replace(".5", ",5") if semicolons else cell for cell in row] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=";" if semicolons else ",").writerows(rows)
    return "sheet.csv", text.getvalue().encode("utf-8-sig" if form in ("byte-order mark", "all") else "utf-8")


def summary(bank):
    return [(each.rubric["question"], [text["text"] for text in each.rubric["references"]]) for each in bank.items]


def test_moodle_xml():
    bank = read_bank("bank.xml", MOODLE.encode())
    assert summary(bank) == [
        ("Name **H₂O**.[picture]", ["water"]),
        ("Why is the sky blue?", ["Air scatters blue light."]),
        ("Why do leaves fall?", []),
        ("Name a noble gas.", ["Neon or argon"]),
    ]
    short, _, pattern, own = bank.items
    assert (short.marks, short.rubric["misconceptions"]) == (
        2,
        [{"text": "peroxide", "feedback": "Count the oxygens."}],
    )
    assert [word in note for word, note in zip(("wat*", "50%", "picture"), short.notes, strict=True)] == [True] * 3
    assert "It needs a model answer." in pattern.notes
    assert (own.rubric["groups"][0]["needed"], own.rubric["key_points"][0]["hint"]) == (1, "Signs")
    assert [(each.name, "multichoice" in each.reason) for each in bank.skipped] == [("Pick one", True)]


@pytest.mark.parametrize("text", [GIFT, "\ufeff" + GIFT.replace("\n", "\r\n")])
def test_gift(text):
    bank = read_bank("bank.txt", text.encode())
    assert summary(bank) == [
        ("Is 1 + 1 = 2: why?", ["Yes#1"]),
        ("The capital of Peru is _____ today.", ["Lima"]),
        ("Explain tides.", ["The Moon pulls the sea."]),
    ]
    reasons = ("multiple choice", "true or false", "numerical", "matching", "never close")
    assert all(reason in each.reason for reason, each in zip(reasons, bank.skipped, strict=True))


def test_canvas_qti_bare_or_zipped():
    bank = read_bank("quiz.xml", QTI.encode())
    assert summary(bank) == [("Why?", ["2*3"]), ("Why?", [])]
    assert (bank.items[0].marks, bank.skipped[0].name) == (3, "3. Question")
    assert read_bank("quiz.zip", zipped(imsmanifest="<manifest/>", quiz=QTI)) == bank


@pytest.mark.parametrize(
    "form", ["semicolons", "byte-order mark", "other case", "blank rows", "title row", "all", "xlsx"]
)
def test_a_spreadsheet_as_people_save_it_reads_as_a_clean_one(form):
    bank = read_bank(*saved(QUESTIONS, form))
    assert bank == read_bank(*saved(QUESTIONS))
    assert summary(bank) == [(row[0], [row[1]]) for row in QUESTIONS[1:]]
    assert (bank.items[0].marks, len(bank.items[0].rubric["key_points"])) == (2.5, 2)
    assert read_marked_answers(*saved(MARKED, form), out_of=2) == ([(MARKED[1][0], 0.75), ("No", 0)], [])


def test_marked_answers_that_cannot_be_used_are_listed():
    rows = [
        ["Surname", "Response 2", "Mark"],
        *(["X", *row] for row in [("a", "50%"), ("-", "1"), ("b", ""), ("c", "nan")]),
    ]
    rows += [["X", "Same", "1"], ["X", "same.", "0"]]
    marks, skipped = read_marked_answers(*saved(rows), out_of=1, column="Response 2")
    assert (marks, [each.name for each in skipped]) == ([("a", 0.5)], ["Line 3", "Line 4", "Line 5", "Line 7"])
    marks, skipped = read_marked_answers("pmatch.csv", b"mark,response\n1,one, two\n0,three", out_of=1)
    assert (marks, [each.name for each in skipped]) == ([("three", 0)], ["Line 2"])
    with pytest.raises(Refused, match="Check what they are out of"):
        read_marked_answers(*saved(MARKED), out_of=1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", lambda: zipped(quiz=b" " * 100_000_001), "unpacks to more than 100 MB"),
        ("a.xlsx", lambda: zipped(sheet=" " * 10_000_001), "unpacks to more than 10 MB"),
        ("a.zip", lambda: zipped(**{f"p{number}": "" for number in range(20_001)}), "more than 20,000 files"),
        ("a.zip", lambda: zipped(quiz="<questestinterop>" + "<a/>" * 1_000_000), "XML tags"),
        ("a.gift", lambda: b"Q{=a}\n\n" * 501, "more than 500 short-answer"),
        ("a.gift", lambda: b"Q\n\n" * 20_001, "more than 20,000 questions of other types"),
        ("a.xml", lambda: b'<!DOCTYPE quiz [<!ENTITY a "b">]><quiz>&a;</quiz>', "not XML that Keymark can read"),
        ("a.xml", lambda: b"<quiz><question>", "not XML that Keymark can read"),
        ("a.zip", lambda: b"not a zip", "not an archive"),
        ("a.gift", lambda: b"\x89PNG\r\n\x1a\n\0\0\0\xff", "not text"),
        ("a.csv", lambda: b"title,marks\na,1", "needs a header row"),
        ("a.xml", lambda: b"<html/>", "found no questions"),
        ("a.docx", lambda: b"", "Keymark imports"),
    ],
)
def test_a_file_past_a_limit_or_unreadable_is_refused_with_the_reason(name, content, message):
    with pytest.raises(Refused, match=message):
        read_bank(name, content())


def test_a_moodle_question_keeps_the_language_that_it_states():
    stated = MOODLE.replace("<needed>", "<language>es</language><needed>")
    rubrics = [read_bank("a.xml", each.encode()).items[-1].rubric for each in (MOODLE, stated)]
    assert [each.get("language") for each in rubrics] == [None, "es"]

"""Files after those that teachers have published, and others of each kind."""

import time
import tracemalloc
import zipfile
from html import escape
from io import BytesIO
from pathlib import Path

import openpyxl
import pytest
from bs4 import BeautifulSoup

from grader import Answer, InputError, read_table
from grader.datasets import read_answers
from grader.files import read_questions
from lti_tool.authoring.importers import read_bank, read_marked_answers
from lti_tool.errors import Refused
from lti_tool.views.markup import excerpt, formatted
from tests.authoring.test_importers import QTI, saved, summary, zipped

CASES = Path(__file__).parent / "field-cases"


def case(name):
    return name, (CASES / name).read_bytes()


def imported(html):
    question = f'<questiontext format="html"><text>{escape(html)}</text></questiontext>'
    answer = '<answer fraction="100"><text>a</text></answer>'
    return read_bank("a.xml", f'<quiz><question type="shortanswer">{question}{answer}</question></quiz>'.encode())


def shown(bank):
    """The only question, as its students get it."""
    [item] = bank.items
    return BeautifulSoup(formatted(item.rubric["question"]), "html.parser")


def texts(page, selector):
    return [each.get_text() for each in page.select(selector)]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (case("cloze.gift")[1], "cloze"),
        (b"It is {:MULTICHOICE_V:=red~blue}.", "cloze"),
        (rb"It is \{2\:SA\:\=red\}. Why? {=dye}", "cloze"),
        (b"Plants take in {=carbon dioxide} and give out {=oxygen}.", "more than one set of answers"),
        (b"One? {=a}\nTwo? {=b}", "more than one set of answers"),
        (rb"\(x = {=1}\) and \(y = {=2}\)", "more than one set of answers"),
    ],
)
def test_a_question_with_several_blanks_is_skipped(content, reason):
    bank = read_bank("a.gift", content)
    assert (bank.items, [reason in each.reason for each in bank.skipped]) == ([], [True])


def test_gift_may_hold_html_without_saying_so():
    page = shown(read_bank(*case("html_in.gift")))
    assert (page.get_text().strip(), texts(page, "strong")) == (
        "What is the common name of H₂O?\nOne word.",
        ["common"],
    )
    for text in ("Is a<b and c>d?", "What is List<String>?", "What does <b> do?"):
        assert shown(read_bank("a.gift", f"{text} {{=a}}".encode())).get_text().strip() == text
    assert summary(read_bank("a.gift", b"[plain]Is <b>x</b> bold? {=a}")) == [("Is <b>x</b> bold?", ["a"])]


@pytest.mark.parametrize("source", [r"\(\frac{1}{5} \neq x\)", r"\\(\\frac\{1\}\{5\} \\neq x\\)"])
def test_gift_keeps_tex_escaped_or_not(source):
    bank = read_bank("a.gift", f"When is {source}? {{=never}}".encode())
    assert summary(bank) == [(r"When is \(\frac{1}{5} \neq x\)?", ["never"])]


def test_imported_maths_is_typeset():
    page = shown(read_bank(*case("mathjax.xml")))
    assert (texts(page, "math"), texts(page, "mfrac mn")) == (["21%", "15"], ["1", "5"])
    page = shown(imported(r"<p>\(a*b*c &lt; d_1\), $$x<br>- y$$ and \[<span>z^2</span>\] for $5 or $6</p>"))
    assert texts(page, "math[display=inline]") == ["a*b*c<d1"]
    assert texts(page, "math[display=block]") == ["x−y", "z2"]
    assert page.get_text().strip().endswith("for $5 or $6")
    canvas = r'<img class="equation_image" data-equation-content="\sqrt{2}" alt="LaTeX: \sqrt{2}">'
    bank = imported(f'<p>Is {canvas}<span class="hidden-readable"><math><mn>2</mn></math></span> whole?</p>')
    assert (summary(bank)[0][0], bank.items[0].notes) == (r"Is \(\sqrt{2}\) whole?", [])


def test_underlining_scripts_and_code_survive():
    assert texts(shown(read_bank(*case("media_underline.xml"))), "u") == ["old"]
    page = shown(
        imported(
            '<p><span style="text-decoration: underline;">The <b>old</b></span>'
            " V<sub>max</sub> e<sup>i<i>x</i></sup>, <i>y</i>2 and <i>z</i></p>"
            r"<p>Not &lt;u&gt;this&lt;/u&gt;, __init__ or C:\*.txt</p>"
            "<pre>if a &lt; b:<br>    print(`$$ * $$`)</pre>"
        )
    )
    assert [texts(page, tag) for tag in ("u", "sub", "sup")] == [["The", "old"], ["max"], ["ix"]]
    assert (texts(page, "p")[0], texts(page, "em")) == ("The old Vmax eix, y2 and z", ["z"])
    assert texts(page, "p")[1] == r"Not <u>this</u>, __init__ or C:\*.txt"
    assert texts(page, "pre") == ["if a < b:\n    print(`$$ * $$`)\n"]


@pytest.mark.parametrize(
    "text",
    [
        r"\(\text{<script>alert(1)</script>}\)",
        r"\(\text{&lt;img src=x&gt;}\)",
        r"\(\href{https://example.org}{x} \style{background:url(https://example.org)}{y} \class{notice}{z}\)",
        r'\(\color{" onclick="x}{y}\)',
        r"\(\def\a{\a\a}\a <b>\)",
        r"\(\left( <i>\)",
        '<u onclick="x">a</u> <u><img src=x></u> <sub>open',
    ],
)
def test_a_question_can_put_nothing_of_its_own_in_the_page(text):
    for element in BeautifulSoup(formatted(text), "html.parser").find_all():
        assert element.name in ("p", "u", "code") or element.name.startswith("m")
        assert not {"href", "style", "class", "src", "onclick"} & element.attrs.keys()


def test_typed_maths_may_span_lines_and_is_not_cut_in_a_list():
    page = BeautifulSoup(formatted("Solve\n$$\nx\n- 1\n$$\nwith `\\(y\\)`"), "html.parser")
    assert (texts(page, "math"), texts(page, "code")) == (["x−1"], [r"\(y\)"])
    page = BeautifulSoup(excerpt("word " * 39 + r"\(a + b + c\) and more"), "html.parser")
    assert (texts(page, "math"), page.get_text()[-2:]) == (["a+b+c"], "c…")


@pytest.mark.parametrize(
    ("html", "what"),
    [
        ('<video src="a.mp4">Your browser cannot play this.</video>', "A video"),
        ('<a href="@@PLUGINFILE@@/a.mp3">Listen</a>', "Audio"),
        ('<a class="instructure_inline_media_comment video_comment" href="/media_objects/m">a comment</a>', "A video"),
        ('<iframe data-media-type="audio" src="/media_objects_iframe/m"></iframe>', "Audio"),
        ('<iframe src="https://example.org/embed"></iframe>', "Embedded content"),
        ('<a href="$IMS-CC-FILEBASE$/notes.pdf?canvas_download=1">Notes</a>', "A linked file"),
        ('<img src="a.png">', "A picture"),
        ("<svg><text>x</text></svg>", "A picture"),
    ],
)
def test_what_is_left_out_gets_a_note(html, what):
    assert imported(f"<p>Name it.</p>{html}").items[0].notes == [f"{what} in the question was left out."]


def test_audio_gets_a_note_in_either_lms():
    canvas = QTI.replace("</mattext>", '</mattext><mataudio uri="a.mp3"/>').encode()
    for bank in (read_bank(*case("media.xml")), read_bank("a.xml", canvas)):
        assert bank.items[0].notes == ["Audio in the question was left out."]


def test_a_course_export_is_limited_only_by_what_can_be_used():
    bank = read_bank(*case("big_course.imscc"))
    assert (len(bank.items), len(bank.skipped)) == (1, 500)
    pages = {f"page{number}": "<page/>" for number in range(1500)}
    large = zipped(quiz=QTI.replace("<section>", "<section>" + " " * 11_000_000), **pages)
    assert len(read_bank("a.imscc", large).items) == 2
    assert len(read_bank("a.gift", b"Q{T}\n\n" * 600 + b"Q{=a}").items) == 1


def test_alternatives_may_run_on_in_columns_with_no_heading():
    expected = [("Name a noble gas.", ["helium", "neon", "argon"]), ("Name the largest planet.", ["Jupiter"])]
    assert summary(read_bank(*case("answers_across.xlsx"))) == expected
    for header in ("Question,Answers", "Question,Answers,,", "Question,Answer,Answer,Answer"):
        content = f"{header}\nName a noble gas.,helium,neon,argon\nName the largest planet.,Jupiter"
        assert summary(read_bank("a.csv", content.encode())) == expected
    bank = read_bank("a.csv", b"question,answer,,marks,\nWhy?,a,b,2,ask Sam")
    assert (summary(bank), bank.items[0].marks, "ask Sam" in bank.items[0].notes[0]) == (
        [("Why?", ["a", "b"])],
        2,
        True,
    )
    bank = read_bank("a.csv", b"question,answer\nWhy?,It is light, and cold\nHow many?,1,000")
    assert (bank.items, [each.name for each in bank.skipped]) == ([], ["Line 2", "Line 3"])


def test_a_student_analysis_report_gives_the_questions_own_marks():
    report = case("canvas_student_analysis.csv")
    ice = ([("It is less dense than water", 1), ("Because it is cold", 0)], [])
    for column in ("101: Why does ice float?", "101", "why does ice float?"):
        assert read_marked_answers(*report, 2, column) == ice
    assert read_marked_answers(*report, 2, question="Name a noble gas.") == ([("oxygen", 0), ("neon", 1)], [])
    totalled = report[1].rstrip() + b"\nTotal,,,,,,,,,4.0,,4.0"
    assert read_marked_answers(report[0], totalled, 2, "101")[0] == ice[0]
    with pytest.raises(Refused, match=r"101: Why does ice float.*102: Name"):
        read_marked_answers(*report, 2, question="Something else")
    with pytest.raises(Refused, match="out of 2, and you said 4"):
        read_marked_answers(*report, 4, "101")


def test_a_quizs_total_is_never_one_answers_mark():
    rows = [["Response 1", "Response 2", "Score", "Mark 1"], ["a", "b", "1", "0"]]
    assert read_marked_answers(*saved(rows), 1, "Response 1") == ([("a", 0)], [])
    with pytest.raises(Refused, match="mark 2"):
        read_marked_answers(*saved(rows), 1, "Response 2")


@pytest.mark.parametrize("name", ["questions_cp1252.csv", "questions_unicode_text.txt", "questions_tabs_utf8.txt"])
def test_questions_as_excel_saves_them(name):
    assert summary(read_bank(*case(name))) == [("At what temperature does water boil?", ["It’s 100 °C"])]


@pytest.mark.parametrize("name", ["answers_cp1252.csv", "answers_unicode_text.txt"])
def test_answers_as_excel_saves_them(name):
    questions = read_questions(Path(__file__).parents[2] / "docs/examples/questions.jsonl")
    assert read_answers(CASES / name, questions, Answer) == [
        Answer(id="a1", question_id="q1", text="It’s less dense at 0 °C")
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("é", "£5", "5 µm", "naïve", "3 × 4 ± ½", "très léger, à côté")),
        ("Лёд легче воды", "utf-8-sig"),
        ("é", "utf-16"),
        *((text, "cp1252") for text in ("9.8 m/s² and 5 dm³", "a naïve café", "1 ÷ 2", "æ å ø", "Søren Brønsted")),
        *((text, "cp1251") for text in ("Лёд легче воды", "вода", "Чому лід плаває")),
        *((text, "cp1250") for text in ("ma mniejszą gęstość", "má menší hustotu než voda, proč", "Skłodowska")),
        ("επιπλέει ο πάγος", "cp1253"),
        ("é ± 冰", "utf-8"),
    ],
)
def test_text_is_read_in_the_encoding_that_windows_gave_it(text, encoding):
    assert summary(read_bank("a.txt", f"Why? {{={text}}}".encode(encoding))) == [("Why?", [text])]
    content = "text\n" + "It is less dense than the water around it\n" * 50 + f'"{text}"'
    assert read_table(BytesIO(content.encode(encoding)), "a.csv", ["text"])[-1] == (52, {"text": text})


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    content = ("text\n" + ("It is less dense than water " * 100 + "\n") * 200 + "très léger £5").encode(encoding)
    assert read_table(BytesIO(content), "a.csv", ["text"])[-1][1] == {"text": "très léger £5"}


def workbook_with(rows):
    """A sound table, followed by these rows of XML."""
    workbook = openpyxl.Workbook()
    workbook.active.append(["question", "answer"])
    workbook.active.append(["Why?", "Because"])
    workbook.save(sound := BytesIO())
    with zipfile.ZipFile(sound) as source, zipfile.ZipFile(changed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</sheetData>", rows.encode() + b"</sheetData>"))
    return changed.getvalue()


def far_cells(count):
    return workbook_with("".join(f'<row r="{row}"><c r="XFD{row}"/></row>' for row in range(3, 3 + count)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", lambda: b"question" + b",c" * 15_000 + b"\nx" * 15_000, "more than 1,000 columns"),
        ("a.csv", lambda: b"question" + b"," * 15_000 + b"\nx" * 15_000, "more than 500 rows"),
        ("a.csv", lambda: b"question,answer\n" + b"a,b\n" * 2_490_000, "more than 500 rows"),
        ("a.jsonl", lambda: b"{}\n" * 3_000_000, "more than 500 rows"),
        ("a.xlsx", lambda: far_cells(6000), "millions of empty cells"),
    ],
)
def test_a_vast_table_is_refused_at_once(name, content, message):
    content, start = content(), time.process_time()
    tracemalloc.start()
    try:
        with pytest.raises(Refused, match=message):
            read_bank(name, content)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (time.process_time() - start < 3, peak < 100e6) == (True, True)


def test_a_few_stray_cells_do_no_harm_and_a_damaged_sheet_is_named():
    assert summary(read_bank("a.xlsx", far_cells(5))) == [("Why?", ["Because"])]
    with pytest.raises(InputError, match="damaged workbook"):
        read_table(BytesIO(workbook_with('<row r="3"><c r="A3"><v>x</v></c></row>')), "a.xlsx", ["question"])

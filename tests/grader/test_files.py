import io

import openpyxl
import pytest

from grader import InputError, read_table

ROWS = [
    {"id": "a1", "question_id": "q1", "text": "less dense; lighter, too"},
    {"id": "a2", "question_id": "q1", "text": "é"},
]


def read(name, content):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return [row for _, row in read_table(stream, name, ["text"])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,question_id,text\na1,q1,"less dense; lighter, too"\na2,q1,é'),
        ("a.CSV", '\ufeffID;Question ID;Text\r\na1;q1;"less dense; lighter, too"\r\n;;\r\na2;q1;é\r\n'),
        ("a.csv", 'Week 3, ice\n\nid, question_id, answer,\na1, q1, "less dense; lighter, too",\n\na2, q1, é,\n'),
        ("a.tsv", "id\tquestion_id\ttext\na1\tq1\tless dense; lighter, too\na2\tq1\té\n"),
        ("a.jsonl", "\ufeff" + "\r\n\n".join(map(str, ROWS)).replace("'", '"')),
        ("a.json", str(ROWS).replace("'", '"')),
    ],
)
def test_files_as_people_save_them_read_alike(name, content):
    assert read(name, content) == ROWS


def test_a_workbook_is_read_from_the_sheet_with_the_header_and_as_typed():
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in (["Results"], [], ["ID", "Text"], [1, 0.5], [2, 23]):
        sheet.append(row)
    sheet["B4"].number_format = "0%"
    workbook.save(saved)
    assert read("a.xlsx", saved.getvalue()) == [{"id": "1", "text": "50%"}, {"id": "2", "text": "23"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,words\n1,x", "header row with the columns: “answer”"),
        ("a.csv", "id,text\n1,light, and cold", "line 2: more cells"),
        ("a.csv", 'id,text\n1,"light\n2,cold\n', "line 2: .* quotation marks"),
        ("a.csv", "text,Answer\nx,y", "more than one column"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\xff", "not text"),
        ("a.jsonl", '{"text": "x"}\n{"text": ', "line 2: not valid JSON"),
        ("a.jsonl", "[" * 100_000, "not valid JSON"),
        ("a.xlsx", "text\nx", "not an XLSX"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_says_why(name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)

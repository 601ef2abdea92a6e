"""Reads questions and answers from JSON Lines, CSV and XLSX files."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

from pydantic import BaseModel, ValidationError

from grader.errors import InputError, explain
from grader.schema import Question

Row = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)
_HEADER_WITHIN = 20
_SEPARATORS = ",;\t|"
_SYNONYMS = {
    "answer": "text",
    "response": "text",
    "answer_text": "text",
    "answer_id": "id",
    "questionid": "question_id",
}
MAX_UNPACKED_BYTES = 200 * 2**20


def read_table(
    source: Path | IO[bytes], name: str, required: Collection[str], overfull: list[int] | None = None
) -> list[tuple[int, Row]]:
    """The rows of a file, each with its line number. The end of `name` says which format it is.

    A spreadsheet's header is the first row that names all the `required` columns, in any letter case; its cells are
    text. Empty rows are skipped. A row with more cells than the header is an error, unless there is an `overfull` list
    to add its line to.
    """
    content = source.read_bytes() if isinstance(source, Path) else source.read()
    suffix = Path(name).suffix.lower()
    if suffix == ".xlsx":
        return _records(name, _sheets(name, content), required, overfull)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as CSV UTF-8, XLSX or JSON Lines.") from None
    if suffix in (".csv", ".tsv", ".txt"):
        return _records(name, (_csv_rows(name, text, separator) for separator in _SEPARATORS), required, overfull)
    return list(_json_records(name, text))


def _json_records(name: str, text: str) -> Iterator[tuple[int, Row]]:
    """Objects one after another, on one line or several, or in one array."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s\ufeff]*")
    line, previous, position = 1, 0, 0
    while (position := gap.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, previous = line + text.count("\n", previous, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {line}: not valid JSON ({getattr(error, 'msg', 'too large')})") from None
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise InputError(f"{name}, line {line}: expected a JSON object")
            yield line, record


def _csv_rows(name: str, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    def rows(strict: bool) -> Any:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)

    reader, line = rows(strict=False), 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
        # A quotation mark left open swallows the rows after it, so a file that got this far is read again strictly.
        reader, line = rows(strict=True), 1
        for _ in reader:
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Check the quotation marks there.") from None


def _sheets(name: str, content: bytes) -> Iterator[Iterator[tuple[int, list[str]]]]:
    import openpyxl  # slow to import

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB. Split it up.")
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"{name} is not an XLSX workbook ({error})") from None
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs write a wrong size, which would cut the sheet short
        yield enumerate(([_shown(cell) for cell in row] for row in sheet.iter_rows()), 1)


def _shown(cell: Any) -> str:
    """A cell as it was typed: "50%" is stored as 0.5."""
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return f"{cell.value * 100:g}%"
    return "" if cell.value is None else str(cell.value)


def _column(cell: str) -> str:
    name = re.sub(r"[\s_-]+", "_", cell.strip().lower())
    return _SYNONYMS.get(name, name)


def _records(
    name: str,
    readings: Iterator[Iterator[tuple[int, list[str]]]],
    required: Collection[str],
    overfull: list[int] | None,
) -> list[tuple[int, Row]]:
    """Uses the first reading of the file, a sheet or a choice of separator, that shows a header."""
    for reading in readings:
        rows = ((line, row) for line, row in reading if any(cell.strip() for cell in row))
        for cells in _top(rows):
            header = [_column(cell) for cell in cells]
            if set(required) <= set(header):
                if twice := [column for column in required if header.count(column) > 1]:
                    raise InputError(f"{name} has more than one column for {twice[0]!r}. Remove or rename one.")
                body = {line: row for line, row in rows if row != cells}
                if overfull is not None:
                    overfull += [line for line, row in body.items() if "".join(row[len(header) :]).strip()]
                    body = {line: body[line] for line in sorted(body.keys() - overfull)}
                return [(line, _record(f"{name}, line {line}", header, row)) for line, row in body.items()]
    raise InputError(f"{name} needs a header row with the columns: {', '.join(required)}")


def _top(rows: Iterator[tuple[int, list[str]]]) -> Iterator[list[str]]:
    """The rows where a header may be. Read with the wrong separator, a sound file's quotation marks look wrong."""
    with suppress(InputError):
        yield from (cells for _, cells in islice(rows, _HEADER_WITHIN))


def _record(place: str, header: Sequence[str], row: Sequence[str]) -> Row:
    if any(cell.strip() for cell in row[len(header) :]):
        raise InputError(
            f"{place}: more cells than the header has. Put quotation marks around text that holds the separator."
        )
    cells = zip(header, [*row, *[""] * len(header)], strict=False)
    return {column: cell if column == "text" else cell.strip() for column, cell in cells if column}


def parse(model: type[Model], record: Row, place: str) -> Model:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}") from None


def read_questions(path: Path, model: type[Question] = Question) -> dict[str, Question]:
    questions: dict[str, Question] = {}
    for line, record in read_table(path, str(path), ["id", "references"]):
        question = parse(model, record, f"{path}, line {line}")
        if questions.setdefault(question.id, question) != question:
            raise InputError(f"{path}, line {line}: the id {question.id!r} is already used by another question")
    return questions

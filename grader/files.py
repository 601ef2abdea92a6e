"""Reads questions and answers from JSON Lines, CSV and XLSX files."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import chardet
from pydantic import BaseModel, ValidationError

from grader.errors import InputError, explain
from grader.schema import Question

Row = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)
T = TypeVar("T")
_HEADER_WITHIN = 20
_SEPARATORS = ",;\t|"
_HEADINGS = {"text": "answer"}
"""How an error names a column, where people know it by another name than its key."""
_SYNONYMS = {
    "answer": "text",
    "response": "text",
    "answer_text": "text",
    "answer_id": "id",
    "questionid": "question_id",
}
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", *(f"cp{page}" for page in range(1250, 1258)), "gb18030")
"""What Excel saves."""
_SAMPLE_WORDS = 100_000
_NON_ASCII_WORD = re.compile(rb"(?<!\S)\S*?[^\x01-\x7f]\S*")
_TELLING_WORD = re.compile(rb"[^\x01-\x7f]{2}|\0|^(?=.{4}).*?[^\x01-\x7f]")
_WESTERN_ODDS, _SOME_EVIDENCE = 3, 0.01
"""English text has few accents to go by, and is nearly always in Windows-1252, so that has a head start."""
_DAMAGE = (zipfile.BadZipFile, zlib.error, LookupError, OSError, SyntaxError, ValueError)
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_COLUMNS = 1000
MAX_EMPTY_CELLS = 2_000_000


class _Line(NamedTuple):
    number: int
    cells: list[str]
    source: str | None = None
    """As it stands in a delimited file, where a separator may have been meant as text."""


class _QuotingError(InputError):
    pass


def decode(name: str, content: bytes) -> str:
    """The library sees only the words that tell encodings apart, which the English round them would drown out."""
    words = (word[0] for word in islice(_NON_ASCII_WORD.finditer(content), _SAMPLE_WORDS))
    sample = b" ".join(filter(_TELLING_WORD.search, words))
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_ENCODINGS, empty_input_encoding="cp1252"
    )
    odds = {each["encoding"] or "utf-8": each["confidence"] for each in guesses}
    odds["Windows-1252"] = max(_WESTERN_ODDS * odds.get("Windows-1252", 0), _SOME_EVIDENCE)
    try:
        return content.decode(max(odds, key=odds.__getitem__))
    except UnicodeDecodeError:
        raise InputError(f"{name} is not text that Keymark can read. Save it as UTF-8.") from None


def read_table(
    source: Path | IO[bytes],
    name: str,
    required: Collection[str],
    overfull: list[int] | None = None,
    *,
    max_rows: int | None = None,
    rename: Callable[[list[str]], list[str]] = list,
    unheaded: bool = False,
) -> list[tuple[int, Row]]:
    """The rows of a file, each with its line number. The end of `name` says which format it is.

    A spreadsheet's header is the first row that, after `rename`, names all the `required` columns, in any letter case;
    its cells are text. Empty rows are skipped, and a file is refused as soon as it passes `max_rows`. A delimited row
    with more cells than the header is an error, unless there is an `overfull` list to add its line to.

    With `unheaded`, a column with no heading of its own is keyed by the one that it continues and its own number, as
    "text+3". A row is then overfull only if one of its separators looks like punctuation.
    """
    content = source.read_bytes() if isinstance(source, Path) else source.read()
    suffix = Path(name).suffix.lower()
    if suffix == ".xlsx":
        readings = _sheets(name, content)
    elif suffix in (".csv", ".tsv", ".txt"):
        text = decode(name, content)
        readings = (_csv_lines(name, text, separator) for separator in _SEPARATORS)
    else:
        return list(_at_most(max_rows, name, _json_records(name, decode(name, content))))
    top, header, body = _find_header(name, readings, required, rename)
    rows = []
    for line in _at_most(max_rows, name, body):
        if line.cells == top.cells:
            continue
        if not _is_overfull(line, len(header), unheaded):
            rows.append(
                (line.number, dict.fromkeys(map(column_key, required), "") | _record(header, line.cells, unheaded))
            )
        elif overfull is not None:
            overfull.append(line.number)
        else:
            raise InputError(
                f"{name}, line {line.number}: more cells than the header has. "
                "Put quotation marks around text that holds the separator."
            )
    return rows


def _at_most(most: int | None, name: str, rows: Iterable[T]) -> Iterator[T]:
    for count, row in enumerate(rows):
        if count == most:
            raise InputError(f"{name} has more than {most:,} rows. Split it up.")
        yield row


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


def _csv_lines(name: str, text: str, separator: str) -> Iterator[_Line]:
    stream = io.StringIO(text, newline="")

    def rows(strict: bool) -> Any:
        stream.seek(0)
        return csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)

    reader, line, start = rows(strict=False), 1, 0
    try:
        for row in reader:
            yield _Line(line, row, text[start : (start := stream.tell())])
            line = reader.line_num + 1
        # A quotation mark left open swallows the rows after it, so a file that got this far is read again strictly.
        reader, line = rows(strict=True), 1
        for _ in reader:
            line = reader.line_num + 1
    except csv.Error as error:
        raise _QuotingError(f"{name}, line {line}: {error}. Check the quotation marks there.") from None


def _sheets(name: str, content: bytes) -> Iterator[Iterator[_Line]]:
    import openpyxl  # slow to import

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB. Split it up.")
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except _DAMAGE as error:
        raise InputError(f"{name} is not an XLSX workbook ({error})") from None
    return (_sheet_lines(name, sheet) for sheet in workbook.worksheets)


def _sheet_lines(name: str, sheet: Any) -> Iterator[_Line]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the sheet short
    try:
        for number, row in enumerate(sheet.iter_rows(), 1):
            yield _Line(number, ["" if cell.value is None else _shown(cell) for cell in row])
    except _DAMAGE as error:
        raise InputError(f"{name} is a damaged workbook ({error})") from None


def _shown(cell: Any) -> str:
    """A cell as it was typed: "50%" is stored as 0.5."""
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return f"{cell.value * 100:g}%"
    return str(cell.value)


def column_key(heading: str) -> str:
    """What a row calls the column with this heading."""
    name = re.sub(r"[\s_-]+", "_", heading.strip().lower())
    return _SYNONYMS.get(name, name)


def _find_header(
    name: str, readings: Iterator[Iterator[_Line]], required: Collection[str], rename: Callable[[list[str]], list[str]]
) -> tuple[_Line, list[str], Iterator[_Line]]:
    """The header's line, its columns and the lines below, in the first sheet or choice of separator that has one."""
    headings = {column_key(heading): f"“{_HEADINGS.get(heading, heading)}”" for heading in required}
    for lines in _filled(name, readings):
        for top in _top(lines):
            header = [column_key(cell) for cell in rename(top.cells[:MAX_COLUMNS])]
            if headings.keys() <= set(header):
                if twice := [heading for column, heading in headings.items() if header.count(column) > 1]:
                    raise InputError(f"{name} has more than one column for {twice[0]}. Remove or rename one.")
                return _narrow(name, top), header, (_narrow(name, line) for line in lines)
    raise InputError(f"{name} needs a header row with the columns: {', '.join(headings.values())}")


def _filled(name: str, readings: Iterator[Iterator[_Line]]) -> Iterator[Iterator[_Line]]:
    """Each reading without its empty rows. A small workbook can stand for billions of empty cells, so they count."""
    empty = 0

    def is_filled(line: _Line) -> bool:
        nonlocal empty
        filled = bool("".join(line.cells).strip())
        empty += max(len(line.cells) - MAX_COLUMNS, 0) if filled else len(line.cells) + 1
        if empty > MAX_EMPTY_CELLS:
            raise InputError(f"{name} has millions of empty cells. Delete the rows and columns beyond its table.")
        return filled

    return (filter(is_filled, reading) for reading in readings)


def _top(lines: Iterator[_Line]) -> Iterator[_Line]:
    """The rows where a header may be. Read with the wrong separator, a sound file's quotation marks look wrong."""
    with suppress(_QuotingError):
        yield from islice(lines, _HEADER_WITHIN)


def _narrow(name: str, line: _Line) -> _Line:
    if "".join(line.cells[MAX_COLUMNS:]).strip():
        raise InputError(f"{name}, line {line.number}: more than {MAX_COLUMNS:,} columns. Delete those not needed.")
    return line


def _is_overfull(line: _Line, width: int, unheaded: bool) -> bool:
    if line.source is None or not "".join(line.cells[width:]).strip():
        return False
    return not unheaded or bool(re.search(r"[,;] |\d,\d", re.sub(r'"[^"]*"', '""', line.source)))


def _record(header: Sequence[str], cells: Sequence[str], unheaded: bool) -> Row:
    record, last = {}, ""
    for place, cell in enumerate(cells[:MAX_COLUMNS]):
        column = header[place] if place < len(header) else ""
        last = column or last
        if unheaded and (not column or column in record):
            column = f"{last}+{place + 1}"
        if column:
            record[column] = cell if column == "text" else cell.strip()
    return record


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

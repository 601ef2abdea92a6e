"""Reads answers that are marked inline by key point. `data/written/README.md` gives the format."""

import re
from collections.abc import Iterator
from pathlib import Path

from grader.errors import InputError
from grader.models.likelihood import Mark, Verdicts
from grader.models.saca import CONTRADICTED, COVERED, MISSING, PARTLY
from grader.schema import Group, KeyPoint, Question, Reference, Span
from grader.training.corpus import Corpus, Sample

_SPAN = re.compile(r"\[((?:\d[-+~?])+)\s*([^\[\]]*)\]")
HEDGED = (MISSING,)


def read_written(folder: Path) -> Corpus:
    samples, modules = list[Sample](), {}
    for path in sorted(folder.glob("*.txt")):
        try:
            blocks = re.split(r"^(?=Q:)", path.read_text(encoding="utf-8-sig"), flags=re.MULTILINE)[1:]
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text") from None
        for number, block in enumerate(blocks, 1):
            name = f"{path.stem}-{number}"
            modules[name] = path.stem
            try:
                samples += _read_block(name, block)
            except (ValueError, IndexError, KeyError) as error:
                raise InputError(f"{path}, question {number}: {error}") from error
    if not samples:
        raise InputError(f"{folder} has neither questions.jsonl nor a .txt file of answers marked inline")
    return Corpus(folder.name, "point", samples, modules)


def _read_block(name: str, block: str) -> Iterator[Sample]:
    lines = [
        (key.strip(), text.strip()) for key, _, text in (line.partition(":") for line in block.splitlines()) if text
    ]
    header = dict(lines)
    if "R" not in header or "1" not in header:
        raise ValueError("it needs a model answer (R:) and key points (1:)")
    groups = [Group(id="any", needed=int(header["ANY"]))] if "ANY" in header else []
    question = Question(
        id=name,
        question=header["Q"],
        references=[Reference(text=text) for key, text in lines if key == "R"],
        key_points=[KeyPoint(text=text, group="any" if groups else None) for key, text in lines if key.isdigit()],
        groups=groups,
    )
    for index, (kind, marked) in enumerate(lines):
        if kind[0].islower():
            text, signs, evidence = _unmark(marked, len(question.key_points))
            mark = Mark([_verdicts(each, kind) for each in signs])
            yield Sample(question, text, mark, f"{name}-{index}", kind.rstrip("!"), evidence, kind.endswith("!"))


def _unmark(marked: str, count: int) -> tuple[str, list[set[str]], list[list[Span]]]:
    signs: list[set[str]] = [set() for _ in range(count)]
    evidence: list[list[Span]] = [[] for _ in range(count)]
    text, end = "", 0
    for match in _SPAN.finditer(marked):
        text += marked[end : match.start()]
        for number, sign in zip(match[1][::2], match[1][1::2], strict=True):
            signs[int(number) - 1].add(sign)
            evidence[int(number) - 1].append((len(text), len(text) + len(match[2])))
        text, end = text + match[2], match.end()
    text += marked[end:]
    if re.search(r"\[\d", text):
        raise ValueError(f"a mark is nested or not closed in: {marked}")
    return text, signs, evidence


def _verdicts(signs: set[str], kind: str) -> Verdicts:
    if "-" in signs:
        return (CONTRADICTED,)
    if "?" in signs:
        return HEDGED
    if "+" in signs:
        return (COVERED,)
    return (MISSING,) if not signs else (PARTLY, MISSING) if kind == "vague" else (PARTLY,)

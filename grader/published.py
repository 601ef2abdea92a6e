"""Reads SemEval-2013 Task 7 and Mohler's corpus as their authors publish them, into records of our format."""

from pathlib import Path
from typing import NamedTuple

from defusedxml import ElementTree

from grader.errors import InputError
from grader.files import Row


class Records(NamedTuple):
    questions: list[Row]
    answers: list[Row]


def read_published(folder: Path, split: str) -> Records | None:
    """None if the folder holds neither corpus."""
    if any(folder.glob("questions.*")):
        return None
    for data in (folder, folder / "data"):
        if (data / "raw/questions").exists():
            return _mohler(data, split)
    if any(folder.glob("*.xml")) or any(folder.glob("test-unseen-*")):
        return _semeval(folder.resolve(), split)
    if corpora := sorted(str(path) for path in folder.glob("training/*way/*")):
        raise InputError(f"{folder} holds several corpora. Name one of them: {', '.join(corpora)}")
    return None


def _semeval(folder: Path, split: str) -> Records:
    """A corpus has two folders, such as training/3way/beetle and test/3way/beetle. Either leads to all its splits."""
    root, corpus = folder.parent.parent.parent, Path(folder.parent.name, folder.name)
    folders = [root / "training" / corpus, *(root / "test" / corpus).glob("test-*"), folder, *folder.glob("test-*")]
    splits = {
        _split_name(path.name) if path.name.startswith("test-") else "train": path
        for path in folders
        if any(path.glob("*.xml"))
    }
    if not (found := splits.get(_split_name(split))):
        raise InputError(f"{folder} has no split {split!r}. It has: {', '.join(sorted(splits))}")
    records = Records([], [])
    for path in sorted(found.glob("*.xml")):
        try:
            question = ElementTree.parse(path).getroot()
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{path} is not a SemEval question file: {error}") from None
        references = [each.text for each in question.iter("referenceAnswer")]
        asked = {"question": question.findtext("questionText", "").strip(), "references": references}
        records.questions.append({"id": question.get("id"), "module": question.get("module"), **asked})
        for answer in question.iter("studentAnswer"):
            marked = {"text": (answer.text or "").strip(), "label": answer.get("accuracy")}
            records.answers.append({"id": answer.get("id"), "question_id": question.get("id"), **marked})
    if not records.answers:
        raise InputError(f"{found} holds no answers")
    return records


def _split_name(name: str) -> str:
    return name.removeprefix("test-").replace("-", "_")


def _mohler(data: Path, split: str) -> Records:
    if split not in ("answers", "train"):
        raise InputError(f"Mohler's corpus has no split {split!r}. `answers` and `train` both mean all of it.")
    records = Records([], [])
    try:
        asked, references = (dict(_numbered(data / "raw" / name)) for name in ("questions", "answers"))
        # Its authors leave out the questions listed with a #, which are not short-answer questions.
        for name in (name for name in (data / "docs/files").read_text().split() if not name.startswith("#")):
            question = {"question": asked[name], "references": [references[name]], "max_score": 5}
            records.questions.append({"id": name, "module": name.partition(".")[0], **question})
            scores = (data / "scores" / name / "ave").read_text().split()
            for place, ((_, text), score) in enumerate(zip(_numbered(data / "raw" / name), scores, strict=True)):
                records.answers.append({"id": f"{name}.{place}", "question_id": name, "text": text, "score": score})
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{data} is not a whole copy of Mohler's corpus: {error!r}") from None
    return records


def _numbered(path: Path) -> list[tuple[str, str]]:
    """Each line's question number and text. Two of the published files have a few bytes that are not UTF-8."""
    lines = (line.replace("<br>", " ").split() for line in path.read_text("utf-8", "replace").split("\n"))
    return [(words[0], " ".join(words[1:])) for words in lines if words]

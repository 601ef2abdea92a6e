"""Loads a training folder of either format."""

from pathlib import Path

from grader.datasets import read_split
from grader.errors import InputError
from grader.outcomes import VERDICTS, Mark
from grader.training.corpus import Corpus, Sample
from grader.training.written import read_written


def read_corpus(folder: Path) -> Corpus:
    """The folder's `train` split, or its inline-marked text files."""
    if not (folder / "questions.jsonl").exists() and any(folder.glob("*.txt")):
        return read_written(folder)
    data = read_split(folder, "train")
    by_label = all(answer.five_way for answer in data.answers)
    samples = []
    for answer in data.answers:
        question, share = data.questions[answer.question_id], data.share(answer)
        if answer.points and len(answer.points) == len(question.key_points):
            mark = Mark([VERDICTS[status] if status else () for status in answer.points])
        elif answer.five_way and (by_label or share is None):
            mark = Mark(labels=(answer.five_way,))
        elif share is not None:
            mark = Mark(score=share)
        else:
            raise InputError(f"{folder}: answer {answer.id!r} has no label, score or points to learn from")
        samples.append(Sample(question, answer.text, mark, answer.id))
    modules = {name: question.module for name, question in data.questions.items() if question.module}
    return Corpus(folder.name, "label" if by_label else "score", samples, modules)

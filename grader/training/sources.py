"""Loads a training folder of any format."""

from dataclasses import replace
from pathlib import Path

from grader.datasets import Dataset, read_split
from grader.errors import InputError
from grader.files import read_table
from grader.models.likelihood import VERDICTS, Mark
from grader.schema import Label, Question
from grader.training.corpus import Corpus, Sample
from grader.training.written import read_written


def read_corpus(folder: Path) -> Corpus:
    """The folder's `train` split, or its inline-marked text files."""
    if not any(folder.glob("questions.*")) and any(folder.glob("*.txt")):
        return read_written(folder)
    return as_corpus(folder.name, read_split(folder, "train"))


def read_labels(corpus: Corpus, folder: Path) -> Corpus:
    """The corpus's answers that `folder` marks by key point. `data/labels/README.md` gives the format."""
    samples, questions = {sample.id: sample for sample in corpus.samples}, {}
    asked = {sample.question.id: sample.question for sample in corpus.samples}
    for _, record in read_table(folder / "questions.jsonl", "questions.jsonl", []):
        if record["id"] in asked:
            questions[record["id"]] = Question.model_validate(asked[record["id"]].model_dump() | record)
    labelled = [
        replace(
            sample,
            question=questions[sample.question.id],
            mark=Mark([VERDICTS[status] for status in record["points"]]),
            kind="blank" if sample.mark.labels == ("non_domain",) else "",
            evidence=[[(start, end) for start, end in spans] for spans in record["evidence"]],
        )
        for _, record in read_table(folder / "train.jsonl", "train.jsonl", [])
        if (sample := samples.get(record["id"]))
    ]
    return Corpus(f"{corpus.name} by key point", "point", labelled, corpus.modules)


def as_corpus(name: str, data: Dataset) -> Corpus:
    by_label = all(answer.five_way or (answer.label and answer.score is None) for answer in data.answers)
    incorrect: tuple[Label, ...] = ("irrelevant", "partially_correct_incomplete")
    if not any(answer.label == "contradictory" for answer in data.answers):  # 2-way labels, not 3-way
        incorrect += ("contradictory",)
    samples = []
    for answer in data.answers:
        question, share = data.questions[answer.question_id], data.share(answer)
        if answer.points and len(answer.points) == len(question.key_points):
            mark = Mark([VERDICTS[status] if status else () for status in answer.points])
        elif answer.five_way and (by_label or share is None):
            mark = Mark(labels=(answer.five_way,))
        elif share is not None:
            mark = Mark(score=share)
        elif answer.label == "incorrect":
            mark = Mark(labels=incorrect)
        elif answer.label:
            mark = Mark(labels=("partially_correct_incomplete",))
        else:
            raise InputError(f"{name}: answer {answer.id!r} has no label, score or points to learn from")
        samples.append(Sample(question, answer.text, mark, answer.id))
    modules = {question.id: question.module for question in data.questions.values() if question.module}
    return Corpus(name, "label" if by_label else "score", samples, modules)

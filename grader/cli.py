"""The commands `grade`, `train` and `evaluate`. Each imports torch only once its input has been found sound."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grader.papers import NAMES

if TYPE_CHECKING:
    from grader.marking import Grader
    from grader.papers.marking import PaperGrader
    from grader.schema import Answer, Question, Result

BankReader = Callable[[Path, Callable[["Question"], "Question"]], Iterable[dict[str, Any]] | None]
"""Given by the `keymark` command: a question bank's questions, or None for a file that is no bank."""
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_MODEL = click.option(
    "--model", "model_dir", type=_FOLDER, help="A folder made by `keymark train`. Default: the shipped model."
)


@contextmanager
def _plain_errors() -> Iterator[None]:
    from grader.errors import InputError

    try:
        yield
    except BrokenPipeError:  # as after `| head`; click ends quietly on it
        raise
    except (InputError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _load(model_dir: Path | None) -> "Grader | PaperGrader":
    from grader.marking import Grader
    from grader.models.folder import model_name

    if model_dir and model_name(model_dir) in NAMES:
        from grader.papers.marking import PaperGrader

        return PaperGrader.load(model_dir)
    return Grader.load(model_dir)


def _reader(grader: "Grader | PaperGrader") -> "Grader":
    """The papers' models read no model answers."""
    from grader.marking import Grader

    return grader if isinstance(grader, Grader) else Grader.load()


def grade_in_order(
    grader: "Grader | PaperGrader", questions: Mapping[str, "Question"], answers: Sequence["Answer"]
) -> Iterator["Result"]:
    """Marks question by question, and yields each result as soon as all before it are ready."""
    from tqdm import tqdm

    places = defaultdict(list)
    for place, answer in enumerate(answers):
        places[answer.question_id].append(place)
    order = [place for own in places.values() for place in own]
    results = grader.grade_many((questions[answers[place].question_id], answers[place]) for place in order)
    ready: dict[int, Result] = {}
    due = 0
    for place, result in zip(order, tqdm(results, "Marking", len(order), unit="answer"), strict=True):
        ready[place] = result
        while due in ready:
            yield ready.pop(due)
            due += 1


@click.command()
@click.argument("questions_file", metavar="QUESTIONS", type=_FILE)
@click.argument("answers_file", metavar="ANSWERS", type=_FILE)
@_MODEL
@click.pass_obj
@_plain_errors()
def grade(read_bank: BankReader, questions_file: Path, answers_file: Path, model_dir: Path | None) -> None:
    """Mark ANSWERS (JSON Lines, CSV or XLSX) to QUESTIONS (JSON Lines or a bank); print one JSON line for each."""
    from grader.datasets import TermedQuestion, read_answers
    from grader.files import read_questions
    from grader.schema import Answer

    model = cache(lambda: _load(model_dir))
    questions: dict[str, Question]
    if (records := read_bank(questions_file, lambda question: _reader(model()).read(question))) is None:
        questions = read_questions(questions_file, TermedQuestion)
    else:
        questions = {record["id"]: TermedQuestion.model_validate(record) for record in records}
    answers = read_answers(answers_file, questions, Answer)
    for result in grade_in_order(model(), questions, answers):
        click.echo(json.dumps(result.model_dump()))


@click.command()
@_MODEL
@click.option("--data", type=_FOLDER, required=True, help="A folder with questions.jsonl and the split's file.")
@click.option("--split", required=True, help="The name of the answers file, without its ending.")
@click.option(
    "--examples",
    type=click.IntRange(0, 500),
    default=0,
    help="Give each question up to this many of its `train` answers as examples.",
)
@_plain_errors()
def evaluate(model_dir: Path | None, data: Path, split: str, examples: int) -> None:
    """Compare the grader with marked answers; print the figures as JSON."""
    from grader.datasets import read_split, with_examples
    from grader.evaluation import measure

    dataset = read_split(data, split)
    if examples:
        dataset = with_examples(dataset, read_split(data, "train"), examples)
    results = list(grade_in_order(_load(model_dir), dataset.questions, dataset.answers))
    click.echo(json.dumps(measure(dataset, results), indent=2))


@click.command()
@click.option(
    "--model",
    type=click.Choice(["keymark", *NAMES]),
    default="keymark",
    show_default=True,
    help="Only keymark gives feedback; the others are the papers' models.",
)
@click.option(
    "--data",
    type=_FOLDER,
    required=True,
    multiple=True,
    help="A folder with questions.jsonl and train.jsonl. Repeatable.",
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="Where to write the model."
)
@click.option("--epochs", type=click.IntRange(1), help="Passes over the data.")
@click.option("--limit", type=click.IntRange(1), help="Use at most this many answers an epoch.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
@click.option("--adapt", is_flag=True, help="keymark: start from the shipped weights.")
@click.option(
    "--without",
    type=click.Choice(["structured-attention", "key-information"]),
    multiple=True,
    help="keymark: leave a part out.",
)
@click.option("--vectors", help="Models on word vectors: a file of them, or a name that gensim can download.")
@click.option("--encoder", help="mtl-bert, bert, sentence-encoder: a model on the hub, or a folder.")
@click.option(
    "--key-information",
    type=click.Choice(["algorithm", "supplied", "random"]),
    help="saca-ki, mtl-bert: where the terms come from.  [default: algorithm]",
)
@click.option("--terms", type=click.IntRange(1, 20), help="saca-ki, mtl-bert: how many terms.  [default: 2]")
@_plain_errors()
def train(
    model: str, data: tuple[Path, ...], out: Path, epochs: int | None, limit: int | None, seed: int, **options: Any
) -> None:
    """Train a model on marked answers."""
    given = {name: value for name, value in options.items() if value}
    if foreign := given.keys() - set(NAMES.get(model, ("adapt", "without"))):
        raise click.UsageError(f"--{min(foreign).replace('_', '-')} does not apply to the model {model}")
    if "adapt" in given and "without" in given:
        raise click.UsageError("--adapt keeps every part of the shipped model, so it cannot go with --without")
    from grader.training.sources import read_corpus

    corpora = [read_corpus(folder) for folder in data]
    changes: dict[str, Any] = {"limit": limit, "seed": seed} | ({"epochs": epochs} if epochs else {})
    if model in NAMES:
        from grader.papers.base import Settings
        from grader.papers.training import train_paper_model

        train_paper_model(corpora, out, Settings(model=model, **given), **changes).save(out)
        return
    from grader.languages import ENGLISH
    from grader.models.folder import MULTILINGUAL, MULTILINGUAL_ARCHITECTURE, SHIPPED, load_model
    from grader.models.saca import Architecture
    from grader.text.identification import marking_language
    from grader.training.loop import Schedule
    from grader.training.recipe import ADAPTING, train_model

    english = all(marking_language(sample.question) == ENGLISH for corpus in corpora for sample in corpus.samples)
    if "adapt" in given:
        start = load_model(SHIPPED if english else MULTILINGUAL)
        train_model(corpora, out, start.config.architecture, replace(ADAPTING, **changes), start)
    else:
        parts: dict[str, Any] = {part.replace("-", "_"): False for part in options["without"]}
        architecture = Architecture() if english else MULTILINGUAL_ARCHITECTURE
        train_model(corpora, out, replace(architecture, **parts), Schedule(**changes))


COMMANDS = [grade, evaluate, train]

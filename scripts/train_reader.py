"""Trains the rubric reader on data/model-answers, and scores it on held-out subjects: `python -m scripts.train_reader`.

With --multilingual it trains the reader of other languages, on data/model-answers-multilingual too. Each must be
trained again whenever the lower half of its encoder changes.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import click
import torch
from tqdm import tqdm

from grader.models.base import base_tokenizer, base_weights
from grader.models.exported import cores
from grader.models.folder import MULTILINGUAL, SHIPPED, load_model, save_weights
from grader.models.running import choose_device, runner_on
from grader.rubric.reader import READER_FILE, load_tagger, new_tagger, tag_and_mend
from grader.rubric.tagger import Tagged, Tagger, Tokens, tokenize
from grader.training.loop import checkpoint_for
from grader.training.model_answers import READING, ModelAnswer, read_model_answers, train_tagger
from grader.training.restyle import restyle

DATA = Path(__file__).parents[1] / "data"
HELD_OUT = {"law", "mechanics", "psychology", "long-chemistry"}
_HELD_OUT_EVERY = 10
"""Of the model answers in other languages."""
_RESTYLED = 0.5
_SAME_SPAN = 0.6
"""Two spans are one point if they share this much of the stretch that they cover."""


def with_restyled(originals: Sequence[ModelAnswer]) -> list[ModelAnswer]:
    phrases = defaultdict(list)
    for each in originals:
        stated = [each.answer[slice(*tag.span)] for tag in each.tagged if tag.role in "pow" and not tag.in_question]
        phrases[each.subject] += [text for text in stated if len(text.split()) < 9 and "\n" not in text]
    copies = []
    for each in originals:
        random = Random(each.question + each.answer)
        if random.random() < _RESTYLED and (copy := restyle(each, phrases[each.subject], random)):
            copies.append(copy)
    return [*originals, *copies]


def score(tagger: Tagger, held: Sequence[tuple[ModelAnswer, Tokens]]) -> dict[str, float]:
    def points(tagged: Sequence[Tagged]) -> list[range]:
        return [range(*each.span) for each in tagged if each.role[0] in "pog" and not each.in_question]

    hits = found = wanted = 0
    whole: dict[bool, list[bool]] = {True: [], False: []}
    for answer, tokens in held:
        tagged, probability = tag_and_mend(tagger, tokens)
        ours, theirs = points(tagged), points(answer.tagged)
        same = sum(any(len({*a} & {*b}) / len({*a, *b}) >= _SAME_SPAN for b in theirs) for a in ours)
        hits, found, wanted = hits + same, found + len(ours), wanted + len(theirs)
        whole[probability < tagger.unsure_below.item()].append(same == len(ours) == len(theirs))
    figures = {
        "model answers": len(held),
        "precision": hits / found,
        "recall": hits / wanted,
        "wholly right": sum(whole[True] + whole[False]) / len(held),
        "unsure": len(whole[True]) / len(held),
        "wholly right when sure": sum(whole[False]) / len(whole[False]),
    }
    return {name: round(value, 3) for name, value in figures.items()}


def split(multilingual: bool) -> tuple[list[ModelAnswer], list[ModelAnswer]]:
    """Those to train on, and those to score."""
    english = read_model_answers(DATA / "model-answers")
    kept = with_restyled([each for each in english if each.subject not in HELD_OUT])
    if not multilingual:
        return kept, [each for each in english if each.subject in HELD_OUT]
    others = read_model_answers(DATA / "model-answers-multilingual")
    others = [replace(each, language=each.subject[:2]) for each in others]
    held = others[::_HELD_OUT_EVERY]
    del others[::_HELD_OUT_EVERY]
    return kept + others * 2, held


@click.command(help=__doc__)
@click.option("--multilingual", is_flag=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="In place of the shipped file.")
def main(multilingual: bool, out: Path | None) -> None:
    folder = MULTILINGUAL if multilingual else SHIPPED
    model, out = load_model(folder), out or folder / READER_FILE
    architecture = model.config.architecture
    runner, tokenizer = runner_on(choose_device(), model, base_weights(architecture)), base_tokenizer(architecture)

    @cache
    def encode(question: str, answer: str, language: str) -> Tokens:
        tokens = tokenize(question, answer, tokenizer, runner.halfway_states, language)
        return replace(tokens, states=tokens.states.half())

    kept, held = (
        [(each, encode(each.question, each.answer, each.language)) for each in tqdm(part, "Encoding")]
        for part in split(multilingual)
    )
    torch.set_num_threads(cores())
    torch.manual_seed(READING.seed)
    tagger = new_tagger(architecture)
    checkpoint = checkpoint_for(out.parent, [answer for answer, _ in kept], READING)
    train_tagger([(tokens, tokens.tags(answer.tagged)) for answer, tokens in kept], tagger, checkpoint)
    save_weights(out, tagger.state_dict())
    checkpoint.unlink()
    click.echo(json.dumps(score(load_tagger(out, architecture), held)))


if __name__ == "__main__":
    main()

"""Trains the rubric reader on data/model-answers, and scores it on held-out subjects: `python -m scripts.train_reader`.

It must be run again whenever the lower half of the shipped encoder changes.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import click
import torch
from tqdm import tqdm

from grader.models.base import base_tokenizer, base_weights
from grader.models.exported import cores
from grader.models.folder import SHIPPED, load_model, save_weights
from grader.models.running import choose_device, runner_on
from grader.rubric.reader import READER_WEIGHTS
from grader.rubric.tagger import Tagged, Tagger, Tokens, tokenize
from grader.training.loop import checkpoint_for
from grader.training.model_answers import READING, ModelAnswer, read_model_answers, train_tagger
from grader.training.restyle import restyle

DATA = Path(__file__).parents[1] / "data/model-answers"
HELD_OUT = {"law", "mechanics", "psychology", "long-chemistry"}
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
        tagged, probability = tagger.tag(tokens)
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


@click.command(help=__doc__)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=READER_WEIGHTS)
def main(out: Path) -> None:
    model = load_model(SHIPPED)
    architecture = model.config.architecture
    runner, tokenizer = runner_on(choose_device(), model, base_weights(architecture)), base_tokenizer(architecture)

    def encoded(answers: Sequence[ModelAnswer]) -> list[tuple[ModelAnswer, Tokens]]:
        tokens = (tokenize(each.question, each.answer, tokenizer, runner.halfway_states) for each in tqdm(answers))
        return [
            (answer, replace(each, states=each.states.half())) for answer, each in zip(answers, tokens, strict=True)
        ]

    everything = read_model_answers(DATA)
    kept = with_restyled([each for each in everything if each.subject not in HELD_OUT])
    examples = [(tokens, tokens.tags(answer.tagged)) for answer, tokens in encoded(kept)]
    held = encoded([each for each in everything if each.subject in HELD_OUT])
    torch.set_num_threads(cores())
    checkpoint = checkpoint_for(out.parent, kept, READING)
    tagger = train_tagger(examples, base_weights(architecture), checkpoint)
    save_weights(out, tagger.state_dict())
    checkpoint.unlink()
    click.echo(json.dumps(score(tagger, held)))


if __name__ == "__main__":
    main()

"""Trains one of the papers' models."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from functools import cache
from heapq import nlargest
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import nn

from grader.errors import InputError
from grader.evaluation import weighted_f1
from grader.inference.features import some_words
from grader.papers import NAMES, adagrad
from grader.papers.base import SCORES, Card, Pair, Settings, lowered, nearest_label
from grader.papers.batching import plan
from grader.papers.marking import PaperGrader
from grader.papers.paragraphs import Paragraphs
from grader.papers.vectors import load_vectors
from grader.schema import MAX_ANSWER_CHARS
from grader.text.spelling import frequency
from grader.training.augment import whole_mark
from grader.training.corpus import Corpus, Sample
from grader.training.loop import Schedule, checkpoint_for, optimise

_COMMON_WORDS = 50_000
"""A model keeps the vectors of its training text's words, and of this many of the commonest."""
_HELD_OUT = 16
"""One question in this many, and one other answer in this many, choose the epoch."""
PATIENCE = 10
"""The thesis's recipe has converged after this many epochs with no gain on the development part."""
Watch = Callable[[PaperGrader, int, float], None]
"""Called after each of a classifier's epochs, with the epoch's number from 0 and its F1 on the development part."""


def train_paper_model(
    corpora: Sequence[Corpus], out: Path, settings: Settings, watch: Watch = lambda *_: None, **changes: Any
) -> PaperGrader:
    """`changes` are to the model's own `Schedule`. A checkpoint is kept in `out` until training ends."""
    samples = [sample for corpus in corpora for sample in corpus.samples if len(sample.text) <= MAX_ANSWER_CHARS]
    if not samples:
        raise InputError(f"There are no answers of at most {MAX_ANSWER_CHARS:,} characters to learn from")
    torch.manual_seed(changes.get("seed", 0))
    grader = PaperGrader(_card(settings, samples))
    if grader.embedding:
        grader.embedding.fill(load_vectors(settings.vectors))
    network, schedule = grader.network, replace(grader.network.schedule, **changes)
    pairs, checkpoint = marked_pairs(grader, samples), checkpoint_for(out, corpora, settings, schedule)
    grader.card.training = {"data": {each.name: len(each.samples) for each in corpora}, "schedule": asdict(schedule)}
    if isinstance(network, Paragraphs):
        network.learn(pairs, schedule, checkpoint)
        network.regress(Random(0).sample(pairs, min(len(pairs), schedule.limit)) if schedule.limit else pairs)
    else:
        held = held_out(samples)
        kept, development = (
            [pair for place, pair in enumerate(pairs) if (place in held) == side] for side in (False, True)
        )
        best = _best_epoch(grader, kept, development or kept, schedule, checkpoint, watch)
        grader.card.training["development_f1"] = best
    checkpoint.unlink(missing_ok=True)
    return grader


def _card(settings: Settings, samples: Sequence[Sample]) -> Card:
    card = Card(**settings.model_dump())
    if "encoder" in NAMES[card.model]:
        return card
    questions = {sample.question.id: sample.question for sample in samples}.values()
    texts = [each.text for question in questions for each in question.references or question.key_points]
    texts += [question.question for question in questions] + [sample.text for sample in samples]
    card.words = list(Counter(word for text in texts for word in lowered(some_words(text))))
    if "vectors" in NAMES[card.model]:
        vectors = load_vectors(card.vectors)
        known = [word for word in card.words if word in vectors]
        common = nlargest(_COMMON_WORDS, (word for word in vectors.index_to_key if word == word.lower()), frequency)
        card.words, card.known, card.dimensions = list(dict.fromkeys(known + common)), len(known), vectors.vector_size
        card.vectors = card.vectors and Path(card.vectors).name
    return card


def marked_pairs(grader: PaperGrader, samples: Sequence[Sample]) -> list[Pair]:
    questions = {id(sample.question): sample.question for sample in samples}
    pairing = cache(lambda key: grader.pairing(questions[key]))
    pairs = []
    for sample in samples:
        mark = whole_mark(sample) if sample.mark.points else sample.mark
        label = mark.labels[0] if len(mark.labels) == 1 else nearest_label(mark.score or 0)
        label = label if label in grader.card.labels else "irrelevant"
        score = SCORES[label] if mark.score is None else mark.score
        pairs.append(replace(pairing(id(sample.question))(sample.text), label=label, score=score))
    return pairs


def held_out(samples: Sequence[Sample]) -> set[int]:
    """The places of the development part: the same for every seed and model."""
    random, names = Random(0), list(dict.fromkeys(sample.question.id for sample in samples))
    whole = set(random.sample(names, len(names) // _HELD_OUT))
    others = random.sample(range(len(samples)), len(samples) // _HELD_OUT)
    return {*others, *(place for place, sample in enumerate(samples) if sample.question.id in whole)}


def _best_epoch(
    grader: PaperGrader,
    kept: Sequence[Pair],
    development: Sequence[Pair],
    schedule: Schedule,
    checkpoint: Path,
    watch: Watch,
) -> float:
    """Leaves the network as it was after the epoch with the best weighted F1 on `development`; returns that F1."""
    network, development = grader.network, development[: schedule.limit]
    both = nn.ModuleDict({"network": network, "best": deepcopy(network).requires_grad_(False)})
    # Each epoch's F1 is a buffer, like the best weights so far, so that a checkpoint holds it.
    both.register_buffer("scores", scores := torch.full([schedule.epochs], -1.0, dtype=torch.float64))

    def compare() -> None:
        given, ours = [pair.label for pair in development], [label for label, _, _ in grader.judge(development)]
        epoch, f1 = int((scores >= 0).sum()), weighted_f1(given, ours, "5way")
        if f1 >= scores.max():
            both["best"].load_state_dict(network.state_dict())
        scores[epoch] = f1
        watch(grader, epoch, f1)

    def converged() -> bool:
        return bool((scores[scores.argmax() :] >= 0).sum() > PATIENCE)

    if grader.card.recipe == "thesis":
        adagrad.optimise(both, kept, network.summed_loss, schedule, checkpoint, compare, converged)
    else:
        optimise(both, plan(kept, schedule), network.summed_loss, schedule, checkpoint, compare)
    network.load_state_dict(both["best"].state_dict())
    return round(scores.max().item(), 4)

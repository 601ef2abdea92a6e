"""Compact ELMo, InferSent and Skip-thought encoders. They read static word vectors and learn from the training text."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from grader.models.layers import feed_forward, masked_max, read_in_order
from grader.papers.base import LABELS, Card, Pair, label_loss, lowered
from grader.papers.batching import plan
from grader.papers.paragraphs import Paragraphs
from grader.papers.vectors import Embedding
from grader.text.words import Word, sentences
from grader.training.loop import Schedule, optimise

_WIDTH = 256
_LONGEST_SENTENCE = 40


class Recurrent(Paragraphs):
    schedule = replace(Paragraphs.schedule, epochs=4, learning_rate=3e-3)

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.embedding = Embedding(card)

    def learn(self, pairs: Sequence[Pair], schedule: Schedule, checkpoint: Path) -> None:
        optimise(self, plan(pairs, schedule), self.summed_loss, schedule, checkpoint)

    def _rows(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        return self.embedding.rows(list(map(lowered, texts)))


def _next_word_loss(predict: nn.Linear, states: Tensor, rows: Tensor) -> Tensor:
    """The mean surprise at `rows`, each from the state in its place. Words outside the training text share class 0."""
    real = rows > 0
    targets = rows[real].where(rows[real] < predict.out_features, 0)
    return functional.cross_entropy(predict(states[real]), targets, reduction="sum") / real.sum().clamp(min=1)


class Elmo(Recurrent):
    """A two-layer language model in each direction (Peters et al. 2018). A word's vector is the mean of the layers."""

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.project = nn.Linear(card.dimensions, _WIDTH)
        self.layers = nn.ModuleList(nn.LSTM(_WIDTH, _WIDTH, batch_first=True) for _ in range(4))
        self.predict = nn.Linear(_WIDTH, card.known + 1)

    def _read(self, texts: Sequence[Sequence[Word]], backwards: bool) -> tuple[Tensor, list[Tensor]]:
        rows = self._rows([text[::-1] if backwards else text for text in texts])
        states = [self.project(self.embedding(rows))]
        for layer in list(self.layers)[backwards::2]:
            states.append(states[-1] + layer(states[-1])[0])
        return rows, states

    def summed_loss(self, pairs: Sequence[Pair]) -> Tensor:
        texts = [pair.answer for pair in pairs] + [pairs[0].reference]
        readings = [self._read(texts, backwards) for backwards in (False, True)]
        losses = [_next_word_loss(self.predict, states[-1][:, :-1], rows[:, 1:]) for rows, states in readings]
        return len(pairs) * torch.stack(losses).mean()

    def encode(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        readings = [self._read(texts, backwards) for backwards in (False, True)]
        return torch.cat([(torch.stack(states).mean(0) * (rows > 0)[..., None]).sum(1) for rows, states in readings], 1)


class InferSent(Recurrent):
    """A BiLSTM with max pooling (Conneau et al. 2017). The marked pairs stand in for its entailment corpus."""

    schedule = replace(Recurrent.schedule, learning_rate=1e-3)

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.reader = nn.LSTM(card.dimensions, _WIDTH, batch_first=True, bidirectional=True)
        self.classify = nn.Sequential(feed_forward(8 * _WIDTH, _WIDTH, dropout=0.1), nn.Linear(_WIDTH, len(LABELS)))

    def encode(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        rows = self._rows(texts)
        return masked_max(read_in_order(self.reader, self.embedding(rows), rows > 0), rows > 0)

    def summed_loss(self, pairs: Sequence[Pair]) -> Tensor:
        first, second = self.encode([pair.answer for pair in pairs]), self.encode([pair.reference for pair in pairs])
        return label_loss(self.classify(torch.cat([first, second, (first - second).abs(), first * second], 1)), pairs)


class SkipThought(Recurrent):
    """A GRU whose state must give the sentences on each side (Kiros et al. 2015). An answer follows its question."""

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.reader = nn.GRU(card.dimensions, _WIDTH, batch_first=True)
        self.writers = nn.ModuleList(nn.GRU(card.dimensions, _WIDTH, batch_first=True) for _ in range(2))
        self.predict = nn.Linear(_WIDTH, card.known + 1)

    def encode(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        rows = self._rows(texts)
        return self.reader(self.embedding(rows))[0][range(len(rows)), (rows > 0).sum(1) - 1]

    def summed_loss(self, pairs: Sequence[Pair]) -> Tensor:
        earlier, later = [], []
        for pair in pairs:
            said = [pair.answer[part.start : part.stop] for part in sentences(pair.answer, _LONGEST_SENTENCE)]
            earlier += [pair.question[-_LONGEST_SENTENCE:], *said[:-1]]
            later += said
        losses = []
        for writer, (source, target) in zip(self.writers, ((earlier, later), (later, earlier)), strict=True):
            rows = self._rows(target)
            so_far = self.embedding(functional.pad(rows, (1, -1)))
            losses.append(_next_word_loss(self.predict, writer(so_far, self.encode(source)[None])[0], rows))
        return len(pairs) * torch.stack(losses).mean()

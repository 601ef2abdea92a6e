"""ACA, SACA and SACA+KI on static word vectors, as published (Pandey 2022, 3.4.1, 3.4.2 and 4.4)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from grader.inference.features import LONGEST_SENTENCE
from grader.models.inputs import pad
from grader.models.layers import StructuredAttention, feed_forward
from grader.models.trees import NEVER
from grader.papers.base import LABELS, Card, Classifier, Pair, lowered
from grader.papers.vectors import Embedding
from grader.text.words import Word, sentences
from grader.training.loop import mixed_precision

_WIDTH, _JOINED, _DROPOUT = 200, 600, 0.15


class Attention(Classifier):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.embedding = Embedding(card)
        self.terms = card.terms if card.model == "saca-ki" else 0
        self.encode = nn.Linear(card.dimensions, _WIDTH, bias=False)
        self.structure = StructuredAttention(_WIDTH) if card.model != "aca" else None
        width = 2 * _WIDTH if self.structure else _WIDTH
        self.attend = feed_forward(width, _WIDTH, dropout=_DROPOUT)  # F
        self.compare = feed_forward(2 * width, _WIDTH, _WIDTH, dropout=_DROPOUT)  # G
        sizes = [(2 + self.terms) * _WIDTH, *[_JOINED] * 3 * bool(self.terms), _WIDTH]  # Q, if there is KI, then H
        self.classify = nn.Sequential(feed_forward(*sizes, dropout=_DROPOUT), nn.Linear(_WIDTH, len(LABELS)))
        self.encode_key = feed_forward(card.dimensions, _WIDTH, dropout=_DROPOUT) if self.terms else None

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        reference, in_reference = self._read([pair.reference for pair in pairs])
        answer, in_answer = self._read([pair.answer for pair in pairs])
        with mixed_precision(answer.device, self.training):
            return self._judge(pairs, reference, in_reference, answer, in_answer).float()

    def _judge(
        self, pairs: Sequence[Pair], reference: Tensor, in_reference: Tensor, answer: Tensor, in_answer: Tensor
    ) -> Tensor:
        energy = self.attend(reference) @ self.attend(answer).mT  # equation 3.1
        energy = energy.masked_fill(~(in_reference[:, :, None] & in_answer[:, None, :]), NEVER)
        parts = [
            self._aggregate(reference, energy.softmax(2) @ answer, in_reference),
            self._aggregate(answer, energy.softmax(1).mT @ reference, in_answer),
        ]
        if self.encode_key:  # equation 4.1
            rows = self.embedding.rows([*(pair.terms for pair in pairs), [""] * self.terms])[:-1]
            parts.append(self.encode_key(self.embedding(rows)).flatten(1))
        return self.classify(torch.cat(parts, 1))

    def _aggregate(self, words: Tensor, aligned: Tensor, real: Tensor) -> Tensor:
        """Equations 3.4 and 3.5."""
        compared = self.compare(torch.cat([words, aligned], -1)[real]).float()
        return compared.new_zeros(len(real), _WIDTH).index_add(0, real.nonzero()[:, 0], compared)

    def _read(self, texts: Sequence[Sequence[Word]]) -> tuple[Tensor, Tensor]:
        rows = self.embedding.rows(list(map(lowered, texts)))
        words = self.encode(self.embedding(rows))
        if self.structure:
            # Words are numbered across the batch, from 1, as `StructuredAttention` takes them.
            spans = [
                [1 + number * rows.shape[1] + place for place in sentence]
                for number, text in enumerate(texts)
                for sentence in sentences(text, LONGEST_SENTENCE)
            ]
            flat = torch.cat([words.new_zeros(1, _WIDTH), words.flatten(0, 1)])
            words = torch.cat([words, self.structure(flat, pad(spans).to(rows.device))[1:].view_as(words)], -1)
        return words, rows > 0

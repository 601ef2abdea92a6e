"""ACA, SACA and SACA+KI on static word vectors (Pandey 2022, 3.4.1, 3.4.2 and 4.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from grader.inference.features import LONGEST_SENTENCE
from grader.models.inputs import pad
from grader.models.layers import StructuredAttention, feed_forward
from grader.models.trees import NEVER
from grader.papers import adagrad
from grader.papers.base import Card, Classifier, Pair, lowered
from grader.papers.vectors import Embedding
from grader.text.words import Word, sentences
from grader.training.loop import mixed_precision

_ENCODED, _JOINED = 200, 600


@dataclass(frozen=True)
class _Texts:
    """One text for each pair, padded."""

    words: Tensor
    """(pairs, words, width)"""
    keys: Tensor
    """F of each word."""
    real: Tensor


class Attention(Classifier):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.embedding = Embedding(card)
        self.terms = card.terms if card.model == "saca-ki" else 0
        thesis = card.recipe == "thesis"
        width, hidden, dropout = (card.dimensions, 300, 0.3) if thesis else (_ENCODED, _ENCODED, 0.15)
        self.encode = nn.Identity() if thesis else nn.Linear(card.dimensions, width, bias=False)
        self.structure = StructuredAttention(width) if card.model != "aca" else None
        width *= 2 if self.structure else 1
        self.attend = feed_forward(width, _ENCODED, dropout=dropout)  # F
        self.compare = feed_forward(2 * width, hidden, hidden, dropout=dropout)  # G
        sizes = [(2 + self.terms) * hidden, *[_JOINED] * 3 * bool(self.terms), hidden]  # Q, if there is KI, then H
        self.classify = nn.Sequential(feed_forward(*sizes, dropout=dropout), nn.Linear(hidden, len(self.labels)))
        encodes_terms = self.terms and not card.align_terms
        self.encode_key = feed_forward(card.dimensions, hidden, dropout=dropout) if encodes_terms else None
        if thesis:
            self.schedule = adagrad.SCHEDULE
            self.apply(_glorot)

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        reference, answer = self._read([pair.reference for pair in pairs], [pair.answer for pair in pairs])
        with mixed_precision(answer.words.device, self.training):
            parts = [self._compared(reference, answer).sum(1), self._compared(answer, reference).sum(1)]  # 3.5
            if self.terms:
                parts.append(self._key_information(pairs, answer).flatten(1))  # equation 4.1
            return self.classify(torch.cat(parts, 1)).float()

    def _compared(self, text: _Texts, other: _Texts) -> Tensor:
        """Equations 3.1 to 3.4: each word of `text` beside its soft alignment in `other`. Padding gives zeros."""
        energy = (text.keys @ other.keys.mT).masked_fill(~other.real[:, None, :], NEVER)
        aligned = energy.softmax(2) @ other.words
        compared = self.compare(torch.cat([text.words, aligned], -1)[text.real]).float()
        return compared.new_zeros(*text.real.shape, compared.shape[1]).index_put((text.real,), compared)

    def _key_information(self, pairs: Sequence[Pair], answer: _Texts) -> Tensor:
        rows = self.embedding.rows([*(pair.terms for pair in pairs), [""] * self.terms])[:-1]
        if self.encode_key:
            return self.encode_key(self.embedding(rows))
        terms = self.encode(self.embedding(rows)).repeat(1, 1, 2)  # a word on its own is its own parent
        return self._compared(_Texts(terms, self.attend(terms), rows > 0), answer)

    def _read(self, *sides: Sequence[Sequence[Word]]) -> list[_Texts]:
        """A text that several pairs share, as they do a reference, is read once."""
        # Words are numbered across the batch, from 1, as `StructuredAttention` takes them.
        spellings, places, spans = [""], {}, []
        for key, text in {id(text): text for side in sides for text in side}.items():
            places[key] = own = range(len(spellings), len(spellings) + len(text))
            spans += [own[each.start : each.stop] for each in sentences(text, LONGEST_SENTENCE)]
            spellings += lowered(text)
        words = self.encode(self.embedding(self.embedding.rows([spellings])[0]))
        if self.structure:
            words = torch.cat([words, self.structure(words, pad(spans).to(words.device))], -1)
        keys = self.attend(words)
        numbers = (pad([places[id(text)] for text in side]).to(words.device) for side in sides)
        return [_Texts(functional.embedding(at, words), functional.embedding(at, keys), at > 0) for at in numbers]


def _glorot(layer: nn.Module) -> None:
    """The thesis says only "initialised randomly". This is the default of TensorFlow, which its chapter 3 used."""
    if isinstance(layer, nn.Linear):
        nn.init.xavier_uniform_(layer.weight)
        nn.init.zeros_(layer.bias)

"""The network's input: passages of tokens and words, and padded batches of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from grader.models.encoder import ANSWER, PADDING

CLS, SEP = 1, 2
_POINT_TOKENS, _POINTS = 400, 32
WORD_FEATURES = 4
"""Per word: its weight as key information, whether it is a content word, is in the question, is a number."""


@dataclass(frozen=True)
class Passage:
    """An answer or a key point."""

    tokens: NDArray[np.int32]
    token_words: NDArray[np.int32]
    """The word that each token is part of; -1 for punctuation."""
    stems: NDArray[np.int64]
    features: NDArray[np.float32]
    sentence_starts: list[int]


@dataclass(frozen=True)
class Item:
    """One answer, with every key point that it is judged against."""

    question: tuple[int, ...]
    answer: Passage
    points: Sequence[Passage]

    @cached_property
    def size(self) -> int:
        return sum(len(passage.tokens) + 2 for passage in [self.answer, *self.points])

    def passes(self) -> list[Self]:
        """With a long rubric's points shared out, so that cost grows with its length and not with the square."""
        shares, room = list[list[Passage]](), 0
        for point in self.points:
            if not shares or len(point.tokens) + 2 > room or len(shares[-1]) == _POINTS:
                shares.append([])
                room = _POINT_TOKENS
            shares[-1].append(point)
            room -= len(point.tokens) + 2
        return [self] if len(shares) == 1 else [replace(self, points=share) for share in shares]


def pad(rows: Sequence[Sequence[int] | NDArray[np.integer]], fill: int = 0) -> Tensor:
    lengths = np.array([len(row) for row in rows])
    padded = np.full((len(rows), lengths.max()), fill, dtype=np.int64)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return torch.from_numpy(padded)


@dataclass(frozen=True)
class Batch:
    """Words and key points are numbered across the batch. Word 0 is padding."""

    questions: Tensor  # (distinct questions, question tokens)
    question_positions: Tensor  # the same
    question_blocks: Tensor  # the same
    answer_question: Tensor  # (answers,)
    tokens: Tensor  # (answers, tokens)
    positions: Tensor  # (answers, question tokens + tokens)
    blocks: Tensor  # the same
    token_words: Tensor  # (answers, tokens)
    stems: Tensor  # (words,)
    features: Tensor  # (words, WORD_FEATURES)
    sentences: Tensor  # (sentences, longest), word numbers
    answer_words: Tensor  # (answers, longest)
    point_words: Tensor  # (points, longest)
    point_answer: Tensor  # (points,)
    point_start: Tensor  # (points,), where its [CLS] stands in `tokens`

    def to(self, device: torch.device) -> Self:
        return type(self)(*(getattr(self, field.name).to(device, non_blocking=True) for field in fields(self)))


def collate(items: Sequence[Item]) -> Batch:
    tokens, positions, blocks, token_words = ([list[int]() for _ in items] for _ in range(4))
    stems, features = [np.zeros(1, np.int64)], [np.zeros((1, WORD_FEATURES), np.float32)]
    sentences: list[range] = []
    answer_words: list[range] = []
    point_words: list[range] = []
    points: list[tuple[int, int]] = []
    first_word = 1
    for row, item in enumerate(items):
        for block, passage in enumerate([item.answer, *item.points]):
            length, words = len(passage.tokens), range(first_word, first_word + len(passage.stems))
            start, offset = len(tokens[row]), 0 if block == ANSWER else len(item.answer.tokens) + 1
            tokens[row] += [CLS, *passage.tokens.tolist(), SEP]
            positions[row] += [0, *range(offset + 1, offset + length + 2)]
            blocks[row] += [block] * (length + 2)
            token_words[row] += [0, *(0 if word < 0 else word + first_word for word in passage.token_words.tolist()), 0]
            stems.append(passage.stems)
            features.append(passage.features)
            sentences += [words[low:high] for low, high in pairwise([*passage.sentence_starts, len(words)])]
            (answer_words if block == ANSWER else point_words).append(words)
            if block != ANSWER:
                points.append((row, start))
            first_word = words.stop

    questions = list(dict.fromkeys(item.question for item in items))
    answer_question = torch.tensor([questions.index(item.question) for item in items])
    # The question ends just before the answer's [CLS], which is position 0.
    question_positions = pad([range(-len(question), 0) for question in questions])
    question_blocks = torch.where(question_positions < 0, ANSWER, PADDING)
    return Batch(
        pad(questions),
        question_positions,
        question_blocks,
        answer_question,
        pad(tokens),
        torch.cat([question_positions[answer_question], pad(positions)], 1),
        torch.cat([question_blocks[answer_question], pad(blocks, PADDING)], 1),
        pad(token_words),
        torch.from_numpy(np.concatenate(stems)),
        torch.from_numpy(np.concatenate(features)),
        pad(sentences),
        pad(answer_words),
        pad(point_words),
        *torch.tensor(points).T,
    )

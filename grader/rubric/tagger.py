"""Tags each word and punctuation mark of a question and its model answer with the part that it plays in marking.

A BiLSTM and a CRF read the encoder's halfway states, with what the encoder cannot see, such as line breaks.
"""

import math
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from grader.models.inputs import CLS, SEP
from grader.rubric.crf import CRF
from grader.schema import Span
from grader.text.spelling import zipf
from grader.text.words import FUNCTION_WORDS, stem

ROLES = {
    "p": "point",
    "o": "option",
    "g": "first option of another group",
    "w": "wording",
    "r": "rejected",
    "l": "lead",
    "n": "number needed",
    "m": "marks",
    "s": "in sequence",
    "u": "units required",
    "a": "all or nothing",
    "x": "exact term",
}
"""With "+", the first four take the latest lead as their subject."""
_BEGINS = [*ROLES, "p+", "o+", "g+", "w+"]
TAGS = ["O", *(f"B-{role}" for role in _BEGINS), *(f"I-{role}" for role in ROLES if role != "g")]
_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+(?:['’][^\W\d_]+)*|\S")
_QUESTION_TOKENS, _WINDOW = 120, 380
"""A long question is read from its end, and a long model answer a window at a time."""
_SURFACE_FEATURES, _WORD_BUCKETS, _CUE_ABOVE = 16, 8192, 4.0
Encode = Callable[[Sequence[int]], Tensor]


class Tagged(NamedTuple):
    role: str
    span: Span
    in_question: bool


@dataclass(frozen=True)
class Tokens:
    """The question's tokens, then the model answer's."""

    question: str
    answer: str
    spans: list[Span]
    asked: int
    """How many are the question's."""
    states: Tensor

    def tagged(self, tags: Sequence[int]) -> list[Tagged]:
        found: list[Tagged] = []
        for place, (tag, span) in enumerate(zip(tags, self.spans, strict=True)):
            if TAGS[tag][0] == "I" and place != self.asked:
                found[-1] = found[-1]._replace(span=(found[-1].span[0], span[1]))
            elif tag:
                found.append(Tagged(TAGS[tag][2:], span, place < self.asked))
        return found

    def tags(self, tagged: Sequence[Tagged]) -> list[int]:
        tags = [0] * len(self.spans)
        for role, (low, high), in_question in tagged:
            places = range(self.asked) if in_question else range(self.asked, len(self.spans))
            inside = [place for place in places if self.spans[place][0] < high and low < self.spans[place][1]]
            for place in inside:
                tags[place] = TAGS.index(f"B-{role}" if place == inside[0] else _inside(role))
        return tags


def _inside(role: str) -> str:
    return "I-" + role[0].replace("g", "o")


def tokenize(question: str, answer: str, tokenizer: Tokenizer, encode: Encode) -> Tokens:
    asked, stated = (
        tokenizer.encode(re.sub(r"[\s\ud800-\udfff]", " ", text), add_special_tokens=False)
        for text in (question, answer)
    )
    context, offsets = asked.ids[-_QUESTION_TOKENS:], asked.offsets[-_QUESTION_TOKENS:]
    windows = [
        encode([CLS, *context, SEP, *stated.ids[start : start + _WINDOW], SEP])
        for start in range(0, len(stated.ids) or 1, _WINDOW)
    ]
    question_spans = [match.span() for match in _TOKEN.finditer(question, offsets[0][0])] if offsets else []
    answer_spans = [match.span() for match in _TOKEN.finditer(answer)]
    states = [
        _pool(windows[0][1 : len(context) + 1], offsets, question_spans),
        _pool(torch.cat([window[len(context) + 2 : -1] for window in windows]), stated.offsets, answer_spans),
    ]
    return Tokens(question, answer, question_spans + answer_spans, len(question_spans), torch.cat(states))


def _pool(states: Tensor, pieces: Sequence[Span], tokens: Sequence[Span]) -> Tensor:
    """The mean state of the encoder's pieces that each token overlaps."""
    ours, theirs = (torch.tensor(spans).reshape(-1, 2) for spans in (tokens, pieces))
    overlap = ((ours[:, None, 0] < theirs[:, 1]) & (theirs[:, 0] < ours[:, None, 1])).float()
    return overlap @ states.float() / overlap.sum(1, keepdim=True).clamp(min=1)


def surface_features(tokens: Tokens) -> Tensor:
    sides = [(tokens.question, tokens.spans[: tokens.asked]), (tokens.answer, tokens.spans[tokens.asked :])]
    stems = [[stem(text[slice(*span)]) for span in spans] for text, spans in sides]
    rows = []
    for side, (text, spans) in enumerate(sides):
        other, seen, end, depth, line_start = set(stems[1 - side]), set(), 0, 0, 0
        for place, ((start, stop), root) in enumerate(zip(spans, stems[side], strict=True)):
            word, gap = text[start:stop], text[end:start]
            content, breaks = word[0].isalnum() and word.lower() not in FUNCTION_WORDS, gap.count("\n")
            flags = [side, not place, breaks > 0, breaks > 1, breaks > 0 and end - line_start > 50, not gap, depth > 0]
            flags += [word[0].isupper(), word.isupper(), word[0].isdigit(), content]
            flags += [content and root in other, content and root in seen]
            rows.append([*flags, place / len(spans), math.log(len(spans)) / 3, math.log1p(place) / 3])
            depth = max(0, depth + (word in "([") - (word in ")]"))
            end, line_start = stop, start if breaks else line_start
            seen.add(root)
    return torch.tensor(rows, dtype=torch.float)


def word_ids(tokens: Tokens) -> list[int]:
    """Hashed, for the cues: "accept", "any", a semicolon. Rare words share 0, so that none is learnt by heart."""
    texts = [tokens.question] * tokens.asked + [tokens.answer] * (len(tokens.spans) - tokens.asked)
    words = [text[slice(*span)].lower() for text, span in zip(texts, tokens.spans, strict=True)]
    return [
        zlib.crc32(word.encode(errors="replace")) % _WORD_BUCKETS
        if not word.isalpha() or zipf(word) > _CUE_ABOVE
        else 0
        for word in words
    ]


class Emitter(nn.Module):
    def __init__(self, hidden: int, width: int = 160, dropout: float = 0.3) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(hidden), nn.Dropout(dropout), nn.Linear(hidden, width), nn.GELU())
        self.words = nn.Embedding(_WORD_BUCKETS, 16)
        nn.init.normal_(self.words.weight, std=0.1)
        self.surface = nn.Linear(_SURFACE_FEATURES + 16, width)
        self.lstm = nn.LSTM(width, width * 3 // 4, 2, batch_first=True, dropout=dropout, bidirectional=True)
        self.dropout = nn.Dropout(dropout)
        self.classify = nn.Linear(width * 5 // 2, len(TAGS))

    def forward(self, states: Tensor, surface: Tensor, words: Tensor) -> Tensor:
        inputs = self.project(states) + self.surface(torch.cat([surface, 3 * self.dropout(self.words(words))], -1))
        return self.classify(self.dropout(torch.cat([self.lstm(inputs)[0], inputs], -1)))


class Tagger(nn.Module):
    """The mean of a few emitters, trained side by side from different starts, under one CRF."""

    def __init__(self, hidden: int, members: int = 3) -> None:
        super().__init__()
        self.members = nn.ModuleList(Emitter(hidden) for _ in range(members))
        follows = [
            [after[0] != "I" or (before != "O" and _inside(before[2:]) == after) for after in TAGS] for before in TAGS
        ]
        self.crf = CRF(torch.tensor(follows))
        self.unsure_below = nn.Buffer(torch.tensor(0.15))
        """A reading less likely than this is called unsure."""

    def forward(self, states: Tensor, surface: Tensor, words: Tensor) -> Tensor:
        """(members, batch, tokens, tags)"""
        return torch.stack([member(states, surface, words) for member in self.members])

    @torch.no_grad()
    def tag(self, tokens: Tokens) -> tuple[list[Tagged], float]:
        """The likeliest reading, and its probability."""
        emissions = self(
            tokens.states[None].float(), surface_features(tokens)[None], torch.tensor([word_ids(tokens)])
        ).mean(0)
        tags = self.crf.viterbi(emissions[0])
        likelihood = self.crf.log_likelihood(
            emissions, torch.tensor([tags]), torch.ones(1, len(tags), dtype=torch.bool)
        )
        return tokens.tagged(tags), likelihood.exp().item()

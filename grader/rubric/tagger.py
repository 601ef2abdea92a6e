"""Tags each word and punctuation mark of a question and its model answer with the part that it plays in marking.

It takes the encoder's halfway states, with what the encoder cannot see, such as line breaks. Its own tuning of the next
few layers, a BiLSTM and a CRF do the rest.
"""

import math
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from grader.languages import ENGLISH
from grader.models.encoder import ANSWER, PADDING, Encoder, shape_of
from grader.models.inputs import CLS, SEP, pad
from grader.rubric.crf import CRF
from grader.schema import Span
from grader.text.spelling import zipf
from grader.text.words import FUNCTION_WORDS, is_function_word, stem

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
_TOKEN_ELSEWHERE = regex.compile(r"\d+(?:[.,]\d+)+|[\w--[_\p{Han}]]+(?:['’]\p{L}+)*|\S", regex.V1)
"""With vowel signs as part of their word, and each Chinese character on its own."""
_QUESTION_TOKENS, _WINDOW = 120, 380
"""A long question is read from its end, and a long model answer a window at a time."""
_SURFACE_FEATURES, _WORD_BUCKETS, _CUE_ABOVE = 16, 8192, 4.0
_SENTENCE_END = re.compile(r"[.!?](?=\s)")
_SHORT_ANSWER = 40
_LAYERS, _RANK = 3, 24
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
    language: str = ENGLISH

    def tagged(self, tags: Sequence[int]) -> list[Tagged]:
        found: list[Tagged] = []
        for place, (tag, span) in enumerate(zip(tags, self.spans, strict=True)):
            if TAGS[tag][0] == "I" and place != self.asked:
                found[-1] = found[-1]._replace(span=(found[-1].span[0], span[1]))
            elif tag:
                found.append(Tagged(TAGS[tag][2:], span, place < self.asked))
        return found

    def places(self, tagged: Tagged) -> list[int]:
        side, (low, high) = range(self.asked) if tagged.in_question else range(self.asked, len(self.spans)), tagged.span
        return [place for place in side if self.spans[place][0] < high and low < self.spans[place][1]]

    def tags(self, tagged: Sequence[Tagged]) -> list[int]:
        tags = [0] * len(self.spans)
        for each in tagged:
            for count, place in enumerate(self.places(each)):
                tags[place] = TAGS.index(_inside(each.role) if count else f"B-{each.role}")
        return tags


def _inside(role: str) -> str:
    return "I-" + role[0].replace("g", "o")


def tokenize(question: str, answer: str, tokenizer: Tokenizer, encode: Encode, language: str = ENGLISH) -> Tokens:
    asked, stated = (
        tokenizer.encode(re.sub(r"[\s\ud800-\udfff]", " ", text), add_special_tokens=False)
        for text in (question, answer)
    )
    context, offsets = asked.ids[-_QUESTION_TOKENS:], asked.offsets[-_QUESTION_TOKENS:]
    windows = [
        encode([CLS, *context, SEP, *stated.ids[start : start + _WINDOW], SEP])
        for start in range(0, len(stated.ids) or 1, _WINDOW)
    ]
    token = _TOKEN if language == ENGLISH else _TOKEN_ELSEWHERE
    question_spans = [match.span() for match in token.finditer(question, offsets[0][0])] if offsets else []
    answer_spans = [match.span() for match in token.finditer(answer)]
    states = [
        _pool(windows[0][1 : len(context) + 1], offsets, question_spans),
        _pool(torch.cat([window[len(context) + 2 : -1] for window in windows]), stated.offsets, answer_spans),
    ]
    return Tokens(question, answer, question_spans + answer_spans, len(question_spans), torch.cat(states), language)


def _pool(states: Tensor, pieces: Sequence[Span], tokens: Sequence[Span]) -> Tensor:
    """The mean state of the encoder's pieces that each token overlaps."""
    ours, theirs = (torch.tensor(spans).reshape(-1, 2) for spans in (tokens, pieces))
    overlap = ((ours[:, None, 0] < theirs[:, 1]) & (theirs[:, 0] < ours[:, None, 1])).float()
    return overlap @ states.float() / overlap.sum(1, keepdim=True).clamp(min=1)


def surface_features(tokens: Tokens) -> Tensor:
    sides = [(tokens.question, tokens.spans[: tokens.asked]), (tokens.answer, tokens.spans[tokens.asked :])]
    stems = [[stem(text[slice(*span)], tokens.language) for span in spans] for text, spans in sides]
    rows = []
    for side, (text, spans) in enumerate(sides):
        other, seen, end, depth, line_start = set(stems[1 - side]), set(), 0, 0, 0
        for place, ((start, stop), root) in enumerate(zip(spans, stems[side], strict=True)):
            word, gap = text[start:stop], text[end:start]
            content, breaks = _is_content(word, tokens.language), gap.count("\n")
            flags = [side, not place, breaks > 0, breaks > 1, breaks > 0 and end - line_start > 50, not gap, depth > 0]
            flags += [word[0].isupper(), word.isupper(), word[0].isdigit(), content]
            flags += [content and root in other, content and root in seen]
            rows.append([*flags, place / len(spans), math.log(len(spans)) / 3, math.log1p(place) / 3])
            depth = max(0, depth + (word in "([") - (word in ")]"))
            end, line_start = stop, start if breaks else line_start
            seen.add(root)
    return torch.tensor(rows, dtype=torch.float)


def _is_content(word: str, language: str) -> bool:
    functional = word.lower() in FUNCTION_WORDS if language == ENGLISH else is_function_word(word, language)
    return word[0].isalnum() and not functional


def word_ids(tokens: Tokens, cue_words: bool) -> list[int]:
    """Hashed, for the cues: "accept", "any", a semicolon. Rare words share 0, so that none is learnt by heart."""
    texts = [tokens.question] * tokens.asked + [tokens.answer] * (len(tokens.spans) - tokens.asked)
    words = [text[slice(*span)].lower() for text, span in zip(texts, tokens.spans, strict=True)]
    return [
        zlib.crc32(word.encode(errors="replace")) % _WORD_BUCKETS
        if not word.isalpha() or (cue_words and zipf(word) > _CUE_ABOVE)
        else 0
        for word in words
    ]


class Tagger(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], multilingual: bool, width: int = 192, dropout: float = 0.2) -> None:
        """A multilingual one knows no word by its spelling, since it must read languages that it was never shown."""
        super().__init__()
        self.multilingual = multilingual
        depth, hidden = shape_of(base)
        self.encoder = Encoder(base, _RANK, _LAYERS, range(depth // 2, depth // 2 + _LAYERS))
        self.sink = nn.Parameter(torch.zeros(1, 1, hidden))  # stands in for [CLS]
        self.words = nn.Embedding(_WORD_BUCKETS, 16)
        self.to_encoder, self.to_lstm = (nn.Linear(_SURFACE_FEATURES + 16, size) for size in (hidden, width))
        self.project = nn.Sequential(nn.LayerNorm(hidden), nn.Dropout(dropout), nn.Linear(hidden, width), nn.GELU())
        self.lstm = nn.LSTM(width, width * 2 // 3, 2, batch_first=True, dropout=dropout, bidirectional=True)
        self.classify = nn.Sequential(nn.Dropout(dropout), nn.Linear(width * 7 // 3, len(TAGS)))
        follows = [
            [after[0] != "I" or (before != "O" and _inside(before[2:]) == after) for after in TAGS] for before in TAGS
        ]
        self.crf = CRF(torch.tensor(follows))
        self.unsure_below = nn.Buffer(torch.tensor(0.35))
        """A reading less likely than this is called unsure."""
        self.keep_above = nn.Buffer(torch.tensor(0.5))
        """A point less likely than this to be required is set aside: one too many would deny every right answer."""
        self.plain_prior = nn.Buffer(torch.tensor([2.5, 2.5]))
        """Log-odds against setting aside the first sentence, and any sentence of a short model answer. Teachers put
        background there less often than the training data does."""
        nn.init.normal_(self.words.weight, std=0.3)
        nn.init.zeros_(self.to_encoder.weight)
        nn.init.zeros_(self.to_encoder.bias)

    def forward(self, batch: Sequence[Tokens]) -> Tensor:
        """Emissions: (batch, tokens, tags)."""
        states = pad_sequence([tokens.states for tokens in batch], batch_first=True).float()
        surface = pad_sequence([surface_features(tokens) for tokens in batch], batch_first=True)
        cues = pad([word_ids(tokens, not self.multilingual) for tokens in batch])
        surface = torch.cat([surface, self.words(cues)], -1)
        states = torch.cat([self.sink.expand(len(batch), -1, -1), states + self.to_encoder(surface)], 1)
        blocks = pad([[ANSWER] * (len(tokens.spans) + 1) for tokens in batch], PADDING)
        windows = [
            self.encoder(part, torch.arange(part.shape[1]).expand_as(seen), seen, self.encoder.shape.empty_cache(part))[
                0
            ]
            for part, seen in zip(states.split(2 * _WINDOW, 1), blocks.split(2 * _WINDOW, 1), strict=True)
        ]
        inputs = self.project(torch.cat(windows, 1)[:, 1:].float()) + self.to_lstm(surface)
        return self.classify(torch.cat([self.lstm(inputs)[0], inputs], -1)).float()

    def tag(self, tokens: Tokens, bias: Tensor | float = 0.0) -> tuple[list[Tagged], float]:
        """The likeliest reading, and its probability. `bias` is added to the emissions: (tokens, tags)."""
        with torch.no_grad():
            emissions, real = self([tokens]) + bias, torch.ones(1, len(tokens.spans), dtype=torch.bool)
            emissions[0, tokens.asked :, 0] -= self._prior(tokens)
            tags = self.crf.viterbi(emissions[0])
            probability = self.crf.log_likelihood(emissions, torch.tensor([tags]), real).exp().item()
        aside = self.crf.marginals(emissions, real)[0, :, 0]
        tagged = tokens.tagged(tags)
        required = {each: 1 - aside[tokens.places(each)].mean().item() for each in tagged if each.role[0] == "p"}
        least = min(self.keep_above.item(), max(required.values(), default=1))
        kept, dropped = [], False
        for each in tagged:
            if each.role[0] in "pog":
                dropped = required.get(each, 1) < least
            if not (dropped and each.role[0] in "pw"):
                kept.append(each)
        return kept, probability

    def _prior(self, tokens: Tokens) -> Tensor:
        """Each sentence's share, spread over its words."""
        spans = torch.tensor(tokens.spans[tokens.asked :]).reshape(-1, 2)
        ends = torch.tensor([match.start() for match in _SENTENCE_END.finditer(tokens.answer)], dtype=torch.long)
        sentence = torch.searchsorted(ends, spans[:, 0].contiguous())
        words = torch.tensor([tokens.answer[start].isalnum() for start in spans[:, 0].tolist()], dtype=torch.float)
        first, short = self.plain_prior
        share = torch.where(sentence == 0, first, short * (words.sum() <= _SHORT_ANSWER))
        return share * words / torch.bincount(sentence, words)[sentence].clamp(min=1)

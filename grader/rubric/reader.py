"""Reads bare model answers into rubrics, as a marker would: what earns marks, by which rules, and what is set aside."""

from pathlib import Path
from typing import Self

from safetensors.torch import load_file
from tokenizers import Tokenizer

from grader.languages import ENGLISH
from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import MULTILINGUAL_ARCHITECTURE
from grader.models.saca import Architecture
from grader.rubric.assembly import assemble
from grader.rubric.caution import cautious_bias, made_safe
from grader.rubric.formatting import keep_markup_whole, readable, restore_markup
from grader.rubric.lists import mend_lists
from grader.rubric.tagger import Encode, Tagged, Tagger, Tokens, tokenize
from grader.schema import Question, Rubric
from grader.text.identification import marking_language
from grader.text.markdown import plain_question

READER_FILE = "reader.safetensors"
"""Each shipped folder has one. It goes with the lower half of that encoder, whichever model does the marking."""


def new_tagger(architecture: Architecture) -> Tagger:
    return Tagger(base_weights(architecture), architecture.base == MULTILINGUAL_ARCHITECTURE.base)


def load_tagger(path: Path, architecture: Architecture) -> Tagger:
    tagger = new_tagger(architecture)
    tagger.load_state_dict(load_file(path))
    return tagger.eval()


def tag_and_mend(tagger: Tagger, tokens: Tokens) -> tuple[list[Tagged], float]:
    if not tagger.multilingual:
        return tagger.tag(tokens)
    tagged, probability = tagger.tag(tokens, cautious_bias(tokens))
    return mend_lists(made_safe(tagged, tokens), tokens.answer), probability


class RubricReader:
    def __init__(self, tagger: Tagger, tokenizer: Tokenizer, encode: Encode) -> None:
        self._tagger, self._tokenizer, self._encode = tagger.eval(), tokenizer, encode

    @classmethod
    def load(cls, folder: Path, architecture: Architecture, encode: Encode) -> Self:
        return cls(load_tagger(folder / READER_FILE, architecture), base_tokenizer(architecture), encode)

    def read(self, question: Question) -> list[Rubric]:
        asked = plain_question(question.question)
        language = marking_language(question) if self._tagger.multilingual else ENGLISH
        return [self._read(asked, each.text, place, language) for place, each in enumerate(question.references)]

    def _read(self, question: str, source: str, place: int, language: str) -> Rubric:
        answer = readable(source)
        tokens = tokenize(question, answer.text, self._tokenizer, self._encode, language)
        tagged, probability = tag_and_mend(self._tagger, tokens) if tokens.spans else ([], 0.0)
        unsure = probability < self._tagger.unsure_below.item()
        rubric = assemble(question, answer.text, list(keep_markup_whole(tagged, answer)), place, unsure, language)
        return restore_markup(rubric, answer, source)

"""Reads bare model answers into rubrics, as a marker would: what earns marks, by which rules, and what is set aside."""

from typing import Self

from safetensors.torch import load_file
from tokenizers import Tokenizer

from grader.languages import ENGLISH
from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import SHIPPED
from grader.models.saca import Architecture
from grader.rubric.assembly import assemble
from grader.rubric.bridge import Bridge
from grader.rubric.caution import cautious_bias, made_safe
from grader.rubric.formatting import keep_markup_whole, readable, restore_markup
from grader.rubric.tagger import Encode, Tagged, Tagger, Tokens, tokenize
from grader.schema import Question, Rubric
from grader.text.identification import marking_language
from grader.text.markdown import plain_question

READER_WEIGHTS = SHIPPED / "reader.safetensors"
"""It goes with the lower half of the shipped encoder, whichever model does the marking."""


class RubricReader:
    def __init__(self, tagger: Tagger, tokenizer: Tokenizer, encode: Encode, bridge: Bridge | None = None) -> None:
        self._tagger, self._tokenizer, self._encode, self._bridge = tagger.eval(), tokenizer, encode, bridge

    @classmethod
    def load(cls, architecture: Architecture, encode: Encode) -> Self:
        tagger = Tagger(base_weights(architecture))
        tagger.load_state_dict(load_file(READER_WEIGHTS))
        return cls(tagger, base_tokenizer(architecture), encode)

    def bridged(self, bridge: Bridge, tokenizer: Tokenizer, encode: Encode) -> Self:
        """The same tagger, on the multilingual encoder."""
        return type(self)(self._tagger, tokenizer, encode, bridge)

    def read(self, question: Question) -> list[Rubric]:
        asked, language = plain_question(question.question), marking_language(question) if self._bridge else ENGLISH
        return [self._read(asked, each.text, place, language) for place, each in enumerate(question.references)]

    def _read(self, question: str, source: str, place: int, language: str) -> Rubric:
        answer = readable(source)
        tokens = tokenize(question, answer.text, self._tokenizer, self._encode, language)
        tagged, probability = self._tag(tokens) if tokens.spans else ([], 0.0)
        unsure = probability < self._tagger.unsure_below.item()
        rubric = assemble(question, answer.text, list(keep_markup_whole(tagged, answer)), place, unsure, language)
        return restore_markup(rubric, answer, source)

    def _tag(self, tokens: Tokens) -> tuple[list[Tagged], float]:
        if self._bridge is None:
            return self._tagger.tag(tokens)
        tagged, probability = self._tagger.tag(self._bridge.carry(tokens), cautious_bias(tokens))
        return made_safe(tagged, tokens), probability

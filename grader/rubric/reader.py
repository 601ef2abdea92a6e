"""Reads bare model answers into rubrics, as a marker would: what earns marks, by which rules, and what is set aside."""

from typing import Self

from safetensors.torch import load_file
from tokenizers import Tokenizer

from grader.models.base import base_tokenizer, base_weights
from grader.models.folder import SHIPPED
from grader.models.saca import Architecture
from grader.rubric.assembly import assemble
from grader.rubric.formatting import keep_markup_whole, readable, restore_markup
from grader.rubric.tagger import Encode, Tagger, tokenize
from grader.schema import Question, Rubric
from grader.text.markdown import plain_question

READER_WEIGHTS = SHIPPED / "reader.safetensors"
"""It goes with the lower half of the shipped encoder, whichever model does the marking."""


class RubricReader:
    def __init__(self, tagger: Tagger, tokenizer: Tokenizer, encode: Encode) -> None:
        self._tagger, self._tokenizer, self._encode = tagger.eval(), tokenizer, encode

    @classmethod
    def load(cls, architecture: Architecture, encode: Encode) -> Self:
        tagger = Tagger(base_weights(architecture))
        tagger.load_state_dict(load_file(READER_WEIGHTS))
        return cls(tagger, base_tokenizer(architecture), encode)

    def read(self, question: Question) -> list[Rubric]:
        asked = plain_question(question.question)
        return [self._read(asked, each.text, place) for place, each in enumerate(question.references)]

    def _read(self, question: str, source: str, place: int) -> Rubric:
        answer = readable(source)
        tokens = tokenize(question, answer.text, self._tokenizer, self._encode)
        tagged, probability = self._tagger.tag(tokens) if tokens.spans else ([], 0.0)
        unsure = probability < self._tagger.unsure_below.item()
        rubric = assemble(question, answer.text, list(keep_markup_whole(tagged, answer)), place, unsure)
        return restore_markup(rubric, answer, source)

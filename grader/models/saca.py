"""SACA+KI: structured attention, then align, compare and aggregate, with key information (Pandey 2022, 3.4 and 4.4).

The paper judges an answer against a whole reference. Here the same steps run for each key point, on the states of an
entailment encoder in place of GloVe vectors.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from grader.models.encoder import ANSWER, Encoder, lora_linear, shape_of
from grader.models.inputs import WORD_FEATURES, Batch
from grader.models.layers import StructuredAttention, feed_forward, masked_max, mean_by, weighted_mean
from grader.models.trees import NEVER

COVERED, PARTLY, MISSING, CONTRADICTED = range(4)
"""The verdicts."""
NON_DOMAIN, EXTRA_CLAIM = range(2)
_GATED = (1.0, 0.5, 0.0, 0.0)
_COMPARED_AT_ONCE = 4096
"""Words. A long answer is compared with each of many points, which all at once takes hundreds of megabytes."""
EMBEDDINGS = "deberta.embeddings.word_embeddings.weight"


@dataclass(frozen=True)
class Architecture:
    base: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    revision: str = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
    rank: int = 32
    tuned_layers: int = 12
    width: int = 192
    dropout: float = 0.1
    structured_attention: bool = True
    key_information: bool = True


Array = TypeVar("Array")


class Output(NamedTuple, Generic[Array]):
    verdicts: Array  # (points, 4) logits
    evidence: Array  # (points, answer words) logits that a word bears on the point
    flags: Array  # (answers, 2) logits
    alignment: Array  # (points, point words, answer words), each row summing to 1
    similarity: Array  # (points, point words), the cosine of the nearest answer word, out of context
    key_share: Array  # (points,), how much of the key information the answer expresses
    summary: Array  # (points, features), what the classifier saw
    embedding: Array  # (answers, features), the mean of the answer's token states


class SacaKi(nn.Module):
    def __init__(
        self, architecture: Architecture, base: Mapping[str, Tensor], encoder: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.shape = shape_of(base)
        hidden, width, dropout = self.shape.width, architecture.width, architecture.dropout
        self.embeddings = nn.Buffer(base[EMBEDDINGS], persistent=False)
        self.encoder = encoder or Encoder(base, architecture.rank, architecture.tuned_layers)
        self.pool = lora_linear(base, ["pooler.dense"], architecture.rank)
        self.embed = feed_forward(hidden + WORD_FEATURES, width, dropout=dropout)
        self.structure = StructuredAttention(width) if architecture.structured_attention else None
        self.encode = feed_forward(2 * width, width, dropout=dropout)
        self.attend = nn.Linear(width, width)  # F
        self.lexical = nn.Parameter(torch.tensor([2.0, 4.0]))
        self.compare = feed_forward(4 * width + 2, width, width, dropout=dropout)  # G
        self.point_to = nn.Linear(width, 1)
        self.express = nn.Linear(width + 2, 1)
        self.encode_key = feed_forward(2 * width + 7, width, dropout=dropout)
        self.join = feed_forward(hidden + 5 * width + 2, 2 * width, dropout=dropout)  # Q
        self.settle = feed_forward(2 * width, 2 * width, width, dropout=dropout)
        self.classify = nn.Linear(width + hidden, 4)  # H
        self.flag = nn.Sequential(feed_forward(hidden + 4 * width, width, dropout=dropout), nn.Linear(width, 2))
        with torch.no_grad():  # start from the encoder's own entailment, neutral and contradiction
            self.classify.weight[:, width:] = base["classifier.weight"][[0, 1, 1, 2]] / 2
            self.express.weight[:, -2:] = 0.5  # and from the words' own likeness

    @torch.no_grad()
    def encode_prefix(self, batch: Batch) -> Tensor:
        """Reads the questions. The result serves every answer to them."""
        embedded = self.embeddings[batch.questions].float()
        return self.encoder(
            embedded, batch.question_positions, batch.question_blocks, self.shape.empty_cache(embedded)
        )[1]

    def forward(self, batch: Batch, kv_cache: Tensor) -> Output[Tensor]:
        embedded = self.embeddings[batch.tokens].float()
        states = self.encoder(embedded, batch.positions, batch.blocks, kv_cache.index_select(2, batch.answer_question))[
            0
        ]
        with torch.autocast(states.device.type, enabled=False):
            return self.judge(batch, embedded, states.float())

    def judge(self, batch: Batch, embedded: Tensor, states: Tensor) -> Output[Tensor]:
        """The head: all that comes after the encoder."""
        count, token_words = len(batch.stems), batch.token_words.flatten()
        features = batch.features.to(states.dtype) * self.architecture.key_information
        words = self.embed(torch.cat([mean_by(states.flatten(0, 1), token_words, count), features], 1))
        parents = self.structure(words, batch.sentences) if self.structure else torch.zeros_like(words)
        words = self.encode(torch.cat([words, parents], 1))
        plain = functional.normalize(mean_by(embedded.flatten(0, 1), token_words, count), dim=1)

        # Align. From here on the first axis is the key points.
        point_words, answer_words = batch.point_words, batch.answer_words[batch.point_answer]
        in_point, in_answer = point_words > 0, answer_words > 0
        pairs = in_point[:, :, None] & in_answer[:, None, :]
        point, answer, queries = words[point_words], words[answer_words], self.attend(words)
        same_stem = batch.stems[point_words][:, :, None] == batch.stems[answer_words][:, None, :]
        lexical = torch.stack([same_stem.float(), plain[point_words] @ plain[answer_words].mT], -1) * pairs[..., None]
        energy = queries[point_words] @ queries[answer_words].mT / point.shape[-1] ** 0.5 + lexical @ self.lexical
        energy = energy.masked_fill(~pairs, NEVER)
        alignment = energy.softmax(2)
        point_matches, answer_matches = lexical.clamp(min=0).amax(2), lexical.clamp(min=0).amax(1)

        # Compare, then aggregate. Means stand in for the paper's sums, so that length alone changes nothing.
        point_compared = self._compare(point, alignment @ answer, point_matches)
        answer_compared = self._compare(answer, energy.softmax(1).mT @ point, answer_matches)
        evidence = self.point_to(answer_compared)[..., 0].masked_fill(~in_answer, NEVER)
        aggregated = [
            weighted_mean(point_compared, in_point.float()),
            masked_max(point_compared, in_point),
            weighted_mean(answer_compared, evidence.softmax(1)),
            masked_max(answer_compared, in_answer),
        ]

        # Key information: the key words, how they compared, and how much of them the answer holds.
        key, content = features[point_words, 0], features[point_words, 1]
        new = features[answer_words, 1] * (1 - features[answer_words, 2])
        overlap = [
            weighted_mean(point_matches, key),
            weighted_mean(point_matches, content),
            weighted_mean(answer_matches, new),
        ]
        key_vector = self.encode_key(
            torch.cat(
                [
                    weighted_mean(point, key),
                    weighted_mean(point_compared, key),
                    *overlap,
                    key.sum(1, keepdim=True).log1p(),
                ],
                1,
            )
        )

        pooled = functional.gelu(self.pool(states[batch.point_answer, batch.point_start]))
        sizes = torch.stack([in_point.sum(1).log() - 2, in_answer.sum(1).log() - 2.5], 1)
        joined = self.join(torch.cat([pooled, *aggregated, key_vector, sizes], 1))
        summary = self.settle(joined)
        verdicts = self.classify(torch.cat([summary, pooled], 1))
        # A gate: the less of its key information that the answer expresses, in any wording, the less a point can earn.
        expressed = self.express(torch.cat([point_compared, 4 * point_matches], -1)).sigmoid()
        key_share = weighted_mean(expressed, key)[:, 0].clamp(1e-4, 1 - 1e-4)
        if self.architecture.key_information:
            verdicts = verdicts + key_share.log()[:, None] * verdicts.new_tensor(_GATED)

        flags = self._flags(batch, states, words, joined, evidence)
        embedding = weighted_mean(states, (batch.blocks[:, -states.shape[1] :] == ANSWER).float())
        return Output(
            verdicts, evidence, flags, alignment * pairs, point_matches[..., 1], key_share, summary, embedding
        )

    def _compare(self, words: Tensor, aligned: Tensor, matches: Tensor) -> Tensor:
        step = max(1, _COMPARED_AT_ONCE // words.shape[1])
        parts = zip(words.split(step), aligned.split(step), matches.split(step), strict=True)
        return torch.cat([self.compare(torch.cat([a, b, a - b, a * b, match], -1)) for a, b, match in parts])

    def _flags(self, batch: Batch, states: Tensor, words: Tensor, joined: Tensor, evidence: Tensor) -> Tensor:
        """Judges the answer as a whole, with an eye on the words that bear on no key point."""
        real, answer = batch.answer_words > 0, words[batch.answer_words]
        rows = batch.point_answer[:, None].expand_as(evidence)
        unused = 1 - torch.zeros_like(real, dtype=evidence.dtype).scatter_reduce(
            0, rows, evidence.detach().sigmoid(), "amax"
        )
        rest = [weighted_mean(answer, unused * real), masked_max(answer * unused[..., None], real)]
        return self.flag(torch.cat([states[:, 0], *rest, mean_by(joined, batch.point_answer, len(states))], 1))

"""A shared BERT that classifies the answer and tags key information, and the same without tagging (Pandey, 5.3.5)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from grader.errors import InputError
from grader.papers.base import LABELS, Card, Classifier, Pair, label_loss
from grader.text.words import stem
from grader.training.loop import Schedule, mixed_precision

_UNTAGGED = -100


def pretrained(name: str) -> tuple[Any, Any]:
    """A tokenizer and an encoder."""
    from transformers import AutoModel, AutoTokenizer  # slow to import

    try:
        tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True)
        return tokenizer, AutoModel.from_pretrained(name, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise InputError(f"The encoder {name} could not be loaded: {error}") from None


class Bert(Classifier):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self._tokenizer, self.encoder = pretrained(card.encoder or "google-bert/bert-base-uncased")
        width = self.encoder.config.hidden_size
        # BERT-base takes 5e-5. A narrower encoder learns too slowly at that.
        self.schedule = Schedule(epochs=3, learning_rate=5e-5 * (768 / width) ** 2, batch_tokens=512)
        self.classify = nn.Linear(width, len(LABELS))
        self.tag = nn.Linear(width, 2) if card.model == "mtl-bert" else None

    def read(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        """Each token's state, and whether its word is key information. Text past the encoder's limit is cut."""
        sides = [[[word.text for word in getattr(pair, side)] for pair in pairs] for side in ("reference", "answer")]
        batch = self._tokenizer(*sides, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt")
        tags = []
        for row, pair in enumerate(pairs):
            keys = set(map(stem, pair.terms))
            places = zip(batch.sequence_ids(row), batch.word_ids(row), strict=True)
            tags.append([_UNTAGGED if at is None else int(stem(sides[side][row][at]) in keys) for side, at in places])
        device = self.classify.weight.device
        with mixed_precision(device, self.training):
            states = self.encoder(**batch.to(device)).last_hidden_state
        return states.float(), torch.tensor(tags, device=device)

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        return self.classify(self.read(pairs)[0][:, 0])

    def summed_loss(self, pairs: Sequence[Pair]) -> Tensor:
        states, tags = self.read(pairs)
        loss = label_loss(self.classify(states[:, 0]), pairs)
        if self.tag:
            loss = loss + len(pairs) * functional.cross_entropy(self.tag(states).mT, tags, ignore_index=_UNTAGGED)
        return loss

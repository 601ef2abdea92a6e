"""Hassan, Fahmy and El-Ramly's method: a vector for each text, their cosine, and ridge regression to the score.

This file has the method and the encoders that need no training loop; `recurrent` has the others.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import Ridge
from torch import Tensor, nn
from torch.nn import functional

from grader.models.layers import weighted_mean
from grader.papers._gensim import Doc2Vec, TaggedDocument, train_document_dbow
from grader.papers.base import Card, Pair, PaperModel, lowered, nearest_label, spaced
from grader.papers.bert import pretrained
from grader.papers.vectors import Embedding
from grader.schema import Label
from grader.text.words import Word
from grader.training.loop import Schedule

_AT_ONCE = 64


def content(words: Sequence[Word]) -> list[str]:
    """The paper drops stop words. A text with nothing else keeps them."""
    return lowered([word for word in words if word.is_content] or words)


def learn_documents(model: Doc2Vec, texts: Sequence[Sequence[str]]) -> None:
    """Each text's vector is then the row of `model.dv` with its number."""
    documents = [TaggedDocument(text, [number]) for number, text in enumerate(texts)]
    model.build_vocab(documents)
    model.train(documents, total_examples=len(documents), epochs=model.epochs)


class Paragraphs(PaperModel):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.line = nn.Buffer(torch.zeros(2))

    def encode(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        raise NotImplementedError

    def learn(self, pairs: Sequence[Pair], schedule: Schedule, checkpoint: Path) -> None:
        """Trains the encoder, if it is not ready-made."""

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        references = {spaced(pair.reference): pair.reference for pair in pairs}
        vectors = dict(zip(references, self.encode(list(references.values())), strict=True))
        wanted = torch.stack([vectors[spaced(pair.reference)] for pair in pairs])
        return functional.cosine_similarity(wanted, self.encode([pair.answer for pair in pairs]))

    @torch.no_grad()
    def regress(self, pairs: Sequence[Pair]) -> None:
        cosines = torch.cat([self(pairs[start : start + _AT_ONCE]) for start in range(0, len(pairs), _AT_ONCE)])
        ridge = Ridge().fit(cosines[:, None].cpu(), [pair.score for pair in pairs])
        self.line[:] = torch.tensor([ridge.coef_.item(), float(ridge.intercept_)])

    def judge(self, pairs: Sequence[Pair]) -> list[tuple[Label, float, float]]:
        """A regression has no confidence to give."""
        slope, intercept = self.line.tolist()
        return [(nearest_label(score), score, 0.5) for score in (self(pairs) * slope + intercept).clamp(0, 1).tolist()]


class WordSum(Paragraphs):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.embedding = Embedding(card)

    def encode(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        return self.embedding.table[self.embedding.rows(list(map(content, texts)))].sum(1)


class SentenceEncoder(Paragraphs):
    """A current encoder, which the paper does not have: the mean of its token states."""

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self._tokenizer, self.encoder = pretrained(card.encoder or "sentence-transformers/all-MiniLM-L6-v2")

    def encode(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        batch = self._tokenizer(list(map(spaced, texts)), padding=True, truncation=True, return_tensors="pt")
        return weighted_mean(self.encoder(**batch.to(self.line.device)).last_hidden_state, batch.attention_mask.float())


class ParagraphVectors(Paragraphs):
    """Doc2vec, as a distributed bag of words. Only arrays are stored, since gensim's own files are pickles."""

    schedule = Schedule(epochs=200, learning_rate=0.025)
    _WIDTH = 300

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self._words = card.words
        self.counts = nn.Buffer(torch.ones(len(card.words), dtype=torch.int64))
        self.outputs = nn.Buffer(torch.zeros(len(card.words), self._WIDTH))

    def _blank(self, schedule: Schedule) -> Doc2Vec:
        options = {"epochs": schedule.epochs, "alpha": schedule.learning_rate, "seed": schedule.seed}
        return Doc2Vec(dm=0, vector_size=self._WIDTH, min_count=1, sample=0, workers=1, **options)

    def learn(self, pairs: Sequence[Pair], schedule: Schedule, checkpoint: Path) -> None:
        texts = list(dict.fromkeys(tuple(content(text)) for pair in pairs for text in (pair.reference, pair.answer)))
        model = self._blank(schedule)
        learn_documents(model, texts)
        counts = Counter(word for text in texts for word in text)
        for row, word in enumerate(self._words):
            if counts[word]:
                self.counts[row], self.outputs[row] = (
                    counts[word],
                    torch.tensor(model.syn1neg[model.wv.get_index(word)]),
                )

    @cached_property
    def _model(self) -> Doc2Vec:
        model = self._blank(ParagraphVectors.schedule)
        model.build_vocab_from_freq(dict(zip(self._words, self.counts.tolist(), strict=True)))
        model.syn1neg[[model.wv.get_index(word) for word in self._words]] = self.outputs.cpu().numpy()
        return model

    def encode(self, texts: Sequence[Sequence[Word]]) -> Tensor:
        """As gensim's `infer_vector`, but from a zero vector: its own start differs from one process to the next."""
        model, vectors = self._model, np.zeros((len(texts), 1, self._WIDTH), np.float32)
        fixed = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, np.float32)}
        work = np.zeros(self._WIDTH, np.float32)  # left to make its own, gensim crashes
        for vector, text in zip(vectors, map(content, texts), strict=True):
            model.random = np.random.RandomState(0)  # inference samples; no text may change the next one's draw
            for rate in np.linspace(model.alpha, model.min_alpha, model.epochs):
                train_document_dbow(model, text, [0], rate, work, doctag_vectors=vector, **fixed)
        return torch.from_numpy(vectors[:, 0])

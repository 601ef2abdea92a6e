"""Static word vectors: loading them through gensim, and looking words up in them."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from sklearn.decomposition import PCA
from torch import Tensor, nn
from torch.nn import functional

from grader.errors import InputError
from grader.models.base import base_tokenizer, base_weights
from grader.models.inputs import pad
from grader.models.saca import EMBEDDINGS, Architecture
from grader.papers._gensim import KeyedVectors, downloader, load_facebook_vectors, utils
from grader.papers.base import Card

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_MOST_WORDS = 400_000
"""Of a word2vec or GloVe file, which lists the commonest first."""
_DEFAULT_DIMENSIONS = 300
_STRANGERS = 100
"""A word with no vector gets one of this many random ones, by its hash, so that it still matches itself."""


@lru_cache(1)
def load_vectors(source: str | None) -> KeyedVectors:
    """A word2vec, GloVe or fastText file, or a gensim-data name. By default, the base encoder's whole words."""
    if source is None:
        return _base_vectors()
    try:
        return _read(source) if Path(source).exists() else downloader.load(source)
    except (OSError, ValueError, EOFError, IndexError) as error:
        raise InputError(
            f"{source} is neither a file of word vectors nor a name that gensim can download: {error}"
        ) from None


def _read(path: str) -> KeyedVectors:
    with utils.open(path, "rb") as file:
        first = file.readline(100_000)
    if first.startswith(_FASTTEXT_MAGIC):
        return load_facebook_vectors(path)
    binary, is_glove = ".bin" in Path(path).suffixes, len(first.split()) != 2
    return KeyedVectors.load_word2vec_format(path, binary=binary, no_header=is_glove, limit=_MOST_WORDS)


def _base_vectors() -> KeyedVectors:
    pieces = sorted(base_tokenizer(Architecture()).get_vocab().items(), key=lambda piece: piece[1])
    rows = {
        piece[1:]: row for piece, row in pieces if piece[0] == "▁" and piece[1:].isalnum() and piece == piece.lower()
    }
    table = base_weights(Architecture())[EMBEDDINGS][list(rows.values())].float().numpy()
    vectors = KeyedVectors(_DEFAULT_DIMENSIONS)
    vectors.add_vectors(list(rows), PCA(_DEFAULT_DIMENSIONS, svd_solver="covariance_eigh").fit_transform(table))
    return vectors


class Embedding(nn.Module):
    """Frozen vectors for the card's words. Row 0 is padding; the words follow, and then the strangers."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        self._words, self._rows = card.words, {word: row for row, word in enumerate(card.words, 1)}
        self.table = nn.Buffer(torch.zeros(1 + len(card.words) + _STRANGERS, card.dimensions))

    def fill(self, vectors: KeyedVectors) -> None:
        """Keeps the vectors' relative lengths, on a scale where the mean length is one."""
        known = torch.from_numpy(vectors[self._words]).float()
        strangers = functional.normalize(torch.randn(_STRANGERS, known.shape[1]))
        self.table[1:] = torch.cat([known / known.norm(dim=1).mean(), strangers]).half()

    def keyed(self) -> KeyedVectors:
        vectors = KeyedVectors(self.table.shape[1])
        vectors.add_vectors(self._words, self.table[1:-_STRANGERS].cpu().numpy())
        return vectors

    def rows(self, texts: Sequence[Sequence[str]]) -> Tensor:
        return pad([list(map(self._row, text)) for text in texts]).to(self.table.device)

    def forward(self, rows: Tensor) -> Tensor:
        """Each vector at one length, which suits a network's first layer."""
        return functional.normalize(self.table[rows], dim=-1) * (self.table.shape[1] / 4) ** 0.5

    def _row(self, word: str) -> int:
        return self._rows.get(word) or 1 + len(self._rows) + zlib.crc32(word.encode()) % _STRANGERS

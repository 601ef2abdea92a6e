"""What the papers' models take from gensim, which a server is installed without."""

from grader.errors import InputError

try:
    from gensim import downloader, utils
    from gensim.models import Doc2Vec, KeyedVectors
    from gensim.models.doc2vec import TaggedDocument, train_document_dbow
    from gensim.models.fasttext import load_facebook_vectors
except ModuleNotFoundError as error:
    raise InputError(
        "The papers' models need gensim, which runs on Python 3.11 to 3.13. "
        "On one of those, run `make install` or `pip install '.[papers]'`."
    ) from error

__all__ = [
    "Doc2Vec",
    "KeyedVectors",
    "TaggedDocument",
    "downloader",
    "load_facebook_vectors",
    "train_document_dbow",
    "utils",
]

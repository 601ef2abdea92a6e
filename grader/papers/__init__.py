"""The models of Pandey (2022) and of Hassan, Fahmy and El-Ramly. They judge an answer as a whole."""

_TERMS = ("key_information", "terms")
NAMES = {
    "aca": ("vectors",),
    "saca": ("vectors",),
    "saca-ki": ("vectors", *_TERMS),
    "complex": ("vectors",),
    "mtl-bert": ("encoder", *_TERMS),
    "bert": ("encoder",),
    "word-sum": ("vectors",),
    "doc2vec": (),
    "elmo": ("vectors",),
    "infersent": ("vectors",),
    "skip-thought": ("vectors",),
    "sentence-encoder": ("encoder",),
}
"""Each model, with the settings that it takes."""

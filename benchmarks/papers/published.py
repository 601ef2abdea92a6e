"""The papers' own figures, by row. None is a figure that the paper does not give."""

# Beetle's unseen answers and questions, then SciEntsBank's unseen answers, questions and domains.
PANDEY: dict[str, dict[str, tuple[float | None, ...]]] = {
    "2way": {  # tables 3.2, 4.1 and 5.1
        "aca": (0.826, 0.802, 0.783, 0.745, 0.701),
        "saca": (0.831, 0.810, 0.791, 0.758, 0.725),
        "saca-ki": (0.852, 0.835, None, None, None),
        "supplied KI": (0.862, 0.835, 0.815, 0.761, 0.756),
        "random KI": (0.761, 0.758, 0.732, 0.631, 0.624),
        "complex": (0.831, 0.840, 0.801, 0.792, 0.742),
        "mtl-bert": (0.806, 0.783, 0.758, 0.675, 0.682),
    },
    "5way": {  # tables 3.3, 4.2 and 5.2
        "aca": (0.728, 0.671, 0.662, 0.653, 0.630),
        "saca": (0.731, 0.674, 0.686, 0.663, 0.661),
        "saca-ki": (0.728, 0.704, None, None, None),
        "supplied KI": (0.753, 0.704, 0.715, 0.682, 0.661),
        "random KI": (0.621, 0.514, 0.521, 0.483, 0.463),
        "complex": (0.742, 0.686, 0.686, 0.671, 0.656),
        "mtl-bert": (0.728, 0.629, 0.631, 0.586, 0.630),
    },
}
# Table IV: Pearson r and RMSE. The rows with word vectors are those with GloVe.
HASSAN = {
    "word-sum": (0.507, 0.838),
    "elmo": (0.390, 0.896),
    "doc2vec": (0.569, 0.797),
    "infersent": (0.506, 0.843),
    "skip-thought": (0.468, 0.861),
}

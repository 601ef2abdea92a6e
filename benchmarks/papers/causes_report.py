"""Turns the experiments of `causes` into their tables in docs/papers.md."""

from collections.abc import Iterator, Sequence

from benchmarks.papers.causes import SPLITS
from benchmarks.papers.published import HASSAN, PANDEY
from benchmarks.papers.report import SEMEVAL, SEMEVAL_HEADER, Results, cell, fill_page, labels, mohler_cells, table
from benchmarks.papers.runs import Bench
from grader.evaluation import weighted_f1

DEVELOPMENT, OTHER, ITSELF = "development part", "*other test split*", "*the split itself*"
ROWS = {
    "5way": {
        "compact aligned terms": ("`saca-ki`, our recipe, terms aligned", None),
        "thesis saca": ("`saca`, the thesis's recipe", "saca"),
        "thesis saca-ki": ("`saca-ki`, the thesis's recipe", "supplied KI"),
        "thesis aligned terms": ("`saca-ki`, the thesis's recipe, terms aligned", None),
    },
    "2way": {
        "compact 2-way": ("`saca-ki`, our recipe, a 2-way network", "supplied KI"),
        "thesis saca-ki": ("`saca-ki`, the thesis's recipe, the 5-way network", None),
        "thesis 2-way": ("`saca-ki`, the thesis's recipe, a 2-way network", "supplied KI"),
    },
}
"""Each run's name on the page, and its row of the published figures."""
DOC2VEC_ROWS = {
    "bag of words": "Bag of words, 200 epochs, as `doc2vec` is",
    "window": "Sliding window, as the paper describes, 200 epochs",
    "defaults": "Sliding window, gensim's defaults",
}
COLUMNS = [(corpus, split) for corpus, split in SEMEVAL if split in SPLITS]
"""They come first in the published figures."""


def chosen_epoch(epochs: Sequence[dict], truths: dict[str, list], split: str, choice: str, way: str) -> dict:
    """Of equals it is the last, as in training."""

    def merit(epoch: dict) -> float:
        if choice == DEVELOPMENT:
            return float(epoch["development"])
        (judged_on,) = set(SPLITS) - {split} if choice == OTHER else {split}
        return weighted_f1(truths[judged_on], epoch[judged_on], way)

    return max(reversed(epochs), key=merit)


def network_rows(bench: Bench, results: Results, way: str) -> Iterator[list[str]]:
    truths: dict[str, dict[str, list]] = {corpus: {} for corpus, _ in COLUMNS}
    for corpus, split in COLUMNS:
        truths[corpus][split] = labels(bench, corpus, split)
    for row, (name, published) in ROWS[way].items():
        runs = {corpus: [each["epochs"] for each in results[corpus, row]] for corpus in truths}
        if not any(runs.values()):
            continue
        lengths = " / ".join(str(len(each[0])) if each else "–" for each in runs.values())
        for choice in (DEVELOPMENT, OTHER, ITSELF):
            theirs = PANDEY[way][published] if published and choice == OTHER else [None] * len(COLUMNS)
            cells = []
            for (corpus, split), their in zip(COLUMNS, theirs, strict=False):
                chosen = (chosen_epoch(epochs, truths[corpus], split, choice, way) for epochs in runs[corpus])
                cells.append(cell([weighted_f1(truths[corpus][split], each[split], way) for each in chosen], their))
            yield [*([name, lengths] if choice == DEVELOPMENT else ["", ""]), choice, *cells]


def write_report(bench: Bench, results: Results) -> None:
    header = ["Epochs: Beetle / SciEntsBank", "Epoch chosen on", *SEMEVAL_HEADER[: len(COLUMNS)]]
    tables = {f"thesis-{way}": table([f"{way[0]}-way", *header], network_rows(bench, results, way)) for way in ROWS}
    rows = (
        [name, *mohler_cells(bench, results, "mohler random", f"doc2vec {row}", HASSAN["doc2vec"])]
        for row, name in DOC2VEC_ROWS.items()
    )
    fill_page(tables | {"doc2vec": table(["Learnt from all the text", "r", "RMSE"], rows)})

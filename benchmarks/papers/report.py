"""Turns the runs' predictions into the tables and plots of docs/papers.md."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

from benchmarks.papers.published import HASSAN, PANDEY
from benchmarks.papers.runs import SPLITS, TERM_COUNTS, Bench
from grader.evaluation import agreement, weighted_f1
from grader.papers.base import LABELS, Settings

Results = dict[tuple[str, str], list[dict]]
DOCS = Path(__file__).parents[2] / "docs"
MOHLER_SCALE = 5
SEMEVAL = [(corpus, split) for corpus in ("beetle", "scientsbank") for split in SPLITS[corpus]]
SEMEVAL_HEADER = ["Beetle UA", "Beetle UQ", "SciEntsBank UA", "SciEntsBank UQ", "SciEntsBank UD"]
SEMEVAL_ROWS = {
    "constant": "Majority class",
    "word_overlap": "Word overlap",
    "aca": "`aca`",
    "saca": "`saca`",
    "saca-ki": "`saca-ki`, Algorithm 1",
    "supplied KI": "`saca-ki`, model-labelled KI",
    "random KI": "`saca-ki`, random KI",
    "complex": "`complex`",
    "mtl-bert": "`mtl-bert`, model-labelled KI",
    "bert": "`bert`, no tagging",
}
MOHLER_ROWS = {
    "constant": "The mean score",
    "word_overlap": "Word overlap",
    "word-sum": "`word-sum`",
    "elmo": "`elmo`, compact",
    "doc2vec": "`doc2vec`",
    "infersent": "`infersent`, compact",
    "skip-thought": "`skip-thought`, compact",
    "sentence-encoder": "`sentence-encoder`",
}


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def cell(ours: list[float | None], theirs: float | None = None) -> str:
    if not ours or None in ours:
        return "–"
    spread = f" ±{np.std(ours, ddof=1):.3f}" if len(ours) > 1 and np.ptp(ours) >= 0.001 else ""
    return f"{np.mean(ours):.3f}{spread}" + (f" ({theirs:.3f})" if theirs else "")


def stood_in(bench: Bench, row: str) -> str:
    if "bert" in row:
        return Path(bench.bert).name if bench.bert else ""
    if row in ("constant", "word_overlap", "doc2vec", "sentence-encoder"):
        return ""
    return Path(bench.vectors).stem if bench.vectors else "the default vectors"


def labels(bench: Bench, corpus: str, split: str) -> list[str | None]:
    return [answer.label for answer in bench.split(corpus, split).answers]


def semeval_rows(bench: Bench, results: Results, way: str) -> Iterator[list[str]]:
    truths = [labels(bench, *place) for place in SEMEVAL]
    for row, name in SEMEVAL_ROWS.items():
        columns = zip(SEMEVAL, truths, PANDEY[way].get(row, [None] * len(SEMEVAL)), strict=True)
        cells = [
            cell([weighted_f1(truth, result.get(way, result)[split], way) for result in results[corpus, row]], theirs)
            for (corpus, split), truth, theirs in columns
        ]
        yield [name, *cells, stood_in(bench, row)]


def mohler_cells(bench: Bench, results: Results, corpus: str, row: str, theirs: tuple[float, ...] | None) -> list[str]:
    truth = [answer.score for answer in bench.split(corpus, "test").answers]
    runs = [agreement(truth, np.array(each["test"]) * MOHLER_SCALE) for each in results[corpus, row]]
    columns = zip(("pearson_r", "rmse"), theirs or (None, None), strict=True)
    return [cell([run[key] for run in runs], their) for key, their in columns]


def mohler_rows(bench: Bench, results: Results) -> Iterator[list[str]]:
    for row, name in MOHLER_ROWS.items():
        cells = mohler_cells(bench, results, "mohler random", row, HASSAN.get(row))
        yield [name, *cells, *mohler_cells(bench, results, "mohler questions", row, None), stood_in(bench, row)]


def plot_terms(results: Results) -> None:
    rows = {0: "saca", Settings(model="").terms: "saca-ki"} | {count: f"{count} terms" for count in TERM_COUNTS}
    counts = sorted(rows)
    scores = [[result["development"] for result in results["beetle", rows[count]]] for count in counts]
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(counts, list(map(np.mean, scores)), label="Mean")
    axes.plot(np.repeat(counts, list(map(len, scores))), np.concatenate(scores), "o", color="grey", label="One seed")
    axes.set(xlabel="Terms of key information (0 is SACA)", ylabel="Weighted F1, 5-way", xticks=counts)
    axes.set_title("Beetle, development part")
    axes.legend()
    figure.savefig(DOCS / "images/key-information-terms.png", dpi=110)


def plot_confusion(bench: Bench, results: Results) -> None:
    rows = ("aca", "saca", "supplied KI")
    names = ["correct", "partial", "contradictory", "irrelevant", "non-domain"]
    figure = Figure(figsize=(8.6, 6.2), layout="constrained")
    grid = figure.subplots(2, len(rows), sharex=True, sharey=True)
    for line, (corpus, split) in zip(grid, (SEMEVAL[1], SEMEVAL[4]), strict=True):
        for axes, row in zip(line, rows, strict=True):
            look = {"display_labels": names, "ax": axes, "colorbar": False, "cmap": "Blues", "xticks_rotation": 60}
            look |= {"values_format": "d", "text_kw": {"size": 8}}
            ours = results[corpus, row][0][split]
            ConfusionMatrixDisplay.from_predictions(labels(bench, corpus, split), ours, labels=LABELS, **look)
            axes.set(title=row, xlabel="The model's label", ylabel=f"{corpus}, {split.replace('_', ' ')}")
            axes.label_outer()
    figure.savefig(DOCS / "images/confusion.png", dpi=90, bbox_inches="tight")


def fill_page(tables: dict[str, str]) -> None:
    """Each table replaces what stands between its two comments in the page."""
    page = (DOCS / "papers.md").read_text()
    for name, text in tables.items():
        page = re.sub(f"(?s)(?<=<!-- {name} -->).*?(?=<!-- end -->)", f"\n{text}\n", page)
    (DOCS / "papers.md").write_text(page)


def write_report(bench: Bench, results: Results) -> None:
    tables = {way: table(["Model", *SEMEVAL_HEADER, "Stand-in"], semeval_rows(bench, results, way)) for way in PANDEY}
    header = ["Model", "Random split: r", "RMSE", "Unseen questions: r", "RMSE", "Stand-in"]
    fill_page(tables | {"mohler": table(header, mohler_rows(bench, results))})
    plot_terms(results)
    plot_confusion(bench, results)

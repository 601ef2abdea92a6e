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
    "shipped": "**The shipped model**",
}
MOHLER_ROWS = {
    ("constant", "test"): "The mean score",
    ("word_overlap", "test"): "Word overlap",
    ("word-sum", "test"): "`word-sum`",
    ("elmo", "test"): "`elmo`, compact",
    ("doc2vec", "test"): "`doc2vec`",
    ("infersent", "test"): "`infersent`, compact",
    ("skip-thought", "test"): "`skip-thought`, compact",
    ("sentence-encoder", "test"): "`sentence-encoder`",
    ("shipped", "test"): "**The shipped model**",
    ("shipped", "expected"): "The shipped model, expected score",
    ("adapted", "test"): "Adapted to the training part",
    ("adapted", "expected"): "Adapted, expected score",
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
    if row in ("constant", "word_overlap", "shipped", "adapted", "doc2vec", "sentence-encoder"):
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


def mohler_rows(bench: Bench, results: Results) -> Iterator[list[str]]:
    tests = {corpus: bench.split(corpus, "test") for corpus in ("mohler random", "mohler questions")}
    for (row, scores), name in MOHLER_ROWS.items():
        cells = []
        for corpus, test in tests.items():
            truth = [answer.score for answer in test.answers]
            runs = [agreement(truth, np.array(each[scores]) * MOHLER_SCALE) for each in results.get((corpus, row), [])]
            theirs = HASSAN[row] if row in HASSAN and corpus == "mohler random" else (None, None)
            cells += [
                cell([run[key] for run in runs], their)
                for key, their in zip(("pearson_r", "rmse"), theirs, strict=True)
            ]
        yield [name, *cells, stood_in(bench, row)]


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
    rows = ("aca", "saca", "supplied KI", "shipped")
    names = ["correct", "partial", "contradictory", "irrelevant", "non-domain"]
    figure = Figure(figsize=(11, 6.2), layout="constrained")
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


def write_report(bench: Bench, results: Results) -> None:
    """Each table replaces what stands between its two comments in the page."""
    header = ["Model", "Beetle UA", "Beetle UQ", "SciEntsBank UA", "SciEntsBank UQ", "SciEntsBank UD", "Stand-in"]
    tables = {way: table(header, semeval_rows(bench, results, way)) for way in PANDEY}
    header = ["Model", "Random split: r", "RMSE", "Unseen questions: r", "RMSE", "Stand-in"]
    tables["mohler"] = table(header, mohler_rows(bench, results))
    page = (DOCS / "papers.md").read_text()
    filled = re.sub(r"(?s)(<!-- (\w+) -->).*?<!-- end -->", lambda at: f"{at[1]}\n{tables[at[2]]}\n<!-- end -->", page)
    (DOCS / "papers.md").write_text(filled)
    plot_terms(results)
    plot_confusion(bench, results)

"""How good the gold standards are, and how far the results depend on the settings."""

import pandas as pd

from clusterability.analysis.correlations.specifications import SHUFFLES
from clusterability.reports.render.table import (
    Column,
    Table,
    number,
    numbers,
    p_column,
    text,
)
from clusterability.reports.studies.results import THRESHOLDS, Results

from .paper import beside_plain, plain_note
from .shaping import present, results_of

VARIATIONS = {
    "none": "as reported",
    "threshold": "threshold",
    "bands": "band edge moved",
    "lemma": "lemma removed",
}
_VARIED = {"rho": "mean ρ", "successes": "succ.", "significant": "sig. F"}


def quality(results: Results) -> Table:
    frame = results.quality
    shown = frame.assign(
        lemmas=frame["matched"].astype(str) + "/" + frame["lemmas"].astype(str)
    )
    stub = present(frame, "dataset", "gold")
    columns = [
        *text(*stub),
        Column("direction", "dir."),
        Column("lemmas", "matched", right=True),
    ]
    notes = ["Dir.: the end that means partitionable."]
    if frame["reliability"].notna().any():
        columns += [Column("reliability", "rel.", 2), Column("ceiling", "ceil.", 2)]
        notes.append(
            "Reliability is split-half over annotators, with the Spearman-Brown "
            "correction, and needs the raw judgments of four annotators or more. Its "
            "square root, the ceiling, bounds any correlation with the gold standard."
        )
    for prefix, group in (("rho_k[", "ρ with k"), ("rho[", "ρ with")):
        for key in frame.columns[frame.columns.str.startswith(prefix)]:
            columns.append(Column(key, key[len(prefix) : -1], 2, group))
    values = results_of(frame, [], [*columns, Column("matched", "", 0)])
    caption = "Quality of the gold standards."
    return Table(
        "gold-quality", caption, frame, columns, shown, notes, len(stub), results=values
    )


def specifications(frame: pd.DataFrame) -> Table:
    """The joint test of each gold standard's specification curve."""
    shown = frame.groupby("gold", sort=False, as_index=False).agg(
        specifications=("rho", "size"),
        median=("median", "first"),
        p_value=("p_value", "first"),
    )
    columns = [
        *numbers(0, "specifications"),
        Column("median", "median ρ", 2),
        p_column(header="joint p"),
    ]
    caption = "Do the measures, taken together, follow each gold standard?"
    notes = [
        "A specification is a threshold, set, metric and way of treating k. Its ρ is "
        "signed so that the expected direction is positive. The median is tested on "
        f"{SHUFFLES:,} shuffles of the gold standard."
    ]
    values = results_of(shown, [], columns, "specifications")
    return Table(
        "specifications",
        caption,
        frame,
        text("gold") + columns,
        shown,
        notes,
        results=values,
    )


def sensitivity(results: Results) -> Table:
    frame = results.sensitivity
    rows = []
    for (gold, metric), case in frame.groupby(["gold", "metric"], sort=False):
        row = {"gold": gold, "metric": metric}
        for variation, part in case.groupby("variation"):
            for key in _VARIED:
                row[f"{variation}/{key}"] = _range(part[key], is_count=key != "rho")
        rows.append(row)
    plain = beside_plain(results)
    shown = pd.DataFrame(rows).merge(plain[["gold", "metric", "rho_plain"]], how="left")

    columns = [
        *text("gold", "metric"),
        Column("rho_plain", "plain ρ", 2, VARIATIONS["none"]),
    ]
    for variation in pd.Index(VARIATIONS).intersection(frame["variation"].tolist()):
        for key, header in _VARIED.items():
            # No model depends on the bands.
            if (variation, key) != ("bands", "significant"):
                columns.append(
                    Column(
                        f"{variation}/{key}",
                        header,
                        group=VARIATIONS[variation],
                        right=True,
                    )
                )
    notes = [
        "Mean ρ and successes are those of the banded correlations; sig. F counts the "
        "models with clust whose overall test has p < 0.05. Each band edge is moved by "
        "1 either way.",
        plain_note(plain),
    ]
    if (frame["variation"] == "threshold").any():
        notes.append(f"The threshold runs from {THRESHOLDS[0]} to {THRESHOLDS[-1]}.")
    caption = "Sensitivity: the range of each result under one change at a time."
    values = results_of(shown, ["metric"], columns, "sensitivity")
    return Table(
        "sensitivity", caption, frame, columns, shown, notes, stub=2, results=values
    )


def _range(values: pd.Series, *, is_count: bool) -> str:
    digits = 0 if is_count else 2
    ends = dict.fromkeys([number(values.min(), digits), number(values.max(), digits)])
    return ("–" if is_count else " to ").join(ends)

"""How good the gold standards are, and how far the results depend on the settings."""

import pandas as pd

from clusterability.reports.render.table import Column, Table, number, text
from clusterability.reports.results import THRESHOLDS, Results

from .paper import beside_plain, plain_note
from .shaping import present, results_of

VARIATIONS = {
    "none": "as reported",
    "threshold": "threshold",
    "bands": "band edge moved",
    "lemma": "lemma removed",
}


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
            "Reliability is split-half over annotators, with the Spearman-Brown correction, and needs the "
            "raw judgments of four annotators or more. Its square root, the ceiling, bounds any correlation "
            "with the gold standard."
        )
    for start, group in (("rho_k[", "ρ with k"), ("rho[", "ρ with")):
        keys = [key for key in frame.columns if key.startswith(start)]
        columns += [Column(key, key[len(start) : -1], 2, group) for key in keys]
    values = results_of(frame, [], [*columns, Column("matched", "", 0)])
    caption = "Quality of the gold standards."
    return Table(
        "gold-quality", caption, frame, columns, shown, notes, len(stub), results=values
    )


def sensitivity(results: Results) -> Table:
    frame, rows = results.sensitivity, []
    for (gold, metric), case in frame.groupby(["gold", "metric"], sort=False):
        row = {"gold": gold, "metric": metric}
        for variation, part in case.groupby("variation"):
            for key, digits, joint in (
                ("rho", 2, " to "),
                ("successes", 0, "–"),
                ("significant", 0, "–"),
            ):
                ends = dict.fromkeys(
                    number(end, digits) for end in (part[key].min(), part[key].max())
                )
                row[f"{variation}/{key}"] = joint.join(ends)
        rows.append(row)
    plain = beside_plain(results)
    shown = pd.DataFrame(rows).merge(plain[["gold", "metric", "rho_plain"]], how="left")
    columns = [
        *text("gold", "metric"),
        Column("rho_plain", "plain ρ", 2, VARIATIONS["none"]),
    ]
    for variation, label in VARIATIONS.items():
        headers = {"rho": "mean ρ", "successes": "succ.", "significant": "sig. F"}
        if variation == "bands":
            del headers["significant"]
        if (frame["variation"] == variation).any():
            columns += [
                Column(f"{variation}/{key}", name, group=label, right=True)
                for key, name in headers.items()
            ]
    notes = [
        "Mean ρ and successes are those of the banded correlations; sig. F counts the models with clust "
        "whose overall test has p < 0.05. Each band edge is moved by 1 either way.",
        plain_note(plain),
    ]
    if (frame["variation"] == "threshold").any():
        notes.append(f"The threshold runs from {THRESHOLDS[0]} to {THRESHOLDS[-1]}.")
    caption = "Sensitivity: the range of each result under one change at a time."
    values = results_of(shown, ["metric"], columns, "sensitivity")
    return Table(
        "sensitivity", caption, frame, columns, shown, notes, stub=2, results=values
    )

"""Correlations with their uncertainty: within bands, over all lemmas, compared and pooled."""

from dataclasses import replace

import pandas as pd

from clusterability.analysis.correlations.ranks import (
    BOOTSTRAPS,
    MAX_ENUMERATED,
    PERMUTATIONS,
)
from clusterability.data.errors import count
from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    Table,
    bootstrap_note,
    intervals,
    note_column,
    numbers,
    p_column,
)

from .shaping import MEASURE, long_table

RHO = Column("rho", "ρ", 2, stars="p_value", dagger="opposite")
_HOLM = "Holm's adjustment is over all the rows of one gold standard."
_TESTED = [*numbers(0, "n"), RHO, INTERVAL, p_column(), p_column("p_holm", "Holm p")]


def _expectations(frame: pd.DataFrame) -> list[str]:
    """Which sign the theory predicts for which metrics."""
    golds: dict[str, list[str]] = {}
    for gold, rows in frame.groupby("gold", sort=False):
        by_sign = rows.groupby("expected")["metric"].unique()
        ends = [
            f"{'above' if sign == 1 else 'below'} 0 for {', '.join(names)}"
            for sign, names in by_sign.items()
        ]
        golds.setdefault(" and ".join(ends), []).append(str(gold))
    return [
        f"With {', '.join(names)}, ρ is expected {ends}."
        for ends, names in golds.items()
    ]


def _notes(frame: pd.DataFrame) -> list[str]:
    family = _HOLM.replace(".", " in one data set.") if "dataset" in frame else _HOLM
    return [*_expectations(frame), family, bootstrap_note(BOOTSTRAPS)]


def banded(frame: pd.DataFrame) -> Table:
    columns = [
        *numbers(0, "n"),
        replace(RHO, stars=""),
        INTERVAL,
        p_column(),
        p_column("p_permutation", "p", "permutation"),
        p_column("p_permutation_holm", "Holm", "permutation"),
    ]
    notes = [
        f"The first p is the t approximation. The permutation test is exact up to {MAX_ENUMERATED} "
        f"lemmas, and draws {PERMUTATIONS:,} orders above that.",
        *_notes(frame),
    ]
    caption = "Spearman correlations within bands of k, with their uncertainty"
    rows = [*MEASURE, "band"]
    return long_table(
        "uncertainty",
        caption,
        frame,
        rows,
        columns,
        shown=intervals(frame),
        notes=notes,
    )


def plain(frame: pd.DataFrame) -> Table:
    caption = "Spearman correlations over all lemmas"
    return long_table(
        "plain",
        caption,
        frame,
        MEASURE,
        _TESTED,
        shown=intervals(frame),
        notes=_notes(frame),
    )


def partial(frame: pd.DataFrame) -> Table:
    caption = "Partial Spearman correlations over all lemmas, controlling for k"
    shown, notes = intervals(frame), _notes(frame)
    return long_table(
        "partial",
        caption,
        frame,
        MEASURE,
        _TESTED,
        shown=shown,
        notes=notes,
        label="partial",
    )


def comparison(frame: pd.DataFrame) -> Table:
    columns = [
        *numbers(0, "n"),
        Column("rho_first", "first", 2, "signed ρ"),
        Column("rho_second", "second", 2, "signed ρ"),
        Column("difference", "lead", 2, stars="p_value"),
        INTERVAL,
        p_column(),
        *note_column(frame),
    ]
    caption = "The lead of one measure over another, on the lemmas that have both"
    if frame["controls"].any():
        caption += ", controlling for k"
    notes = [
        "Each ρ is signed so that the expected direction is positive.",
        f"The interval and p come from {BOOTSTRAPS:,} paired bootstrap samples of the lemmas.",
    ]
    rows = ["first", "second"]
    return long_table(
        "comparison", caption, frame, rows, columns, shown=intervals(frame), notes=notes
    )


def pooled(frame: pd.DataFrame) -> Table:
    """`analysis.pool`'s table, whichever columns it was pooled by."""
    columns = [
        *numbers(0, "samples"),
        *_TESTED,
        Column("tau2", "τ²", 3),
        Column("i2", "I²", 2),
    ]
    notes = [
        "Random-effects means of Fisher's z over independent samples of lemmas, with DerSimonian and Laird's "
        "τ². The interval is Hartung and Knapp's, or the normal one where that is wider; with two or three "
        "samples it is very wide. I² is the share of their variation that sampling does not explain."
    ]
    shown = frame[frame["samples"] > 1] if (frame["samples"] > 1).any() else frame
    if len(shown) < len(frame):
        notes.append(
            f"Not shown: {count(len(frame) - len(shown), 'correlation')} of a single sample."
        )
    if {"gold", "metric", "expected"} <= set(frame):
        notes += [*_expectations(shown), _HOLM]
    rows = list(
        frame.columns[: list(frame).index("samples")].drop(
            ["gold", "dataset"], errors="ignore"
        )
    )
    caption = "Pooled Spearman correlations"
    return long_table(
        "pooled",
        caption,
        frame,
        rows,
        columns,
        shown=intervals(shown),
        notes=notes,
        label="pooled",
    )

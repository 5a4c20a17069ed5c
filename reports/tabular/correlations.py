"""Correlations with their uncertainty: banded, over all lemmas, compared and pooled."""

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
EXACT = f"Up to {MAX_ENUMERATED} lemmas, p is exact."

_HOLM = "Holm's adjustment is over all the rows of one gold standard."
_TESTED = [*numbers(0, "n"), RHO, INTERVAL, p_column(), p_column("p_holm", "Holm p")]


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
        f"Above {MAX_ENUMERATED} lemmas, the first p is from a t test, and the "
        f"permutation test draws {PERMUTATIONS:,} orders.",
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


def over_all_lemmas(frame: pd.DataFrame) -> Table:
    """Plain correlations, or partial ones if any row has a control."""
    if frame["controlled_for"].any():
        return partial(frame)
    caption = "Spearman correlations over all lemmas"
    columns = [*_TESTED, *note_column(frame)]
    return long_table(
        "plain",
        caption,
        frame,
        MEASURE,
        columns,
        shown=intervals(frame),
        notes=_notes(frame),
    )


def partial(frame: pd.DataFrame) -> Table:
    caption = "Partial Spearman correlations over all lemmas"
    caption += f", controlling for {_controls(frame) or 'k'}"
    columns = [*_TESTED, *note_column(frame)]
    if frame["controlled_for"].nunique() > 1:
        columns.insert(0, Column("controlled_for", "controls"))
    return long_table(
        "partial",
        caption,
        frame,
        MEASURE,
        columns,
        shown=intervals(frame),
        notes=_notes(frame),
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
    if _controls(frame):
        caption += f", controlling for {_controls(frame)}"
    notes = [
        "Each ρ is signed so that the expected direction is positive.",
        f"The interval and p come from {BOOTSTRAPS:,} paired bootstrap samples of the "
        "lemmas.",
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
        "Random-effects means of Fisher's z over independent samples of lemmas, with "
        "DerSimonian and Laird's τ². The interval is Hartung and Knapp's, or the "
        "normal one where that is wider; with two or three samples it is very wide. I² "
        "is the share of their variation that sampling does not explain."
    ]
    is_pooled = frame["samples"] > 1
    shown = frame[is_pooled] if is_pooled.any() else frame
    if len(shown) < len(frame):
        single = count(len(frame) - len(shown), "correlation")
        notes.append(f"Not shown: {single} of a single sample.")
    if {"gold", "metric", "expected"} <= set(frame):
        notes += [*_expectations(shown), _HOLM]
    keys = frame.columns[: list(frame).index("samples")]
    rows = keys.drop(["gold", "dataset"], errors="ignore").tolist()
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


def findings(frame: pd.DataFrame) -> Table:
    """`Study.findings`."""
    controls = (" (" + frame["controlled_for"] + ")").where(
        frame["controlled_for"] != "", ""
    )
    shown = frame.assign(
        test=frame["model"].where(frame["model"] != "", frame["test"] + controls)
    )
    columns = [*numbers(0, "n"), Column("rho", "ρ", 2, dagger="opposite")]
    notes = [
        "The p is adjusted over all of a gold standard's plain, partial, banded and "
        f"pooled correlations, on {PERMUTATIONS:,} shuffles of it. Controls are in "
        "parentheses."
    ]
    if frame["model"].any():
        columns.append(Column("loo_r_squared", "LOO R²", 2))
        notes.append(
            "A model's leave-one-out R² is tested against the best on shuffled gold."
        )
    columns.append(p_column("p_adjusted", "joint p"))
    caption = "The findings of the joint test"
    return long_table(
        "findings",
        caption,
        frame,
        [*MEASURE, "test"],
        columns,
        shown=shown,
        notes=notes,
        label="joint",
    )


def _controls(frame: pd.DataFrame) -> str:
    names = frame["controlled_for"].str.split(", ").explode().unique()
    return " and ".join(filter(None, names))


def _expectations(frame: pd.DataFrame) -> list[str]:
    """Which sign the theory predicts for which metrics."""
    golds_by_sentence: dict[str, list[str]] = {}
    for gold, rows in frame.groupby("gold", sort=False):
        clauses = []
        for sign, metrics in rows.groupby("expected")["metric"].unique().items():
            side = "above" if sign == 1 else "below"
            clauses.append(f"{side} 0 for {', '.join(metrics)}")
        golds_by_sentence.setdefault(" and ".join(clauses), []).append(str(gold))
    return [
        f"With {', '.join(golds)}, ρ is expected {sentence}."
        for sentence, golds in golds_by_sentence.items()
    ]


def _notes(frame: pd.DataFrame) -> list[str]:
    family = _HOLM.replace(".", " in one data set.") if "dataset" in frame else _HOLM
    notes = [*_expectations(frame), family, bootstrap_note(BOOTSTRAPS)]
    if (frame["conf_low"].isna() & frame["rho"].notna()).any():
        notes.append(
            f"Up to {MAX_ENUMERATED} lemmas, or with many ties, p is from permutations "
            "and there is no interval."
        )
    return notes

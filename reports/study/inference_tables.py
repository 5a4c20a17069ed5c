"""Tables beyond the paper's: uncertainty, model checks, sensitivity and the gold standards' quality."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from clusterability.analysis.correlations.ranks import MAX_ENUMERATED, PERMUTATIONS
from clusterability.data.errors import listing
from clusterability.data.metrics import metric_direction
from clusterability.reports.render.table import (
    BOOTSTRAP,
    INTERVAL,
    Column,
    Table,
    intervals,
    number,
    numbers,
    p_column,
    text,
)

from .paper_tables import BEST, RHO, gap_notes
from .results import THRESHOLDS, Results, direction_note

_MEASURE = text("substitute_set", "metric")
_HOLM = "Holm's adjustment is over all the rows of one gold standard."
VARIATIONS = {"threshold": "threshold", "bands": "band edge moved", "lemma": "lemma removed"}


def _directions(frame: pd.DataFrame) -> list[str]:
    signs = (frame["expected"] * frame["metric"].map(metric_direction)).groupby(frame["gold"], sort=False)
    return [direction_note(gold, sign) for gold, sign in signs.first().items()]


def correlations(frame: pd.DataFrame) -> Table:
    columns = [
        *_MEASURE,
        *text("band"),
        *numbers(0, "n"),
        replace(RHO, digits=2, stars=""),
        INTERVAL,
        p_column(),
    ]
    columns += [
        p_column("p_permutation", "p", "permutation"),
        p_column("p_permutation_holm", "Holm", "permutation"),
    ]
    notes = [
        f"The first p is the paper's t approximation. The permutation test is exact up to {MAX_ENUMERATED} "
        f"lemmas, and draws {PERMUTATIONS:,} orders above that.",
        *_directions(frame),
        _HOLM,
        BOOTSTRAP,
    ]
    caption = "Spearman correlations within bands of k, with their uncertainty"
    return _table("uncertainty", caption, frame, columns, intervals(frame), notes, 3)


def partial(frame: pd.DataFrame) -> Table:
    columns = [
        *_MEASURE,
        *numbers(0, "n"),
        replace(RHO, digits=2),
        INTERVAL,
        p_column(),
        p_column("p_holm", "Holm p"),
    ]
    caption = "Partial Spearman correlations over all lemmas, controlling for k"
    return _table(
        "partial", caption, frame, columns, intervals(frame), [*_directions(frame), _HOLM, BOOTSTRAP], 2
    )


def overview(frame: pd.DataFrame) -> Table:
    columns = [*_MEASURE, *text("model"), *numbers(0, "n"), Column("f", "F", 2, stars="p_value")]
    columns += [
        Column("r_squared", "R²", 2),
        Column("loo_r_squared", "LOO R²", 2),
        Column("n_aic", "n AIC", 0),
    ]
    columns += [Column("aic", "AIC", 1, bold="best"), Column("delta_aic", "ΔAIC", 1)]
    notes = [
        f"{BEST} LOO: left one out.",
        *gap_notes(frame),
    ]
    return _table("regressions", "Regressions", frame, columns, frame, notes, 3)


def models(frame: pd.DataFrame) -> Table:
    fit = {"r_squared": "plain", "adj_r_squared": "adj.", "loo_r_squared": "LOO"}
    columns = [*_MEASURE, *text("model"), *(Column(key, label, 2, "R²") for key, label in fit.items())]
    common = [Column("aicc", "AICc", 1), Column("bic", "BIC", 1), Column("delta_aic", "ΔAIC", 1, bold="best")]
    columns += [replace(column, group="common subset") for column in common + numbers(2, "weight")]
    notes = [
        "R² is on each model's own lemmas; LOO predicts each lemma from the others, and is negative where "
        "that does worse than the mean. The rest is on the common subset. ΔAIC and Akaike weights compare "
        "models of one response, and identical fits count once.",
        BEST,
        *gap_notes(frame),
    ]
    return _table("models", "Fit of the regressions", frame, columns, frame, notes, 3)


def coefficients(frame: pd.DataFrame, *, hc3: bool) -> Table:
    columns = [
        *_MEASURE,
        *text("model", "term"),
        Column("estimate", "estimate", 3, stars="p_value", any_size=True),
    ]
    columns += [Column("std_error", "HC3 error" if hc3 else "std. error", 3, any_size=True)]
    return _table(
        "coefficients", "Coefficients of the regressions", frame, columns, frame, gap_notes(frame), 4
    )


def nested(frame: pd.DataFrame) -> Table:
    columns = [
        *_MEASURE,
        *text("smaller", "larger"),
        *numbers(0, "n", "df"),
        Column("f", "F", 2, stars="p_value"),
    ]
    caption = "F tests between nested models, on the lemmas that they share"
    return _table("nested", caption, frame, [*columns, p_column()], frame, [], 4)


def residuals(frame: pd.DataFrame) -> Table:
    columns = [*_MEASURE, *text("model", "lemma"), *numbers(2, "observed", "fitted", "residual", "leverage")]
    columns += [Column("cooks_distance", "Cook's distance", 2)]
    return _table("residuals", "Residuals and influence by lemma", frame, columns, frame, [], 4)


def _table(
    name: str,
    caption: str,
    frame: pd.DataFrame,
    columns: list[Column],
    shown: pd.DataFrame,
    notes: list[str],
    stub: int,
) -> Table:
    """One gold standard is named in the caption, and several in a column."""
    if frame["gold"].nunique() == 1:
        return Table(name, f"{caption}: {frame['gold'].iloc[0]}.", frame, columns, shown, notes, stub)
    return Table(name, f"{caption}.", frame, text("gold") + columns, shown, notes, stub + 1)


def further_tables(results: Results) -> Iterator[Table]:
    yield _quality(results)
    fits = results.fits
    for frame, build in (
        (results.correlations, correlations),
        (results.partial, partial),
        (results.glance, models),
        (fits.anova(), nested),
        (fits.exclusions(), _exclusions),
        (fits.tidy(), lambda part: coefficients(part, hc3=results.study.hc3)),
    ):
        for gold, part in frame.groupby("gold", sort=False):
            table = build(part)
            yield replace(table, name=f"{table.name}-{results.golds[gold]}")
    yield _sensitivity(results)


def _exclusions(frame: pd.DataFrame) -> Table:
    lost = frame.groupby(["substitute_set", "metric", "model"], sort=False)["lemma"].agg(tuple).reset_index()
    rows = [
        (
            name,
            listing(part["metric"].unique()),
            listing(part["model"].unique()),
            len(lemmas),
            listing(lemmas, 40),
        )
        for (name, lemmas), part in lost.groupby(["substitute_set", "lemma"], sort=False)
    ]
    shown = pd.DataFrame(rows, columns=["substitute_set", "metrics", "models", "lost", "lemmas"])
    columns = [*text("substitute_set", "metrics", "models"), *numbers(0, "lost"), *text("lemmas")]
    return _table(
        "exclusions", "The lemmas that each model costs the common subset", frame, columns, shown, [], 2
    )


def _quality(results: Results) -> Table:
    frame = results.quality
    shown = frame.assign(lemmas=frame["matched"].astype(str) + "/" + frame["lemmas"].astype(str))
    columns = [*text("gold"), Column("direction", "dir."), Column("lemmas", "matched", right=True)]
    columns += [Column("reliability", "rel.", 2), Column("ceiling", "ceil.", 2)]
    for key in frame.columns[frame.columns.str.startswith("rho")]:
        kind, _, name = key.removesuffix("]").partition("[")
        columns.append(Column(key, name, 2, "ρ with k" if kind == "rho_k" else "ρ with"))
    notes = [
        "Dir.: the end that means partitionable. Reliability is split-half over annotators, with the "
        "Spearman-Brown correction, and needs the raw judgments of four annotators or more. Its square root, "
        "the ceiling, bounds any correlation with the gold standard."
    ]
    return Table("gold-quality", "Quality of the gold standards.", frame, columns, shown, notes)


def _sensitivity(results: Results) -> Table:
    frame, rows = results.sensitivity, []
    for (gold, metric), case in frame.groupby(["gold", "metric"], sort=False):
        row = {"gold": gold, "metric": metric}
        for variation, part in case.groupby("variation"):
            for key, digits in (("rho", 2), ("successes", 0), ("significant", 0)):
                ends = dict.fromkeys(number(end, digits) for end in (part[key].min(), part[key].max()))
                row[f"{key}|{variation}"] = (" to " if digits else "–").join(ends)
        rows.append(row)
    columns = text("gold", "metric")
    for variation, label in {"none": "as reported", **VARIATIONS}.items():
        headers = {"rho": "mean ρ", "successes": "succ."} | (
            {} if variation == "bands" else {"significant": "sig. F"}
        )
        if (frame["variation"] == variation).any():
            columns += [
                Column(f"{key}|{variation}", header, group=label, right=True)
                for key, header in headers.items()
            ]
    varied = (frame["variation"] == "threshold").any()
    notes = [
        "Mean ρ and successes are those of the banded correlations; sig. F counts the models with "
        "clust whose "
        "F test has p < 0.05. Each band edge is moved by 1 either way.",
        f"The threshold runs from {THRESHOLDS[0]} to {THRESHOLDS[-1]}."
        if varied
        else "Varying the graph threshold needs the substitutes, which were not at hand.",
    ]
    caption = "Sensitivity: the range of each result under one change at a time."
    return Table("sensitivity", caption, frame, columns, pd.DataFrame(rows), notes, stub=2)

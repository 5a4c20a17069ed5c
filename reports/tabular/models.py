"""Tables of fitted models: by model, by term, by pair of models and by lemma."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from clusterability.data.errors import listing
from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    Table,
    intervals,
    numbers,
    p_column,
    text,
)

from .shaping import MEASURE, long_table, present

AIC = Column("aic", "AIC", 1, bold="best")
BEST = "each set's best AIC among models with a significant overall test"

_MODEL = [*MEASURE, "model"]
_ESTIMATE = Column("estimate", "estimate", 3, stars="p_value", any_size=True)
_MOST_REASONS = 3


def test_column(frame: pd.DataFrame) -> Column:
    """The statistic of the models' test, under its name."""
    names = [name for name in frame["test"].dropna().unique() if name]
    return Column("statistic", " or ".join(names) or "F", 2, stars="p_value")


def _error_column(frame: pd.DataFrame) -> Column:
    robust = set(frame["errors"]) == {"HC3"}
    return Column(
        "std_error", "HC3 error" if robust else "std. error", 3, any_size=True
    )


def model_notes(frame: pd.DataFrame) -> list[str]:
    """What a reader must know of these models: how they were fitted, and why some have gaps."""
    notes = []
    kinds = {
        "dataset": "data set",
        "response": "response",
        "family": "family",
        "weighted_by": "weights",
    }
    varied = [
        kinds[key]
        for key in present(frame, *kinds)
        if "aic" in frame and frame[key].nunique() > 1
    ]
    if varied:
        same = " and ".join(filter(None, [", ".join(varied[:-1]), varied[-1]]))
        notes.append(f"AIC compares only models of the same {same}.")
    if "test" in frame and {"F", "χ²"} <= set(frame["test"]):
        notes.append(
            f"The test is χ² for {listing(frame['model'][frame['test'] == 'χ²'].unique(), 5)}."
        )
    for key, usual, sentence in (
        ("family", "gaussian", "The family is {} (logit link)"),
        ("weighted_by", "", "Lemmas are weighted by {}"),
        ("errors", "", "Errors and tests are robust ({})"),
    ):
        for value, rows in frame.groupby(key, sort=False) if key in frame else ():
            if value != usual:
                some = (
                    ""
                    if len(rows) == len(frame)
                    else f" for {listing(rows['model'].unique(), 5)}"
                )
                notes.append(f"{sentence.format(value)}{some}.")
    if "best" in frame and frame["metric"].any() and not frame["metric"].all():
        notes.append(
            "A model of named variables competes for the best AIC in every set."
        )
    if "aic" in frame:
        for family in frame.loc[
            frame["r_squared"].notna() & (frame["n_aic"] == 0), "family"
        ].unique():
            notes.append(f"A {family} model has no AIC.")
    noted = frame[frame["note"] != ""] if "note" in frame else frame.iloc[:0]
    reasons = [
        f"{listing(rows['model'].unique(), 3)}{_where(rows, frame)}: {reason}."
        for reason, rows in noted.groupby(noted.get("note", []), sort=False)
    ]
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = ["Further models have gaps or remarks."]
    return notes + reasons


def _where(rows: pd.DataFrame, frame: pd.DataFrame) -> str:
    """The measures that a note is about, unless it is about all."""
    if len(rows) == frame["model"].isin(rows["model"]).sum():
        return ""
    keys = (
        ["dataset", *MEASURE]
        if frame["gold"].nunique() == 1
        else ["gold", "dataset", *MEASURE]
    )
    places = (
        " ".join(filter(None, place)) for place in rows[present(rows, *keys)].to_numpy()
    )
    return f" for {listing(dict.fromkeys(places), 2)}"


def formula_notes(frame: pd.DataFrame) -> list[str]:
    """The formula of each model whose name does not show it."""
    named = frame[["model", "formula"]].drop_duplicates().to_numpy()
    return [
        f"{name}: {formula}."
        for name, formula in named
        if not name.replace(" ", "").startswith(
            formula.replace(" ", "").removeprefix("gold~")
        )
    ]


def _alike(frame: pd.DataFrame) -> list[str]:
    """The columns in which a model without `clust` is the same for every metric that shares its k."""
    return [name for name in frame.columns if name != "metric"]


def repeats(frame: pd.DataFrame) -> pd.Series:
    """The rows that differ from an earlier one only in their metric."""
    return frame.duplicated(_alike(frame))


def _table(
    name: str,
    caption: str,
    frame: pd.DataFrame,
    rows: Sequence[str],
    columns: Sequence[Column],
    notes: Sequence[str] = (),
    label: str = "",
) -> Table:
    """Rows that several metrics share are printed once, for all of them."""
    shown = intervals(frame) if INTERVAL in columns else frame
    # Models of named variables have no set and no metric.
    rows = [name for name in rows if name not in MEASURE or frame[name].any()]
    table = long_table(
        name, caption, frame, rows, columns, shown=shown, notes=notes, label=label
    )
    metrics = frame.groupby(_alike(frame), dropna=False, sort=False)[
        "metric"
    ].transform(", ".join)
    # A blank would be read as the set of the row above.
    shown = shown.assign(metric=metrics).replace({"substitute_set": {"": "any"}})[
        ~repeats(frame)
    ]
    # The shared rows of a set come first, so that each metric's own rows stay together.
    sets = shown.groupby(
        present(frame, "gold", "dataset", "substitute_set"), sort=False
    ).ngroup()
    order = pd.DataFrame(
        {"set": sets, "metric": pd.factorize(shown["metric"])[0]}, shown.index
    )
    bold = BEST if any(column.bold for column in columns) else ""
    return replace(
        table, shown=shown.loc[order.sort_values(["set", "metric"]).index], bold=bold
    )


def overview(frame: pd.DataFrame) -> Table:
    """What `regress` prints."""
    columns = [
        *numbers(0, "n"),
        test_column(frame),
        p_column(),
        p_column("p_holm", "Holm p"),
    ]
    columns += [Column("r_squared", "R²", 2), Column("loo_r_squared", "LOO R²", 2)]
    if frame["aic"].notna().any():
        columns += [Column("n_aic", "n AIC", 0), AIC, Column("delta_aic", "ΔAIC", 1)]
    notes = ["LOO: left one out.", *model_notes(frame)]
    return _table("regressions", "Regressions", frame, _MODEL, columns, notes)


def fit(frame: pd.DataFrame) -> Table:
    kinds = {"r_squared": "plain", "adj_r_squared": "adj.", "loo_r_squared": "LOO"}
    columns = [
        p_column(group="overall test"),
        p_column("p_holm", "Holm", "overall test"),
    ]
    columns += [Column(key, label, 2, "R²") for key, label in kinds.items()]
    common = [
        Column("aicc", "AICc", 1),
        Column("bic", "BIC", 1),
        Column("delta_aic", "ΔAIC", 1, bold="best"),
    ]
    columns += [
        replace(column, group="common subset")
        for column in common + numbers(2, "weight")
    ]
    notes = [
        "The test and R² are on each model's own lemmas; LOO predicts each lemma from the others, and is "
        "negative where that does worse than the mean. The rest is on the common subset. ΔAIC and Akaike "
        "weights compare models of one response, and identical fits count once.",
        *model_notes(frame),
    ]
    return _table("models", "Fit of the regressions", frame, _MODEL, columns, notes)


def coefficients(frame: pd.DataFrame) -> Table:
    columns = [_ESTIMATE, _error_column(frame), Column("vif", "VIF", 1)]
    notes = [
        "VIF: the factor by which the other terms inflate the estimate's variance.",
        *model_notes(frame),
    ]
    return _table(
        "coefficients",
        "Coefficients of the regressions",
        frame,
        [*_MODEL, "term"],
        columns,
        notes,
    )


def slopes(frame: pd.DataFrame) -> Table:
    columns = [
        Column("poly", "poly", right=True),
        replace(_ESTIMATE, header="slope"),
        _error_column(frame),
        INTERVAL,
    ]
    caption = "The slope of clust at a low, the middle and a high poly"
    notes = model_notes(frame)
    if (frame["link"] != "identity").any():
        notes.append(
            "Where the family is not gaussian, the slope is that of the logit."
        )
    return _table("slopes", caption, frame, [*_MODEL, "level"], columns, notes, "slope")


def nested(frame: pd.DataFrame) -> Table:
    columns = [*numbers(0, "n", "df"), test_column(frame), p_column()]
    caption = "Tests between nested models, on the lemmas that they share"
    notes = model_notes(frame.assign(model=frame["larger"]))
    return _table(
        "nested",
        caption,
        frame,
        [*MEASURE, "smaller", "larger"],
        columns,
        notes,
        "nested",
    )


def residuals(frame: pd.DataFrame) -> Table:
    columns = [*numbers(2, "observed", "fitted", "residual", "leverage")]
    columns.append(Column("cooks_distance", "Cook's distance", 2))
    return _table(
        "residuals",
        "Residuals and influence by lemma",
        frame,
        [*_MODEL, "lemma"],
        columns,
    )


def exclusions(frame: pd.DataFrame) -> Table:
    places = present(frame, "gold", "dataset", "substitute_set")
    lost = (
        frame.groupby([*places, "metric", "model"], sort=False)["lemma"]
        .agg(tuple)
        .reset_index()
    )
    shown = lost.groupby([*places, "lemma"], sort=False, as_index=False).agg(
        metrics=("metric", lambda names: listing(names.unique())),
        models=("model", lambda names: listing(names.unique())),
    )
    shown = shown.assign(
        lost=shown["lemma"].map(len),
        lemmas=[listing(some, 40) for some in shown["lemma"]],
    )
    columns = [*text("models"), *numbers(0, "lost"), *text("lemmas")]
    caption = "The lemmas that each model costs the common subset"
    rows = ["substitute_set", "metrics"]
    return long_table(
        "exclusions", caption, frame, rows, columns, shown=shown, label="excluded"
    )

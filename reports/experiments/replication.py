"""Each figure that McCarthy, Apidianaki and Erk (2016) published, beside ours."""

from dataclasses import replace

import pandas as pd

from clusterability.analysis.correlations.correlation import summarize
from clusterability.data.files import PACKAGE
from clusterability.reports.render.table import (
    LEVELS,
    Column,
    Table,
    numbers,
    spread,
    text,
)
from clusterability.reports.results import Results
from clusterability.reports.tabular.paper import PLAIN, beside_plain, plain_note

_MEASURE = ["substitute_set", "metric"]
_KEYS = ["gold", *_MEASURE, "band", "model", "lemma"]
# The paper's tables: what names a row, what heads a group of columns, and each figure's digits.
SOURCES = {
    "7": (["gold", "metric"], "", {"rho": 3, "successes": 0, "trials": 0}),
    "8-9": ([*_MEASURE, "model"], "gold", {"aic": 1, "stars": 0}),
    "10": (["lemma"], "", {"k": 0, "VR": 2, "SEP": 2}),
    "12": (_MEASURE, "lemma", {"k": 0, "value": 3}),
    "A.1-A.5": ([*_MEASURE, "band"], "gold", {"n": 0, "rho": 3}),
}


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(PACKAGE / f"published/{name}.csv")


def _beside(source: str, paper: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    keys = [key for key in _KEYS if key in paper]
    long = paper.melt(keys, var_name="figure", value_name="published")
    mine = ours[list(paper)].melt(keys, var_name="figure", value_name="ours")
    return (
        long.merge(mine.astype(dict.fromkeys(keys, str)), how="left")
        .assign(table=source)
        .astype({"published": float, "ours": float})
    )


def _pair(results: Results, source: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One of the paper's tables, and ours with the same columns."""
    if source == "7":
        wide = published("mccarthy2016-table7")
        seven = pd.wide_to_long(
            wide, ["rho", "successes"], "metric", "gold", "_", r"\w+"
        )
        seven[["successes", "trials"]] = (
            seven["successes"].str.split("/", expand=True).astype(int)
        )
        return seven.reset_index(), summarize(results.correlations)
    if source == "8-9":
        stars = sum(results.glance["p_value"] < level for level in LEVELS)
        return published("mccarthy2016-tables8-9"), results.glance.assign(stars=stars)
    table = results.measurements[results.measurements["selected"]]
    if source == "10":
        ten = published("mccarthy2016-table10")[["lemma", "k", "VR", "SEP"]]
        lexsub = table[
            (table["substitute_set"] == "LEXSUB") & table["metric"].isin(["VR", "SEP"])
        ]
        lexsub = lexsub.pivot(
            index=["lemma", "k"], columns="metric", values="value"
        ).reset_index()
        return ten, lexsub.reindex(columns=ten.columns)
    if source == "12":
        return published("mccarthy2016-table12"), table
    return published("mccarthy2016-appendix"), results.correlations


def comparison(results: Results) -> pd.DataFrame:
    """One row per published figure: its `table`, what it is about, `published`, `ours` and `difference`."""
    parts = [_beside(source, *_pair(results, source)) for source in SOURCES]
    frame = pd.concat(parts, ignore_index=True).reindex(
        columns=["table", *_KEYS, "figure", "published", "ours"]
    )
    return frame.assign(difference=frame["ours"] - frame["published"])


def overview(frame: pd.DataFrame) -> Table:
    gaps = frame.assign(gap=frame["difference"].abs()).groupby(
        ["table", "figure"], sort=False
    )["gap"]
    shown = gaps.agg(
        figures="size", compared="count", median="median", largest="max"
    ).reset_index()
    columns = [*text("table", "figure"), *numbers(0, "figures", "compared")]
    columns += [
        Column(key, key, 3, "absolute difference") for key in ("median", "largest")
    ]
    caption = "Replication of McCarthy, Apidianaki and Erk (2016): how far our figures are from theirs."
    notes = [
        "The paper's gold standards are unrounded and cover 45 lemmas; its Table 10 prints 40, to "
        "two decimals."
    ]
    return Table("replication", caption, frame, columns, shown, notes, stub=2)


def details(results: Results, compared: pd.DataFrame, source: str) -> Table:
    """One of the paper's tables, figure by figure."""
    rows, by, figures = SOURCES[source]
    frame = compared[compared["table"] == source]
    labels = frame["figure"].replace({"rho": "ρ", "aic": "AIC", "value": ""})
    part = frame.assign(group=(frame[by] + " " + labels).str.strip() if by else labels)
    part = part.sort_values(by or "table", kind="stable", key=_as_they_come)
    shown, pairs = spread(
        part, rows, "group", [Column("published", "paper"), Column("ours", "ours")]
    )
    shown = shown.sort_values(rows[:2], kind="stable", key=_as_they_come)
    digits = dict(zip(part["group"], part["figure"].map(figures), strict=True))
    columns = text(*rows) + [
        replace(column, digits=int(digits[column.group])) for column in pairs
    ]
    notes = []
    if source == "7":
        plain = beside_plain(results)
        shown = shown.merge(plain[[*rows, PLAIN.key]], how="left")
        columns.insert(
            len(rows) + 2, replace(PLAIN, header="plain", group="ρ", dagger="")
        )
        notes.append(plain_note(plain))
    caption = f"Replication of the paper's {'Tables' if '-' in source else 'Table'} {source.replace('-', ' to ')}."
    return Table(
        "replication",
        caption,
        part.drop(columns="group"),
        columns,
        shown,
        notes,
        stub=len(rows),
    )


def _as_they_come(names: pd.Series) -> pd.Series:
    return pd.Series(pd.factorize(names)[0])

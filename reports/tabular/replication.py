"""Each figure that McCarthy, Apidianaki and Erk (2016) published, beside ours."""

from dataclasses import replace
from typing import NamedTuple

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
from clusterability.reports.studies.results import Results

from .paper import PLAIN, beside_plain, plain_note
from .shaping import MEASURE, present


class Source(NamedTuple):
    """One of the paper's tables."""

    rows: list[str]  # what names a row
    group: str  # what heads a group of columns
    digits: dict[str, int]  # by figure


SOURCES = {
    "7": Source(["gold", "metric"], "", {"rho": 3, "successes": 0, "trials": 0}),
    "8-9": Source([*MEASURE, "model"], "gold", {"aic": 1, "stars": 0}),
    "10": Source(["lemma"], "", {"k": 0, "VR": 2, "SEP": 2}),
    "12": Source(MEASURE, "lemma", {"k": 0, "value": 3}),
    "A.1-A.5": Source([*MEASURE, "band"], "gold", {"n": 0, "rho": 3}),
}
_KEYS = ["gold", *MEASURE, "band", "model", "lemma"]


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(PACKAGE / f"published/{name}.csv")


def comparison(results: Results) -> pd.DataFrame:
    """A row per published figure: its `table`, `published`, `ours`, `difference`."""
    parts = []
    for source in SOURCES:
        paper, ours = _theirs_and_ours(results, source)
        keys = present(paper, *_KEYS)
        theirs = paper.melt(keys, var_name="figure", value_name="published")
        mine = ours[list(paper)].melt(keys, var_name="figure", value_name="ours")
        both = theirs.merge(mine.astype(dict.fromkeys(keys, str)), how="left")
        parts.append(
            both.assign(table=source).astype({"published": float, "ours": float})
        )
    frame = pd.concat(parts, ignore_index=True)
    frame = frame.reindex(columns=["table", *_KEYS, "figure", "published", "ours"])
    return frame.assign(difference=frame["ours"] - frame["published"])


def overview(frame: pd.DataFrame) -> Table:
    gaps = (
        frame["difference"].abs().groupby([frame["table"], frame["figure"]], sort=False)
    )
    shown = gaps.agg(figures="size", compared="count", median="median", largest="max")
    columns = [*text("table", "figure"), *numbers(0, "figures", "compared")]
    for key in ("median", "largest"):
        columns.append(Column(key, key, 3, "absolute difference"))
    caption = (
        "Replication of McCarthy, Apidianaki and Erk (2016): how far our figures are "
        "from theirs."
    )
    notes = [
        "The paper's gold standards are unrounded and cover 45 lemmas; its Table 10 "
        "prints 40, to two decimals."
    ]
    return Table(
        "replication", caption, frame, columns, shown.reset_index(), notes, stub=2
    )


def details(results: Results, compared: pd.DataFrame, source: str) -> Table:
    """One of the paper's tables, figure by figure."""
    rows, group, digits = SOURCES[source]
    frame = compared[compared["table"] == source]
    labels = frame["figure"].replace({"rho": "ρ", "aic": "AIC", "value": ""})
    if group:
        labels = (frame[group] + " " + labels).str.strip()
    frame = frame.assign(group=labels).sort_values(
        group or "table", kind="stable", key=_as_they_come
    )
    pair = [Column("published", "paper"), Column("ours", "ours")]
    shown, pairs = spread(frame, rows, "group", pair)
    shown = shown.sort_values(rows[:2], kind="stable", key=_as_they_come)

    figure_of = dict(zip(frame["group"], frame["figure"], strict=True))
    columns = text(*rows)
    for column in pairs:
        columns.append(replace(column, digits=digits[figure_of[column.group]]))
    notes = []
    if source == "7":
        plain = beside_plain(results)
        shown = shown.merge(plain[[*rows, PLAIN.key]], how="left")
        columns.insert(
            len(rows) + 2, replace(PLAIN, header="plain", group="ρ", dagger="")
        )
        notes.append(plain_note(plain))
        notes.append(
            "Here alone, a success rests on the t test at any size, as in the paper."
        )
    noun = "Tables" if "-" in source else "Table"
    caption = f"Replication of the paper's {noun} {source.replace('-', ' to ')}."
    return Table(
        "replication",
        caption,
        frame.drop(columns="group"),
        columns,
        shown,
        notes,
        stub=len(rows),
    )


def _theirs_and_ours(
    results: Results, source: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One of the paper's tables, and ours with the same columns."""
    if source == "7":
        wide = published("mccarthy2016-table7")
        paper = pd.wide_to_long(
            wide, ["rho", "successes"], "metric", "gold", "_", r"\w+"
        )
        counts = paper["successes"].str.split("/", expand=True)
        paper[["successes", "trials"]] = counts.astype(int)
        trials = results.correlations
        return paper.reset_index(), summarize(trials.assign(p_value=trials["p_t"]))
    if source == "8-9":
        glance = results.fits.glance()
        stars = sum(glance["p_value"] < level for level in LEVELS)
        return published("mccarthy2016-tables8-9"), glance.assign(stars=stars)
    selected = results.measurements.query("selected")
    if source == "10":
        paper = published("mccarthy2016-table10")[["lemma", "k", "VR", "SEP"]]
        lexsub = selected.query(
            "substitute_set == 'LEXSUB' and metric in ['VR', 'SEP']"
        )
        wide = lexsub.pivot(index=["lemma", "k"], columns="metric", values="value")
        return paper, wide.reset_index().reindex(columns=paper.columns)
    if source == "12":
        return published("mccarthy2016-table12"), selected
    return published("mccarthy2016-appendix"), results.correlations


def _as_they_come(names: pd.Series) -> pd.Series:
    return pd.Series(pd.factorize(names)[0])

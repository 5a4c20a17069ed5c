"""Each figure that McCarthy, Apidianaki and Erk (2016) published, beside ours."""

from collections.abc import Iterator

import pandas as pd

from clusterability.analysis.correlations.correlation import summarize
from clusterability.data.io.files import PACKAGE
from clusterability.reports.render.table import STARS, Column, Table, numbers, spread, text
from clusterability.reports.study.results import Results

_MEASURE = ["substitute_set", "metric"]
_KEYS = ["gold", *_MEASURE, "band", "model", "lemma"]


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


def comparison(results: Results) -> pd.DataFrame:
    """One row per published figure: its `table`, what it is about, `published`, `ours` and `difference`."""
    table = results.inputs.measurements
    table = table[table["selected"]]
    seven = pd.wide_to_long(
        published("mccarthy2016-table7"), ["rho", "successes"], "metric", "gold", "_", r"\w+"
    )
    seven[["successes", "trials"]] = seven["successes"].str.split("/", expand=True).astype(int)
    ten = published("mccarthy2016-table10")[["lemma", "k", "VR", "SEP"]]
    lexsub = table[(table["substitute_set"] == "LEXSUB") & table["metric"].isin(["VR", "SEP"])]
    lexsub = lexsub.pivot(index=["lemma", "k"], columns="metric", values="value").reset_index()
    glance = results.glance.assign(stars=sum(results.glance["p_value"] < level for level in STARS))
    parts = [
        _beside("7", seven.reset_index(), summarize(results.correlations)),
        _beside("8-9", published("mccarthy2016-tables8-9"), glance),
        _beside("10", ten, lexsub.reindex(columns=ten.columns)),
        _beside("12", published("mccarthy2016-table12"), table),
        _beside("A.1-A.5", published("mccarthy2016-appendix"), results.correlations),
    ]
    frame = pd.concat(parts, ignore_index=True)[["table", *_KEYS, "figure", "published", "ours"]]
    return frame.assign(difference=frame["ours"] - frame["published"])


def replication_tables(results: Results) -> Iterator[Table]:
    frame = comparison(results)
    gaps = frame.assign(gap=frame["difference"].abs()).groupby(["table", "figure"], sort=False)["gap"]
    shown = gaps.agg(figures="size", compared="count", median="median", largest="max").reset_index()
    columns = [*text("table", "figure"), *numbers(0, "figures", "compared")]
    columns += [Column(key, key, 3, "absolute difference") for key in ("median", "largest")]
    caption = "Replication of McCarthy, Apidianaki and Erk (2016): how far our figures are from theirs."
    notes = [
        "The paper's gold standards are unrounded and cover 45 lemmas; its Table 10 prints 40, to "
        "two decimals."
    ]
    yield Table("replication", caption, frame, columns, shown, notes, stub=2)
    for source, rows, by, figures in (
        ("7", ["gold", "metric"], "", {"rho": 3, "successes": 0, "trials": 0}),
        ("8-9", [*_MEASURE, "model"], "gold", {"aic": 1, "stars": 0}),
        ("10", ["lemma"], "", {"k": 0, "VR": 2, "SEP": 2}),
        ("12", _MEASURE, "lemma", {"k": 0, "value": 3}),
        ("A.1-A.5", [*_MEASURE, "band"], "gold", {"n": 0, "rho": 3}),
    ):
        part = frame[frame["table"] == source]
        labels = part["figure"].replace({"rho": "ρ", "aic": "AIC", "value": ""})
        part = part.assign(group=(part[by] + " " + labels).str.strip() if by else labels)
        part = part.sort_values(by or "table", kind="stable", key=lambda names: pd.factorize(names)[0])
        shown, pairs = spread(part, rows, "group", [Column("published", "paper"), Column("ours", "ours")])
        digits = dict(zip(part["group"], part["figure"].map(figures), strict=True))
        columns = text(*rows) + [Column(c.key, c.header, int(digits[c.group]), c.group) for c in pairs]
        caption = f"Replication of Table{'s' * ('-' in source)} {source.replace('-', ' to ')}."
        name = f"replication-table{source.replace('.', '')}"
        yield Table(
            name,
            caption,
            part.drop(columns="group"),
            columns,
            shown.sort_values(rows[:2], kind="stable", key=lambda names: pd.factorize(names)[0]),
            stub=len(rows),
        )

"""Tables 1 to 4 of Purandare and Pedersen (2004) beside ours."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from clusterability.analysis.correlations.correlation import LEVEL
from clusterability.clustering.text.senses.methods import METHODS, PAPER_METHODS
from clusterability.data.files import AnyPath
from clusterability.reports.render.document import write_report
from clusterability.reports.render.report import Sections
from clusterability.reports.render.table import Column, Table, numbers, spread, text

from .discrimination_findings import (
    ARI,
    conclusions_table,
    link_table,
    means_table,
    summary,
)
from .discrimination_run import DRAWS, RANDOM, TEN, Experiment, experiment, published

_PRINTED = ["PB1", "SC1", "PB2", "SC2", "PB3", "SC3"]  # the paper's order
_WORD = Column("lemma", "word")
_ONE_CLUSTER = Column("majority", "one cluster", 1)
_POS = {"n": "N", "a": "A", "v": "V"}
_TIE = (
    1  # the paper's Table 2 follows from its Table 1 if gaps under one point are ties
)
_CONTEST_NOTES = {
    2: "Gaps under one point are ties.",
    3: "Gaps under one point are ties. The published SC rows contradict the paper's own Table 1.",
    4: "MAJ is a share of the tags, and so lower than the F of one cluster where usages have several.",
}
_BOLD = f"more usages right than one cluster has, by a one-sided paired t test at p < {LEVEL}"


def discrimination_tables(
    folder: AnyPath = "build/discrimination",
    *,
    embed: bool = False,
    store: bool = False,
    jobs: int = 1,
    force: bool = False,
) -> Path:
    """Write the 2004 paper's tables. `embed` also reruns BERT; `store` does so and keeps the scores."""
    found = experiment(embed=embed, store=store, jobs=jobs)
    wide = by_word(found)
    words = wide[wide["group"] == "senseval2"]
    sections: Sections = {
        "Findings": [means_table(found), conclusions_table(found), link_table(found)],
        "The paper's tables": [
            _table1(wide),
            _contest(
                2,
                "features",
                "Bigrams against co-occurrences",
                bigrams_against_cooccurrences(words),
            ),
            _contest(
                3,
                "algorithms",
                "Repeated bisections against UPGMA",
                bisections_against_upgma(words),
            ),
            _contest(
                4,
                "majority",
                "Methods that beat the majority sense",
                above_majority(words),
            ),
        ],
        "Word by word": [_baselines(wide), _ten_clusters(wide), *_comparisons(wide)],
    }
    return write_report(
        "Word sense discrimination", summary(found), sections, folder, force=force
    )


def by_word(found: Experiment) -> pd.DataFrame:
    """A row per word in the paper's order: each method's F, its `ari_` and its `p_` against one cluster."""
    scores = found.scores.set_index(["lemma", "method"]).unstack()
    methods = [*_PRINTED, "BERT", RANDOM, *(name + TEN for name in _PRINTED)]
    parts = [
        scores["f"][methods],
        scores["majority"][[RANDOM]].set_axis(["majority"], axis=1),
        scores["p_value"][methods].drop(columns=RANDOM).add_prefix("p_"),
        scores["ari"][methods].add_prefix("ari_"),
        scores["clusters"][["BERT"]].add_prefix("clusters_"),
    ]
    wide = found.words.join(pd.concat(parts, axis=1), on="lemma")
    return published(1)[["lemma"]].merge(wide, validate="1:1")


def _f_and_ari(methods: Iterable[str]) -> Iterator[Column]:
    for name in methods:
        group = name.removesuffix(TEN)
        yield Column(name, "F", 1, group, bold=f"bold_{name}")
        yield Column(f"ari_{name}", "ARI", 2, group)


def _scores(
    name: str, caption: str, wide: pd.DataFrame, columns: Sequence[Column], *notes: str
) -> Table:
    """A table of words whose CSV also has the p-values behind its bold type."""
    tested = [column.key for column in columns if f"p_{column.key}" in wide]
    frame = wide[[*(column.key for column in columns), *(f"p_{key}" for key in tested)]]
    shown = wide.assign(**{f"bold_{key}": wide[f"p_{key}"] < LEVEL for key in tested})
    return Table(name, caption, frame, columns, shown, [*notes, ARI], bold=_BOLD)


def _table1(wide: pd.DataFrame) -> Table:
    columns = [
        _WORD,
        *numbers(0, "TRN", "TST", "S"),
        *numbers(1, "MAJ"),
        _ONE_CLUSTER,
        *_f_and_ari(_PRINTED),
    ]
    table = _scores(
        "table1-scores",
        "F-measures with seven clusters, in percent.",
        wide,
        columns,
        "TRN and TST count training and test usages, and S senses. MAJ is the commonest sense's share of "
        "the tags, and the F of one cluster is its share of the usages.",
    )
    return replace(table, frame=wide, number="1")


def _baselines(wide: pd.DataFrame) -> Table:
    bert = [*_f_and_ari(["BERT"]), Column("clusters_BERT", "clusters", 0, "BERT")]
    columns = [
        _WORD,
        *numbers(0, "S"),
        *numbers(1, "MAJ"),
        _ONE_CLUSTER,
        *bert,
        *_f_and_ari([RANDOM]),
    ]
    random = f"The random baseline is the mean of {DRAWS} draws of seven clusters."
    return _scores(
        "baselines", "F-measures of BERT and the baselines.", wide, columns, random
    )


def _ten_clusters(wide: pd.DataFrame) -> Table:
    columns = [_WORD, _ONE_CLUSTER, *_f_and_ari(name + TEN for name in _PRINTED)]
    return _scores(
        "ten-clusters", "F-measures with ten clusters, in percent.", wide, columns
    )


def _comparisons(wide: pd.DataFrame) -> Iterator[Table]:
    both = wide.merge(
        published(1).drop(columns="group"), on="lemma", suffixes=("", "_published")
    )
    columns = [_WORD]
    for key, digits in {"TRN": 0, "TST": 0, "S": 0, "MAJ": 2}.items():
        columns += [
            Column(key, "ours", digits, key),
            Column(f"{key}_published", "paper", digits, key),
        ]
    frame = both[[column.key for column in columns]]
    yield Table(
        "replication-counts", "Table 1's counts, ours and the paper's.", frame, columns
    )
    for order, methods in {
        "first-order": PAPER_METHODS[:3],
        "second-order": PAPER_METHODS[3:],
    }.items():
        columns = [_WORD, _ONE_CLUSTER]
        for name in methods:
            columns += [
                *_f_and_ari([name]),
                Column(f"{name}_published", "paper", 1, name),
            ]
        yield _scores(
            f"replication-{order}",
            f"Table 1's {order} scores, ours and the paper's.",
            both,
            columns,
        )


def _tally(words: pd.DataFrame, chosen: pd.Series) -> dict[str, int]:
    return {
        label: int((chosen & words["lemma"].str.endswith(f".{pos}")).sum())
        for pos, label in _POS.items()
    }


def _pairs(
    words: pd.DataFrame, names: tuple[str, str], *methods: tuple[str, str]
) -> pd.DataFrame:
    rows = []
    for first, second in methods:
        gap = words[first] - words[second]
        for sign, chosen in (
            (">", gap >= _TIE),
            ("<", gap <= -_TIE),
            ("=", gap.abs() < _TIE),
        ):
            rows.append(
                {
                    "order": first[:2],
                    "outcome": sign.join(names),
                    **_tally(words, chosen),
                }
            )
    return pd.DataFrame(rows)


def bigrams_against_cooccurrences(words: pd.DataFrame) -> pd.DataFrame:
    return _pairs(words, ("bigram", "co-occur"), ("PB3", "PB1"), ("SC3", "SC1"))


def bisections_against_upgma(words: pd.DataFrame) -> pd.DataFrame:
    return _pairs(words, ("rbr", "upgma"), ("PB2", "PB1"), ("SC1", "SC2"))


def above_majority(words: pd.DataFrame) -> pd.DataFrame:
    methods = [name for name in METHODS if name in words]
    table = pd.DataFrame(
        {"outcome": f"{m}>MAJ", **_tally(words, words[m] > words["MAJ"] + 1e-9)}
        for m in methods
    )
    table["TOTAL"] = table[list(_POS.values())].sum(axis=1)
    return table.sort_values("TOTAL", ascending=False, kind="stable")


def _contest(number: int, name: str, caption: str, ours: pd.DataFrame) -> Table:
    keys = [key for key in ("order", "outcome") if key in ours]
    frame = pd.concat(
        [ours.assign(source="ours"), published(number).assign(source="published")]
    )
    shown, columns = spread(frame, keys, "source", numbers(0, *ours.columns.drop(keys)))
    shown["outcome"] = shown["outcome"].str.replace("[<>=]", r" \g<0> ", regex=True)
    notes = [
        "N, A and V count the nouns, adjectives and verbs among the 24 SENSEVAL-2 words."
    ]
    notes.append(_CONTEST_NOTES[number])
    columns = text(*keys) + columns
    return Table(
        f"table{number}-{name}",
        f"{caption}.",
        frame,
        columns,
        shown,
        notes,
        len(keys),
        str(number),
    )

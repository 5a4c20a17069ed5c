"""Tables 1 to 4 of Purandare and Pedersen (2004) beside ours, and their link with clusterability."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.analysis.alignment import align
from clusterability.analysis.correlations.correlation import LEVEL, holm, rank_test
from clusterability.analysis.scoring import scores_as_gold
from clusterability.clustering.senses.methods import METHODS, PAPER_METHODS
from clusterability.data.errors import quietly
from clusterability.data.io.files import PACKAGE, AnyPath
from clusterability.reports.render.document import Sections, write_report
from clusterability.reports.render.table import (
    BOOTSTRAP,
    INTERVAL,
    Column,
    Table,
    intervals,
    numbers,
    p_column,
    spread,
    text,
)

from .discrimination_run import DRAWS, RANDOM, Experiment, experiment

_PRINTED = ["PB1", "SC1", "PB2", "SC2", "PB3", "SC3"]  # the paper's order
_GROUPS = {"senseval2": "24 words", "line-hard-serve": "Line, Hard, Serve", "mixed": "mixed pairs"}
_WORD = Column("lemma", "word")
_POS = {"n": "N", "a": "A", "v": "V"}
_TIE = 1  # the paper's Table 2 follows from its Table 1 if gaps under one point are ties


def published(number: int) -> pd.DataFrame:
    return pd.read_csv(PACKAGE / f"published/purandare2004-table{number}.csv").rename(
        columns={"word": "lemma"}
    )


def discrimination_tables(
    folder: AnyPath = "build/discrimination", *, embed: bool = False, store: bool = False, jobs: int = 1
) -> Path:
    """Write the 2004 paper's tables. `embed` also reruns BERT; `store` does so and keeps the scores."""
    found = experiment(embed=embed, store=store, jobs=jobs)
    wide = by_word(found)
    words = wide[wide["group"] == "senseval2"]
    table1, baselines = _scores(wide)
    sections: Sections = {
        "Results": [
            table1,
            _contest(2, "features", "Bigrams against co-occurrences", bigrams_against_cooccurrences(words)),
            _contest(3, "algorithms", "Repeated bisections against UPGMA", bisections_against_upgma(words)),
            _contest(4, "majority", "Methods that beat the majority sense", above_majority(words)),
        ],
        "Beside the paper": [baselines, *_comparisons(found, wide)],
        "Clusterability and discrimination": [_link(found)],
    }
    model = found.model
    summary = (
        "Tables are numbered as in Purandare and Pedersen (2004); numbers with S go beyond that "
        "paper. BERT is "
        f"{model['model']}, revision {model['revision'][:10]}, layer {model['layer']}."
    )
    return write_report("Word sense discrimination", summary, sections, folder)


def by_word(found: Experiment) -> pd.DataFrame:
    """Table 1: a row per word in the paper's order, with each method's `f` and its p against the majority."""
    scores = found.scores.pivot(index="lemma", columns="method")
    wide = found.words.join(scores["f"][[*_PRINTED, "BERT", RANDOM]], on="lemma")
    wide = wide.join(scores["majority"][RANDOM].rename("majority"), on="lemma")
    wide = wide.join(scores["p_value"][[*_PRINTED, "BERT"]].add_prefix("p_"), on="lemma")
    return published(1)[["lemma"]].merge(wide, validate="1:1")


def _scores(wide: pd.DataFrame) -> tuple[Table, Table]:
    """Table 1, and the same words with BERT and the baselines."""
    shown = wide.assign(**{f"bold_{name}": wide[f"p_{name}"] < LEVEL for name in METHODS})
    *six, bert = (Column(name, name, 1, bold=f"bold_{name}") for name in [*_PRINTED, "BERT"])
    both = (
        "MAJ is the commonest sense's share of the tags. Bold marks more usages right than the majority "
        f"sense has, by a one-sided paired t test at p < {LEVEL}."
    )
    columns = [_WORD, *numbers(0, "TRN", "TST", "S"), *six, *numbers(1, "MAJ")]
    notes = ["TRN and TST count training and test usages, and S senses.", both]
    first = Table("table1-scores", "F-measures, in percent.", wide, columns, shown, notes, number="1")
    columns = [_WORD, bert, *numbers(1, "MAJ"), Column("majority", "one cluster", 1), *numbers(1, RANDOM)]
    notes = [both, f"The random baseline is the mean of {DRAWS} draws of seven clusters."]
    frame = wide[[*(column.key for column in columns), "p_BERT"]]
    return first, Table("baselines", "F-measures of BERT and the baselines.", frame, columns, shown, notes)


def _tally(words: pd.DataFrame, chosen: pd.Series) -> dict[str, int]:
    return {
        label: int((chosen & words["lemma"].str.endswith(f".{pos}")).sum()) for pos, label in _POS.items()
    }


def _pairs(words: pd.DataFrame, names: tuple[str, str], *methods: tuple[str, str]) -> pd.DataFrame:
    rows = []
    for first, second in methods:
        gap = words[first] - words[second]
        for sign, chosen in ((">", gap >= _TIE), ("<", gap <= -_TIE), ("=", gap.abs() < _TIE)):
            rows.append({"order": first[:2], "outcome": sign.join(names), **_tally(words, chosen)})
    return pd.DataFrame(rows)


def bigrams_against_cooccurrences(words: pd.DataFrame) -> pd.DataFrame:
    return _pairs(words, ("bigram", "co-occur"), ("PB3", "PB1"), ("SC3", "SC1"))


def bisections_against_upgma(words: pd.DataFrame) -> pd.DataFrame:
    return _pairs(words, ("rbr", "upgma"), ("PB2", "PB1"), ("SC1", "SC2"))


def above_majority(words: pd.DataFrame) -> pd.DataFrame:
    methods = [name for name in METHODS if name in words]
    table = pd.DataFrame(
        {"outcome": f"{m}>MAJ", **_tally(words, words[m] > words["MAJ"] + 1e-9)} for m in methods
    )
    table["TOTAL"] = table[list(_POS.values())].sum(axis=1)
    return table.sort_values("TOTAL", ascending=False, kind="stable")


def _contest(number: int, name: str, caption: str, ours: pd.DataFrame) -> Table:
    keys = [key for key in ("order", "outcome") if key in ours]
    frame = pd.concat([ours.assign(source="ours"), published(number).assign(source="published")])
    shown, columns = spread(frame, keys, "source", numbers(0, *ours.columns.drop(keys)))
    shown["outcome"] = shown["outcome"].str.replace("[<>=]", r" \g<0> ", regex=True)
    notes = ["N, A and V count the nouns, adjectives and verbs among the 24 SENSEVAL-2 words."]
    notes += ["Gaps under one point are ties."] * (number < 4)
    notes += ["The published SC rows contradict the paper's own Table 1."] * (number == 3)
    columns = text(*keys) + columns
    return Table(f"table{number}-{name}", f"{caption}.", frame, columns, shown, notes, len(keys), str(number))


def means(found: Experiment) -> pd.DataFrame:
    """Per group of words and method: our mean `f` and `f_strict`, and the `published` mean."""
    scores = found.scores.merge(found.words)
    baselines = scores[scores["method"] == RANDOM]
    scores = pd.concat(
        [
            scores,
            baselines.assign(method="one cluster", f=baselines["majority"], f_strict=baselines["majority"]),
            baselines.assign(method="MAJ", f=baselines["MAJ"], f_strict=np.nan),
        ]
    )
    table = scores.groupby(["group", "method"])[["f", "f_strict"]].mean()
    table["published"] = published(1).groupby("group")[[*PAPER_METHODS, "MAJ"]].mean().stack()
    rows = pd.MultiIndex.from_product(
        [_GROUPS, [*METHODS, "MAJ", "one cluster", RANDOM]], names=table.index.names
    )
    return table.assign(difference=table["f"] - table["published"]).reindex(rows).reset_index()


def _comparisons(found: Experiment, wide: pd.DataFrame) -> Iterator[Table]:
    frame = means(found)
    each = [Column("f", "F", 1), Column("f_strict", "strict", 1), Column("published", "paper", 1)]
    shown, columns = spread(frame.replace({"group": _GROUPS}), ["method"], "group", each)
    notes = [
        "Strict F counts every kept cluster in the precision, as the paper's text says; its scorer, and F, "
        "count those that were given a sense. The paper's split of Line, Hard and Serve is not published."
    ]
    yield Table(
        "means", "Mean F-measures, ours and the paper's.", frame, text("method") + columns, shown, notes
    )
    both = wide.merge(published(1).drop(columns="group"), on="lemma", suffixes=("", "_published"))
    parts = {
        "counts": ["TRN", "TST", "S", "MAJ"],
        "first-order": PAPER_METHODS[:3],
        "second-order": PAPER_METHODS[3:],
    }
    for name, keys in parts.items():
        columns = [
            Column(key + suffix, header, 2 * (key in METHODS or key == "MAJ"), key)
            for key in keys
            for suffix, header in (("", "ours"), ("_published", "paper"))
        ]
        frame, caption = (
            both[["lemma", *(c.key for c in columns)]],
            f"Table 1's {name}{' scores' * (name != 'counts')}, ours and the paper's.",
        )
        yield Table(f"replication-{name}", caption, frame, [_WORD, *columns])


def link(found: Experiment) -> pd.DataFrame:
    """Per method and metric: rho between a word's clusterability and its F, controlling for the majority."""
    with quietly():
        aligned = align(found.measurements, scores_as_gold(found.scores))
    scores, rows = found.scores.set_index(["method", "lemma"]).sort_index(), []
    for (method, metric), values in aligned.measures.items():
        data = values.assign(f=aligned.gold[f"f_{method}"]).join(
            scores.loc[method, ["majority", "featureless"]]
        )
        others = {"plain_rho": [], "rho_featureless": ["featureless"]}
        rhos = {name: rank_test(data[["clust", "f", *control]], 0)["rho"] for name, control in others.items()}
        rows.append(
            {"method": method, "metric": metric, **rhos, **rank_test(data[["clust", "f", "majority"]], 0)}
        )
    table = pd.DataFrame(rows).sort_values(["metric", "method"], ascending=[False, True], ignore_index=True)
    return table.assign(p_holm=holm(table["p_value"]))


def _link(found: Experiment) -> Table:
    frame, group = link(found), "given the majority baseline"
    columns = [
        *text("metric", "method"),
        Column("plain_rho", "plain ρ", 2),
        Column("rho", "ρ", 2, group, "p_value"),
    ]
    columns += [replace(INTERVAL, group=group), p_column("p_holm", "Holm p", group)]
    columns += [Column("rho_featureless", "ρ given empty", 2)]
    caption = (
        "Are more clusterable words easier to discriminate? Spearman's ρ between the clusterability of a "
        f"method's context vectors and its F, over {frame['n'].max()} words."
    )
    notes = [
        "The last column controls instead for the share of contexts with no feature: their identical "
        "vectors make a word look clusterable. Holm's adjustment is over all rows.",
        BOOTSTRAP,
    ]
    return Table("clusterability", caption, frame, columns, intervals(frame), notes, stub=2)

"""What the 2004 experiment shows: mean scores, the paper's conclusions, and the link with clusterability."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from scipy import stats

from clusterability.analysis.correlations.correlation import holm, rank_test
from clusterability.analysis.correlations.ranks import BOOTSTRAPS
from clusterability.clustering.text.senses.methods import METHODS, PAPER_METHODS
from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    Table,
    bootstrap_note,
    intervals,
    numbers,
    p_column,
    text,
)

from .discrimination_run import (
    GROUPS,
    ONE_SENSE,
    RANDOM,
    SILHOUETTE,
    TEN,
    Experiment,
    published,
)

ARI = "ARI is the adjusted Rand index, which is 0 by chance and for one cluster."
ONE_CLUSTER = "one cluster"
_FIRST, _SECOND = PAPER_METHODS[:3], PAPER_METHODS[3:]
_FEWEST_FOR_AN_INTERVAL = 5


class Claim(NamedTuple):
    """The paper finds that on a group of words some methods have a higher mean F than others."""

    group: str
    claim: str
    better: Sequence[str]
    worse: Sequence[str]


CLAIMS = [
    Claim("senseval2", "bigrams beat co-occurrences (SC)", ["SC3"], ["SC1"]),
    Claim("senseval2", "bisections beat UPGMA (PB)", ["PB2"], ["PB1"]),
    Claim("senseval2", "bisections beat UPGMA (SC)", ["SC1"], ["SC2"]),
    Claim("senseval2", "second order beats first", _SECOND, _FIRST),
    Claim("line-hard-serve", "first order beats second", _FIRST, _SECOND),
    Claim("line-hard-serve", "UPGMA beats bisections", ["PB1", "SC2"], ["PB2", "SC1"]),
    Claim("mixed", "second order beats first", _SECOND, _FIRST),
    Claim("mixed", "the six beat the majority sense", PAPER_METHODS, [ONE_CLUSTER]),
]


def _with_baselines(found: Experiment) -> pd.DataFrame:
    """Our scores beside the `published` F. One cluster and the paper's MAJ have rows, like methods."""
    scores = found.scores.merge(found.words)
    words = scores.loc[
        scores["method"] == RANDOM, ["lemma", "group", "majority", "MAJ"]
    ]
    one = words.assign(
        method=ONE_CLUSTER,
        f=words["majority"],
        f_strict=words["majority"],
        ari=0,
        clusters=1,
    )
    scores = pd.concat([scores, one, words.assign(method="MAJ", f=words["MAJ"])])
    paper = published(1).melt("lemma", [*PAPER_METHODS, "MAJ"], "method", "published")
    return scores.merge(paper, how="left")


def means(found: Experiment) -> pd.DataFrame:
    """Per group of words and method: our mean scores, the `published` F, and their `r` over the 24 words."""
    scores, keys = _with_baselines(found), ["group", "method"]
    table = scores.groupby(keys)[
        ["f", "f_strict", "published", "ari", "majority", "clusters"]
    ].mean()
    table.insert(3, "difference", table["f"] - table["published"])
    compared = scores[
        (scores["group"] == "senseval2") & scores["method"].isin(PAPER_METHODS)
    ]
    table["r"] = compared.groupby(keys).apply(
        lambda words: words["f"].corr(words["published"])
    )
    ten = table[["f", "ari"]].rename(
        lambda name: name.removesuffix(TEN), level="method"
    )
    table = table.join(
        ten[table.index.get_level_values("method").str.endswith(TEN)].add_suffix("_ten")
    )
    rows = pd.MultiIndex.from_product(
        [GROUPS, [*METHODS, SILHOUETTE, "MAJ", ONE_CLUSTER, RANDOM]], names=keys
    )
    return table.reindex(rows).reset_index()


def means_table(found: Experiment) -> Table:
    frame = means(found)
    columns = [
        *text("group", "method"),
        Column("f", "F", 1),
        Column("ari", "ARI", 2),
        Column("f_strict", "strict F", 1),
        Column("f_ten", "F", 1, "ten clusters"),
        Column("ari_ten", "ARI", 2, "ten clusters"),
        Column("published", "F", 1, "paper"),
        Column("r", "r", 2, "paper"),
    ]
    notes = [
        "The six methods make seven clusters, and BERT chooses the number.",
        ARI,
        "Strict F counts every kept cluster in the precision, as the paper's text says; its scorer, and F, "
        "count those that were given a sense. r is Pearson's, over the words, between our F and the paper's. "
        "The paper's split of Line, Hard and Serve is not published.",
    ]
    shown = frame.replace({"group": GROUPS})
    return Table(
        "means",
        "Mean F-measures, ours and the paper's.",
        frame,
        columns,
        shown,
        notes,
        stub=2,
    )


def conclusions(found: Experiment) -> pd.DataFrame:
    """Each of the paper's claims as a mean difference: `published`, in our `f` and in our `ari`."""
    scores, rows = _with_baselines(found), []
    scores["published"] = scores["published"].mask(
        scores["method"] == ONE_CLUSTER, scores["MAJ"]
    )
    for group, claim, better, worse in CLAIMS:
        words = scores[scores["group"] == group]
        high, low = (
            words[words["method"].isin(methods)]
            .groupby("lemma")[["published", "f", "ari"]]
            .mean()
            for methods in (better, worse)
        )
        gains = high - low
        row = {
            "group": group,
            "claim": claim,
            "n": len(gains),
            **gains.mean().to_dict(),
        }
        row["words"] = (gains["f"] > 0).sum()
        if len(gains) >= _FEWEST_FOR_AN_INTERVAL:
            row["conf_low"], row["conf_high"] = stats.ttest_1samp(
                gains["f"], 0
            ).confidence_interval()
        rows.append(row)
    return pd.DataFrame(rows)


def conclusions_table(found: Experiment) -> Table:
    frame = conclusions(found)
    columns = [
        *text("group", "claim"),
        Column("published", "paper", 1, "gain in F"),
        Column("f", "ours", 1, "gain in F"),
        replace(INTERVAL, group="gain in F"),
        *numbers(0, "words"),
        Column("ari", "gain in ARI", 2),
    ]
    notes = [
        "Gains are means over the words, with paired t intervals; three words are too few for one. The "
        "column of words counts those on which our gain in F is positive.",
        "The paper's gain over the majority sense is over MAJ, and ours over one cluster, which is higher.",
        ARI,
    ]
    shown = intervals(frame.replace({"group": GROUPS}))
    return Table(
        "conclusions",
        "The paper's conclusions, recomputed.",
        frame,
        columns,
        shown,
        notes,
        stub=2,
    )


def link(found: Experiment) -> pd.DataFrame:
    """Per method and metric: rho between a word's clusterability and its F, controlling for the majority."""
    measured = found.measurements.rename(columns={"substitute_set": "method"})[
        ["lemma", "method", "metric", "value"]
    ]
    others = {
        "plain_rho": ["f"],
        "rho_featureless": ["f", "featureless"],
        "rho_ari": ["ari"],
    }
    rows = []
    for (method, metric), words in (
        measured.merge(found.scores)
        .dropna(subset="value")
        .groupby(["method", "metric"])
    ):
        words = words.sort_values("lemma")
        rhos = {
            name: rank_test(words[["value", *keys]], 0)["rho"]
            for name, keys in others.items()
        }
        rows.append(
            {
                "method": method,
                "metric": metric,
                **rhos,
                **rank_test(words[["value", "f", "majority"]], 0),
            }
        )
    table = pd.DataFrame(rows).sort_values(
        ["metric", "method"], ascending=[False, True], ignore_index=True
    )
    return table.assign(p_holm=holm(table["p_value"]))


def link_table(found: Experiment) -> Table:
    frame, group = link(found), "F, given one cluster's"
    columns = [
        *text("metric", "method"),
        Column("plain_rho", "F", 2),
        Column("rho", "ρ", 2, group, "p_value"),
        replace(INTERVAL, group=group),
        p_column("p_holm", "Holm p", group),
        Column("rho_featureless", "F, given empty", 2),
        Column("rho_ari", "ARI", 2),
    ]
    caption = (
        "Are more clusterable words easier to discriminate? Spearman's ρ between the clusterability of a "
        f"method's context vectors and its scores, over {frame['n'].max()} words."
    )
    notes = [
        "Empty is the share of contexts with no feature: their identical vectors make a word look "
        "clusterable. Holm's adjustment is over all rows.",
        bootstrap_note(BOOTSTRAPS),
    ]
    return Table(
        "clusterability", caption, frame, columns, intervals(frame), notes, stub=2
    )


def summary(found: Experiment) -> str:
    """The report's opening paragraphs."""
    words = means(found).query("group == 'senseval2'").set_index("method")
    six, bert, model = words.loc[list(PAPER_METHODS)], words.loc["BERT"], found.model
    alone = found.scores.loc[found.scores["method"] == ONE_SENSE, "clusters"]
    return (
        f"On the 24 SENSEVAL-2 words, the six methods have mean F-measures from {six['f'].min():.1f} to "
        f"{six['f'].max():.1f}, where the paper has {six['published'].min():.1f} to "
        f"{six['published'].max():.1f}. One cluster scores {bert['majority']:.1f}, and their adjusted Rand "
        f"index is at most {six['ari'].max():.2f}.\n"
        f"BERT scores {bert['f']:.1f}, with an index of {bert['ari']:.2f}. Given only the usages of a word's "
        f"commonest sense, it finds one cluster for {(alone == 1).sum()} of {len(alone)} words. It is "
        f"{model['model']}, revision {str(model['revision'])[:10]}, at layer {model['layer']}.\n"
        "Tables are numbered as in Purandare and Pedersen (2004); numbers with S go beyond that paper."
    )

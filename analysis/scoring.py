"""Scores of clusters against sense tags, as in Purandare and Pedersen (2004)."""

from collections.abc import Hashable, Iterator
from math import nan

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.stats import ttest_1samp
from sklearn.metrics import adjusted_rand_score

from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.tables.frames import require_columns

SMALLEST_PERCENT = 2
_USAGE = ["lemma", "instance"]


def score(
    clusters: pd.DataFrame, senses: pd.DataFrame, *, test: bool = False
) -> pd.DataFrame:
    """Score clusters of usages against their sense tags.

    Clusters with under 2% of a lemma's clustered usages are discarded. The rest get one
    sense each, in the way that gives the most hits. A tagged usage that a method left
    unanswered counts as a miss. To score a sample of usages, pass only their tags.

    Parameters
    ----------
    clusters : DataFrame
        `lemma`, `instance`, `method` and `cluster`, as from `clustering.discriminate`.
    senses : DataFrame
        `lemma`, `instance` and `sense`, as from `data.read_senses`. A usage with
        several tags gets the one that is most frequent in its lemma.
    test : bool
        Add `p_value`.

    Returns
    -------
    DataFrame
        A row for each `lemma` and `method` with any answer. Rates are in percent.

        - `n`, `senses`: the lemma's tagged usages, and their senses.
        - `precision`: hits over the usages in clusters that got a sense.
        - `recall`: hits over all `n` usages.
        - `f`: the harmonic mean of precision and recall.
        - `f_strict`: the same, with precision over all clusters that were kept.
        - `majority`: the score of a single cluster. An `f` below it found little.
        - `ari`: the adjusted Rand index of all clusters, with each unanswered usage as
          a cluster of its own. It is 0 by chance and 1 for the tags' own partition,
          and empty where both are the same trivial partition.
        - `clusters`: their number.
        - `p_value`: of a one-sided paired t test of each usage's correctness against
          that of the majority sense.

    References
    ----------
    Purandare and Pedersen (2004). Word sense discrimination by clustering contexts in
    vector and similarity spaces. CoNLL.

    Examples
    --------
    >>> key = pd.DataFrame({"instance": range(10), "sense": list("aaaaabbbbb")})
    >>> key["lemma"] = "crane"
    >>> answers = key.loc[[0, 5], ["lemma", "instance"]]
    >>> answers = answers.assign(method="mine", cluster=[1, 2])
    >>> score(answers, key)[["n", "precision", "recall", "f"]].round(1)
        n  precision  recall     f
    0  10      100.0    20.0  33.3
    """
    rows = []
    for (lemma, method), answers, tags in _tagged_answers(clusters, senses):
        n = len(tags)
        kept = _in_large_clusters(answers)
        predicted = answers["cluster"].map(_assign_senses(kept)).dropna()
        is_hit = predicted.reindex(tags.index).astype(object) == tags
        is_majority = tags == tags.mode()[0]
        hits = is_hit.sum()
        row = {
            "lemma": lemma,
            "method": method,
            "n": n,
            "senses": tags.nunique(),
            "precision": 100 * hits / len(predicted) if len(predicted) else nan,
            "recall": 100 * hits / n,
            "f": 200 * hits / (len(predicted) + n),
            "f_strict": 200 * hits / (len(kept) + n),
            "majority": 100 * is_majority.mean(),
            "ari": _adjusted_rand_index(answers["cluster"], tags),
            "clusters": answers["cluster"].nunique(),
        }
        if test:
            row["p_value"] = _p_of_gain(is_hit.astype(int) - is_majority)
        rows.append(row)
    return pd.DataFrame(rows)


def _tagged_answers(
    clusters: pd.DataFrame, senses: pd.DataFrame
) -> Iterator[tuple[tuple[Hashable, ...], pd.DataFrame, pd.Series]]:
    """For each lemma and method: its answers, and all the lemma's tags, by instance."""
    keys = [*_USAGE, "method"]
    clusters = require_columns(clusters, keys, "The clusters table", "cluster")
    clusters = clusters[[*keys, "cluster"]].dropna().drop_duplicates()
    repeated = clusters[clusters.duplicated(keys)]
    if len(repeated):
        lemma, instance, method, _ = repeated.iloc[0]
        raise ClusterabilityError(
            f"{method} puts the usage {instance} of {lemma} in two clusters. Keep one."
        )
    tags = _commonest_tags(senses)
    answers = clusters.merge(tags, on=_USAGE, how="left")
    is_untagged = answers["sense"].isna()
    if is_untagged.all():
        raise ClusterabilityError(
            "No clustered usage has a sense tag, so there is nothing to score."
        )
    if is_untagged.any():
        untagged = answers[is_untagged].drop_duplicates(_USAGE)
        warn(f"The scores leave out {count(len(untagged), 'usage')} with no sense tag.")
    answers = answers[~is_untagged].set_index("instance")
    unanswered = sorted(set(tags["lemma"]) - set(answers["lemma"]))
    if unanswered:
        warn(f"Tagged but not clustered, and so not scored: {listing(unanswered)}.")
    tags_by_lemma = tags.set_index("instance").groupby("lemma")["sense"]
    for key, rows in answers.groupby(["lemma", "method"], sort=False):
        yield key, rows, tags_by_lemma.get_group(key[0])


def _commonest_tags(senses: pd.DataFrame) -> pd.DataFrame:
    """Each usage with the one of its tags that is most frequent in its lemma."""
    columns = [*_USAGE, "sense"]
    tags = require_columns(senses, columns, "The senses table")[columns]
    tags = tags.drop_duplicates()
    tags["frequency"] = tags.groupby(["lemma", "sense"])["sense"].transform("size")
    tags = tags.sort_values(["frequency", "sense"], ascending=[False, True])
    return tags.drop_duplicates(_USAGE)


def _in_large_clusters(answers: pd.DataFrame) -> pd.DataFrame:
    sizes = answers.groupby("cluster")["cluster"].transform("size")
    return answers[100 * sizes >= SMALLEST_PERCENT * len(answers)]


def _assign_senses(answers: pd.DataFrame) -> dict[Hashable, str]:
    """The one-to-one assignment of senses to clusters that gives the most hits."""
    table = answers.groupby(["cluster", "sense"]).size().unstack(fill_value=0)
    hits = table.to_numpy()
    # Among equal hits the smaller clusters win, and no cluster gets a sense without a
    # hit. So the numbering of the clusters cannot matter.
    cluster_sizes = hits.sum(axis=1, keepdims=True)
    benefit = np.where(hits > 0, hits * (len(answers) + 1) - cluster_sizes, 0)
    cells = zip(*linear_sum_assignment(benefit, maximize=True), strict=True)
    return {table.index[i]: table.columns[j] for i, j in cells if hits[i, j]}


def _adjusted_rand_index(clusters: pd.Series, tags: pd.Series) -> float:
    labels, _ = pd.factorize(clusters.reindex(tags.index))
    labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    if len(set(labels)) == tags.nunique() and tags.nunique() in (1, len(tags)):
        return nan
    return float(adjusted_rand_score(pd.factorize(tags)[0], labels))


def _p_of_gain(gain: pd.Series) -> float:
    if gain.nunique() == 1:
        return nan
    return float(ttest_1samp(gain, 0, alternative="greater").pvalue)


def confusion(clusters: pd.DataFrame, senses: pd.DataFrame) -> pd.DataFrame:
    """Count the usages of each sense in each cluster.

    Parameters
    ----------
    clusters, senses : DataFrame
        As in `score`.

    Returns
    -------
    DataFrame
        A row per `lemma`, `method`, `cluster` and `sense`, with the number of `usages`
        and the sense that `score` has `given` to the cluster, if any.

    Examples
    --------
    >>> usages = pd.DataFrame({"cluster": [1, 1, 1, 2], "sense": list("aabb")})
    >>> usages = usages.assign(lemma="crane", instance=range(4), method="mine")
    >>> confusion(usages, usages)
       lemma method  cluster sense  usages given
    0  crane   mine        1     a       2     a
    1  crane   mine        1     b       1     a
    2  crane   mine        2     b       1     b
    """
    tables = []
    for _, answers, _ in _tagged_answers(clusters, senses):
        assigned = _assign_senses(_in_large_clusters(answers))
        cells = answers.groupby(["lemma", "method", "cluster", "sense"]).size()
        table = cells.reset_index(name="usages")
        table["given"] = [assigned.get(cluster, "") for cluster in table["cluster"]]
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def scores_as_gold(scores: pd.DataFrame) -> pd.DataFrame:
    """Turn scores into gold standards of how well each lemma can be discriminated.

    Parameters
    ----------
    scores : DataFrame
        From `score`.

    Returns
    -------
    DataFrame
        A row per `lemma`, with `f_METHOD` for each method, and `gain_METHOD`: its lead
        over the majority sense.

    Examples
    --------
    >>> scores = {"lemma": ["crane"], "method": "mine", "f": 80, "majority": 60}
    >>> scores_as_gold(pd.DataFrame(scores))
       lemma  f_mine  gain_mine
    0  crane      80         20
    """
    scores = scores.assign(gain=scores["f"] - scores["majority"])
    wide = scores.pivot(index="lemma", columns="method", values=["f", "gain"])
    return wide.set_axis(wide.columns.map("{0[0]}_{0[1]}".format), axis=1).reset_index()

"""Where the variance of single judgments comes from: lemmas, items, annotators and chance."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.ranks import Array
from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.errors import ClusterabilityError, count
from clusterability.data.judgments.reader import Judgments

from .panel import panels

SOURCES = ["var_lemma", "var_item", "var_annotator", "var_residual"]


@dataclass(frozen=True)
class Components:
    """The variances of the score whose mean over a lemma's judgments is the gold standard.

    `sources` has a row of estimates per lemma, of `lemma`, `item`, `annotator` (who may lean differently
    on each lemma) and `residual`. Where they cannot be told apart, they hold `only` for so many annotators.
    """

    gold: str
    sources: Array
    only: int | None = None

    @property
    def variances(self) -> Array:
        return np.asarray(self.sources.mean(axis=0).clip(0))

    def reliability(self, items: Array | int, annotators: int) -> Array:
        """The share of true variance in a mean over so many items, each judged by all these annotators."""
        lemma, item, annotator, residual = self.variances
        error = item / items + (annotator + residual / items) / annotators
        share = lemma / np.maximum(lemma + error, 1e-12)
        return np.asarray(share if self.only in (None, annotators) else share * nan)

    def resampled(self, times: int, seed: int) -> "Components":
        """Those of bootstrap samples of the lemmas, whose `reliability` has a value for each."""
        random = np.random.default_rng(seed)
        means = [
            random.choice(self.sources, len(self.sources)).mean(axis=0)
            for _ in range(times)
        ]
        return replace(self, sources=np.transpose(means)[None])


def components(judgments: Judgments) -> Components:
    """Those of Umid for ratings, and of Uiaa, at the present number of annotators, for sense labels."""
    if judgments.scale:
        table = judgments.table.assign(
            score=~judgments.table["value"].isin(judgments.scale)
        )
        shared = (
            table.duplicated("item").groupby(table["lemma"]).any().sum() >= MIN_LEMMAS
        )
        # Sheets with no pair in common may well be one annotator's rounds.
        named = not judgments.anonymous and (shared or not judgments.pilot)
        return Components("Umid", _sources(table, named=named), None if shared else 1)
    scored = [
        panel.rows.assign(score=panel.item_agreement()[panel.item]).drop_duplicates(
            "item"
        )
        for panel in panels(judgments)
    ]
    annotators = round(judgments.table.groupby("item").size().median())
    return Components(
        "Uiaa",
        _sources(pd.concat(scored).dropna(subset="score"), named=False),
        max(annotators, 2),
    )


def _sources(table: pd.DataFrame, *, named: bool) -> Array:
    """By the method of moments: two scores covary by the variances of what they have in common."""
    table = table[table.groupby("lemma")["item"].transform("nunique") > 1]
    by_lemma = table.groupby("lemma")["score"]
    if by_lemma.ngroups < MIN_LEMMAS:
        raise ClusterabilityError(
            f"The judgments cover {count(by_lemma.ngroups, 'lemma')} with two items or more, and a plan "
            f"takes {MIN_LEMMAS}. Without judgments, `plan` uses those of a published data set."
        )
    # Every lemma has the same weight.
    weight = 1 / by_lemma.transform("size")
    score = weight * (table["score"] - by_lemma.mean().mean())
    rows = pd.DataFrame({"score": score, "weight": weight}).set_axis(
        pd.MultiIndex.from_frame(table[["lemma", "item", "annotator"]])
    )

    def squares(*keys: str) -> pd.DataFrame:
        """The sums of products of two rows that agree in these keys, by the first key."""
        return (rows.groupby(list(keys)).sum() ** 2).groupby(keys[0]).sum()

    def covariance(sums: pd.DataFrame) -> pd.Series:
        return sums["score"] / sums["weight"].where(sums["weight"] > 1e-12)

    itself, lemma = (rows**2).groupby("lemma").sum(), squares("lemma")
    item, annotator = (
        squares("lemma", "item") - itself,
        squares("lemma", "annotator") - itself,
    )
    across = rows.sum() ** 2 - lemma.sum()
    habit = (squares("annotator").sum() - (annotator + itself).sum()).to_frame().T
    neither = covariance(lemma - item - annotator - itself)
    leaning = covariance(annotator) - neither
    if named and leaning.count() >= MIN_LEMMAS:
        # What an annotator does on all lemmas alike moves no lemma's rank.
        baseline = covariance(across - habit).fillna(0).item()
        common = (covariance(habit) - baseline).fillna(0).item()
    else:
        baseline, common = across["score"] / across["weight"], 0.0
        neither, leaning = (
            covariance(lemma - item - itself),
            pd.Series(0.0, leaning.index),
        )
    found = pd.DataFrame(
        {"lemma": neither, "item": covariance(item) - neither, "annotator": leaning}
    )
    found = found.fillna(found.mean()).fillna(0)
    residual = covariance(itself) - found.sum(axis=1)
    if covariance(item).count() < MIN_LEMMAS:
        found["item"], residual = found["item"] + residual, 0 * residual
    return (found.assign(residual=residual) - [baseline, 0, common, 0]).to_numpy()

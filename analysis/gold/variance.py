"""The variance of single judgments, split among lemmas, items, annotators and chance.

This is a generalizability study (Brennan 2001), with items nested in lemmas and crossed
with annotators. The components are those of lemmas (L), items (I), an annotator's
leaning on one lemma (B) and the residual (E), always in that order.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.ranks import Array
from clusterability.analysis.frame import MIN_LEMMAS
from clusterability.data.errors import ClusterabilityError, count
from clusterability.data.judgments.model import Judgments, require_single_ratings

from .panel import group_totals, panels

VARIANCES = ["var_lemma", "var_item", "var_annotator", "var_residual"]
DRAWS = 4_000


@dataclass(frozen=True)
class Components:
    """The variances of the score whose mean over a lemma is its gold standard."""

    gold: str
    estimates: Array  # L, I, B and E, which may be negative
    mean_square_weights: Array  # four nearly independent sums of the estimates
    degrees_of_freedom: Array  # of each of those mean squares
    other_annotators: bool = True  # if not, B is unknown and counts as part of L
    fixed_annotators: int | None = None  # if E is unknown, they hold only for so many

    @property
    def variances(self) -> Array:
        return self.estimates.clip(0)

    def draws(self, seed: int) -> Array:
        """Plausible values of the variances, with a row for each of L, I, B and E.

        They are generalized pivotal quantities (Weerahandi 1993): a mean square M with
        f degrees of freedom becomes f M / X, where X is drawn from chi-square with f.
        """
        df = self.degrees_of_freedom
        chi_square = np.random.default_rng(seed).chisquare(df, (DRAWS, len(df)))
        mean_squares = self.mean_square_weights @ self.estimates * df / chi_square
        return np.linalg.solve(self.mean_square_weights, mean_squares.T).clip(0)


def generalizability(variances: Array, items: Array | int, annotators: int) -> Array:
    """L / (L + I/P + B/A + E/PA): the reliability of A annotators' mean on P items."""
    lemma, item, annotator, residual = variances
    error = item / items + annotator / annotators + residual / (items * annotators)
    return np.asarray(lemma / np.maximum(lemma + error, 1e-12))


def components(judgments: Judgments) -> Components:
    """The components of Umid for ratings, and of Uiaa for sense labels."""
    require_single_ratings(judgments)
    table = judgments.table
    if judgments.scale:
        scores = table.assign(score=~table["value"].isin(judgments.scale))
        shared = table["lemma"][table["item"].duplicated()].nunique() >= MIN_LEMMAS
        # Sheets with no pair in common may well be one annotator's rounds.
        named = not judgments.anonymous and (shared or not judgments.pilot)
        return _estimate("Umid", scores, named, None if shared else 1)

    # An item's score is its annotators' mean overlap, so it holds for as many as now.
    scores = pd.concat(
        panel.rows.assign(score=panel.overlap_with_others())
        for panel in panels(judgments)
    )
    scores["score"] = scores.groupby("item")["score"].transform("mean")
    scores = scores.drop_duplicates("item").dropna(subset="score")
    annotators = round(table["item"].value_counts().median())
    return _estimate("Uiaa", scores, False, max(annotators, 2))


def _estimate(
    gold: str, scores: pd.DataFrame, named: bool, fixed_annotators: int | None
) -> Components:
    """The method of moments: two scores covary by the variances of what they share."""
    scores = scores[scores.groupby("lemma")["item"].transform("nunique") > 1]
    lemma, lemmas = pd.factorize(scores["lemma"])
    if len(lemmas) < MIN_LEMMAS:
        raise ClusterabilityError(
            f"The judgments cover {count(len(lemmas), 'lemma')} with two items or "
            f"more, and a plan takes {MIN_LEMMAS}. Without judgments, `plan` uses "
            "those of a published data set."
        )
    item, _ = pd.factorize(scores["item"])
    annotator, annotators = pd.factorize(scores["annotator"])
    cell, _ = pd.factorize(lemma * len(annotators) + annotator)  # lemma by annotator
    weight = 1 / np.bincount(lemma)[lemma]  # every lemma counts alike
    score = scores["score"].to_numpy(dtype=float)
    deviation = weight * (score - np.average(score, weights=weight))

    def products(groups: Array) -> Array:
        """By lemma, the sums over two rows in a group of w w' y y', and of w w'."""
        return np.array(
            [
                np.bincount(lemma, values * group_totals(groups, values))
                for values in (deviation, weight)
            ]
        )

    same_row = products(np.arange(len(lemma)))
    same_item = products(item)
    same_cell = products(cell)
    same_lemma = products(lemma)
    across_lemmas = (products(np.zeros_like(lemma)) - same_lemma).sum(axis=1)

    lemma_variance = _covariance(same_lemma - same_item - same_cell + same_row)
    leaning_variance = _covariance(same_cell - same_row) - lemma_variance
    other_annotators = named and int(np.isfinite(leaning_variance).sum()) >= MIN_LEMMAS
    main_effect = np.zeros(())
    if other_annotators:
        same_annotator = (products(annotator) - same_cell).sum(axis=1)
        baseline = np.nan_to_num(_covariance(across_lemmas - same_annotator))
        main_effect = np.nan_to_num(_covariance(same_annotator) - baseline)
    else:
        baseline = _covariance(across_lemmas)
        lemma_variance = _covariance(same_lemma - same_item)
        leaning_variance = np.zeros(len(lemmas))
    item_variance = _covariance(same_item - same_row) - lemma_variance

    # A lemma that has no estimate gets the others' mean.
    explained = pd.DataFrame([lemma_variance, item_variance, leaning_variance]).T
    explained = explained.fillna(explained.mean()).fillna(0)
    by_lemma = np.column_stack([explained, _covariance(same_row)])
    # A score's whole variance, less these three, is the residual.
    by_lemma[:, 3] -= by_lemma[:, :3].sum(axis=1)
    if fixed_annotators:
        # Items that are scored once cannot be told from the residual.
        by_lemma[:, 1] += by_lemma[:, 3]
        by_lemma[:, 3] = 0
    # Centring makes the scores of different lemmas covary by the baseline. What an
    # annotator does on all lemmas alike moves no lemma's rank.
    by_lemma[:, 0] -= baseline
    by_lemma[:, 2] -= main_effect

    weights, df = _mean_squares(
        by_lemma,
        # These sums of weights are 1 / items, 1 / annotators and 1 / judgments.
        per_item=same_item[1].mean(),
        per_annotator=same_cell[1].mean(),
        per_judgment=same_row[1].mean(),
        other_annotators=other_annotators,
    )
    estimates = by_lemma.mean(axis=0)
    return Components(gold, estimates, weights, df, other_annotators, fixed_annotators)


def _covariance(sums: Array) -> Array:
    """The weighted mean of the products, or NaN where there is no such pair of rows."""
    products, weights = sums
    return np.asarray(products / np.where(weights > 1e-12, weights, np.nan))


def _mean_squares(
    by_lemma: Array,
    per_item: float,
    per_annotator: float,
    per_judgment: float,
    other_annotators: bool,
) -> tuple[Array, Array]:
    """The weights of the components in four mean squares, and their df.

    Satterthwaite's df = 2 M^2 / var(M) takes the variance from the spread over the
    lemmas, and is at most what the analysis of variance would give normal scores.
    """
    per_cell = other_annotators * per_judgment / per_annotator
    weights = np.array(
        [
            [1, per_item, per_annotator, per_judgment],  # between lemmas
            [0, 1, 0, 1],  # within an annotator's judgments of a lemma
            [0, per_cell, 1, per_cell],  # between the annotators of a lemma
            [0, 0, 0, 1],  # within items
        ]
    )
    n = len(by_lemma)
    mean_squares = by_lemma @ weights.T
    variance = mean_squares.var(axis=0, ddof=1).clip(1e-24) / n
    df = 2 * mean_squares.mean(axis=0) ** 2 / variance
    within_df = n / per_judgment
    annotator_df = (n - 1) * max(1 / per_annotator - 1, 1)
    return weights, df.clip(1, [n - 1, within_df, annotator_df, within_df])

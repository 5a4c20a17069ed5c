"""The intervals of `gold --errors` and of `plan`, on simulated judgments.

Run as a script, it checks the designs that `plan` recommends.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scenario import Scenario
from scipy.special import ndtr

from clusterability.analysis.gold.agreement import estimates
from clusterability.analysis.gold.planning import plan, projection
from clusterability.analysis.gold.variance import components
from clusterability.data import ClusterabilityError
from clusterability.data.judgments.layouts import PAIRS
from clusterability.data.judgments.reader import Judgments

# Usages, pairs, annotators, and annotators of each pair.
RATING_DESIGNS = {
    "10 separate pairs, 1 annotator": (20, 10, 1, 1),
    "all pairs of 10 usages, 8 annotators": (10, 45, 8, 8),
    "100 pairs of 22 usages, 3 annotators": (22, 100, 3, 3),
    "300 pairs of 100 usages, 2 of 6 annotators": (100, 300, 6, 2),
}
# The share of a word's second sense, its distance from the first, and their spread.
WORDS = {
    "two senses": (0.35, 2.5, 0.6),
    "a rare sense": (0.1, 1.6, 0.15),
    "shades of one": (0, 0, 1),
}
# Lemmas, pairs and annotators.
PILOTS = {
    "8 lemmas, 8 pairs, 2 annotators": (8, 8, 2),
    "40 lemmas, 10 pairs, 2 annotators": (40, 10, 2),
    "20 lemmas, 10 pairs, 1 annotator": (20, 10, 1),
}
# The mean of a latent normal score, and its SDs by lemma, pair and annotator on a
# lemma. With a standard normal error added, a positive score is a mid-range rating.
POPULATIONS = {
    "usual": (-0.2, 0.6, 0.7, 0.45),
    "skewed": (-1.6, 1.0, 0.5, 0.3),
}


def as_judgments(lemma, first, second, annotator, value):
    """From arrays that broadcast to one shape."""
    names = ["lemma", "first", "second", "annotator", "value"]
    arrays = np.broadcast_arrays(lemma, first, second, annotator, value)
    table = pd.DataFrame(dict(zip(names, map(np.ravel, arrays), strict=True)))
    width = table["second"].max() + 1
    table["item"] = (table["lemma"] * width + table["first"]) * width + table["second"]
    return Judgments(PAIRS, table, (1, 4), False, {})


def rated_words(random, samples, design, word):
    """Each sample of one word's usages as a lemma. Usages lie on a line."""
    usages, pairs, annotators, per_pair = design
    share, distance, spread = word
    place = distance * (random.random((samples, usages)) < share)
    place = place + random.normal(0, spread, place.shape)
    if 2 * pairs == usages:
        chosen = np.tile(np.arange(usages).reshape(-1, 2), (samples, 1, 1))
    else:
        every_pair = np.transpose(np.triu_indices(usages, 1))
        chosen = np.array(
            [random.choice(every_pair, pairs, replace=False) for _ in range(samples)]
        )
    lemma = np.arange(samples)[:, None, None]
    first = chosen[..., :1]
    second = chosen[..., 1:]
    annotator = random.random((samples, pairs, annotators)).argsort()[..., :per_pair]
    seen = abs(place[lemma, first] - place[lemma, second])
    seen = (
        seen + random.normal(0, 0.3, seen.shape) + random.normal(0.05 * annotator, 0.4)
    )
    value = 4.0 - np.digitize(seen, [0.8, 1.5, 2.2])
    return as_judgments(lemma, first, second, annotator, value)


def umid_intervals(design, random, samples, effect):
    """Umid is unbiased, so the truth is its mean over many separate pairs."""
    if effect:
        return {}
    covered = {}
    for name, word in WORDS.items():
        population = rated_words(random, 1, (400_000, 200_000, *design[2:]), word)
        truth = population.table["value"].between(2, 3).mean()
        gold = estimates(rated_words(random, samples, design, word), ["Umid"])
        covered[name] = (
            (gold.Umid_low <= truth) & (truth <= gold.Umid_high)
        ).to_numpy()
    return covered


def pilot(random, shape, population):
    lemmas, pairs, annotators = shape
    mean, lemma_sd, pair_sd, annotator_sd = population
    score = (
        random.normal(mean, lemma_sd, (lemmas, 1, 1))
        + random.normal(0, pair_sd, (lemmas, pairs, 1))
        + random.normal(0, annotator_sd, (lemmas, 1, annotators))
        + random.normal(size=shape)
    )
    lemma, pair, annotator = np.indices(shape)
    value = np.where(score > 0, 2.0, 4.0)
    return as_judgments(lemma, 2 * pair, 2 * pair + 1, annotator, value)


def true_reliability(population, pairs, annotators, same_annotator=False):
    """The correlation of two repetitions' Umid, from the covariances of two ratings."""
    mean, *deviations = population
    lemma, pair, leaning = np.square(deviations)
    if same_annotator:
        lemma += leaning
        leaning = 0
    total = lemma + pair + leaning + 1
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)

    def covariance(shared):
        chance = ndtr((mean + np.sqrt(shared) * nodes) / np.sqrt(total - shared))
        return np.cov(chance, aweights=weights, ddof=0)

    share = ndtr(mean / np.sqrt(total))
    variance = (
        share * (1 - share)
        + (annotators - 1) * covariance(lemma + pair)
        + (pairs - 1) * covariance(lemma + leaning)
        + (annotators - 1) * (pairs - 1) * covariance(lemma)
    ) / (pairs * annotators)
    return covariance(lemma) / variance


def plan_intervals(shape, random, samples, effect):
    """For a design of 20 pairs by 3 annotators, or by the pilot's one."""
    if effect:
        return {}
    annotators = 1 if shape[2] == 1 else 3
    covered = {}
    for name, population in POPULATIONS.items():
        truth = true_reliability(population, 20, annotators, annotators == 1)
        outcomes = []
        for seed in range(samples):
            basis = components(pilot(random, shape, population))
            # `plan` refuses a pilot whose lemmas differ no more than by chance.
            if basis.variances[0] > 0:
                row = projection(basis, basis.draws(seed), annotators, 20, 0.8)
                outcomes.append(row["conf_low"] <= truth <= row["conf_high"])
        covered[name] = np.array(outcomes)
    return covered


def recommended_designs(random, samples, shape, population):
    """The true reliability of the cheapest design, for each pilot that gives one."""
    truths = []
    for seed in range(samples):
        try:
            designs = plan(pilot(random, shape, population), seed=seed)
        except ClusterabilityError:
            continue
        for row in designs[designs.cheapest].itertuples():
            truths.append(true_reliability(population, row.pairs, row.annotators))
    return np.array(truths)


def scenarios():
    return [
        Scenario("Umid's interval", size, partial(umid_intervals, design))
        for size, design in RATING_DESIGNS.items()
    ] + [
        Scenario("a plan's reliability", size, partial(plan_intervals, shape))
        for size, shape in PILOTS.items()
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for shape in [(8, 8, 2), (20, 10, 2), (40, 10, 2)]:
        for name, population in POPULATIONS.items():
            random = np.random.default_rng(0)
            truths = recommended_designs(random, 300, shape, population)
            print(
                f"{shape[0]} lemmas, {name}: {len(truths) / 300:.0%} of the pilots "
                f"give a design, and {np.mean(truths >= 0.8):.0%} of those reach 0.8"
            )

"""Every test and interval of the regressions, under the default settings.

`regress` sets up a model on made-up lemmas, and that fit is then repeated for many
responses. This leaves out only the building of tables, which would take most of the
time.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scenario import Scenario
from scipy.special import expit

from clusterability import analysis, data
from clusterability.analysis.formulas.values import Degenerate
from clusterability.analysis.models.fit import estimates
from clusterability.analysis.models.fits import fitted_models

GROUPS = 5
PRECISION = 15  # of the beta distribution of lemmas' true shares
BATCH = 100  # the samples that share their predictors
LANGUAGES = ["Chinese", "English", "German", "Norwegian", "Spanish"]
TERMS = "gold ~ poly * clust"  # the columns are 1, poly, clust and poly:clust


def draw_lemmas(random, size, grouped):
    """`size` lemmas to fit, and two new ones. The last is of a new group."""
    total = size + 2
    group = np.append(np.arange(size + 1) % GROUPS, GROUPS)
    poly = random.integers(2, 9, total)
    if grouped:
        # A term that varies mostly between the groups.
        poly = random.integers(2, 8, GROUPS + 1)[group] + random.integers(0, 2, total)
    lemmas = {
        "lemma": [f"w{number:03}" for number in range(total)],
        "clust": random.uniform(0.2, 0.9, total),
        "poly": poly,
        "group": group,
        "ratings": np.ceil(random.lognormal(np.log(100), 1, total)),
        "se": 0.05,
    }
    return pd.DataFrame(lemmas)


def draw_gold(random, lemmas, slope, family, sd):
    """Shares of ratings, or true and false. `sd` is of the groups' levels and slopes.

    Most of the variance lies between lemmas, so `ratings` are no exact precisions.
    """
    centred = lemmas["clust"].to_numpy() - 0.55
    levels, slopes = random.normal(0, sd, (GROUPS + 1, 2))[lemmas["group"]].T
    linear = levels + (slope + slopes) * centred
    if family == "gaussian":
        mean = np.clip(0.45 + linear, 0.02, 0.98)
    else:
        mean = expit(linear - 0.5)
    if family == "true or false":
        return 1.0 * (random.random(len(mean)) < mean)
    share = random.beta(PRECISION * mean, PRECISION * (1 - mean))
    ratings = lemmas["ratings"].to_numpy(int)
    return random.binomial(ratings, share) / ratings


def set_up(lemmas, gold, formula, **options):
    """The model that `regress` fits, or None."""
    measurements = lemmas.rename(columns={"clust": "value", "poly": "k"}).assign(
        substitute_set="A", metric="SEP", selected=True, n=10
    )
    fits = analysis.regress(
        measurements,
        lemmas[["lemma"]].assign(share=gold),
        [formula],
        covariates=lemmas[["lemma", "group", "ratings", "se"]],
        **options,
    )
    return next(iter(fitted_models(fits)), None)


def outcomes(fit, new, truth, slope):
    """The p-value of each kind of test, and whether each kind of interval covered."""
    design = fit.design
    additive = design.with_columns([0, 1, 2])
    only_poly = design.with_columns([0, 1])
    high = np.quantile(design.x[:, 1], 0.9, method="inverted_cdf")
    table = estimates(fit, np.array([[0, 0, 1, 0], [0, 0, 1, high]]))
    covered = (table["conf_low"] <= slope) & (slope <= table["conf_high"])
    low, high = fit.limits(new)
    inside = (low <= truth) & (truth <= high)
    results = {
        "overall": fit.test(design.null()).p_value,
        "nested": fit.test(only_poly).p_value,
        "term": fit.test(only_poly, additive).p_value,
        "coefficient": table["p_value"][0],
        "slope": table["p_value"][1],
        "their intervals": covered,
        "prediction": inside[:1] if design.random else inside,
    }
    if design.random:
        results["prediction in a new group"] = inside[1]
    if design.random and not slope:
        only_clust = design.with_columns([0, 2])
        results["term between groups"] = fit.test(only_clust, additive).p_value
    return results


def simulate(random, samples, effect, *, size, response, random_terms, sd, options):
    """Under the null no term has an effect. Otherwise `clust` has, and only it."""
    slope = {"gaussian": 0.4, "true or false": 5}.get(response, 1.7) * effect
    results = defaultdict(list)
    done = 0
    while done < samples:
        lemmas = draw_lemmas(random, size, bool(random_terms))
        gold = draw_gold(random, lemmas, slope, response, sd)
        model = set_up(lemmas[:size], gold[:size], TERMS + random_terms, **options)
        if model is None:
            continue
        new = model.design_for(lemmas[size:])
        for _ in range(min(BATCH, samples - done)):
            done += 1
            gold = draw_gold(random, lemmas, slope, response, sd)
            design = replace(model.fit.design, y=gold[:size])
            if "se" in model.specification.weighting:
                # As in real use, each error is estimated from its own share.
                ratings = lemmas["ratings"].to_numpy()
                share = (gold * ratings + 0.5) / (ratings + 1)
                weights = ratings / (share * (1 - share))
                design = replace(design, weights=weights[:size])
                new = replace(new, weights=weights[size:])
            try:
                fit = model.fit.refit(design)
            except Degenerate:
                continue
            for name, outcome in outcomes(fit, new, gold[size:], slope).items():
                results[name].append(outcome)
    return {name: np.hstack(values) for name, values in results.items()}


def random_effect(random, samples, effect):
    """The test of `(1 | group)` against no random effect, with weights."""
    p_values = []
    for sample in range(samples):
        if sample % BATCH == 0:
            lemmas = draw_lemmas(random, 40, False)[:40]
            gold = draw_gold(random, lemmas, 0, "gaussian", (0.1, 0))
            formula = "gold ~ clust + (1 | group)"
            fit = set_up(lemmas, gold, formula, weights="ratings").fit
        gold = draw_gold(random, lemmas, 0, "gaussian", (0.08 * effect, 0))
        # The test refits both models, so it needs only the new response.
        fit.design = replace(fit.design, y=gold)
        p_values.append(fit.test(replace(fit.design, random=[])).p_value)
    return {"random effect": np.array(p_values)}


@cache
def benchmark():
    """The mean cosines of the five languages, and their Umid and `ratings`."""
    measurements = []
    gold = []
    for language in LANGUAGES:
        folder = data.PACKAGE / "experiments/benchmark" / language.lower()
        table = data.read_measurements(folder / "measurements.csv")
        table = table.query("substitute_set == 'XLMR11' and metric == 'COS'")
        measurements.append(table.assign(dataset=language))
        table = pd.read_csv(folder / "gold.csv", keep_default_na=False)
        gold.append(table[["lemma", "Umid", "ratings"]].assign(dataset=language))
    return pd.concat(measurements), pd.concat(gold)


def shuffled(random, samples, effect, *, formulas):
    """The test of `clust`, when each language's lemmas swap their Umid and ratings."""
    if effect:
        return {}
    fits = analysis.regress(*benchmark(), formulas, weights="ratings")
    results = defaultdict(list)
    for model in fitted_models(fits):
        design = model.fit.design
        name = model.ids["model"] if len(formulas) > 1 else model.ids["dataset"]
        languages, _ = pd.factorize(model.lemmas.get_level_values("dataset"))
        clust = np.eye(len(design.names))[[design.names.index("clust")]]
        for _ in range(samples):
            order = np.lexsort([random.random(len(languages)), languages])
            swapped = replace(design, y=design.y[order], weights=design.weights[order])
            results[name].append(estimates(model.fit.refit(swapped), clust)["p_value"])
    return {name: np.hstack(values) for name, values in results.items()}


def scenarios():
    made = []

    def add(name, sizes, response, random_terms="", sd=(0, 0), **options):
        for size in sizes:
            settings = {"response": response, "random_terms": random_terms, "sd": sd}
            run = partial(simulate, size=size, options=options, **settings)
            made.append(Scenario(name, f"{size} lemmas", run))

    weighted = {"weights": "ratings"}
    add("gaussian", (10, 40), "gaussian")
    add("gaussian, weights", (12, 40), "gaussian", **weighted)
    add("gaussian, weights 1 / se^2", (40,), "gaussian", weights="1 / se^2")
    add("gaussian, se", (12, 40), "gaussian", se="se")
    add("beta", (10, 40), "share", family="beta")
    add("beta, weights", (12, 40), "share", family="beta", **weighted)
    add("quasibinomial", (12, 40), "share", family="quasibinomial")
    add("quasibinomial, weights", (12,), "share", family="quasibinomial", **weighted)
    add("binomial", (20, 40), "true or false", family="binomial")
    add("binomial, weights", (40,), "share", family="binomial", **weighted)
    add("five random levels", (20,), "gaussian", " + (1 | group)", (0.08, 0))
    slopes = ("gaussian", " + (clust | group)", (0.06, 0.25))
    add("five random slopes", (25, 100), *slopes)
    add("five random slopes, weights", (50,), *slopes, **weighted)
    made.append(Scenario("five random levels, weights", "40 lemmas", random_effect))

    apart = partial(shuffled, formulas=["Umid ~ clust"])
    made.append(Scenario("each language shuffled, weights", "40 to 168 lemmas", apart))
    formulas = {
        "gaussian": "Umid ~ clust + dataset",
        "beta": {"formula": "Umid ~ clust + dataset", "family": "beta"},
        "quasibinomial": {
            "formula": "Umid ~ clust + dataset",
            "family": "quasibinomial",
        },
        "random slopes": "Umid ~ clust + (clust | dataset)",
    }
    together = partial(shuffled, formulas=formulas)
    made.append(Scenario("five languages shuffled, weights", "434 lemmas", together))
    return made

"""What a study claims, on gold standards that are shuffled or made to a known pattern.

The opening page claims something exactly if the joint test's smallest p is below 0.05.
That test takes 999 shuffles here, since their number does not change its level.
"""

from functools import partial

import numpy as np
import pandas as pd
from scenario import Scenario
from scipy.stats import rankdata, zscore

from clusterability import analysis, reports
from clusterability.analysis.correlations.joint import joint_test
from clusterability.analysis.correlations.pooling import pooled_rho
from clusterability.analysis.correlations.ranks import spearman, t_test_p
from clusterability.analysis.correlations.specifications import specification_curve
from clusterability.analysis.findings import best_model
from clusterability.data.bands import BANDS

SHUFFLES = 999
GOLDS_AT_ONCE = 25
LANGUAGES = ["Chinese", "English", "German", "Norwegian", "Spanish"]


def frames(measurements, lemmas, draw, samples):
    """Each sample is a gold standard. Several share a model frame, to save time."""
    for start in range(0, samples, GOLDS_AT_ONCE):
        names = [
            f"g{place}" for place in range(start, min(start + GOLDS_AT_ONCE, samples))
        ]
        gold = lemmas.assign(**{name: draw() for name in names})
        yield analysis.model_frame(measurements, gold), names


def smallest_p(frame, name):
    return joint_test(frame, name, BANDS, int(name[1:]), SHUFFLES)["p_adjusted"].min()


def drawing(random, gold, measure, r):
    """Shuffles of each data set's gold values, which follow a measure at about r."""
    datasets = gold.groupby(gold.get("dataset", np.zeros(len(gold)))).indices.values()

    def draw():
        values = gold["Umid"].to_numpy().copy()
        for rows in datasets:
            noise = random.normal(size=len(rows))
            order = r * zscore(rankdata(measure[rows])) + np.sqrt(1 - r**2) * noise
            values[rows] = np.sort(values[rows])[order.argsort().argsort()]
        return values

    return draw


def usim(n, random, samples, effect):
    study = reports.Study("paper")
    table = study.model_frame().dropna(subset="Umid").head(n).drop(columns="dataset")
    measurements = study.measurements.merge(table[["lemma"]])
    draw = drawing(random, table, table["SEP_LEXSUB"].to_numpy(), 0.6 * effect)
    outcomes = {"any claim": [], "specification curve": []}
    for frame, names in frames(measurements, table[["lemma"]], draw, samples):
        for name in names:
            outcomes["any claim"].append(smallest_p(frame, name))
            curve = specification_curve({"": frame}, name, BANDS, int(name[1:]))
            outcomes["specification curve"].append(curve["p_value"].iloc[0])
    return outcomes


def models(random, samples, effect):
    """The test of the best model by itself, without the correlations before it."""
    study = reports.Study("paper")
    table = study.model_frame().dropna(subset="Umid").drop(columns="dataset")
    measurements = study.measurements.query(
        "substitute_set == 'LEXSUB' and metric == 'SEP'"
    )
    draw = drawing(random, table, table["SEP_LEXSUB"].to_numpy(), 0.6 * effect)
    p_values = []
    for frame, names in frames(measurements, table[["lemma"]], draw, samples):
        fits = analysis.regress(frame)
        for name in names:
            best = best_model(frame, fits, name, int(name[1:]))
            p_values.append(best["p_adjusted"] if best else 1.0)
    return {"p": p_values}


def languages(random, samples, effect):
    study = reports.Study("benchmark")
    table = (
        study.model_frame()
        .query("dataset in @LANGUAGES")
        .dropna(subset=["Umid", "COS_XLMR11"])
    )
    table = table.reset_index(drop=True)
    measurements = study.measurements.query(
        "dataset in @LANGUAGES and substitute_set == 'XLMR11' "
        "and metric in ['COS', 'COSSD']"
    )
    measure = table["COS_XLMR11"].to_numpy()
    draw = drawing(random, table, measure, 0.25 * effect)
    outcomes = {"any claim": [], "ρ in German": [], "pooled ρ": []}
    groups = [table.groupby("dataset").indices[name] for name in LANGUAGES]
    sizes = np.array([len(rows) for rows in groups])
    for frame, names in frames(
        measurements, table[["dataset", "lemma"]], draw, samples
    ):
        for name in names:
            outcomes["any claim"].append(smallest_p(frame, name))
            gold = draw()
            rhos = np.array([spearman(measure[rows], gold[rows]) for rows in groups])
            outcomes["ρ in German"].append(
                t_test_p(rhos, sizes - 2)[LANGUAGES.index("German")]
            )
            outcomes["pooled ρ"].append(pooled_rho(rhos, sizes, sizes - 3.0)["p_value"])
    return outcomes


def confounded(by, sizes, random, samples, effect):
    """The measure and the gold standard both follow n, or k, and share nothing else.

    Under k, a plain correlation is a true finding, so only partial ones count.
    """
    p_values = []
    for start in range(0, samples, GOLDS_AT_ONCE):
        k = random.integers(2, 7, 40)
        n = random.choice(sizes, 40)
        cause = n if by == "n" else k
        own = random.normal(size=40)
        lemmas = pd.DataFrame({"lemma": [f"w{place}.n" for place in range(40)]})
        value = zscore(1 / cause) + 0.7 * own
        table = lemmas.assign(
            substitute_set="S", metric="VR", selected=True, k=k, n=n, value=value
        )
        draw = partial(random.normal, zscore(cause) + effect * 0.6 * own)
        for frame, names in frames(
            table, lemmas, draw, min(GOLDS_AT_ONCE, samples - start)
        ):
            for name in names:
                tests = joint_test(frame, name, BANDS, start + int(name[1:]), SHUFFLES)
                is_controlled = tests["controlled_for"].str.contains(by)
                p_values.append(tests.loc[is_controlled, "p_adjusted"].min())
    return {"any claim": p_values}


def scenarios():
    return [
        Scenario("Usim's Umid shuffled", "40 lemmas", partial(usim, 40)),
        Scenario("Usim's Umid shuffled", "12 lemmas", partial(usim, 12)),
        Scenario("best model, Umid shuffled", "40 lemmas", models),
        Scenario("five languages shuffled", "434 lemmas", languages),
        Scenario(
            "gold follows n alone", "40 lemmas", partial(confounded, "n", range(15, 60))
        ),
        Scenario(
            "gold follows n of 10, 12 or 100",
            "40 lemmas",
            partial(confounded, "n", [10, 12, 100]),
        ),
        Scenario("gold follows k alone", "40 lemmas", partial(confounded, "k", [10])),
    ]

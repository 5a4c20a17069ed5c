"""Models of two questions: do a word's usages vary in meaning, and is that variation clean or graded?"""

from functools import cache

import numpy as np
import pandas as pd

from clusterability.analysis.models.fits import Fits
from clusterability.analysis.models.regression import regress
from clusterability.clustering.text.encoders.cosines import STATISTICS
from clusterability.clustering.text.encoders.standardising import BENCHMARK
from clusterability.data.errors import quietly
from clusterability.data.readers.gold import read_gold
from clusterability.data.readers.measurements import read_measurements

LANGUAGES = ("Chinese", "English", "German", "Norwegian", "Spanish")
FITTED = "XLMR11"  # the set that the model is fitted on
TERMS = "COS * COSSD"
_QUESTION_TERMS = "COS + COSSD"
TASK = "relatedness of two usages, rated from 1 to 4"
FAMILIES = {"Umid": "beta", "alpha": "gaussian", "apart": "beta"}  # by gold standard
ONE, DISTINCT, GRADED, UNCERTAIN = "one sense", "distinct senses", "graded", "uncertain"
CHANCES = {ONE: "p_one_sense", DISTINCT: "p_distinct", GRADED: "p_graded"}
LIKELY = (
    0.45  # a higher bar withholds many more verdicts, and makes the rest little safer
)
APART = 0.2  # a sense with a tenth of the usages puts 18% of the pairs apart


def rated_verdicts(gold: pd.DataFrame) -> pd.Series:
    """What the ratings say of each lemma. Each language's raters use the scale's middle in their own way."""
    one = gold["apart"] < APART
    usual = gold["Umid"].mask(one).groupby(gold["dataset"]).transform("median")
    found = np.select([one, gold["Umid"] < usual], [ONE, DISTINCT], GRADED)
    return pd.Series(found, gold.index)


def by_lemma(measurements: pd.DataFrame, name: str) -> pd.DataFrame:
    """One set's `STATISTICS`, for the lemmas that have them."""
    rows = measurements[
        (measurements["substitute_set"] == name)
        & measurements["metric"].isin(STATISTICS)
    ]
    return rows.pivot(index="lemma", columns="metric", values="value").dropna()


class Predictor:
    """Models of people's ratings from `STATISTICS`. Both frames are indexed by lemma."""

    def __init__(self, statistics: pd.DataFrame, gold: pd.DataFrame) -> None:
        self.statistics, self.gold = statistics.align(gold, join="inner", axis=0)
        self._fits: dict[str, Fits] = {}

    def fit(self, name: str) -> Fits:
        """The model of a gold standard, or of the answer to the question `varies` or `clean`."""
        if name not in self._fits:
            verdicts = rated_verdicts(self.gold)
            answers = {
                "varies": verdicts != ONE,
                "clean": verdicts[verdicts != ONE] == DISTINCT,
            }
            response = (
                self.gold[name] if name in FAMILIES else answers[name].astype(float)
            )
            table = self.statistics.reset_index()
            # The statistics enter as covariates, so that the model speaks for a set of any name.
            measured = table.assign(
                substitute_set="V",
                metric="COS",
                k=1,
                value=table["COS"],
                selected=True,
                n=1,
            )
            with quietly():
                self._fits[name] = regress(
                    measured,
                    response.rename(name).reset_index(),
                    [f"gold ~ {TERMS if name in FAMILIES else _QUESTION_TERMS}"],
                    covariates=table,
                    family=FAMILIES.get(name, "quasibinomial"),
                )
        return self._fits[name]

    def predict(self, name: str, new: pd.DataFrame) -> pd.DataFrame:
        """`predicted`, `pred_low` and `pred_high`. Alpha cannot pass 1."""
        found = self.fit(name).predict(new[list(STATISTICS)].reset_index(drop=True))
        return (
            found[["predicted", "pred_low", "pred_high"]]
            .clip(-1, 1)
            .set_axis(new.index)
        )

    def verdicts(self, new: pd.DataFrame) -> pd.DataFrame:
        """The chance of each verdict, and the likeliest as the `verdict`, unless no chance is high enough."""
        varies, clean = (
            self.predict(name, new)["predicted"] for name in ("varies", "clean")
        )
        chances = pd.DataFrame(
            {ONE: 1 - varies, DISTINCT: varies * clean, GRADED: varies * (1 - clean)}
        )
        verdict = chances.idxmax(axis=1).where(chances.max(axis=1) > LIKELY, UNCERTAIN)
        return chances.rename(columns=CHANCES).assign(verdict=verdict)


@cache
def stored(language: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One language's measurements, and its gold standards by lemma."""
    folder = BENCHMARK / language.lower()
    gold = read_gold(folder / "gold.csv", extra=["ratings"]).set_index("lemma")[
        list(FAMILIES)
    ]
    return read_measurements(folder / "measurements.csv"), gold.assign(dataset=language)


@cache
def shipped(without: str = "") -> Predictor:
    """The model that the package ships, or the same with one language left out."""
    tables, golds = zip(
        *(stored(language) for language in LANGUAGES if language != without),
        strict=True,
    )
    return Predictor(by_lemma(pd.concat(tables), FITTED), pd.concat(golds))


def on_fitted_scale(statistics: pd.DataFrame, name: str) -> pd.DataFrame:
    """Another set's statistics, shifted and scaled to those of `FITTED` on the lemmas that have both.

    This uses no rating, so one model serves each shipped encoder and layer.
    """
    table = pd.concat(stored(language)[0] for language in LANGUAGES)
    own, fitted = by_lemma(table, name).align(
        by_lemma(table, FITTED), join="inner", axis=0
    )
    return (statistics - own.mean()) / own.std() * fitted.std() + fitted.mean()

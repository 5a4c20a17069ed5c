"""Other ways to predict CoMeDi's gold standards, each scored on languages left out.

It embeds CoMeDi six times, which takes hours, and rewrites the benchmark's
candidates.csv. That needs CLUSTERABILITY_REFRESH=1.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import skew

from clusterability.analysis.correlations.ranks import spearman
from clusterability.analysis.models.verdicts import (
    BENCHMARK,
    FAMILIES,
    LANGUAGES,
    stored,
)
from clusterability.clustering import Encoder
from clusterability.clustering.standardising import CONTEXT, ENCODERS
from clusterability.clustering.text.corpus.sampling import sample_marked
from clusterability.data import write_csv
from clusterability.data.writing import require_storable
from clusterability.reports.experiments import benchmark_run

SHIPPED = {
    "layers": (11,),
    "scaling": "standardised",
    "size": benchmark_run.SIZE,
    "text": "as written",
    "terms": "mean sd product",
}
CANDIDATES = {
    "as shipped": {},
    **{f"layer {layer}": {"layers": (layer,)} for layer in (8, 9, 10)},
    "layers 10 and 11 summed": {"layers": (10, 11)},
    **{f"{size} usages": {"size": size} for size in (10, 20)},
    "10 usages, with the lemma in the word's place": {"size": 10, "text": "lemma"},
    "10 usages, in 16 pieces of context": {"size": 10, "text": 16},
    "raw vectors": {"scaling": "raw"},
    "ranks within the vector": {"scaling": "ranks"},
    "standardised and cut at 2 SD": {"scaling": "cut"},
    "COS alone": {"terms": "mean"},
    "COS + COSSD": {"terms": "mean sd"},
    "COS squared for the product": {"terms": "mean sd square"},
    "three moments of the cosines": {"terms": "mean second third"},
    "shares of low and of high cosines": {"terms": "low high"},
    "plus the cosines' skew": {"terms": "mean sd product skew"},
    "plus their first decile": {"terms": "mean sd product decile"},
    "plus the cosine to the nearest usage": {"terms": "mean sd product nearest"},
    "plus the first principal axis's share": {"terms": "mean sd product axis"},
    "plus the share of pairs with one word form": {
        "terms": "mean sd product same_form"
    },
    "plus the mean cosine of those pairs": {"terms": "mean sd product same_form_mean"},
}


@cache
def embedded(
    language: str, layer: int, text: str | int
) -> tuple[pd.DataFrame, np.ndarray]:
    """`text` is "as written", "lemma", or a number of word pieces."""
    usages = benchmark_run.usages_of(language)
    if text != "as written":
        usages = sample_marked(usages, 10)
    if text == "lemma":
        words = usages["lemma"].str.replace("_(nn|vb)$", "", regex=True)
        spans = zip(
            usages["context"], usages["start"], usages["end"], words, strict=True
        )
        contexts = [
            context[:start] + word + context[end:]
            for context, start, end, word in spans
        ]
        usages = usages.assign(context=contexts, end=usages["start"] + words.str.len())
    pieces = text if isinstance(text, int) else CONTEXT
    frame = (
        Encoder(ENCODERS["XLMR"], layer=layer, max_tokens=pieces)
        .vectors(usages)
        .frame()
    )
    return usages.assign(row=range(len(usages))), frame.select_dtypes(
        "number"
    ).to_numpy()


def scaled(language: str, layer: int, scaling: str, text: str | int) -> np.ndarray:
    rows = embedded(language, layer, text)[1]
    if scaling == "raw":
        return rows
    if scaling == "ranks":
        return rows.argsort(axis=1).argsort(axis=1) - (rows.shape[1] - 1) / 2
    others = np.vstack(
        [embedded(other, layer, text)[1] for other in LANGUAGES if other != language]
    )
    standardised = (rows - others.mean(axis=0)) / others.std(axis=0)
    return standardised.clip(-2, 2) if scaling == "cut" else standardised


def statistics(rows: np.ndarray, forms: np.ndarray) -> dict[str, float]:
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    matrix, upper = unit @ unit.T, np.triu_indices(len(rows), 1)
    pairs, same = matrix[upper], (forms[:, None] == forms)[upper]
    centred = unit - unit.mean(axis=0)
    axes = np.linalg.eigvalsh(centred @ centred.T)
    return {
        "mean": pairs.mean(),
        "sd": pairs.std(),
        "product": pairs.mean() * pairs.std(),
        "square": pairs.mean() ** 2,
        "second": (pairs**2).mean(),
        "third": (pairs**3).mean(),
        "low": (pairs < 0.25).mean(),
        "high": (pairs > 0.65).mean(),
        "skew": skew(pairs),
        "decile": np.quantile(pairs, 0.1),
        "nearest": np.sort(matrix, axis=1)[:, -2].mean(),
        "axis": axes[-1] / axes.sum(),
        "same_form": same.mean(),
        "same_form_mean": pairs[same].mean() if same.any() else pairs.mean(),
    }


@cache
def table(
    layers: tuple[int, ...], scaling: str, size: int, text: str | int
) -> pd.DataFrame:
    found = {}
    for language in LANGUAGES:
        rows = sum(scaled(language, layer, scaling, text) for layer in layers)
        for lemma, usages in sample_marked(
            embedded(language, layers[0], text)[0], size
        ).groupby("lemma"):
            forms = [
                line[a:b].lower()
                for line, a, b in usages[["context", "start", "end"]].to_numpy()
            ]
            found[lemma] = statistics(rows[usages["row"]], np.array(forms))
    gold = stored()[1].set_index("lemma")
    return pd.DataFrame.from_dict(found, orient="index").join(gold)


@cache
def rho(candidate: str, gold: str, scored: str, unseen: str = "") -> float:
    """On the language `scored`, of a fit that saw neither it nor `unseen`."""
    settings = SHIPPED | CANDIDATES[candidate]
    rows = table(
        *(settings[key] for key in ("layers", "scaling", "size", "text"))
    ).dropna(subset=gold)
    x, y = (
        rows[settings["terms"].split()].assign(one=1).to_numpy(),
        rows[gold].to_numpy(),
    )
    fitted, test = ~rows["dataset"].isin([scored, unseen]), rows["dataset"] == scored
    return float(spearman(x[test] @ np.linalg.lstsq(x[fitted], y[fitted])[0], y[test]))


def chosen_without(language: str, gold: str) -> str:
    others = [other for other in LANGUAGES if other != language]
    return max(
        CANDIDATES,
        key=lambda name: sum(rho(name, gold, other, language) for other in others),
    )


def main() -> None:
    require_storable(BENCHMARK)
    rows = {
        name: {
            gold: np.mean([rho(name, gold, language) for language in LANGUAGES])
            for gold in FAMILIES
        }
        for name in CANDIDATES
    }
    rows["the best of these, chosen without the scored language"] = {
        gold: np.mean(
            [
                rho(chosen_without(language, gold), gold, language)
                for language in LANGUAGES
            ]
        )
        for gold in FAMILIES
    }
    found = (
        pd.DataFrame.from_dict(rows, orient="index")
        .round(3)
        .rename_axis("candidate")
        .reset_index()
    )
    write_csv(found, BENCHMARK / "candidates.csv")
    print(found.to_string(index=False))


if __name__ == "__main__":
    main()

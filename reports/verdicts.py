"""A verdict and a prediction for each word of a set of vectors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from clusterability.clustering.sets import UsageSet
from clusterability.clustering.text.encoders.cosines import STATISTICS, Cosines
from clusterability.clustering.text.encoders.standardising import (
    CONTEXT,
    ENCODERS,
    LAYERS,
    set_name,
)
from clusterability.clustering.view import Undefined, View
from clusterability.data.errors import count, listing, note, require_known, warn
from clusterability.reports.experiments.benchmark_models import (
    CHANCES,
    DISTINCT,
    FAMILIES,
    TASK,
    TERMS,
    UNCERTAIN,
    Predictor,
    on_fitted_scale,
    shipped,
)

FEWEST = 10  # distinct usages for a verdict
_COLUMNS = [
    *[
        "lemma",
        "gold",
        "metric",
        "n",
        "k",
        "value",
        "predicted",
        "pred_low",
        "pred_high",
        "rank",
        "out_of",
    ],
    *[
        "loo_r_squared",
        "note",
        "verdict",
        *CHANCES.values(),
        "spread",
        "task",
        "own_rank",
    ],
]


def judge(vectors: UsageSet, gold: str | None) -> pd.DataFrame:
    """The table of `reports.advise` for vectors, with the likeliest distinct senses first."""
    name, model = require_known(gold or "Umid", FAMILIES, "gold standard"), shipped()
    about = vectors.view(vectors.lemmas[0]).about
    encoder = set_name(about)
    rows = {lemma: _row(lemma, vectors.view(lemma)) for lemma in vectors.lemmas}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("lemma")
    if "jackknife" in table:
        statistics = table[list(STATISTICS)].dropna()
        resampled = table["jackknife"].dropna().explode()
        jackknife = pd.DataFrame(resampled.tolist(), resampled.index)
        if encoder:
            statistics, jackknife = (
                on_fitted_scale(each, encoder) for each in (statistics, jackknife)
            )
        table = table.join(
            [
                _predictions(model, name, statistics, jackknife),
                model.verdicts(statistics),
            ]
        )
    table = table.rename(columns={"COS": "value", "COSSD": "spread"}).reset_index()
    table = table.reindex(columns=[*_COLUMNS, "doubtful"]).astype(
        {"rank": "Int64", "verdict": str}
    )
    table = table.sort_values(
        ["doubtful", CHANCES[DISTINCT]],
        ascending=[True, False],
        kind="stable",
        ignore_index=True,
    )
    skill = model.fit(name).glance()["loo_r_squared"].item()
    fitted = model.gold[name].count()
    note(
        f"Model: {name} ~ {TERMS}, {FAMILIES[name]}, on {fitted} lemmas in five languages. Its task: {TASK}."
    )
    _warn(table, about)
    unsound = table["doubtful"] | (not encoder)
    table.loc[unsound, list(CHANCES.values())] = np.nan
    return table.assign(
        gold=name,
        metric="COS",
        out_of=fitted + 1,
        loo_r_squared=skill,
        task=TASK,
        verdict=table["verdict"].mask(unsound, UNCERTAIN),
        own_rank=(table.index.to_series() + 1).astype("Int64").mask(table["doubtful"]),
    )[_COLUMNS]


def _row(lemma: str, view: View) -> dict[str, Any]:
    """A lemma's statistics, and any reason to doubt them."""
    unread: Any = view.about.get("unread", ())
    try:
        if unread == "all" or lemma in unread:
            raise Undefined("the encoder cannot read its script or language")
        cosines = Cosines.of(view)
    except Undefined as reason:
        return {"n": view.n, "note": str(reason), "doubtful": True}
    n = len(cosines.instances)
    remarks = [f"fewer than {FEWEST} distinct usages"] if n < FEWEST else []
    if n < view.n:
        remarks.append(f"{count(view.n - n, 'duplicate')} left out")
    row = {"n": n, "k": view.k, "note": "; ".join(remarks), "doubtful": n < FEWEST}
    return row | cosines.statistics() | {"jackknife": cosines.jackknife()}


def _predictions(
    model: Predictor, name: str, statistics: pd.DataFrame, jackknife: pd.DataFrame
) -> pd.DataFrame:
    """The model's interval is widened by the jackknife's error from the sampling of usages."""
    found, is_share = model.predict(name, statistics), FAMILIES[name] == "beta"
    link, inverse = (logit, expit) if is_share else (np.positive, np.positive)
    again = link(model.predict(name, jackknife)["predicted"]).groupby(level=0)
    sampling = ndtri(0.975) * np.sqrt((again.size() - 1) * again.var(ddof=0))
    centre = link(found["predicted"])
    for limit, side in (("pred_low", -1), ("pred_high", 1)):
        found[limit] = inverse(
            centre + side * np.hypot(link(found[limit]) - centre, sampling)
        ).clip(-1, 1)
    sign, known = -1 if name == "Umid" else 1, model.gold[name]
    return found.assign(
        rank=[1 + (sign * known > sign * value).sum() for value in found["predicted"]]
    )


def _warn(table: pd.DataFrame, about: Mapping[str, Any]) -> None:
    if not set_name(about):
        made = (
            f"These vectors are of {about['model']}, layer {about.get('layer')}"
            if "model" in about
            else "These vectors do not say what made them, as the .npz and Parquet files of `embed` do"
        )
        warn(
            f"{made}. The model is fitted for {' and '.join(ENCODERS.values())} at the layers "
            f"{listing(LAYERS)}, so every verdict is uncertain: rely on the order of the words, not on the "
            "predictions."
        )
    elif about.get("max_tokens", CONTEXT) != CONTEXT:
        note(
            f"The model was fitted on contexts of {CONTEXT} word pieces, and these have up to "
            f"{about['max_tokens']}. `embed --layer {LAYERS[-1]} --max-tokens {CONTEXT}` matches it."
        )
    doubtful = table[table["doubtful"]]
    for reason, lemmas in doubtful.groupby(
        doubtful["note"].str.replace(";.*", "", regex=True)
    )["lemma"]:
        warn(
            f"No verdict for {count(len(lemmas), 'word')} ({listing(lemmas, 5)}): {reason}."
        )

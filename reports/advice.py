"""Advice for new lemmas: from their substitutes or vectors."""

from collections.abc import Sequence

import pandas as pd

from clusterability.analysis.frame import without_auxiliary
from clusterability.analysis.models.prediction import CUTOFFS, predict
from clusterability.clustering.measurement import Source, measure
from clusterability.clustering.sets import as_set
from clusterability.data.errors import ClusterabilityError, quietly, require_known, warn
from clusterability.data.files import AnyPath
from clusterability.data.readers.gold import gold_directions
from clusterability.data.study import read_study

from .inputs import Inputs
from .verdicts import judge

_FORMULA = "gold ~ clust"


def _first(gold: pd.DataFrame, name: str | None) -> pd.DataFrame:
    """One gold standard, with the auxiliary columns."""
    names = without_auxiliary(gold).columns.drop("lemma")
    return gold.drop(
        columns=names.drop(
            require_known(name, names, "gold standard") if name else names[0]
        )
    )


def advise(
    source: Source,
    *,
    name: str = "",
    like: str | None = None,
    study: AnyPath | None = None,
    gold: str | None = None,
    metric: str | None = None,
    formula: str = _FORMULA,
    cutoffs: Sequence[float] = CUTOFFS,
    family: str | None = None,
) -> pd.DataFrame:
    """Measure new lemmas, and `analysis.predict` their partitionability from a study. Works offline.

    The model is fitted on the study's set `like` (default: the one called `name`, else its first), its `gold`
    standard (default: its first) and `metric` (default: SEP), with the study's weights and, unless
    another is given, its `family`.

    Vectors, unless a study is named, get the shipped model of five languages, whose `gold` is "Umid",
    "alpha" or "apart". The table is then sorted by `p_distinct`, and has these columns too:

    - `verdict`: "one sense", "distinct senses", "graded" or "uncertain", from the chances `p_one_sense`,
      `p_distinct` and `p_graded`;
    - `spread`: COSSD, as `value` is COS;
    - `task`: what the raters were asked; and `own_rank`: the place among these lemmas.
    """
    source = as_set(source, name or "new")
    words = source.has("substitutes")
    if not words and study is None and like is None:
        if not source.has("vectors"):
            raise ClusterabilityError(
                f"No model of {source.kind} is shipped. Fit one with --study."
            )
        changed = formula != _FORMULA or tuple(cutoffs) != CUTOFFS
        if metric or family or changed or str(gold).casefold() == "uiaa":
            raise ClusterabilityError(
                "Vectors get verdicts from one shipped model, of Umid, alpha or apart. "
                "It takes no --metric, --formula, --family, --cutoffs or --gold Uiaa. "
                "Leave them out, or fit your own model: name with --study a study "
                "that has such vectors and a gold standard."
            )
        return judge(source, gold)
    inputs, metric = Inputs(read_study(study)), metric or "SEP"
    if inputs.study.datasets:
        raise ClusterabilityError(
            f"{inputs.study.path}: has several data sets. Name the study of one."
        )
    with quietly():
        known, golds = inputs.measurements, inputs.gold
    sets = list(dict.fromkeys([*inputs.study.sets, *known["substitute_set"].unique()]))
    like = like or next(
        (each for each in sets if each.casefold() == name.casefold()), sets[0]
    )
    like = require_known(like, [each for each in sets if "+" not in each], "set")
    if not words and len(inputs.substitutes_per_usage(like).dropna()):
        raise ClusterabilityError(
            f"{like} is a set of substitutes, and cannot predict for vectors. Leave out --study and --like."
        )
    if words and like not in inputs.study.sets:
        warn(
            f"New lemmas are measured at the study's threshold, {inputs.study.threshold}. Check "
            f"that {like} was too."
        )
    new = measure(
        {like: source},
        metrics=[metric],
        threshold=inputs.study.threshold,
        seed=inputs.study.seed,
    )
    signs, golds = gold_directions(golds, inputs.study.directions), _first(golds, gold)
    return predict(
        new.assign(substitutes=new["lemma"].map(source.substitutes_per_usage())),
        known.assign(
            substitutes=known["lemma"].map(inputs.substitutes_per_usage(like))
        ),
        golds,
        substitute_set=like,
        metric=metric,
        formula=formula,
        cutoffs=cutoffs,
        directions={
            name: "high" if signs[name] > 0 else "low"
            for name in without_auxiliary(golds).columns[1:]
        },
        family=family or inputs.study.family,
        weights=inputs.study.weights or None,
    )

"""Predictions for new lemmas: advice from a study, or verdicts from vectors."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from clusterability.analysis.frame import without_auxiliary
from clusterability.analysis.models import verdicts
from clusterability.analysis.models.prediction import CUTOFFS, predict
from clusterability.clustering.cosines import Cosines
from clusterability.clustering.measurement import Source, measure
from clusterability.clustering.sets import UsageSet, as_set
from clusterability.clustering.standardising import (
    BEST_LAYER,
    CONTEXT,
    ENCODERS,
    LAYERS,
    set_name,
)
from clusterability.clustering.view import Undefined
from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    require_known,
    warn,
)
from clusterability.data.files import AnyPath
from clusterability.data.readers.gold import gold_directions
from clusterability.data.study import read_study

from .inputs import Inputs

_FORMULA = "gold ~ clust"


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
    """Measure new lemmas, and predict how partitionable people would find them.

    Substitutes get `analysis.predict`, fitted on a study. Vectors get the shipped model
    of verdicts, unless `study` or `like` is given. Both work offline.

    Parameters
    ----------
    source : DataFrame or set
        The new lemmas' substitutes or vectors, as `clustering.measure` takes them.
    name : str
        What the source is called.
    like : str, optional
        The study's set to fit on. The default is the one called `name`, or the first.
    study : path or str, optional
        A study of one data set. The default is the paper's. Its weights hold here too.
    gold : str, optional
        The gold standard to predict. The default is the study's first. The model of
        verdicts has "Umid", which is its default, "alpha" and "apart".
    metric : str, optional
        The measure to predict from. The default is SEP.
    formula, cutoffs, family
        As in `analysis.predict`. The default family is the study's. The model of
        verdicts takes none of these three, and no `metric`.

    Returns
    -------
    DataFrame
        From a study, the table of `analysis.predict`. The model of verdicts gives the
        same columns but for `advice`, sorted by `p_distinct`, and

        - `verdict`: "one sense", "distinct senses", "graded" or "uncertain";
        - `p_one_sense`, `p_distinct`, `p_graded`: the chances of the first three;
        - `spread`: COSSD, as `value` is COS;
        - `task`: what the raters were asked;
        - `own_rank`: the lemma's place among these lemmas.

    Examples
    --------
    >>> from clusterability import data
    >>> substitutes = data.read_substitutes(data.PACKAGE / "examples/post-lexsub.csv")
    >>> advise(substitutes)[["lemma", "gold", "metric", "out_of"]].values.tolist()
    [['post.n', 'Umid', 'SEP', 41]]
    """
    source = as_set(source, name or "new")
    if source.has("substitutes") or study is not None or like is not None:
        options = {"formula": formula, "cutoffs": cutoffs}
        return _from_study(
            source, name, like, study, gold, metric or "SEP", family, options
        )
    if not source.has("vectors"):
        raise ClusterabilityError(
            f"No model of {source.kind} is shipped. Fit one with --study."
        )
    changed = formula != _FORMULA or tuple(cutoffs) != CUTOFFS
    if metric or family or changed or str(gold).casefold() == "uiaa":
        raise ClusterabilityError(
            "Vectors get verdicts from one shipped model, of Umid, alpha or apart. It "
            "takes no --metric, --formula, --family, --cutoffs or --gold Uiaa. Leave "
            "them out, or fit your own model: name with --study a study that has such "
            "vectors and a gold standard."
        )
    return _verdicts(source, gold or "Umid")


def _from_study(source, name, like, study, gold, metric, family, options):
    words = source.has("substitutes")
    inputs = Inputs(read_study(study))
    if inputs.study.datasets:
        raise ClusterabilityError(
            f"{inputs.study.path}: has several data sets. Name the study of one."
        )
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
    signs = gold_directions(golds, inputs.study.directions)
    names = without_auxiliary(golds).columns.drop("lemma")
    gold = require_known(gold or names[0], names, "gold standard")
    return predict(
        new.assign(substitutes=new["lemma"].map(source.substitutes_per_usage())),
        known.assign(
            substitutes=known["lemma"].map(inputs.substitutes_per_usage(like))
        ),
        golds.drop(columns=names.drop(gold)),
        substitute_set=like,
        metric=metric,
        directions={gold: "high" if signs[gold] > 0 else "low"},
        family=family or inputs.study.family,
        weights=inputs.study.weights or None,
        **options,
    )


def _verdicts(vectors: UsageSet, gold: str) -> pd.DataFrame:
    about: Any = vectors.view(vectors.lemmas[0]).about
    unread = about.get("unread", ())
    rows = []
    replicates = []
    for lemma in vectors.lemmas:
        view = vectors.view(lemma)
        try:
            if unread == "all" or lemma in unread:
                raise Undefined("the encoder cannot read its script or language")
            cosines = Cosines.of(view)
        except Undefined as reason:
            rows.append({"lemma": lemma, "n": view.n, "note": str(reason)})
            continue
        n = len(cosines.instances)
        remark = f"{count(view.n - n, 'duplicate')} left out" if n < view.n else ""
        rows.append(
            {
                "lemma": lemma,
                "n": n,
                "k": view.k,
                "note": remark,
                **cosines.statistics(),
            }
        )
        replicates += [{"lemma": lemma, **row} for row in cosines.jackknife()]
    _report_encoder(about)
    columns = ["lemma", *verdicts.STATISTICS]
    return verdicts.judge(
        pd.DataFrame(rows, columns=[*columns, "n", "k", "note"]).set_index("lemma"),
        pd.DataFrame(replicates, columns=columns).set_index("lemma"),
        gold=gold,
        encoder=set_name(about),
    )


def _report_encoder(about: Any) -> None:
    """Say where the vectors differ from those that the verdicts were fitted for."""
    if not set_name(about):
        origin = "do not say what made them, as `embed`'s .npz and Parquet files do"
        if "model" in about:
            origin = f"are of {about['model']}, layer {about.get('layer')}"
        warn(
            f"These vectors {origin}. The model is fitted for "
            f"{' and '.join(ENCODERS.values())} at the layers {listing(LAYERS)}, so "
            "every verdict is uncertain: rely on the order of the words, not on the "
            "predictions."
        )
    elif about.get("max_tokens", CONTEXT) != CONTEXT:
        note(
            f"The model was fitted on contexts of {CONTEXT} word pieces, and these "
            f"have up to {about['max_tokens']}. `embed --layer {BEST_LAYER} "
            f"--max-tokens {CONTEXT}` matches it."
        )

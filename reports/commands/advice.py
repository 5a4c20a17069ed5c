"""Advice for new lemmas: from their substitutes or vectors, or from a corpus."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from clusterability.analysis.alignment import without_auxiliary
from clusterability.analysis.models.prediction import CUTOFFS, check_cutoffs, predict
from clusterability.clustering.hierarchy import MAX_TREE
from clusterability.clustering.language_models.embedding import Encoder
from clusterability.clustering.measures.measurement import Source, measure
from clusterability.clustering.measures.sets import as_set
from clusterability.data.errors import ClusterabilityError, note, quietly, require_known, warn
from clusterability.data.io.files import PACKAGE, AnyPath
from clusterability.data.lemmas import split_lemma
from clusterability.data.metrics import AUTOMATIC_METRIC
from clusterability.data.readers.gold import gold_directions, read_gold
from clusterability.data.readers.measurements import read_measurements
from clusterability.data.readers.sampling import gather_usages
from clusterability.data.readers.substitutes import is_substitutes
from clusterability.data.readers.word_lists import Words
from clusterability.data.study import Settings, read_study
from clusterability.reports.experiments.automatic import STORED, VECTORS, stored_models
from clusterability.reports.study.inputs import Inputs


def _first(gold: pd.DataFrame, name: str | None) -> pd.DataFrame:
    names = gold.columns.drop("lemma")
    return gold[["lemma", require_known(name, names, "gold standard") if name else names[0]]]


def advise(
    source: Source,
    *,
    name: str = "",
    like: str | None = None,
    study: AnyPath | Settings | None = None,
    gold: str | None = None,
    metric: str | None = None,
    formula: str = "gold ~ clust",
    cutoffs: Sequence[float] = CUTOFFS,
) -> pd.DataFrame:
    """Measure new lemmas, and `analysis.predict` their partitionability from a study. Works offline.

    The model is fitted on the study's set `like` (default: the one called `name`, else its first), its `gold`
    standard (default: its first) and `metric` (default: SEP). Vectors, unless a study is named, get the
    model of `rank`.
    """
    words = is_substitutes(source)
    if not words and study is None and like is None:
        fitted = stored_models()["usim"]
        note(f"The advice holds only for vectors of {fitted['model']}, layer {fitted['layer']}.")
        metric = metric or AUTOMATIC_METRIC
        return _from_vectors(measure({VECTORS: source}, metrics=[metric]), gold, metric, formula, cutoffs)
    inputs, metric = Inputs(read_study(study)), metric or "SEP"
    with quietly():
        known, golds = inputs.measurements, without_auxiliary(inputs.gold)
    sets = list(dict.fromkeys([*inputs.study.sets, *known["substitute_set"].unique()]))
    like = like or next((each for each in sets if each.casefold() == name.casefold()), sets[0])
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
    new = measure({like: source}, metrics=[metric], threshold=inputs.study.threshold, seed=inputs.study.seed)
    signs, golds = gold_directions(golds, inputs.study.directions), _first(golds, gold)
    return predict(
        new.assign(substitutes=new["lemma"].map(as_set(source, like).substitutes_per_usage())),
        known.assign(substitutes=known["lemma"].map(inputs.substitutes_per_usage(like))),
        golds,
        substitute_set=like,
        metric=metric,
        formula=formula,
        cutoffs=cutoffs,
        directions={name: "high" if signs[name] > 0 else "low" for name in golds.columns[1:]},
    )


def _from_vectors(
    new: pd.DataFrame, gold: str | None, metric: str, formula: str, cutoffs: Sequence[float]
) -> pd.DataFrame:
    known, golds = (
        read_measurements(STORED / "usim.csv"),
        _first(read_gold(PACKAGE / "gold/usim.csv"), gold),
    )
    return predict(new, known, golds, substitute_set=VECTORS, metric=metric, formula=formula, cutoffs=cutoffs)


def rank(
    paths: Iterable[AnyPath],
    words: Words | Iterable[str],
    *,
    encoder: Encoder | None = None,
    size: int = 100,
    cutoffs: Sequence[float] = CUTOFFS,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Rank words by how cleanly their usages in text files split into senses. Needs the `embeddings` extra.

    `words` lists them, or maps each to its forms. Up to `size` sentences per word are sampled, embedded and
    measured by CON. Returns the columns of `analysis.predict`, from a model of Usim's Umid, best first.
    """
    if not 3 <= size <= MAX_TREE:
        raise ClusterabilityError(f"The sample size is {size}. Give 3 to {MAX_TREE:,} usages per word.")
    check_cutoffs(cutoffs)
    forms = words if isinstance(words, Mapping) else {word: [split_lemma(word)[0]] for word in words}
    encoder, fitted = encoder or Encoder(), stored_models()["usim"]
    if any(encoder.about[key] != fitted[key] for key in ("model", "layer")):
        warn(
            f"The advice was fitted on {fitted['model']}, layer {fitted['layer']}. With another model or "
            "layer, rely on the order of the words, not on the predictions."
        )
    usages = gather_usages(paths, words=forms, size=size, seed=seed, encoding=encoding).usages
    vectors = {VECTORS: encoder.vectors(usages)}
    table = measure(vectors, metrics=[AUTOMATIC_METRIC], seed=seed, jobs=jobs, scheduler=scheduler)
    return _from_vectors(table, None, AUTOMATIC_METRIC, "gold ~ clust", cutoffs)

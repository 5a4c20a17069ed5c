"""From sets of usages to the measurements table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.metrics import PAPER_METRICS
from clusterability.data.readers.measurements import measurements_frame

from .metric import Comparison, Metric, Score
from .metrics import choose_metrics
from .parallel import run_each
from .sets import Source as Source
from .sets import UsageSet, all_lemmas, check_sets, lemma_views
from .view import View

Row = tuple[object, ...]

_MISTAKES = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def measure(
    sets: Mapping[str, Source],
    *,
    metrics: Iterable[str | Metric] | None = None,
    threshold: int = 7,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Measure every lemma's clusterability in every view of its usages.

    Parameters
    ----------
    sets : dict
        Maps a name to substitutes, vectors, distances, ratings of pairs or cluster
        labels: a path, a data frame, or what `read_set` or a reader returned.
    metrics : list of str or Metric, optional
        By default, those of the paper's six that a set can serve, with SIL for vectors
        and distances, CONFLICT and RGAP for ratings, and ARI for cluster labels.
    threshold : int
        Usages are linked if their substitutes differ in fewer words than this.
    seed : int
        Seeds everything random.
    jobs : int
        The number of processes, or -1 for one per core. It never changes a result.
    scheduler : str, optional
        The address of a Dask cluster to run on.

    Returns
    -------
    DataFrame
        A row per `lemma`, `substitute_set`, `metric` and `k`, with

        - `value`: empty where it is undefined, and then `note` says why;
        - `selected`: whether k is the lemma's own;
        - `n`: the number of usages;
        - `exact`: whether any optimum behind the value is proven;
        - `direction`: "high" or "low", where the value means clusterable.

    References
    ----------
    McCarthy, Apidianaki and Erk (2016). Word sense clustering and clusterability.
    Computational Linguistics 42(2).

    Examples
    --------
    >>> from clusterability import data
    >>> table = measure({"LEXSUB": data.PACKAGE / "examples/post-lexsub.csv"})
    >>> table.loc[table.selected, ["metric", "k", "value"]].round(2).values.tolist()
    [['VR', 4.0, 3.19], ['SEP', 4.0, 0.6], ['WPR', 4.0, 0.97], ['ncs', 5.0, 1.1]]
    """
    chosen = [] if metrics is None else choose_metrics(metrics)
    checked = check_sets(sets)
    lemmas = all_lemmas(checked)
    tasks = (
        (lemma, lemma_views(checked, lemma, threshold, seed), chosen)
        for lemma in lemmas
    )
    rows = run_each(
        measure_lemma,
        tasks,
        total=len(lemmas),
        label="Measuring",
        jobs=jobs,
        scheduler=scheduler,
    )
    table = measurements_frame(chain.from_iterable(rows))

    unsuited = _unsuited(checked, chosen)
    if table.empty:
        reason = " ".join(unsuited) or "A comparison needs two sets that share a lemma."
        raise ClusterabilityError(f"None of these metrics applies. {reason}")
    for sentence in unsuited:
        note(sentence)
    if not chosen or any(isinstance(metric, Comparison) for metric in chosen):
        report_unshared(checked)
    return table


def measure_thresholds(
    sets: Mapping[str, Source],
    thresholds: Iterable[int],
    *,
    metrics: Iterable[str],
    seed: int = 0,
) -> dict[int, pd.DataFrame]:
    """The selected rows of `measure` at each threshold."""
    chosen = choose_metrics(metrics)
    checked = check_sets(sets)
    lemmas = all_lemmas(checked)
    rows: dict[int, list[Row]] = {threshold: [] for threshold in thresholds}

    def measure_at_each(lemma: str) -> None:
        views = lemma_views(checked, lemma, min(rows), seed)
        for threshold in rows:
            for name, view in views.items():
                # The other views keep the work that they have done.
                if "graph" in view.abilities:
                    views[name] = replace(view, threshold=threshold)
            rows[threshold] += measure_lemma(lemma, views, chosen, every_k=False)

    label = "Varying the threshold"
    list(run_each(measure_at_each, zip(lemmas), total=len(lemmas), label=label))
    return {threshold: measurements_frame(rows[threshold]) for threshold in rows}


def measure_lemma(
    lemma: str,
    views: Mapping[str, View],
    metrics: Sequence[Metric] = (),
    *,
    every_k: bool = True,
) -> list[Row]:
    """One lemma's rows. Without `metrics`, each view gets its defaults."""
    rows = []
    for name, view in views.items():
        for metric in metrics or _default_metrics(view):
            if not metric.suits(type(view)):
                continue
            try:
                for score in metric.scores(view, every_k=every_k):
                    rows.append(_row(lemma, name, metric, score))
            except _MISTAKES as error:
                raise ClusterabilityError(
                    f"The metric {metric.name} fails on {lemma} in {name}: {error!r}"
                ) from error
    for first, second in combinations(views, 2):
        for metric in metrics or _default_metrics(views[first], views[second]):
            if isinstance(metric, Comparison):
                score = metric.compare(views[first], views[second])
                rows.append(_row(lemma, f"{first}+{second}", metric, score))
    return rows


def _default_metrics(*views: View) -> list[Metric]:
    further = [name for view in views for name in view.default_metrics]
    return choose_metrics([*PAPER_METRICS, *further])


def _row(lemma: str, name: str, metric: Metric, score: Score) -> Row:
    # Values that are equal but for rounding error must tie when they are ranked.
    rounded = score._replace(value=float(f"{score.value:.13g}"))
    return lemma, name, metric.name, *rounded, metric.direction


def _unsuited(sets: Mapping[str, UsageSet], metrics: Sequence[Metric]) -> list[str]:
    """A sentence for each set that cannot serve some of the metrics."""
    sentences = []
    for name, usages in sets.items():
        left_out = listing(
            f"{metric.name} (needs {', '.join(metric.needs)})"
            for metric in metrics
            if not metric.suits(usages.view_type)
        )
        if left_out:
            sentences.append(f"{name} holds {usages.kind}, which give no {left_out}.")
    return sentences


def report_unshared(sets: Mapping[str, UsageSet]) -> None:
    """Warn of the lemmas and usages that only one of two compared sets has."""
    for names in combinations(sets, 2):
        first, second = (sets[name].parts for name in names)
        lone_lemmas = first.keys() ^ second.keys()
        lone_usages = []
        for lemma in sorted(first.keys() & second.keys()):
            lone = set(first[lemma].instances) ^ set(second[lemma].instances)
            lone_usages += [f"{lemma} {instance}" for instance in sorted(lone)]
        if lone_lemmas or lone_usages:
            examples = f" ({listing(lone_usages, 3)})" if lone_usages else ""
            warn(
                f"{'+'.join(names)}: the comparison leaves out "
                f"{count(len(lone_lemmas), 'lemma')} and, of the others, "
                f"{count(len(lone_usages), 'usage')}{examples} found in only one of "
                "the two sets."
            )

"""From sets of usages to the measurements table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.judgments.reader import Judgments
from clusterability.data.metrics import PAPER_METRICS
from clusterability.data.readers.measurements import measurements_frame
from clusterability.data.readers.vectors import Vectors

from .metric import Comparison, Metric, Score
from .metrics import choose_metrics
from .parallel import run_each
from .sets import UsageSet, check_sets
from .view import View

Source = pd.DataFrame | Vectors | Judgments | UsageSet
Row = tuple[object, ...]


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

    `sets` maps a name to substitutes (`data.read_substitutes`), vectors (`data.read_vectors`, or
    `data.open_vectors` for a file too large to hold), distances (`data.read_distances`) or ratings of pairs
    (`data.read_judgments`). `metrics` are names or your own `Metric`s. The default is those of the paper's
    six that a set can serve, with `SIL` for vectors and distances, and `CONFLICT` and `RGAP` for ratings.
    `threshold` bounds the distance of linked usages. `jobs` and `scheduler` (a Dask address) spread the
    lemmas over processes and never change a result.

    Returns one row per lemma, set, metric and k, with `value` (empty where undefined, and `note` says
    why), `selected` (the lemma's own k), `n` (usages), `exact` (any optimum behind the value is proven)
    and `direction` (`high` or `low`: where the value means clusterable).

    >>> from clusterability import data
    >>> table = measure({"LEXSUB": data.read_substitutes(data.PACKAGE / "examples/post-lexsub.csv")})
    >>> table.loc[table.selected, ["metric", "k", "value"]].round(2).values.tolist()
    [['VR', 4.0, 3.19], ['SEP', 4.0, 0.6], ['WPR', 4.0, 0.97], ['ncs', 5.0, 1.1]]
    """
    check_settings(threshold, seed)
    chosen = None if metrics is None else choose_metrics(metrics)
    checked = check_sets(sets)
    total = len({lemma for each in checked.values() for lemma in each.lemmas})
    tasks = (
        (lemma, views, chosen) for lemma, views in lemma_views(checked, threshold, seed)
    )
    results = run_each(
        measure_lemma,
        tasks,
        total=total,
        label="Measuring",
        jobs=jobs,
        scheduler=scheduler,
    )
    table = measurements_frame(row for rows in results for row in rows)
    unsuited = _unsuited(checked, chosen or [])
    if table.empty:
        reasons = unsuited or ["pF and V need two sets that share a lemma."]
        raise ClusterabilityError(f"None of these metrics applies. {' '.join(reasons)}")
    for reason in unsuited:
        note(reason)
    if chosen is None or any(isinstance(metric, Comparison) for metric in chosen):
        report_unshared(checked)
    return table


def measure_thresholds(
    sets: Mapping[str, Source],
    thresholds: Iterable[int],
    *,
    metrics: Iterable[str],
    seed: int = 0,
) -> dict[int, pd.DataFrame]:
    """The selected rows of `measure` at each threshold, with the work that they share done once."""
    chosen = choose_metrics(metrics)
    rows: dict[int, list[Row]] = {threshold: [] for threshold in thresholds}
    checked = check_sets(sets)
    total = len({lemma for each in checked.values() for lemma in each.lemmas})
    tasks = (
        (lemma, views, chosen, list(rows))
        for lemma, views in lemma_views(checked, min(rows), seed)
    )
    for found in run_each(_sweep, tasks, total=total, label="Varying the threshold"):
        for threshold, some in found:
            rows[threshold] += some
    return {threshold: measurements_frame(some) for threshold, some in rows.items()}


def _sweep(
    lemma: str,
    views: Mapping[str, View],
    metrics: Sequence[Metric],
    thresholds: Sequence[int],
) -> list[tuple[int, list[Row]]]:
    found = []
    for threshold in thresholds:
        views = {name: view.at(threshold) for name, view in views.items()}
        found.append((threshold, measure_lemma(lemma, views, metrics, every_k=False)))
    return found


def check_settings(threshold: int, seed: int) -> None:
    if threshold < 1 or not 0 <= seed < 2**32:
        raise ClusterabilityError(
            "The threshold must be at least 1, and the seed from 0 to 2^32 - 1."
        )


def lemma_views(
    sets: Mapping[str, UsageSet], threshold: int, seed: int
) -> Iterator[tuple[str, dict[str, View]]]:
    """Each lemma, in order, with its view in every set that has it."""
    for lemma in sorted({lemma for each in sets.values() for lemma in each.lemmas}):
        yield (
            lemma,
            {
                name: each.view(lemma, threshold, seed)
                for name, each in sets.items()
                if lemma in each.parts
            },
        )


def measure_lemma(
    lemma: str,
    views: Mapping[str, View],
    metrics: Sequence[Metric] | None,
    *,
    every_k: bool = True,
) -> list[Row]:
    """One lemma's rows. Without `metrics`, each view gets its defaults."""
    scores: list[tuple[str, Metric, Score]] = []
    for name, view in views.items():
        for metric in metrics or choose_metrics(
            [*PAPER_METRICS, *view.default_metrics]
        ):
            if not metric.suits(type(view)):
                continue
            try:
                scores += [
                    (name, metric, score)
                    for score in metric.scores(view, every_k=every_k)
                ]
            except (
                ArithmeticError,
                AttributeError,
                LookupError,
                TypeError,
                ValueError,
            ) as error:
                raise ClusterabilityError(
                    f"The metric {metric.name} fails on {lemma} in {name}: {error!r}"
                ) from error
    for (a, first), (b, second) in combinations(views.items(), 2):
        for metric in metrics or choose_metrics(PAPER_METRICS):
            if isinstance(metric, Comparison):
                scores.append((f"{a}+{b}", metric, metric.compare(first, second)))
    # Values that are equal but for rounding error must tie when they are ranked.
    return [
        (
            lemma,
            name,
            metric.name,
            *score._replace(value=float(f"{score.value:.13g}")),
            metric.direction,
        )
        for name, metric, score in scores
    ]


def _unsuited(sets: Mapping[str, UsageSet], metrics: Sequence[Metric]) -> list[str]:
    """A sentence for each set that cannot serve some of the metrics."""
    sentences = []
    for name, each in sets.items():
        left_out = [
            f"{metric.name} (needs {', '.join(metric.needs)})"
            for metric in metrics
            if not metric.suits(each.view_type)
        ]
        if left_out:
            sentences.append(
                f"{name} holds {each.kind}, which give no {listing(left_out)}."
            )
    return sentences


def report_unshared(sets: Mapping[str, UsageSet]) -> None:
    for (a, first), (b, second) in combinations(sets.items(), 2):
        lone_lemmas = set(first.parts) ^ set(second.parts)
        lone_usages = [
            f"{lemma} {instance}"
            for lemma in sorted(set(first.parts) & set(second.parts))
            for instance in sorted(
                set(first.parts[lemma].instances) ^ set(second.parts[lemma].instances)
            )
        ]
        if lone_lemmas or lone_usages:
            examples = f" ({listing(lone_usages, 3)})" if lone_usages else ""
            warn(
                f"{a}+{b}: pF and V leave out {count(len(lone_lemmas), 'lemma')} and, of the others, "
                f"{count(len(lone_usages), 'usage')}{examples} found in only one of the two sets."
            )

"""Which measure a study's figures and its side-by-side table show."""

from clusterability.analysis.frame import Measure, ModelFrame
from clusterability.data.errors import warn
from clusterability.data.study import Settings

from .datasets import Sources


def featured_measure(
    frame: ModelFrame, dataset: str, settings: Settings, sources: Sources
) -> Measure:
    """The one nearest to the study's `featured`, or else to SEP in the first set.

    A measure from a gold standard's own ratings is passed over, if there is another.
    """
    sets = sources[dataset].settings.sets if dataset in sources else {}
    wanted = Measure(next(iter(sets), ""), "SEP")
    if settings.featured:
        wanted = frame.measure(settings.featured)

    def faults(measure: Measure) -> tuple[bool, ...]:
        is_circular = any(
            frame.is_circular(dataset, gold, measure) for gold in frame.gold.columns
        )
        is_empty = frame.values(measure).xs(dataset).dropna().empty
        other_set = measure.substitute_set != wanted.substitute_set
        other_metric = measure.metric != wanted.metric
        if settings.featured:
            return is_circular, other_metric, other_set
        return is_empty, is_circular, other_set, other_metric

    featured = min(frame.measures[dataset], key=faults)
    if settings.featured and wanted in frame.measures[dataset] and featured != wanted:
        warn(
            f"{wanted.name} comes from a gold standard's own ratings, so "
            f"{featured.name} is featured instead."
        )
    return featured

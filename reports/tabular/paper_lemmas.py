"""The tables of single lemmas of McCarthy, Apidianaki and Erk (2016), for any study."""

import pandas as pd

from clusterability.analysis.frame import ONE_DATASET, Measure, cluster_counts
from clusterability.data.errors import listing, note, warn
from clusterability.reports.render.table import (
    Column,
    K,
    Table,
    keyed,
    numbers,
    spread,
    text,
)
from clusterability.reports.studies.lemmas import judged, spelled
from clusterability.reports.studies.results import Results

from .shaping import MEASURE


def ranking(results: Results) -> Table:
    """Table 10."""
    frame = results.frame
    featured = results.featured[ONE_DATASET]
    name = featured.substitute_set
    measures = [Measure(name, metric) for metric in ("VR", "SEP")]
    measures = [
        measure for measure in measures if measure in frame.measures[ONE_DATASET]
    ]
    if featured not in measures:
        measures = [featured]
    k = (
        cluster_counts(frame)
        .get(name, frame.values(featured)["poly"])
        .droplevel("dataset")
    )

    table = judged(results)
    golds = table.columns.tolist()
    signs = {gold: frame.direction(gold) for gold in golds}
    for measure in measures:
        label = _unlike(golds, measure.metric, name)
        table[label] = frame.values(measure)["clust"].droplevel("dataset")
        signs[label] = frame.direction(measure)

    rankings = []
    for label, sign in signs.items():
        columns = {
            "by": label,
            "value": table[label],
            "k": k,
            "order": table[label] * sign,
        }
        rankings.append(pd.DataFrame(columns, table.index))
    ranked = pd.concat(rankings).dropna().reset_index()
    ranked["place"] = ranked.groupby(["by", "k"])["order"].rank(
        method="first", ascending=False
    )
    per_ranking = [Column("lemma", "lemma"), Column("value", "", 2)]
    shown, printed = spread(ranked, ["k", "place"], "by", per_ranking)
    shown = shown.sort_values(["k", "place"]).astype(object).fillna("")

    table.insert(0, _unlike(golds, "k", name), k)
    metrics = " and ".join(measure.metric for measure in measures)
    caption = (
        f"Lemmas ranked by each gold standard, and by {metrics} in {name}, within each "
        "number of components k. The most partitionable come first."
    )
    values = keyed(ranked, "ranking/{lemma}/{by}", numbers(2, "value"))
    return Table(
        "ranking", caption, table.reset_index(), [K, *printed], shown, results=values
    )


def _unlike(golds: list[str], label: str, set_name: str) -> str:
    """A gold standard keeps its name, even if that is k or a metric's."""
    while label in golds:
        label += f" in {set_name}"
    return label


def has_components(results: Results) -> bool:
    source = results.source
    if source is None or not spelled(results, results.settings.examples):
        return False
    if source.absent:
        note(
            "table11-components lists substitutes, so it needs the corpora and is "
            "left out."
        )
        return False
    return any(usages.has("substitutes") for usages in source.sets.values())


def components(results: Results) -> Table:
    """Table 11."""
    from .inspection import partitions

    every_set = results.sources[ONE_DATASET].sets
    sets = {
        name: usages for name, usages in every_set.items() if usages.has("substitutes")
    }
    lemmas = spelled(results, results.settings.examples)
    table = partitions(sets, lemmas, results.settings.threshold)
    columns = ["lemma", "substitute_set", "usages", "substitutes"]
    table = table.loc[table["partition"] == "COMPS", columns]
    caption = (
        f"The components (COMPS) of {' and '.join(lemmas)}, with their substitutes."
    )
    return Table("components", caption, table, text(*columns), stub=2)


def has_examples(results: Results) -> bool:
    wanted = results.settings.examples
    measured = spelled(results, wanted)
    if len(measured) < len(set(wanted)):
        warn(f"Of the examples {listing(wanted)}, only {len(measured)} were measured.")
    return bool(measured)


def examples(results: Results) -> Table:
    """Table 12."""
    lemmas = spelled(results, results.settings.examples)
    rows = []
    for measure in results.frame.measures[ONE_DATASET]:
        values = results.frame.values(measure).droplevel("dataset")
        for lemma in lemmas:
            rows.append(
                (lemma, *measure, values["poly"][lemma], values["clust"][lemma])
            )
    table = pd.DataFrame(rows, columns=["lemma", *MEASURE, "k", "value"])
    per_lemma = [K, *numbers(3, "value")]
    shown, columns = spread(table, MEASURE, "lemma", per_lemma)
    cited = keyed(table, "{lemma}/{substitute_set}/{metric}", per_lemma)
    caption = f"The measures for {' and '.join(lemmas)}."
    return Table(
        "examples",
        caption,
        table,
        text(*MEASURE) + columns,
        shown,
        stub=2,
        results=cited,
    )

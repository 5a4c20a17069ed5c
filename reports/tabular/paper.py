"""The tables of McCarthy, Apidianaki and Erk (2016), for any study."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.correlation import summarize
from clusterability.data.errors import listing, note, warn
from clusterability.data.metrics import METRICS, metric_order
from clusterability.reports.render.table import (
    Cell,
    Column,
    K,
    Table,
    keyed,
    numbers,
    spread,
    text,
)
from clusterability.reports.results import Results

from .correlations import RHO
from .models import AIC, BEST, formula_notes, model_notes, repeats, test_column
from .shaping import MEASURE, present, results_of


def family(metric: str) -> str:
    return METRICS[metric].family if metric in METRICS else "own"


def directions(results: Results) -> Table:
    """Table 6."""
    rows = [("gold standard", name, "", results.signs[name]) for name in results.golds]
    for name in sorted(results.directions, key=metric_order):
        description = METRICS[name].description if name in METRICS else ""
        rows.append((family(name), name, description, results.directions[name]))
    frame = pd.DataFrame(rows, columns=["kind", "name", "description", "direction"])
    frame["direction"] = frame["direction"].map({1: "high", -1: "low"})
    caption = "Directions: whether high or low values of each gold standard and measure mean partitionable."
    return Table(
        "directions", caption, frame, text(*frame.columns[frame.any()]), stub=2
    )


def beside_plain(results: Results) -> pd.DataFrame:
    """The banded means, and the plain rho in the featured set or else the first that has the metric."""
    keys = present(results.plain, "dataset", "gold", "metric")
    plain = results.plain.dropna(subset="rho")
    featured = {name: results.featured(name)[0] for name in results.datasets}
    first = plain["substitute_set"] == (
        plain["dataset"].map(featured) if results.several else featured[""]
    )
    plain = (
        plain.assign(later=~first)
        .sort_values("later", kind="stable")
        .drop_duplicates(keys)
        .sort_index()
    )
    names = {
        "substitute_set": "set_plain",
        **{key: f"{key}_plain" for key in ("n", "rho", "opposite")},
    }
    plain = plain[[*keys, *names]].rename(columns=names)
    # A metric with no band of five lemmas still has its plain rho.
    frame = summarize(results.correlations).merge(plain, on=keys, how="left")
    unbanded = plain.merge(frame[keys], how="left", indicator=True).query(
        "_merge == 'left_only'"
    )
    if len(unbanded):
        frame = pd.concat(
            [frame, unbanded.drop(columns="_merge").assign(trials=0, successes=0)]
        )
    return frame.reset_index(drop=True)


PLAIN = Column("rho_plain", "plain ρ", 3, dagger="opposite_plain")


def plain_note(frame: pd.DataFrame) -> str:
    sets = (
        frame.dropna(subset="set_plain")
        .groupby("set_plain", sort=False)["metric"]
        .unique()
    )
    where = [f"{name} for {', '.join(metrics)}" for name, metrics in sets.items()]
    return f"Plain ρ is over all lemmas of {sets.index[0] if len(sets) == 1 else '; '.join(where)}."


def summary(results: Results) -> Table:
    """Table 7."""
    frame = beside_plain(results)
    shown = frame.assign(
        share=frame["successes"].astype(str) + "/" + frame["trials"].astype(str)
    )
    mean = Column("rho", "mean ρ", 3, dagger="opposite")
    stub = present(frame, "dataset", "metric")
    shown, columns = spread(
        shown, stub, "gold", [mean, PLAIN, Column("share", "successes", right=True)]
    )
    caption = (
        "Mean Spearman correlation of each measure with each gold standard over its trials (sets and bands "
        f"of k), the plain correlation, and the trials that succeed.{results.coverage(*results.golds)}"
    )
    notes = [
        f"The mean weighs every band alike, however few its lemmas. {plain_note(frame)}",
        "A success has p < 0.05 and ρ above 0.4 in the expected direction.",
        *map(results.direction, results.golds),
    ]
    values = results_of(
        frame, ["metric"], [mean, *numbers(0, "trials", "successes")], "mean"
    )
    values += results_of(frame, ["metric"], [PLAIN])
    return Table(
        "correlations",
        caption,
        frame,
        text(*stub) + columns,
        shown,
        notes,
        len(stub),
        results=values,
    )


def regressions(results: Results, gold: str) -> Table:
    """Tables 8 and 9."""
    frame = results.glance[results.glance["gold"] == gold]
    stub, each = (
        present(frame, "dataset", *MEASURE),
        [*numbers(0, "n"), test_column(frame), AIC],
    )
    shown, repeated = frame.copy(), repeats(frame) & frame["r_squared"].notna()
    for column in each:
        shown[column.key] = np.where(
            repeated, np.array(Cell("")), frame[column.key].astype(object)
        )
    shown, columns = spread(shown, stub, "model", each)
    # A dash is a fit that failed. Where a model is not of a row's kind, there is nothing.
    for model in frame["model"].unique():
        keys = [column.under(model).key for column in each]
        shown[keys] = np.where(
            shown[keys[:1]].isna(), np.array(Cell("")), shown[keys].astype(object)
        )
    shown.loc[shown["substitute_set"] == "", "substitute_set"] = "any"
    sizes = frame["n_aic"][frame["aic"].notna()].unique()
    common = f"the {sizes[0]} lemmas" if len(sizes) == 1 else "the lemmas"
    caption = (
        f"Regressions of {gold}. The test uses each model's n valid lemmas, and AIC {common} valid in "
        f"every model.{results.coverage(gold)}"
    )
    notes = [results.direction(gold)]
    if repeated.any():
        notes.append("A model that is the same for several metrics is shown once.")
    notes += [*formula_notes(frame), *model_notes(frame)]
    values = results_of(frame, [*MEASURE, "model"], each)
    columns = text(*stub) + columns
    return Table(
        "regression",
        caption,
        frame,
        columns,
        shown,
        notes,
        len(stub),
        bold=BEST,
        results=values,
    )


def ranking(results: Results) -> Table:
    """Table 10."""
    aligned, (name, featured) = results.aligned, results.featured()
    metrics = [metric for metric in ("VR", "SEP") if (name, metric) in aligned.measures]
    if featured not in metrics:
        metrics = [featured]
    k = (
        aligned.k[name]
        if name in aligned.k
        else aligned.measures[name, featured]["poly"]
    )
    # A gold standard keeps its name, even if that is k or a metric's.
    taken = set(results.golds)
    values = {gold: aligned.gold[gold] for gold in results.golds}
    signs = dict(results.signs)
    for metric in metrics:
        label = _free(metric, name, taken)
        values[label], signs[label] = (
            aligned.measures[name, metric]["clust"],
            aligned.directions[metric],
        )
    table = pd.DataFrame(values).reindex(results.lemmas)
    ranked = pd.concat(
        pd.DataFrame(
            {"by": label, "value": column, "k": k, "order": column * signs[str(label)]},
            table.index,
        )
        for label, column in table.items()
    )
    ranked = ranked.dropna().rename_axis("lemma").reset_index()
    ranked["place"] = ranked.groupby(["by", "k"])["order"].rank(
        method="first", ascending=False
    )
    shown, columns = spread(
        ranked, ["k", "place"], "by", [Column("lemma", "lemma"), Column("value", "", 2)]
    )
    shown = shown.sort_values(["k", "place"]).astype(object).fillna("")
    table.insert(0, _free("k", name, taken), k)
    caption = (
        f"Lemmas ranked by each gold standard, and by {' and '.join(metrics)} in {name}, within each number "
        "of components k. The most partitionable come first."
    )
    keys = keyed(ranked, "ranking/{lemma}/{by}", numbers(2, "value"))
    frame = table.rename_axis("lemma").reset_index()
    return Table("ranking", caption, frame, [K, *columns], shown, results=keys)


def _free(label: str, set_name: str, taken: set[str]) -> str:
    while label in taken:
        label += f" in {set_name}"
    return label


def example_lemmas(results: Results) -> list[str]:
    wanted = results.study.examples
    found = results.spelled(wanted)
    if len(found) < len(set(wanted)):
        warn(f"Of the examples {listing(wanted)}, only {len(found)} were measured.")
    return found


def has_components(results: Results) -> bool:
    if results.inputs is None or not results.spelled(results.study.examples):
        return False
    if results.inputs.absent:
        note(
            "table11-components lists substitutes, so it needs the corpora and is left out."
        )
        return False
    return any(source.has("substitutes") for source in results.inputs.sources.values())


def components(results: Results) -> Table:
    """Table 11."""
    from .inspection import partitions

    sources = results.inputs.sources if results.inputs else {}
    sets = {
        name: source for name, source in sources.items() if source.has("substitutes")
    }
    lemmas = results.spelled(results.study.examples)
    frame = partitions(sets, lemmas, results.study.threshold)
    frame = frame.loc[
        frame["partition"] == "COMPS",
        ["lemma", "substitute_set", "usages", "substitutes"],
    ]
    caption = (
        f"The components (COMPS) of {' and '.join(lemmas)}, with their substitutes."
    )
    return Table("components", caption, frame, text(*frame.columns), stub=2)


def examples(results: Results) -> Table:
    """Table 12."""
    lemmas = results.spelled(results.study.examples)
    rows = [
        (lemma, *key, *measure.reindex([lemma]).iloc[0][["poly", "clust"]])
        for (key, measure), lemma in product(results.aligned.measures.items(), lemmas)
    ]
    frame = pd.DataFrame(rows, columns=["lemma", *MEASURE, "k", "value"])
    each = [K, *numbers(3, "value")]
    shown, columns = spread(frame, MEASURE, "lemma", each)
    keys = keyed(frame, "{lemma}/{substitute_set}/{metric}", each)
    caption = f"The measures for {' and '.join(lemmas)}."
    return Table(
        "examples",
        caption,
        frame,
        text(*MEASURE) + columns,
        shown,
        stub=2,
        results=keys,
    )


def by_band(results: Results, metrics: str, name: str) -> Table:
    """Tables A.1 to A.5: one family of `metrics` in one set."""
    trials = results.correlations
    frame = trials[
        (trials["metric"].map(family) == metrics) & (trials["substitute_set"] == name)
    ]
    each = [*numbers(0, "n"), replace(RHO, digits=3)]
    shown, columns = spread(frame, ["metric", "band"], "gold", each)
    caption = f"Spearman correlations of the {metrics} measures in {name} with each gold standard, by band of k."
    bands = ", ".join(
        f"{band} [{low:g}, {high:g})"
        for band, (low, high) in results.study.bands.items()
    )
    keys = results_of(frame, [*MEASURE, "band"], [*numbers(0, "n"), RHO])
    columns = text("metric", "band") + columns
    return Table(
        "bands",
        caption,
        frame,
        columns,
        shown,
        [f"Bands: {bands}."],
        stub=2,
        results=keys,
    )

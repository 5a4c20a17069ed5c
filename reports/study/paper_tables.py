"""The tables of McCarthy, Apidianaki and Erk (2016), for any study."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from clusterability.analysis.correlations.correlation import summarize
from clusterability.data.errors import listing, note, warn
from clusterability.data.metrics import METRICS, metric_direction, metric_order
from clusterability.reports.render.table import Column, Table, numbers, slugs, spread, text

from .results import Results

_PAPER_NUMBERS = {"Umid": "8", "Uiaa": "9"}
RHO = Column("rho", "ρ", 3, stars="p_value", dagger="opposite")
BEST = "Bold marks each set's best AIC among models with a significant F."


def main_tables(results: Results) -> Iterator[Table]:
    yield _directions(results)
    yield _summary(results)
    for gold in results.golds:
        if gold in set(results.glance["gold"]):
            yield _regressions(results, gold)
        else:
            warn(f"No formula has {gold} as its response, so it has no table of regressions.")
    yield _ranking(results)
    if examples := results.spelled(results.study.examples):
        yield from _components(results, examples)
        yield _examples(results, examples)
    if len(examples) < len(set(results.study.examples)):
        warn(f"Of the examples {listing(results.study.examples)}, only {len(examples)} were measured.")


def _metrics(results: Results) -> list[str]:
    return sorted({metric for _, metric in results.aligned.measures}, key=metric_order)


def _directions(results: Results) -> Table:
    rows = [("gold standard", name, "", results.signs[name]) for name in results.golds]
    for name in _metrics(results):
        known = METRICS.get(name)
        rows.append(
            (
                known.family if known else "own",
                name,
                known.description if known else "",
                metric_direction(name),
            )
        )
    frame = pd.DataFrame(rows, columns=["kind", "name", "description", "direction"])
    frame["direction"] = frame["direction"].map({1: "high", -1: "low"})
    caption = "Directions: whether high or low values of each gold standard and measure mean partitionable."
    return Table("table06-directions", caption, frame, text(*frame), stub=2, number="6")


def _summary(results: Results) -> Table:
    frame = summarize(results.correlations)
    shown = frame.assign(share=frame["successes"].astype(str) + "/" + frame["trials"].astype(str))
    columns = [Column("rho", "mean ρ", 3, dagger="opposite"), Column("share", "successes", right=True)]
    shown, columns = spread(shown, ["metric"], "gold", columns)
    caption = (
        "Mean Spearman correlation of each measure with each gold standard over its trials (sets and bands "
        f"of k), and the trials that succeed.{results.coverage(*results.golds)}"
    )
    notes = [
        "A success has p < 0.05 and ρ above 0.4 in the expected direction.",
        *map(results.direction, results.golds),
    ]
    return Table("table07-correlations", caption, frame, text("metric") + columns, shown, notes, number="7")


def gap_notes(models: pd.DataFrame) -> list[str]:
    """The reasons for the gaps in a table of models."""
    noted = models[models["note"] != ""]
    where = (noted["model"] + " for " + noted["substitute_set"] + " " + noted["metric"]).str.removesuffix(
        " for  "
    )
    notes = [
        f"{listing(places.unique(), 2)}: {note}." for note, places in where.groupby(noted["note"], sort=False)
    ]
    return notes[:4] + ["The CSV has the other notes."] * (len(notes) > 4)


def _regressions(results: Results, gold: str) -> Table:
    frame = results.glance[results.glance["gold"] == gold]
    columns = [*numbers(0, "n"), Column("f", "F", 2, stars="p_value"), Column("aic", "AIC", 1, bold="best")]
    shown, columns = spread(frame, ["substitute_set", "metric"], "model", columns)
    caption = (
        f"Regressions of {gold}. The F test uses each model's n valid lemmas, and AIC the "
        f"{max(frame['n_aic'], default=0)} lemmas valid in every model.{results.coverage(gold)}"
    )
    notes = [BEST, results.direction(gold)]
    notes += ["AIC compares only models of the same response."] * (frame["response"].nunique() > 1)
    named = frame[["model", "formula"]].drop_duplicates().to_numpy()
    notes += [
        f"{name}: {formula}." for name, formula in named if not _squeezed(formula).endswith(_squeezed(name))
    ]
    number = _PAPER_NUMBERS.get(gold, "")
    name = f"{f'table0{number}-' if number else ''}regression-{results.golds[gold]}"
    columns = text("substitute_set", "metric") + columns
    return Table(name, caption, frame, columns, shown, notes + gap_notes(frame), stub=2, number=number)


def _squeezed(formula: str) -> str:
    return formula.replace(" ", "")


def _ranking(results: Results) -> Table:
    name, measures = results.featured[0], results.aligned.measures
    metrics = [metric for metric in ("VR", "SEP") if (name, metric) in measures] or [results.featured[1]]
    k = results.aligned.k[name] if name in results.aligned.k else measures[results.featured]["poly"]
    values = results.aligned.gold.assign(**{metric: measures[name, metric]["clust"] for metric in metrics})
    values = values.loc[results.lemmas]
    signs = results.signs | {metric: metric_direction(metric) for metric in metrics}
    ranked = values.melt(ignore_index=False, var_name="by").dropna().rename_axis("lemma").reset_index()
    ranked = ranked.assign(k=ranked["lemma"].map(k), order=ranked["value"] * ranked["by"].map(signs)).dropna()
    ranked["place"] = ranked.groupby(["by", "k"])["order"].rank(method="first", ascending=False)
    shown, columns = spread(ranked, ["k", "place"], "by", [Column("lemma", "lemma"), Column("value", "", 2)])
    shown = shown.sort_values(["k", "place"]).astype(object).fillna("")
    frame = values.assign(k=k)[["k", *values]].rename_axis("lemma").reset_index()
    caption = (
        f"Lemmas ranked by each gold standard, and by {' and '.join(metrics)} in {name}, within each number "
        "of components k. The most partitionable come first."
    )
    return Table(
        "table10-ranking", caption, frame, [Column("k", "k", right=True), *columns], shown, number="10"
    )


def _components(results: Results, examples: list[str]) -> Iterator[Table]:
    if results.inputs.absent:
        note("Table 11 lists substitutes, so it needs the corpora and is left out.")
    elif sets := {
        name: source for name, source in results.inputs.sources.items() if isinstance(source, pd.DataFrame)
    }:
        from clusterability.reports.commands.inspection import partitions

        frame = partitions(sets, examples, results.study.threshold)
        frame = frame[frame["partition"] == "COMPS"].drop(columns=["partition", "cluster"])
        caption = f"The components (COMPS) of {' and '.join(examples)}, with their substitutes."
        yield Table("table11-components", caption, frame, text(*frame), stub=2, number="11")


def _examples(results: Results, examples: list[str]) -> Table:
    rows = [
        (lemma, *key, *measure.reindex([lemma]).iloc[0][["poly", "clust"]])
        for (key, measure), lemma in product(results.aligned.measures.items(), examples)
    ]
    frame = pd.DataFrame(rows, columns=["lemma", "substitute_set", "metric", "k", "value"])
    shown, columns = spread(
        frame, ["substitute_set", "metric"], "lemma", [Column("k", "k", right=True), *numbers(3, "value")]
    )
    caption = f"The measures for {' and '.join(examples)}."
    return Table(
        "table12-examples",
        caption,
        frame,
        text("substitute_set", "metric") + columns,
        shown,
        stub=2,
        number="12",
    )


def appendix_tables(results: Results) -> Iterator[Table]:
    """One table per set and family of metrics, in the paper's order."""
    trials = results.correlations
    families = trials["metric"].map(lambda name: METRICS[name].family if name in METRICS else "own")
    order = list(dict.fromkeys([*(metric.family for metric in METRICS.values()), "own"]))
    parts = sorted(
        trials.groupby([families, "substitute_set"]), key=lambda part: (order.index(part[0][0]), part[0][1])
    )
    files = slugs(list(trials["substitute_set"].unique()))
    for number, ((family, name), frame) in enumerate(parts, 1):
        shown, columns = spread(frame, ["metric", "band"], "gold", [*numbers(0, "n"), RHO])
        caption = (
            f"Spearman correlations of the {family} measures in {name} with each gold standard, by band of k."
        )
        yield Table(
            f"tableA{number}-{family}-{files[name]}",
            caption,
            frame,
            text("metric", "band") + columns,
            shown,
            [band_note(results)],
            stub=2,
            number=f"A.{number}",
        )


def band_note(results: Results) -> str:
    return (
        "Bands: "
        + ", ".join(f"{name} [{low:g}, {high:g})" for name, (low, high) in results.study.bands.items())
        + "."
    )

"""Predictions from text against people's ratings, with each language scored by models that never saw it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.correlation import partial_correlate
from clusterability.analysis.correlations.pooling import pool
from clusterability.analysis.correlations.ranks import (
    BOOTSTRAPS,
    Array,
    bootstrap_interval,
    spearman,
)
from clusterability.clustering.text.encoders.cosines import STATISTICS
from clusterability.clustering.text.encoders.standardising import BENCHMARK
from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    quietly,
    warn,
)
from clusterability.data.files import PACKAGE, AnyPath
from clusterability.reports.render.document import write_report
from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    Table,
    bootstrap_note,
    intervals,
    numbers,
    spread,
    text,
)
from clusterability.reports.study import Study

from .automatic import beside_manual
from .benchmark_models import (
    APART,
    CHANCES,
    DISTINCT,
    FAMILIES,
    FITTED,
    GRADED,
    LANGUAGES,
    ONE,
    TASK,
    TERMS,
    UNCERTAIN,
    Predictor,
    by_lemma,
    on_fitted_scale,
    rated_verdicts,
    shipped,
)
from .benchmark_run import SIZE, measure_afresh

SETS = (FITTED, "BERT11")
_MODEL_OF = {**{name: name for name in FAMILIES}, "Uiaa": "alpha"}
_FEWEST = 10  # lemmas of a data set, for an entry to be scored on it
_ONE_CLUSTER = 0.9
_RHO = Column("rho", "ρ", 2)
_POOLED = (
    "Pooled is the random-effects mean over CoMeDi's languages. "
    + bootstrap_note(BOOTSTRAPS)
)


def held_out_umid() -> pd.DataFrame:
    """Each CoMeDi `lemma`'s `predicted` Umid, from a model of the other languages."""
    statistics = shipped().statistics
    parts = [
        shipped(language).predict(
            "Umid", statistics.drop(shipped(language).statistics.index)
        )
        for language in LANGUAGES
    ]
    return pd.concat(parts)["predicted"].rename_axis("lemma").reset_index()


def benchmark_report(
    folder: AnyPath,
    own: Sequence[pd.DataFrame] = (),
    *,
    embed: bool = False,
    store: bool = False,
    jobs: int = 1,
) -> Path:
    """Write the benchmark's tables, with a user's `own` measurements among them.

    They come from stored measurements, unless `embed` runs the encoders on the corpora (about an hour).
    `store` does that too, and replaces the stored measurements.
    """
    fresh = measure_afresh(jobs, store=store) if embed or store else None
    with quietly():
        study = Study(BENCHMARK)
        table, gold = study.measurements if fresh is None else fresh, study.gold
    note(
        f"Benchmark: {'used the stored measurements' if fresh is None else 'ran the encoders afresh'}."
    )
    entered = [_entered(entry, gold, set(table["substitute_set"])) for entry in own]
    table = pd.concat(
        [table[table["substitute_set"].isin(SETS)], *entered], ignore_index=True
    )
    held_out = pd.concat(_held_out(table, gold), ignore_index=True)
    sections = {
        "The model, on languages left out": [
            _summary(held_out),
            _one_sense(held_out),
            _verdicts(held_out),
        ],
        "Each measure": [_measures(table, gold), _candidates()],
    }
    opening = (
        f"CoMeDi's ratings are of the {TASK}. Umid is the share of ratings at neither end of the scale, "
        "alpha the raters' agreement, and apart the share below the middle. Usim and WSsim-2 are other "
        f"tasks, and nothing was fitted on them. Each lemma has up to {SIZE} usages. XLMR11 is layer 11 of "
        "XLM-R, and BERT11 that of English BERT."
    )
    appendix = {
        "CON beside the manual measures": beside_manual(
            embed=embed, store=store, jobs=jobs
        )
    }
    return write_report(
        "Clusterability from raw sentences",
        opening,
        sections,
        folder,
        appendix=appendix,
    )


def _entered(entry: pd.DataFrame, gold: pd.DataFrame, taken: set[str]) -> pd.DataFrame:
    """An entry's rows, under each data set that spells enough lemmas so."""
    name = entry["substitute_set"].iloc[0]
    if name in taken:
        raise ClusterabilityError(
            f"The benchmark has a set named {name}. Give yours another name."
        )
    rows = entry[entry["selected"]].merge(gold[["dataset", "lemma"]])
    rows = rows[rows.groupby("dataset")["lemma"].transform("nunique") >= _FEWEST]
    if rows.empty:
        raise ClusterabilityError(
            f"{name} has fewer than {_FEWEST} lemmas of any data set. Spell them as the corpora do, as in "
            f"{listing(gold.groupby('dataset')['lemma'].first())}; --write-usages gives them all."
        )
    unused = sorted(set(entry["lemma"]) - set(rows["lemma"]))
    if unused:
        warn(
            f"{name}: left out {count(len(unused), 'lemma')} of no scored data set: {listing(unused, 5)}."
        )
    return rows


def _held_out(table: pd.DataFrame, gold: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each lemma's predictions, verdicts and ratings, by data set and set."""
    rated = gold[gold["dataset"].isin(LANGUAGES)].set_index("lemma")
    rated_table = table[table["dataset"].isin(LANGUAGES)]
    table = table[table["metric"].isin(STATISTICS)]
    for (name, dataset), rows in table.groupby(
        ["substitute_set", "dataset"], sort=False
    ):
        statistics = by_lemma(rows, str(name))
        language = dataset if dataset in LANGUAGES else "English"
        others = by_lemma(
            rated_table[rated_table["dataset"] != language],
            FITTED if name in SETS else str(name),
        )
        if statistics.empty or others.empty:
            note(
                f"{name}: no model for {dataset}, which takes {listing(STATISTICS)} in another language too."
            )
            continue
        if name in SETS:
            statistics = on_fitted_scale(statistics, str(name))
        model = Predictor(others, rated)
        own = (
            gold[gold["dataset"] == dataset]
            .set_index("lemma")
            .dropna(axis="columns", how="all")
        )
        predicted = {
            f"{each} predicted": model.predict(_MODEL_OF[each], statistics)["predicted"]
            for each in own.columns.intersection(list(_MODEL_OF))
        }
        found = model.verdicts(statistics).assign(substitute_set=str(name), **predicted)
        yield found.join(own, how="inner").reset_index()


def _with_pooled(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Each group's languages, their plain and their pooled mean, and then the other tasks."""
    parts = []
    for names, group in rows.groupby(keys, sort=False):
        languages = group[group["dataset"].isin(LANGUAGES) & group["rho"].notna()]
        parts.append(languages)
        if len(languages) > 1:
            pooled = pool(languages[["rho", "n"]])[
                ["n", "rho", "conf_low", "conf_high", "i2"]
            ]
            mean = pooled[["n"]].assign(dataset="mean", rho=languages["rho"].mean())
            both = pd.concat([mean, pooled.assign(dataset="pooled")])
            parts.append(both.assign(**dict(zip(keys, map(str, names), strict=True))))
        parts.append(group.drop(languages.index))
    return pd.concat(parts, ignore_index=True)


def _summary(held_out: pd.DataFrame) -> Table:
    found = []
    for name in _MODEL_OF:
        pairs = held_out.reindex(
            columns=["substitute_set", "dataset", name, f"{name} predicted"]
        ).dropna()
        for keys, rows in pairs.groupby(["substitute_set", "dataset"], sort=False):
            x, y = rows.iloc[:, 2:].to_numpy().T
            found.append(
                (
                    name,
                    *keys,
                    len(x),
                    float(spearman(x, y)),
                    *bootstrap_interval(x, y, seed=0),
                )
            )
    frame = pd.DataFrame(
        found,
        columns=[
            "gold",
            "substitute_set",
            "dataset",
            "n",
            "rho",
            "conf_low",
            "conf_high",
        ],
    )
    wssim = pd.read_csv(PACKAGE / "studies/wssim2/stored/reliability-wssim.csv")
    wssim = wssim.assign(
        dataset="WSsim2", gold=wssim["gold"].str.removesuffix("_wssim")
    )
    ceilings = pd.concat([pd.read_csv(BENCHMARK / "ceilings.csv"), wssim], join="inner")
    frame = _with_pooled(frame, ["gold", "substitute_set"]).merge(ceilings, how="left")
    columns = [
        *text("gold", "substitute_set", "dataset"),
        *numbers(0, "n"),
        _RHO,
        INTERVAL,
        *numbers(2, "ceiling"),
    ]
    notes = [
        f"The model is gold ~ {TERMS}; that of alpha serves for Uiaa. BERT11 is put on the scale of XLMR11, "
        "without any rating. The ceiling is the root of the gold standard's split-half reliability.",
        _POOLED,
    ]
    caption = "Spearman's ρ of the gold standard with its prediction from the other languages."
    return Table(
        "benchmark-summary", caption, frame, columns, intervals(frame), notes, stub=3
    )


def _auc(chance: Array, truth: Array) -> Array:
    """Along the last axis: how often a true case has a higher chance than a false one, with ties as half."""
    first, second = chance[..., :, None], chance[..., None, :]
    wins = np.where(first == second, 0.5, first > second)
    return np.asarray(
        np.mean(wins, axis=(-1, -2), where=truth[..., :, None] > truth[..., None, :])
    )


def _one_sense(held_out: pd.DataFrame) -> Table:
    found = []
    for name, rows in held_out.merge(
        pd.read_csv(BENCHMARK / "dwug-clusters.csv")
    ).groupby("substitute_set", sort=False):
        x, y = (
            rows[CHANCES[ONE]].to_numpy(),
            (rows["largest"] >= _ONE_CLUSTER).to_numpy(),
        )
        found.append(
            (
                name,
                len(y),
                y.sum(),
                float(_auc(x, y)),
                *bootstrap_interval(x, y, seed=0, statistic=_auc),
            )
        )
    frame = pd.DataFrame(
        found,
        columns=["substitute_set", "n", "one_sense", "auc", "conf_low", "conf_high"],
    )
    columns = [
        *text("substitute_set"),
        *numbers(0, "n", "one_sense"),
        Column("auc", "AUC", 2),
        INTERVAL,
    ]
    caption = (
        "Finding the one-sense words of DWUG EN, with English left out of the fit."
    )
    notes = [
        f"They have {_ONE_CLUSTER:.0%} of their usages in one of the published clusters."
    ]
    return Table(
        "benchmark-one-sense", caption, frame, columns, intervals(frame), notes
    )


def _verdicts(held_out: pd.DataFrame) -> Table:
    rows = held_out[held_out["dataset"].isin(LANGUAGES)]
    counts = pd.crosstab(
        [rows["substitute_set"], rated_verdicts(rows).rename("raters")], rows["verdict"]
    )
    verdicts = [ONE, DISTINCT, GRADED, UNCERTAIN]
    order = pd.MultiIndex.from_product(
        [rows["substitute_set"].unique(), verdicts[:3]], names=counts.index.names
    )
    frame = counts.reindex(index=order, columns=verdicts, fill_value=0).reset_index()
    columns = [
        *text("substitute_set", "raters"),
        *(Column(name, name, 0, "verdict") for name in verdicts),
    ]
    notes = [
        f"By the raters, a lemma has one sense if apart is below {APART}, and otherwise distinct senses if "
        "Umid is below the median of its language's lemmas that vary."
    ]
    caption = "CoMeDi's lemmas, by what the raters say and the verdict from the other languages."
    return Table("benchmark-verdicts", caption, frame, columns, notes=notes, stub=2)


def _measures(table: pd.DataFrame, gold: pd.DataFrame) -> Table:
    with quietly():
        found = partial_correlate(
            table, gold[["dataset", "lemma", "Umid", "alpha", "Uiaa"]], control=False
        )
    keys = ["substitute_set", "metric"]
    frame = _with_pooled(
        found[["gold", *keys, "dataset", "n", "rho", "conf_low", "conf_high"]],
        ["gold", *keys],
    )
    frame = frame.sort_values(
        keys, kind="stable", ascending=[False, True], ignore_index=True
    )
    shown = intervals(frame).assign(
        kind=frame["gold"].where(frame["gold"] == "Umid", "agreement")
    )
    shown, columns = spread(
        shown, [*keys, "dataset"], "kind", [*numbers(0, "n"), _RHO, INTERVAL]
    )
    caption = "Spearman's ρ of each measure with Umid, and with alpha or Uiaa."
    return Table(
        "benchmark-measures",
        caption,
        frame,
        text(*keys, "dataset") + columns,
        shown,
        [_POOLED],
        stub=3,
    )


def _candidates() -> Table:
    frame = pd.read_csv(BENCHMARK / "candidates.csv")
    caption = "The candidates that were tried: the mean ρ over languages, each left out of the fit in turn."
    notes = [
        "All are least-squares fits on XLM-R, and each is named for how it differs from the first."
    ]
    return Table(
        "benchmark-candidates",
        caption,
        frame,
        [*text("candidate"), *numbers(2, *FAMILIES)],
        notes=notes,
    )

"""A study's figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy import stats

from clusterability.analysis.models.regression import regress
from clusterability.data.metrics import metric_direction
from clusterability.reports.render.document import Figure
from clusterability.reports.render.drawing import canvas, label_points, points, series, short

from .inference_tables import VARIATIONS
from .results import Results


def component_counts(results: Results) -> Iterator[Figure]:
    lemmas = results.spelled(results.study.sample) or results.lemmas
    k = results.aligned.k.loc[lemmas].dropna(axis=1, how="all")
    if k.empty:
        return
    figure, (axes,) = canvas(2.4)
    width = 0.8 / k.shape[1]
    for index, (name, values) in enumerate(k.items()):
        counts = values.value_counts()
        look = {
            "color": series(index)["color"],
            "edgecolor": "white",
            "hatch": ["", "////", "....", "xxxx"][index % 4],
        }
        axes.bar(
            counts.index - 0.4 + (index + 0.5) * width,
            counts,
            width,
            label=short(name),
            linewidth=0.5,
            **look,
        )
    axes.set(xlabel="number of components (k)", ylabel="lemmas")
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(axes.containers, list(map(short, k)))
    caption = f"How many of the {len(lemmas)} lemmas have each number of components, in each set."
    yield Figure("figure2-components", caption, figure, "2")


def further_figures(results: Results) -> Iterator[Figure]:
    residuals = results.fits.augment()
    for gold in results.golds:
        trial = (
            results.aligned.measures[results.featured]
            .join(results.aligned.gold[gold].rename("gold"))
            .dropna()
        )
        if len(trial):
            yield _scatter(results, gold, trial)
            yield from _interaction(results, gold, trial)
        yield from _forest(results, gold)
        yield from _diagnostics(results, gold, residuals)
    yield from _sensitivity(results)


def _axis_labels(results: Results, gold: str) -> dict[str, str]:
    name, metric = results.featured
    ends = {1: "high", -1: "low"}
    return {
        "xlabel": f"{short(metric)} in {short(name)} ({ends[metric_direction(metric)]} is clusterable)",
        "ylabel": f"{short(gold, 24)} ({ends[results.signs[gold]]} is partitionable)",
    }


def _scatter(results: Results, gold: str, trial: pd.DataFrame) -> Figure:
    figure, (axes,) = canvas(4.0)
    bands = {
        f"{low:g} ≤ k < {high:g}": trial["poly"].between(low, high, "left")
        for low, high in results.study.bands.values()
    }
    bands["other k"] = ~pd.concat(bands, axis=1).any(axis=1)
    for index, (label, inside) in enumerate(bands.items()):
        if inside.any():
            axes.plot(trial["clust"][inside], trial["gold"][inside], label=label, **points(index))
    axes.set(**_axis_labels(results, gold))
    axes.margins(0.08)
    figure.legend(loc="outside upper center", ncols=4)
    label_points(axes, trial["clust"], trial["gold"], list(trial.index))
    caption = f"{gold} against {results.featured[1]} in {results.featured[0]}, for {len(trial)} lemmas."
    return Figure(f"figure-scatter-{results.golds[gold]}", caption, figure)


def _interaction(results: Results, gold: str, trial: pd.DataFrame) -> Iterator[Figure]:
    table = results.inputs.measurements
    mine = table[(table["substitute_set"] == results.featured[0]) & (table["metric"] == results.featured[1])]
    own = trial["gold"].rename(gold).rename_axis("lemma").reset_index()
    if len(trial) < 6 or trial["gold"].nunique() < 2:
        return
    terms = regress(mine, own, ["gold ~ poly * clust"]).tidy().set_index("term")["estimate"]
    if terms.isna().any():
        return
    figure, (axes,) = canvas(3.0)
    levels = np.unique(trial["poly"].quantile([0.1, 0.5, 0.9], interpolation="nearest"))
    nearest = abs(trial["poly"].to_numpy()[:, None] - levels).argmin(axis=1)
    for index, k in enumerate(levels):
        near = trial[nearest == index]
        x = np.array([near["clust"].min(), near["clust"].max()])
        y = terms["(Intercept)"] + terms["poly"] * k + (terms["clust"] + terms["poly:clust"] * k) * x
        axes.plot(near["clust"], near["gold"], markerfacecolor="none", **points(index))
        axes.plot(x, y, label=f"k = {k:g}", markevery=[], markerfacecolor="none", **series(index))
    axes.set(**_axis_labels(results, gold))
    figure.legend(loc="outside upper center", ncols=3)
    caption = (
        f"The interaction model of {gold} on {results.featured[1]} in {results.featured[0]}: its fitted line "
        "at a low, the median and a high k. Each lemma is drawn like the line nearest to its own k."
    )
    yield Figure(f"figure-interaction-{results.golds[gold]}", caption, figure)


def _forest(results: Results, gold: str) -> Iterator[Figure]:
    trials = results.correlations.query("gold == @gold").dropna(subset="rho").reset_index(drop=True)
    if trials.empty:
        return
    figure, (axes,) = canvas(0.9 + 0.15 * len(trials))
    ends = trials[["conf_low", "conf_high"]].mul(trials["expected"], axis=0)
    axes.hlines(trials.index, ends["conf_low"], ends["conf_high"], color="0.4", linewidth=1)
    passed = trials["p_permutation_holm"] < 0.05
    for chosen, face, label in (
        (passed, None, "p < 0.05 after Holm's adjustment"),
        (~passed, "white", "p ≥ 0.05 after Holm's adjustment"),
    ):
        if chosen.any():
            rho = (trials["rho"] * trials["expected"])[chosen]
            axes.plot(rho, rho.index, label=label, markerfacecolor=face, **points(0))
    axes.axvline(0, color="black", linewidth=0.6)
    labels = [
        f"{short(t.substitute_set, 24)} {short(t.metric, 10)}, {short(t.band, 10)} ({t.n})"
        for t in trials.itertuples()
    ]
    axes.set_yticks(trials.index, labels, size=8)
    axes.set(
        xlim=(-1.05, 1.05), ylim=(len(trials) - 0.4, -0.6), xlabel="ρ, signed so that positive is as expected"
    )
    figure.legend(loc="outside upper center", ncols=2)
    caption = (
        f"Correlations with {gold} by set, measure and band (lemmas), with 95% bootstrap "
        "intervals and permutation tests."
    )
    yield Figure(f"figure-forest-{results.golds[gold]}", caption, figure)


def _diagnostics(results: Results, gold: str, residuals: pd.DataFrame) -> Iterator[Figure]:
    models = results.glance.query("gold == @gold").dropna(subset="r_squared")
    if models.empty:
        return
    models = models.assign(other=models["substitute_set"] != results.featured[0], rest=~models["best"])
    keys = models.sort_values(["other", "rest", "delta_aic"], kind="stable").head(1)[
        ["gold", "substitute_set", "metric", "model"]
    ]
    rows, (_, name, metric, model) = residuals.merge(keys), keys.iloc[0]
    figure, (spread, normal, influence) = canvas(2.2, 1, 3, width_ratios=[1, 1, 0.8])
    spread.axhline(0, color="0.5", linewidth=0.6)
    spread.plot(rows["fitted"], rows["residual"], markersize=2.5, **points(0))
    spread.set(xlabel="fitted", ylabel="residual")
    ordered = np.sort(rows["std_residual"].dropna())
    normal.axline((0, 0), slope=1, color="0.5", linewidth=0.6)
    normal.plot(
        stats.norm.ppf((np.arange(len(ordered)) + 0.5) / len(ordered)), ordered, markersize=2.5, **points(0)
    )
    normal.set(xlabel="normal quantile", ylabel="standardised residual")
    top = rows.nlargest(8, "cooks_distance")[::-1]
    influence.barh(range(len(top)), top["cooks_distance"], color=series(0)["color"])
    influence.set_yticks(range(len(top)), [short(lemma, 16) for lemma in top["lemma"]], size=8)
    influence.set(xlabel="Cook's distance")
    caption = (
        f"Residuals of {gold} under the model "
        f"{model}{f' on {metric} in {name}' * bool(name)}, and its most influential lemmas."
    )
    yield Figure(f"figure-diagnostics-{results.golds[gold]}", caption, figure)


def _sensitivity(results: Results) -> Iterator[Figure]:
    frame = results.sensitivity.dropna(subset="rho")
    if frame.empty:
        return
    cases = list(frame.groupby(["gold", "metric"], sort=False))
    figure, (axes,) = canvas(0.9 + 0.26 * len(cases))
    for index, (variation, label) in enumerate({"none": "as reported", **VARIATIONS}.items()):
        found = [
            (rho * results.signs[gold] * metric_direction(metric), row + 0.22 * (index - 2) * bool(index))
            for row, ((gold, metric), case) in enumerate(cases)
            for rho in case.loc[case["variation"] == variation, "rho"]
        ]
        look = {"markersize": 2.5, "markerfacecolor": "none", "markeredgewidth": 0.6, **points(index - 1)}
        if found:
            reported = {"marker": "|", "markersize": 15, "color": "black", "linestyle": "none", "zorder": 3}
            axes.plot(*zip(*found, strict=True), label=label, **(look if index else reported))
    axes.axvline(0, color="0.5", linewidth=0.6)
    axes.set_yticks(
        range(len(cases)), [f"{short(gold, 24)}, {short(metric, 10)}" for (gold, metric), _ in cases], size=8
    )
    axes.set(ylim=(len(cases) - 0.4, -0.6), xlabel="mean ρ, signed so that positive is as expected")
    figure.legend(loc="outside upper center", ncols=4)
    yield Figure("figure-sensitivity", "Each measure's mean correlation under one change at a time.", figure)

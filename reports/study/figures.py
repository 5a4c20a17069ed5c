"""A study's figures."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from clusterability.reports.render.drawing import canvas, label_points, points, series, short
from clusterability.reports.render.report import Figure

from .check_tables import VARIATIONS
from .results import Results
from .shaping import MEASURE, present

_MOST_POOLED_ROWS = 45


def component_counts(results: Results) -> Figure:
    k = results.component_counts
    figure, (axes,) = canvas(2.4, layout=results.layout)
    width = 0.8 / k.shape[1]
    for index, name in enumerate(k.columns):
        counts = k[name].value_counts()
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
    axes.legend(axes.containers, list(map(short, k.columns)))
    caption = f"How many of the {len(k)} lemmas have each number of components, in each set."
    return Figure("components", caption, figure)


def _axis_labels(results: Results, gold: str) -> dict[str, str]:
    name, metric = results.featured()
    ends = {1: "high", -1: "low"}
    return {
        "xlabel": f"{short(metric)} in {short(name)} ({ends[results.directions[metric]]} is clusterable)",
        "ylabel": f"{short(gold, 24)} ({ends[results.signs[gold]]} is partitionable)",
    }


def scatter(results: Results, gold: str) -> Figure:
    trial = results.featured_trial(gold)
    figure, (axes,) = canvas(4.0, layout=results.layout)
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
    caption = f"{gold} against {results.featured()[1]} in {results.featured()[0]}, for {len(trial)} lemmas."
    return Figure("scatter", caption, figure)


def interaction(results: Results, gold: str) -> Figure:
    trial, (intercept, per_k, slope, slope_per_k) = results.featured_trial(gold), results.interaction(gold)
    figure, (axes,) = canvas(3.0, layout=results.layout)
    levels = np.unique(trial["poly"].quantile([0.1, 0.5, 0.9], interpolation="nearest"))
    nearest = abs(trial["poly"].to_numpy()[:, None] - levels).argmin(axis=1)
    for index, k in enumerate(levels):
        near = trial[nearest == index]
        x = np.array([near["clust"].min(), near["clust"].max()])
        y = intercept + per_k * k + (slope + slope_per_k * k) * x
        axes.plot(near["clust"], near["gold"], markerfacecolor="none", **points(index))
        axes.plot(x, y, label=f"k = {k:g}", markevery=[], markerfacecolor="none", **series(index))
    axes.set(**_axis_labels(results, gold))
    figure.legend(loc="outside upper center", ncols=3)
    caption = (
        f"The least-squares interaction model of {gold} on {' in '.join(results.featured()[::-1])}: its line "
        "at a low, the median and a high k. Each lemma is drawn like the line nearest to its own k."
    )
    return Figure("interaction", caption, figure)


def forest(results: Results, gold: str) -> Figure:
    trials = (
        results.correlations[results.correlations["gold"] == gold].dropna(subset="rho").reset_index(drop=True)
    )
    figure, (axes,) = canvas(0.9 + 0.15 * len(trials), layout=results.layout)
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
        f"{short(t['substitute_set'], 24)} {short(t['metric'], 10)}, {short(t['band'], 10)} ({t['n']})"
        for t in trials.to_dict("records")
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
    return Figure("forest", caption, figure)


def diagnostics(results: Results, gold: str) -> Figure:
    models = results.glance[results.glance["gold"] == gold]
    models = models.merge(results.residuals[["gold", *MEASURE, "model"]].drop_duplicates())
    models = models.assign(other=models["substitute_set"] != results.featured()[0], rest=~models["best"])
    keys = models.sort_values(["other", "rest", "delta_aic"], kind="stable").head(1)[
        ["gold", "substitute_set", "metric", "model"]
    ]
    rows, (_, name, metric, model) = results.residuals.merge(keys), keys.iloc[0]
    figure, (spread, normal, influence) = canvas(2.2, 1, 3, width_ratios=[1, 1, 0.8], layout=results.layout)
    spread.axhline(0, color="0.5", linewidth=0.6)
    spread.plot(rows["fitted"], rows["residual"], markersize=2.5, **points(0))
    spread.set(xlabel="fitted", ylabel="residual")
    ordered = np.sort(rows["std_residual"].dropna())
    normal.axline((0, 0), slope=1, color="0.5", linewidth=0.6)
    normal.plot(ndtri((np.arange(len(ordered)) + 0.5) / len(ordered)), ordered, markersize=2.5, **points(0))
    normal.set(xlabel="normal quantile", ylabel="standardised residual")
    top = rows.nlargest(8, "cooks_distance")[::-1]
    influence.barh(range(len(top)), top["cooks_distance"], color=series(0)["color"])
    influence.set_yticks(range(len(top)), [short(lemma, 16) for lemma in top["lemma"]], size=8)
    influence.set(xlabel="Cook's distance")
    measure = f" on {metric} in {name}" if name else ""
    caption = f"Residuals of {gold} under the model {model}{measure}, and its most influential lemmas."
    return Figure("diagnostics", caption, figure)


def sensitivity(results: Results) -> Figure:
    frame = results.sensitivity.dropna(subset="rho")
    cases = [
        ((str(gold), str(metric)), case)
        for (gold, metric), case in frame.groupby(["gold", "metric"], sort=False)
    ]
    figure, (axes,) = canvas(0.9 + 0.26 * len(cases), layout=results.layout)
    for index, (variation, label) in enumerate(VARIATIONS.items()):
        found = [
            (
                rho * results.signs[gold] * results.directions[metric],
                row + (0.22 * (index - 2) if index else 0),
            )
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
    return Figure("sensitivity", "Each measure's mean correlation under one change at a time.", figure)


def pooled_forest(results: Results, gold: str) -> Figure:
    pooled = results.pooled[results.pooled["gold"] == gold]
    featured = pooled["metric"] == results.featured(next(iter(results.datasets)))[1]
    if (pooled["samples"] + 2).sum() > _MOST_POOLED_ROWS:
        pooled = pooled[featured] if featured.any() else pooled.head(1)
    keys = present(pooled, "gold", *MEASURE)
    figure, (axes,) = canvas(0.5 + 0.15 * (pooled["samples"] + 2).sum(), layout=results.layout)
    labels: list[str] = []
    headings = []
    for mean in pooled.to_dict("records"):
        headings.append(len(labels))
        labels.append(short(" in ".join(mean[key] for key in reversed(keys[1:])), 24))
        samples = pd.DataFrame([mean])[keys].merge(results.plain.dropna(subset="rho"))
        for sample in samples.to_dict("records"):
            axes.hlines(len(labels), sample["conf_low"], sample["conf_high"], color="0.4", linewidth=1)
            axes.plot(sample["rho"], len(labels), **points(0))
            labels.append(f"{short(sample['dataset'], 18)} ({sample['n']})")
        x = [mean["conf_low"], mean["rho"], mean["conf_high"], mean["rho"]]
        axes.fill(x, len(labels) + np.array([0, 0.35, 0, -0.35]), color="black", linewidth=0.4)
        labels.append(f"pooled, I² = {mean['i2']:.2f}")
    axes.axvline(0, color="0.5", linewidth=0.6)
    axes.set_yticks(range(len(labels)), labels, size=8)
    axes.tick_params(axis="y", length=0)
    for row in headings:
        axes.get_yticklabels()[row].set_weight("bold")
    axes.set(xlim=(-1.05, 1.05), ylim=(len(labels) - 0.4, -0.6), xlabel=f"ρ with {short(gold, 24)}")
    caption = (
        f"Correlations with {gold} over all lemmas of each data set (lemmas), with 95% bootstrap intervals. "
        "A diamond spans the 95% interval of their random-effects mean."
    )
    return Figure("pooled", caption, figure)

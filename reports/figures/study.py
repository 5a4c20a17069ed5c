"""A study's figures."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.special import ndtri

from clusterability.reports.render.drawing import (
    SMALL,
    Drawing,
    canvas,
    legend_above,
    points,
    series,
    short,
    wrapped,
)
from clusterability.reports.render.labels import label_points, row_plot
from clusterability.reports.render.report import Figure
from clusterability.reports.results import Results
from clusterability.reports.tabular.checks import VARIATIONS
from clusterability.reports.tabular.shaping import MEASURE, present

_HATCHES = ["", "////", "....", "xxxx"]
_MOST_POOLED_ROWS = 45
_CROWD = 150  # lemmas; more get smaller markers
_THREE_PANELS = 300  # the points that they need side by side
_SIGNED = "ρ is signed so that the expected direction is positive."


def component_counts(results: Results) -> Figure:
    k = results.component_counts
    figure, (axes,) = canvas(2.1, layout=results.layout)
    width = 0.8 / k.shape[1]
    for index, name in enumerate(k.columns):
        counts = k[name].value_counts()
        look = {
            "color": series(index)["color"],
            "hatch": _HATCHES[index % len(_HATCHES)],
        }
        x = counts.index - 0.4 + (index + 0.5) * width
        # matplotlib leaves a label that begins with _ out of the legend, and the space prevents that.
        axes.bar(
            x,
            counts,
            width,
            label=f" {short(name)}",
            edgecolor="white",
            linewidth=0.5,
            **look,
        )
    axes.set(xlabel="number of components (k)", ylabel="lemmas")
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    legend_above(figure)
    caption = (
        f"How many of the {len(k)} lemmas have each number of components, in each set."
    )
    return Figure("components", caption, figure)


def _gold_against_measure(
    results: Results, gold: str, height: float
) -> tuple[Drawing, Axes]:
    name, metric = results.featured()
    figure, (axes,) = canvas(height, layout=results.layout)
    ends = {1: "high", -1: "low"}
    across = f"{short(metric)} in {short(name)} ({ends[results.directions[metric]]} is clusterable)"
    up = wrapped(
        f"{short(gold, 30)} ({ends[results.signs[gold]]} is partitionable)",
        height - 0.7,
    )
    margin = 0.6 + 0.16 * len(up.splitlines())
    axes.set(xlabel=wrapped(across, figure.get_figwidth() - margin), ylabel=up)
    return figure, axes


def scatter(results: Results, gold: str) -> Figure:
    trial = results.featured_trial(gold)
    figure, axes = _gold_against_measure(results, gold, 3.3)
    bands = {
        f"{low:g} ≤ k < {high:g}": trial["poly"].between(low, high, "left")
        for low, high in results.study.bands.values()
    }
    bands["other k"] = ~pd.concat(bands, axis=1).any(axis=1)
    size = 4.4 if len(trial) < _CROWD else 2.5
    for index, (label, inside) in enumerate(bands.items()):
        if inside.any():
            axes.plot(
                trial["clust"][inside],
                trial["gold"][inside],
                label=label,
                ms=size,
                **points(index),
            )
    axes.margins(0.08, 0.05)
    legend_above(figure)
    named = label_points(axes, trial["clust"], trial["gold"], list(trial.index))
    caption = f"{gold} against {' in '.join(results.featured()[::-1])}, for {len(trial)} lemmas."
    if named < len(trial):
        caption += " Those with room beside them are named."
    return Figure("scatter", caption, figure)


def interaction(results: Results, gold: str) -> Figure:
    trial, (intercept, per_k, slope, slope_per_k) = (
        results.featured_trial(gold),
        results.interaction(gold),
    )
    figure, axes = _gold_against_measure(results, gold, 2.7)
    levels = np.unique(trial["poly"].quantile([0.1, 0.5, 0.9], interpolation="nearest"))
    nearest = abs(trial["poly"].to_numpy()[:, None] - levels).argmin(axis=1)
    for index, k in enumerate(levels):
        near = trial[nearest == index]
        x = np.array([near["clust"].min(), near["clust"].max()])
        y = intercept + per_k * k + (slope + slope_per_k * k) * x
        axes.plot(
            near["clust"],
            near["gold"],
            ms=4 if len(trial) < _CROWD else 2,
            **points(index),
        )
        axes.plot(
            x, y, label=f"k = {k:g}", markevery=[], **(points(index) | series(index))
        )
    legend_above(figure)
    caption = (
        f"The least-squares interaction model of {gold} on {' in '.join(results.featured()[::-1])}: its line "
        "at a low, the median and a high k. Each lemma is drawn like the line nearest to its own k."
    )
    return Figure("interaction", caption, figure)


def forest(results: Results, gold: str) -> Figure:
    trials = results.correlations[results.correlations["gold"] == gold].dropna(
        subset="rho"
    )
    labels = (
        trials["metric"] + ", " + trials["band"] + " (" + trials["n"].astype(str) + ")"
    )
    rows = trials.assign(heading=trials["substitute_set"], label=labels)
    plot = row_plot(rows, "signed ρ", results.layout)
    for axes, part in plot.panels:
        signed = part[["rho", "conf_low", "conf_high"]].mul(part["expected"], axis=0)
        axes.hlines(
            part["y"], signed["conf_low"], signed["conf_high"], color="0.4", linewidth=1
        )
        passed = part["p_permutation_holm"] < 0.05
        for chosen, face, label in (
            (passed, "black", "Holm p < 0.05"),
            (~passed, "white", "Holm p ≥ 0.05"),
        ):
            if chosen.any():
                axes.plot(
                    signed["rho"][chosen],
                    part["y"][chosen],
                    "ko",
                    mfc=face,
                    mew=0.7,
                    label=label,
                )
        axes.set(xlim=(-1.05, 1.05))
    legend_above(plot.figure)
    caption = (
        f"Correlations with {gold} by set, measure and band (lemmas), with 95% bootstrap intervals and "
        f"permutation tests after Holm's adjustment. {_SIGNED}{plot.note}"
    )
    return Figure("forest", caption, plot.figure)


def _diagnosed(results: Results, gold: str) -> pd.DataFrame:
    """The residuals of the best model of the study's `featured` measure, or else of its first set."""
    keys, (name, metric) = ["gold", *MEASURE, "model"], results.featured()
    residuals = results.residuals[results.residuals["gold"] == gold]
    models = results.glance.merge(residuals[keys].drop_duplicates())
    other = models["substitute_set"] != name
    if results.study.featured:
        other |= models["metric"] != metric
    order = models.assign(other=other, rest=~models["best"]).sort_values(
        ["other", "rest", "delta_aic"]
    )
    return residuals.merge(order.head(1)[keys])


def diagnostics(results: Results, gold: str) -> Figure:
    rows, layout = _diagnosed(results, gold), results.layout
    height, down, across = (1.9, 1, 3) if layout.page > _THREE_PANELS else (4.0, 3, 1)
    figure, (spread, normal, influence) = canvas(
        height, down, across, layout=layout, wide=True
    )
    spread.axhline(0, color="0.5", linewidth=0.6)
    spread.plot(rows["fitted"], rows["residual"], markersize=3, **points(0))
    spread.set(xlabel="fitted", ylabel="residual")
    ordered = np.sort(rows["std_residual"].dropna())
    normal.axline((0, 0), slope=1, color="0.5", linewidth=0.6)
    normal.plot(
        ndtri((np.arange(len(ordered)) + 0.5) / len(ordered)),
        ordered,
        markersize=3,
        **points(0),
    )
    normal.set(xlabel="normal quantile", ylabel="standardised\nresidual")
    top = rows.dropna(subset="cooks_distance").nlargest(6, "cooks_distance")[::-1]
    influence.barh(range(len(top)), top["cooks_distance"], color=series(0)["color"])
    influence.set_yticks(
        range(len(top)), [short(lemma, 7) for lemma in top["lemma"]], size=SMALL
    )
    influence.set(xlabel="Cook's distance")
    influence.set_visible(not top.empty)
    for axis in (
        spread.xaxis,
        spread.yaxis,
        normal.xaxis,
        normal.yaxis,
        influence.xaxis,
    ):
        axis.set_major_locator(
            MaxNLocator(3 if axis.axis_name == "x" else 4, steps=[1, 2, 5, 10])
        )
    name, metric, model = rows[[*MEASURE, "model"]].iloc[0]
    caption = f"Residuals of {gold} under the model {model}" + (
        f" on {metric} in {name}" if name else ""
    )
    caption += "." if top.empty else ", and its most influential lemmas."
    return Figure("diagnostics", caption, figure)


def sensitivity(results: Results) -> Figure:
    frame = results.sensitivity.dropna(subset="rho")
    signs = frame["gold"].map(results.signs) * frame["metric"].map(results.directions)
    frame = frame.assign(
        heading=frame["gold"], label=frame["metric"], signed=frame["rho"] * signs
    )
    plot = row_plot(
        frame[["heading", "label"]].drop_duplicates(),
        "signed mean ρ",
        results.layout,
        17,
    )
    for axes, rows in plot.panels:
        cases = rows.merge(frame)
        for index, (variation, label) in enumerate(VARIATIONS.items()):
            found = cases[cases["variation"] == variation]
            if found.empty:
                continue
            if variation == "none":
                axes.plot(
                    found["signed"],
                    found["y"],
                    "k|",
                    markersize=11,
                    zorder=3,
                    label=label,
                )
            else:
                y = found["y"] + 3.6 * (index - 2)
                axes.plot(
                    found["signed"], y, markersize=2.8, label=label, **points(index - 1)
                )
    legend_above(plot.figure)
    caption = f"Each measure's mean correlation under one change at a time. {_SIGNED}{plot.note}"
    return Figure("sensitivity", caption, plot.figure)


def pooled_forest(results: Results, gold: str) -> Figure:
    pooled = results.pooled[results.pooled["gold"] == gold]
    featured = pooled["metric"] == results.featured(next(iter(results.datasets)))[1]
    if (pooled["samples"] + 2).sum() > _MOST_POOLED_ROWS:
        pooled = pooled[featured] if featured.any() else pooled.head(1)
    keys, rows = present(pooled, "gold", *MEASURE), []
    for mean in pooled.to_dict("records"):
        heading = " in ".join(mean[key] for key in reversed(keys[1:]))
        samples = pd.DataFrame([mean])[keys].merge(results.plain.dropna(subset="rho"))
        for sample in samples.to_dict("records"):
            label = f"{sample['dataset']} ({sample['n']})"
            rows.append({**sample, "heading": heading, "label": label, "mean": False})
        rows.append(
            {
                **mean,
                "heading": heading,
                "label": f"pooled, I² = {mean['i2']:.2f}",
                "mean": True,
            }
        )
    plot = row_plot(pd.DataFrame(rows), f"ρ with {short(gold, 12)}", results.layout)
    for axes, part in plot.panels:
        samples = part[~part["mean"]]
        axes.hlines(
            samples["y"],
            samples["conf_low"],
            samples["conf_high"],
            color="0.4",
            linewidth=1,
        )
        axes.plot(samples["rho"], samples["y"], **points(0))
        for *x, y in part.loc[
            part["mean"], ["conf_low", "rho", "conf_high", "rho", "y"]
        ].to_numpy():
            axes.fill(x, y + np.array([0, 3.5, 0, -3.5]), color="black", linewidth=0.4)
        axes.set(xlim=(-1.05, 1.05))
    caption = (
        f"Correlations with {gold} over all lemmas of each data set (lemmas), with 95% bootstrap intervals. "
        f"A diamond spans the 95% interval of their random-effects mean.{plot.note}"
    )
    return Figure("pooled", caption, plot.figure)

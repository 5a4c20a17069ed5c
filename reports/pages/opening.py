"""A report's first page: what was analysed, what holds, and how it was found.

It claims only what `Study.findings` holds.
"""

import platform
from collections.abc import Iterable, Iterator
from importlib.metadata import version

import pandas as pd

from clusterability.analysis.correlations.controls import usages_differ
from clusterability.analysis.correlations.ranks import (
    BOOTSTRAPS,
    MAX_ENUMERATED,
    PERMUTATIONS,
)
from clusterability.analysis.frame import ALL_DATASETS, LEVEL, ModelFrame, overlaps
from clusterability.data.errors import count, listing
from clusterability.data.metrics import PAPER_METRICS, metric_order
from clusterability.reports.render.table import Row, number
from clusterability.reports.studies.results import Results

_LIBRARIES = ["statsmodels", "patsy", "pingouin", "pandas", "NumPy", "SciPy"]
_MOST_NAMED = 4
_REFERENCES = [
    "McCarthy, D., Apidianaki, M. and Erk, K. (2016). Word sense clustering and "
    "clusterability. Computational Linguistics 42(2), 245–275.",
    "Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. "
    "Wiley.",
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6(2), 65–70.",
]
_POOLING = [
    "DerSimonian, R. and Laird, N. (1986). Meta-analysis in clinical trials. "
    "Controlled Clinical Trials 7(3), 177–188.",
    "Hartung, J. and Knapp, G. (2001). On tests of the overall treatment effect in "
    "meta-analysis with normally distributed responses. Statistics in Medicine 20(12), "
    "1771–1782.",
]


def opening(results: Results) -> dict[str, str]:
    """Text by heading. A line is a paragraph."""
    frame = results.frame
    analysed = [_analysed(frame, dataset) for dataset in frame.measures]
    references = _REFERENCES + (_POOLING if len(results.pooled_correlations) else [])
    golds = frame.gold.columns
    return {
        "What was analysed": "\n".join([*analysed, *overlaps(frame), *_caveats(frame)]),
        "Which measures hold": "\n".join(_what_holds(results)),
        "How well the models predict": " ".join(
            _prediction(results, gold) for gold in golds
        ),
        "Methods": f"{' '.join(_methods(results))}\n{' '.join(references)}",
    }


def _analysed(frame: ModelFrame, dataset: str) -> str:
    gold = frame.gold.loc[[dataset], frame.golds(dataset)]
    judged = gold.dropna(how="all").index
    measures = frame.measures[dataset]
    sets = dict.fromkeys(name for name, _ in measures if "+" not in name)
    metrics = sorted({metric for _, metric in measures}, key=metric_order)
    standards = [f"{name} ({size} lemmas)" for name, size in gold.count().items()]

    losses = []
    for (own_dataset, name), n_listed in frame.listed.items():
        if own_dataset != dataset:
            continue
        if name not in gold:
            losses.append(f"the gold standard {name}, which cannot be analysed")
        elif n_listed > gold[name].count():
            unmeasured = count(n_listed - gold[name].count(), "lemma")
            losses.append(f"{unmeasured} of {name} with no measurement")
    undefined: dict[tuple[str, int], list[str]] = {}
    for measure in measures:
        n_lacking = frame.values(measure).loc[judged, "clust"].isna().sum()
        if n_lacking:
            undefined.setdefault((measure.substitute_set, n_lacking), []).append(
                measure.metric
            )
    for (name, n_lacking), lacking in undefined.items():
        losses.append(
            f"{count(n_lacking, 'lemma')} with no value of {listing(lacking)} in {name}"
        )

    sentences = [
        f"{count(len(gold), 'lemma')} were measured in "
        f"{listing(sets) or 'pairs of sets'} "
        f"by {listing(metrics, 12)}.",
        f"The {len(judged)} with a gold value were tested against "
        f"{listing(standards, 6)}.",
        f"Left out: {'; '.join(losses)}." if losses else "None of those was left out.",
    ]
    return (f"{dataset}: " if frame.named else "") + " ".join(sentences)


def _caveats(frame: ModelFrame) -> Iterator[str]:
    golds_of: dict[str, list[str]] = {}
    for dataset, gold, name in sorted(frame.same_ratings):
        label = f"{name} of {dataset}" if frame.named else name
        golds_of.setdefault(label, []).append(gold)
    for label, golds in golds_of.items():
        yield (
            f"{listing(golds)} and the set {label} are taken to come from the same "
            "ratings. Their association is inflated, so it is not tested here."
        )
    if any(usages_differ(trial.data["n"]) for trial in frame.trials):
        yield (
            "The lemmas differ in their number of usages n, which moves most measures "
            "by itself. Every test on this page therefore controls for n."
        )


def _what_holds(results: Results) -> Iterator[str]:
    tests = results.joint_tests.query("test != 'model'")
    findings = results.findings.query("test != 'model'")
    for gold, rows in findings.groupby("gold", sort=False):
        n_tests = (tests["gold"] == gold).sum()
        verb = "hold" if len(rows) > 1 else "holds"
        named = map(
            _finding, rows.sort_values("p_adjusted", kind="stable").to_dict("records")
        )
        strongest = "; ".join(list(named)[:_MOST_NAMED])
        rest = (
            f"; and {len(rows) - _MOST_NAMED} more" if len(rows) > _MOST_NAMED else ""
        )
        yield (
            f"Of {count(n_tests, 'correlation')} with {gold}, {len(rows)} {verb} "
            f"in the joint test: {strongest}{rest}."
        )
    without = results.frame.gold.columns.drop(findings["gold"].unique())
    tested = [gold for gold in without if gold in set(tests["gold"])]
    if findings.empty and tested:
        yield (
            "Nothing is significant: no correlation with a gold standard holds in "
            "the joint test."
        )
    elif tested:
        yield f"No correlation with {_either(tested)} holds in the joint test."
    if len(tested) < len(without):
        yield f"No measure could be tested against {_either(without.drop(tested))}."


def _finding(row: Row) -> str:
    parts = [_measure(row)]
    if row["test"] not in ("plain", "partial"):
        parts.append(row["test"])
    if row["controlled_for"]:
        parts.append(f"controlling for {row['controlled_for'].replace(',', ' and')}")
    figures = [f"ρ = {number(row['rho'], 2)}", _p(row["p_adjusted"])]
    if row["opposite"]:
        figures.append("opposite to the expected direction")
    return f"{', '.join(parts)} ({', '.join(figures)})"


def _prediction(results: Results, gold: str) -> str:
    tests = results.joint_tests
    best = tests[(tests["gold"] == gold) & (tests["test"] == "model")].to_dict(
        "records"
    )
    if not best or best[0]["p_adjusted"] >= LEVEL:
        return f"No model of {gold} is shown to predict a left-out lemma."
    row = best[0]
    measure = _measure(row)
    model = f"{row['model']} on {measure}" if measure else row["model"]
    variance = "variance"
    if row.get("dataset") == ALL_DATASETS:
        variance += " over all data sets, the differences between those included"
    return (
        f"Of the models of {gold}, {model} predicts left-out lemmas best: it explains "
        f"{row['loo_r_squared']:.0%} of their {variance} (n = {row['n']}, "
        f"{_p(row['p_adjusted'])}). On shuffled gold, the best model stays below "
        f"{max(row['shuffled_r_squared'], 0.01):.0%} in 19 runs of 20. The best "
        "of several scores is optimistic, so expect less of new data."
    )


def _measure(row: Row) -> str:
    name = " in ".join(filter(None, [row["metric"], row["substitute_set"]]))
    dataset = row.get("dataset", ALL_DATASETS)
    if dataset == ALL_DATASETS:
        return name
    return f"{name} of {dataset}" if name else str(dataset)


def _p(p_value: float) -> str:
    return "joint p < 0.001" if p_value < 0.001 else f"joint p = {p_value:.3f}"


def _methods(results: Results) -> Iterator[str]:
    settings = results.settings
    # A table of measurements does not record its threshold.
    thresholds = [
        source.settings.threshold
        for source in results.sources.values()
        if source.settings.sets
    ]
    if thresholds and (results.source or settings.datasets):
        yield (
            "The analysis follows McCarthy, Apidianaki and Erk (2016), with a graph "
            f"threshold of {_either(thresholds)} for substitutes."
        )
    else:
        yield "The analysis follows McCarthy, Apidianaki and Erk (2016)."
    further = set(results.frame.measured["metric"]) - set(PAPER_METRICS)
    if further:
        names = listing(sorted(further, key=metric_order), 12)
        yield f"That paper does not have {names}."

    within_bands = ", and within bands of k" if len(results.correlations) else ""
    yield (
        "Spearman's ρ was taken over all lemmas, with and without controlling for the "
        f"number of clusters k{within_bands}. This page rests on one joint test of all "
        f"the correlations with a gold standard, on {PERMUTATIONS:,} shuffles of it "
        f"(Westfall and Young 1993), at a level of {LEVEL}. If one holds, the "
        "best model is tested against the best on shuffled gold."
    )
    yield (
        f"In the tables, p is exact up to {MAX_ENUMERATED} lemmas, and Holm's (1979) "
        "adjustment covers one kind of test with one gold standard. Intervals of ρ are "
        f"percentiles of {BOOTSTRAPS:,} bootstrap samples."
    )
    if len(results.pooled_correlations):
        yield (
            "Data sets were pooled by random effects on Fisher's z (DerSimonian and "
            "Laird 1986; Hartung and Knapp 2001)."
        )
    kinds = _either(_kinds_of_model(results.fits.glance()))
    if kinds:
        yield (
            f"The regressions are {kinds}, and were scored by leaving out one lemma at "
            "a time."
        )

    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    yield (
        f"The seed was {settings.seed}, and the software clusterability "
        f"{version('clusterability')} on Python {platform.python_version()} with "
        f"{libraries}."
    )
    if settings.numbering == "paper":
        yield (
            "Tables and figures are numbered as in the 2016 paper; those with an S go "
            "beyond it."
        )


def _kinds_of_model(glance: pd.DataFrame) -> Iterator[str]:
    for row in glance.dropna(subset="r_squared").to_dict("records"):
        details = []
        if row["family"] in ("beta", "quasibinomial", "binomial"):
            details.append("logit link")
        if row["df_method"] == "Kenward-Roger":
            details.append("random effects by REML")
        if row["weighted_by"]:
            details.append(f"weighted by {row['weighted_by']}")
        if row["errors"] not in ("", row["df_method"]):
            details.append(f"{row['errors']} errors")
        yield f"{row['family']} ({', '.join(details)})" if details else row["family"]


def _either(names: Iterable[object]) -> str:
    words = list(map(str, dict.fromkeys(names)))
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

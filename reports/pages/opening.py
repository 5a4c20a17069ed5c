"""A report's first page, computed from the results: what was analysed, what holds, and how."""

import platform
from collections.abc import Iterable, Iterator
from importlib.metadata import version

from clusterability.analysis.correlations.correlation import LEVEL
from clusterability.analysis.correlations.ranks import (
    BOOTSTRAPS,
    MAX_ENUMERATED,
    PERMUTATIONS,
)
from clusterability.analysis.frame import Aligned, shared_lemmas
from clusterability.data.errors import count, listing
from clusterability.data.metrics import PAPER_METRICS, metric_order
from clusterability.reports.render.table import Row, number
from clusterability.reports.results import Results

_LIBRARIES = {
    "numpy": "NumPy",
    "scipy": "SciPy",
    "pandas": "pandas",
    "statsmodels": "statsmodels",
}
_MOST_NAMED = 3
_MCCARTHY = (
    "McCarthy, D., Apidianaki, M. and Erk, K. (2016). Word sense clustering and clusterability. "
    "Computational Linguistics 42(2), 245–275."
)
_HOLM = (
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 6(2), 65–70."
)
_POOLING = (
    "DerSimonian, R. and Laird, N. (1986). Meta-analysis in clinical trials. Controlled Clinical Trials "
    "7(3), 177–188. Hartung, J. and Knapp, G. (2001). On tests of the overall treatment effect in "
    "meta-analysis with normally distributed responses. Statistics in Medicine 20(12), 1771–1782."
)


def opening(results: Results) -> dict[str, str]:
    """Text by heading; a line is a paragraph."""
    analysed = [
        _analysed(results, name, aligned) for name, aligned in results.datasets.items()
    ]
    references = (
        [_MCCARTHY, _HOLM, _POOLING] if len(results.pooled) else [_MCCARTHY, _HOLM]
    )
    return {
        "What was analysed": "\n".join([*analysed, *shared_lemmas(results.datasets)]),
        "Which measures hold": "\n".join(_what_holds(results)),
        "How well the models predict": " ".join(_predictions(results)),
        "Methods": f"{_methods(results)}\n{' '.join(references)}",
    }


def _analysed(results: Results, dataset: str, aligned: Aligned) -> str:
    quality = (
        results.quality[results.quality["dataset"] == dataset]
        if dataset
        else results.quality
    )
    sets = dict.fromkeys(name for name, _ in aligned.measures if "+" not in name)
    judged = aligned.gold.dropna(how="all").index
    golds = [
        f"{row['gold']} ({row['matched']} lemmas)" for row in quality.to_dict("records")
    ]
    sentences = [
        f"{dataset}:" if dataset else "",
        f"{count(len(aligned.usages), 'lemma')} were measured in {listing(sets) or 'pairs of sets'} by "
        f"{listing(sorted(aligned.directions, key=metric_order), 12)}.",
        f"The {len(judged)} with a gold value were tested against {listing(golds, 6)}.",
    ]
    losses = [
        f"the gold standard {name}, which cannot be analysed"
        for name in aligned.left_out
    ]
    for row in quality[quality["matched"] < quality["lemmas"]].to_dict("records"):
        losses.append(
            f"{count(row['lemmas'] - row['matched'], 'lemma')} of {row['gold']} with no measurement"
        )
    undefined: dict[tuple[str, int], list[str]] = {}
    for (name, metric), measure in aligned.measures.items():
        undefined.setdefault((name, len(judged.difference(measure.index))), []).append(
            metric
        )
    for (name, lacking), metrics in undefined.items():
        if lacking:
            losses.append(
                f"{count(lacking, 'lemma')} with no value of {listing(metrics)} in {name}"
            )
    sentences.append(
        f"Left out: {'; '.join(losses)}." if losses else "None of those was left out."
    )
    return " ".join(filter(None, sentences))


def _measure(row: Row) -> str:
    name = " in ".join(filter(None, [row["metric"], row.get("substitute_set")]))
    return f"{name} of {row['dataset']}" if row.get("dataset") else name


def _finding(row: Row, p_column: str) -> str:
    band = "" if row.get("band", "all") == "all" else f", {row['band']} band"
    p_value = (
        "Holm p < 0.001" if row[p_column] < 0.001 else f"Holm p = {row[p_column]:.3f}"
    )
    against = ", opposite to the expected direction" if row["opposite"] else ""
    return f"{_measure(row)}{band} (ρ = {number(row['rho'], 2)}, {p_value}{against})"


def _what_holds(results: Results) -> Iterator[str]:
    kinds = [
        ("Over all lemmas", results.plain, "p_holm"),
        (
            "Controlling for k",
            results.partial[results.partial["controls"] > 0],
            "p_holm",
        ),
        ("Within bands of k", results.correlations, "p_permutation_holm"),
        ("Pooled over the data sets", results.pooled, "p_holm"),
    ]
    empty = []
    for gold in results.golds:
        clauses: list[str] = []
        held = False
        for label, table, p_column in kinds:
            tested = (
                table[table["gold"] == gold].dropna(subset=p_column)
                if len(table)
                else table
            )
            if tested.empty:
                continue
            passed = tested[tested[p_column] < LEVEL].sort_values(
                p_column, kind="stable"
            )
            findings = (_finding(row, p_column) for row in passed.to_dict("records"))
            named = f": {listing(findings, _MOST_NAMED)}" if len(passed) else ""
            verb = "are" if len(passed) > 1 else "is"
            if not clauses:
                verb = f"correlations with {gold} {verb} significant after Holm's adjustment"
            clauses.append(
                f"{label}, {len(passed) or 'none'} of {len(tested)} {verb}{named}."
            )
            held |= len(passed) > 0
        if held:
            yield " ".join(clauses)
        else:
            empty.append(gold)
    if (
        len(empty) == len(results.golds)
        and not (results.glance["p_holm"] < LEVEL).any()
    ):
        yield "Nothing is significant: no correlation with a gold standard survives Holm's adjustment."
    elif empty:
        yield f"No correlation with {' or '.join(empty)} is significant after Holm's adjustment."


def _model(row: Row) -> str:
    measure = _measure({**row, "dataset": ""})
    return f"{row['model']} on {measure}" if measure else row["model"]


def _variance(row: Row, results: Results) -> str:
    variance = "weighted variance" if row["weighted_by"] else "variance"
    if not results.several:
        return variance
    if row["dataset"] in results.datasets:
        return f"{variance} in {row['dataset']}"
    return f"{variance} over all data sets, the differences between those included"


def _predictions(results: Results) -> Iterator[str]:
    glance = results.glance
    scored = glance.dropna(subset="loo_r_squared")
    for gold in results.golds:
        models = scored[scored["gold"] == gold]
        # R² of a transformed response is on another scale, so one response speaks for the gold standard.
        plain = models[models["response"] == gold]
        models = (
            plain
            if len(plain)
            else models[models["response"].isin(models["response"].head(1))]
        )
        if models.empty:
            reason = (
                "has a leave-one-out score"
                if (glance["gold"] == gold).any()
                else "is in the study"
            )
            yield f"No model of {gold} {reason}."
            continue
        best = models.nlargest(1, "loo_r_squared").to_dict("records")[0]
        if best["loo_r_squared"] <= 0:
            yield f"No model of {best['response']} predicts a left-out lemma better than the mean does."
            continue
        yield (
            f"Of {count(len(models), 'model')} of {best['response']}, {_model(best)} predicts left-out "
            f"lemmas best: it explains {best['loo_r_squared']:.0%} of their {_variance(best, results)} "
            f"(n = {best['n']})."
        )
    if len(scored) > 1 and (scored["loo_r_squared"] > 0).any():
        yield "The best of several scores is optimistic, so expect less of new data."


def _methods(results: Results) -> str:
    study = results.study
    parts = [part.study for part in results.files.parts.values() if part.study.sets]
    thresholds = dict.fromkeys(
        part.threshold for part in parts if results.given.measurements is None
    )
    # A table of measurements does not record its threshold.
    graph = (
        f", with a graph threshold of {_either(thresholds)} for substitutes"
        if thresholds
        else ""
    )
    versions = ", ".join(
        f"{label} {version(name)}" for name, label in _LIBRARIES.items()
    )
    beyond = sorted(set(results.directions) - set(PAPER_METRICS), key=metric_order)
    added = f"That paper does not have {listing(beyond, 12)}." if beyond else ""
    kinds = _either(dict.fromkeys(_kinds(results)))
    sentences = [
        f"The analysis follows McCarthy, Apidianaki and Erk (2016){graph}. {added}".strip(),
        "Spearman's ρ was taken over all lemmas, with and without controlling for the number of clusters k "
        "(t tests).",
        f"Within bands of k it has permutation tests: exact up to {MAX_ENUMERATED} lemmas, and of "
        f"{PERMUTATIONS:,} orders above."
        if len(results.correlations)
        else "",
        "Holm's (1979) adjustment covers one kind of correlation with one gold standard in one data set, at "
        f"a level of {LEVEL}. Intervals of ρ are percentiles of {BOOTSTRAPS:,} bootstrap samples.",
        "Data sets were pooled by random effects on Fisher's z (DerSimonian and Laird 1986; Hartung and "
        "Knapp 2001)."
        if len(results.pooled)
        else "",
        f"The regressions are {kinds}, and were scored by leaving out one lemma at a time."
        if kinds
        else "",
        f"The seed was {study.seed}, and the software clusterability {version('clusterability')} on Python "
        f"{platform.python_version()} with {versions}.",
    ]
    if study.numbering == "paper":
        sentences.append(
            "Tables and figures are numbered as in the 2016 paper; those with an S go beyond it."
        )
    return " ".join(filter(None, sentences))


def _kinds(results: Results) -> Iterator[str]:
    for row in results.glance.dropna(subset="r_squared").to_dict("records"):
        details = {
            "logit link": row["family"] != "gaussian",
            "random effects by REML": row["family"] == "gaussian"
            and row["test"] == "χ²",
            f"weighted by {row['weighted_by']}": row["weighted_by"],
            "HC3 errors": row["errors"],
        }
        stated = ", ".join(detail for detail, holds in details.items() if holds)
        yield f"{row['family']} ({stated})" if stated else row["family"]


def _either(names: Iterable[object]) -> str:
    return " or ".join(map(str, names))

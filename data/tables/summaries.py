"""A spreadsheet's rows of sums, means and ranges must not pass for the lemmas total.n, mean.v and range.n."""

import re
from collections.abc import Sequence
from math import isclose

import pandas as pd

from clusterability.data.errors import warn
from clusterability.data.lemmas import split_lemma

from .cells import is_number
from .sheet import Sheet

_SUMMARY = re.compile(
    r"((grand|overall|column) )?((sub)?total|sum|mean|average|avg|median|mode|min(imum)?|max(imum)?|range"
    r"|spread|count|n|m|s\.?[de]\.?m?|std?\.? ?(dev|err)?|standard (deviation|error)|var(iance)?|iqr"
    r"|overall|all|summe|mittelwert|durchschnitt|gesamt|moyenne|somme|media|promedio|suma)s?[.:]?( \(.*\))?",
    re.IGNORECASE,
)
_STATISTICS = {
    "sum": r"total|sum|gesamt|somme",
    "mean": r"mean|av|mittel|durch|moyenne|media$|promedio|overall|all|^m$",
    "median": r"median",
    "min": r"min",
    "max": r"max",
    "range": r"range|spread",
    "count": r"count|^n$",
    "std": r"^s\.?d|std|dev",
    "sem": r"^s\.?e|err",
    "var": r"var",
}


def without_summaries(sheet: Sheet) -> Sheet:
    """The sheet without rows that are named for a statistic and hold it, and such rows below them."""
    names = [cell.strip() for cell in sheet.raw("lemma")]
    named = [row for row, name in enumerate(names) if _SUMMARY.fullmatch(name)]
    lemmas = sorted(set(range(len(names))) - set(named))
    if (
        len(lemmas) < 2 or len(named) > 100
    ):  # so many are repeats, which the caller refuses
        return sheet
    styles = {_style(names[row]) for row in lemmas}
    unlike = {row for row in named if _style(names[row]) not in styles}
    last = lemmas[-1]
    dropped: list[int] = []
    lemmas += [row for row in named if row < last and row not in unlike]
    for row in sorted(set(named) - set(lemmas)):
        where = f"{sheet.path}, line {sheet.lines[row]}"
        if (dropped and dropped[-1] > last) or _sums_up(sheet, row, lemmas):
            warn(
                f"{where}: left out this row, '{names[row]}', which sums up the others."
            )
            dropped.append(row)
        else:
            if row in unlike:
                warn(
                    f"{where}: '{names[row]}' is read as a lemma. If it sums up the other rows, remove it."
                )
            lemmas.append(row)
    return sheet.only(sorted(lemmas)) if dropped else sheet


def _style(name: str) -> tuple[bool, bool]:
    return name[:1].isupper(), split_lemma(name)[1] is None


def _sums_up(sheet: Sheet, row: int, others: Sequence[int]) -> bool:
    """Whether the row holds, in most of its numbers, the statistic that it is named for."""
    name = sheet.raw("lemma")[row].partition("(")[0].strip().lower()
    statistics = [
        statistic for statistic, words in _STATISTICS.items() if re.search(words, name)
    ]
    table, verdicts = sheet.only([*others, row]), []
    for header in sheet.others("lemma"):
        cell = sheet.raw(header)[row].strip()
        if is_number(cell):
            *values, stated = table.numbers(header)
            decimals = len(re.sub(r"^[^.,]*[.,]?", "", cell))
            found = (
                _statistic(pd.Series(values), statistic) for statistic in statistics
            )
            rounding = 0.501 * 10 ** -max(decimals, 1)
            verdicts.append(
                any(
                    isclose(value, stated, rel_tol=0.01, abs_tol=rounding)
                    for value in found
                )
            )
    return 2 * sum(verdicts) > len(verdicts)


def _statistic(values: pd.Series, name: str) -> float:
    return float(values.max() - values.min() if name == "range" else values.agg(name))

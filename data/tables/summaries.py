"""Rows of sums, means and ranges, which must not pass for total.n or range.n."""

import re
from collections import Counter
from collections.abc import Sequence
from math import isclose

import pandas as pd

from clusterability.data.errors import warn
from clusterability.data.lemmas import split_lemma

from .cells import is_number, to_number
from .sheet import Sheet

# Each group is named for the statistic that such a row holds.
_SUMMARY = re.compile(
    r"(?:(?:grand|overall|column) )?"
    r"(?:(?P<sum>(?:sub)?total|sum|summe|gesamt|somme|suma|totale|totaal|итого)"
    r"|(?P<mean>mean|average|avg|m|overall|all|mittelwert|durchschnitt|moyenne|media"
    r"|promedio|média|gemiddelde|среднее|平均)"
    r"|(?P<median>median)|(?P<min>min|minimum)|(?P<max>max|maximum)"
    r"|(?P<range>range|spread)|(?P<count>count|n)|(?P<var>var|variance)"
    r"|(?P<std>s\.?d\.?|std?\.? ?(?:dev)?|standard deviation)"
    r"|(?P<sem>s\.?e\.?m?|std?\.? ?err|standard error)|mode|iqr)s?[.:]?(?: \(.*\))?",
    re.IGNORECASE,
)
_MOST_SUMMARIES = 100


def without_summaries(sheet: Sheet) -> Sheet:
    """The sheet without rows that are named for a statistic and hold it.

    Below such a row at the foot of the table, the name is enough.
    """
    names = list(map(str.strip, sheet.raw("lemma")))
    times = Counter(names)
    statistics = {}
    for row, name in enumerate(names):
        match = times[name] == 1 and _SUMMARY.fullmatch(name)
        if match:
            statistics[row] = match.lastgroup
    kept = [row for row in range(len(sheet)) if row not in statistics]
    if not statistics or len(kept) < 2 or len(statistics) > _MOST_SUMMARIES:
        return sheet
    last = kept[-1]
    styles = set(map(_style, times.keys() - {names[row] for row in statistics}))
    unlike = [row for row in statistics if _style(names[row]) not in styles]
    kept += [row for row in statistics if row < last and row not in unlike]
    in_foot = False
    for row in sorted(statistics.keys() - kept):
        if in_foot or _sums_up(sheet, row, kept, statistics[row]):
            warn(
                f"{sheet.where(row)}: left out this row, '{names[row]}', which "
                "sums up the others."
            )
            in_foot = row > last
            continue
        if row in unlike:
            raise sheet.error(
                row,
                f"'{names[row]}' is written unlike the lemmas. If this row sums up the "
                f"others, remove it. If not, add a part of speech: {names[row]}.n.",
            )
        kept.append(row)
    return sheet.only(sorted(kept))


def _style(name: str) -> tuple[bool, bool]:
    return name[:1].isupper(), split_lemma(name)[1] is None


def _sums_up(
    sheet: Sheet, row: int, others: Sequence[int], statistic: str | None
) -> bool:
    """Whether most of the row's numbers are this statistic of the other rows."""
    agreements = []
    for header in sheet.others("lemma"):
        cells = list(map(str.strip, sheet.peek(header)))
        if not statistic or not is_number(cells[row]):
            continue
        values = pd.Series([to_number(cells[other]) for other in others])
        if statistic == "range":
            expected = values.max() - values.min()
        else:
            expected = values.agg(statistic)
        decimals = len(re.sub(r"^[^.,]*[.,]?|e0$", "", cells[row]))
        rounding = 0.501 * 10 ** -max(decimals, 1)
        stated = to_number(cells[row])
        agreements.append(isclose(expected, stated, rel_tol=0.01, abs_tol=rounding))
    return 2 * sum(agreements) > len(agreements)

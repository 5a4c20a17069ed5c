r"""`numbers.tex`: every reported value by key, for `\result{Umid/LEXSUB/SEP/rho}` in a paper's prose."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import isclose
from numbers import Real

from .cells import GAP
from .grid import Grid, Result
from .latex_text import escape

# A key that two files give different values, as two studies in one paper may, is unclear from then on.
_MACROS = r"""% \input this file in the preamble. Then \result{KEY} prints a value; the keys are listed below.
\providecommand{\result}[1]{\ifcsname result:\detokenize{#1}\endcsname
  \csname result:\detokenize{#1}\expandafter\endcsname
  \else\PackageError{clusterability}{Unknown result '\detokenize{#1}'}{The keys are in numbers.tex.}\fi}
\providecommand{\unclearresult}[1]{\expandafter\gdef\csname result:\detokenize{#1}\endcsname{%
  \PackageError{clusterability}{The result '\detokenize{#1}' has several values}{Rename what shares it.}}}
\providecommand{\setresult}[2]{\def\newresult{#2}%
  \ifcsname result:\detokenize{#1}\endcsname
    \expandafter\ifx\csname result:\detokenize{#1}\endcsname\newresult\else\unclearresult{#1}\fi
  \else\expandafter\gdef\csname result:\detokenize{#1}\endcsname{#2}\fi}"""
_UNTYPABLE = re.compile(r"[%#\\{}]|\^(?=\^)")


def render(tables: Sequence[Grid]) -> str:
    first: dict[str, tuple[str, Result]] = {}
    unclear = set()
    for table in tables:
        for result in table.results or _printed(table):
            key = " ".join(_UNTYPABLE.sub("", result.key).split())
            # A gap gets no key, so that a sentence about a value that has gone stops LaTeX.
            if result.text not in ("", GAP) and not _equal(
                first.setdefault(key, (table.name, result))[1], result
            ):
                unclear.add(key)
    lines, above = [_MACROS], ""
    for key, (name, result) in first.items():
        if name != above:
            lines.append(f"\n% {name}")
        above = name
        lines.append(
            rf"\unclearresult{{{key}}}"
            if key in unclear
            else rf"\setresult{{{key}}}{{{escape(result.text)}}}"
        )
    return "\n".join(lines) + "\n"


def _equal(one: Result, other: Result) -> bool:
    if isinstance(one.value, Real) and isinstance(other.value, Real):
        return isclose(one.value, other.value, rel_tol=1e-9, abs_tol=1e-12)
    return one.value == other.value


def _printed(table: Grid) -> Iterator[Result]:
    """For a table that declares no keys: its name, the row's names, the group and the column's key."""
    names = [[cell.text for cell in row[: table.stub]] for row in table.cells]
    times = Counter(map(tuple, names))
    for row, name in zip(table.cells, names, strict=True):
        if times[tuple(name)] == 1:
            for cell, column in zip(
                row[table.stub :], table.columns[table.stub :], strict=True
            ):
                if column.numeric:
                    key = "/".join(
                        filter(None, [table.name, *name, column.group, column.name])
                    )
                    yield Result(key, cell.text, cell.text)

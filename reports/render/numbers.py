r"""`numbers.tex`: each reported value by key, for `\result{KEY}` in a paper's prose."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import isclose
from numbers import Real

from .cells import GAP
from .grid import Grid, Result
from .latex_text import escape

# A key that two files give different values, as two studies may, becomes unclear.
_MACROS = (
    r"% \input this file in the preamble. Then \result{KEY} prints a value; "
    r"""the keys are listed below.
\providecommand{\result}[1]{\ifcsname result:\detokenize{#1}\endcsname
  \csname result:\detokenize{#1}\expandafter\endcsname
  \else\PackageError{clusterability}{Unknown result '\detokenize{#1}'}"""
    r"""{The keys are in numbers.tex.}\fi}
\providecommand{\unclearresult}[1]{"""
    r"""\expandafter\gdef\csname result:\detokenize{#1}\endcsname{%
  \PackageError{clusterability}{The result '\detokenize{#1}' has several values}"""
    r"""{Rename what shares it.}}}
\providecommand{\setresult}[2]{\def\newresult{#2}%
  \ifcsname result:\detokenize{#1}\endcsname
    \expandafter\ifx\csname result:\detokenize{#1}\endcsname\newresult"""
    r"""\else\unclearresult{#1}\fi
  \else\expandafter\gdef\csname result:\detokenize{#1}\endcsname{#2}\fi}"""
)
_UNTYPABLE = re.compile(r"[%#\\{}]|\^(?=\^)")


def render(tables: Sequence[Grid]) -> str:
    values = {}
    lines = {"": _MACROS}  # by key
    headings = {}  # above the first key of each table
    for table in tables:
        heading = f"\n% {table.name}\n"
        for result in table.results or _printed(table):
            # A gap gets no key, so a sentence about a value that has gone stops LaTeX.
            if result.text in ("", GAP):
                continue
            key = " ".join(_UNTYPABLE.sub("", result.key).split())
            if key not in values:
                values[key] = result.value
                lines[key] = rf"\setresult{{{key}}}{{{escape(result.text)}}}"
                headings[key] = heading
                heading = ""
            elif not _equal(values[key], result.value):
                lines[key] = rf"\unclearresult{{{key}}}"
    return "".join(f"{headings.get(key, '')}{lines[key]}\n" for key in lines)


def _equal(one: object, other: object) -> bool:
    if isinstance(one, Real) and isinstance(other, Real):
        return isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return one == other


def _printed(table: Grid) -> Iterator[Result]:
    """Default keys: the table's name, the row's names, the group and the column."""
    names = [tuple(cell.text for cell in row[: table.stub]) for row in table.cells]
    uses = Counter(names)
    for row, name in zip(table.cells, names, strict=True):
        for index, column in enumerate(table.columns):
            if uses[name] == 1 and index >= table.stub and column.numeric:
                parts = filter(None, [table.name, *name, column.group, column.name])
                yield Result("/".join(parts), row[index].text, row[index].text)

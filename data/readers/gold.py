"""Per-lemma tables: gold standards and covariates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isclose
from typing import Any

import pandas as pd

from clusterability.data.errors import ClusterabilityError, listing, require_known, warn
from clusterability.data.io.cells import header_key, is_number
from clusterability.data.io.files import AnyPath
from clusterability.data.io.headers import Columns
from clusterability.data.io.sheet import MISSING, Sheet, read_sheet
from clusterability.data.lemmas import split_lemma

_SUMMARIES = {"total": "sum", "sum": "sum", "mean": "mean", "average": "mean"}
_MID_RANGE = re.compile(r"(?<![^\W\d_])u[ _]?mid(?![^\W\d_])", re.IGNORECASE)
_STANDARD = re.compile(r"u[ _]?(mid|iaa)(?![^\W\d_])", re.IGNORECASE)


def read_gold(*paths: AnyPath, encoding: str = "utf-8", columns: Columns | None = None) -> pd.DataFrame:
    """Read gold tables (CSV, TSV or xlsx): a `lemma` column and one numeric column per gold standard.

    Several files are joined on `lemma`; no two may define the same gold standard.

    >>> from clusterability import data
    >>> read_gold(data.PACKAGE / "gold/usim.csv").head(2)
           lemma  Umid  Uiaa
    0  account.n  0.39  0.66
    1     call.v  0.18  0.65
    """
    return join_gold([(str(path), _read_gold(path, encoding, columns)) for path in paths])


def _read_gold(path: AnyPath, encoding: str, columns: Columns | None) -> pd.DataFrame:
    sheet, lemmas = _per_lemma(path, encoding, columns)
    names = sheet.others("lemma")
    remarks = [name for name in names if _is_no_standard(name, sheet.raw(name))]
    if len(remarks) == len(names):
        remarks = []
    elif remarks:
        warn(
            f"{path}, line {sheet.lines[0]}: left out the column of text or row numbers: {listing(remarks)}."
        )
    table = {_standard_name(name): sheet.numbers(name) for name in names if name not in remarks}
    return pd.DataFrame({"lemma": lemmas, **table})


def _is_no_standard(name: str, cells: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip().casefold() not in MISSING]
    if header_key(name) in ("id", "index", "no", "no.", "#", "row"):
        return all(map(str.isdigit, filled))
    return bool(filled) and not any(is_number(cell.rstrip("% ")) for cell in filled)


def _standard_name(name: str) -> str:
    if header_key(name) == "uiaaweighted":
        return "Uiaa_weighted"
    return f"U{found[1].lower()}{name[found.end() :]}" if (found := _STANDARD.match(name)) else name


def join_gold(tables: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """Join (source, table) pairs into one gold table."""
    if not tables:
        raise ClusterabilityError("No gold standard was given. Name a table with a `lemma` column.")
    sources: dict[str, str] = {}
    for source, table in tables:
        for name in table.columns.drop("lemma"):
            if header_key(name) in sources:
                raise ClusterabilityError(
                    f"{sources[header_key(name)]} and {source} both define the gold standard '{name}'. "
                    "Rename one column (`gold --name X` does so), or remove one file."
                )
            sources[header_key(name)] = source
    joined = pd.concat([table.set_index("lemma") for _, table in tables], axis=1, sort=False)
    gold = joined.sort_index().rename_axis("lemma").reset_index()
    gold.attrs["sources"] = sources
    return gold


def read_covariates(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read a `lemma` column and further columns for formulas. A column is all numbers or all words."""
    sheet, lemmas = _per_lemma(path, encoding, columns)
    table: dict[str, Any] = {"lemma": lemmas}
    for name in sheet.others("lemma"):
        words = sheet.text(name, optional=True)
        # 1,200,000 and 12% are numbers in a form we refuse, not the levels of a factor.
        numeric = any(is_number(re.sub(r"[\s.,'%$€£]", "", word)) for word in words)
        if numeric or all(word.casefold() in MISSING for word in words):
            table[name] = sheet.numbers(name)
        else:
            truth = {"true": "TRUE", "false": "FALSE"}
            table[name] = [None if word in ("", "NA") else truth.get(word.lower(), word) for word in words]
    return pd.DataFrame(table).sort_values("lemma", ignore_index=True)


def _per_lemma(path: AnyPath, encoding: str, columns: Columns | None) -> tuple[Sheet, list[str]]:
    sheet = read_sheet(path, ["lemma"], encoding=encoding, columns=columns)
    if not sheet.others("lemma"):
        raise sheet.error(0, "there is no column besides 'lemma'. Add one, with a header.")
    sheet = _without_summary(sheet)
    lemmas = sheet.text("lemma")
    sheet.require_unique(map(split_lemma, lemmas), lemmas, "the lemma")
    return sheet, lemmas


def _without_summary(sheet: Sheet) -> Sheet:
    """A spreadsheet's last row of sums or means must not pass for the lemma total.n or mean.v."""
    name = header_key(sheet.raw("lemma")[-1]).rstrip(":s")
    numeric = [key for key in sheet.others("lemma") if is_number(sheet.raw(key)[-1].strip())]
    if len(sheet.lines) < 3 or name not in _SUMMARIES or not numeric:
        return sheet
    columns = [pd.Series(sheet.numbers(key)) for key in numeric]
    if not all(
        isclose(x[:-1].agg(_SUMMARIES[name]), x.iloc[-1], rel_tol=0.01, abs_tol=0.005) for x in columns
    ):
        return sheet
    warn(
        f"{sheet.path}, line {sheet.lines[-1]}: left out this row, which holds the columns' "
        f"{_SUMMARIES[name]}s."
    )
    return _without_summary(
        replace(sheet, cells={key: x[:-1] for key, x in sheet.cells.items()}, lines=sheet.lines[:-1])
    )


def gold_directions(gold: pd.DataFrame, stated: Mapping[str, str] | None = None) -> dict[str, int]:
    """+1 for each gold standard whose high values mean partitionable, -1 for the reverse."""
    signs = {n: -1 if _MID_RANGE.search(n) else 1 for n in map(str, gold) if n != "lemma"}
    for name, direction in (stated or {}).items():
        high = require_known(direction, ["high", "low"], "direction") == "high"
        signs[require_known(name, signs, "gold standard")] = 1 if high else -1
    return signs

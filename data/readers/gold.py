"""Per-lemma tables: gold standards and covariates."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from clusterability.data.errors import (
    ClusterabilityError,
    listing,
    note,
    require_known,
    warn,
)
from clusterability.data.files import AnyPath
from clusterability.data.lemmas import split_lemma
from clusterability.data.tables.cells import header_key, is_number
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import MISSING, Sheet, read_sheet
from clusterability.data.tables.summaries import without_summaries

_MID_RANGE = re.compile(r"(?<![^\W\d_])u[ _]?mid(?![^\W\d_])", re.IGNORECASE)
_STANDARD = re.compile(r"u[ _]?(mid|iaa)(?![^\W\d_])", re.IGNORECASE)
_PRECISION = re.compile(r"(.+?)[ _.](se|sd|low|high|n)", re.IGNORECASE)
_COUNT = re.compile(
    r"n|(n[ _.]?)?(pairs|ratings|raters|annotators|usages|judge?ments)([ _.].+)?",
    re.IGNORECASE,
)
_MOST_PERCENT_LEVELS = 5


def read_gold(
    *paths: AnyPath,
    encoding: str = "utf-8",
    columns: Columns | None = None,
    extra: Collection[str] = (),
    used: Collection[str] = (),
) -> pd.DataFrame:
    """Read gold tables (CSV, TSV or xlsx): a `lemma` column and one numeric column per gold standard.

    Several files are joined on `lemma`; no two may define the same gold standard. `columns` may give the
    header of the lemmas, as in {"lemma": "Stichwort"}. Remarks, row numbers, counts of raters and standard
    errors are left out, unless `extra` names them: then they are kept, and listed in `attrs["extra"]`.
    `used` is for the words of a formula: it keeps those that are counts or errors, and passes over the rest.

    >>> from clusterability import data
    >>> read_gold(data.PACKAGE / "gold/usim.csv").head(2)
           lemma  Umid  Uiaa
    0  account.n  0.39  0.66
    1     call.v  0.18  0.65
    """
    tables = [
        (str(path), _gold_table(_per_lemma(path, encoding, columns), extra, used))
        for path in paths
    ]
    return join_gold(tables)


def _gold_table(
    sheet: Sheet, extra: Collection[str], used: Collection[str]
) -> pd.DataFrame:
    wanted = {header_key(name) for name in extra}
    kept = [name for name in sheet.others("lemma") if header_key(name) in wanted]
    names = [name for name in sheet.others("lemma") if name not in kept]
    remarks = [name for name in names if _is_remark(name, sheet.raw(name))]
    aids = [
        name
        for name in names
        if name not in remarks and _describes_a_standard(name, sheet)
    ]
    standards = [name for name in names if name not in remarks + aids]
    kept += [name for name in aids if header_key(name) in map(header_key, used)]
    aids = [name for name in aids if name not in kept]
    if not standards and not kept:
        # Nothing else is there, so these were meant; if they are text, reading them says so.
        standards, remarks, aids = aids or remarks, [], []
    if remarks:
        warn(
            f"{sheet.path}, line {sheet.lines[0]}: left out the column of text or row numbers: "
            f"{listing(remarks)}."
        )
    if aids:
        note(
            f"{sheet.path}: counts and errors are no gold standards, so not analysed: {listing(aids)}."
        )
    table = pd.DataFrame(
        {"lemma": sheet.text("lemma")}
        | {_standard_name(name): sheet.numbers(name) for name in standards}
        | {_standard_name(name): _variable(sheet, name) for name in kept}
    )
    table.attrs["extra"] = [_standard_name(name) for name in kept]
    return table


def _is_remark(name: str, cells: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip().casefold() not in MISSING]
    if header_key(name) in ("id", "index", "no", "no.", "#", "row"):
        return all(map(str.isdigit, filled))
    return bool(filled) and not any(map(_looks_numeric, filled))


def _describes_a_standard(name: str, sheet: Sheet) -> bool:
    """Whether a column is another's error or interval, or counts the judgments behind it."""
    precision = _PRECISION.fullmatch(name)
    if precision and header_key(precision[1]) in sheet.headers:
        return True
    return (
        bool(_COUNT.fullmatch(name))
        and not (np.nan_to_num(sheet.numbers(name)) % 1).any()
    )


def auxiliary_columns(gold: pd.DataFrame) -> list[str]:
    """The columns that describe a gold standard: its error or interval, or a count of its judgments.

    They are known by their names and values alone, so a merge or a trip through a file changes no role.
    """
    headers = {header_key(str(name)) for name in gold.columns}
    auxiliary = []
    for name, values in gold.items():
        precision = _PRECISION.fullmatch(str(name))
        is_error = precision and (
            header_key(precision[1]) in headers or _STANDARD.match(precision[1])
        )
        is_whole = (
            pd.api.types.is_numeric_dtype(values) and not (values.dropna() % 1).any()
        )
        if is_error or (is_whole and _COUNT.fullmatch(str(name))):
            auxiliary.append(str(name))
    return auxiliary


def _standard_name(name: str) -> str:
    if header_key(name) == "uiaaweighted":
        return "Uiaa_weighted"
    found = _STANDARD.match(name)
    return f"U{found[1].lower()}{name[found.end() :]}" if found else name


def join_gold(tables: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """Join (source, table) pairs into one gold table."""
    if not tables:
        raise ClusterabilityError(
            "No gold standard was given. Name a table with a `lemma` column."
        )
    sources: dict[str, str] = {}
    for source, table in tables:
        for name in table.columns.drop("lemma"):
            if header_key(name) in sources:
                raise ClusterabilityError(
                    f"{sources[header_key(name)]} and {source} both define the gold standard '{name}'. "
                    "Rename one column (`gold --name X` does so), or remove one file."
                )
            sources[header_key(name)] = source
    joined = pd.concat(
        [table.set_index("lemma") for _, table in tables], axis=1, sort=False
    )
    gold = joined.sort_index().rename_axis("lemma").reset_index()
    gold.attrs["sources"] = sources
    gold.attrs["extra"] = [
        name for _, table in tables for name in table.attrs.get("extra", [])
    ]
    return gold


def read_covariates(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read a `lemma` column and further columns for formulas, each of numbers or of a factor's levels."""
    sheet = _per_lemma(path, encoding, columns)
    variables = {name: _variable(sheet, name) for name in sheet.others("lemma")}
    return pd.DataFrame({"lemma": sheet.text("lemma"), **variables}).sort_values(
        "lemma", ignore_index=True
    )


def _variable(sheet: Sheet, name: str) -> pd.Series:
    cells = sheet.text(name, optional=True)
    filled = [cell for cell in cells if cell.casefold() not in MISSING]
    numeric = {cell for cell in filled if _looks_numeric(cell)}
    words = set(filled) - numeric
    percentages = all(re.fullmatch(r"\d+ ?%", cell) for cell in numeric)
    few = len(numeric) <= _MOST_PERCENT_LEVELS and len(numeric) < len(filled)
    # A typo among numbers must not turn them into levels.
    if not filled or not (len(words) > len(numeric) or (percentages and few)):
        return pd.Series(sheet.numbers(name))
    truth = {"true": "TRUE", "false": "FALSE"}
    levels = pd.Series(
        [
            None if cell in ("", "NA") else truth.get(cell.lower(), cell)
            for cell in cells
        ]
    )
    if not numeric:
        return levels
    warn(
        f"{sheet.path}: '{name}' is a factor, with the levels {listing(sorted(set(filled)))}."
    )
    return levels.astype("category")


def _looks_numeric(cell: str) -> bool:
    """True also of 1,200,000 and 12%, which are numbers in a form that is refused."""
    return is_number(cell) or is_number(re.sub(r"[\s.,'’%$€£]", "", cell))


def _per_lemma(path: AnyPath, encoding: str, columns: Columns | None) -> Sheet:
    sheet = read_sheet(path, ["lemma"], encoding=encoding, columns=columns)
    if not sheet.others("lemma"):
        raise sheet.error(
            0, "there is no column besides 'lemma'. Add one, with a header."
        )
    sheet = without_summaries(sheet)
    lemmas = sheet.text("lemma")
    sheet.require_unique(map(split_lemma, lemmas), lemmas, "the lemma")
    return sheet


def gold_directions(
    gold: pd.DataFrame, stated: Mapping[str, str] | None = None
) -> dict[str, int]:
    """+1 for each gold standard whose high values mean partitionable, -1 for the reverse."""
    names = [name for name in map(str, gold) if name != "lemma"]
    if "dataset" in names and not pd.api.types.is_numeric_dtype(gold["dataset"]):
        names.remove("dataset")
    signs = {name: -1 if _MID_RANGE.search(name) else 1 for name in names}
    for name, direction in (stated or {}).items():
        high = require_known(direction, ["high", "low"], "direction") == "high"
        signs[require_known(name, signs, "gold standard")] = 1 if high else -1
    return signs

"""Tables with a row per lemma: gold standards and covariates."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

import pandas as pd

from clusterability.data.errors import (
    ClusterabilityError,
    listing,
    note,
    require_known,
    warn,
)
from clusterability.data.tables.cells import (
    MISSING,
    header_key,
    is_no_answer,
    looks_numeric,
)
from clusterability.data.tables.headers import header_keys
from clusterability.data.tables.reading import (
    Columns,
    Encoding,
    Input,
    Reading,
    Source,
    open_input,
)
from clusterability.data.tables.sheet import Sheet
from clusterability.data.tables.summaries import without_summaries

_MID_RANGE = re.compile(r"(?<![^\W\d_])u[ _]?mid(?![^\W\d_])", re.IGNORECASE)
_STANDARD = re.compile(r"u[ _]?(mid|iaa)(?![^\W\d_])", re.IGNORECASE)
_LOWEST = {"Umid": 0, "Uiaa": -1}  # a share and a correlation; the highest is 1
_ROW_NUMBERS = re.compile(
    r"(?i:(.+[\W_])?(id|nr\.?)|index|no\.?|#|row|key|level_0)|\w+[a-z]I[Dd]"
)
_MOST_PERCENT_LEVELS = 5

# The words in a column's name that tell its role.
_BREAK = re.compile(r"[\W_]|(?<=[a-z])(?=[A-Z])")  # as in Conc.SD and ConcSD
_MEANS = {"m", "mean", "avg", "average", "median"}
_ERRORS = {"se", "sem", "stderr", "sd", "std", "stdev", "ci", "conf"}
_ERRORS |= {"low", "high", "lower", "upper"}
_COUNTS = {"n", "num", "number", "count", "rat"}
_COUNTED = re.compile(
    r"(.+ )?n|count|anzahl|sample size|n obs"
    r"|((.+ )?(n|num|no|number|total|shared)( of)? ?)?"
    r"(rating|rater|annotator|judge?ment|judge|participant|subject|worker|response"
    r"|vote|pair|usage|item)(s( .+)?| count)|.+ (rater|annotator|participant)s"
)


def read_gold(
    *paths: Source,
    encoding: Encoding = "utf-8",
    columns: Columns | None = None,
    extra: Collection[str] = (),
    used: Collection[str] = (),
) -> pd.DataFrame:
    """Read gold tables: a `lemma` column and a numeric column per gold standard.

    Remarks and row numbers are left out. So is a column with a cell that is no
    number, with a warning that names the cell. Errors, intervals and counts of raters,
    such as `Umid_se` and `ratings`, are kept: the analysis knows them by their names,
    and never takes them for gold standards.

    Parameters
    ----------
    *paths : path or DataFrame
        The tables, which are joined on `lemma`. No two may define one gold standard.
    encoding : str or dict
        Of all text files, or of some, as in {"bo.csv": "cp1252"}.
    columns : dict, optional
        Unusual headers, as in {"lemma": "Wort"} or {"bo.csv": {"lemma": "Wort"}}.
    extra : collection of str
        Columns to keep even if they hold words. They are read as covariates are. One
        of numbers counts as a gold standard, unless the analysis is given it as
        `auxiliary`, as weights or as `se`.
    used : collection of str
        The names in a formula. A bad cell in such a column is an error.

    Returns
    -------
    DataFrame
        `lemma`, in order, and the tables' columns.

    Examples
    --------
    >>> from clusterability import data
    >>> read_gold(data.PACKAGE / "gold/usim.csv").head(2)
           lemma  Umid  Uiaa
    0  account.n  0.39  0.66
    1     call.v  0.18  0.65
    """
    reading = Reading.of(encoding, columns, *paths)
    tables = []
    for path in paths:
        sheet = _per_lemma(reading.open(path))
        table = _gold_table(sheet, header_keys(extra), header_keys(used))
        tables.append((sheet.name, table))
    return join_gold(tables)


def read_covariates(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read further variables for formulas: numbers, or the levels of a factor.

    In a factor, marks for no answer such as `?` are missing values, and levels that
    differ only in case or a full stop are one. A column with a bad cell is left out,
    with a warning.

    Parameters
    ----------
    path : path or DataFrame
        A table with a `lemma` column.
    encoding, columns
        As in `read_gold`.

    Returns
    -------
    DataFrame
        `lemma`, in order, and the table's columns.

    Examples
    --------
    >>> table = pd.DataFrame({"word": ["post.n", "fire.v"], "senses": ["11", "9"]})
    >>> read_covariates(table)
        lemma  senses
    0  fire.v     9.0
    1  post.n    11.0
    """
    sheet = _per_lemma(open_input(path, encoding, columns))
    table = _table(sheet, dict.fromkeys(sheet.others("lemma"), _variable), [])
    return table.sort_values("lemma", ignore_index=True)


def _per_lemma(file: Input) -> Sheet:
    sheet = file.table(["lemma"])
    if not sheet.others("lemma"):
        raise sheet.error(0, "there is no column besides 'lemma'. Add one.")
    return without_summaries(sheet)


def _table(
    sheet: Sheet,
    readers: Mapping[str, Callable[[Sheet, str], Any]],
    needed: Collection[str],
) -> pd.DataFrame:
    """The lemmas and the columns. A bad cell costs its column, unless it is needed."""
    lemmas = sheet.lemmas(tag_all=True)
    sheet.require_unique(lemmas, lemmas, "the lemma")
    table = {"lemma": lemmas}
    problems = []
    for name, read in readers.items():
        try:
            table[name] = read(sheet, name)
        except ClusterabilityError as error:
            problems.append(error)
            if header_key(name) in needed or len(problems) == len(readers):
                raise
    for problem in problems:
        warn(f"{problem} The column is left out.")
    return pd.DataFrame(table)


def _gold_table(sheet: Sheet, extra: set[str], used: set[str]) -> pd.DataFrame:
    names = sheet.others("lemma")
    kept = [name for name in names if header_key(name) in extra]
    standards = [name for name in names if name in kept or not _is_remark(sheet, name)]
    # If nothing else is there, these were meant, and reading them names the fault.
    readers = {
        name: _variable if name in kept else Sheet.numbers
        for name in standards or names
    }
    remarks = [name for name in sheet.others("lemma", "pos") if name not in readers]
    if remarks:
        warn(f"{sheet.name}: left out text and row numbers: {listing(remarks)}.")
    table = _table(sheet, readers, {*extra, *used, "umid", "uiaa"})
    # Without its gold standard, an error or a count would pass for one.
    complete = table.reindex(columns=["lemma", *readers])
    if set(auxiliary_columns(complete)) & set(table) != set(auxiliary_columns(table)):
        _table(sheet, readers, header_keys(readers))
    require_in_range(table.drop(columns=kept, errors="ignore"), sheet.where)
    return table.rename(columns=_standard_name)


def _is_remark(sheet: Sheet, name: str) -> bool:
    cells = set(map(str.strip, sheet.peek(name)))
    filled = [cell for cell in cells if cell.casefold() not in MISSING]
    if _ROW_NUMBERS.fullmatch(name):
        return all(map(str.isdigit, filled))
    is_text = bool(filled) and not any(map(looks_numeric, filled))
    return is_text and not _STANDARD.match(name)


def require_in_range(gold: pd.DataFrame, where: Callable[[int], str]) -> None:
    """Refuse a code such as -99 in Umid or Uiaa. `where` names the n-th row."""
    for name in gold.select_dtypes("number").columns.drop(
        auxiliary_columns(gold), errors="ignore"
    ):
        if not _STANDARD.match(str(name)):
            continue
        standard = _standard_name(name)
        lowest = _LOWEST[standard[:4]]
        outside = ~gold[name].fillna(0).round(9).between(lowest, 1).to_numpy()
        # A column such as Umid_z, much of which is outside, is on another scale.
        if outside.any() and (standard in _LOWEST or outside.mean() < 0.2):
            row = int(outside.argmax())
            raise ClusterabilityError(
                f"{where(row)}: '{name}' is {gold[name].iloc[row]:g}. It must be from "
                f"{lowest} to 1. Leave a missing value empty, or rename a column that "
                "is on another scale."
            )


def _standard_name(name: str) -> str:
    if header_key(name) == "uiaaweighted":
        return "Uiaa_weighted"
    match = _STANDARD.match(name)
    return f"U{match[1].lower()}{name[match.end() :]}" if match else name


def _variable(sheet: Sheet, name: str) -> Any:
    """A column's numbers, or its levels as a factor."""
    if isinstance(sheet.column(name), pd.Categorical):
        return sheet.column(name)
    cells = sheet.text(name, optional=True)
    # Beside +, a dash is a level.
    marks = set(filter(is_no_answer, set(cells))) - ({"-"} if "+" in cells else set())
    filled = [cell for cell in cells if cell.casefold() not in MISSING]
    numeric = set(filter(looks_numeric, set(filled)))
    words = set(filled) - numeric - marks
    percentages = all(re.fullmatch(r"\d+ ?%", cell) for cell in numeric)
    few = 0 < len(numeric) < min(len(filled), _MOST_PERCENT_LEVELS + 1)
    # A typo among numbers must not turn them into levels.
    if len(words) <= len(numeric) and not (percentages and few):
        return sheet.numbers(name)
    sheet.report_marks(name, [cell for cell in cells if cell in marks])
    levels = _levels(sheet, name, Counter(cells), {"", "NA", *marks})
    factor = pd.Series(cells).map(levels)
    if not numeric:
        return factor
    warn(f"{sheet.name}: '{name}' is a factor with levels {listing(sorted(levels))}.")
    return factor.astype("category")


def _levels(
    sheet: Sheet, name: str, times: Counter[str], gaps: set[str]
) -> dict[str, str]:
    """Each cell's level: the commonest of spellings such as `noun`, `Noun.`."""
    commonest = {"true": "TRUE", "false": "FALSE"}
    levels = {}
    for cell in sorted(times.keys() - gaps, key=lambda cell: (-times[cell], cell)):
        plain = unicodedata.normalize("NFKC", cell).lower().rstrip(".")
        levels[cell] = commonest.setdefault(plain, cell)
        if levels[cell] not in (cell, "TRUE", "FALSE"):
            warn(f"{sheet.name}: in '{name}', read '{cell}' as '{levels[cell]}'.")
    return levels


def auxiliary_columns(gold: pd.DataFrame) -> list[str]:
    """The columns that describe a gold standard, and are none themselves.

    They are its error or interval (`X_se` beside `X` or `X_mean`), its shrunk values,
    and counts of raters or ratings. Names and values alone decide, so a merge or a trip
    through a file changes no role.
    """
    gold = gold.drop(columns=["lemma", "dataset"], errors="ignore")
    words = {name: _BREAK.sub(" ", str(name)).casefold().split() for name in gold}
    plain = [set(name) - _MEANS for name in words.values()]
    auxiliary = []
    for name, values in gold.items():
        is_whole = values.dtype.kind in "iuf" and not (values.dropna() % 1).any()
        markers = set(words[name]) & (_ERRORS | _COUNTS if is_whole else _ERRORS)
        stem = set(words[name]) - markers - _MEANS
        describes = stem in plain or stem & {"umid", "uiaa"} or markers == {"se"}
        counts = is_whole and _COUNTED.fullmatch(" ".join(words[name]))
        # A table's only column was meant as its gold standard, unless it is shrunk.
        serves_others = len(words) > 1 and (counts or (markers and describes))
        if serves_others or "shrunk" in words[name]:
            auxiliary.append(str(name))
    return auxiliary


def join_gold(tables: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """Join (source, table) pairs into one gold table."""
    if not tables:
        raise ClusterabilityError(
            "No gold standard was given. Name a table with a `lemma` column."
        )
    sources: dict[str, str] = {}
    repeated = []
    for source, table in tables:
        for name in table.columns.drop("lemma"):
            key = header_key(name)
            if key in sources and name not in auxiliary_columns(table):
                raise ClusterabilityError(
                    f"{sources[key]} and {source} both define the gold standard "
                    f"'{name}'. Rename one column (`gold --name X` does so), or remove "
                    "one file."
                )
            if key in sources:
                note(f"{sources[key]} and {source} both have '{name}': left out.")
                repeated.append(key)
            sources[key] = source
    gold = pd.concat(
        [table.set_index("lemma") for _, table in tables], axis=1, sort=False
    )
    gold = gold.loc[:, ~gold.columns.map(header_key).isin(repeated)]
    return gold.sort_index().rename_axis("lemma").reset_index()


def gold_directions(
    gold: pd.DataFrame, stated: Mapping[str, str] | None = None
) -> dict[str, int]:
    """+1 for each gold standard whose high values mean partitionable, else -1."""
    names = [name for name in map(str, gold) if name != "lemma"]
    if "dataset" in names and not pd.api.types.is_numeric_dtype(gold["dataset"]):
        names.remove("dataset")
    signs = {name: -1 if _MID_RANGE.search(name) else 1 for name in names}
    for name, direction in (stated or {}).items():
        high = require_known(direction, ["high", "low"], "direction") == "high"
        signs[require_known(name, signs, "gold standard")] = 1 if high else -1
    return signs

"""Lexical substitutes: the SemEval format, plain tables and WSsim-2's folders."""

import re
from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.io.cells import clean, header_key, identifier
from clusterability.data.io.files import AnyPath, read_text
from clusterability.data.io.frames import require_columns
from clusterability.data.io.headers import Columns
from clusterability.data.io.sheet import Sheet, has_header, is_table, read_sheet
from clusterability.data.lemmas import warn_of_twins

from .folders import lemma_folders, read_part

COLUMNS = ["lemma", "instance", "substitute", "count"]
MAX_COUNT = 1_000_000

_LINE = re.compile(r"(\S.*?)\s+(\S+)\s*::(?!:)(.*)")
_ITEM = re.compile(r"(.*\S)\s+(\d{1,6})(?:\.0+)?")
_COUNT_LIKE = {"counts", "freq", "frequency", "n", "weight", "votes"}

Entry = tuple[str, str, str, int]


def read_substitutes(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read substitutes into the columns `lemma`, `instance`, `substitute` and `count`.

    `path` is a table with those columns (`count` is optional), a file of SemEval lines
    (`post.n 701 :: position 3;job 2;`), or a WSsim-2 `lexsub` folder. Spaces are stripped, repeats
    summed and letter case kept.

    >>> from clusterability import data
    >>> read_substitutes(data.PACKAGE / "examples/post-lexsub.csv").head(2)
        lemma instance substitute  count
    0  post.n      701        job      2
    1  post.n      701   position      3
    """
    path = Path(path)
    if path.is_dir():
        entries = _folder(path, encoding)
    elif is_table(path) or has_header(path, COLUMNS[:3], encoding=encoding, columns=columns):
        entries = _table(read_sheet(path, COLUMNS[:3], encoding=encoding, columns=columns))
    else:
        entries = _semeval(path, encoding)
    return _summed(entries, path)


def sheet_substitutes(sheet: Sheet) -> pd.DataFrame:
    return _summed(_table(sheet), sheet.path)


def _summed(entries: list[Entry], path: Path) -> pd.DataFrame:
    frame = pd.DataFrame(entries, columns=COLUMNS)
    given = (frame["substitute"] != "") & (frame["count"] > 0)
    if not given.any():
        raise ClusterabilityError(
            f"{path}, line 1: the file is empty of substitutes. Expected lines like 'post.n 701 :: job 2;'."
        )
    if not given.all():
        kept = given.groupby([frame["lemma"], frame["instance"]]).any()
        lost = [" ".join(usage) for usage in kept.index[~kept]]
        emptied = f", and {count(len(lost), 'usage')} left empty ({listing(lost)})" if lost else ""
        warn(f"{path}: left out {count(int((~given).sum()), 'answer')} (blank, zero or 'pn'){emptied}.")
    warn_of_twins(frame["lemma"].unique(), path)
    return frame[given].groupby(COLUMNS[:3], as_index=False)["count"].sum()


def _table(sheet: Sheet) -> list[Entry]:
    path, counts = sheet.path, [1] * len(sheet.lines)
    if "count" in sheet:
        numbers = sheet.numbers("count")
        whole = (numbers >= 0) & (numbers <= MAX_COUNT) & (numbers % 1 == 0)
        sheet.require(whole, "count", f"a whole number, not negative and at most {MAX_COUNT:,}")
        counts = numbers.astype(int).tolist()
    elif like := [name for name in sheet.others(*COLUMNS) if header_key(name) in _COUNT_LIKE]:
        raise sheet.error(0, f"if '{like[0]}' counts the substitutes, name it 'count'; if not, remove it.")
    elif others := sheet.others(*COLUMNS):
        warn(f"{path}: no 'count' column, so each row counts once. Not used: {listing(others)}.")
    words = sheet.text("substitute", optional=True)
    lists = [";" in word or "," in word for word in words]
    if 5 * sum(lists) > len(words):
        sheet.require(
            (not several for several in lists), "substitute", "one substitute: give each its own row"
        )
    if gaps := words.count("NA"):
        warn(
            f"{path}: NA counts as a substitute, on {count(gaps, 'row')}. For no answer, leave the "
            "cell empty."
        )
    if "source" in sheet and sheet.raw("source")[0].startswith("model-generated"):
        warn(f"{path}: these substitutes are model-generated, and do not predict human judgments.")
    return list(zip(sheet.text("lemma"), sheet.ids("instance"), words, counts, strict=True))


def _semeval(path: Path, encoding: str) -> list[Entry]:
    entries: list[Entry] = []
    seen: dict[tuple[str, str], int] = {}
    for number, text in enumerate(map(clean, read_text(path, encoding).split("\n")), 1):
        if not text:
            continue
        where = f"{path}, line {number}"
        if not (line := _LINE.fullmatch(text)):
            raise ClusterabilityError(
                f"{where}: found {text[:60]!r}. Expected 'lemma.pos id :: substitute "
                "count;substitute count;', "
                "or a table with the columns lemma, instance, substitute."
            )
        usage = (line[1], identifier(line[2]))
        if (first := seen.setdefault(usage, number)) != number:
            raise ClusterabilityError(
                f"{where}: instance {usage[1]} of {usage[0]} is repeated (first on line {first}). Keep one."
            )
        items = [item.strip() for item in line[3].split(";") if item.strip()]
        if not items:
            entries.append((*usage, "", 0))
        for item in items:
            if "::" in item or not (parts := _ITEM.fullmatch(item)):
                raise ClusterabilityError(
                    f"{where}: found {item[:60]!r}. Expected a substitute, a space and a whole count "
                    "that is not negative, as in 'job 2;'."
                )
            # `pn` marks a proper name; it is no substitute.
            entries.append((*usage, "" if parts[1] == "pn" else parts[1], int(parts[2])))
    return entries


def _folder(path: Path, encoding: str) -> list[Entry]:
    entries: list[Entry] = []
    for folder in lemma_folders(path, "judgments"):
        sheet = read_part(folder, "judgments", ["instanceID", "label", "annotator"], encoding=encoding)
        if any(folder.glob("senses.*")):
            raise ClusterabilityError(
                f"{folder}: holds sense judgments. Substitutes are in `lexsub` folders."
            )
        for instance, word in zip(sheet.ids("instanceID"), sheet.text("label", optional=True), strict=True):
            entries.append((clean(folder.name), instance, "" if word == "-" else word, 1))
    return entries


def is_substitutes(source: object) -> bool:
    """Whether a set holds substitutes; any other holds vectors."""
    return isinstance(source, pd.DataFrame) and "substitute" in source


def check_substitutes(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """A user's own frame, in the form that `read_substitutes` returns."""
    frame = require_columns(frame, COLUMNS[:3], f"The set {name}")
    counts = pd.to_numeric(frame.get("count", pd.Series(1, frame.index)), errors="coerce")
    if not counts.between(0, MAX_COUNT).all() or not counts.any():
        raise ClusterabilityError(
            f"The set {name}: counts must be numbers from 0 to {MAX_COUNT:,}, not all 0."
        )
    return frame[COLUMNS[:3]].assign(count=counts)[counts > 0]

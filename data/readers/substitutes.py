"""Lexical substitutes: the SemEval format, tables as people type them, and PhiTag's folders."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.files import AnyPath, read_text
from clusterability.data.judgments.items import Companions, locate
from clusterability.data.lemmas import warn_of_twins
from clusterability.data.runs import as_path
from clusterability.data.tables.cells import clean, header_key, identifier, is_no_answer
from clusterability.data.tables.folders import find_tables, require_one_data_set
from clusterability.data.tables.frames import require_columns
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import Sheet, has_header, is_table, read_sheet
from clusterability.data.usages.layouts import own_lemmas

from .answers import NO_ANSWERS, answer_columns, row_answers

COLUMNS = ["lemma", "instance", "substitute", "count"]
MAX_COUNT = 1_000_000

_USAGE = re.compile(r"(.*\S)\s+(\S+)")
_ITEM = re.compile(r"(?:(.*\S)\s+)?(\d{1,6})(?:\.0+)?")
_COUNT_LIKE = {"counts", "freq", "frequency", "n", "weight", "votes"}
# Words that people also type for no answer. NAME is the LEXSUB annotators' mark for a proper name.
_DOUBTFUL = ("NA", "NAME", "Nil", "nil", "None", "none", "nan", "null", "X", "x", "0")

Entry = tuple[str, str, str, int]


def read_substitutes(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read substitutes into the columns `lemma`, `instance`, `substitute` and `count`.

    `path` is a table with those columns (`count` is optional), with a list in each cell or with a column
    per annotator; a file of SemEval lines (`post.n 701 :: position 3;job 2;`); or a WSsim-2 `lexsub` folder.
    `columns` gives a table's unusual headers, as in {"substitute": "Ann,Bob"}. Spaces are stripped, repeats
    summed and letter case kept. Marks for no answer, such as `-` and `NIL`, are counted and left out.

    >>> from clusterability import data
    >>> read_substitutes(data.PACKAGE / "examples/post-lexsub.csv").head(2)
        lemma instance substitute  count
    0  post.n      701        job      2
    1  post.n      701   position      3
    """
    path = as_path(path)
    if path.is_dir():
        return _summed(_folder(path, encoding, columns), path, by_annotator=True)
    if is_table(path) or has_header(
        path, COLUMNS[:2], encoding=encoding, columns=columns
    ):
        return sheet_substitutes(
            read_sheet(
                path, COLUMNS[:3], COLUMNS[:2], encoding=encoding, columns=columns
            )
        )
    return _summed(_semeval(path, encoding), path, own_marks=["pn"])  # a proper name


def sheet_substitutes(sheet: Sheet) -> pd.DataFrame:
    headers = answer_columns(sheet)
    if not headers:
        raise sheet.error(
            0,
            f"there is no `substitute` column; the headers are {listing(sheet.others(), 20)}. Name it with "
            "--column substitute=HEADER, or a column per annotator with --column substitute=A,B,C.",
        )
    if len(headers) > 1 and not sheet.several("substitute"):
        warn(
            f"{sheet.path}: read the columns {listing(headers, 20)} as substitutes. If one holds something "
            "else, name the right ones with --column substitute=A,B."
        )
    if "source" in sheet and sheet.raw("source")[0].startswith("model-generated"):
        warn(
            f"{sheet.path}: these substitutes are model-generated, and do not predict human judgments."
        )
    sheet = sheet.filled_down("lemma")
    answers = row_answers(sheet, headers)
    one_each = all(len(words) == 1 for words in answers)
    if one_each:
        sheet = sheet.filled_down("instance")
    usages = list(zip(own_lemmas(sheet), sheet.ids("instance"), strict=True))
    vague = (
        header_key(sheet.header("instance")) == "id" and "instance" not in sheet.stated
    )
    if vague and one_each and len(set(usages)) == len(usages):
        raise sheet.error(
            0,
            "'id' may number the rows. Name the usages' ids with --column instance=HEADER.",
        )
    rows = zip(usages, answers, _counts(sheet, headers, one_each), strict=True)
    entries = [
        (*usage, word, own * times)
        for usage, words, times in rows
        for word, own in words
    ]
    return _summed(
        entries, sheet.path, by_annotator="annotator" in sheet or not one_each
    )


def _counts(sheet: Sheet, headers: Sequence[str], one_each: bool) -> list[int]:
    if "count" in sheet:
        if not one_each:
            raise sheet.error(
                0,
                "with a `count`, a cell must hold one substitute: give each its own row.",
            )
        numbers = sheet.numbers("count")
        blank = [
            word in ("", "NA") or is_no_answer(word)
            for word in sheet.text(headers[0], optional=True)
        ]
        numbers[pd.isna(numbers) & blank] = 0
        whole = (numbers >= 0) & (numbers <= MAX_COUNT) & (numbers % 1 == 0)
        sheet.require(
            whole, "count", f"a whole number, not negative and at most {MAX_COUNT:,}"
        )
        return [int(number) for number in numbers]
    others = sheet.others(*COLUMNS, *headers, *NO_ANSWERS, "annotator")
    for name in others:
        if header_key(name) in _COUNT_LIKE:
            raise sheet.error(
                0,
                f"if '{name}' counts the substitutes, name it 'count' or add --column count={name}; "
                "if not, remove it.",
            )
    if others:
        warn(
            f"{sheet.path}: no 'count' column, so each answer counts once. Not used: {listing(others)}."
        )
    return [1] * len(sheet.lines)


def _summed(
    entries: list[Entry],
    path: Path,
    *,
    by_annotator: bool = False,
    own_marks: Sequence[str] = (),
) -> pd.DataFrame:
    frame = pd.DataFrame(entries, columns=COLUMNS)
    frame["substitute"] = frame["substitute"].replace(r"\s\s+", " ", regex=True)
    words = set(frame["substitute"].unique())
    marks = [*filter(is_no_answer, words), *own_marks]
    # R writes NA for an empty cell, but a lone one may be a word.
    gaps = (frame["substitute"] == "NA").sum()
    if gaps > 1 or (gaps and by_annotator):
        marks.append("NA")
    doubtful = sorted(words.intersection(_DOUBTFUL).difference(marks))
    if doubtful:
        warn(
            f"{path}: {listing(doubtful)} counts as a substitute. For no answer, leave it empty or write -."
        )
    given = ~frame["substitute"].isin(["", *marks]) & (frame["count"] > 0)
    if not given.any():
        raise ClusterabilityError(
            f"{path}, line 1: the file is empty of substitutes. Expected lines like 'post.n 701 :: job 2;'."
        )
    if not given.all():
        kept = given.groupby([frame["lemma"], frame["instance"]]).any()
        lost = [" ".join(usage) for usage in kept.index[~kept]]
        emptied = (
            f", and {count(len(lost), 'usage')} left empty ({listing(lost)})"
            if lost
            else ""
        )
        dropped = sorted(set(frame.loc[~given, "substitute"]))
        kinds = listing(
            f"'{word}'" if word else "blank" for word in dropped if word in ("", *marks)
        )
        warn(
            f"{path}: left out {count(int((~given).sum()), 'answer')} ({kinds or 'count 0'}){emptied}."
        )
    warn_of_twins(frame["lemma"].unique(), path)
    table = frame[given].groupby(COLUMNS[:3], as_index=False)[["count"]].sum()
    _warn_of_case(table, path)
    return table


def _warn_of_case(table: pd.DataFrame, path: Path) -> None:
    words = table[["lemma", "substitute"]].drop_duplicates()
    words["folded"] = words["substitute"].str.casefold()
    alike = words[words.duplicated(["lemma", "folded"], keep=False)].groupby(
        ["lemma", "folded"]
    )
    twins = [
        f"{' / '.join(sorted(group['substitute']))} ({lemma})"
        for (lemma, _), group in alike
    ]
    if twins:
        warn(
            f"{path}: substitutes that differ only in case are kept apart: {listing(twins, 3)}."
        )


def _semeval(path: Path, encoding: str) -> list[Entry]:
    entries: list[Entry] = []
    seen: dict[tuple[str, str], int] = {}
    for number, text in enumerate(map(clean, read_text(path, encoding).split("\n")), 1):
        if not text:
            continue
        where = f"{path}, line {number}"
        head, colons, answers = text.partition("::")
        named = _USAGE.fullmatch(" ".join(head.split()))
        if not named or not colons or answers.startswith(":"):
            raise ClusterabilityError(
                f"{where}: found {text[:60]!r}. Expected 'lemma.pos id :: substitute count;substitute "
                "count;', or a table with the columns lemma, instance, substitute."
            )
        usage = (named[1], identifier(named[2]))
        first = seen.setdefault(usage, number)
        if first != number:
            raise ClusterabilityError(
                f"{where}: instance {usage[1]} of {usage[0]} is repeated (first on line {first}). Keep one."
            )
        for item in [item.strip() for item in answers.split(";") if item.strip()] or [
            "0"
        ]:
            parts = _ITEM.fullmatch(item)
            if "::" in item or not parts:
                raise ClusterabilityError(
                    f"{where}: found {item[:60]!r}. Expected a substitute, a space and a whole count "
                    "that is not negative, as in 'job 2;'."
                )
            entries.append((*usage, parts[1] or "", int(parts[2])))
    return entries


def _folder(root: Path, encoding: str, columns: Columns | None) -> list[Entry]:
    paths = find_tables(root, "judgments")
    others = Companions(paths, encoding, columns)
    answers: dict[tuple[str, str, str], tuple[Path, list[str]]] = {}
    homes = set()
    for path in paths:
        sheet = read_sheet(
            path, ["instance", "annotator", "label"], encoding=encoding, columns=columns
        )
        items = locate(sheet, others)
        if items.target != "usage":
            raise ClusterabilityError(
                f"{path}: holds {items.target} judgments. Substitutes are in `lexsub` folders."
            )
        rows = items.rows.assign(
            annotator=sheet.ids("annotator"), word=sheet.text("label", optional=True)
        )
        for lemma, usage, annotator, word in rows.loc[
            rows["known"], ["lemma", "first", "annotator", "word"]
        ].values:
            # An answer that is both in a pooled file and in its lemma's own counts once.
            first, words = answers.setdefault((lemma, usage, annotator), (path, []))
            if first == path or word not in words:
                words.append(word)
            homes.add((lemma, path))
    require_one_data_set(root, homes)
    return [
        (lemma, usage, word, 1)
        for (lemma, usage, _), (_, words) in answers.items()
        for word in words
    ]


def check_substitutes(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """A user's own frame, in the form that `read_substitutes` returns."""
    frame = require_columns(frame, COLUMNS[:3], f"The set {name}")
    counts = pd.to_numeric(
        frame.get("count", pd.Series(1, frame.index)), errors="coerce"
    )
    if not counts.between(0, MAX_COUNT).all() or not counts.any():
        raise ClusterabilityError(
            f"The set {name}: counts must be numbers from 0 to {MAX_COUNT:,}, not all 0."
        )
    return frame[COLUMNS[:3]].assign(count=counts)[counts > 0]

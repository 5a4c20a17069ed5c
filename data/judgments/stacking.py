"""A table of judgments with a row for each, whatever form it was saved in.

Instead of `annotator` and `judgment` columns, a table may have a column per annotator,
a list of ratings in a cell, or the ratings of one annotator whom it does not name.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from string import ascii_lowercase

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.tables.cells import MISSING, header_key, is_number, to_number
from clusterability.data.tables.reading import Input
from clusterability.data.tables.sheet import NoRows, Sheet
from clusterability.data.tables.summaries import without_summaries
from clusterability.data.usages.words import tokens

PAIR = ["instance1", "instance2"]
_PILOT = ["lemma", *PAIR, "judgment", "scale"]
CANNOT_DECIDE = "cannot decide"  # the words for 0 in a pilot's `scale`
NO_ANSWER = ["-", "–", "—", "?"]
MEAN = re.compile(r"(?i)mean(?!ing)|average|avg|median")  # in a header

# A refusal names the first of the nearest.
_LAYOUTS = [
    ["lemma", *PAIR, "annotator", "judgment"],
    [*PAIR, "annotator", "judgment"],
    [*PAIR, "annotator", "label"],
    ["instance", "annotator", "sense"],
    ["instance", "annotator", "label"],
    ["instance", "annotator", "judgment"],
    [*PAIR, "judgments"],
    ["instance", "judgments"],
    _PILOT,
]
_ITEM = ["lemma", "pos", "instance", *PAIR]
_PERSON = "annotator|rater|coder|judge|worker"
_WHO = f"{_PERSON}|user|participant|subject"
_ID = f"({_WHO}|u?id|name|code)*"
_RATING_SLOT = re.compile(r"(judgment|rating)(?:\d+|[a-z])")
_SCORE_SLOT = re.compile(r"(score|label)(?:\d+|[a-z])")
_PERSON_SLOT = re.compile(rf"({_PERSON})(?:\d+|[a-z])|(ann|a|r)\d+")
_STATISTIC = re.compile(r"(?i)(\b|_)(mean|average|median|st?d|se|count|n)(\b|_)")


@dataclass(frozen=True)
class Stacked:
    sheet: Sheet
    anonymous: bool = False  # lists of ratings, by annotators who are not named
    columns: str = ""  # the headers that were stacked, as A,B,C
    # For a table that names no annotator: what to say if it cannot be taken for one's.
    refusal: ClusterabilityError | None = None


def read_stacked(file: Input) -> Stacked:
    """The file's table, with a row per judgment."""
    refusal = None
    try:
        sheet = file.table(*_LAYOUTS)
    except NoRows:
        raise
    except ClusterabilityError as error:
        try:
            sheet = file.table(*_LAYOUTS, ["lemma"], PAIR, ["instance"])
        except ClusterabilityError:
            # With so little known, the nearest layout is a matter of chance.
            sheet = file.table(_LAYOUTS[0])
        refusal = _with_advice(error, sheet)
    sheet = sheet.filled_down("lemma")

    senses = sheet.several("sense")
    headers = senses or sheet.several("judgment") or sheet.several("annotator")
    if refusal and not headers:
        headers = _annotator_columns(sheet)
    if headers:
        return _from_columns(sheet, headers, "sense" if senses else "judgment")
    lists = _list_column(sheet)
    if lists:
        return _from_lists(sheet, lists)
    if refusal is None:
        if "annotator" in sheet or is_pilot(sheet):
            return Stacked(sheet)
        advice = sheet.advice("annotator")
        refusal = sheet.error(0, f"it lacks annotator. Name that column with {advice}.")
    if not sheet.fits([*PAIR, "judgment"]) or len(rows_per_item(sheet, *PAIR)) < len(
        sheet
    ):
        raise refusal
    return Stacked(sheet, refusal=refusal)


def is_pilot(sheet: Sheet) -> bool:
    return sheet.fits(_PILOT) and CANNOT_DECIDE in " ".join(set(sheet.peek("scale")))


def rows_per_item(sheet: Sheet, *item: str) -> Counter[tuple[str, ...]]:
    """How many rows each annotator has for what these roles name."""
    roles = ["lemma", "pos", *item, "annotator"]
    keys = [sheet.raw(role) for role in roles if role in sheet]
    return Counter(zip(*keys, strict=True))


def _answers(cells: Iterable[str]) -> list[str]:
    stripped = (cell.strip() for cell in cells)
    gaps = MISSING.union(NO_ANSWER)
    return [cell for cell in stripped if cell.casefold() not in gaps]


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether most answers are numbers, as ratings are even with a stray word."""
    answers = _answers(cells)
    return 2 * sum(map(is_number, answers)) > len(answers)


def is_prose(cell: str) -> bool:
    is_sentence = re.search(r"\s.*[.!?]$|[。？！]|\[\[|</", cell) is not None
    return is_sentence or len(cell.split()) > 3 or len(tokens(cell)) > 10


def numeric_others(sheet: Sheet) -> list[str]:
    """The columns of numbers that have no role, and are not named as ids."""
    others = sheet.others(*_ITEM, "sense", "annotator", "judgment", "label")
    return [
        header
        for header in others
        if not re.search(r"(?i)(^|[\s_])id($|[\s_])", header)
        and are_numbers(sheet.peek(header))
    ]


def _are_lists(cells: Iterable[str]) -> bool:
    return any(re.match(r"\s*(\[|\d\S*\s*\n\s*\d)", cell) for cell in set(cells))


def _list_column(sheet: Sheet) -> str:
    """The role of the column that lists each item's ratings, or ""."""
    if "judgment" in sheet and _are_lists(sheet.raw("judgment")):
        return "judgment"
    if "judgments" not in sheet:
        return ""
    # Beside a column of single judgments, `ratings` is a count or the like.
    has_single = any(role in sheet for role in ("judgment", "label", "sense"))
    if has_single and "judgments" not in sheet.stated:
        is_other = "annotator" in sheet or "judgment" in sheet.stated
        if is_other or are_numbers(sheet.peek("judgments")):
            return ""
    return "judgments"


def _with_advice(error: ClusterabilityError, sheet: Sheet) -> ClusterabilityError:
    """The refusal of a table with no known layout, with the likeliest remedy."""
    lists = [name for name in sheet.others(*_ITEM) if _are_lists(sheet.peek(name))]
    numeric = numeric_others(sheet)
    means = list(filter(MEAN.search, numeric))
    numeric = [name for name in numeric if not _STATISTIC.search(name)]
    if sheet.fits(["annotator", "judgment"]):
        option = sheet.advice("instance")
        advice = f" If one id names what is rated, add {option}."
    elif lists:
        option = sheet.advice("judgments", lists[0])
        advice = f" If '{lists[0]}' lists each item's ratings, add {option}."
    elif len(numeric) > 1 and "annotator" not in sheet:
        option = sheet.advice("annotator", ",".join(numeric))
        advice = f" If each annotator has a column, list them: {option}."
    elif means:
        option = sheet.advice("judgment", means[0])
        advice = f" `partition` and `measure` also take pair means, with {option}."
    else:
        advice = ""
    return ClusterabilityError(f"{error}{advice}")


def _annotator_columns(sheet: Sheet) -> list[str]:
    """The one series of headers, such as rater1, rater2 or A, B, with judgments."""
    if "judgment" in sheet.stated or "judgments" in sheet or "annotator" in sheet:
        return []
    headers = {header_key(header): header for header in sheet.others(*_ITEM)}
    letters = [headers[key] for key in takewhile(headers.__contains__, ascii_lowercase)]
    if "judgment" in sheet:  # then a and b may as well be the two usages
        letters = []
    # Beside rating1 and rating2, rater1 and rater2 say who gave them.
    people = _series(headers, _PERSON_SLOT)
    scores = _series(headers, _SCORE_SLOT) if people else []
    series = _series(headers, _RATING_SLOT) or [*people, *scores, letters]
    series = [names for names in series if _hold_judgments(sheet, names)]
    if len(series) != 1:
        return []
    (names,) = series
    used = names + _id_columns(sheet, names)
    unused = [name for name in numeric_others(sheet) if name not in used]
    if unused:
        warn(
            f"{sheet.name}: took {listing(names)} for annotators, and not "
            f"{listing(unused)}. To choose others, add "
            f"{sheet.advice('annotator', 'A,B,C')}."
        )
    return names


def _series(headers: dict[str, str], slot: re.Pattern[str]) -> list[list[str]]:
    series = defaultdict(list)
    for key, header in headers.items():
        match = slot.fullmatch(key)
        if match:
            series[match[1] or match[2]].append(header)
    return list(series.values())


def _hold_judgments(sheet: Sheet, headers: Sequence[str]) -> bool:
    """Whether the columns hold numbers, or short labels on which two of them agree."""
    columns = [sheet.peek(header) for header in headers]
    answers = _answers(cell for column in columns for cell in column)
    if len(headers) < 2 or any(map(is_prose, set(answers))):
        return False
    rows = list(map(_answers, zip(*columns, strict=True)))
    if not are_numbers(answers):
        return any(len(set(row)) < len(row) for row in rows)
    # Counts of the raters who chose each point have the same sum on every row.
    sums = {sum(map(to_number, row)) for row in rows}
    return len(sums) > 1 or len(rows) < 5 or "0" not in answers


def _id_columns(sheet: Sheet, headers: Sequence[str]) -> list[str]:
    """For each column of judgments, the column that says who filled it on each row."""
    listed = sheet.several("annotator")
    if listed and listed != headers:
        if len(listed) != len(headers):
            raise sheet.error(0, "name as many columns of annotators as of judgments.")
        return listed
    # Two people may have one name, so ids come first.
    others = sorted(sheet.others(*headers), key=lambda other: "name" in other.lower())
    ids = []
    for header in headers:
        key = header_key(header)
        slot = re.escape(re.sub(r".*?(\d+|.)$", r"\1", key))
        # As in annotator1_id, rating1_worker or worker_id_1. But id_a names a usage.
        name = rf"({re.escape(key)}|({_WHO}){_ID}{slot})"
        pattern = re.compile(rf"(?!id.$){_ID}{name}{_ID}")
        ids += [other for other in others if pattern.fullmatch(header_key(other))][:1]
    if 0 < len(ids) < len(headers):
        raise sheet.error(
            0,
            f"{listing(ids)} says who filled some of the columns {listing(headers)}. "
            "Give each of them such a column.",
        )
    return ids


def _from_columns(sheet: Sheet, headers: Sequence[str], role: str) -> Stacked:
    if "lemma" in sheet and sheet.raw("lemma").count(sheet.raw("lemma")[-1]) == 1:
        sheet = without_summaries(sheet)
    ids = _id_columns(sheet, headers)
    rows, annotators, values = [], [], []
    for slot, header in enumerate(headers):
        names = sheet.raw(ids[slot]) if ids else [header] * len(sheet)
        for row, value in enumerate(sheet.raw(header)):
            if _answers([value]) or not ids:
                rows.append(row)
                annotators.append(names[row])
                values.append(value)
    items = sheet.without(*headers, *ids, "judgment", "label").only(rows)
    stacked = items.assign(annotator=annotators, **{role: values})
    return Stacked(stacked, columns=",".join(headers))


def _split_list(cell: str) -> list[str]:
    """The entries of [3, 4], c(3, 4), 3;4 or a cell with one on each line."""
    bare = re.sub(r"[\w.]*\(|[][)'\"]", "", cell).strip()
    # Between semicolons or lines, a comma is a decimal mark.
    if re.search(r"[;|]|[^,\s]\s*\n", bare) and not re.search(r",\s", bare):
        return re.split(r"\s*[;|\n]\s*", bare)
    return re.split(r"[\s,;|]+", bare)


def _from_lists(sheet: Sheet, role: str) -> Stacked:
    cells = sheet.raw(role)
    if all(map(is_number, _answers(cells))):
        raise sheet.error(
            0,
            f"'{sheet.header(role)}' could hold single numbers. Write lists as [3, 4], "
            "or give a row for each annotator's judgment.",
        )
    who = next((name for name in ("annotators", "annotator") if name in sheet), None)
    rows, annotators, values = [], [], []
    for row, cell in enumerate(cells):
        ratings = _split_list(cell)
        # With no names, a rating's list and place tell a copy of it in another table.
        names = [f"{ratings} {place}" for place in range(len(ratings))]
        if who:
            listed = re.sub(r"[][)'\"]|c\(", "", sheet.raw(who)[row])
            names = re.split(r"[,;|\n]", listed.strip())
        if len(names) != len(ratings):
            raise sheet.error(
                row, f"'{sheet.header(str(who))}' must list a name for each rating."
            )
        rows += [row] * len(ratings)
        annotators += names
        values += ratings
    items = sheet.without(sheet.header(role)).only(rows)
    stacked = items.assign(annotator=annotators, judgment=values)
    return Stacked(stacked, anonymous=who is None)

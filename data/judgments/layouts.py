"""One table of judgments, in any layout, as a row per judgment."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError, listing, suggest, warn
from clusterability.data.tables.cells import (
    MISSING,
    header_key,
    identifier,
    is_no_answer,
    is_number,
)
from clusterability.data.tables.headers import Columns, stated_columns
from clusterability.data.tables.sheet import Sheet, read_sheet
from clusterability.data.tables.summaries import without_summaries

from .items import Companions, Items, locate

PAIRS, RATINGS, ITEMS, LABELS = (
    "usage-pair ratings",
    "graded sense ratings",
    "ratings",
    "sense labels",
)

Scale = tuple[float, float]

PILOT = ["lemma", "instance1", "instance2", "judgment", "scale"]
CANNOT_DECIDE = "cannot decide"  # the words for 0 in a pilot's `scale`
_PAIR = ["instance1", "instance2"]
# A refusal names the first of the nearest.
_LAYOUTS = [
    ["lemma", *_PAIR, "annotator", "judgment"],
    *([*_PAIR, "annotator", value] for value in ("judgment", "label")),
    *(["instance", "annotator", value] for value in ("sense", "label", "judgment")),
    [*_PAIR, "judgments"],
    ["instance", "judgments"],
    PILOT,
]
_ROLES = ["lemma", "instance", *_PAIR, "sense", "annotator", "judgment", "label"]
_ANNOTATOR = re.compile(
    r"(annotator|rater|coder|judge|worker|judgment|rating)(?:\d+|[a-z])|(ann|a|r)\d+"
)
_NO_ANSWER = ["-", "–", "—", "?"]


@dataclass(frozen=True)
class Conventions:
    """What a layout implies."""

    scale: Scale | None = None
    zero_is_undecided: bool = False
    sparse: bool = False  # annotators share few pairs
    rounds: bool = False  # a later file supersedes a lemma's ratings
    anonymous: bool = False
    pilot: bool = False


_GRAPH = Conventions((1, 4), zero_is_undecided=True, sparse=True)
_BY_HEADER = {"identifier1": _GRAPH, "lexsubid1": Conventions((1, 5), rounds=True)}


@dataclass(frozen=True)
class Part:
    kind: str
    conventions: Conventions
    rows: (
        pd.DataFrame
    )  # those of `items`, with annotator, value (missing if undecided), path and line
    items: Items


def open_table(
    path: Path, encoding: str, columns: Columns | None, *, one_is_enough: bool
) -> Sheet:
    """The table, with a column per annotator turned into a row per judgment.

    Where `one_is_enough`, a table that rates each pair once needs no annotator: it is named after the file.
    """
    stated = stated_columns(columns)
    role = next(
        (role for role in ("annotator", "sense") if "," in stated.get(role, "")), ""
    )
    named = [name.strip() for name in stated.pop(role, "").split(",") if name.strip()]
    refusal = ClusterabilityError()
    if not named:
        try:
            return read_sheet(
                path, *_LAYOUTS, encoding=encoding, columns=stated
            ).filled_down("lemma")
        except ClusterabilityError as error:
            refusal = error
    sheet = read_sheet(
        path,
        *_LAYOUTS,
        ["lemma"],
        _PAIR,
        ["instance"],
        encoding=encoding,
        columns=stated,
    )
    for name in named:
        if header_key(name) not in sheet.cells:
            raise sheet.error(
                0, f"no column is headed '{name}'. {suggest(name, sheet.others())}"
            )
    sheet = sheet.filled_down("lemma")
    if "lemma" in sheet and sheet.raw("lemma").count(sheet.raw("lemma")[-1]) == 1:
        sheet = without_summaries(sheet)
    if not named and sheet.fits(["annotator", "judgment"]):
        raise ClusterabilityError(
            f"{refusal} If one id names what is rated, add --column instance=HEADER."
        )
    if not named and "annotator" in sheet:
        raise refusal
    if not named and "judgment" in sheet and sheet.raw("judgment")[0].startswith("["):
        return replace(sheet, stated={**stated, "judgments": sheet.header("judgment")})
    numeric = [name for name in sheet.others(*_ROLES) if _are_numbers(sheet.raw(name))]
    named = named or _annotator_headers(sheet.others(*_ROLES))
    if not named and len(numeric) > 1:
        raise ClusterabilityError(
            f"{refusal} If each annotator has a column, list them: --column annotator={','.join(numeric)}."
        )
    if (
        not named
        and one_is_enough
        and sheet.fits([*_PAIR, "judgment"])
        and not _repeats(sheet, *_PAIR)
    ):
        cells = [
            (row, path.stem, cell) for row, cell in enumerate(sheet.raw("judgment"))
        ]
        return _long(sheet, cells, "judgment")
    if not named:
        raise refusal
    unused = [
        name for name in numeric if header_key(name) not in map(header_key, named)
    ]
    if unused and not role:
        warn(
            f"{path}: took {listing(named)} for annotators, and not {listing(unused)}. If that is wrong, "
            "list them with --column annotator=A,B,C."
        )
    cells = [
        (row, name, cell)
        for name in named
        for row, cell in enumerate(sheet.cells[header_key(name)])
    ]
    return _long(sheet, cells, "sense" if role == "sense" else "judgment")


def _annotator_headers(headers: Iterable[str]) -> list[str]:
    """The one series of headers such as rater1, rater2 or A, B."""
    by_key, series = (
        {header_key(header): header for header in headers},
        defaultdict(list),
    )
    for key, header in by_key.items():
        match = _ANNOTATOR.fullmatch(key)
        if match:
            series[match[1] or match[2]].append(header)
    series[""] = [
        by_key[letter] for letter in takewhile(by_key.__contains__, ascii_lowercase)
    ]
    found = [names for names in series.values() if len(names) > 1]
    return found[0] if len(found) == 1 else []


def _long(sheet: Sheet, judgments: Sequence[tuple[int, str, str]], role: str) -> Sheet:
    """The sheet with a row for each (row, annotator, value). Only the items' columns are kept."""
    rows, annotators, values = zip(*judgments, strict=True)
    roles = ["lemma", "instance", *_PAIR, "sense", "scale", "non_label"]
    headers = {header_key(name): name for name in map(sheet.header, roles) if name}
    cells: dict[str, Sequence[str]] = {
        key: [sheet.cells[key][row] for row in rows] for key in headers
    }
    return replace(
        sheet,
        headers=headers | {"annotator": "annotator", role: role},
        cells=cells | {"annotator": annotators, role: values},
        lines=[sheet.lines[row] for row in rows],
        stated={key: name for key, name in sheet.stated.items() if key in roles}
        | {role: role},
    )


def _from_lists(sheet: Sheet) -> Sheet:
    """A row for each rating in cells such as [3, 4]. Its stand-in for an annotator is its list and place."""
    cells = sheet.text("judgments", optional=True)
    if all(is_number(cell) for cell in cells if cell):
        raise sheet.error(
            0,
            f"'{sheet.header('judgments')}' could hold single numbers. Write lists as [3, 4], or give a row "
            "for each annotator's judgment.",
        )
    bare = (re.sub(r"[\w.]*\(|[][)'\"]", "", cell).strip() for cell in cells)
    # Between semicolons, a comma is a decimal mark.
    lists = [
        re.split(r"\s*[;|]\s*" if re.search("[;|]", cell) else r"[\s,]+", cell)
        for cell in bare
    ]
    judgments = [
        (row, f"{values} {place}", value)
        for row, values in enumerate(lists)
        for place, value in enumerate(values)
    ]
    return _long(sheet, judgments, "judgment")


def _are_numbers(cells: Iterable[str]) -> bool:
    filled = {cell.strip().casefold() for cell in cells} - MISSING - set(_NO_ANSWER)
    return bool(filled) and all(map(is_number, filled))


def read_part(
    sheet: Sheet, others: Companions, *, scale_given: bool, undecided: str
) -> Part:
    """The judgments in a sheet from `open_table`. `undecided` is the user's mark for "cannot decide"."""
    pilot = sheet.fits(PILOT) and any(
        CANNOT_DECIDE in cell for cell in set(sheet.raw("scale"))
    )
    anonymous = "annotator" not in sheet and not pilot and "judgments" in sheet
    if anonymous:
        sheet = _from_lists(sheet)
    elif "annotator" not in sheet and not pilot:
        raise sheet.error(
            0,
            "there is no `annotator` column. Add one, or give --column annotator=HEADER.",
        )
    with_sense = _rates_senses(sheet)
    items = locate(sheet, others, with_sense=with_sense)
    about = items.instances or sheet
    gaps = [undecided, *_NO_ANSWER]
    if pilot:
        gaps.append("0")
        _check_pilot(sheet)
    if "non_label" in about:
        gaps += set(about.text("non_label", optional=True))
    if items.target == "usage":
        role = next(
            role
            for role in ("sense", "label", "judgment", "judgments")
            if role in sheet
        )
        kind = _labels_or_ratings(sheet, role, items, scale_given, gaps)
    else:
        role = "judgment" if "judgment" in sheet else "label"
        kind = PAIRS if items.target == "pair" else RATINGS
    if role not in sheet:
        raise sheet.error(
            0,
            "there is no `judgment` column. Add one, or give --column judgment=HEADER.",
        )
    rows = items.rows.assign(
        annotator=_signed(sheet) if pilot else sheet.ids("annotator"),
        value=_labels(sheet, role, gaps)
        if kind == LABELS
        else _ratings(sheet, role, gaps),
        path=str(sheet.path),
        line=sheet.lines,
    )
    conventions = _BY_HEADER.get(header_key(sheet.header("instance1")), Conventions())
    if items.instances and kind == PAIRS:
        conventions = Conventions(sparse=True)
    scale = None if kind == LABELS else _stated_scale(about, gaps) or conventions.scale
    return Part(
        kind,
        replace(conventions, scale=scale, anonymous=anonymous, pilot=pilot),
        rows,
        items,
    )


def _repeats(sheet: Sheet, *item: str) -> bool:
    """Whether an annotator has several rows for what these roles name."""
    keys = [sheet.raw(role) for role in ("lemma", *item, "annotator") if role in sheet]
    return len(set(zip(*keys, strict=True))) < len(sheet.lines)


def _rates_senses(sheet: Sheet) -> bool:
    """Beside an annotator's one sense for a usage, a `score` is a confidence and no rating."""
    if not sheet.fits(["instance", "sense", "judgment"]):
        return False
    named = (
        "judgment" in sheet.stated or header_key(sheet.header("judgment")) == "judgment"
    )
    return named or _repeats(sheet, "instance")


def _labels_or_ratings(
    sheet: Sheet, role: str, items: Items, scale_given: bool, gaps: list[str]
) -> str:
    """What the judgments of single ids are. Numbers can be either, and then the user must say."""
    header = sheet.header(role)
    if (
        items.instances
        and "scale" in items.instances
        and not any(items.instances.raw("scale"))
    ):
        raise sheet.error(
            0,
            f"'{header}' holds substitutes, which are no judgments. `measure` reads them.",
        )
    if role != "sense" and _are_numbers(
        cell for cell in sheet.raw(role) if cell.strip() not in gaps
    ):
        if scale_given:
            return ITEMS
        raise sheet.error(
            0,
            f"the numbers in '{header}' could be ratings or senses. For ratings, give --scale LOW HIGH; "
            f"for senses, --column sense={header} (with a column per annotator, list them there).",
        )
    # Ratings under another header would leave every sense chosen, and agreement perfect.
    used = ["lemma", "instance", "annotator", role]
    extra = [
        name for name in sheet.others(*used) if any(map(is_number, sheet.raw(name)))
    ]
    if extra and _repeats(sheet, "instance"):
        raise sheet.error(
            0,
            f"if '{extra[0]}' rates the senses, add --column judgment={extra[0]}; if not, remove it.",
        )
    if extra:
        warn(
            f"{sheet.path}: read '{header}' as sense labels, and did not use {listing(extra)}."
        )
    elif (
        role != "sense" and sum(map(is_number, sheet.raw(role))) > len(sheet.lines) / 2
    ):
        # Ratings with a stray word among them: reading them as such names that word.
        return ITEMS
    return LABELS


def _stated_scale(sheet: Sheet, gaps: Sequence[str] = ()) -> Scale | None:
    """The ends of the scale in a column that names its points, as `1,2,3,4` does."""
    scales = set()
    for cell in set(sheet.raw("scale")) if "scale" in sheet else ():
        points = {
            float(n)
            for n in re.findall(r"(?<!\w)-?\d+(?:\.\d+)?", cell)
            if n not in gaps
        }
        if len(points) > 1:
            scales.add((min(points), max(points)))
    if len(scales) > 1:
        raise sheet.error(
            0, f"'{sheet.header('scale')}' gives several scales. Keep one in a table."
        )
    return scales.pop() if scales else None


def _check_pilot(sheet: Sheet) -> None:
    """Warn of what an annotator may have done to the sheet."""
    if sheet.header("instance1") == "sentence1":
        warn(
            f"{sheet.path}: its hidden ids are gone, so its pairs match none in a sheet that has them."
        )
    for name in sheet.others(*_ROLES):
        if _are_numbers(sheet.raw(name)):
            warn(
                f"{sheet.path}: did not use the numbers in '{name}'. If they are another annotator's "
                f"ratings, add --column annotator=judgment,{name}."
            )


def _signed(sheet: Sheet) -> list[str]:
    """A pilot's annotators. One name stands for the whole sheet; with none, they are left empty."""
    names = (
        sheet.text("annotator", optional=True)
        if "annotator" in sheet
        else [""] * len(sheet.lines)
    )
    given = set(names) - {""}
    if len(given) > 1:
        rated = sheet.text("judgment", optional=True)
        signed = (name or not rating for name, rating in zip(names, rated, strict=True))
        sheet.require(
            signed,
            "annotator",
            "given for every rating, since the sheet has several names",
        )
        return names
    return [max(names)] * len(names)


def _ratings(sheet: Sheet, role: str, gaps: Sequence[str]) -> pd.Series:
    values = sheet.numbers(role, missing=gaps)
    undecided = [
        float(gap.replace(",", ".").replace("−", "-")) for gap in gaps if is_number(gap)
    ]
    return pd.Series(values).mask(np.isin(values, undecided))


def _labels(sheet: Sheet, role: str, gaps: Sequence[str]) -> pd.Series:
    labels = pd.Series(sheet.labels(role))
    marks = [
        label
        for label in labels.unique()
        if label.casefold() in MISSING or is_no_answer(label)
    ]
    return labels.mask(labels.isin([*marks, *map(identifier, gaps)]))

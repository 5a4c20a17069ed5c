"""One table's judgments: their kind, annotators, values and scale."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError, warn
from clusterability.data.tables.cells import (
    MISSING,
    header_key,
    identifier,
    is_no_answer,
    to_number,
)
from clusterability.data.tables.sheet import Sheet
from clusterability.data.usages.layouts import (
    groupings,
    is_named_by_sentence,
    require_one_label,
)

from .items import Companions, Items, locate
from .stacking import CANNOT_DECIDE as CANNOT_DECIDE
from .stacking import (
    NO_ANSWER,
    PAIR,
    Stacked,
    are_numbers,
    is_pilot,
    is_prose,
    numeric_others,
    rows_per_item,
)

PAIRS = "usage-pair ratings"
RATINGS = "graded sense ratings"
ITEMS = "ratings"
LABELS = "sense labels"

Scale = tuple[float, float]

_ID_HEADERS = (
    "annotator_id",
    "worker_id",
    "rater_id",
    "coder_id",
    "judge_id",
    "participant_id",
    "user_id",
)
_NAMED_POINT = re.compile(r"\d+\W*\s\W*[^\W\d]")  # as a survey writes 4 - Identical


@dataclass(frozen=True)
class Conventions:
    """What a layout implies."""

    scale: Scale = (1.0, 5.0)
    states_scale: bool = False  # otherwise the ratings must bear it out
    zero_is_undecided: bool = False
    sparse: bool = False  # annotators share few pairs
    rounds: bool = False  # a later file supersedes a lemma's ratings
    anonymous: bool = False
    pilot: bool = False


_BY_HEADER = {
    "identifier1": Conventions((1.0, 4.0), zero_is_undecided=True, sparse=True),
    "lexsubid1": Conventions(rounds=True),
}


@dataclass(frozen=True)
class Part:
    """The judgments of one table."""

    sheet: Sheet
    kind: str
    conventions: Conventions
    # Those of `items`, with the annotator and annotator_id (or ""), and the value.
    rows: pd.DataFrame
    items: Items
    described: list[
        tuple[str, ...]
    ]  # the sentences and groupings that the table itself gives
    refusal: ClusterabilityError | None


def read_part(
    table: Stacked, others: Companions, number: int, *, scaled: bool, undecided: str
) -> Part:
    """The judgments in a table. `scaled` says that the user has given a scale."""
    sheet = table.sheet
    pilot = is_pilot(sheet)
    with_sense = _rates_senses(sheet)
    items = locate(sheet, others, with_sense=with_sense, number=number)
    about = items.instances or sheet
    gaps = [undecided, *NO_ANSWER]
    if "non_label" in about:
        gaps += set(about.text("non_label", optional=True))
    if pilot:
        gaps.append("0")
        _check_pilot(sheet)

    # Stacked columns and lists are `judgment`, unless the user has named them `sense`.
    roles = ["judgment", "label"]
    if items.target == "usage" and not (table.columns or table.anonymous):
        roles = ["sense", "label", "judgment"]
    role = next((role for role in roles if role in sheet), "sense")
    if items.target == "usage":
        kind = _labels_or_ratings(table, role, items, scaled, gaps)
    elif role == "sense":
        advice = sheet.advice("judgment")
        raise sheet.error(0, f"there is no `judgment` column. Name it with {advice}.")
    else:
        kind = PAIRS if items.target == "pair" else RATINGS
    read_values = _labels if kind == LABELS else _ratings
    rows = items.rows.assign(
        value=read_values(sheet, role, gaps),
        annotator=_annotators(sheet, pilot),
        annotator_id=_annotator_ids(sheet),
    )

    conventions = _BY_HEADER.get(header_key(sheet.header("instance1")), Conventions())
    if items.instances and kind == PAIRS:
        conventions = Conventions(sparse=True)
    conventions = replace(conventions, anonymous=table.anonymous, pilot=pilot)
    scale = None if kind == LABELS else _stated_scale(about, gaps)
    if scale:
        conventions = replace(conventions, scale=scale, states_scale=True)
    described = _described(sheet, items)
    return Part(sheet, kind, conventions, rows, items, described, table.refusal)


def _described(sheet: Sheet, items: Items) -> list[tuple[str, ...]]:
    """Each usage's sentence and grouping, where the judgments stand beside them."""
    sides = {"first": "1", "second": "2"} if items.target == "pair" else {"first": ""}
    usages: list[tuple[str, ...]] = []
    for column, side in sides.items():
        # A lone `text` could as well be the annotator's comment.
        header = sheet.header(f"context{side}")
        has_sentences = header_key(header) not in ("", "text")
        if has_sentences or f"grouping{side}" in sheet:
            rows = items.rows[["lemma", "pos", column]].assign(
                sentence=sheet.peek(header) if has_sentences else "",
                grouping=groupings(sheet, f"grouping{side}"),
                table=sheet.name,
            )
            usages += map(tuple, rows.drop_duplicates().to_numpy())
    return usages


def _annotators(sheet: Sheet, pilot: bool) -> list[str] | str:
    """Each row's annotator. In a pilot, one name stands for the whole sheet."""
    if "annotator" not in sheet:
        return ""
    if not pilot:
        return sheet.ids("annotator")
    names = sheet.text("annotator", optional=True)
    if len(set(names) - {""}) <= 1:
        return max(names)
    ratings = sheet.text("judgment", optional=True)
    sheet.require(
        (name or not rating for name, rating in zip(names, ratings, strict=True)),
        "annotator",
        "given for every rating, since the sheet has several names",
    )
    return names


def _annotator_ids(sheet: Sheet) -> list[str] | str:
    """The ids that stand beside the annotators' names, unless the user has chosen."""
    names = sheet.header("annotator")
    if names and "annotator" not in sheet.stated:
        for header in (f"{names}_id", *_ID_HEADERS):
            if header in sheet and any(sheet.peek(header)):
                return sheet.ids(header)
    return ""


def _check_pilot(sheet: Sheet) -> None:
    """Warn of what an annotator may have done to the sheet."""
    if is_named_by_sentence(sheet, "1") and "instance1" not in sheet.stated:
        warn(f"{sheet.name}: its hidden ids are gone, so its sentences serve as ids.")
    for header in numeric_others(sheet):
        advice = sheet.advice("annotator", f"judgment,{header}")
        warn(
            f"{sheet.name}: did not use the numbers in '{header}'. If they are another "
            f"annotator's ratings, add {advice}."
        )


def _rates_senses(sheet: Sheet) -> bool:
    """Beside an annotator's one sense for a usage, a `score` is only a confidence."""
    if not sheet.fits(["instance", "sense", "judgment"]) or sheet.fits(PAIR):
        return False
    if "judgment" in sheet.stated or header_key(sheet.header("judgment")) == "judgment":
        return True
    has_repeats = len(rows_per_item(sheet, "instance")) < len(sheet)
    return has_repeats and "sense" not in sheet.stated


def _labels_or_ratings(
    table: Stacked, role: str, items: Items, scaled: bool, gaps: list[str]
) -> str:
    """What the judgments of single ids are. Numbers can be either, so the user says."""
    sheet = table.sheet
    header = table.columns or sheet.header(role)
    instances = items.instances
    if instances and "scale" in instances and not any(instances.raw("scale")):
        raise sheet.error(
            0, f"'{header}' holds substitutes, not judgments. `measure` reads them."
        )
    cells = [cell.strip() for cell in sheet.raw(role) if cell.strip() not in gaps]
    if table.anonymous or (role != "sense" and are_numbers(cells)):
        if scaled:
            return ITEMS
        _ratings(sheet, role, gaps)  # names a stray word
        advice = f"; for senses, {sheet.advice('sense', header)}"
        raise sheet.error(
            0,
            f"the numbers in '{header}' could be ratings or senses. For ratings, give "
            f"--scale LOW HIGH{'' if table.anonymous else advice}.",
        )
    require_one_label(sheet, role)
    if "sense" not in sheet.stated:
        _check_labels(sheet, role, header, cells)
    return LABELS


def _check_labels(sheet: Sheet, role: str, header: str, cells: list[str]) -> None:
    """Refuse what is more likely free text, or senses whose ratings stand apart."""
    option = sheet.advice("sense", header)
    as_labels = f"If they are sense labels, add {option}"
    frequency = Counter(filter(None, cells))
    # Annotators share labels, which under `sense` may be whole definitions.
    free_text = [
        cell
        for cell in cells
        if (frequency[cell] == 1 and " " in cell)
        or (role != "sense" and is_prose(cell))
    ]
    if len(free_text) > max(frequency.total() / 2, 1):
        raise sheet.error(
            0, f"'{header}' holds free text, as in {free_text[0][:40]!r}. {as_labels}."
        )
    if role != "sense" and frequency and all(map(_NAMED_POINT.match, frequency)):
        raise sheet.error(
            0,
            f"'{header}' may hold ratings, as in {max(cells)[:40]!r}. If so, keep only "
            f"their numbers. {as_labels}.",
        )
    for cell in frequency:
        labels = re.split(r"\s*[;|]\s*", cell)
        if len(labels) > 1 and any(label in frequency for label in labels):
            raise sheet.error(
                0,
                f"'{header}' lists several labels in a cell, as in {cell[:40]!r}. Give "
                f"each its own row. If that is one label, add {option}.",
            )
    # Where each annotator has a row for every sense, agreement would be perfect.
    rows = rows_per_item(sheet, "instance")
    if "instance" in sheet and 2 * sum(n > 1 for n in rows.values()) > len(rows):
        for other in numeric_others(sheet):
            raise sheet.error(
                0,
                f"if '{other}' rates the senses in '{header}', add "
                f"{sheet.advice('judgment', other)}. {as_labels}.",
            )
    if role != "judgment" and "judgment" in sheet:
        unused = sheet.header("judgment")
        warn(
            f"{sheet.name}: read '{header}' as sense labels, and did not use {unused}."
        )


def _stated_scale(sheet: Sheet, gaps: Sequence[str]) -> Scale | None:
    """The ends of the scale in a column that names its points, as `1,2,3,4` does."""
    if "scale" not in sheet:
        return None
    scales = set()
    for cell in set(sheet.peek("scale")):
        numbers = re.findall(r"(?<!\w)-?\d+(?:\.\d+)?", cell)
        points = {float(number) for number in numbers if number not in gaps}
        if len(points) > 1:
            scales.add((min(points), max(points)))
    if len(scales) > 1:
        raise sheet.error(
            0, f"'{sheet.header('scale')}' gives several scales. Keep one in a table."
        )
    return scales.pop() if scales else None


def _ratings(sheet: Sheet, role: str, gaps: Sequence[str]) -> pd.Series:
    values = sheet.numbers(role, missing=gaps)
    return pd.Series(values).mask(np.isin(values, list(map(to_number, gaps))))


def _labels(sheet: Sheet, role: str, gaps: Sequence[str]) -> pd.Series:
    labels = pd.Series(sheet.labels(role))
    is_mark = labels.str.casefold().isin(MISSING) | labels.map(is_no_answer)
    return labels.mask(is_mark | labels.isin(map(identifier, gaps)))

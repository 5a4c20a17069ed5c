"""What each row of a table of judgments is about: its lemma, and its usage or pair.

That comes from the table's own columns and its data set's `uses`, `instances` and
`senses`, and nowhere else.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

import pandas as pd

from clusterability.data.errors import count, listing, warn
from clusterability.data.lemmas import join_pos, match_lemmas, split_lemma
from clusterability.data.tables.cells import header_key, identifier
from clusterability.data.tables.folders import companions, kind_of
from clusterability.data.tables.reading import Reading
from clusterability.data.tables.sheet import NoRows, Sheet
from clusterability.data.usages.layouts import groupings, pair_ids, parts_of_speech

from .stacking import PAIR

_LAYOUTS = {
    "uses": ["instance"],
    "instances": ["instanceID", "dataIDs"],
    "senses": ["sense"],
}
_COLUMNS = ["lemma", "pos", "first", "second"]
USAGE = ["lemma", "pos", "instance", "sentence", "grouping", "table"]

Target = Literal["usage", "pair", "sense"]
Word = tuple[str, str]  # a lemma as written, and its part of speech or ""
Row = tuple[str, str, str, str]  # as in _COLUMNS
Usage = tuple[str, str, str, str]  # as in USAGE, after the word
# For an id in the judgments, its rows in `uses` under each word that has it.
Index = dict[str, dict[Word, list[Usage]]]


class Companions:
    """The other tables of the data sets that `paths` belong to, each read once."""

    def __init__(self, paths: Sequence[Path], reading: Reading) -> None:
        self._reading = reading
        self._paths_of = cache(partial(companions, paths))
        self._table = cache(self._read)

    def of(self, sheet: Sheet, kind: str) -> Sheet | None:
        path = sheet.path and self._paths_of(kind).get(sheet.path)
        return self._table(path, kind) if path else None

    def _read(self, path: Path, kind: str) -> Sheet | None:
        try:
            return self._reading.open(path).table(_LAYOUTS[kind])
        except NoRows:  # the DURel tool also exports tables that are not in use
            return None


@dataclass(frozen=True)
class Items:
    target: Target
    # lemma, pos, first (a usage), second (a usage, a sense or ""), and whether known
    rows: pd.DataFrame
    usages: Sequence[tuple[str, ...]] = ()  # what `uses` lists for these lemmas
    instances: Sheet | None = None


def locate(
    sheet: Sheet, others: Companions, *, with_sense: bool = False, number: int = 0
) -> Items:
    """The item of every row. `with_sense` says that `sense` is part of it.

    With no ids, each line is an item, which the table's `number` keeps from others.
    """
    paired = sheet.fits(PAIR)
    by_instance = header_key(sheet.header("instance")) == "instanceid"
    by_instance = by_instance and not paired and not with_sense
    instances = others.of(sheet, "instances") if by_instance else None
    # A table that is complete in itself ignores a `uses` table that lies beside it.
    in_data_set = sheet.path is not None and kind_of(sheet.path) == "judgments"
    uses = None
    if instances or in_data_set or "lemma" not in sheet:
        uses = others.of(sheet, "uses") if paired or "instance" in sheet else None
    if "lemma" not in sheet and (uses is None or "lemma" not in uses):
        raise sheet.error(
            0,
            "nothing says which lemma this is. Add a `lemma` column, here or in a "
            f"`uses` table beside this one, or give {sheet.advice('lemma')}.",
        )

    second = [""] * len(sheet)
    if instances:
        first, second = _data_ids(sheet, instances, uses)
    elif paired:
        first = pair_ids(sheet, "1")
        second = pair_ids(sheet, "2")
        _refuse_merged_tenths(sheet, first, second)
    elif "instance" in sheet:
        first = sheet.ids("instance")
        second = sheet.ids("sense") if with_sense else second
    else:
        first = [f"{number}:{line}" for line in sheet.lines]
    target: Target = "sense" if with_sense else "pair" if any(second) else "usage"
    lemmas = sheet.text("lemma") if "lemma" in sheet else [""] * len(sheet)
    given = list(
        zip(lemmas, parts_of_speech(sheet, lemmas), first, second, strict=True)
    )
    if uses is None:
        return Items(target, pd.DataFrame(given, columns=_COLUMNS).assign(known=True))

    index = _index(uses, given)
    one_side_unknown = any(map(index.keys().isdisjoint, (first, second)))
    if target == "pair" and (instances or one_side_unknown):
        table = others.of(sheet, "senses")
        senses = set(table.ids("sense")) if table else set()
        # A usage that is paired with a sense, in either order, is a sense rating.
        if index.keys().isdisjoint(first) and not senses.isdisjoint(first):
            given = [(lemma, pos, usage, sense) for lemma, pos, sense, usage in given]
            second = first
        some_senses = instances or not senses.isdisjoint(second)
        no_usages = index.keys().isdisjoint(second)
        if senses.issuperset(second) or (some_senses and no_usages):
            target = "sense"
    if target == "pair":
        _join_compared_words(index, given)
    rows, usages = _look_up(sheet, given, index, target)
    unknown = rows.index[~rows["known"]]
    if len(unknown):
        judgments = count(len(unknown), "judgment")
        problem = f"{judgments} name ids that match no usage in {uses.name}."
        if by_instance and not instances:
            problem += " Its `instances` table is missing."
        if len(unknown) == len(rows):
            raise sheet.error(0, problem)
        warn(f"{sheet.where(unknown[0])}: {problem} They are left out.")
    return Items(target, rows, usages, instances)


def _refuse_merged_tenths(sheet: Sheet, first: list[str], second: list[str]) -> None:
    """A spreadsheet turns 1.10 into 1.1, which is then paired with itself."""
    ids = {*first, *second}
    for row, name in enumerate(first):
        is_suspect = name == second[row] and re.fullmatch(r"\d+[.,]1", name)
        if is_suspect and f"{name[:-1]}9" in ids and f"{name}0" not in ids:
            raise sheet.error(
                row,
                f"{name} is paired with itself, so a spreadsheet may have merged it "
                f"with {name}0. Type the ids as text, or write ids such as 1_10.",
            )


def _data_ids(
    sheet: Sheet, instances: Sheet, uses: Sheet | None
) -> tuple[list[str], list[str]]:
    """The one or two ids that each instance stands for, or that replace its own."""
    if uses is None:
        raise sheet.error(
            0, f"the `uses` table, which {instances.name} refers to, is missing."
        )
    usages = set(uses.ids("instance"))
    names = instances.ids("instanceID")
    entries = set(zip(names, instances.text("dataIDs"), strict=True))
    data_ids = dict(entries)
    if len(data_ids) < len(entries):
        instances.require_unique(names, names, "the instance")
    given = sheet.text("instance")
    parts = {}
    for name in dict.fromkeys(given):
        usage, rest = _split(data_ids.get(identifier(name), name), usages)
        if usage and rest not in usages and _split(rest, usages)[0]:
            raise sheet.error(
                given.index(name),
                f"'{name}' stands for more than two usages. Pairs are read.",
            )
        parts[name] = usage, rest
    return [parts[name][0] for name in given], [parts[name][1] for name in given]


def _split(ids: str, usages: Collection[str]) -> tuple[str, str]:
    """The usage at either end of a list of ids, and the rest. An id may hold commas."""
    pieces = [piece.strip() for piece in ids.split(",")]
    for size in range(1, len(pieces) + 1):
        for usage, rest in (
            (pieces[:size], pieces[size:]),
            (pieces[-size:], pieces[:-size]),
        ):
            name = identifier(",".join(usage))
            if name in usages:
                return name, identifier(rest[0]) if len(rest) == 1 else ",".join(rest)
    return "", ""


def _index(uses: Sheet, given: list[Row]) -> Index:
    """The usages that each id can mean. The DURel tool goes by ids of its own."""
    ids = names = uses.ids("instance")
    if "identifier_system" in uses:
        system = list(map(identifier, uses.words("identifier_system")))
        wanted = {name for row in given for name in row[2:]}
        if len(wanted.intersection(system)) > len(wanted.intersection(ids)):
            names = system
    blank = [""] * len(uses)
    lemmas = uses.text("lemma") if "lemma" in uses else blank
    tags = parts_of_speech(uses, lemmas)
    sentences = uses.peek("context") if "context" in uses else blank
    groups = groupings(uses, "grouping")
    index: Index = {}
    judged_as = {} if "lemma" in uses else _words_as_judged(names, given)
    for row, name in enumerate(names):
        usage = ids[row], sentences[row], groups[row], uses.name
        for word in judged_as.get(name, [(lemmas[row], tags[row])]):
            index.setdefault(name, {}).setdefault(word, []).append(usage)
    return index


def _words_as_judged(names: list[str], given: list[Row]) -> dict[str, set[Word]]:
    """For each id, the judgments' only word, or else those that it is judged under."""
    words = {row[:2] for row in given}
    judged_as = {name: set(words if len(words) == 1 else ()) for name in names}
    for row in given:
        for name in judged_as.keys() & row[2:]:
            judged_as[name].add(row[:2])
    return judged_as


def _join_compared_words(index: Index, given: list[Row]) -> None:
    """Usages that are rated against each other are of one lemma.

    Where `uses` gives them another case or part of speech, its commonest one holds.
    """
    frequency = Counter(word for words in index.values() for word in words)
    if len({lemma.lower() for lemma, _ in frequency}) == len(frequency):
        return
    joined = set()
    for _, _, first, second in set(given):
        ones = index.get(first, {})
        others = index.get(second, {})
        if ones.keys().isdisjoint(others):
            spellings = {lemma.lower() for lemma, _ in ones}
            joined |= spellings & {lemma.lower() for lemma, _ in others}
    commonest: dict[str, Word] = {}
    for word in sorted(frequency, key=lambda word: (-frequency[word], word)):
        commonest.setdefault(word[0].lower(), word)
    for words in index.values():
        for word in list(words):
            if word[0].lower() in joined:
                usages = words.pop(word)
                words.setdefault(commonest[word[0].lower()], []).extend(usages)


def _look_up(
    sheet: Sheet, given: list[Row], index: Index, target: Target
) -> tuple[pd.DataFrame, Sequence[tuple[str, ...]]]:
    """Each row as `uses` has it, and all its usages of those rows' lemmas."""
    words_of = defaultdict(set)
    for words in index.values():
        for word in words:
            words_of[word[0]].add(word)
    matches = match_lemmas({row[0] for row in given} - {""}, words_of)
    # Ids need be unique only within a lemma, so a row's own lemma narrows the search.
    scopes = {}
    if any(matches.values()):
        for lemma in matches:
            scopes[lemma] = [word for name in matches[lemma] for word in words_of[name]]
    located, lemmas, overruled = {}, {}, set()
    for row in dict.fromkeys(given):
        lemma, pos, first, second = row
        ones = index.get(first, {})
        others = index.get(second, {}) if target == "pair" else ones
        scope = scopes.get(lemma, ones)
        homes = [word for word in scope if word in ones and word in others]
        if len(homes) > 1:
            homes = [word for word in homes if word[1] == pos] or homes
        if len(homes) > 1:
            names = sorted(join_pos(*zip(*homes, strict=True)))
            raise sheet.error(
                given.index(row),
                f"the usage '{first}' could belong to {listing(names)}. Add a `lemma` "
                "column that names one of them.",
            )
        if not homes or (target != "usage" and not second):
            continue
        (home,) = homes
        name, tag = home
        lemmas[home] = name, tag or pos
        if lemma and not scopes:
            # Every lemma may have a usage 1, so a number does not show whose it is.
            if first.isdigit():
                raise sheet.error(
                    given.index(row),
                    f"its lemma is {lemma}, but `uses` has {name}. Use one name.",
                )
            overruled.add(f"{name} for {lemma}")
        elif lemma != name and split_lemma(lemma)[1] and not split_lemma(name)[1]:
            lemmas[home] = lemma, pos  # post.n says more than post
        if target == "pair":
            second = others[home][0][0]
        located[row] = (*lemmas[home], ones[home][0][0], second, True)
    if overruled:
        warn(
            f"{sheet.name}: took the lemmas of the `uses` table, which has "
            f"{listing(sorted(overruled), 3)}."
        )
    rows = [located.get(row) or (*row, False) for row in given]
    listed = [
        (*lemmas[word], *usage)
        for words in index.values()
        for word, usages in words.items()
        if word in lemmas
        for usage in usages
    ]
    return pd.DataFrame(rows, columns=[*_COLUMNS, "known"]), listed

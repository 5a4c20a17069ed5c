"""Lemmas, usages and annotators across tables: what the files keep apart stays so."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.files import unpacked
from clusterability.data.lemmas import join_pos, warn_of_twins
from clusterability.data.tables.cells import clean
from clusterability.data.tables.sheet import Sheet
from clusterability.data.usages.layouts import is_named_by_sentence

from .items import USAGE
from .layouts import Part

_ID = ["lemma", "instance"]
_BY_SENTENCES = "--column instance1=sentence1 --column instance2=sentence2"


def names_after_files(sheets: Sequence[Sheet]) -> list[str]:
    """For each table, its file's stem; or its path, where two files share a stem."""
    paths = [sheet.path or Path(f"frame{n}") for n, sheet in enumerate(sheets, 1)]
    stems = pd.Series([unpacked(path).stem for path in paths])
    is_shared = stems.str.casefold().duplicated(keep=False)
    return list(stems.mask(is_shared, pd.Series(map(Path.as_posix, paths))))


def gather(parts: Sequence[Part], source: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All tables' judgments, and what they say of usages, under whole lemmas."""
    tables = [part.rows.assign(part=number) for number, part in enumerate(parts)]
    rows = pd.concat(tables).rename_axis("row").reset_index()
    warn_of_twins(rows.loc[rows["known"], "lemma"].unique(), source)
    listed = [usage for part in parts for usage in part.items.usages]
    described = [usage for part in parts for usage in part.described]
    usages = pd.DataFrame([*listed, *described], columns=USAGE, dtype=str)
    usages["listed"] = usages.index < len(listed)
    words = pd.concat([rows, usages], join="inner")
    lemmas = join_pos(words["lemma"].tolist(), words["pos"].tolist())
    rows["lemma"] = lemmas[: len(rows)]
    usages["lemma"] = lemmas[len(rows) :]
    pilots = [part.sheet for part in parts if part.conventions.pilot]
    by_sentence = [sheet.name for sheet in pilots if is_named_by_sentence(sheet, "1")]
    if 0 < len(by_sentence) < len(pilots):
        raise ClusterabilityError(
            f"{listing(by_sentence, 3)}: its ids are gone, so its pairs would match "
            f"none in the other sheets. To match them by sentence, add {_BY_SENTENCES}."
        )
    _require_one_sentence(usages, rows, parts[0].sheet)
    return rows, usages


def _letters(sentence: str) -> str:
    """What stays the same when a sentence is marked, retyped or saved again."""
    return re.sub(r"</?\w+>|[\W_]", "", clean(sentence).casefold())


def _conflicts(usages: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows of usages that have several values in this column."""
    given = usages[usages[column] != ""].drop_duplicates([*_ID, column])
    return given[given.duplicated(_ID, keep=False)].sort_values(_ID)


def _require_one_sentence(
    usages: pd.DataFrame, rows: pd.DataFrame, sheet: Sheet
) -> None:
    """Refuse an id that is judged and has two sentences."""
    suspects = _conflicts(usages[usages.duplicated(_ID, keep=False)], "sentence")
    judged = {*rows["first"].unique(), *rows["second"].unique()}
    suspects = suspects[suspects["instance"].isin(judged)]
    suspects = suspects.assign(letters=suspects["sentence"].map(_letters))
    conflicts = _conflicts(suspects, "letters")
    if conflicts.empty:
        return
    first, second = conflicts.head(2).itertuples()
    advice = "give them different ids"
    for sides in (("1", "2"), ("",)):
        if sheet.fits([f"context{side}" for side in sides]) and not first.listed:
            options = [
                f"--column instance{side}={sheet.header(f'context{side}')}"
                for side in sides
            ]
            advice += f", or tell them apart by sentence with {' '.join(options)}"
    raise ClusterabilityError(
        f"The usage {first.instance} of {first.lemma} has two sentences: "
        f"{first.sentence!r:.80} in {first.table}, and {second.sentence!r:.80} in "
        f"{second.table}. If they are one usage, write it one way. If not, {advice}."
    )


def usage_table(judged: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """The usages that are judged, or are `listed` under a lemma that is."""
    conflicts = _conflicts(described, "grouping").drop_duplicates(_ID)
    if len(conflicts):
        names = listing(conflicts["lemma"] + " " + conflicts["instance"], 3)
        warn(f"Usages with several groupings are put in none: {names}.")
    grouped = described.loc[described["grouping"] != "", [*_ID, "grouping"]]
    grouped = grouped.drop_duplicates().drop_duplicates(_ID, keep=False)

    rated = judged["value"].notna()
    rows = judged[["lemma"]].assign(rated=rated, undecided=~rated)
    sides = [rows.assign(instance=judged[side]) for side in ("first", "second")]
    listed = described["listed"] & described["lemma"].isin(judged["lemma"].unique())
    sides.append(described.loc[listed, _ID].assign(rated=False, undecided=False))
    usages = pd.concat(sides).groupby(_ID, as_index=False).sum()
    return usages.merge(grouped, how="left").fillna({"grouping": ""})

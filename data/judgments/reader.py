"""Raw judgments, from every supported layout, as one table."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.data.errors import (
    ClusterabilityError,
    count,
    listing,
    note,
    quietly,
    warn,
)
from clusterability.data.files import AnyPath, unpacked
from clusterability.data.lemmas import unify_lemmas
from clusterability.data.runs import as_path
from clusterability.data.tables.cells import header_key
from clusterability.data.tables.folders import judgment_tables, require_one_data_set
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import NoRows, read_sheet

from .items import Companions, locate
from .layouts import (
    LABELS,
    PAIRS,
    RATINGS,
    Conventions,
    Part,
    Scale,
    open_table,
    read_part,
)
from .rules import ITEM, apply_rules, check_scale, drop, merge_labels, merge_ratings


class OneAnnotator(ClusterabilityError):
    """The file is sound, but no gold standard can be derived from it."""


@dataclass(frozen=True)
class PairRatings:
    """Rated pairs of usages, by the usages' ids."""

    table: (
        pd.DataFrame
    )  # lemma, first, second, annotator, value: the median of that annotator's repeats
    scale: Scale
    usages: (
        pd.DataFrame
    )  # lemma, instance, and how many of its judgments are `rated` and `undecided`
    uses_files: tuple[Path, ...]


@dataclass(frozen=True)
class Judgments:
    """One row of `table` per `lemma`, `item` and `annotator`, with a `value`: a rating or a set of senses.

    The item is the usage `first`, with the usage or sense `second` if it has one.
    """

    kind: str
    table: pd.DataFrame
    scale: Scale | None
    sparse: bool  # a Word Usage Graph, where annotators share few pairs
    counts: dict[str, int]  # judgments read, and those left out or merged, by reason
    anonymous: bool = False  # `annotator` only numbers each item's ratings
    pilot: bool = False  # from the sheets that `pilot` writes
    pairs: PairRatings | None = None


def read_judgments(
    *paths: AnyPath,
    scale: Sequence[float] | None = None,
    cannot_decide: str | float | None = None,
    encoding: str = "utf-8",
    columns: Columns | None = None,
    min_annotators: int = 2,
) -> Judgments:
    """Read usage-pair ratings, graded sense ratings or sense labels from tables or folders.

    - `scale`: (lowest, highest). By default the files' own, else 1 to 4 for Word Usage Graphs, else 1 to 5.
    - `cannot_decide`: the value that is no judgment. By default 0 in pilots, and in Word Usage Graphs whose
      scale lacks it.
    - `columns`: the header of a role. `annotator` may list a column for each, as "Ann,Bo".
    - `min_annotators`: fewer are refused, except in the sheets of a pilot.

    Returns what `analysis.derive_gold`, `reliability` and `plan` take. Its `table` has a row per `lemma`,
    `item` and `annotator`, with the `value`, and its `counts` say what was left out, and why.
    docs/judgments.md has the layouts and the rules for `avg` rows, copies, repeats and rounds.
    """
    if not paths:
        raise ClusterabilityError("Name at least one table or folder of judgments.")
    source = listing(paths, 3)
    if scale is not None and not (
        len(scale) == 2 and -np.inf < scale[0] < scale[1] < np.inf
    ):
        raise ClusterabilityError(
            f"The scale is {list(scale)}. Give its lowest and then its highest rating."
        )
    given = None if scale is None else (float(scale[0]), float(scale[1]))
    undecided = "" if cannot_decide is None else str(cannot_decide).strip()
    parts = [
        part
        for path in map(as_path, paths)
        for part in _parts(
            path, given, undecided, encoding, columns, one_is_enough=min_annotators < 2
        )
    ]
    kind, conventions = _common(parts, given, source)
    ends = given or conventions.scale or (1.0, 5.0)

    read = pd.concat(
        [part.rows.assign(part=index) for index, part in enumerate(parts)],
        ignore_index=True,
    )
    spelling = unify_lemmas(read["lemma"].unique())
    read["lemma"] = read["lemma"].map(spelling)
    if conventions.pilot:
        read["annotator"] = read["annotator"].mask(
            read["annotator"] == "", _named_after_files(read["path"])
        )
    if (
        conventions.zero_is_undecided
        and cannot_decide is None
        and not ends[0] <= 0 <= ends[1]
    ):
        if read["value"].min() == 0 and 0 < read["value"].max() < ends[1]:
            warn(
                f"{source}: took 0 for 'cannot decide', but no rating reaches {ends[1]:g}. If the scale "
                "starts at 0, give --scale LOW HIGH."
            )
        read["value"] = read["value"].mask(read["value"] == 0)
    counts = Counter({"judgments read": len(read)})
    judged = apply_rules(read, kind, conventions, counts)
    rows = drop(judged, judged["value"].isna(), "empty or 'cannot decide'", counts)
    if rows.empty:
        raise ClusterabilityError(
            f"{source}: no judgment is left ({_summary(counts)})."
        )
    if conventions.anonymous:
        rows = rows.assign(annotator=(rows.groupby(ITEM).cumcount() + 1).astype(str))

    if (
        kind == RATINGS
        and not given
        and (set(rows["value"]) == {0, 1} or ends == (0, 1))
    ):
        kind = LABELS
        check_scale(rows, (0, 1))
        rows = drop(rows, ~rows["value"].isin([1]), "senses not chosen", counts)
        rows = rows.assign(value=rows["second"], second="")
    pairs = None
    if kind == LABELS:
        table = merge_labels(rows, counts)
    else:
        check_scale(rows, ends)
        # On an unstated 1 to 4 scale, every 4 would pass for a mid-range rating.
        if not given and not conventions.scale and rows["value"].max() < ends[1]:
            raise ClusterabilityError(
                f"{source}: no rating is above {rows['value'].max():g}, so the scale may not be 1 to 5. "
                "State it with --scale LOW HIGH (`scale` in a study file)."
            )
        medians, table = merge_ratings(rows, counts)
        if kind == PAIRS:
            uses = tuple(
                dict.fromkeys(part.items.uses for part in parts if part.items.uses)
            )
            listed = [
                (spelling[lemma], usage)
                for part in parts
                for lemma, usage in part.items.usages
            ]
            pairs = PairRatings(medians, ends, _usages(judged, listed), uses)
    judgments = Judgments(
        kind,
        table.assign(item=table.groupby(ITEM).ngroup())[
            ["lemma", "item", "annotator", "value", *ITEM[1:]]
        ],
        None if kind == LABELS else ends,
        conventions.sparse and kind != LABELS,
        dict(+counts),
        conventions.anonymous,
        conventions.pilot,
        pairs,
    )
    _review(judgments, set(read["lemma"]) - {""}, source, min_annotators)
    return judgments


def holds_pair_ratings(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> bool:
    """Whether a table, or a folder's first table of judgments, is about pairs of usages."""
    layouts = ["instance1", "instance2"], ["instanceID"]
    with quietly(), suppress(ClusterabilityError):
        for table in judgment_tables(as_path(path)):
            with suppress(NoRows):
                sheet = read_sheet(table, *layouts, encoding=encoding, columns=columns)
                if sheet.fits(layouts[0]):
                    return "distance" not in sheet and (
                        "similarity" not in sheet or "annotator" in sheet
                    )
                return (
                    locate(sheet, Companions([table], encoding, columns)).target
                    == "pair"
                )
    return False


def _parts(
    path: Path,
    scale: Scale | None,
    undecided: str,
    encoding: str,
    columns: Columns | None,
    *,
    one_is_enough: bool,
) -> list[Part]:
    tables = judgment_tables(path)
    others, parts, empty = Companions(tables, encoding, columns), {}, []
    for table in tables:
        try:
            sheet = open_table(table, encoding, columns, one_is_enough=one_is_enough)
        except NoRows:
            empty.append(table)
            if empty == tables:
                raise
        else:
            parts[table] = read_part(
                sheet, others, scale_given=bool(scale), undecided=undecided
            )
    if empty:
        warn(
            f"Skipped {count(len(empty), 'table')} with no judgments: {listing(empty, 3)}."
        )
    homes = [
        (lemma, table)
        for table, part in parts.items()
        for lemma in set(part.rows["lemma"]) - {""}
    ]
    require_one_data_set(path, sorted(homes))
    return list(parts.values())


def _common(
    parts: Sequence[Part], scale: Scale | None, source: str
) -> tuple[str, Conventions]:
    """The one kind, and the conventions, of all tables."""
    if (
        len(
            {
                (part.kind, part.conventions.sparse, part.conventions.anonymous)
                for part in parts
            }
        )
        != 1
    ):
        raise ClusterabilityError(
            f"{source}: expected one kind of judgments. Derive each gold table apart."
        )
    if parts[0].kind == LABELS and scale:
        raise ClusterabilityError(
            f"{source}: holds sense labels, which have no scale. Ratings are numbers in a `judgment` column."
        )
    scales = {part.conventions.scale or (1, 5) for part in parts}
    if len(scales) > 1 and not scale:
        shown = listing(f"{low:g} to {high:g}" for low, high in sorted(scales))
        raise ClusterabilityError(
            f"{source}: the tables differ in scale ({shown}). Derive each apart, or give --scale LOW HIGH."
        )
    conventions = replace(
        parts[0].conventions, pilot=any(part.conventions.pilot for part in parts)
    )
    if scale and any(
        part.conventions.pilot and part.conventions.scale != scale for part in parts
    ):
        warn(
            f"{source}: the scale {scale[0]:g} to {scale[1]:g} is not the one that the sheet explains."
        )
    return parts[0].kind, conventions


def _named_after_files(paths: pd.Series) -> pd.Series:
    """Each file's name without its extension, and with its folder where two files share a name."""
    files = {path: unpacked(path).with_suffix("") for path in paths.unique()}
    namesakes = Counter(
        header_key(file.name) for file in {file.resolve() for file in files.values()}
    )
    return paths.map(
        {
            p: f.name if namesakes[header_key(f.name)] < 2 else str(f)
            for p, f in files.items()
        }
    )


def _usages(judged: pd.DataFrame, listed: Sequence[tuple[str, str]]) -> pd.DataFrame:
    rows = judged.assign(
        rated=judged["value"].notna(), undecided=judged["value"].isna()
    )
    sides = [
        rows[["lemma", side, "rated", "undecided"]].rename(columns={side: "instance"})
        for side in ITEM[1:]
    ]
    if listed:
        sides.append(
            pd.DataFrame(listed, columns=["lemma", "instance"]).assign(
                rated=False, undecided=False
            )
        )
    return pd.concat(sides).groupby(["lemma", "instance"]).sum().reset_index()


def _review(
    judgments: Judgments, lemmas: set[str], source: str, min_annotators: int
) -> None:
    """Check the annotators, and say what was read."""
    table, summary = judgments.table, _summary(judgments.counts)
    names = sorted(table["annotator"].unique())
    if not names:
        raise ClusterabilityError(f"{source}: no judgment is left ({summary}).")
    if len(names) < min_annotators and not judgments.pilot:
        found = (
            "only one annotator" if len(names) == 1 else f"only {len(names)} annotators"
        )
        raise OneAnnotator(
            f"{source}: has {found} ({summary}). Agreement takes at least two."
        )
    spellings = Counter(map(header_key, names))
    twins = [name for name in names if spellings[header_key(name)] > 1]
    if twins:
        raise ClusterabilityError(
            f"{source}: the annotators {listing(twins)} differ only in case or spacing. Spell each one way."
        )
    alone = sorted(
        set(names)
        - set(table["annotator"][table.duplicated("item", keep=False)].unique())
    )
    if alone and min_annotators > 1 and not judgments.pilot:
        warn(
            f"{source}: no other annotator judged the items of {listing(alone)}. Do the ids match?"
        )
    lost = sorted(lemmas - set(table["lemma"].unique()))
    if lost:
        warn(f"{source}: no judgment is left for {listing(lost)}.")
    scale = " from {:g} to {:g}".format(*judgments.scale) if judgments.scale else ""
    who = (
        "unnamed annotators"
        if judgments.anonymous
        else f"{count(len(names), 'annotator')} ({listing(names)})"
    )
    note(f"{source}: {judgments.kind}{scale} by {who}; {summary}.")


def _summary(counts: dict[str, int]) -> str:
    return "; ".join(
        f"{number:,} {reason}" for reason, number in counts.items() if number
    )

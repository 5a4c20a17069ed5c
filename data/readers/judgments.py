"""Raw judgments, from every supported layout, as one table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.io.cells import clean, header_key, identifier, is_number
from clusterability.data.io.files import AnyPath
from clusterability.data.io.sheet import SUFFIXES, Sheet, read_sheet
from clusterability.data.lemmas import unify_lemmas

from .folders import lemma_folders, part, read_part

PAIRS, RATINGS, LABELS = "usage-pair ratings", "graded sense ratings", "sense labels"

_USIM = ["lexsub_id1", "lexsub_id2", "user_id", "judgment", "lemma"]
_WUG = ["identifier1", "identifier2", "annotator", "judgment"]
_WSSIM = ["instanceID", "annotator", "label"]
_PAIRS = ["instance1", "instance2", "annotator", "judgment", "lemma"]
_RATINGS = ["instance", "sense", "annotator", "judgment", "lemma"]
_LABELS = [["instance", "annotator", name, "lemma"] for name in ("sense", "label", "judgment")]
_LAYOUTS = [_PAIRS, _USIM, _WUG, _RATINGS, *_LABELS, _WSSIM]
_KEYS = ["lemma", "first", "second", "annotator"]


class OneAnnotator(ClusterabilityError):
    """The file is sound, but no gold standard can be derived from it."""


@dataclass(frozen=True)
class Judgments:
    """One row of `table` per `lemma`, `item` and `annotator`, with a `value`: a rating or a set of senses."""

    kind: str
    table: pd.DataFrame
    scale: tuple[float, float] | None
    sparse: bool  # a Word Usage Graph, where annotators share few pairs
    counts: dict[str, int]  # judgments read, and those left out or merged, by reason


@dataclass(frozen=True)
class PairRatings:
    """Rated pairs of usages, by the usages' ids."""

    table: pd.DataFrame  # lemma, first, second, annotator, value: the median of that annotator's repeats
    scale: tuple[float, float]
    usages: pd.DataFrame  # lemma, instance, and how many of its judgments are `rated` and `undecided`
    uses_files: tuple[Path, ...]


@dataclass(frozen=True)
class _Cleaned:
    kind: str
    rows: pd.DataFrame
    read: pd.DataFrame
    ends: tuple[float, float] | None
    sparse: bool
    counts: Counter[str]
    uses: dict[Path, pd.DataFrame]


@dataclass(frozen=True)
class _Part:
    kind: str
    layout: list[str]
    rows: pd.DataFrame  # the keys, value, and where each row stands
    uses: dict[Path, pd.DataFrame]


def read_judgments(
    *paths: AnyPath,
    scale: Sequence[float] | None = None,
    cannot_decide: str | float | None = None,
    encoding: str = "utf-8",
) -> Judgments:
    """Read usage-pair ratings, graded sense ratings or sense labels from tables or per-lemma folders.

    `scale` is (lowest, highest): by default 1 to 4 for Word Usage Graphs, else 1 to 5. `cannot_decide` is
    the value that is no judgment: by default 0 in Word Usage Graphs whose scale lacks it, else none.
    docs/judgments.md has the layouts and the rules for `avg` rows, repeats, reversed pairs and rounds.
    """
    source, found = listing(paths, 3), _cleaned(paths, scale, cannot_decide, encoding)
    kind, ends, counts = found.kind, found.ends, found.counts
    table = _merge_ratings(found.rows, counts) if ends else _merge_labels(found.rows, counts)
    annotators = _annotators(table, source, counts)
    if lost := sorted(set(found.read["lemma"]) - set(table["lemma"])):
        warn(f"{source}: no judgment is left for {listing(lost)}.")
    kind_and_scale = kind + (" from {:g} to {:g}".format(*ends) if ends else "")
    note(
        f"{source}: {kind_and_scale} by {len(annotators)} annotators ({listing(annotators)}); "
        f"{_summary(counts)}."
    )
    return Judgments(kind, table, ends, found.sparse, dict(+counts))


def read_pair_ratings(
    *paths: AnyPath,
    scale: Sequence[float] | None = None,
    cannot_decide: str | float | None = None,
    encoding: str = "utf-8",
) -> PairRatings:
    """Read usage-pair ratings as `read_judgments` does, from one annotator or more, keeping the ids."""
    source, found = listing(paths, 3), _cleaned(paths, scale, cannot_decide, encoding)
    if found.kind != PAIRS or found.ends is None:
        raise ClusterabilityError(f"{source}: holds {found.kind}, not {PAIRS}.")
    table = found.rows.groupby(_KEYS)["value"].median().reset_index()
    ends = found.read[found.read["known"]].assign(rated=lambda rows: rows.index.isin(found.rows.index))
    ends = ends.assign(undecided=~ends["rated"] & (ends["first"] != ends["second"]))
    ends = ends.melt(["lemma", "rated", "undecided"], ["first", "second"], value_name="instance")
    listed = [each.assign(rated=False, undecided=False) for each in found.uses.values()]
    usages = pd.concat([ends, *listed]).groupby(["lemma", "instance"])[["rated", "undecided"]].sum()
    note(f"{source}: {_summary(found.counts)}.")
    return PairRatings(table, found.ends, usages.reset_index(), tuple(found.uses))


def _cleaned(
    paths: Sequence[AnyPath], scale: Sequence[float] | None, cannot_decide: str | float | None, encoding: str
) -> _Cleaned:
    source = listing(paths, 3)
    if scale is not None and not (len(scale) == 2 and -np.inf < scale[0] < scale[1] < np.inf):
        raise ClusterabilityError(f"The scale is {list(scale)}. Give its lowest and then its highest rating.")
    undecided = "" if cannot_decide is None else str(cannot_decide).strip()
    counts: Counter[str] = Counter()
    parts = [
        _read(*found, undecided, encoding, counts) for p in paths for found in _sheets(Path(p), encoding)
    ]
    if len({(each.kind, each.layout == _WUG) for each in parts}) != 1:
        raise ClusterabilityError(f"{source}: expected one kind of judgments. Derive each gold table apart.")
    kind, layout = parts[0].kind, parts[0].layout
    rows = pd.concat([each.rows.assign(part=index) for index, each in enumerate(parts)], ignore_index=True)
    rows["lemma"] = rows["lemma"].map(unify_lemmas(rows["lemma"].unique()))
    read = rows

    def drop(unwanted: pd.Series, reason: str) -> None:
        nonlocal rows
        counts[reason] += int(unwanted.sum())
        rows = rows[~unwanted]

    drop(~rows["known"], "whose ids match no usage")
    drop(rows["value"].isna(), "empty or 'cannot decide'")
    if layout == _WUG and cannot_decide is None and not (scale and scale[0] <= 0 <= scale[1]):
        drop(rows["value"] == 0, "empty or 'cannot decide'")
    if layout == _USIM:
        size = rows.groupby(["lemma", "part"])["annotator"].transform("nunique") * len(parts) + rows["part"]
        drop(size < size.groupby(rows["lemma"]).transform("max"), "from a superseded round")
    if kind == PAIRS:
        drop(rows["first"] == rows["second"], "of a usage with itself")
        flipped = rows["first"] > rows["second"]
        first, second = (
            rows["first"].mask(flipped, rows["second"]),
            rows["second"].mask(flipped, rows["first"]),
        )
        rows = rows.assign(first=first, second=second)
        counts["reversed pairs put in order"] = int(flipped.sum())
    if rows.empty:
        raise ClusterabilityError(f"{source}: no judgment is left ({_summary(counts)}).")
    if kind == RATINGS and scale is None and set(rows["value"]) == {0, 1}:
        kind = LABELS
        drop(rows["value"] == 0, "senses not chosen")
        rows = rows.assign(value=rows["second"], second="")
    if kind == LABELS and scale:
        raise ClusterabilityError(
            f"{source}: holds sense labels, which have no scale. Ratings need a `judgment` column, and "
            "`sense`, or `instance1` and `instance2`."
        )
    low, high = scale or (1, 4 if layout == _WUG else 5)
    ends = None if kind == LABELS else (float(low), float(high))
    if ends:
        _check_scale(rows, ends, stated=scale is not None or layout in (_WUG, _USIM, _WSSIM), source=source)
    uses = {path: ids for each in parts for path, ids in each.uses.items()}
    return _Cleaned(kind, rows, read, ends, layout == _WUG, counts, uses)


def _annotators(table: pd.DataFrame, source: str, counts: Counter[str]) -> list[str]:
    names = sorted(table["annotator"].unique())
    if len(names) < 2:
        raise OneAnnotator(
            f"{source}: has only one annotator ({_summary(counts)}). Agreement takes at least two."
        )
    spellings = Counter(map(header_key, names))
    if twins := [name for name in names if spellings[header_key(name)] > 1]:
        raise ClusterabilityError(
            f"{source}: the annotators {listing(twins)} differ only in case or spacing. Spell each one way."
        )
    if alone := sorted(set(names) - set(table["annotator"][table.duplicated("item", keep=False)])):
        warn(f"{source}: no other annotator judged the items of {listing(alone)}. Do the ids match?")
    return names


def _summary(counts: Counter[str]) -> str:
    return "; ".join(f"{number:,} {reason}" for reason, number in counts.items() if number)


def _sheets(path: Path, encoding: str) -> list[tuple[Sheet, Path | None]]:
    """Each table of judgments, with its lemma's folder if it has one."""
    if not path.is_dir():
        sheet = read_sheet(path, *_LAYOUTS, encoding=encoding)
        return [
            (sheet, path.absolute().parent if path.stem == "judgments" and "lemma" not in sheet else None)
        ]
    files = [file for file in sorted(path.glob("[!.~]*")) if file.suffix.lower() in SUFFIXES]
    if files and not any(path.rglob("judgments.*")):
        return [(read_sheet(file, *_LAYOUTS, encoding=encoding), None) for file in files]
    return [
        (read_part(f, "judgments", *_LAYOUTS, encoding=encoding), f) for f in lemma_folders(path, "judgments")
    ]


def _read(sheet: Sheet, folder: Path | None, undecided: str, encoding: str, counts: Counter[str]) -> _Part:
    layout = next(names for names in _LAYOUTS if all(name in sheet for name in names))
    size = len(sheet.lines)
    counts["judgments read"] += size
    if "lemma" not in sheet and folder is None:
        raise sheet.error(
            0, "there is no `lemma` column. Add one, or keep each lemma in a folder of its own."
        )
    if layout == _WSSIM:
        kind, annotator, column, gaps = RATINGS, "annotator", "label", [undecided, "-"]
        first, _, second = zip(*(name.partition("-") for name in sheet.text("instanceID")), strict=True)
        sheet.require(
            second, "instanceID", "usage-sense, as in wssim and wsbest (substitutes are no judgments)"
        )
    elif layout in _LABELS:
        kind, annotator, column = LABELS, "annotator", layout[2]
        first, second = tuple(sheet.ids("instance")), ("",) * size
        # Ratings under another header would leave every sense chosen, and agreement perfect.
        extra = [name for name in sheet.others(*layout) if any(map(is_number, sheet.raw(name)))]
        usages = zip(sheet.raw("lemma"), first, sheet.raw(annotator), strict=True)
        if extra and len(set(usages)) < size:
            raise sheet.error(0, f"if '{extra[0]}' rates the senses, name it 'judgment'; if not, remove it.")
        if extra:
            warn(f"{sheet.path}: read '{column}' as sense labels, and did not use {listing(extra)}.")
    else:
        kind, annotator, column, gaps = (
            RATINGS if layout == _RATINGS else PAIRS,
            layout[2],
            "judgment",
            [undecided],
        )
        first, second = (tuple(sheet.ids(name)) for name in layout[:2])
    if kind == LABELS:
        value = pd.Series(sheet.labels(column)).replace(["", identifier(undecided)], None)
    else:
        value = pd.Series(sheet.numbers(column, missing=gaps))
        value = value.mask(value == float(undecided.replace(",", "."))) if is_number(undecided) else value
    lemmas = sheet.text("lemma") if "lemma" in sheet else clean(folder.name if folder else "")
    rows = pd.DataFrame(dict(zip(_KEYS, (lemmas, first, second, sheet.ids(annotator)), strict=True)))
    rows = rows.assign(value=value, path=str(sheet.path), line=sheet.lines, known=True)
    listed = {}
    if folder and (uses := part(folder, "uses")):
        table = read_sheet(uses, ["identifier"], ["dataID"], ["instance"], encoding=encoding)
        ids = table.ids(next(name for name in ("identifier", "dataID", "instance") if name in table))
        listed[uses] = pd.DataFrame({"lemma": rows["lemma"].iloc[0], "instance": ids})
        rows["known"] = rows["first"].isin(ids) & (rows["second"].isin(ids) | (kind != PAIRS))
        if unknown := rows.index[~rows["known"]].tolist():
            problem = sheet.error(
                unknown[0], f"{count(len(unknown), 'judgment')} name ids that match no usage in {uses.name}."
            )
            if len(unknown) == size:
                raise problem
            warn(f"{problem} They are left out.")
    average = rows["annotator"].str.lower().isin(["avg", "average", "mean"])
    counts["'avg' rows"] += int(average.sum())
    return _Part(kind, layout, rows[~average], listed)


def _check_scale(rows: pd.DataFrame, ends: tuple[float, float], *, stated: bool, source: str) -> None:
    values = rows["value"]
    if (outside := ~values.between(*ends)).any():
        row = rows[outside].iloc[0]
        raise ClusterabilityError(
            f"{row['path']}, line {row['line']}: the rating {row['value']:g} is outside the scale "
            f"{ends[0]:g} to {ends[1]:g}. Set --scale LOW HIGH, or --cannot-decide {row['value']:g}."
        )
    # On an unstated 1 to 4 scale, every 4 would pass for a mid-range rating.
    if not stated and values.max() < ends[1]:
        raise ClusterabilityError(
            f"{source}: no rating is above {values.max():g}, so the scale may not be 1 to 5. "
            "State it with --scale LOW HIGH (`scale` in a study file)."
        )


def _merge_ratings(rows: pd.DataFrame, counts: Counter[str]) -> pd.DataFrame:
    merged = rows.groupby(_KEYS)["value"].agg(["median", "size"]).reset_index()
    counts["repeats merged by their median"] = len(rows) - len(merged)
    split = (merged["size"] > 1) & (merged["median"] % 1 != 0) & bool((rows["value"] % 1 == 0).all())
    counts["medians dropped as not whole"] = int(split.sum())
    return _numbered(merged[~split].rename(columns={"median": "value"}))


def _merge_labels(rows: pd.DataFrame, counts: Counter[str]) -> pd.DataFrame:
    distinct = rows.drop_duplicates([*_KEYS, "value"])
    counts["repeats merged"] = len(rows) - len(distinct)
    return _numbered(distinct.astype({"value": object}).groupby(_KEYS)["value"].agg(frozenset).reset_index())


def _numbered(rows: pd.DataFrame) -> pd.DataFrame:
    items = rows.groupby(_KEYS[:3]).ngroup()
    return rows.assign(item=items)[["lemma", "item", "annotator", "value"]].reset_index(drop=True)

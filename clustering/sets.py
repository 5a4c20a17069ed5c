"""A set: many lemmas' usages under one kind of view, whichever it is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import AnyPath
from clusterability.data.judgments.reader import (
    Judgments,
    holds_pair_ratings,
    read_judgments,
)
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.readers.clusters import (
    cluster_files,
    read_clusters,
    sheet_clusters,
)
from clusterability.data.readers.sets import read_usage_data
from clusterability.data.readers.vectors import Vectors
from clusterability.data.tables.reading import Columns, Encoding, Input, Reading
from clusterability.data.tables.sheet import Sheet

from .view import Part, View
from .view_kinds import KINDS


@dataclass(frozen=True)
class UsageSet:
    """A lemma's data are loaded only when its view is asked for."""

    view_type: type[View]
    parts: Mapping[str, Part]
    source: object  # as its reader gave it

    @property
    def kind(self) -> str:
        return self.view_type.kind

    @property
    def lemmas(self) -> list[str]:
        """Those with a usage that is not set aside."""
        return sorted(filter(self.__contains__, self.parts))

    def __contains__(self, lemma: str) -> bool:
        return lemma in self.parts and bool(self.parts[lemma].instances)

    def has(self, ability: str) -> bool:
        return ability in self.view_type.abilities

    def view(self, lemma: str, threshold: int = 7, seed: int = 0) -> View:
        if threshold < 1 or not 0 <= seed < 2**32:
            raise ClusterabilityError(
                "The threshold must be at least 1, and the seed from 0 to 2^32 - 1."
            )
        part = self.parts[lemma]
        return self.view_type(list(part.instances), part.load(), threshold, seed)

    def only(self, lemmas: Iterable[str]) -> "UsageSet":
        parts = {lemma: self.parts[lemma] for lemma in lemmas if lemma in self.parts}
        return replace(self, parts=parts)

    def substitutes_per_usage(self) -> "pd.Series[float]":
        """Each lemma's mean number of different substitutes, if the set has any."""
        means = {}
        for lemma in self.lemmas if self.has("substitutes") else []:
            view = self.view(lemma)
            means[lemma] = np.sum(view.points > 0) / view.n
        return pd.Series(means, dtype=float).rename_axis("lemma")


Source = AnyPath | pd.DataFrame | Vectors | Judgments | UsageSet


def read_set(
    path: AnyPath | pd.DataFrame,
    *,
    encoding: Encoding = "utf-8",
    columns: Columns | None = None,
    scale: Sequence[float] | None = None,
    cannot_decide: str | float | None = None,
    annotators: str | Sequence[str] | None = None,
    without_annotators: str | Sequence[str] | None = None,
) -> UsageSet:
    """Read any kind of set for `measure` or `partition`, as the commands do.

    Parameters
    ----------
    path : path or DataFrame
        Substitutes, vectors, distances, ratings of pairs or cluster labels. The columns
        tell which.
    encoding : str or dict
        The encoding of the files.
    columns : dict, optional
        The header of a role, such as ``{"lemma": "Stichwort"}``.
    scale, cannot_decide, annotators, without_annotators : optional
        For ratings, as in `data.read_judgments`.

    Returns
    -------
    UsageSet
        Its `kind` says what was found, and `lemmas` lists its lemmas.

    Examples
    --------
    >>> from clusterability import data
    >>> ratings = read_set(data.PACKAGE / "examples/bank-ratings.csv")
    >>> ratings.kind, ratings.lemmas
    ('ratings', ['bank.n'])
    """
    reading = Reading.of(encoding, columns, path)
    file = reading.open(path)
    if holds_pair_ratings(path, **reading.keywords):
        source: object = read_judgments(
            path,
            scale=scale,
            cannot_decide=cannot_decide,
            min_annotators=1,
            annotators=annotators,
            without_annotators=without_annotators,
            **reading.keywords,
        )
    elif annotators or without_annotators:
        raise ClusterabilityError(
            f"{file.name}: annotators can be chosen only in ratings of pairs."
        )
    else:
        source = _read_other(file, reading)
    return _split(source, file.name)


def _read_other(file: Input, reading: Reading) -> object:
    if cluster_files(file, reading):
        return read_clusters(file.source, **reading.keywords)
    layouts = [layout for kind in KINDS for layout in kind.layouts]
    kind, source = read_usage_data(file, reading, *layouts)
    if not isinstance(source, Sheet):
        return source
    if kind == "clusters":
        return sheet_clusters([source], file.name)
    layout = next(filter(source.fits, layouts))
    return pd.DataFrame({name: source.text(name) for name in layout})


def _split(source: object, name: str) -> UsageSet:
    """What a reader returned, as a set."""
    kind = next(kind for kind in KINDS if kind.holds(source))
    return UsageSet(kind, kind.split(source, name), source)


def as_set(source: Source, name: str) -> UsageSet:
    """Any source as a set. One that is too large is refused before any work."""
    if isinstance(source, Vectors | Judgments):
        source = _split(source, name)
    elif not isinstance(source, UsageSet):
        try:
            source = read_set(source)
        except ClusterabilityError as error:
            raise ClusterabilityError(f"{name}: {error}") from None
    limit = source.view_type.max_usages
    for lemma, part in source.parts.items():
        if len(part.instances) > limit:
            raise ClusterabilityError(
                f"{name}: {lemma} has {len(part.instances):,} usages, and the limit is "
                f"{limit:,}. Measure a sample of them."
            )
    return source


def check_sets(sources: Mapping[str, Source]) -> dict[str, UsageSet]:
    """The sources as named sets, in which lemmas have the earlier sets' spelling."""
    if not isinstance(sources, Mapping) or not sources:
        raise ClusterabilityError(
            "Give at least one named set, as in {'LEXSUB': substitutes}."
        )
    sets: dict[str, UsageSet] = {}
    for key, source in sources.items():
        name = str(key)
        if not name.strip() or "+" in name or name in sets:
            raise ClusterabilityError(
                f"'{name}' cannot name a set. Give each a name of its own, without a "
                "+, which joins two names."
            )
        usages = as_set(source, name)
        spelling = rename_lemmas(usages.parts, all_lemmas(sets))
        parts = {spelling.get(old, old): part for old, part in usages.parts.items()}
        sets[name] = replace(usages, parts=parts)
    return sets


def all_lemmas(sets: Mapping[str, UsageSet]) -> list[str]:
    return sorted({lemma for usages in sets.values() for lemma in usages.lemmas})


def lemma_views(
    sets: Mapping[str, UsageSet], lemma: str, threshold: int, seed: int = 0
) -> dict[str, View]:
    """The lemma's view in every set that has it."""
    return {
        name: usages.view(lemma, threshold, seed)
        for name, usages in sets.items()
        if lemma in usages
    }

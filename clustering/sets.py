"""A set: many lemmas' usages under one kind of view, whichever it is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterability.data.errors import ClusterabilityError, listing
from clusterability.data.files import AnyPath
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.runs import as_path
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import read_sheet

from .view import Part, ReadOptions, View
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
        return sorted(self.parts)

    def has(self, ability: str) -> bool:
        return ability in self.view_type.abilities

    def view(self, lemma: str, threshold: int = 7, seed: int = 0) -> View:
        part = self.parts[lemma]
        return self.view_type(list(part.instances), part.load(), threshold, seed)

    def only(self, lemmas: Iterable[str]) -> "UsageSet":
        return replace(
            self,
            parts={lemma: self.parts[lemma] for lemma in lemmas if lemma in self.parts},
        )

    def substitutes_per_usage(self) -> "pd.Series[float]":
        """Each lemma's mean number of different substitutes per usage; empty for a set without any."""
        views = {
            lemma: self.view(lemma) for lemma in self.lemmas if self.has("substitutes")
        }
        means = {
            lemma: np.sum(view.points > 0) / view.n for lemma, view in views.items()
        }
        return pd.Series(means, dtype=float).rename_axis("lemma")


def read_set(
    path: AnyPath,
    *,
    encoding: str = "utf-8",
    columns: Columns | None = None,
    scale: Sequence[float] | None = None,
    cannot_decide: str | float | None = None,
) -> UsageSet:
    """Read substitutes, vectors, distances or ratings of pairs for `measure`, as the commands do.

    The result's `kind` says which was found, and `lemmas` lists its lemmas. `columns` gives the header of a
    role, as in {"lemma": "Stichwort"}. `scale` and `cannot_decide` are those of `data.read_judgments`.

    >>> from clusterability import data
    >>> found = read_set(data.PACKAGE / "examples/bank-ratings.csv")
    >>> found.kind, found.lemmas
    ('ratings', ['bank.n'])
    """
    path, options = as_path(path), ReadOptions(encoding, columns, scale, cannot_decide)
    if path.suffix.lower() in (".npy", ".pkl", ".pt"):
        raise ClusterabilityError(
            f"{path}: vectors need their lemma and instance. Save them as .npz or Parquet."
        )
    for kind in KINDS:
        source = kind.read_path(path, options)
        if source is not None:
            return UsageSet(kind, kind.split(source, str(path)), source)
    # Oldest first, so that a refusal asks for the plainest layout.
    layouts = [names for kind in reversed(KINDS) for names in kind.layouts]
    sheet = read_sheet(path, *layouts, encoding=encoding, columns=columns)
    kind = next(kind for kind in KINDS if kind.fits(sheet))
    source = kind.read_table(sheet)
    return UsageSet(kind, kind.split(source, str(path)), source)


def as_set(source: object, name: str) -> UsageSet:
    """What a reader returned, or a user's own frame, as a set."""
    if isinstance(source, UsageSet):
        return source
    for kind in KINDS:
        if kind.holds(source):
            return UsageSet(kind, kind.split(source, name), source)
    raise ClusterabilityError(
        f"The set {name} must be a data frame, or {listing(kind.kind for kind in reversed(KINDS))} as this "
        f"package reads them, not {type(source).__name__}. Read it first."
    )


def check_sets(sources: Mapping[str, object]) -> dict[str, UsageSet]:
    """Refuse, before any work, what cannot be measured. Lemmas get the earlier sets' spelling."""
    if not isinstance(sources, Mapping) or not sources:
        raise ClusterabilityError(
            "Give at least one named set, as in {'LEXSUB': substitutes}."
        )
    sets = {}
    known: set[str] = set()
    for name, source in sources.items():
        if not name.strip() or "+" in name:
            raise ClusterabilityError(
                f"'{name}' cannot name a set: it is empty or has a +, which joins two."
            )
        found = as_set(source, name)
        for lemma, part in found.parts.items():
            if len(part.instances) > found.view_type.max_usages:
                raise ClusterabilityError(
                    f"{name}: {lemma} has {len(part.instances):,} usages, and the limit is "
                    f"{found.view_type.max_usages:,}. Measure a sample of them."
                )
        own = set(found.parts)
        names = rename_lemmas(sorted(own - known), sorted(known - own))
        sets[name] = replace(
            found,
            parts={
                names.get(lemma, lemma): part for lemma, part in found.parts.items()
            },
        )
        known.update(sets[name].parts)
    return sets

"""A study's gold standards: from its own files, or from tables given in their place."""

import os
from collections.abc import Sequence
from typing import NamedTuple, cast

import pandas as pd

from clusterability import data
from clusterability.data.errors import ClusterabilityError, require_known
from clusterability.data.metrics import DIRECTIONS
from clusterability.data.readers.gold import (
    auxiliary_columns,
    gold_directions,
    join_gold,
)
from clusterability.data.study import Settings
from clusterability.data.tables.cells import header_key
from clusterability.data.tables.reading import Source

from .datasets import Sources, check_rename, new_name, stacked_by_lemma


class Gold(NamedTuple):
    """The gold table, and what `model_frame` must be told of it."""

    table: pd.DataFrame
    auxiliary: list[str]
    directions: dict[str, str]
    origins: dict[str, str]
    parts: dict[str, list[tuple[str, pd.DataFrame]]]  # by data set: each path and table


def own_gold(settings: Settings, sources: Sources) -> Gold:
    check_rename(settings, sources)
    table = stacked_by_lemma(
        settings, {name: source.gold for name, source in sources.items()}
    )
    for name in settings.auxiliary:
        require_known(name, table.columns.drop("lemma"), "auxiliary column")
    parts = {name: source.gold_tables for name, source in sources.items()}
    origins: dict[str, str] = {}
    for tables in parts.values():
        for path, part in tables:
            origins |= {new_name(settings, name): path for name in part.columns}
    auxiliary = _agreed_auxiliary(settings, sources)
    return Gold(table, auxiliary, _agreed_directions(settings, sources), origins, parts)


def given_gold(
    settings: Settings, sources: Sources, given: Source | Sequence[Source]
) -> Gold:
    """What the study says of its own columns holds for these, where the names match."""
    tables = []
    origins: dict[str, str] = {}
    is_one = isinstance(given, str | os.PathLike | pd.DataFrame)
    for source in cast(Sequence[Source], [given] if is_one else given):
        if isinstance(source, pd.DataFrame):
            tables.append(("", source.rename(columns=str)))
        else:
            tables.append((str(source), data.read_gold(source, **settings.variables())))
            origins |= dict.fromkeys(tables[-1][1].columns, str(source))
    table = tables[0][1] if len(tables) == 1 else join_gold(tables)
    auxiliary = _auxiliary(table, settings.variables()["extra"])
    names = table.columns.str.casefold()
    directions = {
        name: end
        for name, end in settings.directions.items()
        if name.casefold() in names
    }
    parts = dict.fromkeys(sources, tables)
    return Gold(table, auxiliary, directions, origins, parts)


def _auxiliary(gold: pd.DataFrame, stated: list[str]) -> list[str]:
    """The columns that are no gold standards, by their names or as the study states."""
    keys = set(map(header_key, stated))
    described = auxiliary_columns(gold)
    return [
        name for name in gold.columns if name in described or header_key(name) in keys
    ]


def _agreed_auxiliary(settings: Settings, sources: Sources) -> list[str]:
    """The auxiliary columns, which no data set may have as a gold standard."""
    auxiliary = []
    standards = {}
    for dataset, source in sources.items():
        own = _auxiliary(source.gold, source.variables["extra"])
        auxiliary += [new_name(settings, name) for name in own]
        for name in source.gold.columns.drop(own):
            standards[new_name(settings, name)] = dataset
    for name in auxiliary:
        if name in standards:
            raise ClusterabilityError(
                f"{settings.path}: {name} is a gold standard in {standards[name]}, and "
                "auxiliary in another data set. List it under `auxiliary` here, or "
                "give the two different names."
            )
    return list(dict.fromkeys(auxiliary))


def _agreed_directions(settings: Settings, sources: Sources) -> dict[str, str]:
    """The study's `directions`, and for the rest those that its data sets agree on."""
    stated = {name.casefold() for name in settings.directions}
    ends: dict[str, str] = {}
    first_in: dict[str, str] = {}
    for dataset, source in sources.items():
        signs = gold_directions(source.gold, source.settings.directions)
        for old, sign in signs.items():
            name = new_name(settings, old)
            if name.casefold() in stated:
                continue
            first_in.setdefault(name, dataset)
            if ends.setdefault(name, DIRECTIONS[sign]) != DIRECTIONS[sign]:
                raise ClusterabilityError(
                    f"{settings.path}: {name} runs one way in {first_in[name]} and the "
                    f"other in {dataset}. Mend a study's `directions`, or give the two "
                    "different names."
                )
    return ends | settings.directions

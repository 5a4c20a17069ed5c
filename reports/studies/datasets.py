"""A study's data sets as one table of each kind, under the names that `rename` gives."""

from collections.abc import Mapping

import pandas as pd

from clusterability.analysis.frame import ONE_DATASET
from clusterability.data.errors import ClusterabilityError, listing, require_known
from clusterability.data.metrics import DIRECTIONS
from clusterability.data.readers.gold import auxiliary_columns, gold_directions
from clusterability.data.study import Settings
from clusterability.data.tables.cells import header_key

from .source import DataSource

Sources = Mapping[str, DataSource]


def data_sources(settings: Settings) -> dict[str, DataSource]:
    """By data set. A study without `datasets` is its own one."""
    sources = {}
    for dataset, part in (
        settings.dataset_studies() or {ONE_DATASET: settings}
    ).items():
        variables = part.variables()
        for kind in ("extra", "used"):
            wanted = settings.variables()[kind]
            # A data set has its columns under their names before `rename`.
            earlier = [old for old, new in settings.rename.items() if new in wanted]
            variables[kind] += wanted + earlier
        sources[dataset] = DataSource(part, variables)
    return sources


def new_name(settings: Settings, name: str) -> str:
    for old, new in settings.rename.items():
        if old.casefold() == name.casefold():
            return new
    return name


def stacked_measurements(settings: Settings, sources: Sources) -> pd.DataFrame:
    tables = {}
    for dataset, source in sources.items():
        sets = source.measurements["substitute_set"]
        names = _new_names(settings, sets.unique().tolist(), dataset)
        tables[dataset] = source.measurements.assign(substitute_set=sets.map(names))
    return _stack(settings, tables)


def stacked_by_lemma(
    settings: Settings, tables: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """Each data set's gold table, or its covariates, as one."""
    renamed = {}
    for dataset, table in tables.items():
        if settings.datasets and "dataset" in map(header_key, table.columns):
            raise ClusterabilityError(
                f"{settings.path}: {dataset} has a column 'dataset'. Rename it."
            )
        names = _new_names(settings, table.columns.tolist(), dataset)
        renamed[dataset] = table.rename(columns=names)
    return _stack(settings, renamed)


def stacked_reliabilities(settings: Settings, sources: Sources) -> pd.DataFrame | None:
    tables = {}
    for dataset, source in sources.items():
        if source.derived:
            table = pd.concat(derived.reliability for derived in source.derived)
            golds = [new_name(settings, name) for name in table["gold"]]
            tables[dataset] = table.assign(gold=golds)
    return _stack(settings, tables) if tables else None


def auxiliary_in(gold: pd.DataFrame, named: list[str]) -> list[str]:
    """The columns that are no gold standards: by their names, or because a study says."""
    keys = set(map(header_key, named))
    described = auxiliary_columns(gold)
    return [
        name for name in gold.columns if name in described or header_key(name) in keys
    ]


def agreed_auxiliary(settings: Settings, sources: Sources) -> list[str]:
    """The auxiliary columns, which no data set may have as a gold standard."""
    auxiliary = []
    standards = {}
    for dataset, source in sources.items():
        own = auxiliary_in(source.gold, source.variables["extra"])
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
    return auxiliary


def agreed_directions(settings: Settings, sources: Sources) -> dict[str, str]:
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


def check_rename(settings: Settings, sources: Sources) -> None:
    names: list[str] = []
    for source in sources.values() if settings.rename else ():
        names.extend(source.gold.columns)
        names.extend(source.measurements["substitute_set"].unique())
        if source.covariates is not None:
            names.extend(source.covariates.columns)
    for old in settings.rename:
        require_known(old, dict.fromkeys(names), "name to rename")


def _new_names(settings: Settings, names: list[str], dataset: str) -> dict[str, str]:
    new = pd.Series([new_name(settings, name) for name in names], names)
    merged = new.index[new.duplicated(keep=False)]
    if len(merged):
        raise ClusterabilityError(
            f"{settings.path}: `rename` would give {listing(merged)} in {dataset} one "
            "name."
        )
    return dict(zip(names, new, strict=True))


def _stack(settings: Settings, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, names=["dataset"])
    if settings.datasets:
        table = table.reset_index("dataset")
    return table.reset_index(drop=True)

"""A study's data sets as one table of each kind, under the names of `rename`."""

from collections.abc import Mapping

import pandas as pd

from clusterability.analysis.frame import ONE_DATASET
from clusterability.data.errors import ClusterabilityError, listing, require_known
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


def stacked_covariates(settings: Settings, sources: Sources) -> pd.DataFrame | None:
    tables = {}
    for dataset, source in sources.items():
        if source.covariates is not None:
            tables[dataset] = source.covariates
    return stacked_by_lemma(settings, tables) if tables else None


def stacked_reliabilities(settings: Settings, sources: Sources) -> pd.DataFrame | None:
    tables = {}
    for dataset, source in sources.items():
        if source.derived:
            table = pd.concat(derived.reliability for derived in source.derived)
            golds = [new_name(settings, name) for name in table["gold"]]
            tables[dataset] = table.assign(gold=golds)
    return _stack(settings, tables) if tables else None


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

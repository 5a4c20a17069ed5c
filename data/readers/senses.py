"""Sense tags, read apart from the usages so that they reach nothing but the scorer."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.io.files import AnyPath
from clusterability.data.io.headers import Columns
from clusterability.data.io.sheet import read_sheet
from clusterability.data.lemmas import match_lemmas

from .senseval import is_xml, read_instances, read_key
from .usages import LAYOUTS, is_table, read_usages, target_forms, usage_names


def read_senses(
    path: AnyPath,
    *,
    key: AnyPath | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
    columns: Columns | None = None,
) -> pd.DataFrame:
    """The sense tags of the usages in `path`: one row per `lemma`, `instance` and `sense`.

    They come from `key` if given, else from the file's own <answer> elements or `sense` column. Repeats
    are dropped, and so is the tag `P` (proper name) of XML corpora.
    """
    path = Path(path)
    xml = path.is_file() and is_xml(path)
    tags: list[tuple[str, str, str]] = []
    if key is not None:
        tags = _keyed(
            read_usages(path, target=target, encoding=encoding, columns=columns), Path(key), encoding
        )
    elif xml:
        tags = [(i.lemma, i.id, sense) for i in read_instances(path, encoding) for sense in i.senses]
    elif path.is_file() and is_table(path, encoding, columns):
        sheet = read_sheet(path, *LAYOUTS, encoding=encoding, columns=columns)
        if "sense" in sheet:
            tags = list(zip(*usage_names(sheet, target_forms(target)), sheet.labels("sense"), strict=True))
    no_sense = ("", "P") if xml else ("",)
    tags = sorted({tag for tag in tags if tag[2] not in no_sense})
    return pd.DataFrame(tags, columns=["lemma", "instance", "sense"], dtype=str)


def _keyed(usages: pd.DataFrame, key: Path, encoding: str) -> list[tuple[str, str, str]]:
    owners = defaultdict(list)
    for lemma, instance in zip(usages["lemma"], usages["instance"], strict=True):
        owners[instance].append(lemma)
    answers = read_key(key, encoding)
    meant = match_lemmas({name for name, _, _ in answers}, usages["lemma"])
    shared_ids = any(len(lemmas) > 1 for lemmas in owners.values())
    tags, unknown = [], {}
    for name, instance, sense in answers:
        lemmas = [x for x in owners.get(instance, []) if not name or x in meant[name]]
        # The scorer's key may spell a word otherwise (colorless); an id that is no mere number still fits.
        lemmas = lemmas or ([] if shared_ids or instance.isdigit() else owners.get(instance, []))
        if len(lemmas) > 1:
            raise ClusterabilityError(
                f"{key}: {instance} could be a usage of {listing(lemmas)}. Name the lemma."
            )
        tags += [(lemma, instance, sense) for lemma in lemmas]
        if not lemmas:
            unknown[f"{name} {instance}".strip()] = True
    if not tags:
        raise ClusterabilityError(f"{key}: names no known instance. It has {listing(unknown, 3) or 'none'}.")
    if unknown:
        warn(f"{key}: left out {count(len(unknown), 'unknown instance')}: {listing(unknown, 3)}.")
    return tags

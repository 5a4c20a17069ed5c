"""Sense tags, read apart from the usages so that they reach nothing but the scorer."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.files import AnyPath, read_text
from clusterability.data.lemmas import match_lemmas
from clusterability.data.runs import as_path
from clusterability.data.tables.cells import clean, header_key, identifier, is_no_answer
from clusterability.data.tables.folders import tables_in
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import Sheet, has_header, is_table, read_sheet

from .layouts import usage_names, usage_sheet
from .passages import text_form
from .reader import read_usages, target_forms, usage_files
from .senseval import is_xml, read_instances

_LAYOUTS = (["instance", "sense"], ["instance", "cluster"])
_KEY_TAG = re.compile(r"""<(instance|sense)\s+id=(["'])(.*?)\2""")

Tag = tuple[str, str, str]  # lemma (in a key, perhaps ""), instance, sense


def read_senses(
    path: AnyPath,
    *,
    key: AnyPath | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
    columns: Columns | None = None,
) -> pd.DataFrame:
    """The sense tags of the usages in `path`: one row per `lemma`, `instance` and `sense`.

    They come from `key` if given, else from the file's own <answer> elements or `sense` column. A key may
    hold clusters, of which -1 is no sense. Repeats are dropped, and so is the tag `P` (proper name) of XML.
    """
    files = usage_files(as_path(path))
    if key is None:
        tags = [
            tag
            for file in files
            for tag in _own_tags(file, target_forms(target), encoding, columns)
        ]
    else:
        usages = read_usages(path, target=target, encoding=encoding, columns=columns)
        answers = [
            tag
            for file in _key_files(as_path(key))
            for tag in _read_key(file, encoding, columns)
        ]
        tags = _matched(usages, answers, key)
    no_sense = {"", "P"} if is_xml(files[0]) else {""}
    # As in a table's column, NIL may name a sense.
    marks = [
        sense for _, _, sense in tags if is_no_answer(sense) and not sense.isalpha()
    ]
    if marks:
        shown = listing(sorted(set(marks)), 3)
        warn(
            f"{key or path}: left out {count(len(marks), 'tag')} with no answer ({shown})."
        )
    no_sense.update(marks)
    tags = sorted({tag for tag in tags if tag[2] not in no_sense})
    spellings = defaultdict(set)
    for lemma, _, sense in tags:
        spellings[lemma, sense.casefold()].add(sense)
    twins = [
        " / ".join(sorted(senses)) for senses in spellings.values() if len(senses) > 1
    ]
    if twins:
        warn(
            f"{key or path}: senses that differ only in case are kept apart: {listing(twins, 3)}."
        )
    return pd.DataFrame(tags, columns=["lemma", "instance", "sense"], dtype=str)


def _own_tags(
    path: Path, forms: list[str], encoding: str, columns: Columns | None
) -> list[Tag]:
    if is_xml(path):
        return [
            (i.lemma, i.id, sense)
            for i in read_instances(path, encoding)
            for sense in i.senses
        ]
    if text_form(path, encoding, columns) in ("prose", "conllu"):
        return []
    sheet = usage_sheet(path, encoding, columns)
    return _senses(sheet, *usage_names(sheet, forms)) if "sense" in sheet else []


def _senses(sheet: Sheet, lemmas: list[str], instances: list[str]) -> list[Tag]:
    rows = zip(lemmas, instances, sheet.labels("sense"), strict=True)
    if header_key(sheet.header("sense")) != "goldsenseids":
        return list(rows)
    # SemEval-2013's tables list several senses, each perhaps with its weight.
    return [
        (lemma, name, _unweighted(one))
        for lemma, name, cell in rows
        for one in re.split(r"[, ]+", cell)
    ]


def _unweighted(sense: str) -> str:
    return re.sub(r"/[\d.]+$", "", sense)


def _key_files(key: Path) -> list[Path]:
    """A file, the tables in a folder, or those in the `clusters` folder of a Word Usage Graph."""
    if not key.is_dir():
        return [key]
    below = tables_in(key, "**/*")
    files = [
        file for file in below if "clusters" in file.relative_to(key).parts
    ] or below
    folders = sorted({file.parent for file in files})
    if len(folders) != 1:
        raise ClusterabilityError(
            f"{key}: has tables in {listing(folders, 3) or 'no folder'}. Name one file or folder of tags."
        )
    return files


def _read_key(path: Path, encoding: str, columns: Columns | None) -> list[Tag]:
    """From a table of senses or clusters, SenseClusters' layout, or the scorer's."""
    if is_table(path) or has_header(
        path, *_LAYOUTS, encoding=encoding, columns=columns
    ):
        return _table_key(
            read_sheet(path, *_LAYOUTS, encoding=encoding, columns=columns)
        )
    answers = []
    for number, line in enumerate(map(clean, read_text(path, encoding).split("\n")), 1):
        if line.startswith("<"):
            tags = _KEY_TAG.findall(line)
            words = ["", *(value for _, _, value in tags)] if tags else []
            sound = not tags or tags[0][0] == "instance"
        else:
            words = list(map(_unweighted, line.partition("!!")[0].split()))
            sound = len(words) not in (1, 2)
        if not sound:
            raise ClusterabilityError(
                f"{path}, line {number}: found {line[:60]!r}. Expected 'lemma instance sense ...' "
                'or <instance id="..."/> <sense id="..."/>.'
            )
        answers += [(words[0], identifier(words[1]), sense) for sense in words[2:]]
    return answers


def _table_key(sheet: Sheet) -> list[Tag]:
    lemmas = sheet.text("lemma") if "lemma" in sheet else [""] * len(sheet.lines)
    instances = sheet.ids("instance")
    if "sense" in sheet and not ("cluster" in sheet and "cluster" in sheet.stated):
        return [tag for tag in _senses(sheet, lemmas, instances) if tag[2]]
    sheet.require_unique(zip(lemmas, instances, strict=True), instances, "the instance")
    rows = zip(lemmas, instances, sheet.labels("cluster"), strict=True)
    return [tag for tag in rows if not re.fullmatch(r"([-−]1([.,]0+)?)?", tag[2])]


def _matched(usages: pd.DataFrame, answers: list[Tag], key: AnyPath) -> list[Tag]:
    owners = defaultdict(list)
    for lemma, instance in zip(usages["lemma"], usages["instance"], strict=True):
        owners[instance].append(lemma)
    meant = match_lemmas({name for name, _, _ in answers}, usages["lemma"])
    shared_ids = any(len(lemmas) > 1 for lemmas in owners.values())
    tags, unknown = [], {}
    for name, instance, sense in answers:
        lemmas = [x for x in owners.get(instance, []) if not name or x in meant[name]]
        # The scorer's key may spell a word otherwise (colorless); an id that is no mere number still fits.
        if not lemmas and not shared_ids and not instance.isdigit():
            lemmas = owners.get(instance, [])
        if len(lemmas) > 1:
            raise ClusterabilityError(
                f"{key}: {instance} could be a usage of {listing(lemmas)}. Name the lemma."
            )
        tags += [(lemma, instance, sense) for lemma in lemmas]
        if not lemmas:
            unknown[f"{name} {instance}".strip()] = True
    if not tags:
        raise ClusterabilityError(
            f"{key}: names no known instance. It has {listing(unknown, 3) or 'none'}."
        )
    if unknown:
        warn(
            f"{key}: left out {count(len(unknown), 'unknown instance')}: {listing(unknown, 3)}."
        )
    return tags

"""Usages in context, from every supported layout, as one table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.files import suffix
from clusterability.data.lemmas import join_pos, spelling, split_lemma, warn_of_twins
from clusterability.data.tables.cells import clean
from clusterability.data.tables.folders import (
    find_tables,
    has_tables,
    require_one_data_set,
)
from clusterability.data.tables.frames import require_columns
from clusterability.data.tables.headers import find_column, header_keys
from clusterability.data.tables.reading import (
    Columns,
    Encoding,
    Input,
    Reading,
    Source,
    open_input,
)

from .layouts import groupings, table_targets, usage_names, usage_sheet
from .passages import Passage, passages_in, text_form, with_unique_ids
from .senseval import read_instances
from .targets import Placed, is_marked, search

COLUMNS = ["lemma", "instance", "context", "start", "end"]


@dataclass
class _Usage:
    file: Input
    where: str
    lemma: str
    instance: str
    placed: Placed
    pos: str = ""
    grouping: str = ""


def read_usages(
    path: Source,
    *,
    target: str | None = None,
    encoding: Encoding = "utf-8",
    columns: Columns | None = None,
) -> pd.DataFrame:
    """Read sentences, each with the place of its target word.

    Usages with no sound target are counted and left out.

    Parameters
    ----------
    path : path or DataFrame
        A table with `context`, or with `sentence1` and `sentence2`; a concordance; a
        folder with `uses` files; Senseval-2, LEXSUB or SemEval-2013 XML; CoNLL-U; or
        plain text with one context per line.
    target : str, optional
        The word, with its other forms after commas, where the file does not name it.
    encoding : str, or dict from file name to str
    columns : dict, optional
        A table's unusual headers, as in {"context": "Beleg"}.

    Returns
    -------
    DataFrame
        `lemma`, `instance`, `context`, and the target's `start` and `end` in it.

    Examples
    --------
    >>> import pandas as pd
    >>> read_usages(pd.DataFrame({"lemma": ["bank"], "sentence": ["Two [[banks]]."]}))
      lemma instance     context  start  end
    0  bank        1  Two banks.      4    9
    """
    return grouped_usages(path, Reading.of(encoding, columns, path), target)[COLUMNS]


def grouped_usages(
    source: Source, reading: Reading, target: str | None
) -> pd.DataFrame:
    """As `read_usages`, with each usage's `grouping`; "" where the file gives none."""
    forms = target_forms(target)
    usages: list[_Usage] = []
    for file in usage_files(source, reading):
        usages += _read(file, forms)
    words = [usage.lemma for usage in usages]
    lemmas = join_pos(words, [usage.pos for usage in usages])
    for usage, lemma in zip(usages, lemmas, strict=True):
        usage.lemma = lemma
    name = reading.open(source).name
    homes = {(usage.lemma, usage.file.path) for usage in usages if usage.file.path}
    require_one_data_set(name, homes)
    warn_of_twins(words, name)
    return _collect(usages, name)


def usage_files(source: Source, reading: Reading) -> list[Input]:
    """A file itself, a data set's `uses` tables, or else a folder's XML files."""
    file = reading.open(source)
    if file.path is None or not file.path.is_dir():
        return [file]
    paths = _documents(file.path)
    if not paths or has_tables(file.path, "uses"):
        paths = find_tables(file.path, "uses")
    return list(map(reading.open, paths))


def _documents(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*")) if suffix(path) == ".xml"]


def holds_usages(
    path: Source, *, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> bool:
    """Whether a source names its own lemmas and targets. Running text does not."""
    file = open_input(path, encoding, columns)
    if file.path and file.kind == "folder":
        return has_tables(file.path, "uses") or bool(_documents(file.path))
    roles = ("lemma", "target", "keyword")
    form = text_form(file)
    if form == "json":
        keys = header_keys(file.top_rows[0][0])
        return any(find_column(role, keys, file.columns) for role in roles)
    if form == "table":
        return any(map(usage_sheet(file).__contains__, roles))
    return form == "xml"


def target_forms(target: str | None) -> list[str]:
    return list(filter(None, map(clean, (target or "").split(","))))


def _read(file: Input, forms: list[str]) -> Iterator[_Usage]:
    form = text_form(file)
    if form == "xml":
        for usage in read_instances(file):
            where = f"{file.name}, line {usage.line}"
            yield _Usage(file, where, usage.lemma, usage.id, usage.placed)
    elif form in ("prose", "conllu"):
        yield from _running_text(file, forms)
    else:
        sheet = usage_sheet(file)
        names = usage_names(sheet, forms)
        targets = table_targets(sheet, [name[0] for name in names], forms)
        groups = groupings(sheet, "grouping")
        for row, (word, pos, instance) in enumerate(names):
            where = sheet.where(row)
            yield _Usage(file, where, word, instance, targets[row], pos, groups[row])


def _running_text(file: Input, forms: Sequence[str]) -> list[_Usage]:
    """A passage without the word is no usage of it."""
    if not forms:
        raise ClusterabilityError(
            f"{file.name}: is read as running text, which needs its word: "
            "--target bank,banks."
        )
    words = [spelling(form) for form in forms]
    all_marked = all(is_marked(passage.text) for passage in passages_in(file))
    usages = []
    n_passages = 0
    for name, passage in with_unique_ids(passages_in(file)):
        n_passages += 1
        if passage.words is None or " " in words[0]:
            placed = search(passage.text, words, stated=True, any_mark=all_marked)
        else:
            placed = _tagged(passage, words, split_lemma(forms[0])[1])
        if placed.span:
            where = f"{file.name}, line {passage.line}"
            usages.append(_Usage(file, where, forms[0], name, placed))
    if not usages:
        raise ClusterabilityError(
            f"{file.name}: the target {' / '.join(forms)} is not in it. No usage is "
            "left. Give --target its other forms too, as in bank,banks."
        )
    if len(usages) < n_passages:
        passages = count(n_passages, "passage")
        note(f"{file.name}: found {forms[0]} in {len(usages):,} of {passages}.")
    return usages


def _tagged(passage: Passage, words: Sequence[str], pos: str | None) -> Placed:
    """The first word with the target's lemma and part of speech, or a stated form."""
    for word in passage.words or ():
        form = passage.text[word.start : word.end].lower()
        same = (word.lemma.lower() or form) == words[0] or form in words[1:]
        if same and (pos is None or word.pos in (pos, "")):
            return Placed(passage.text, (word.start, word.end))
    return Placed(passage.text, None)


def _collect(usages: Iterable[_Usage], source: str) -> pd.DataFrame:
    """Each sound usage once. It may stand on several rows, with the same target."""
    distinct: dict[tuple[str, str], _Usage] = {}
    for usage in usages:
        first = distinct.setdefault((usage.lemma, usage.instance), usage)
        if first.placed != usage.placed:
            raise ClusterabilityError(
                f"{usage.where}: instance {usage.instance} of {usage.lemma} is "
                f"repeated with another sentence or target (first at {first.where}). "
                "Keep one, or name unique ids with --column instance=HEADER (in a "
                "table of pairs, instance1 and instance2)."
            )
    rows, lost, doubtful = [], [], []
    for name, usage in distinct.items():
        placed = usage.placed
        if placed.span is None:
            lost.append(f"{usage.where}: {placed.reason}")
            continue
        rows.append((*name, placed.context, *placed.span, usage.grouping))
        if placed.doubtful:
            where = usage.where.removeprefix(source).lstrip(", /\\")
            doubtful.append(f"'{placed.target[:40]}' for {usage.lemma} on {where}")
    if not rows:
        raise ClusterabilityError(
            f"{lost[0]}. No usage is left. Mark each target as <head>word</head> or "
            "[[word]], give its position, or name it with --target."
        )
    if lost:
        left_out = count(len(lost), "usage")
        warn(f"Left out {left_out} without a sound target. {listing(lost, 3)}.")
    if doubtful:
        warn(
            f"{source}: kept as irregular forms, but may be on the wrong word: "
            f"{listing(doubtful, 3)}."
        )
    table = pd.DataFrame(rows, columns=[*COLUMNS, "grouping"])
    return table.sort_values(COLUMNS[:2], ignore_index=True)


def marked_usages(texts: Iterable[str]) -> pd.DataFrame:
    """The `context`, `start` and `end` of strings that each mark their target."""
    rows = []
    for text in map(str, texts):
        placed = search(text, [])
        if placed.span is None:
            raise ClusterabilityError(
                f"{text[:60]!r} has no target. Mark it: <head>word</head> or [[word]]."
            )
        rows.append((placed.context, *placed.span))
    if not rows:
        raise ClusterabilityError(
            "There are no contexts. Give a list: a generator can be read only once."
        )
    return pd.DataFrame(rows, columns=COLUMNS[2:])


def check_usages(usages: pd.DataFrame) -> pd.DataFrame:
    """A user's frame with only the columns of usages: no sense tag goes further."""
    frame = require_columns(usages, COLUMNS[:2], "The usages table", *COLUMNS[2:])
    start = pd.to_numeric(frame["start"], errors="coerce")
    end = pd.to_numeric(frame["end"], errors="coerce")
    inside = (start >= 0) & (start < end) & (end <= frame["context"].str.len())
    for wrong, problem in (
        (~inside, "has a span outside its sentence"),
        (frame.duplicated(COLUMNS[:2]), "is repeated"),
    ):
        if wrong.any():
            usage = " ".join(frame.loc[wrong, COLUMNS[:2]].iloc[0])
            raise ClusterabilityError(f"The usage {usage} {problem}.")
    frame = frame[COLUMNS].assign(start=start.astype(int), end=end.astype(int))
    return frame.sort_values(COLUMNS[:2], ignore_index=True)

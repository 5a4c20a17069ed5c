"""Usages in context, from every supported layout, as one table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.files import AnyPath, read_lines, suffix
from clusterability.data.lemmas import split_lemma, warn_of_twins
from clusterability.data.runs import as_path
from clusterability.data.tables.cells import clean, header_key
from clusterability.data.tables.folders import (
    find_tables,
    kind_of,
    require_one_data_set,
    tables_in,
)
from clusterability.data.tables.frames import require_columns
from clusterability.data.tables.headers import Columns, find_column, stated_columns
from clusterability.data.tables.records import records

from .layouts import table_targets, usage_names, usage_sheet
from .passages import Passage, read_passages, text_form, with_unique_ids
from .senseval import is_xml, read_instances
from .targets import Placed, is_marked, search

COLUMNS = ["lemma", "instance", "context", "start", "end"]


@dataclass(frozen=True)
class _Usage:
    path: Path
    line: int
    lemma: str
    instance: str
    placed: Placed
    grouping: str = ""

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}"


def read_usages(
    path: AnyPath,
    *,
    target: str | None = None,
    encoding: str = "utf-8",
    columns: Columns | None = None,
) -> pd.DataFrame:
    """Read usages into `lemma`, `instance`, `context`, and the target's `start` and `end` in the context.

    `path` is Senseval-2, LEXSUB or SemEval-2013 XML; a folder with `uses` files; a table with a `context`
    column; a concordance; CoNLL-U; or plain text with one context per line. `target` names the word, with
    its other forms after commas, where the file does not. `columns` gives a table's unusual headers, as in
    {"context": "Beleg"}. Usages with no sound target are counted and left out.

    >>> from clusterability import data
    >>> first = read_usages(data.PACKAGE / "examples/bank.csv").iloc[0]
    >>> first.lemma, first.context[first.start : first.end]
    ('bank.n', 'bank')
    """
    return grouped_usages(path, target=target, encoding=encoding, columns=columns)[
        COLUMNS
    ]


def grouped_usages(
    path: AnyPath,
    *,
    target: str | None = None,
    encoding: str = "utf-8",
    columns: Columns | None = None,
) -> pd.DataFrame:
    """As `read_usages`, with each usage's `grouping`, such as its period; "" where the file gives none."""
    path, forms = as_path(path), target_forms(target)
    usages = [
        usage
        for file in usage_files(path)
        for usage in _read(file, forms, encoding, columns)
    ]
    if path.is_dir():
        require_one_data_set(path, {(usage.lemma, usage.path) for usage in usages})
    return _collect(_once(usages), path)


def usage_files(path: Path) -> list[Path]:
    """A file itself, a data set's `uses` tables, or else a folder's XML files."""
    if not path.is_dir():
        return [path]
    documents = [file for file in sorted(path.glob("[!.]*")) if suffix(file) == ".xml"]
    return documents if documents and not _has_uses(path) else find_tables(path, "uses")


def _has_uses(folder: Path) -> bool:
    return "uses" in map(kind_of, tables_in(folder, "**/*"))


def holds_usages(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> bool:
    """Whether a file or folder names its own lemmas and targets. Running text does not."""
    path = as_path(path)
    if path.is_dir():
        return _has_uses(path) or any(suffix(file) == ".xml" for file in path.iterdir())
    if is_xml(path):
        return True
    form, roles = text_form(path, encoding, columns), ("lemma", "target", "keyword")
    if form == "json":
        first = islice(records(path, read_lines(path, encoding)), 1)
        keys = {header_key(name) for _, record in first for name in record}
        return any(find_column(role, keys, stated_columns(columns)) for role in roles)
    return form == "table" and any(
        map(usage_sheet(path, encoding, columns).__contains__, roles)
    )


def target_forms(target: str | None) -> list[str]:
    return [form for form in map(clean, (target or "").split(",")) if form]


def _read(
    path: Path, forms: list[str], encoding: str, columns: Columns | None
) -> list[_Usage]:
    if is_xml(path):
        return [
            _Usage(path, i.line, i.lemma, i.id, i.placed)
            for i in read_instances(path, encoding)
        ]
    if text_form(path, encoding, columns) in ("prose", "conllu"):
        return _running_text(path, forms, encoding)
    sheet = usage_sheet(path, encoding, columns)
    lemmas, instances = usage_names(sheet, forms)
    groups = sheet.labels("grouping") if "grouping" in sheet else [""] * len(lemmas)
    rows = zip(
        sheet.lines,
        lemmas,
        instances,
        table_targets(sheet, lemmas, forms),
        groups,
        strict=True,
    )
    return [_Usage(path, *row) for row in rows]


def _running_text(path: Path, forms: Sequence[str], encoding: str) -> list[_Usage]:
    """A passage without the word is no usage of it."""
    if not forms:
        raise ClusterabilityError(
            f"{path}: is read as running text, which needs its word: --target bank,banks."
        )
    words = [split_lemma(form)[0] for form in forms]
    all_marked = all(
        is_marked(passage.text) for passage in read_passages(path, encoding=encoding)
    )
    usages, passages = [], 0
    for name, passage in with_unique_ids(read_passages(path, encoding=encoding)):
        passages += 1
        if passage.words is None or " " in words[0]:
            placed = search(passage.text, words, stated=True, any_mark=all_marked)
        else:
            placed = _tagged(passage, words, split_lemma(forms[0])[1])
        if placed.span:
            usages.append(_Usage(path, passage.line, forms[0], name, placed))
    if not usages:
        raise ClusterabilityError(
            f"{path}: the target {' / '.join(forms)} is not in it. No usage is left. Give --target its "
            "other forms too, as in bank,banks."
        )
    if len(usages) < passages:
        note(
            f"{path}: found {forms[0]} in {len(usages):,} of {count(passages, 'passage')}."
        )
    return usages


def _tagged(passage: Passage, words: Sequence[str], pos: str | None) -> Placed:
    """The first word with the target's lemma and part of speech, or in one of its other stated forms."""
    for word in passage.words or ():
        form = passage.text[word.start : word.end].casefold()
        same = (word.lemma.casefold() or form) == words[0] or form in words[1:]
        if same and (pos is None or word.pos in (pos, "")):
            return Placed(passage.text, (word.start, word.end))
    return Placed(passage.text, None)


def _once(usages: Iterable[_Usage]) -> Iterator[_Usage]:
    """A usage that is both in a pooled file and in its lemma's own counts once."""
    seen: dict[tuple[str, str], _Usage] = {}
    for usage in usages:
        first = seen.setdefault((usage.lemma, usage.instance), usage)
        if first is usage:
            yield usage
        elif first.path == usage.path or first.placed != usage.placed:
            raise ClusterabilityError(
                f"{usage.where}: instance {usage.instance} of {usage.lemma} is repeated (first at "
                f"{first.where}). Keep one, or name a column of unique ids with --column instance=HEADER."
            )


def _collect(usages: Iterable[_Usage], source: Path) -> pd.DataFrame:
    rows, lost, doubtful = [], [], []
    for usage in usages:
        placed = usage.placed
        if placed.span is None:
            lost.append(f"{usage.where}: {placed.reason}")
            continue
        rows.append(
            (usage.lemma, usage.instance, placed.context, *placed.span, usage.grouping)
        )
        if placed.doubtful:
            file = (
                "" if usage.path == source else f" of {usage.path.relative_to(source)}"
            )
            doubtful.append(
                f"'{placed.target[:40]}' for {usage.lemma} on line {usage.line}{file}"
            )
    if not rows:
        raise ClusterabilityError(
            f"{lost[0]}. No usage is left. Mark each target as <head>word</head> or [[word]], give its "
            "position, or name it with --target."
        )
    if lost:
        warn(
            f"Left out {count(len(lost), 'usage')} without a sound target. {listing(lost, 3)}."
        )
    if doubtful:
        warn(
            f"{source}: kept as irregular forms, but may be on the wrong word: {listing(doubtful, 3)}."
        )
    warn_of_twins({row[0] for row in rows}, source)
    return pd.DataFrame(rows, columns=[*COLUMNS, "grouping"]).sort_values(
        COLUMNS[:2], ignore_index=True
    )


def marked_usages(texts: Iterable[str]) -> pd.DataFrame:
    """The `context`, `start` and `end` of strings that each mark their target."""
    rows = []
    for text in map(str, texts):
        placed = search(text, [])
        if placed.span is None:
            raise ClusterabilityError(
                f"{text[:60]!r} has no target. Mark it as <head>word</head> or [[word]]."
            )
        rows.append((placed.context, *placed.span))
    if not rows:
        raise ClusterabilityError(
            "There are no contexts. Give a list: a generator can be read only once."
        )
    return pd.DataFrame(rows, columns=COLUMNS[2:])


def check_usages(usages: pd.DataFrame) -> pd.DataFrame:
    """A user's own frame with only the usages table's columns, so that no sense tag goes further."""
    frame = require_columns(usages, COLUMNS[:2], "The usages table", *COLUMNS[2:])[
        COLUMNS
    ]
    start, end = (
        pd.to_numeric(frame[name], errors="coerce") for name in ("start", "end")
    )
    inside = (start >= 0) & (start < end) & (end <= frame["context"].str.len())
    for wrong, problem in (
        (~inside, "has a span outside its sentence"),
        (frame.duplicated(COLUMNS[:2]), "is repeated"),
    ):
        if wrong.any():
            raise ClusterabilityError(
                f"The usage {' '.join(frame.loc[wrong, COLUMNS[:2]].iloc[0])} {problem}."
            )
    return frame.assign(start=start.astype(int), end=end.astype(int)).sort_values(
        COLUMNS[:2], ignore_index=True
    )

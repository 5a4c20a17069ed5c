"""Where reading starts: the options for each input, and what that input is."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from clusterability.data import files
from clusterability.data.errors import ClusterabilityError, listing, suggest, warn
from clusterability.data.files import AnyPath
from clusterability.data.runs import as_path

from . import arrays, delimited, records, workbook
from .columns import from_frame, from_rows, require_header
from .headers import (
    FRAME,
    HEADER_WITHIN,
    Layouts,
    Stated,
    column_advice,
    find_column,
    header_keys,
    listed_keys,
    numbered_header,
    stated_columns,
)
from .sheet import Sheet

Source = AnyPath | pd.DataFrame
Encoding = str | Mapping[str, str]  # one name, or a name for each file

ALL = "*"  # in place of a file's name
MAX_LINES = 5_000_000

_XML_START = re.compile(r"(?as)[^\w<]*<(.*<)?(corpus|lexelt|instances|tokens)\b")


@dataclass(frozen=True, eq=False)
class Input:
    """A file, a folder or a data frame, with the options that apply to it."""

    source: Path | pd.DataFrame
    name: str  # in messages
    encoding: str = "utf-8"
    columns: Stated = field(default_factory=dict)

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @cached_property
    def kind(self) -> Literal["folder", "table", "xml", "arrays", "text"]:
        """What it is, by its name or else by how it starts."""
        if self.path and self.path.is_dir():
            return "folder"
        if not self.path or files.is_table(self.path):
            return "table"
        suffix = files.suffix(self.path)
        if suffix in (".xls", ".xlsm", ".xlsb", ".ods", ".numbers"):
            raise ClusterabilityError(
                f"{self.name}: {suffix} files are not read. Save it as .xlsx or .csv."
            )
        if suffix in files.ARRAY_SUFFIXES:
            return "arrays"
        if suffix == ".xml" or self._starts_as_xml():
            return "xml"
        return "table" if records.is_json(self.path, self.top) else "text"

    def _starts_as_xml(self) -> bool:
        """XML declares its own encoding, so its first bytes are not decoded."""
        if self._piped:
            return False
        start = files.read_text(self.name, "latin-1", most=4_096).replace("\0", "")
        return _XML_START.match(start) is not None

    @cached_property
    def _piped(self) -> str:
        """The text of a pipe, which can be read only once; "" for any other file."""
        if not Path(self.name).is_fifo():
            return ""
        return files.read_text(self.name, self.encoding) + "\n"

    @cached_property
    def top(self) -> str:
        """The start of the text."""
        most = delimited.TOP
        return self._piped[:most] or files.read_text(
            self.name, self.encoding, most=most
        )

    def text(self, *, newline: str | None = None) -> str:
        return self._piped or files.read_text(self.name, self.encoding, newline=newline)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, from a file of any size."""
        if self._piped:
            return enumerate(self._piped.split("\n"), 1)
        return files.read_lines(self.name, self.encoding)

    def has_header(self, *layouts: Sequence[str]) -> bool:
        """Whether the text is a table with one of these layouts."""
        header = delimited.find_header(self.top, layouts, self.columns)
        if header is None:
            return False
        # A list of words may well start with `word` or `target`.
        _, (_, cells) = header
        return len(cells) > 1 or header_keys(cells) in map(header_keys, layouts)

    def holds(self, *layouts: Sequence[str]) -> bool:
        """Whether it is a table by its kind, or text with one of these layouts."""
        if self.kind == "text":
            return self.has_header(*layouts)
        return self.kind == "table"

    def table(self, *layouts: Sequence[str], notices: bool = True) -> Sheet:
        """The table under the first row that has all the roles of one of `layouts`."""
        sheet = self._table(layouts)
        if notices and sheet.skipped:
            warn(f"{self.name}: skipped {listing(sheet.skipped)}.")
        return sheet

    def _table(self, layouts: Layouts) -> Sheet:
        blank = Sheet(self.name, self.path, {}, {}, [], self.columns)
        if isinstance(self.source, pd.DataFrame):
            return from_frame(replace(blank, unit="row"), self.source, layouts)
        if self.kind == "table" and files.suffix(self.source) == ".xlsx":
            rows = workbook.workbook_rows(self.source, layouts, self.columns)
            return from_rows(blank, rows, layouts)
        text = self.text(newline="")
        if max(text.count("\n"), text.count("\r")) > MAX_LINES:
            raise ClusterabilityError(
                f"{self.name}: a table may have {MAX_LINES:,} lines at most. Split it."
            )
        if records.is_json(self.source, text):
            unit, rows = records.record_rows(self.name, text)
            if rows[1:]:
                require_header(blank, rows[:1], layouts)
            return from_rows(replace(blank, unit=unit), rows, layouts)
        separator, rows = delimited.text_rows(self.name, text, layouts, self.columns)
        return from_rows(replace(blank, separator=separator), rows, layouts)

    @cached_property
    def top_rows(self) -> list[list[list[str]]]:
        """The rows that may be the header, in each sheet or under each separator."""
        if isinstance(self.source, pd.DataFrame):
            return [[list(map(str, [*self.source.columns, *self.source.index.names]))]]
        if self.kind == "xml":
            return []
        if self.kind == "arrays":
            with files.reading(self.source):
                return [[arrays.column_names(self.source)]]
        if files.suffix(self.source) == ".xlsx":
            tables = workbook.visible_sheets(self.source, 2 * HEADER_WITHIN)
        elif records.is_json(self.source, self.top):
            return [[records.field_names(self.top)]]
        else:
            tables = dict(delimited.top_rows(self.top))
        return [[cells for _, cells in rows] for rows in tables.values() if rows]

    def row_with(self, role: str, header: str) -> list[str]:
        """The top row that has this header, or all of a list of them; [] if none."""
        for rows in self.top_rows:
            for cells in [
                numbered_header(list(enumerate(rows)), {role: header}),
                *rows,
            ]:
                keys = header_keys(cells)
                if keys.issuperset(listed_keys(header, keys)):
                    return cells
        return []


@dataclass(frozen=True)
class Reading:
    """The encoding and the named columns of some files, and of `ALL` inputs.

    A header that is named for several inputs serves those that have it.
    """

    encodings: dict[str, str]
    columns: dict[str, dict[str, str]]

    @classmethod
    def of(
        cls, encoding: Encoding, columns: "Columns | None", *sources: object
    ) -> "Reading":
        """Refuse a setting that matches nothing among the sources, before any work."""
        if isinstance(columns, Reading):
            return columns
        codecs = {ALL: encoding} if isinstance(encoding, str) else encoding
        named: dict[str, dict[str, str]] = defaultdict(dict)
        for name, value in (columns or {}).items():
            if isinstance(value, Mapping):
                named[str(name)] |= stated_columns(value)
            else:
                named[ALL] |= stated_columns({name: value})
        headers: dict[str, dict[str, str]] = defaultdict(dict)
        reading = cls({ALL: "utf-8"}, headers)
        inputs = _inputs(sources) if named or set(codecs) - {ALL} else []
        for name, codec in codecs.items():
            for key in _matches(str(name), inputs):
                reading.encodings[key] = files.require_encoding("--encoding", codec)
        opened = [(_key(source), reading.open(source)) for source in inputs]
        # A file's own setting comes first.
        for name in sorted(named, key=lambda name: name == ALL):
            keys = _matches(name, inputs)
            served = [(key, file) for key, file in opened if name == ALL or key in keys]
            for role, header in named[name].items():
                tables = [file for key, file in served if role not in headers[key]]
                _require_header(tables, role, header)
                for key in keys:
                    headers[key].setdefault(role, header)
        return reading

    @property
    def keywords(self) -> dict[str, Any]:
        """`encoding` and `columns`, for a reader of any of the sources."""
        return {"encoding": self.encodings, "columns": self}

    def open(self, source: Source, label: str = "") -> Input:
        """Any input, also one that lies beside the sources. `label` names a frame."""
        if isinstance(source, pd.DataFrame):
            name = f"{FRAME} {label}".strip()
        elif isinstance(source, str | os.PathLike):
            source = as_path(source)
            name = str(source)
        else:
            raise ClusterabilityError(
                f"Expected a path or a data frame, not {type(source).__name__}."
            )
        key = _key(source)
        encoding = self.encodings.get(key, self.encodings[ALL])
        stated = self.columns.get(ALL, {}) | self.columns.get(key, {})
        return Input(source, name, encoding, stated)


# {role: header} and {file: {role: header}}, or options that have been checked.
Columns = Mapping[str, Any] | Reading


def open_input(
    source: Source, encoding: Encoding = "utf-8", columns: Columns | None = None
) -> Input:
    """A reader's only input, with its options checked."""
    return Reading.of(encoding, columns, source).open(source)


def read_sheet(source: Source, *layouts: Sequence[str]) -> Sheet:
    """A table that this package wrote."""
    return open_input(source).table(*layouts)


def _key(source: Source) -> str:
    return FRAME if isinstance(source, pd.DataFrame) else os.path.realpath(source)


def _inputs(sources: Sequence[object]) -> list[Path | pd.DataFrame]:
    """The data frames and files, with the tables and XML files of each folder."""
    inputs: list[Path | pd.DataFrame] = []
    for source in sources:
        if isinstance(source, pd.DataFrame):
            inputs.append(source)
        elif isinstance(source, str | os.PathLike):
            path = as_path(source)
            if not path.is_dir():
                inputs.append(path)
            for file in sorted(path.rglob("[!.~]*")):
                if files.suffix(file) in (*files.SUFFIXES, ".xml"):
                    inputs.append(file)
    return inputs


def _matches(name: str, inputs: Sequence[Source]) -> list[str]:
    """The keys of the files that a name means: a path, its end, or a folder's."""
    if name == ALL:
        return [ALL]
    named = as_path(name)
    paths = [path.absolute() for path in inputs if isinstance(path, Path)]
    matches = [path for path in paths if Path(_key(path)).is_relative_to(_key(named))]
    if not matches:
        matches = [path for path in paths if str(path).endswith(os.sep + str(named))]
    # A whole path can also name a table that is read because it lies beside an input.
    if not matches and named.is_absolute() and named.exists():
        matches = [named]
    if not matches:
        raise ClusterabilityError(
            f"An encoding or a column is given for '{name}', which is none of the "
            f"files to read. {suggest(name, [path.name for path in paths])}"
        )
    return list(map(_key, matches))


def _require_header(tables: Sequence[Input], role: str, header: str) -> None:
    # A pipe cannot be looked at first.
    if not tables or any(Path(table.name).is_fifo() for table in tables):
        return
    rows = {table: table.row_with(role, header) for table in tables}
    holder = max(tables, key=lambda table: bool(rows[table]))
    problem = f"no header is '{header}', which was named for {role}."
    if not rows[holder]:
        headers = max((top[0] for top in holder.top_rows), key=len, default=[])
        names = listing((table.name for table in tables), 3)
        raise ClusterabilityError(f"{names}: {problem} {suggest(header, headers)}")
    # A usual column that the user passed over in one table may not serve in another.
    usual = find_column(role, header_keys(rows[holder]) - header_keys([header]), {})
    for table in tables:
        if usual and not rows[table] and table.row_with(role, usual):
            raise ClusterabilityError(
                f"{table.name}: {problem} To name it for one file alone, write "
                f"{column_advice(holder.name, role, header)}."
            )

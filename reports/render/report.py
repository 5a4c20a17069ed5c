"""What a format renders: tables and figures in sections, after a title and an opening page."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from .layout import Layout
from .table import Table, one_line, slug

if TYPE_CHECKING:
    from .drawing import Drawing

SAFE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    drawing: "Drawing"
    number: str = ""

    @cached_property
    def pdf(self) -> bytes:
        return self.drawing.pdf()

    @cached_property
    def png(self) -> bytes:
        from .drawing import as_png

        return as_png(self.pdf)

    def is_wide(self, layout: Layout) -> bool:
        """Whether it needs both columns of the page."""
        return layout.two_columns and self.drawing.points > layout.column + 0.1


Item = Table | Figure
Sections = Mapping[str, Sequence[Item]]


@dataclass(frozen=True)
class Heading:
    text: str
    part: str  # "opening", "main" or "appendix"


@dataclass(frozen=True)
class Report:
    """`opening` maps headings to text, in which a line is a paragraph. Any heading may be empty."""

    title: str = ""
    opening: Mapping[str, str] = field(default_factory=dict)
    sections: Sections = field(default_factory=dict)
    appendix: Sections = field(default_factory=dict)
    numbers: Mapping[str, str] = field(default_factory=dict)  # by name; see `numbered`

    @property
    def items(self) -> list[Item]:
        return [
            item
            for part in (self.sections, self.appendix)
            for items in part.values()
            for item in items
        ]

    @property
    def tables(self) -> list[Table]:
        return [item for item in self.items if isinstance(item, Table)]

    def flow(self) -> Iterator[Heading | str | Item]:
        """The headings, paragraphs, tables and figures in the order in which they are read."""
        for heading, text in self.opening.items():
            if heading:
                yield Heading(heading, "opening")
            yield from filter(None, map(one_line, text.split("\n")))
        for part, sections in (("main", self.sections), ("appendix", self.appendix)):
            for heading, items in sections.items():
                if heading and items:
                    yield Heading(
                        f"Appendix: {heading}" if part == "appendix" else heading, part
                    )
                yield from items

    def numbered(self) -> "Report":
        """Each item gets a number: 1, 2 and in the appendix A1, A2; or S1, S2 beside a paper's numbers."""
        published = any(item.number for item in self.items)
        counts: Counter[tuple[type, str]] = Counter()
        numbers = {item.name: item.number for item in self.items}
        for prefix, sections in (("", self.sections), ("A", self.appendix)):
            for item in (
                item for items in sections.values() for item in items if not item.number
            ):
                series = type(item), "S" if published else prefix
                counts[series] += 1
                numbers[item.name] = f"{series[1]}{counts[series]}"
        return replace(self, numbers=numbers)

    def label(self, item: Item) -> str:
        """What opens the item's caption, such as "Table 8: ", if the report is numbered."""
        if item.name not in self.numbers:
            return ""
        return f"{'Table' if isinstance(item, Table) else 'Figure'} {self.numbers[item.name]}: "

    def anchored(self) -> Iterator[tuple[Item, str]]:
        """The items, each with a name for cross-references that no other has."""
        seen: Counter[str] = Counter()
        for item in self.items:
            name = item.name if SAFE_NAME.fullmatch(item.name) else slug(item.name)
            seen[name] += 1
            yield item, name if seen[name] == 1 else f"{name}:{seen[name]}"


def as_report(content: Item | Sequence[Item] | Report) -> Report:
    if isinstance(content, Report):
        return content
    return Report(
        sections={"": content if isinstance(content, Sequence) else [content]}
    )

"""What a format renders: tables and figures in sections, after a title and an opening page."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from .table import Table

if TYPE_CHECKING:
    from .drawing import Drawing


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    drawing: "Drawing"
    number: str = ""


Item = Table | Figure
Sections = Mapping[str, Sequence[Item]]


@dataclass(frozen=True)
class Report:
    """`opening` maps headings to text, in which a line is a paragraph. Any heading may be empty."""

    title: str = ""
    opening: Mapping[str, str] = field(default_factory=dict)
    sections: Sections = field(default_factory=dict)
    appendix: Sections = field(default_factory=dict)

    @property
    def items(self) -> list[Item]:
        return [item for part in (self.sections, self.appendix) for items in part.values() for item in items]

    @property
    def tables(self) -> list[Table]:
        return [item for item in self.items if isinstance(item, Table)]

    def flow(self) -> Iterator["Heading | str | Item"]:
        """The headings, paragraphs, tables and figures in the order in which they are read."""
        for heading, text in self.opening.items():
            if heading:
                yield Heading(heading, "opening")
            yield from filter(str.strip, text.split("\n"))
        for part, sections in (("main", self.sections), ("appendix", self.appendix)):
            for heading, items in sections.items():
                if heading and items:
                    yield Heading(f"Appendix: {heading}" if part == "appendix" else heading, part)
                yield from items

    def numbered(self) -> "Report":
        """Each item gets a number: 1, 2 and in the appendix A1, A2; or S1, S2 beside a paper's numbers."""
        published = any(item.number for item in self.items)
        counts: Counter[tuple[type, str]] = Counter()

        def numbered(item: Item, prefix: str) -> Item:
            if item.number:
                return item
            prefix = "S" if published else prefix
            counts[type(item), prefix] += 1
            return replace(item, number=f"{prefix}{counts[type(item), prefix]}")

        sections, appendix = (
            {heading: [numbered(item, prefix) for item in items] for heading, items in part.items()}
            for part, prefix in ((self.sections, ""), (self.appendix, "A"))
        )
        return replace(self, sections=sections, appendix=appendix)


@dataclass(frozen=True)
class Heading:
    text: str
    part: str  # "opening", "main" or "appendix"

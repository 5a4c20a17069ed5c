"""Senseval-2 and LEXSUB XML as it is really found, and answer keys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.entities import html5
from pathlib import Path
from typing import Any

from lxml import etree

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.io.cells import clean, identifier
from clusterability.data.io.files import read_text, reading
from clusterability.data.io.sheet import SUFFIXES, has_header, read_sheet

# The British National Corpus's own names for quotation marks, a soft hyphen, feet and inches.
_ENTITIES = {**html5, "bquo;": "“", "equo;": "”", "rehy;": "-", "ft;": "′", "ins;": "″"}
_STRAY = re.compile(
    rb"<!\[CDATA\[.*?\]\]>|&([A-Za-z][\w.-]*;)|&(?!#\d+;|#x[\da-fA-F]+;)|<(?![A-Za-z/?!])", re.DOTALL
)
_KEY_TAG = re.compile(r"""<(instance|sense)\s+id=(["'])(.*?)\2""")
_OPEN, _CLOSE = "\U000f0001", "\U000f0002"  # private-use characters that mark the target


@dataclass(frozen=True)
class Instance:
    line: int
    lemma: str
    id: str
    before: str
    target: str
    after: str
    senses: list[str]


def is_xml(path: Path) -> bool:
    with reading(path), path.open("rb") as file:
        start = file.read(4_096)
    return path.suffix.lower() == ".xml" or re.match(rb"(?s)\W*?(?=<).*<(corpus|lexelt)\b", start) is not None


def read_instances(path: Path, encoding: str) -> Iterator[Instance]:
    for element in _parse(path, encoding).iter("instance"):
        lexelt = next(element.iterancestors("lexelt"), None)
        if lexelt is None or not lexelt.get("item") or not element.get("id"):
            raise ClusterabilityError(
                f'{path}, line {element.sourceline}: expected <instance id="..."> inside <lexelt item="...">.'
            )
        context = element.find("context")
        if context is not None and (head := context.find(".//head")) is not None:
            head.text, head.tail = _OPEN + (head.text or ""), _CLOSE + (head.tail or "")
        for token in element.iter("wf"):
            token.tail = token.tail or " "
        before, _, rest = ("" if context is None else "".join(context.itertext())).partition(_OPEN)
        target, _, after = rest.partition(_CLOSE)
        senses = [answer.get("senseid") for answer in element.iter("answer") if answer.get("senseid")]
        name, key = clean(lexelt.get("item")), identifier(clean(element.get("id")))
        yield Instance(element.sourceline, name, key, before, target, after, senses)


def _parse(path: Path, encoding: str) -> Any:
    unknown = set()

    def repair(found: re.Match[bytes]) -> bytes:
        if found[0].startswith(b"<!["):
            return found[0]
        if found[1] is None:
            return b"&#%d;" % found[0][0]
        if (name := found[1].decode()) not in _ENTITIES:
            unknown.add(f"&{name}")
        return "".join(f"&#{ord(letter)};" for letter in _ENTITIES.get(name, " ")).encode()

    # XML declares its own encoding, unless the user names one.
    stated = None if encoding == "utf-8" else "utf-8"
    with reading(path):
        content = read_text(path, encoding).encode() if stated else path.read_bytes()
    # No entity reference survives the repair, so none can be resolved or expanded.
    parser = etree.XMLParser(encoding=stated, resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(_STRAY.sub(repair, content).lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise ClusterabilityError(
            f"{path}, line {error.lineno}: cannot be read as XML ({error.msg}). "
            "Text is read as UTF-8 unless the file declares another encoding or --encoding names one."
        ) from None
    if unknown:
        warn(f"{path}: entities with no known character became spaces: {listing(sorted(unknown), 5)}.")
    return root


def read_key(path: Path, encoding: str) -> list[tuple[str, str, str]]:
    """(lemma or "", instance, sense) from SenseClusters' layout, the scorer's, or a table."""
    if path.suffix.lower() in SUFFIXES or has_header(path, ["instance", "sense"], encoding=encoding):
        sheet = read_sheet(path, ["instance", "sense"], encoding=encoding)
        lemmas = sheet.text("lemma") if "lemma" in sheet else [""] * len(sheet.lines)
        rows = zip(lemmas, sheet.ids("instance"), sheet.labels("sense"), strict=True)
        return [row for row in rows if row[2]]
    answers = []
    for number, line in enumerate(map(clean, read_text(path, encoding).split("\n")), 1):
        if line.startswith("<"):
            tags = [(kind, value) for kind, _, value in _KEY_TAG.findall(line)]
            words = (
                ["", *(value for _, value in tags)]
                if tags and tags[0][0] == "instance"
                else [""] * bool(tags)
            )
        else:
            words = [re.sub(r"/[\d.]+$", "", word) for word in line.partition("!!")[0].split()]
        if len(words) == 1 or (len(words) == 2 and words[0]):
            raise ClusterabilityError(
                f"{path}, line {number}: found {line[:60]!r}. Expected 'lemma instance sense ...' "
                'or <instance id="..."/> <sense id="..."/>.'
            )
        answers += [(words[0], identifier(words[1]), sense) for sense in words[2:]]
    return answers

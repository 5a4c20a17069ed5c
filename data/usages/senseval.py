"""Senseval-2, LEXSUB and SemEval-2013 XML, as it is really found."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from html.entities import html5
from pathlib import Path
from typing import Any

from lxml import etree

from clusterability.data.errors import ClusterabilityError, listing, warn
from clusterability.data.files import opened, read_text, suffix
from clusterability.data.lemmas import split_lemma
from clusterability.data.tables.cells import clean, identifier

from .positions import USUAL, Given, place
from .targets import Placed, joined

# The British National Corpus's own names for quotation marks, a soft hyphen, feet and inches.
_ENTITIES = {**html5, "bquo;": "“", "equo;": "”", "rehy;": "-", "ft;": "′", "ins;": "″"}
_USED = "lexelt|instances|instance|answer|context|head|wf"
_VALUE = r"""(?:"[^"<]*+"|'[^'<]*+')"""
_MARKUP = re.compile(
    rf"""<(?!/?(?!answer)(?:{_USED})(?:\s++[\w.-]++={_VALUE})*+\s*+/?>)(?:
        !\[CDATA\[(?P<data>.*?)(?:\]\]>|(?P<unclosed>\Z))
      | !--.*?(?:-->|\Z) | \?[^<>]*+> | !DOCTYPE[^>\[]*+(?:\[[^\]]*+\]?)?\s*+>?
      | (?P<slash>/?)(?P<name>[A-Za-z_][\w:.-]*+)
        (?P<attributes>(?:\s++[\w:.-]++\s*+=\s*+(?:{_VALUE}|(?:[^\s<>"'/]|/(?!>))++))*+)\s*+(?P<empty>/?)>
    )?""",
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(rf"(?<=\s)([\w:.-]++)\s*+=\s*+(?:({_VALUE})|(\S++))")
_REFERENCE = re.compile(
    r"&(?:([A-Za-z][\w.-]{0,40};)|#(\d{1,7});|#x([\da-fA-F]{1,6});)?"
)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# What a Latin, Greek or Cyrillic letter or a quotation mark in UTF-8 looks like as Latin-1.
_GARBLED = re.compile("[ÂÃÄÅÎÏÐÑ][\x80-\xbf]|â[\x80€].")
_BREAKS = ("p", "s", "w", "br", "lb", "div", "li")  # part the words on either side
_OPEN, _CLOSE = (
    "\U000f0001",
    "\U000f0002",
)  # private-use characters that mark the target


@dataclass(frozen=True)
class Instance:
    line: int
    lemma: str
    id: str
    placed: Placed
    senses: list[str]


def is_xml(path: Path) -> bool:
    start = read_text(path, "latin-1", most=4_096).replace("\0", "")
    corpus = re.match(r"(?as)[^\w<]*<(.*<)?(corpus|lexelt|instances)\b", start)
    return suffix(path) == ".xml" or corpus is not None


def read_instances(path: Path, encoding: str) -> Iterator[Instance]:
    elements = list(_parse(path, encoding).iter("instance"))
    if not elements:
        raise ClusterabilityError(
            f"{path}: has no <instance>. XML is read in the layouts of Senseval-2, LEXSUB and SemEval-2013."
        )
    for element in elements:
        lemma, name = _lemma(element), identifier(clean(element.get("id", "")))
        if not lemma or not name:
            raise ClusterabilityError(
                f'{path}, line {element.sourceline}: expected <instance id="..."> inside <lexelt item="..."> '
                'or <instances lemma="...">.'
            )
        senses = [
            answer.get("senseid")
            for answer in element.iter("answer")
            if answer.get("senseid")
        ]
        yield Instance(element.sourceline, lemma, name, _target(element, lemma), senses)


def _lemma(instance: Any) -> str:
    for element in (
        *instance.iterancestors("lexelt"),
        instance,
        *instance.iterancestors("instances"),
    ):
        word, pos = (
            element.get("item") or element.get("lemma"),
            element.get("partOfSpeech"),
        )
        if word:
            return clean(f"{word}.{pos}" if pos else word)
    return ""


def _target(instance: Any, lemma: str) -> Placed:
    if instance.get("tokenStart"):
        words = [
            word for word in (instance.get("token"), split_lemma(lemma)[0]) if word
        ]
        position = f"{instance.get('tokenStart')}:{instance.get('tokenEnd')}"
        return place([Given("".join(instance.itertext()), position, words)], USUAL)[0]
    context = instance.find("context")
    head = None if context is None else context.find(".//head")
    if head is None:
        return Placed("", None, "no target is marked")
    head.text, head.tail = _OPEN + (head.text or ""), _CLOSE + (head.tail or "")
    for token in context.iter("wf"):
        token.tail = token.tail or " "
    before, _, rest = "".join(context.itertext()).partition(_OPEN)
    target, _, after = rest.partition(_CLOSE)
    return joined(before, target, after)


def _own_encoding(path: Path) -> str:
    """XML declares its encoding. A declaration that reads as ASCII is not in UTF-16, whatever it says."""
    with opened(path) as file:
        start = file.read(200)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in start[:2]:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    declared = re.match(
        rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf-?16))([\w.-]+)""", start
    )
    return declared[1].decode() if declared else "utf-8"


def _parse(path: Path, encoding: str) -> Any:
    """Only the elements in use are kept, so faults in other markup do no harm, nor does a second root."""
    encoding = _own_encoding(path) if encoding == "utf-8" else encoding
    text = read_text(path, encoding)
    garbled = None if encoding.lower().startswith("utf") else _GARBLED.search(text)
    if garbled:
        warn(
            f"{path}: is read as {encoding}, but {garbled[0]!r} suggests that it was saved as UTF-8. If so, "
            'make its first line say encoding="UTF-8", and give no --encoding.'
        )
    unknown = set()

    def markup(found: re.Match[str]) -> str:
        if found["unclosed"] is not None:
            line = text.count("\n", 0, found.start()) + 1
            raise ClusterabilityError(
                f"{path}, line {line}: <![CDATA[ is never closed with ]]>."
            )
        if found["data"] is not None or found[0] == "<":
            return escape(
                found[0] if found["data"] is None else found["data"], quote=False
            )
        return _tag(found) + "\n" * found[0].count("\n")

    def reference(found: re.Match[str]) -> str:
        name, decimal, hexadecimal = found.groups()
        if name and name not in _ENTITIES:
            unknown.add(found[0])
        if decimal or hexadecimal:
            letters = chr(
                min(int(decimal) if decimal else int(hexadecimal, 16), 0x10FFFF)
            )
        else:
            letters = _ENTITIES.get(name, " ") if name else "&"
        return "".join(f"&#{ord(letter)};" for letter in _FORBIDDEN.sub(" ", letters))

    # No entity reference survives the repair, so none can be resolved or expanded.
    repaired = _REFERENCE.sub(reference, _MARKUP.sub(markup, _FORBIDDEN.sub(" ", text)))
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(
            f"<file>{repaired.replace(']]>', ']]&gt;')}</file>", parser
        )
    except etree.XMLSyntaxError as error:
        raise ClusterabilityError(
            f"{path}, line {error.lineno}: cannot be read as XML ({error.msg}). Is a tag missing?"
        ) from None
    if unknown:
        warn(
            f"{path}: entities with no known character became spaces: {listing(sorted(unknown), 5)}."
        )
    return root


def _tag(found: re.Match[str]) -> str:
    """A used tag in its well-formed spelling; a space or nothing for any other."""
    name = (found["name"] or "").lower()
    if name in _BREAKS:
        return " "
    if name not in _USED.split("|") or (name == "answer" and found["slash"]):
        return ""
    pairs = {
        key: quoted or f'"{bare}"'
        for key, quoted, bare in _ATTRIBUTE.findall(found["attributes"])
    }
    attributes = "".join(
        f" {key}={value}" for key, value in pairs.items() if ":" not in key
    )
    end = "/>" if found["empty"] or name == "answer" else ">"
    return f"<{found['slash']}{name}{attributes}{end}".replace("\n", " ")

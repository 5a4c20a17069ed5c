"""The typography of captions, notes and headers, for every format with italics."""

import re

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_VARIABLE = re.compile(r"(?:^|(?<=[ (]))([knptFρ]|R(?!\.))(?=$|[ ,:;)²]|\.(?: |$))")
_RELATION = re.compile(r"^(²?) ([<=>≤≥]) ")
_AFTER_MARK = re.compile(r"(?<=\*) $|(?<=†) ")

# Text and its look: "b" for bold, "i" for the name of a statistic, or "" for plain.
Part = tuple[str, str]


def one_line(text: str) -> str:
    """Without line breaks and control characters, which no format holds in a cell."""
    return _CONTROLS.sub(" ", text).strip()


def prose_parts(text: str) -> list[Part]:
    """Statistics of one letter go in italics, and no line ends in "** p < 0.01"."""
    parts = []
    for place, part in enumerate(_VARIABLE.split(one_line(text))):
        part = _AFTER_MARK.sub("\u00a0", part)
        part = _RELATION.sub("\\1\u00a0\\2\u00a0", part)
        if part:
            parts.append((part, "i" if place % 2 else ""))
    return parts

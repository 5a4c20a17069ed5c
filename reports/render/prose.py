"""The typography of captions, notes and headers, for every format that has italics."""

import re

_VARIABLE = re.compile(r"(?:^|(?<=[ (]))([knptFρ]|R(?!\.))(?=$|[ ,:;)²]|\.(?: |$))")
_RELATION = re.compile(r"^²? [<=>≤≥] ")
_MARK = re.compile(r"(?<=\*) $|(?<=†) ")
_NO_BREAK = "\u00a0"

# A stretch of text and its look: "b" for bold, "i" for the name of a statistic, or "" for plain.
Part = tuple[str, str]


def prose_parts(text: str) -> list[Part]:
    """One-letter names of statistics go in italics, and no line ends inside "** p < 0.01"."""
    parts = []
    for place, part in enumerate(_VARIABLE.split(text)):
        bound = _RELATION.sub(
            lambda found: found[0].replace(" ", _NO_BREAK), _MARK.sub(_NO_BREAK, part)
        )
        parts.append((bound, "i" if place % 2 else ""))
    return [(part, look) for part, look in parts if part]

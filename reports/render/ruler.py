"""How wide a text will be in print, and where its lines break."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from .latex_text import BREAK, printable

# Ems, by the metrics of Latin Modern and Times. Signs that LaTeX sets as mathematics are left to _OTHER.
_WIDTHS = {
    "modern": {
        **{
            0.28: "!',.:;[]`il|‘’",
            0.34: " -fj",
            0.4: "()Irst",
            0.45: "cez†",
            0.5: "$*/0123456789?ago{}–",
        },
        **{
            0.53: '"Jkqvxy\\',
            0.56: "S^bdhnpu",
            0.68: "EFLPZ",
            0.75: "ABCHNRTUVXY_w",
            0.84: "#%m",
        },
        **{1.03: "MW—…"},
    },
    "times": {
        **{
            0.25: " ,.",
            0.28: "/:;ijlt|",
            0.34: "!'()-I[]`fr‘’",
            0.39: "Js",
            0.45: "?acez",
        },
        **{
            0.5: "#$*0123456789^_bdghknopquvxy{}†–\\",
            0.56: '"FPS',
            0.67: "BCELRTZ",
            0.84: "%",
        },
        **{0.73: "ADHKNOQUVXYw", 1.0: "@MW—…"},
    },
}
_OTHER = 0.79
_CODE_POINT = 5.6  # what pdflatex prints for a sign that it lacks: [U+94F6]
_PIECE = re.compile(r"[^_/+:*-]+[_/+:*-]*|.")
_UNBROKEN = re.compile(rf"[^ {BREAK}]*[ {BREAK}]?")


@dataclass(frozen=True)
class Ruler:
    """Measures in ems, erring on the wide side. `any_script` is false for pdflatex."""

    font: str
    any_script: bool = True

    def width(self, text: str) -> float:
        return _width(text, self.font, self.any_script)

    def longest_word(self, text: str) -> float:
        return max(map(self.width, text.split()), default=0)

    def breaks(self, text: str, ems: float) -> list[int]:
        """Places inside the words that are wider than `ems`: after punctuation or, failing that, anywhere."""
        places: list[int] = []
        for word in re.finditer(r"\S+", text):
            if self.width(word[0]) > ems:
                for piece in _PIECE.finditer(text, word.start(), word.end()):
                    places += (
                        range(*piece.span())
                        if self.width(piece[0]) > ems
                        else [piece.start()]
                    )
                places.remove(word.start())
        return [
            place
            for place in places
            if not unicodedata.category(text[place]).startswith("M")
        ]

    def breakable(self, text: str, ems: float) -> str:
        """The text with `BREAK` at its `breaks`."""
        places = self.breaks(text, ems)
        return BREAK.join(
            text[a:b] for a, b in zip([0, *places], [*places, len(text)], strict=True)
        )

    def wrap(self, text: str, ems: float) -> list[str]:
        """Lines of at most this width. They keep their last spaces, so they join to give the text."""
        if self.width(text) <= ems:
            return [text]
        lines, used = [""], 0.0
        for piece in filter(None, _UNBROKEN.findall(self.breakable(text, ems))):
            if lines[-1] and used + self.width(piece.rstrip()) > ems:
                lines.append("")
                used = 0
            lines[-1] += piece.removesuffix(BREAK)
            used += self.width(piece)
        return lines


@lru_cache(maxsize=65_536)
def _width(text: str, font: str, any_script: bool) -> float:
    if len(text) != 1:
        return sum(_width(sign, font, any_script) for sign in text)
    if text == BREAK:
        return 0
    if not (any_script or printable(text)):
        return _CODE_POINT
    if unicodedata.east_asian_width(text) in "WF" or text in "ÆŒæœ→∞":
        return 1.03
    letter = unicodedata.normalize("NFD", text)[0]
    known = (ems for ems, signs in _WIDTHS[font].items() if letter in signs)
    return next(known, 0.65 if text.islower() and not text.isascii() else _OTHER)

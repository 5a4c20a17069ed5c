"""Any text as LaTeX that prints it, with no package."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from .prose import Part, prose_parts

BREAK = "\u200b"  # a space of no width: a line may end here
NEEDS_UNICODE = r"\ifdefined\Umathcode"  # true in XeLaTeX and LuaLaTeX

# The series b has digits as wide as plain type, unlike \textbf, so bold decimals stay aligned.
_LOOKS = {"": "%s", "i": "$%s$", "b": r"{\fontseries{b}\selectfont %s}"}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
_MATHS = {
    **{
        chr(0x3B1 + index): f"\\{name}"
        for index, name in enumerate(_GREEK.split())
        if name != "-"
    },
    **{
        "ο": "o",
        "Δ": r"\Delta",
        "−": "-",
        "×": r"\times",
        "≤": r"\leq",
        "≥": r"\geq",
        "±": r"\pm",
    },
    **{"²": "^2", "→": r"\rightarrow", "<": "<", ">": ">", "|": "|", "~": r"\sim"},
    **{
        "≈": r"\approx",
        "≠": r"\neq",
        "∞": r"\infty",
        "·": r"\cdot",
        "Σ": r"\Sigma",
        "³": "^3",
    },
}
_LETTERS = dict(
    zip(
        "ßæÆœŒøØłŁı",
        ["ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L", "i"],
        strict=True,
    )
)
_T1_LETTERS = dict(
    zip("ðÐþÞŋŊđĐ", ["dh", "DH", "th", "TH", "ng", "NG", "dj", "DJ"], strict=True)
)
_T1 = r"{\fontencoding{T1}\selectfont%s}"
_SYMBOLS = {
    **{sign: f"\\{sign}" for sign in "_%&#${}"},
    **{
        sign: f"{{{sign}}}" for sign in "[]*"
    },  # after \\, a bare [ or * is read as its option
    **{sign: f"\\ensuremath{{{code}}}" for sign, code in _MATHS.items()},
    **{sign: f"{{\\{code}}}" for sign, code in _LETTERS.items()},
    **{sign: _T1 % f"\\{code}" for sign, code in _T1_LETTERS.items()},
    **{
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
        "`": "{`}",
    },
    **{
        "–": "--{}",
        "—": "---{}",
        "†": r"\dag{}",
        "…": r"\dots{}",
        "¿": "?`",
        "¡": "!`",
        "\u00a0": "~",
    },
    **{
        "‘": "{`}",
        "’": "{'}",
        "“": "``",
        "”": "''",
        "°": r"\textdegree{}",
        "§": r"\S{}",
    },
    **{
        "«": _T1 % r"\guillemotleft",
        "»": _T1 % r"\guillemotright",
        "„": _T1 % r"\quotedblbase",
    },
    **{BREAK: r"\allowbreak{}"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        "`'^~=u.\"rHvdck",
        strict=True,
    )
)


@lru_cache(maxsize=65_536)
def escape(text: str) -> str:
    code = "".join(map(_character, unicodedata.normalize("NFC", text)))
    # Doubled, these signs would merge into a dash or a quotation mark.
    return re.sub(r"([-,])(?=\1)(?!-+\{\})", r"\1{}", code)


def styled(parts: Iterable[Part]) -> str:
    return "".join(_LOOKS[look] % escape(part) for part, look in parts)


def prose(text: str) -> str:
    return styled(prose_parts(text))


def printable(sign: str) -> bool:
    """Whether pdflatex has the sign."""
    return NEEDS_UNICODE not in _character(sign)


@cache
def _character(sign: str) -> str:
    if sign in _SYMBOLS:
        return _SYMBOLS[sign]
    if sign.isascii():
        return sign if sign.isprintable() else " "
    base, *marks = list(unicodedata.normalize("NFD", sign))
    if (
        marks
        and (base.isascii() or base in _LETTERS)
        and base.isalpha()
        and set(marks) <= set(_ACCENTS)
    ):
        code = _character(base)
        for mark in marks:
            code = f"\\{_ACCENTS[mark]}{{{code}}}"
        return _T1 % code if "\u0328" in marks else code
    # pdflatex has no font for other scripts, and prints the code point. XeLaTeX and LuaLaTeX print the sign.
    return rf"{NEEDS_UNICODE} {sign}\else{{[U+{ord(sign):04X}]}}\fi{{}}"

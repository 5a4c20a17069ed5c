"""Any text as LaTeX that prints it, with no package; and an estimate of its width."""

import re
import unicodedata
from functools import cache

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
_MATHS = {
    **{chr(0x3B1 + index): f"\\{name}" for index, name in enumerate(_GREEK.split()) if name != "-"},
    **{"ο": "o", "Δ": r"\Delta", "−": "-", "×": r"\times", "≤": r"\leq", "≥": r"\geq", "±": r"\pm"},
    **{"²": "^2", "→": r"\rightarrow", "<": "<", ">": ">", "|": "|", "~": r"\sim"},
}
_LETTERS = dict(zip("ßæÆœŒøØłŁı", ["ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L", "i"], strict=True))
_T1_LETTERS = dict(zip("ðÐþÞŋŊđĐ", ["dh", "DH", "th", "TH", "ng", "NG", "dj", "DJ"], strict=True))
_T1 = r"{\fontencoding{T1}\selectfont%s}"
_SYMBOLS = {
    **{sign: f"\\{sign}" for sign in "_%&#${}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\, a bare [ or * is read as its option
    **{sign: f"\\ensuremath{{{code}}}" for sign, code in _MATHS.items()},
    **{sign: f"{{\\{code}}}" for sign, code in _LETTERS.items()},
    **{sign: _T1 % f"\\{code}" for sign, code in _T1_LETTERS.items()},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", '"': r"\texttt{\char34}", "`": "{`}"},
    **{"–": "--{}", "—": "---{}", "†": r"\dag{}", "…": r"\dots{}", "¿": "?`", "¡": "!`", "\u00a0": "~"},
    **{"‘": "{`}", "’": "{'}", "“": "``", "”": "''", "°": r"\textdegree{}", "§": r"\S{}"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328",
        "`'^~=u.\"rHvdck",
        strict=True,
    )
)
_VARIABLE = re.compile(r"(?:^|(?<=[ (]))[knptFR](?=$|[ ,:;)]|\.(?: |$)|\\ensuremath\{\^)")


def escape(text: str) -> str:
    code = "".join(map(_character, unicodedata.normalize("NFC", text)))
    # Doubled, these signs would merge into a dash or a quotation mark.
    return re.sub(r"([-,])(?=\1)(?!-+\{\})", r"\1{}", code)


def prose(text: str) -> str:
    """Escaped, with the one-letter names of statistics in italics."""
    # TeX cannot hyphenate a long name, so it gets places to break.
    words = (wrap(word, 2) if width(word) > 13 else [word] for word in text.split(" "))
    code = " ".join(r"\allowbreak{}".join(map(escape, parts)) for parts in words)
    code = _VARIABLE.sub(r"$\g<0>$", code).replace(r" \ensuremath{<} ", r"~\ensuremath{<}~")
    return code.replace("{*} $p$", "{*}~$p$").replace(r"\dag{} ", r"\dag~")


def _character(sign: str) -> str:
    if sign in _SYMBOLS:
        return _SYMBOLS[sign]
    if sign.isascii():
        return sign if sign.isprintable() else " "
    base, *marks = list(unicodedata.normalize("NFD", sign))
    if marks and (base.isascii() or base in _LETTERS) and base.isalpha() and set(marks) <= set(_ACCENTS):
        code = _character(base)
        for mark in marks:
            code = f"\\{_ACCENTS[mark]}{{{code}}}"
        return _T1 % code if "\u0328" in marks else code
    # pdflatex has no font for other scripts, and prints the code point. XeLaTeX and LuaLaTeX print the sign.
    return rf"\ifdefined\Umathcode {sign}\else{{[U+{ord(sign):04X}]}}\fi{{}}"


def width(text: str) -> float:
    """In ems of Computer Modern, erring on the wide side."""
    return sum(map(_width, text))


@cache
def _width(sign: str) -> float:
    if "Umathcode" in _character(sign):
        return 4.9
    for signs, ems in (
        ("il.,:;'![]|", 0.29),
        (" fjtrsI()-", 0.4),
        ("0123456789aceogz*–†/", 0.52),
        ("MWmw%@&—…", 1.0),
    ):
        if sign in signs:
            return ems
    return 0.58 if sign.islower() else 0.8


def wrap(text: str, ems: float) -> list[str]:
    """Lines of at most this width, broken at spaces and, failing those, anywhere."""
    lines = [""]
    for word in text.split():
        if lines[-1] and width(f"{lines[-1]} {word}") <= ems:
            lines[-1] += f" {word}"
            continue
        lines += [""] * bool(lines[-1])
        for sign in word:
            lines += [""] * bool(lines[-1] and width(lines[-1] + sign) > ems)
            lines[-1] += sign
    return lines

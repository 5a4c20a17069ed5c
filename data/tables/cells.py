"""The spellings of cells: words, headers, ids, numbers and gaps."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable
from functools import lru_cache

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
# A number that is written so could be a decimal, or have a thousands separator.
GROUPED = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")

_KEPT_DIGITS = 15  # of a number in a spreadsheet
_UNSEEN = (
    " \u200b\u200e\u200f\u2060\ufeff"  # come along with text that is copied from a page
)
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_WHOLE = re.compile(r"\d+([.,]0+)?")
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?e\+(\d\d)", re.IGNORECASE)
# As Excel spells them in several languages, and as LibreOffice and Google Sheets do.
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/ ]*[!?]|#N/?[ADVB]|#Н/Д|#{3,}|Err:\d{3}")
_LIST_ITEM = re.compile(
    r"""(?P<word>(["'])(?:\\.|(?!\2).)*+\2?)(?P<next>\s++(?=["']))?|\b(?:null|None|nan|NaN)\b""",
    re.DOTALL,
)
_NO_WORD = re.compile(
    r"[-‐‑–—−_.?*/…∅\s]+|NIL|NULL|NONE|NaN|<NA>"
    r"|(?i:n/a|n\.a\.|no (answer|substitutes?)|[(\[<](none|nil|blank|empty)[)\]>])"
)


def clean(text: str) -> str:
    return (
        unicodedata.normalize("NFC", text).replace("\u00a0", " ").strip().strip(_UNSEEN)
    )


@lru_cache(maxsize=4_096)
def header_key(text: str) -> str:
    """A header without its letter case and spacing."""
    return re.sub(r"[\s_-]+", "", clean(text).casefold()).replace(
        "judgement", "judgment"
    )


def identifier(text: str) -> str:
    """An id, with a whole number in plain digits: a spreadsheet writes 4.0 for 4, and R 1e+05 for 100000."""
    plain = unicodedata.normalize("NFKC", text).replace(",", ".")
    if _WHOLE.fullmatch(text) and not GROUPED.fullmatch(text):
        return plain.partition(".")[0]
    if _SCIENTIFIC.fullmatch(text) and not is_rounded(text):
        return f"{float(plain):.15g}"
    return text


def is_rounded(text: str) -> bool:
    """Whether a whole number may have lost digits. R uses an exponent only where it is exact and shorter."""
    found = _SCIENTIFIC.fullmatch(text)
    if not found:
        return False
    digits = int(found[2]) + 1
    if "E" in text:
        return digits > 11 or 0 < len(found[1] or "") < digits
    return digits > _KEPT_DIGITS or len(text) >= digits


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text.replace("−", "-")) is not None


def is_error(text: str) -> bool:
    """Whether this is a spreadsheet's error value, such as #NAME? or #DIV/0!."""
    return _ERROR.fullmatch(text) is not None and (
        text == text.upper() or text.startswith("Err")
    )


def is_no_answer(text: str) -> bool:
    """Whether this is typed or shown in place of an answer. `nil`, `null` and `none` are words."""
    return is_error(text) or _NO_WORD.fullmatch(text) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks in those numbers that can be read in one way only."""
    plain = [
        word
        for word in map(str.strip, cells)
        if is_number(word) and not GROUPED.fullmatch(word)
    ]
    return {mark for mark in ".," if any(mark in word for word in plain)}


def rounded_ids(ids: dict[str, str]) -> set[str]:
    """Ids with an exponent, or long ones that all end in zeros where a spreadsheet's precision ends."""
    tails = {
        word: plain[_KEPT_DIGITS:] for word, plain in ids.items() if plain.isdigit()
    }
    zeros = "".join(tails.values())
    if len(zeros) > 3 and not zeros.strip("0"):
        return {word for word, tail in tails.items() if tail}
    return set(filter(is_rounded, ids))


def merged_tenths(ids: Collection[str]) -> list[str]:
    """1.1, where 1.9 and 1.11 are there and no id ends as 1.10 does: a spreadsheet drops that zero."""
    if any(re.fullmatch(r"\d+[.,]\d+0", word) for word in ids):
        return []
    firsts = [word for word in ids if re.fullmatch(r"\d+[.,]1", word)]
    return sorted(
        word for word in firsts if f"{word}1" in ids and f"{word[:-1]}9" in ids
    )


def ungrouped_ids(ids: dict[str, str]) -> dict[str, str]:
    """1,000 among smaller whole ids is 1000; where every id is like 4.000, they are decimals."""
    grouped = [word for word in ids if GROUPED.fullmatch(word)]
    whole = [word for word in ids if word.isdigit() and len(word) <= 3]
    if len(grouped) == len(ids) and all(word.endswith(".000") for word in grouped):
        return {word: word[:-4] for word in grouped}
    if len(grouped) + len(whole) == len(ids) and (
        whole or all("," in word for word in grouped)
    ):
        return {word: word[:-4] + word[-3:] for word in grouped}
    return {}


def literal(text: str) -> object:
    """The list or dictionary that JSON, Python or NumPy wrote into a cell; None for any other text."""
    if not text.startswith(("[", "{")) or not text.endswith(("]", "}")):
        return None
    text = _LIST_ITEM.sub(_python_item, text)
    if not re.match(r"""[\[{][\[({]?['"]""", text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    return value


def _python_item(item: re.Match[str]) -> str:
    """A gap becomes an empty word. NumPy writes no commas, without which Python would join the words."""
    return item["word"] + ("," if item["next"] else "") if item["word"] else '""'


def number_text(value: float) -> str:
    """A number that a file stored as one. The exponent shows that it has no thousands separator."""
    return f"{value}e0" if GROUPED.fullmatch(str(value)) else str(value)

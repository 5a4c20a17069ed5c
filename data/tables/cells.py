"""The spellings of cells: words, headers, ids, numbers and gaps."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
DITTO = frozenset({'"', "''", "“", "”", "„", "〃", '-"-', "»"})
# A number that is written so could be a decimal, or have a thousands separator.
GROUPED = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")

_KEPT_DIGITS = 15  # of a number in a spreadsheet
_UNSEEN = " \u200b\u200e\u200f\u2060\ufeff"  # come with text copied from a page
_NUMBER = re.compile(r"[+−-]?(\d+([.,]\d*)?|[.,]\d+)(e[+−-]?\d+)?", re.IGNORECASE)
_WHOLE = re.compile(r"\d+([.,]0+)?")
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?e\+(\d\d)", re.IGNORECASE)
# As Excel spells them in several languages, and as LibreOffice and Google Sheets do.
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/ ]*[!?]|#N/?[ADVB]|#Н/Д|#{3,}|Err:\d{3}")
_LIST_ITEM = re.compile(
    r"""(?P<word>(["'])(?:\\.|(?!\2).)*+\2?)(?P<next>\s++(?=["']))?"""
    r"|\b(?:null|None|nan|NaN)\b",
    re.DOTALL,
)
_NO_WORD = re.compile(
    r"[-‐‑–—−_.?*/…∅\s]+|NIL|NULL|NONE|NaN|<NA>"
    r"|(?i:n/a|[nk]\.a\.|no (answer|substitutes?)|[(\[<](none|nil|blank|empty)[)\]>])"
)


def clean(text: str) -> str:
    if text.isascii():
        return text.strip()
    text = unicodedata.normalize("NFC", text).replace("\u00a0", " ")
    return text.strip().strip(_UNSEEN)


@lru_cache(maxsize=65_536)
def header_key(text: str) -> str:
    """A header without its letter case and spacing."""
    key = "".join(clean(text).casefold().split()).replace("_", "").replace("-", "")
    return key.replace("judgement", "judgment")


def cell_text(value: Any) -> str:
    """A value of a workbook, of JSON or of a data frame, as a cell of a text table."""
    if isinstance(value, str | int):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    if pd.isna(value):
        return ""
    text = str(value)
    if isinstance(value, float) and GROUPED.fullmatch(text):
        return f"{text}e0"  # which shows that the point is no thousands separator
    return text


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def to_number(text: str) -> float:
    """The number, with a decimal point or comma; NaN for any other text."""
    if not is_number(text.strip()):
        return math.nan
    return float(text.replace("−", "-").replace(",", "."))


def looks_numeric(text: str) -> bool:
    """True also of 1,200,000 and 12%, which are numbers in a form that is refused."""
    return is_number(re.sub(r"[\s.,'’%$€£]", "", text))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks in those numbers that can be read in one way only."""
    numbers = filter(is_number, map(str.strip, cells))
    plain = [number for number in numbers if not GROUPED.fullmatch(number)]
    return set("".join(plain)) & {".", ","}


def is_error(text: str) -> bool:
    """Whether this is a spreadsheet's error value, such as #NAME? or #DIV/0!."""
    if not _ERROR.fullmatch(text):
        return False
    return text == text.upper() or text.startswith("Err")


def is_no_answer(text: str) -> bool:
    """Whether this stands in place of an answer. `nil`, `null` and `none` are words."""
    return is_error(text) or _NO_WORD.fullmatch(text) is not None


def identifier(text: str) -> str:
    """An id, with a whole number in plain digits: 4 for 4.0, and 100000 for 1e+05."""
    plain = unicodedata.normalize("NFKC", text).replace(",", ".")
    if _WHOLE.fullmatch(text) and not GROUPED.fullmatch(text):
        return plain.partition(".")[0]
    if _SCIENTIFIC.fullmatch(text) and not _is_rounded(text):
        return f"{float(plain):.15g}"
    return text


def _is_rounded(text: str) -> bool:
    """Whether an id may have lost digits. R writes `e` only if exact and shorter."""
    match = _SCIENTIFIC.fullmatch(text)
    if not match:
        return False
    digits = int(match[2]) + 1
    if "E" in text:
        return digits > 11 or 0 < len(match[1] or "") < digits
    return digits > _KEPT_DIGITS or len(text) >= digits


def rounded_ids(ids: dict[str, str]) -> set[str]:
    """Ids with an exponent, or long ones with only zeros after the 15th digit."""
    tails = {
        word: plain[_KEPT_DIGITS:] for word, plain in ids.items() if plain.isdigit()
    }
    if re.fullmatch("0{4,}", "".join(tails.values())):
        return {word for word, tail in tails.items() if tail}
    return set(filter(_is_rounded, ids))


def ungrouped_ids(ids: dict[str, str]) -> dict[str, str]:
    """1,000 among smaller whole ids is 1000. If all are like 4.000, that is 4."""
    grouped = list(filter(GROUPED.fullmatch, ids))
    whole = [word for word in ids if word.isdigit() and len(word) <= 3]
    if len(grouped) + len(whole) < len(ids):
        return {}
    if whole or all("," in word for word in grouped):
        return {word: word[:-4] + word[-3:] for word in grouped}
    if all(word.endswith(".000") for word in grouped):
        return {word: word[:-4] for word in grouped}
    return {}


def literal(text: str) -> object:
    """The list or dictionary that JSON, Python or NumPy wrote into a cell, or None."""
    if not text.startswith(("[", "{")) or not text.endswith(("]", "}")):
        return None
    text = _LIST_ITEM.sub(_python_item, text)
    if not re.match(r"""[\[{][\[({]?['"]""", text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _python_item(item: re.Match[str]) -> str:
    """A gap becomes an empty word, and NumPy's words get the commas that they lack."""
    if not item["word"]:
        return '""'
    return item["word"] + ("," if item["next"] else "")

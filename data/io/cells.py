"""The spellings of one cell: words, headers, ids and numbers."""

import re
import unicodedata

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_WHOLE = re.compile(r"\d+([.,]0+)?|\d([.,]\d+)?[eE]\+\d\d?")


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").strip()


def header_key(text: str) -> str:
    """A header without its letter case and spacing."""
    return re.sub(r"[\s_-]+", "", clean(text).casefold()).replace("judgement", "judgment")


def identifier(text: str) -> str:
    """An id, with a whole number in plain digits: a spreadsheet writes 4.0 for 4, and R 1e+05 for 100000."""
    if not _WHOLE.fullmatch(text):
        return text
    plain = unicodedata.normalize("NFKC", text).replace(",", ".")
    return f"{float(plain):.15g}" if "+" in plain else plain.partition(".")[0]


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text.replace("−", "-")) is not None

"""Words in running text, in any script."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import regex

from clusterability.data.tables.cells import clean

# Chinese and Japanese put no spaces between words, so each character stands alone.
_ALONE = r"[\p{Han}\p{Hiragana}]"
_LETTER = rf"[\w--{_ALONE}]"
_TOKEN = regex.compile(rf"{_ALONE}|{_LETTER}+", regex.V1)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_SPACED = rf"[\w--{_UNSPACED}]"
_INSIDE = regex.compile(rf"(?<={_SPACED}){_SPACED}", regex.V1)


def tokens(text: str) -> list[str]:
    """Lower-case words."""
    return list(_TOKEN.findall(clean(text).lower()))


def splits_word(text: str, position: int) -> bool:
    return _INSIDE.match(text, position) is not None


@lru_cache(maxsize=1_024)
def _pattern(forms: tuple[str, ...]) -> Any:
    edge = rf"(?:(?<!{_SPACED})|(?!{_SPACED}))"
    # Without full case folding, which would take Busse for Buße.
    return regex.compile(rf"(?V1i-f){edge}\L<forms>{edge}", forms=forms)


def find_words(text: str, forms: Iterable[str]) -> list[tuple[int, int]]:
    """Where any of the forms stands as a whole word or phrase, in any letter case."""
    return [match.span() for match in _pattern(tuple(forms)).finditer(text)]

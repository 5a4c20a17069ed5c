"""What depends on a corpus's language: words' lemmas, and which words carry content."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import simplemma
import stopwordsiso
from iso639 import Lang, is_language
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from clusterability.data.errors import ClusterabilityError

ENGLISH = "en"
# The lemmatiser and the stop lists each name some languages in their own way.
_DICTIONARIES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
_STOP_LISTS = {"nb": "no", "nn": "no"}
_CAPITALISE_NOUNS = ("de", "lb")
_UNSPACED = ("ja", "km", "lo", "my", "th", "zh")


@cache
def language_code(language: str | None) -> str:
    """The ISO 639 code of a language's code or English name. The default is English."""
    if language is None:
        return ENGLISH
    name = language.strip()
    code = name.lower().replace("_", "-").partition("-")[0]
    for spelling in (code, name.title()):
        if is_language(spelling, ("pt1", "pt2b", "pt3", "name")):
            return str(Lang(spelling).pt1 or Lang(spelling).pt3)
    raise ClusterabilityError(
        f"Unknown language '{language}'. Give its ISO 639 code, such as en, de, el or "
        "zh."
    )


def dictionary_of(language: str | None) -> str | None:
    """The lemmatiser's name for a language, if it knows the language."""
    code = language_code(language)
    code = _DICTIONARIES.get(code, code)
    return code if code in SUPPORTED_LANGUAGES else None


@cache
def lemmatiser(language: str | None) -> Callable[[str], str]:
    """From a word to its lemma in lower case. Without a dictionary, that is itself."""
    dictionary = dictionary_of(language)
    if dictionary is None:
        return str.lower
    return lambda word: simplemma.lemmatize(word, dictionary).lower()


@cache
def stop_words_of(language: str | None) -> frozenset[str]:
    """A language's stop words, if it has a list."""
    code = language_code(language)
    # stopwordsiso's English list has 1,300 words, `world` and `problem` among them.
    if code == ENGLISH:
        return frozenset(ENGLISH_STOP_WORDS)
    return frozenset(stopwordsiso.stopwords(_STOP_LISTS.get(code, code)))


def is_not_english(words: Sequence[str]) -> bool:
    """Whether enough lower-case words show it. Half of English text is stop words."""
    stop_words = sum(word in ENGLISH_STOP_WORDS for word in words)
    return len(words) >= 200 and stop_words < 0.15 * len(words)


def carries_content(word: str, language: str | None) -> bool:
    """False for stop words, numbers and, going by their capital, names."""
    is_name = word[0].isupper() and language_code(language) not in _CAPITALISE_NOUNS
    is_number = any(map(str.isdigit, word))
    return not (is_name or is_number or word.lower() in stop_words_of(language))


@lru_cache(maxsize=65_536)
def content_lemma(word: str, language: str | None) -> str | None:
    """The lemma of an untagged word, if it has content and at least three letters."""
    code = language_code(language)
    if code in _UNSPACED or not stop_words_of(code):
        raise ClusterabilityError(
            f"The content words of '{code}' cannot be told in untagged text. Give "
            "--words, or CoNLL-U."
        )
    lemma = lemmatiser(code)(word)
    if len(word) > 2 and carries_content(word, code) and carries_content(lemma, code):
        return lemma
    return None

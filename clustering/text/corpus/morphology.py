"""What depends on a corpus's language: its words' lemmas, and which words carry content."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from clusterability.data.errors import ClusterabilityError

ENGLISH = "en"
# The lemmatiser and the stop lists each name some languages in their own way.
_DICTIONARIES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
_STOP_LISTS = {"nb": "no", "nn": "no"}
_CAPITALISE_NOUNS = ("de", "lb")
_UNSPACED = ("ja", "km", "lo", "my", "th", "zh")


@cache
def language_code(language: str | None) -> str:
    """The ISO 639 code of a language given by its code or its English name. The default is English."""
    if language is None:
        return ENGLISH
    from iso639 import Lang, is_language

    name = language.strip()
    for spelling in (name.lower().replace("_", "-").partition("-")[0], name.title()):
        if is_language(spelling, ("pt1", "pt2b", "pt3", "name")):
            return str(Lang(spelling).pt1 or Lang(spelling).pt3)
    raise ClusterabilityError(
        f"Unknown language '{language}'. Give its ISO 639 code, such as en, de, el or zh."
    )


def _dictionary(language: str | None) -> str | None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code = language_code(language)
    code = _DICTIONARIES.get(code, code)
    return code if code in SUPPORTED_LANGUAGES else None


def knows_inflections(language: str | None) -> bool:
    return _dictionary(language) is not None


@cache
def lemmatiser(language: str | None) -> Callable[[str], str]:
    """From a written word to its lemma in lower case. Without a dictionary, a word is its lemma."""
    import simplemma

    dictionary = _dictionary(language)
    if dictionary is None:
        return str.lower
    lemmatise = simplemma.Lemmatizer(cache_max_size=0).lemmatize
    return lru_cache(maxsize=65_536)(lambda word: lemmatise(word, dictionary).lower())


def is_not_english(words: Sequence[str]) -> bool:
    """Whether enough lower-case words show it. About half of English text is stop words."""
    return len(words) >= 200 and sum(
        word in stop_words(ENGLISH) for word in words
    ) < 0.15 * len(words)


@cache
def stop_words(language: str | None) -> frozenset[str]:
    """Empty for a language that has no list."""
    code = language_code(language)
    if (
        code == ENGLISH
    ):  # the other library's English list has 1,300 words, `world` and `problem` among them
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(_STOP_LISTS.get(code, code)))


@lru_cache(maxsize=65_536)
def carries_content(word: str, language: str | None) -> bool:
    """False for stop words, numbers and, going by their capital, names."""
    is_name = word[0].isupper() and language_code(language) not in _CAPITALISE_NOUNS
    return not (
        is_name or any(map(str.isdigit, word)) or word.lower() in stop_words(language)
    )


@cache
def content_lemmatiser(language: str | None) -> Callable[[str], str | None]:
    """As `lemmatiser`, with None for words without content, and for those of one or two letters."""
    code, lemmatise = language_code(language), lemmatiser(language)
    if code in _UNSPACED or not stop_words(language):
        raise ClusterabilityError(
            f"The content words of '{code}' cannot be told in untagged text. Give --words, or CoNLL-U."
        )

    def content(word: str) -> str | None:
        lemma = lemmatise(word)
        return (
            lemma
            if len(word) > 2
            and carries_content(word, code)
            and carries_content(lemma, code)
            else None
        )

    return content

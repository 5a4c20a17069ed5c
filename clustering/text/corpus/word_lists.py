"""Lists of words to look for in a corpus."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

import regex

from clusterability.data.errors import ClusterabilityError
from clusterability.data.files import AnyPath, read_text
from clusterability.data.lemmas import split_lemma
from clusterability.data.tables.cells import clean, header_key, is_number
from clusterability.data.tables.headers import Columns
from clusterability.data.tables.sheet import has_header, is_table, read_sheet
from clusterability.data.usages.words import tokens

Words = Mapping[str, Sequence[str]]  # each lemma with its forms
AnyWords = Words | Iterable[str] | AnyPath

_NO_PART = regex.compile(
    r"^\s*(#.*|[-*•]\s|\d+([.)]\s|[,;\t]))"
)  # a comment, a bullet or a rank


def read_words(
    path: AnyPath, *, encoding: str = "utf-8", columns: Columns | None = None
) -> dict[str, list[str]]:
    """Each lemma with its forms: from lines such as `bank.n, banks`, or a table with `lemma` and `forms`."""
    if is_table(path) or has_header(
        path, ["lemma"], encoding=encoding, columns=columns
    ):
        sheet = read_sheet(path, ["lemma"], encoding=encoding, columns=columns)
        lemmas = sheet.text("lemma")
        numbered = [
            name
            for name in sheet.others("lemma", "forms")
            if header_key(name).startswith("form")
        ]
        others = [
            sheet.text(name, optional=True)
            for name in ["forms", *numbered]
            if name in sheet
        ]
        if "pos" in sheet:
            tagged = map(
                ".".join, zip(lemmas, sheet.text("pos", optional=True), strict=True)
            )
            lemmas = [
                new if split_lemma(new)[1] and not split_lemma(old)[1] else old
                for old, new in zip(lemmas, tagged, strict=True)
            ]
        lines = [",".join(parts) for parts in zip(lemmas, *others, strict=True)]
    else:
        lines = [
            _NO_PART.sub("", line) for line in read_text(path, encoding).split("\n")
        ]
    rows = [
        [name for name in map(clean, regex.split(r"[,;:\t]", line)) if tokens(name)]
        for line in lines
    ]
    rows = [row for row in rows if row]
    # A frequency list has counts after its words, and a header without one.
    if (
        len(rows) > 1
        and len(rows[0]) > 1
        and is_number(rows[1][-1])
        and not is_number(rows[0][-1])
    ):
        rows = rows[1:]
    words: dict[str, list[str]] = defaultdict(list)
    for lemma, *forms in rows:
        if forms and split_lemma(f"x.{forms[0]}")[1]:
            lemma = f"{lemma}.{forms.pop(0)}"
        words[lemma] += [
            split_lemma(lemma)[0],
            *(form for form in forms if not is_number(form)),
        ]
    if not words:
        raise ClusterabilityError(
            f"{path}, line 1: the word list is empty. Write one word per line."
        )
    return dict(words)


def as_words(
    words: AnyWords, *, encoding: str = "utf-8", columns: Columns | None = None
) -> Words:
    """From a word list's path, some lemmas, or lemmas with their forms."""
    if isinstance(words, str | PathLike):
        return read_words(words, encoding=encoding, columns=columns)
    return (
        words
        if isinstance(words, Mapping)
        else {word: [split_lemma(word)[0]] for word in words}
    )

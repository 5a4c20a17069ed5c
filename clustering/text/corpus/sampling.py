"""The usages that `rank`, `embed` and `discriminate` work on: marked in files, or sampled from a corpus."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from os import PathLike
from pathlib import Path

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.files import AnyPath, suffix
from clusterability.data.lemmas import match_lemmas, split_lemma
from clusterability.data.progress import track
from clusterability.data.tables.headers import Columns
from clusterability.data.usages.passages import Passage, read_passages
from clusterability.data.usages.reader import COLUMNS, holds_usages, read_usages

from .morphology import knows_inflections, language_code
from .running_text import Finder, Span, debris, frequent_words, sentences
from .word_lists import AnyWords, Words, as_words

SIZE = 100  # sentences per word of running text
TOP = 50  # words, where none are listed
_TEXTS = (".txt", ".conllu", ".jsonl")
_REACH = 600  # characters kept on either side of the target; more than an encoder reads


@dataclass(frozen=True)
class Sample:
    """A usages table, and what was found on the way to it."""

    usages: pd.DataFrame
    frequency: Mapping[str, int]  # occurrences of each lemma, sampled or not
    marked: bool  # whether the files marked the usages, so that the ids are their own
    left_out: Mapping[str, Counter[str]] = field(
        default_factory=dict
    )  # sentences, by lemma and reason


def gather_usages(
    paths: AnyPath | Iterable[AnyPath],
    *,
    words: AnyWords | None = None,
    target: str | None = None,
    size: int | None = None,
    top: int = TOP,
    language: str | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
    columns: Columns | None = None,
) -> Sample:
    """Up to `size` usages of each word. The default is all that are marked, or 100 of running text.

    Running text is searched for `words`, or else for its `top` most frequent content words. With `target`,
    each line of a text is one usage of that word, as in `read_usages`.
    """
    sources = [
        Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)
    ]
    if (size is not None and size < 1) or top < 1:
        raise ClusterabilityError("--sample and --top must be at least 1.")
    if target and words is not None:
        raise ClusterabilityError(
            "Give --words for running text, or --target for one word, but not both."
        )
    if language is not None:
        language_code(language)
    listed = (
        None if words is None else as_words(words, encoding=encoding, columns=columns)
    )
    marked = [
        path
        for path in sources
        if target or holds_usages(path, encoding=encoding, columns=columns)
    ]
    if marked and len(marked) < len(sources):
        raise ClusterabilityError(
            f"{marked[0]} marks its usages, and {listing(sorted(set(sources) - set(marked)), 3)} is running "
            "text. Give one kind at a time."
        )
    if marked:
        tables = [
            read_usages(path, target=target, encoding=encoding, columns=columns)
            for path in marked
        ]
        return _of_marked(pd.concat(tables, ignore_index=True), listed, size, seed)
    files = [file for path in sources for file in _text_files(path)]

    def text() -> Iterator[Passage]:
        for file in track(files, "Reading", len(files)):
            yield from sentences(
                read_passages(file, encoding=encoding, columns=columns)
            )

    if listed is None:
        listed = frequent_words(text(), top, language)
        if not listed:
            raise ClusterabilityError(
                f"{listing(sources, 3)}: found no content word. List some with --words."
            )
        note(
            f"No --words, so these are the {count(len(listed), 'most frequent content word')}."
        )
    return _of_text(text(), listed, size or SIZE, language, seed)


def _key(seed: int, lemma: str, name: str) -> int:
    """The usages with the lowest keys are a uniform sample that does not depend on the order of the input."""
    return int.from_bytes(
        blake2b(f"{seed} {lemma} {name}".encode(), digest_size=7).digest()
    )


def sample_marked(
    usages: pd.DataFrame, size: int | None, seed: int = 0
) -> pd.DataFrame:
    """Up to `size` rows of each lemma. A smaller sample is part of every larger one."""
    if size is not None:
        keys = [
            _key(seed, *names)
            for names in zip(usages["lemma"], usages["instance"], strict=True)
        ]
        usages = (
            usages.assign(_key=keys)
            .sort_values("_key")
            .groupby("lemma")
            .head(size)
            .drop(columns="_key")
        )
    return usages.sort_values(COLUMNS[:2], ignore_index=True)


def _of_marked(
    usages: pd.DataFrame, words: Words | None, size: int | None, seed: int
) -> Sample:
    usages = usages.drop_duplicates()
    if usages.duplicated(COLUMNS[:2]).any():
        lemma, instance = usages.loc[usages.duplicated(COLUMNS[:2]), COLUMNS[:2]].iloc[
            0
        ]
        raise ClusterabilityError(
            f"Two files have different usages of {lemma} with the id {instance}. Give each its own id or, "
            "for running text, name the words with --words."
        )
    if words is not None:
        matches = match_lemmas(words, usages["lemma"].unique())
        _report_absent(
            [word for word, lemmas in matches.items() if not lemmas], len(words)
        )
        usages = usages[
            usages["lemma"].isin(
                [lemma for lemmas in matches.values() for lemma in lemmas]
            )
        ]
    return Sample(
        sample_marked(usages, size, seed), Counter(usages["lemma"]), marked=True
    )


def _text_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file for file in path.rglob("*") if suffix(file) in _TEXTS and file.is_file()
    )
    if not files:
        raise ClusterabilityError(
            f"{path}: has no {listing(_TEXTS)} files. Name other text files one by one."
        )
    return files


class _Reservoir:
    """One lemma's `size` different sentences with the lowest keys."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[int] = []  # negated keys, so that the highest is on top
        self.usages: dict[int, tuple[str, int, int]] = {}
        self.repeats: Counter[int] = Counter()

    def offer(self, key: int, sentence: str, span: Span) -> None:
        if key in self.usages:
            self.repeats[key] += 1
            return
        (start, end), first = span, max(0, span[0] - _REACH)
        self.usages[key] = (sentence[first : end + _REACH], start - first, end - first)
        heapq.heappush(self._heap, -key)
        if len(self._heap) > self._size:
            highest = -heapq.heappop(self._heap)
            del self.usages[highest], self.repeats[highest]


def _of_text(
    text: Iterable[Passage], words: Words, size: int, language: str | None, seed: int
) -> Sample:
    finder, kept = (
        Finder(words, language),
        {lemma: _Reservoir(size) for lemma in sorted(words)},
    )
    frequency: Counter[str] = Counter()
    left_out: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in text:
        found = finder.find(sentence)
        reason = debris(sentence.text) if found else None
        for lemma, spans in found.items():
            frequency[lemma] += len(spans)
            if reason:
                left_out[lemma][reason] += 1
            else:
                kept[lemma].offer(
                    _key(seed, lemma, sentence.text), sentence.text, spans[0]
                )
    _report_absent([lemma for lemma in words if lemma not in frequency], len(words))
    rows = []
    for lemma, reservoir in kept.items():
        # The letter keeps a spreadsheet from taking an id for a number.
        rows += [
            (lemma, f"s{key:014x}", *usage)
            for key, usage in sorted(reservoir.usages.items())
        ]
        if reservoir.repeats:
            left_out[lemma]["duplicates"] = reservoir.repeats.total()
    reasons = describe_left_out(sum(left_out.values(), Counter()))
    if not rows:
        raise ClusterabilityError(
            f"The words occur in no sentence, only in: {reasons}."
        )
    if reasons:
        warn(f"Left out of the sample: {reasons}.")
    _report_forms(finder, language)
    usages = pd.DataFrame(rows, columns=COLUMNS)
    note(
        f"Sampled {count(len(usages), 'usage')} of {count(usages['lemma'].nunique(), 'word')}."
    )
    return Sample(usages, frequency, marked=False, left_out=dict(left_out))


def describe_left_out(reasons: Mapping[str, int]) -> str:
    return ", ".join(
        f"{reason} ({number:,})" for reason, number in sorted(reasons.items())
    )


def _report_absent(absent: list[str], listed: int) -> None:
    if len(absent) == listed:
        raise ClusterabilityError(
            f"No listed word is in the corpus: {listing(absent)}."
        )
    if absent:
        warn(
            f"{count(len(absent), 'word')} absent from the corpus and left out: {listing(absent, 50)}."
        )


def _report_forms(finder: Finder, language: str | None) -> None:
    tagged = sorted(lemma for lemma in finder.untagged if split_lemma(lemma)[1])
    if tagged:
        warn(
            f"The text is untagged, so the part of speech of {listing(tagged, 5)} was not enforced: words "
            "are found by spelling alone. Give CoNLL-U to enforce it."
        )
    if finder.untagged & finder.bare:
        code = language_code(language)
        if knows_inflections(code):
            note(
                f"Inflections come from the lemmatiser for '{code}' (--language), unless a word's are listed."
            )
        else:
            warn(
                f"There is no lemmatiser for '{code}'. If its words inflect, list their forms after commas."
            )

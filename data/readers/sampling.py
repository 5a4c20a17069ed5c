"""Sampling the usages of listed words from running text, in one pass."""

import heapq
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import pandas as pd
import regex

from clusterability.data.errors import ClusterabilityError, count, listing, note, warn
from clusterability.data.io.cells import clean, header_key, is_number
from clusterability.data.io.files import AnyPath, read_text, reading
from clusterability.data.io.sheet import SUFFIXES, has_header, read_sheet
from clusterability.data.lemmas import split_lemma
from clusterability.data.progress import track
from clusterability.data.words import find_words, tokens

from .usages import COLUMNS

Words = Mapping[str, Sequence[str]]

MAX_LINE = 10_000_000
_REACH = 600  # characters kept on either side of the target; more than an encoder reads
_USAGES_AT_ONCE = 2_000
# A stop after an initial or a short capitalised word (J., e.g., Mrs.) ends no sentence.
_SENTENCE_END = regex.compile(
    r"(?<=[.!?][\"'”’)]?)(?<!\b(?:\p{Lu}\p{Ll}{1,2}|\p{L})\.)\s+(?=[\"'“‘(]?\p{Lu})|(?<=[。！？])"
)
_LISTS = (["lemma"], ["word"])


def read_words(path: AnyPath, *, encoding: str = "utf-8") -> dict[str, list[str]]:
    """Each lemma with its forms: from lines such as `bank.n, banks`, or a table with `lemma` and `forms`."""
    if Path(path).suffix.lower() in SUFFIXES or has_header(path, ["lemma"], encoding=encoding):
        sheet = read_sheet(path, *_LISTS, encoding=encoding)
        lemmas = sheet.text("lemma" if "lemma" in sheet else "word")
        others = [
            sheet.text(name, optional=True) for name in sheet.others() if header_key(name).startswith("form")
        ]
        lines = [",".join(parts) for parts in zip(lemmas, *others, strict=True)]
    else:
        lines = read_text(path, encoding).split("\n")
    rows = [[name for name in map(clean, regex.split(r"[,;:\t]", line)) if tokens(name)] for line in lines]
    rows = [row for row in rows if row]
    # A frequency list has counts after its words, and a header without one.
    if len(rows) > 1 and len(rows[0]) > 1 and is_number(rows[1][-1]) and not is_number(rows[0][-1]):
        rows = rows[1:]
    words: dict[str, list[str]] = defaultdict(list)
    for lemma, *forms in rows:
        if forms and split_lemma(f"x.{forms[0]}")[1]:
            lemma = f"{lemma}.{forms.pop(0)}"
        words[lemma] += [split_lemma(lemma)[0], *(form for form in forms if not is_number(form))]
    stems = Counter(split_lemma(lemma)[0] for lemma in words)
    if alike := [lemma for lemma in words if stems[split_lemma(lemma)[0]] > 1]:
        warn(f"{path}: words are found by spelling alone, so these share usages: {listing(alike)}.")
    if not words:
        raise ClusterabilityError(f"{path}, line 1: the word list is empty. Write one word per line.")
    return dict(words)


def _sentences(paths: Iterable[AnyPath], encoding: str) -> Iterator[str]:
    files: list[Path] = []
    for path in map(Path, paths):
        if not (found := sorted(path.rglob("*.[tT][xX][tT]")) if path.is_dir() else [path]):
            raise ClusterabilityError(f"{path}: has no .txt files. Name other text files one by one.")
        files += found
    for file in track(files, "Reading", len(files)):
        with reading(file), file.open(encoding=encoding) as text:
            while line := text.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise ClusterabilityError(
                        f"{file}: has a line of over {MAX_LINE:,} characters. Split it."
                    )
                yield from _SENTENCE_END.split(" ".join(clean(line.removeprefix("\ufeff")).split()))


def sample_usages(
    paths: Iterable[AnyPath], words: Words, *, size: int = 100, seed: int = 0, encoding: str = "utf-8"
) -> Iterator[pd.DataFrame]:
    """Usages tables, a few whole lemmas at a time, with up to `size` different sentences per lemma.

    A lemma keeps the sentences with the lowest seeded hashes: a uniform sample that does not depend on
    the order of lines or files. The kept sentences wait on disk, not in memory.
    """
    starts = defaultdict(set)
    lowest: dict[str, list[int]] = {lemma: [] for lemma in words}
    for lemma, forms in words.items():
        for opening in (word for form in forms for word in tokens(form)[:1]):
            starts[opening].add(lemma)
    with closing(sqlite3.connect("")) as kept:
        kept.execute("create table usages (lemma, key, context, start, end, primary key (lemma, key))")
        for sentence in _sentences(paths, encoding):
            for lemma in {lemma for word in tokens(sentence) for lemma in starts.get(word, ())}:
                key = int.from_bytes(blake2b(f"{seed} {lemma} {sentence}".encode(), digest_size=7).digest())
                heap = lowest[lemma]
                if (len(heap) == size and key >= -heap[0]) or not (
                    spans := find_words(sentence, words[lemma])
                ):
                    continue
                (start, end), first = spans[0], max(0, spans[0][0] - _REACH)
                row = (lemma, key, sentence[first : end + _REACH], start - first, end - first)
                if kept.execute("insert or ignore into usages values (?, ?, ?, ?, ?)", row).rowcount:
                    heapq.heappush(heap, -key)
                if len(heap) > size:
                    kept.execute(
                        "delete from usages where lemma = ? and key = ?", (lemma, -heapq.heappop(heap))
                    )
        _report({lemma: len(heap) for lemma, heap in lowest.items()})
        rows: list[tuple[object, ...]] = []
        for lemma in sorted(words):
            query = (
                "select lemma, printf('%014x', key), context, start, end from usages where "
                "lemma = ? order by key"
            )
            rows += kept.execute(query, (lemma,)).fetchall()
            if len(rows) >= _USAGES_AT_ONCE:
                yield pd.DataFrame(rows, columns=COLUMNS)
                rows = []
        if rows:
            yield pd.DataFrame(rows, columns=COLUMNS)


def _report(sizes: Mapping[str, int]) -> None:
    absent = [lemma for lemma, size in sizes.items() if not size]
    if len(absent) == len(sizes):
        raise ClusterabilityError(f"No listed word is in the corpus: {listing(absent)}.")
    if absent:
        warn(f"{count(len(absent), 'word')} absent from the corpus and left out: {listing(absent, 50)}.")
    note(f"Sampled {count(sum(sizes.values()), 'usage')} of {count(len(sizes) - len(absent), 'word')}.")

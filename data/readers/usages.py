"""Usages in context, from every supported layout, as one table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from clusterability.data.errors import ClusterabilityError, count, listing, warn
from clusterability.data.io.cells import clean
from clusterability.data.io.files import AnyPath, read_text
from clusterability.data.io.frames import require_columns
from clusterability.data.io.headers import Columns
from clusterability.data.io.sheet import SUFFIXES, Sheet, has_header, read_sheet
from clusterability.data.lemmas import split_lemma, warn_of_twins
from clusterability.data.words import find_words, splits_word

from .folders import lemma_folders, read_part
from .senseval import is_xml, read_instances

COLUMNS = ["lemma", "instance", "context", "start", "end"]

_TEXT = ("context", "sentence", "text")
_ID = ("instance", "identifier", "dataID", "id")
_SPAN = ("indexes_target_token", "indices_target_token")
LAYOUTS = [[name] for name in _TEXT]
_MARKED = re.compile(r"<head>(.+?)</head>|<b>(.+?)</b>|\[\[(.+?)\]\]|\*\*(.+?)\*\*", re.DOTALL)

# Where it was found, lemma, instance, context, and the target's span or the reason that there is none.
Found = tuple[str, str, str, str, tuple[int, int] | str]


def read_usages(
    path: AnyPath, *, target: str | None = None, encoding: str = "utf-8", columns: Columns | None = None
) -> pd.DataFrame:
    """Read usages into `lemma`, `instance`, `context`, and the target's `start` and `end` in the context.

    `path` is Senseval-2 or LEXSUB XML; a folder with `uses` files; a table with a `context` (or
    `sentence`) column; or plain text with one context per line. `target` names the word, with its other
    forms after commas, where the file does not mark it. Usages with no target are counted and left out.

    >>> from clusterability import data
    >>> first = read_usages(data.PACKAGE / "examples/bank.csv").iloc[0]
    >>> first.lemma, first.context[first.start : first.end]
    ('bank.n', 'bank')
    """
    path = Path(path)
    forms = target_forms(target)
    found: Iterator[Found]
    if path.is_dir():
        sheets = (read_part(f, "uses", *LAYOUTS, encoding=encoding) for f in lemma_folders(path, "uses"))
        found = (usage for sheet in sheets for usage in _table(sheet, forms))
    elif is_xml(path):
        found = (
            (f"{path}, line {i.line}", i.lemma, i.id, *_joined(i.before, i.target, i.after))
            for i in read_instances(path, encoding)
        )
    elif is_table(path, encoding, columns):
        found = _table(read_sheet(path, *LAYOUTS, encoding=encoding, columns=columns), forms)
    else:
        found = _lines(path, forms, encoding)
    return _collect(found, str(path))


def target_forms(target: str | None) -> list[str]:
    return [form for form in map(clean, (target or "").split(",")) if form]


def marked_usages(texts: Iterable[str]) -> pd.DataFrame:
    """The `context`, `start` and `end` of strings that each mark their target."""
    rows = []
    for text in map(str, texts):
        context, span = _search(text, [])
        if isinstance(span, str):
            raise ClusterabilityError(
                f"{text[:60]!r} has no target. Mark it as <head>word</head> or [[word]]."
            )
        rows.append((context, *span))
    if not rows:
        raise ClusterabilityError("There are no contexts. Give a list: a generator can be read only once.")
    return pd.DataFrame(rows, columns=COLUMNS[2:])


def is_table(path: Path, encoding: str, columns: Columns | None) -> bool:
    layouts = [[text, other] for text in _TEXT for other in ("lemma", "target", "instance")]
    return path.suffix.lower() in SUFFIXES or has_header(path, *layouts, encoding=encoding, columns=columns)


def _collect(found: Iterator[Found], source: str) -> pd.DataFrame:
    rows, lost = [], []
    seen: dict[tuple[str, str], str] = {}
    for where, lemma, instance, context, span in found:
        if (lemma, instance) in seen:
            raise ClusterabilityError(
                f"{where}: instance {instance} of {lemma} is repeated (first at "
                f"{seen[lemma, instance]}). Keep one."
            )
        seen[lemma, instance] = where
        if isinstance(span, str):
            lost.append(f"{where}: {span}")
        else:
            rows.append((lemma, instance, context, *span))
    if not rows:
        raise ClusterabilityError(
            f"{lost[0] if lost else f'{source}: is empty of usages'}. No usage is left. Mark each target "
            "as <head>word</head> or [[word]], or name it with --target."
        )
    if lost:
        warn(f"Left out {count(len(lost), 'usage')} without a sound target. {listing(lost, 3)}.")
    warn_of_twins({row[0] for row in rows}, source)
    return pd.DataFrame(rows, columns=COLUMNS).sort_values(COLUMNS[:2], ignore_index=True)


def _joined(before: str, target: str, after: str) -> tuple[str, tuple[int, int] | str]:
    before, after = (re.sub(r"\s+", " ", normalize("NFC", text)) for text in (before, after))
    before, target, after = before.lstrip(), " ".join(clean(target).split()), after.rstrip()
    # SENSEVAL-2 often has no space after </head>.
    before += " " * splits_word(before + target, len(before))
    after = " " * splits_word(target + after, len(target)) + after
    return before + target + after, (
        len(before),
        len(before) + len(target),
    ) if target else "no target is marked"


def _search(context: str, forms: Sequence[str]) -> tuple[str, tuple[int, int] | str]:
    context = clean(context)
    spans = find_words(context, forms) if forms else []
    # Bold type and wiki links may be the text's own: a mark on a clause yields to the word itself.
    marks = [(mark, next(filter(None, mark.groups()))) for mark in _MARKED.finditer(context)]
    marks = [(mark, word) for mark, word in marks if mark[1] or len(word.split()) <= 3 or not spans]
    if marks:
        marked, word = min(marks, key=lambda entry: (not entry[0][1], not _resembles(entry[1], forms)))
        return _joined(context[: marked.start()], word, context[marked.end() :])
    return context, spans[0] if spans else f"the target{' ' * bool(forms)}{' / '.join(forms)} is not in it"


def _lines(path: Path, forms: list[str], encoding: str) -> Iterator[Found]:
    lines = [(n, line) for n, line in enumerate(read_text(path, encoding).split("\n"), 1) if line.strip()]
    if lines and not forms:
        raise ClusterabilityError(
            f"{path}: is read as plain text, which needs its word: --target bank,banks."
        )
    for number, line in lines:
        yield (
            f"{path}, line {number}",
            forms[0],
            str(number),
            *_search(line, [split_lemma(f)[0] for f in forms]),
        )


def usage_names(sheet: Sheet, forms: Sequence[str]) -> tuple[list[str], list[str]]:
    if sheet.header("lemma") not in ("", sheet.header("target")):
        lemmas = sheet.text("lemma")
    elif forms:
        lemmas = [forms[0]] * len(sheet.lines)
    elif "target" in sheet:
        lemmas = [word.lower() for word in sheet.text("target")]
    else:
        raise sheet.error(
            0, "there is no `lemma` or `target` column. Add one, or name the word with --target."
        )
    column = next((name for name in _ID if name in sheet), None)
    return lemmas, sheet.ids(column) if column else [str(row + 1) for row in range(len(lemmas))]


def _table(sheet: Sheet, forms: list[str]) -> Iterator[Found]:
    lemmas, instances = usage_names(sheet, forms)
    contexts = sheet.raw(next(name for name in _TEXT if name in sheet))
    named = sheet.text("target", optional=True) if "target" in sheet else [""] * len(lemmas)
    spans: list[str] = []
    if column := next((name for name in _SPAN if name in sheet), None):
        spans = sheet.text(column, optional=True)
    elif "start" in sheet and "end" in sheet:
        spans = [
            f"{a:.0f}:{b:.0f}" for a, b in zip(sheet.numbers("start"), sheet.numbers("end"), strict=True)
        ]
    unlike, single = [], len(set(lemmas)) == 1
    for row, (lemma, instance, context) in enumerate(zip(lemmas, instances, contexts, strict=True)):
        where = f"{sheet.path}, line {sheet.lines[row]}"
        word, stated = split_lemma(lemma)[0], [split_lemma(form)[0] for form in forms]
        # In a table of several lemmas, --target gives the forms of one.
        words = [named[row]] if named[row] else [word, *stated * (word in stated or single)]
        if spans:
            span = _checked(context, spans[row], words, strict=bool(named[row]))
        else:
            context, span = _search(context, words)
        if not isinstance(span, str) and not _resembles(context[slice(*span)], words):
            unlike.append(f"'{context[slice(*span)]}' for {lemma} on line {sheet.lines[row]}")
        yield where, lemma, instance, context, span
    if unlike:
        warn(f"{sheet.path}: kept as irregular forms, but may be on the wrong word: {listing(unlike, 3)}.")


def _checked(context: str, span: str, words: Sequence[str], *, strict: bool) -> tuple[int, int] | str:
    if not (ends := re.fullmatch(r"(\d+):(\d+)", span)) or not int(ends[1]) < int(ends[2]) <= len(context):
        return f"the span {span} is outside its sentence of {len(context)} characters"
    text = context[int(ends[1]) : int(ends[2])]
    start, end = int(ends[2]) - len(text.lstrip()), int(ends[1]) + len(text.rstrip())
    form = clean(text).casefold()
    alike = form == words[0].casefold() if strict else _resembles(form, words)
    # A span may leave out a suffix or sit inside a compound, but then it spells the word itself.
    broken = (splits_word(context, start) or splits_word(context, end)) and not form.startswith(
        tuple(map(str.casefold, words))
    )
    if broken or not any(map(str.isalnum, form)) or (not alike and (strict or find_words(context, words))):
        return f"the span {span} is on '{text}', the wrong word for '{words[0]}'"
    return start, end


def _resembles(form: str, words: Sequence[str]) -> bool:
    form = clean(form).casefold()
    return any(
        word[:3] in form or (word[:1] == form[:1] and SequenceMatcher(None, word, form).ratio() >= 0.5)
        for word in map(str.casefold, words)
    )


def check_usages(usages: pd.DataFrame) -> pd.DataFrame:
    """A user's own frame with only the usages table's columns, so that no sense tag goes further."""
    frame = require_columns(usages, COLUMNS[:2], "The usages table", *COLUMNS[2:])[COLUMNS]
    start, end = (pd.to_numeric(frame[name], errors="coerce") for name in ("start", "end"))
    inside = (start >= 0) & (start < end) & (end <= frame["context"].str.len())
    for wrong, problem in (
        (~inside, "has a span outside its sentence"),
        (frame.duplicated(COLUMNS[:2]), "is repeated"),
    ):
        if wrong.any():
            raise ClusterabilityError(
                f"The usage {' '.join(frame.loc[wrong, COLUMNS[:2]].iloc[0])} {problem}."
            )
    return frame.assign(start=start.astype(int), end=end.astype(int)).sort_values(
        COLUMNS[:2], ignore_index=True
    )

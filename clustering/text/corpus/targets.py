"""The target's place in each row of a usages table."""

import pandas as pd


def split_contexts(usages: pd.DataFrame) -> list[tuple[str, str, str]]:
    """Each context in three parts: before the target, the target, and after it."""
    spans = zip(usages["context"], usages["start"], usages["end"], strict=True)
    return [(text[:start], text[start:end], text[end:]) for text, start, end in spans]


def forms_of(usages: pd.DataFrame) -> list[str]:
    """Each target as it is written."""
    return [target for _, target, _ in split_contexts(usages)]

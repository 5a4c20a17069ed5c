"""A quick check of the data frames that one function hands to another."""

from collections.abc import Sequence

import pandas as pd

from clusterability.data.errors import ClusterabilityError, listing

from .cells import clean, identifier


def require_columns(
    frame: pd.DataFrame, keys: Sequence[str], what: str, *more: str
) -> pd.DataFrame:
    """The frame with `keys` as complete columns of text. It must have `more` too."""
    if not isinstance(frame, pd.DataFrame):
        raise ClusterabilityError(
            f"{what} must be a data frame, not {type(frame).__name__}. Read it first."
        )
    absent = [name for name in (*keys, *more) if name not in frame]
    if absent:
        raise ClusterabilityError(
            f"{what} lacks the column {listing(absent)}; it has {listing(frame)}."
        )
    if frame.empty:
        raise ClusterabilityError(f"{what} has no rows.")
    frame = frame.reset_index(drop=True)
    for name in keys:
        if frame[name].hasnans:
            raise ClusterabilityError(
                f"{what} has missing values in '{name}'. pandas reads the words null "
                "and nan as missing; this package's readers do not."
            )
        words = {value: clean(str(value)) for value in frame[name].unique()}
        if name.startswith("instance"):
            words = {value: identifier(word) for value, word in words.items()}
        frame[name] = frame[name].map(words).astype(str)
    return frame

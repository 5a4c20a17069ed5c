"""What an expression can stand for, and R's operators on it.

A column has one value for each lemma: it is an array of numbers, or a `Factor`. NaN is
R's NA. A constant is a number, a word or a truth value, and `c()` makes a tuple of
them. A value of the wrong kind raises ValueError.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
Constant = float | str | bool

MAX_CONSTANTS = 100
_TRUTH = ("FALSE", "TRUE")


class Degenerate(Exception):
    """These lemmas cannot support the model. The message becomes the fit's note."""


@dataclass(frozen=True)
class Factor:
    """A column of words or of truth values."""

    codes: Array  # each lemma's place in `levels`, or NaN
    levels: tuple[str, ...]
    logical: bool = False
    contrasts: str = "treatment"  # R's name without "contr.", or patsy's class
    setting: Any = None  # of patsy's contrast: a level, or the scores of the levels

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> "Factor":
        return replace(self, codes=self.codes[rows])

    def labels(self) -> Array:
        """Each lemma's level, or None."""
        places = np.nan_to_num(self.codes, nan=-1).astype(int)
        return np.array([*self.levels, None], dtype=object).take(places)

    def with_levels(self, levels: Iterable[str]) -> "Factor":
        """The same words, with NaN for those that are not among `levels`."""
        levels = tuple(dict.fromkeys(levels))
        return replace(self, codes=_codes(self.labels(), levels), levels=levels)

    def present(self) -> list[str]:
        """The levels that some lemma has."""
        labels = set(self.labels())
        return [level for level in self.levels if level in labels]


Column = Array | Factor
Data = dict[str, Column]  # the variables of some lemmas
Value = Column | Constant | tuple[Constant, ...]
# A function whose settings the fitted lemmas fixed.
Transform = Callable[[Value], Value]


def _codes(labels: Iterable[str | None], levels: tuple[str, ...]) -> Array:
    places: dict[Any, int] = {level: place for place, level in enumerate(levels)}
    return np.array(list(map(places.get, labels)), dtype=float)


def words(labels: Array) -> Factor:
    """A factor with its levels in code-point order. TRUE and FALSE are truth values."""
    levels = tuple(sorted(set(labels) - {None}))
    if set(levels) <= set(_TRUTH):
        return logical(_codes(labels, _TRUTH))
    return Factor(_codes(labels, levels), levels)


def logical(codes: Array) -> Factor:
    """A column of truth values, from 1, 0 and NaN."""
    if not np.ndim(codes):
        raise ValueError("it tests no variable")
    return Factor(codes.astype(float), _TRUTH, logical=True)


def as_column(values: Any) -> Column:
    """A variable of a frame, or of a dictionary of lists, as numbers or as words."""
    if isinstance(values, Factor):
        return values
    if not hasattr(values, "dtype"):
        values = pd.Series(values)
    if values.dtype.kind in "iuf":
        return np.asarray(values, dtype=float)
    labels = [label(x) if isinstance(x, bool) else str(x) for x in values.tolist()]
    return words(np.where(pd.isna(values), np.array(None), labels))


def count_lemmas(data: Data | pd.DataFrame) -> int:
    if isinstance(data, pd.DataFrame):
        return len(data)
    return max(map(len, data.values()))


def take(data: Data, rows: Array) -> Data:
    """The variables of the lemmas at these positions."""
    return {name: column[rows] for name, column in data.items()}


def label(constant: Constant) -> str:
    """A constant as R would write it in the name of a level."""
    if isinstance(constant, bool):
        return _TRUTH[constant]
    return constant if isinstance(constant, str) else f"{constant + 0.0:.15g}"


def defined(column: Column) -> Array:
    """Whether each lemma has a finite value."""
    is_finite = np.isfinite(column.codes if isinstance(column, Factor) else column)
    return np.asarray(is_finite.all(axis=1) if is_finite.ndim > 1 else is_finite)


def is_column(value: Value) -> bool:
    return isinstance(value, np.ndarray | Factor)


def is_text(value: Value) -> bool:
    return isinstance(value, str) or (isinstance(value, Factor) and not value.logical)


def numbers(value: Value) -> Array:
    """A column or one constant as numbers, with 1 for TRUE."""
    if isinstance(value, tuple):
        raise ValueError(
            "it has several values where one is needed. To match any of them, use %in%"
        )
    if isinstance(value, str):
        raise ValueError(
            'quoted text can only be compared, as in I(pos == "n"). Names take '
            "backticks"
        )
    if is_text(value):
        raise ValueError(
            "it calculates with a column of words. Compare it with a level, as in "
            'pos == "n"'
        )
    values = np.asarray(value.codes if isinstance(value, Factor) else value, float)
    if values.ndim > 1:
        raise ValueError("poly() and the splines must be whole terms")
    return values


def text(value: Value) -> Array:
    """A column or one constant as words, with None for NA."""
    if isinstance(value, Factor):
        return value.labels()
    if isinstance(value, str | bool):
        return np.array(label(value), dtype=object)
    values = numbers(value)
    labels = np.vectorize(label, otypes=[object])(values)
    return np.where(np.isnan(values), np.array(None), labels)


def truth(value: Value) -> Array:
    """1 for TRUE, 0 for FALSE and NaN for NA. Any number but 0 is TRUE."""
    return np.asarray(np.sign(abs(numbers(value))))


def missing(value: Value) -> Array:
    return np.asarray(pd.isna(text(value) if is_text(value) else numbers(value)))


def constants(value: Value) -> tuple[Constant, ...]:
    if isinstance(value, np.ndarray | Factor):
        raise ValueError("a variable stands where a constant is needed")
    return value if isinstance(value, tuple) else (value,)


def constant_numbers(value: Value) -> Array:
    return np.array(list(map(numbers, constants(value))))


def finite(x: Value) -> Array:
    """The finite values of a column of numbers."""
    values = numbers(x)
    if not values.ndim:
        raise ValueError("it needs a variable")
    values = values[np.isfinite(values)]
    if not values.size:
        raise Degenerate("a term is undefined for every lemma")
    return values


def flag(value: Value, name: str) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be TRUE or FALSE")
    return value


def whole_number(value: Value | None, name: str, low: int, high: int) -> int:
    if not isinstance(value, float) or value not in range(low, high + 1):
        raise ValueError(f"{name} must be a whole number from {low} to {high}")
    return int(value)


def calculate(function: Callable[..., Array], *values: Value) -> Value:
    """Apply a numerical function to columns and constants, or to a whole `c()`."""
    lists = [value for value in values if isinstance(value, tuple)]
    if len(lists) == 1 and not any(map(is_column, values)):
        return tuple(function(*map(constant_numbers, values)).tolist())
    result = function(*map(numbers, values))
    return result if np.ndim(result) else float(result)


def _compare(relation: np.ufunc, left: Value, right: Value) -> Factor:
    convert = numbers
    if is_text(left) or is_text(right):
        if relation not in (np.equal, np.not_equal):
            raise ValueError("words can only be compared with ==, != or %in%")
        if {type(left), type(right)} == {Factor, np.ndarray}:
            raise ValueError(
                "it compares words with a column of numbers. Put a level in quotes: "
                'pos == "n"'
            )
        convert = text
    holds = relation(convert(left), convert(right))
    return logical(np.where(missing(left) | missing(right), np.nan, holds))


def is_in(x: Value, values: Value = ()) -> Factor:
    """R's `%in%`, which is never NA: a missing value matches NA and nothing else."""
    options = constants(values)
    if not options:
        raise ValueError("it needs the values to match")
    convert = text if any(map(is_text, [x, *options])) else numbers
    matches = [
        missing(x) if missing(option) else convert(x) == convert(option)
        for option in options
    ]
    return logical(np.asarray(np.any(matches, axis=0)))


def _connective(decisive: int, left: Value, right: Value) -> Factor:
    """One side can settle it: FALSE & NA is FALSE, and TRUE | NA is TRUE."""
    first = truth(left)
    second = truth(right)
    is_settled = (first == decisive) | (second == decisive)
    return logical(np.where(is_settled, decisive, first * second))


def sequence(start: Value, to: Value, by: Value | None = None) -> tuple[float, ...]:
    """R's `seq` and `:`."""
    first = constant_numbers(start)
    last = constant_numbers(to)
    step = np.where(last < first, -1.0, 1.0) if by is None else constant_numbers(by)
    steps = (last - first) / step
    if len(steps) != 1 or not 0 <= steps[0] < MAX_CONSTANTS:
        raise ValueError(
            f"a sequence needs one start, one end and at most {MAX_CONSTANTS} values"
        )
    values = first + step * np.arange(int(steps[0] + 1e-10) + 1)
    return tuple(values.clip(*np.sort([first, last], axis=0)).tolist())


_ARITHMETIC = {
    ("+", 1): np.positive,
    ("-", 1): np.negative,
    ("+", 2): np.add,
    ("-", 2): np.subtract,
    ("*", 2): np.multiply,
    ("/", 2): np.divide,
    ("^", 2): np.power,
    ("%%", 2): np.mod,
    ("%/%", 2): np.floor_divide,
    ("%", 2): np.mod,
    ("//", 2): np.floor_divide,
}
_RELATIONS = {
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
# By symbol and number of operands.
OPERATORS: dict[tuple[str, int], Callable[..., Value]] = {
    **{key: partial(calculate, function) for key, function in _ARITHMETIC.items()},
    **{(key, 2): partial(_compare, relation) for key, relation in _RELATIONS.items()},
    ("!", 1): lambda value: logical(1 - truth(value)),
    ("&", 2): partial(_connective, 0),
    ("|", 2): partial(_connective, 1),
    ("%in%", 2): is_in,
    (":", 2): sequence,
}

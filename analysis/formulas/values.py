"""What an expression can stand for, and R's operators on it.

A column has one value per lemma: an array of numbers, or a `Factor`. NaN is R's NA. A constant is a number,
a word or a truth value, and `c()` makes a tuple of them. A wrong kind of value raises ValueError.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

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
    contrasts: str = "treatment"  # as R names them, without "contr."

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> "Factor":
        return replace(self, codes=self.codes[rows])

    def labels(self) -> Array:
        """Each lemma's level, or None."""
        places = np.where(np.isnan(self.codes), len(self.levels), self.codes).astype(
            int
        )
        return np.asarray(np.array([*self.levels, None], dtype=object)[places])

    def with_levels(self, levels: Iterable[str]) -> "Factor":
        """The same words, with NaN for those that are not among `levels`."""
        places = {level: place for place, level in enumerate(levels)}
        codes = np.array(
            [places.get(label, np.nan) for label in self.labels()], dtype=float
        )
        return replace(self, codes=codes, levels=tuple(places))

    def present(self) -> tuple[str, ...]:
        """The levels that some lemma has."""
        return tuple(
            self.levels[int(code)]
            for code in np.unique(self.codes[~np.isnan(self.codes)])
        )


Column = Array | Factor
Constant = float | str | bool
Value = Column | Constant | tuple[Constant, ...]
Data = Mapping[str, Column]
Learned = Callable[
    [Value], Value
]  # a function whose settings the fitted lemmas decided


def words(labels: Iterable[str | None]) -> Factor:
    """A factor with its levels in code-point order. TRUE and FALSE alone are truth values."""
    labels = list(labels)
    levels = tuple(sorted({label for label in labels if label is not None}))
    logical = set(levels) <= set(_TRUTH)
    levels = _TRUTH if logical else levels
    places: dict[str | None, int] = {level: place for place, level in enumerate(levels)}
    return Factor(
        np.array([places.get(label, np.nan) for label in labels], dtype=float),
        levels,
        logical,
    )


def label(constant: Constant) -> str:
    if isinstance(constant, bool):
        return _TRUTH[constant]
    return constant if isinstance(constant, str) else f"{constant + 0.0:.15g}"


def defined(column: Column) -> Array:
    """Which lemmas have a finite value."""
    values = column.codes if isinstance(column, Factor) else column
    return np.asarray(
        np.isfinite(values).reshape(len(values), -1 if values.size else 1).all(axis=1)
    )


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
            'quoted text can only be compared, as in I(pos == "n"). Names take backticks'
        )
    if is_text(value):
        raise ValueError(
            'it calculates with a column of words. Compare it with a level, as in pos == "n"'
        )
    values = (
        value.codes if isinstance(value, Factor) else np.asarray(value, dtype=float)
    )
    if values.ndim > 1:
        raise ValueError("poly(), ns() and bs() must be whole terms")
    return values


def constants(value: Value) -> tuple[Constant, ...]:
    if isinstance(value, np.ndarray | Factor):
        raise ValueError("a variable stands where a constant is needed")
    return value if isinstance(value, tuple) else (value,)


def constant_numbers(value: Value) -> Array:
    return np.array([numbers(item) for item in constants(value)], dtype=float)


def finite(x: Value) -> Array:
    """The finite values of a column of numbers."""
    values = numbers(x)
    if not values.ndim:
        raise ValueError("it needs a variable")
    if not np.isfinite(values).any():
        raise Degenerate("a term is undefined for every lemma")
    return np.asarray(values[np.isfinite(values)])


def flag(value: Value, name: str) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be TRUE or FALSE")
    return value


def whole_number(value: Value | None, name: str, low: int, high: int) -> int:
    if not isinstance(value, float) or value not in range(low, high + 1):
        raise ValueError(f"{name} must be a whole number from {low} to {high}")
    return int(value)


def as_value(result: Array) -> Array | float:
    return result if np.ndim(result) else float(result)


def calculate(function: Callable[..., Array], *values: Value) -> Value:
    """Apply a numerical function to columns and constants, or to each constant of a `c()`."""
    several = [value for value in values if isinstance(value, tuple)]
    if len(several) == 1 and not any(
        isinstance(value, np.ndarray | Factor) for value in values
    ):
        return tuple(function(*map(constant_numbers, values)).tolist())
    return as_value(function(*map(numbers, values)))


def truth(value: Value) -> Array:
    """1 for TRUE, 0 for FALSE and NaN for NA. Any number but 0 is TRUE."""
    return np.asarray(np.sign(abs(numbers(value))))


def _logical(codes: Array) -> Factor:
    if not np.ndim(codes):
        raise ValueError("it tests no variable")
    return Factor(codes, _TRUTH, logical=True)


def text(value: Value) -> Array:
    """A column or one constant as words, with None for NA."""
    if isinstance(value, Factor):
        return value.labels()
    if isinstance(value, str | bool):
        return np.array(label(value), dtype=object)
    values = numbers(value)
    labels = [
        None if np.isnan(number) else label(number)
        for number in values.ravel().tolist()
    ]
    return np.array(labels, dtype=object).reshape(values.shape)


def _compare(relation: np.ufunc, left: Value, right: Value) -> Factor:
    if not (is_text(left) or is_text(right)):
        a, b = numbers(left), numbers(right)
        return _logical(np.where(np.isnan(a) | np.isnan(b), np.nan, relation(a, b)))
    if relation not in (np.equal, np.not_equal):
        raise ValueError("words can only be compared with ==, != or %in%")
    if any(
        isinstance(x, Factor) and isinstance(y, np.ndarray)
        for x, y in ((left, right), (right, left))
    ):
        raise ValueError(
            'it compares words with a column of numbers. Put a level in quotes: pos == "n"'
        )
    a, b = text(left), text(right)
    none = np.array(None)
    return _logical(np.where((a == none) | (b == none), np.nan, relation(a, b)))


def _among(left: Value, right: Value) -> Factor:
    options = constants(right)
    if is_text(left) or any(map(is_text, options)):
        labels = set(map(label, options))
        found = np.vectorize(labels.__contains__, otypes=[float])(text(left))
    else:
        found = np.isin(numbers(left), constant_numbers(right))
    return _logical(np.asarray(found, dtype=float))


def _and(left: Value, right: Value) -> Factor:
    a, b = truth(left), truth(right)
    return _logical(np.where((a == 0) | (b == 0), 0.0, a * b))


def _or(left: Value, right: Value) -> Factor:
    a, b = truth(left), truth(right)
    return _logical(np.where((a == 1) | (b == 1), 1.0, a + b))


def sequence(
    start: Value, to: Value = 1.0, by: Value | None = None
) -> tuple[float, ...]:
    """R's `seq` and `:`."""
    first, last = constant_numbers(start), constant_numbers(to)
    step = np.where(last < first, -1.0, 1.0) if by is None else constant_numbers(by)
    steps = (last - first) / step
    if len(steps) != 1 or not 0 <= steps[0] < MAX_CONSTANTS:
        raise ValueError(
            f"a sequence needs one start, one end and at most {MAX_CONSTANTS} values"
        )
    values = first + step * np.arange(int(steps[0] + 1e-10) + 1)
    return tuple(values.clip(np.minimum(first, last), np.maximum(first, last)).tolist())


_ARITHMETIC = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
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
    **{
        (symbol, 2): partial(calculate, function)
        for symbol, function in _ARITHMETIC.items()
    },
    **{
        (symbol, 2): partial(_compare, relation)
        for symbol, relation in _RELATIONS.items()
    },
    ("+", 1): partial(calculate, np.positive),
    ("-", 1): partial(calculate, np.negative),
    ("!", 1): lambda value: _logical(1 - truth(value)),
    ("&", 2): _and,
    ("|", 2): _or,
    ("%in%", 2): _among,
    (":", 2): sequence,
}

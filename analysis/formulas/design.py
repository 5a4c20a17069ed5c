"""From a formula and its variables to the matrices that R would build."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from math import prod
from typing import cast

import numpy as np

from .factors import contrast_matrix
from .formula import Formula, Term, Terms
from .functions import FUNCTIONS, LEARNERS
from .syntax import Node
from .values import (
    OPERATORS,
    Array,
    Column,
    Data,
    Degenerate,
    Factor,
    Value,
    defined,
    numbers,
    text,
)

RANK_TOLERANCE = 1e-7  # as in R's lm
INTERCEPT = "(Intercept)"


@dataclass(frozen=True)
class Block:
    """The columns of one random term, and each lemma's group."""

    z: Array
    names: list[str]
    groups: Array  # of words
    grouping: Term


@dataclass(frozen=True)
class Design:
    y: Array
    x: Array
    names: list[str]  # R's names for the columns of x
    terms: list[Term]  # the term of each column, and () for the intercept
    offset: Array
    weights: Array
    random: list[Block]

    @property
    def intercept(self) -> bool:
        return () in self.terms[:1]

    def null(self) -> "Design":
        """The design without its terms: what an overall test compares it with."""
        return self.with_columns([0] if self.intercept else [])

    def with_columns(self, kept: list[int]) -> "Design":
        names, terms = [self.names[i] for i in kept], [self.terms[i] for i in kept]
        return replace(self, x=self.x[:, kept], names=names, terms=terms)

    def with_rows(self, rows: Array) -> "Design":
        random = [
            replace(block, z=block.z[rows], groups=block.groups[rows])
            for block in self.random
        ]
        y, x, offset, weights = (
            values[rows] for values in (self.y, self.x, self.offset, self.weights)
        )
        return Design(y, x, self.names, self.terms, offset, weights, random)


@dataclass
class Coder:
    """Builds a formula's design, and remembers what the fitted lemmas decided, to code new ones alike."""

    formula: Formula
    left_out: list[str] = field(
        default_factory=list
    )  # columns that follow from the others
    _seen: dict[Node, dict[str, Value]] = field(
        default_factory=dict
    )  # each learner's first arguments
    _levels: dict[Node, tuple[str, ...]] = field(default_factory=dict)
    _aliases: tuple[list[int], Array] | None = (
        None  # the kept columns, and all columns in terms of them
    )

    def evaluate(self, node: Node, data: Data) -> Column:
        with np.errstate(all="ignore"):
            value = self._value(node, data)
        if not isinstance(value, np.ndarray | Factor):
            raise node.error("This has one value for all the lemmas.")
        return value

    def numbers(self, node: Node, data: Data, what: str) -> Array:
        try:
            return numbers(self.evaluate(node, data))
        except ValueError:
            raise node.error(f"{what} must be a number for each lemma.") from None

    def _value(self, node: Node, data: Data) -> Value:
        if node.kind == "variable":
            return data[node.name]
        if node.kind == "constant":
            return node.value
        values = [self._value(child, data) for child in node.children]
        try:
            if node.kind == "operator":
                if (node.name, len(values)) not in OPERATORS:
                    raise ValueError("write | for 'or'")
                return OPERATORS[node.name, len(values)](*values)
            arguments = dict(zip(node.parameters, values, strict=True))
            if node.name in LEARNERS:
                return LEARNERS[node.name](**self._seen.setdefault(node, arguments))(
                    values[0]
                )
            function = cast(Callable[..., Value], FUNCTIONS[node.name])
            return function(*values) if "" in arguments else function(**arguments)
        except ValueError as error:
            raise node.error(f"This cannot be computed: {error}.") from None

    def values(self, data: Data) -> dict[Node, Column]:
        """The value of everything that the design multiplies or adds."""
        return {
            node: self.evaluate(node, data)
            for node in (*self.formula.factors, *self.formula.offsets)
        }

    def fitted(self, y: Array, values: dict[Node, Column], weights: Array) -> Design:
        """The design of the lemmas to fit. Raises Degenerate where they cannot support a term."""
        for node, value in values.items():
            if isinstance(value, Factor):
                self._levels[node] = value.present()
                if len(self._levels[node]) < 2:
                    raise Degenerate(f"singular: {node.text} has one level")
        # A crossing of factors can have millions of columns, so they are counted before they are built.
        for terms in (
            self.formula.fixed,
            *(random.effects for random in self.formula.random),
        ):
            coded = _contrast_choices(terms, values)
            width = sum(
                prod(self._width(n, values[n], c) for n, c in choices.items())
                for choices in coded
            )
            if width >= len(y):
                raise Degenerate(
                    f"saturated: {width:,} coefficients for {len(y)} lemmas"
                )
        design = self._design(y, values, weights)
        crossed = [
            len(term) > 1 and any(node in self._levels for node in term)
            for term in design.terms
        ]
        if not any(crossed) or not np.isfinite(design.x).all():
            return design
        independent = _independent(design.x)
        kept = [
            i
            for i, is_crossed in enumerate(crossed)
            if independent[i] or not is_crossed
        ]
        if len(kept) < len(crossed):
            self.left_out = [
                name for i, name in enumerate(design.names) if i not in kept
            ]
            self._aliases = kept, np.linalg.lstsq(design.x[:, kept], design.x)[0]
        return design.with_columns(kept)

    def new(self, data: Data, size: int) -> Design:
        """The design of other lemmas. Its rows are NaN where a term is undefined or a level is new."""
        weights = np.ones(size)
        if self.formula.weights:
            weights = self.numbers(self.formula.weights, data, "A weight")
        values = self.values(data)
        for node in self.formula.factors:
            if (
                isinstance(values[node], Factor) != (node in self._levels)
                and defined(values[node]).any()
            ):
                raise node.error(
                    "This was fitted on words and is now given numbers, or the reverse."
                )
        with np.errstate(all="ignore"):
            design = self._design(np.full(size, np.nan), values, weights)
            design.x[~defined(design.x)] = np.nan
        if self._aliases is None:
            return design
        kept, combinations = self._aliases
        # No fitted lemma speaks for a combination of levels that needs a column which was left out.
        error = abs(design.x[:, kept] @ combinations - design.x).max(axis=1)
        design.x[error > RANK_TOLERANCE * abs(design.x).max(axis=1)] = np.nan
        return design.with_columns(kept)

    def _design(self, y: Array, values: dict[Node, Column], weights: Array) -> Design:
        offset = sum(
            (numbers(values[node]) for node in self.formula.offsets), np.zeros(len(y))
        )
        blocks = []
        for random in self.formula.random:
            z, names, _ = self._matrix(random.effects, values, len(y))
            blocks.append(Block(z, names, _groups(random.group, values), random.group))
        return Design(
            y,
            *self._matrix(self.formula.fixed, values, len(y)),
            offset,
            weights,
            blocks,
        )

    def _matrix(
        self, terms: Terms, values: dict[Node, Column], n: int
    ) -> tuple[Array, list[str], list[Term]]:
        parts, names, owners = [], [], []
        for choices in _contrast_choices(terms, values):
            matrix, labels = np.ones((n, 1)), [""]
            for node, contrasted in choices.items():
                columns, suffixes = self._columns(node, values[node], contrasted)
                # The first factor of a term varies fastest.
                with np.errstate(all="ignore"):
                    matrix = (columns[:, :, None] * matrix[:, None, :]).reshape(n, -1)
                labels = [
                    f"{label}:{node.text}{suffix}"
                    for suffix in suffixes
                    for label in labels
                ]
            parts.append(matrix)
            names += [label[1:] or INTERCEPT for label in labels]
            owners += [tuple(choices)] * len(labels)
        return np.hstack(parts), names, owners

    def _width(self, node: Node, value: Column, contrasted: bool) -> int:
        if isinstance(value, Factor):
            return (
                len(self._levels[node]) - 1 if contrasted else len(self._levels[node])
            )
        return value.shape[1] if value.ndim > 1 else 1

    def _columns(
        self, node: Node, value: Column, contrasted: bool
    ) -> tuple[Array, list[str]]:
        """One factor's columns, and what R adds to its name for each."""
        if node not in self._levels:
            columns = (value.codes if isinstance(value, Factor) else value).reshape(
                len(value), -1
            )
            return columns, [
                str(i + 1) for i in range(columns.shape[1])
            ] if columns.shape[1] > 1 else [""]
        levels = list(self._levels[node])
        codes = value.with_levels(levels).codes if isinstance(value, Factor) else value
        indicators = (codes[:, None] == np.arange(len(levels))).astype(float)
        indicators[np.isnan(codes)] = np.nan
        if not contrasted:
            return indicators, levels
        matrix, suffixes = contrast_matrix(
            value.contrasts if isinstance(value, Factor) else "", levels
        )
        return indicators @ matrix, suffixes


def _contrast_choices(
    terms: Terms, values: dict[Node, Column]
) -> list[dict[Node, bool]]:
    """For each term, the intercept included: which of its factors get contrasts, not a column per level.

    R gives a factor contrasts if the rest of its term lies within an earlier term. Without an intercept, the
    first factor that would have them has a column per level instead.
    """
    choices: list[dict[Node, bool]] = []
    for term in terms.terms:
        earlier = [set(), *map(set, choices)]
        choices.append(
            {
                node: any(set(term) - {node} <= other for other in earlier)
                for node in term
            }
        )
    if terms.intercept:
        return [{}, *choices]
    for chosen in choices:
        for node in chosen:
            if isinstance(values[node], Factor):
                chosen[node] = False
                return choices
    return choices


def _groups(grouping: Term, values: dict[Node, Column]) -> Array:
    labels = []
    for node in grouping:
        try:
            labels.append(np.array([label or "" for label in text(values[node])]))
        except ValueError:
            raise node.error(
                "A group must be one word or number for each lemma."
            ) from None
    return reduce(lambda first, second: first + ":" + second, labels)


def _independent(x: Array) -> list[bool]:
    """Whether each column adds something to those before it."""
    basis, found = np.empty((len(x), 0)), []
    for column in x.T:
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)  # once more, against rounding
        found.append(
            bool(np.linalg.norm(rest) > RANK_TOLERANCE * np.linalg.norm(column))
        )
        if found[-1]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return found

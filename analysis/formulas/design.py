"""From a formula and a frame to the lemmas and the matrices that R would fit."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce  # TEMPORARY
from math import prod  # TEMPORARY
from typing import Any

import numpy as np
import pandas as pd

from clusterability.data.errors import listing

from .coding import (
    INTERCEPT,  # TEMPORARY
    Coding,
    ReducedCoding,
    build_matrix,
)
from .coding import RANK_TOLERANCE as RANK_TOLERANCE
from .evaluation import Evaluator
from .factors import contrast_matrix  # TEMPORARY
from .formula import (
    Formula,
    Term,
    Terms,  # TEMPORARY
)
from .syntax import Node  # TEMPORARY
from .values import (  # TEMPORARY
    Array,
    Column,
    Data,
    Degenerate,
    Factor,
    Value,
    as_column,
    count_lemmas,
    defined,
    numbers,
    text,
)


class NoDesign(Degenerate):
    """The lemmas at the positions `rows` cannot support the formula."""

    rows: Array


@dataclass(frozen=True)
class Block:
    """The columns of one random term, and the name of each lemma's group."""

    z: Array
    names: list[str]
    groups: Array
    grouping: Term


@dataclass(frozen=True)
class _Recipe:
    """What the fitted lemmas decided, by which any lemmas are coded alike."""

    formula: Formula
    evaluator: Evaluator
    fixed: Coding | ReducedCoding
    random: list[Coding]

    def design(self, y: Array, terms: list[Term], data: Data) -> "Design":
        design_info = self.fixed.design_info()
        offset = np.zeros(len(y))
        for node in self.formula.offsets:
            offset += self.evaluator.numbers(node, data, "An offset")
        blocks = []
        for term, coding in zip(self.formula.random, self.random, strict=True):
            z_info = coding.design_info()
            z = build_matrix(z_info, data)
            groups = self._groups(term.group, data)
            blocks.append(Block(z, z_info.column_names, groups, term.group))
        return Design(
            y=y,
            x=build_matrix(design_info, data),
            names=design_info.column_names,
            terms=terms,
            offset=offset,
            weights=_weights(self.formula, self.evaluator, data),
            random=blocks,
            rows=np.arange(len(y)),
            recipe=self,
        )

    def _groups(self, grouping: Term, data: Data) -> Array:
        labels = []
        for node in grouping:
            try:
                labels.append(map(str, text(self.evaluator.column(node, data))))
            except ValueError:
                raise node.error(
                    "A group must be one word or number for each lemma."
                ) from None
        return np.array(list(map(":".join, zip(*labels, strict=True))))


@dataclass(frozen=True)
class Design:
    """The arrays of one model, with a row for each of its lemmas."""

    y: Array
    x: Array
    names: list[str]  # R's names for the columns of x
    terms: list[Term]  # the term of each column, and () for the intercept
    offset: Array
    weights: Array
    random: list[Block]
    rows: Array = field(default_factory=lambda: np.empty(0))  # TEMPORARY default
    notes: list[str] = field(default_factory=list)  # what a reader of the fit must know
    recipe: _Recipe | None = None

    @property
    def intercept(self) -> bool:
        return () in self.terms

    @property
    def design_info(self) -> Any:
        """The `patsy.DesignInfo` that builds `x` from a frame of raw variables."""
        return self.recipe and self.recipe.fixed.design_info()

    def null(self) -> "Design":
        """The design without its terms, with which an overall test compares it."""
        return self.with_columns([0] if self.intercept else [])

    def with_columns(self, kept: Iterable[int]) -> "Design":
        """Some of the columns. This design has no `design_info` and no `for_new`."""
        kept = list(kept)
        names = [self.names[column] for column in kept]
        terms = [self.terms[column] for column in kept]
        return replace(self, x=self.x[:, kept], names=names, terms=terms, recipe=None)

    def with_rows(self, rows: Array) -> "Design":
        random = [
            replace(block, z=block.z[rows], groups=block.groups[rows])
            for block in self.random
        ]
        return replace(
            self,
            y=self.y[rows],
            x=self.x[rows],
            offset=self.offset[rows],
            weights=self.weights[rows],
            random=random,
            rows=self.rows[rows] if len(self.rows) else self.rows,  # TEMPORARY
        )

    @np.errstate(all="ignore")
    def for_new(self, frame: pd.DataFrame) -> "Design":
        """The design of other lemmas, with the fitted centres, breaks and levels.

        A row of `x` is NaN where a term is undefined or a level is new. A lemma whose
        weight is unknown gets the mean weight of the fitted lemmas.
        """
        assert self.recipe is not None
        gaps = np.full(len(frame), np.nan)
        names = self.recipe.formula.all_variables
        data = {name: as_column(frame.get(name, gaps)) for name in names}
        new = self.recipe.design(gaps, self.terms, data)
        known = np.isfinite(new.weights) & (new.weights > 0)
        return replace(new, weights=np.where(known, new.weights, self.weights.mean()))


@np.errstate(all="ignore")
def build_design(formula: Formula, frame: pd.DataFrame, min_lemmas: int = 1) -> Design:
    """Choose the lemmas that a formula can use, and build its matrices for them.

    Parameters
    ----------
    formula : Formula
        From `parse`.
    frame : DataFrame
        A row for each lemma, gaps and all, and a column for each of the formula's
        variables. The index names the lemmas in notes.
    min_lemmas : int
        The fewest lemmas that may remain.

    Returns
    -------
    Design
        Its `rows` are the positions in `frame` of the lemmas that were kept.

    Raises
    ------
    NoDesign
        If the lemmas cannot support the formula. The message says why.
    """
    data = {name: as_column(frame[name]) for name in formula.all_variables}
    rows = np.flatnonzero(_complete(data, formula.required))
    notes: list[str] = []
    try:
        fitted = _subset(data, rows, min_lemmas)
        evaluator = Evaluator()
        usable, notes = _usable(formula, evaluator, fitted, frame.index[rows])
        if not usable.all():
            rows = rows[usable]
            fitted = _subset(data, rows, min_lemmas)
            # scale() and its like see only these lemmas, unless that loses yet more.
            narrower = Evaluator()
            usable, _ = _usable(formula, narrower, fitted, frame.index[rows])
            if usable.all():
                evaluator = narrower
        design = _code(formula, evaluator, fitted)
    except Degenerate as reason:
        error = NoDesign("; ".join([*notes, str(reason)]))
        error.rows = rows
        raise error from None
    if evaluator.first_arguments and len(rows) < len(frame):
        notes += _differences_from_r(formula, evaluator, data, rows)
    return replace(design, rows=rows, notes=notes + design.notes)


def _complete(data: Data, variables: list[str]) -> Array:
    """Whether each lemma has all of these variables."""
    return np.asarray(np.all([defined(data[name]) for name in variables], axis=0))


def _subset(data: Data, rows: Array, min_lemmas: int) -> Data:
    if len(rows) < min_lemmas:
        raise Degenerate(f"too small: {len(rows)} lemmas, and a fit takes {min_lemmas}")
    return {name: column[rows] for name, column in data.items()}


def _weights(formula: Formula, evaluator: Evaluator, data: Data) -> Array:
    if formula.weights is None:
        return np.ones(count_lemmas(data))
    return evaluator.numbers(formula.weights, data, "A weight")


def _usable(
    formula: Formula, evaluator: Evaluator, data: Data, lemmas: pd.Index
) -> tuple[Array, list[str]]:
    """Whether each lemma has every term and a weight, and notes on the others."""
    usable = np.full(len(lemmas), True)
    undefined = ~usable
    for node in formula.expressions:
        has_value = defined(evaluator.column(node, data))
        usable &= has_value
        # A gap in a variable is no surprise, but log(0) is.
        undefined |= ~has_value & _complete(data, node.variables)
    weights = _weights(formula, evaluator, data)
    faults = {
        "missing": np.isnan(weights),
        "infinite": np.isinf(weights),
        "negative": weights < 0,
    }
    for fault, faulty in faults.items():
        if (usable & faulty).any():
            names = listing(lemmas[usable & faulty], 3)
            raise Degenerate(f"the weight is {fault} for {names}")
    losses = {
        "a term is undefined": undefined,
        "the weight is 0": usable & (weights == 0),
    }
    notes = []
    for cause, lost in losses.items():
        if lost.any():
            notes.append(f"{cause} for {listing(lemmas[lost], 3)}")
    return usable & (weights > 0), notes


def _differences_from_r(
    formula: Formula, evaluator: Evaluator, data: Data, rows: Array
) -> list[str]:
    """R computes a median, a centre or a break before it drops any lemma."""
    differing = []
    for node in filter(None, [*formula.expressions, formula.weights]):
        ours = evaluator.column(node, data)
        try:
            in_r = Evaluator().column(node, data)
        except Degenerate:
            continue
        if isinstance(ours, Factor) or isinstance(in_r, Factor):
            same = np.array_equal(text(ours)[rows], text(in_r)[rows])
        else:
            same = np.allclose(ours[rows], in_r[rows], rtol=1e-9, atol=1e-12)
        if not same:
            differing.append(node.text)
    if not differing:
        return []
    return [
        f"{listing(differing, 3)}: computed on the {len(rows)} fitted lemmas, where R "
        f"would use all {count_lemmas(data)} and give other estimates"
    ]


def _code(formula: Formula, evaluator: Evaluator, data: Data) -> Design:
    """The design of lemmas that have every term."""
    y = evaluator.numbers(formula.response, data, "The response")
    values = {}
    for node in formula.factors:
        value = evaluator.column(node, data)
        if isinstance(value, Factor):
            value = value.with_levels(value.present())
            if len(value.levels) < 2:
                raise Degenerate(f"singular: {node.text} has one level")
        values[node] = value
    fixed = Coding(formula.fixed, evaluator, values)
    random = [Coding(term.effects, evaluator, values) for term in formula.random]
    # A crossing of factors can have millions of columns, so count before building.
    for coding in (fixed, *random):
        width = sum(coding.widths().values())
        if width >= len(y):
            raise Degenerate(f"saturated: {width:,} coefficients for {len(y)} lemmas")
    recipe = _Recipe(formula, evaluator, fixed, random)
    terms = [term for term, width in fixed.widths().items() for _ in range(width)]
    return _without_aliases(recipe.design(y, terms, data), recipe, fixed)


def _without_aliases(design: Design, recipe: _Recipe, coding: Coding) -> Design:
    """Leave out the columns that a term has too many of by its nature, as R does.

    Those are the empty cells of a crossing with a factor, and the constant in a basis
    of `cr` or `cc`. Any other singular design is a mistake, which the fit reports.
    """
    optional = np.array([_may_be_aliased(term, coding) for term in design.terms])
    if not optional.any() or not np.isfinite(design.x).all():
        return design
    kept = _independent(design.x) | ~optional
    if kept.all():
        return design
    aliases = np.linalg.lstsq(design.x[:, kept], design.x)[0]
    left_out = listing(np.array(design.names)[~kept], 3)
    return replace(
        design.with_columns(np.flatnonzero(kept)),
        notes=[f"no coefficient for {left_out}, as the other columns imply it"],
        recipe=replace(recipe, fixed=ReducedCoding(coding, kept, aliases)),
    )


def _may_be_aliased(term: Term, coding: Coding) -> bool:
    return any(
        (len(term) > 1 and isinstance(coding.fitted[node], Factor))
        or node.is_call("cr", "cc")
        for node in term
    )


def _independent(x: Array) -> Array:
    """Whether each column adds something to those before it, by Gram and Schmidt."""
    basis = np.empty((len(x), 0))
    independent = []
    for column in x.T:
        residual = column - basis @ (basis.T @ column)
        residual -= basis @ (basis.T @ residual)  # once more, against rounding
        norm = np.linalg.norm(residual)
        independent.append(norm > RANK_TOLERANCE * np.linalg.norm(column))
        if independent[-1]:
            basis = np.column_stack([basis, residual / norm])
    return np.array(independent)


# TEMPORARY from here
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
            return Evaluator(self._seen)._apply(node, values)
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
        coded = contrast_matrix(
            value.with_levels(levels)
            if isinstance(value, Factor)
            else Factor(codes, tuple(levels)),
            True,
        )
        return indicators @ coded.matrix, coded.column_suffixes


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

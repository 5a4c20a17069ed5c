"""The functions of a formula that make factors, and R's contrasts for them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from clusterability.data.errors import listing

from .bases import orthogonal_polynomials
from .values import (
    MAX_CONSTANTS,
    Array,
    Degenerate,
    Factor,
    Learned,
    Value,
    constant_numbers,
    constants,
    finite,
    flag,
    label,
    numbers,
    text,
    whole_number,
    words,
)

_CONTRASTS = ("treatment", "sum", "helmert", "poly")
_MAX_ORDERED = 15  # levels; above that, the polynomials lose too many digits


def contrast_matrix(name: str, levels: list[str]) -> tuple[Array, list[str]]:
    """A row for each level, and what R adds to the factor's name for each column."""
    size = len(levels)
    numbered = [str(column) for column in range(1, size)]
    if name == "sum":
        return np.vstack([np.eye(size - 1), -np.ones(size - 1)]), numbered
    if name == "helmert":
        return (np.diag(np.arange(size)) - np.triu(np.ones((size, size)), 1))[
            :, 1:
        ], numbered
    if name == "poly":
        if size > _MAX_ORDERED:
            raise Degenerate(
                f"an ordered factor has {size} levels, and the limit is {_MAX_ORDERED}"
            )
        scores = np.arange(float(size))
        degrees = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size))]
        return orthogonal_polynomials(scores, size - 1)(scores), degrees[: size - 1]
    return np.eye(size)[:, 1:], levels[1:]


def as_factor(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    ordered: Value | None = None,
) -> Factor:
    if isinstance(x, Factor):
        factor = x
    elif numbers(x).ndim:
        factor = words(text(x))
        factor = replace(
            factor.with_levels(sorted(factor.present(), key=float)), logical=False
        )
    else:
        raise ValueError("it needs a variable")
    if levels is not None:
        factor = factor.with_levels(map(label, constants(levels)))
    if labels is not None:
        if levels is None and not factor.logical:
            raise ValueError(
                "give the levels that the labels stand for, as the lemmas of each model differ"
            )
        factor = _labelled(factor, labels)
    trend = factor.contrasts == "poly" if ordered is None else flag(ordered, "ordered")
    return Factor(
        factor.codes, factor.levels, contrasts="poly" if trend else "treatment"
    )


def as_ordered(
    x: Value, levels: Value | None = None, labels: Value | None = None
) -> Factor:
    return as_factor(x, levels, labels, ordered=True)


def as_words(x: Value) -> Factor:
    return words(as_factor(x).labels())


def _labelled(factor: Factor, labels: Value) -> Factor:
    """The factor with new names for its levels. Levels of one name become one level."""
    names = tuple(map(label, constants(labels)))
    if len(names) != len(factor.levels):
        raise ValueError(f"it has {len(factor.levels)} levels and {len(names)} labels")
    return replace(factor, levels=names).with_levels(dict.fromkeys(names))


def relevel(x: Value, ref: Value | None = None) -> Learned:
    if isinstance(x, np.ndarray):
        raise ValueError('it needs a factor, as in relevel(factor(poly), ref = "3")')
    levels = as_factor(x).present()
    if isinstance(ref, str):
        first = ref
    elif isinstance(ref, float) and ref in range(1, len(levels) + 1):
        first = levels[int(ref) - 1]
    else:
        raise ValueError(
            'ref must be a level in quotes, as in ref = "n", or its place among the levels'
        )
    if first not in levels:
        raise Degenerate(
            f"no lemma has the reference level '{first}'; they have {listing(levels)}"
        )
    return lambda new: as_factor(new).with_levels(
        dict.fromkeys([first, *as_factor(new).levels])
    )


def with_contrasts(x: Value, contr: Value | None = None) -> Factor:
    if contr is None:
        return as_factor(x)
    name = contr.lower().removeprefix("contr.") if isinstance(contr, str) else ""
    if name not in _CONTRASTS:
        raise ValueError(
            f"the contrasts are {listing(f'contr.{known}' for known in _CONTRASTS)}"
        )
    return replace(as_factor(x), contrasts=name)


def cut(
    x: Value,
    breaks: Value | None = None,
    labels: Value | None = None,
    include_lowest: Value = False,
    right: Value = True,
    dig_lab: Value = 3.0,
    ordered_result: Value = False,
) -> Learned:
    seen, closed, right = (
        finite(x),
        flag(include_lowest, "include.lowest"),
        flag(right, "right"),
    )
    if isinstance(breaks, tuple) and len(breaks) > 1:
        edges = np.sort(constant_numbers(breaks))
    else:
        parts = whole_number(
            breaks, "breaks, unless it is a list such as c(2, 4, 9),", 2, MAX_CONSTANTS
        )
        edges = np.linspace(seen.min(), seen.max(), parts + 1)
        edges[[0, -1]] += np.ptp(seen) / 1000 * np.array([-1, 1])
    if not (edges[:-1] < edges[1:]).all():
        raise Degenerate("the breaks of cut() are not distinct")
    names = _interval_names(
        edges, closed, right, whole_number(dig_lab, "dig.lab", 1, 15)
    )

    def apply(new: Value) -> Value:
        values = numbers(new)
        codes = edges.searchsorted(values, "left" if right else "right") - 1.0
        if closed:
            codes[values == edges[0]], codes[values == edges[-1]] = 0, len(names) - 1
        codes[(codes < 0) | (codes >= len(names))] = np.nan
        if labels is False:
            return np.asarray(codes + 1)
        return as_factor(Factor(codes, names), names, labels, ordered_result)

    return apply


def _interval_names(
    edges: Array, closed: bool, right: bool, least_digits: int
) -> tuple[str, ...]:
    for digits in range(least_digits, 18):
        ends = [f"{edge + 0.0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    names = [
        f"({low},{high}]" if right else f"[{low},{high})"
        for low, high in pairwise(ends)
    ]
    if closed:
        names[0], names[-1] = "[" + names[0][1:], names[-1][:-1] + "]"
    return tuple(names)

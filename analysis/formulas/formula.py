"""A formula's response, terms, offsets and random effects. The only module that imports patsy."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import patsy

from .syntax import COMPARISONS, Node, fault, read
from .values import Array

MAX_TERMS = 100
MAX_PRODUCTS = 20_000  # of terms, before repeats are removed

# What a term multiplies: variables and calls, in the order in which the formula first names them.
Term = tuple[Node, ...]


@dataclass(frozen=True)
class Terms:
    intercept: bool
    terms: list[Term]  # main effects first, then each order of interaction


@dataclass(frozen=True)
class RandomTerm:
    """`(effects | group)`."""

    effects: Terms
    group: Term


@dataclass(frozen=True, eq=False)
class Formula:
    response: Node
    predictors: Node
    fixed: Terms
    offsets: list[Node]
    random: list[RandomTerm]
    weights: Node | None

    @property
    def text(self) -> str:
        return self.response.source

    @cached_property
    def variables(self) -> list[str]:
        """The variables besides the response's."""
        weighting = self.weights.variables if self.weights else []
        return list(dict.fromkeys([*self.predictors.variables, *weighting]))

    @cached_property
    def needed(self) -> list[str]:
        """The variables without which there is no prediction. A lemma's group and weight may be unknown."""
        terms = [
            *self.fixed.terms,
            *(term for random in self.random for term in random.effects.terms),
        ]
        nodes = [*self.offsets, *(node for term in terms for node in term)]
        return list(dict.fromkeys(name for node in nodes for name in node.variables))

    @cached_property
    def factors(self) -> list[Node]:
        """Each thing that a term multiplies or that groups the lemmas."""
        terms = [*self.fixed.terms]
        for random in self.random:
            terms += [*random.effects.terms, random.group]
        return list(dict.fromkeys(factor for term in terms for factor in term))


def parse(text: str, variables: Collection[str], weights: str | None = None) -> Formula:
    """Read a formula, and the expression for its weights. A mistake gets carets under its place."""
    needs = "A formula needs a response, a ~ and terms, as in gold ~ clust."
    if "~" not in text.strip()[1:]:
        raise fault(text.strip(), 0, len(text.strip()), needs)
    tree = read(text, variables)
    if not tree.is_operator("~"):
        raise tree.error(needs)
    for node in list(tree.walk())[1:]:
        if node.is_operator("~"):
            raise node.error("A formula has one ~, between the response and the terms.")
    response, predictors = tree.children
    side = _Side()
    fixed = side.terms(predictors)
    if not (fixed.intercept or fixed.terms):
        raise predictors.error(
            "A formula needs an intercept or a term with a coefficient."
        )
    weighting = read(weights, variables) if weights else None
    if weighting and not weighting.variables:
        raise weighting.error(
            "The weights must use a variable, such as a lemma's number of ratings."
        )
    return Formula(
        response,
        predictors,
        fixed,
        list(dict.fromkeys(side.offsets)),
        side.random,
        weighting,
    )


class _Code(NamedTuple):
    """Terms in patsy's notation, and the most that they can expand to."""

    text: str = ""
    size: int = 0


class _Side:
    """Has patsy expand the terms of one side of a formula, with a placeholder for each factor.

    What patsy lacks or reads otherwise is taken out first: offsets, random effects, and the 0 or 1 that in R
    decides on the intercept wherever it stands.
    """

    def __init__(self) -> None:
        self.intercept = True
        self.placeholders: dict[Node, str] = {}
        self.offsets: list[Node] = []
        self.random: list[RandomTerm] = []

    def terms(self, node: Node, *, outermost: bool = True) -> Terms:
        expanded = _expand(self._code(node, added=True, outermost=outermost))
        if len(expanded) > MAX_TERMS:
            raise node.error(f"A formula needs from 1 to {MAX_TERMS} terms.")
        terms = [
            tuple(f for f, name in self.placeholders.items() if name in term)
            for term in expanded
        ]
        return Terms(self.intercept, sorted(terms, key=len))

    def _code(self, node: Node, *, added: bool, outermost: bool = False) -> _Code:
        """`added` is false behind a minus; `outermost` is true for a plain summand of the whole formula."""
        if node.kind == "constant":
            if node.name not in ("0", "1"):
                raise node.error(
                    "This is no term. A variable goes in backticks, and arithmetic inside I()."
                )
            self.intercept = (node.name == "1") == added
            return _Code()
        if node.is_operator("+"):
            parts = [
                self._code(child, added=added, outermost=outermost)
                for child in node.children
            ]
            return _Code(
                " + ".join(part.text for part in parts if part.text),
                sum(p.size for p in parts),
            )
        if node.is_operator("-"):
            kept = _Code()
            if len(node.children) == 2:
                kept = self._code(node.children[0], added=added, outermost=outermost)
            removed = self._code(node.children[-1], added=not added)
            return (
                _Code(f"({kept.text} - ({removed.text}))", kept.size)
                if kept.text and removed.text
                else kept
            )
        if node.is_operator(":", "*", "/", "%in%", "^"):
            crossed = self._cross(node, added)
            if crossed.size > MAX_PRODUCTS:
                raise node.error(
                    f"This crosses too many terms. A formula needs from 1 to {MAX_TERMS}."
                )
            return crossed
        if node.is_operator("|", "||") or (
            node.kind == "call" and node.name == "offset"
        ):
            self._set_apart(node, outermost)
            return _Code()
        if node.is_operator(*COMPARISONS, "&", "!") and not node.bracketed:
            raise node.error("Put a comparison inside I(), as in I(poly > 3).")
        if not node.variables:
            raise node.error("This uses no variable.")
        return _Code(
            self.placeholders.setdefault(node, f"f{len(self.placeholders)}"), 1
        )

    def _cross(self, node: Node, added: bool) -> _Code:
        left = self._operand(node, 0, added)
        if node.name == "^":
            return _power(node, left)
        right = self._operand(node, 1, added)
        if node.name == "%in%":
            within = dict.fromkeys(name for term in _expand(right) for name in term)
            return _Code(f"({left.text}):{':'.join(within)}", left.size)
        return _Code(
            f"({left.text}) {node.name} ({right.text})",
            (left.size + 1) * (right.size + 1) - 1,
        )

    def _operand(self, node: Node, place: int, added: bool) -> _Code:
        """An operand with its terms written out, so that repeats do not multiply."""
        child = node.children[place]
        terms = _expand(self._code(child, added=added)) if child.variables else []
        if not terms:
            raise node.error(
                f"Here {node.name} combines terms. To calculate, write I({node.text})."
            )
        if len(terms) > MAX_TERMS:
            raise child.error(f"A formula needs from 1 to {MAX_TERMS} terms.")
        return _Code(" + ".join(map(":".join, terms)), len(terms))

    def _set_apart(self, node: Node, outermost: bool) -> None:
        if not outermost:
            raise node.error(
                "An offset or a random effect can only be added to the other terms, with +."
            )
        if not node.variables:
            raise node.error("This uses no variable.")
        if node.kind == "call":
            self.offsets.append(node)
            return
        if not node.bracketed or any(
            child.is_operator(*COMPARISONS) for child in node.children
        ):
            raise node.error(
                "Put a random effect in brackets, as in (1 | dataset), and 'or' inside I()."
            )
        effects, groups = (
            _Side().terms(child, outermost=False) for child in node.children
        )
        if not groups.terms or not (effects.intercept or effects.terms):
            raise node.error(
                "A random effect needs effects and a group, as in (1 + clust | dataset)."
            )
        blocks = [effects]
        if node.name == "||":
            blocks = [Terms(True, [])] if effects.intercept else []
            blocks += [Terms(False, [term]) for term in effects.terms]
        terms = [RandomTerm(block, group) for group in groups.terms for block in blocks]
        self.random += [term for term in terms if term not in self.random]


def _expand(code: _Code) -> list[list[str]]:
    """The placeholders of each term."""
    terms = (
        patsy.ModelDesc.from_formula(f"0 + {code.text}").rhs_termlist
        if code.text
        else []
    )
    return [[factor.code for factor in term.factors] for term in terms]


def _power(node: Node, base: _Code) -> _Code:
    """Outside I(), a power crosses terms. On a single term it would silently do nothing."""
    if base.size == 1:
        raise node.error(
            f"A power of one term is just that term. Write I({node.text})."
        )
    power = node.children[1].value
    if not (isinstance(power, float) and power >= 1 and power.is_integer()):
        raise node.error("Terms can be crossed to a whole power from 1 up.")
    times = min(int(power), base.size)
    # As a product, and not patsy's power, the terms come in R's order.
    return _Code(
        ":".join([f"({base.text})"] * times),
        min(base.size**times, base.size * 2**base.size),
    )


def design_info(
    names: list[str], terms: Sequence[Term], code: Callable[[Any], Array]
) -> Any:
    """What statsmodels needs to know of a design: the term of each column, and how to `code` a frame.

    patsy codes factors otherwise than R, so each of its terms is handed its columns ready-made. A term also
    lists the terms within it, which is how `anova_lm` knows an interaction.
    """
    places = {
        term: [i for i, owner in enumerate(terms) if owner == term] for term in terms
    }
    factors = {
        term: _ReadyMade(term, columns, code)
        for term, columns in places.items()
        if term
    }
    codings = OrderedDict()
    for term, columns in places.items():
        within = [factors[other] for other in factors if set(other) <= set(term)]
        subterm = patsy.SubtermInfo([factors[term]] if term else [], {}, len(columns))
        codings[_NamedTerm(within) if term else patsy.INTERCEPT] = [subterm]
    infos = {
        f: patsy.FactorInfo(f, "numerical", {}, num_columns=len(f.columns))
        for f in factors.values()
    }
    return patsy.DesignInfo(names, infos, codings)


@dataclass(frozen=True, eq=False)
class _ReadyMade:
    """A factor in patsy's sense, that holds all the columns of one term."""

    term: Term
    columns: list[int]
    code: Callable[[Any], Array]
    origin: None = None

    def name(self) -> str:
        return ":".join(node.text for node in self.term)

    def eval(self, state: object, frame: Any) -> Array:
        return self.code(frame)[:, self.columns]


class _NamedTerm(patsy.Term):  # type: ignore[misc]  # patsy ships no types
    def name(self) -> str:
        return str(self.factors[-1].name())

"""A formula's response, terms, offsets and random effects."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from .functions import GAP_TOLERANT, STEPS, SUMMARIES
from .syntax import COMPARISONS, Node, fault, read

MAX_TERMS = 100

# The variables and calls that a term multiplies, in the formula's order.
Term = tuple[Node, ...]
_Products = list[frozenset[Node]]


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
        """The variables of the predictors and the weights."""
        return _variables(filter(None, [self.predictors, self.weights]))

    @cached_property
    def needed(self) -> list[str]:
        """The variables of a prediction. A lemma's group and weight may be unknown."""
        return _variables(chain(self.offsets, *self._effects))

    @cached_property
    def required(self) -> list[str]:
        """The variables in which a gap always leaves a lemma out."""
        optional = set(_variables(self.expressions))
        for node in self.expressions:
            optional -= _required_variables(node)
        required = [name for name in self.predictors.variables if name not in optional]
        return self.response.variables + required

    @cached_property
    def factors(self) -> list[Node]:
        """Each thing that a term multiplies or that groups the lemmas."""
        groups = [term.group for term in self.random]
        return list(dict.fromkeys(chain(*self._effects, *groups)))

    @cached_property
    def expressions(self) -> list[Node]:
        """All that must be defined for a lemma: the response, factors and offsets."""
        return [self.response, *self.factors, *self.offsets]

    @property
    def _effects(self) -> list[Term]:
        slopes = [term.effects.terms for term in self.random]
        return list(chain(self.fixed.terms, *slopes))

    def has_slope(self, variable: str) -> bool:
        """False if the variable enters in steps, as in `cut(x, 3)` or `I(x > 0)`."""
        return not any(
            variable in node.variables
            for node in self.predictors.walk()
            if node.is_call(*STEPS)
            or node.is_operator(*COMPARISONS, "%%", "%/%", "%", "//")
        )


def _variables(nodes: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(name for node in nodes for name in node.variables))


def _required_variables(node: Node, tolerated: bool = False) -> set[str]:
    """The variables that no `is.na`, `ifelse`, `na.rm` or the like stands around."""
    if node.kind == "variable":
        return set() if tolerated else {node.name}
    if node.na_rm or node.name in GAP_TOLERANT:
        tolerated = True
    elif node.name in SUMMARIES:
        tolerated = False  # R's mean of values with a gap is a gap
    return set().union(*(_required_variables(arg, tolerated) for arg in node.children))


def parse(text: str, variables: Collection[str], weights: str | None = None) -> Formula:
    """Read a formula. An error has carets under the fault.

    Parameters
    ----------
    text : str
        The formula, such as "gold ~ clust + (1 | pos)".
    variables : collection of str
        The names that it may use.
    weights : str, optional
        An expression of the variables.
    """
    text = text.strip()
    incomplete = "A formula needs a response, a ~ and terms, as in gold ~ clust."
    if "~" not in text[1:]:
        raise fault(text, 0, len(text), incomplete)
    tree = read(text, variables)
    if not tree.is_operator("~"):
        raise tree.error(incomplete)
    for node in tree.walk():
        if node is not tree and node.is_operator("~"):
            raise node.error("A formula has one ~, between the response and the terms.")
    response, predictors = tree.children
    expansion = _Expansion()
    fixed = expansion.terms(predictors, summand=True)
    if not (fixed.intercept or fixed.terms):
        raise predictors.error(
            "A formula needs an intercept or a term with a coefficient."
        )
    weighting = read(weights, variables) if weights else None
    if weighting and not weighting.variables:
        raise weighting.error(
            "The weights must use a variable, such as a lemma's number of ratings."
        )
    offsets = list(dict.fromkeys(expansion.offsets))
    return Formula(response, predictors, fixed, offsets, expansion.random, weighting)


class _Expansion:
    """Writes out the terms of a formula (Wilkinson and Rogers 1973), in R's order.

    On the way it sets apart offsets, random effects, and the 0 or 1 that decides on the
    intercept wherever it stands.
    """

    def __init__(self) -> None:
        self.intercept = True
        self.factors: list[Node] = []
        self.offsets: list[Node] = []
        self.random: list[RandomTerm] = []

    def terms(self, node: Node, summand: bool = False) -> Terms:
        products = _limited(node, self._expand(node, True, summand))
        terms = [tuple(sorted(term, key=self.factors.index)) for term in products]
        return Terms(self.intercept, sorted(terms, key=len))

    def _expand(self, node: Node, added: bool, summand: bool = False) -> _Products:
        """`added` is false behind a minus. A `summand` is one of the whole formula."""
        if node.kind == "constant":
            if node.name not in ("0", "1"):
                raise node.error(
                    "This is no term. A variable goes in backticks, and arithmetic "
                    "inside I()."
                )
            self.intercept = (node.name == "1") == added
            return []
        if node.is_operator("+"):
            parts = [self._expand(child, added, summand) for child in node.children]
            return list(chain(*parts))
        if node.is_operator("-"):
            *left, right = node.children
            kept = self._expand(left[0], added, summand) if left else []
            removed = set(self._expand(right, not added))
            return [term for term in kept if term not in removed]
        if node.is_operator(":", "*", "/", "%in%", "^"):
            return self._cross(node, added)
        if not node.variables:
            raise node.error("This uses no variable.")
        if node.is_operator("|", "||") or node.is_call("offset"):
            if not summand:
                raise node.error(
                    "An offset or a random effect can only be added to the other "
                    "terms, with +."
                )
            if node.kind == "call":
                self.offsets.append(node)
            else:
                self._add_random(node)
            return []
        if node.is_operator(*COMPARISONS, "&", "!") and not node.bracketed:
            raise node.error("Put a comparison inside I(), as in I(poly > 3).")
        self.factors.append(node)
        # A factor that is written twice keeps its first spelling.
        return [frozenset([self.factors[self.factors.index(node)]])]

    def _cross(self, node: Node, added: bool) -> _Products:
        left = self._operand(node, 0, added)
        if node.name == "^":
            return _power(node, left)
        right = self._operand(node, 1, added)
        if node.name == "%in%":
            return _interact(left, [frozenset(chain(*right))])
        if node.name == "/":
            return left + _interact([frozenset(chain(*left))], right)
        if node.name == "*":
            return left + right + _interact(left, right)
        return _interact(left, right)

    def _operand(self, node: Node, side: int, added: bool) -> _Products:
        child = node.children[side]
        terms = self._expand(child, added) if child.variables else []
        if not terms:
            raise node.error(
                f"Here {node.name} combines terms. To calculate, write I({node.text})."
            )
        return _limited(child, terms)

    def _add_random(self, node: Node) -> None:
        left, right = node.children
        compares = left.is_operator(*COMPARISONS) or right.is_operator(*COMPARISONS)
        if compares or not node.bracketed:
            raise node.error(
                "Put a random effect in brackets, as in (1 | dataset), and 'or' inside "
                "I()."
            )
        effects = _Expansion().terms(left)
        groups = _Expansion().terms(right).terms
        if not groups or not (effects.intercept or effects.terms):
            raise node.error(
                "A random effect needs effects and a group, as in "
                "(1 + clust | dataset)."
            )
        blocks = [effects]
        if node.name == "||":
            blocks = [Terms(True, [])] if effects.intercept else []
            blocks += [Terms(False, [term]) for term in effects.terms]
        terms = [RandomTerm(block, group) for group in groups for block in blocks]
        self.random += [term for term in terms if term not in self.random]


def _limited(node: Node, terms: _Products) -> _Products:
    """The terms without repeats, if there are not too many."""
    terms = list(dict.fromkeys(terms))
    if len(terms) > MAX_TERMS:
        raise node.error(f"A formula needs from 1 to {MAX_TERMS} terms.")
    return terms


def _interact(left: _Products, right: _Products) -> _Products:
    return [first | second for first in left for second in right]


def _power(node: Node, base: _Products) -> _Products:
    """Outside I(), a power crosses terms. On one term it would silently do nothing."""
    if len(base) == 1:
        raise node.error(
            f"A power of one term is just that term. Write I({node.text})."
        )
    power = node.children[1].value
    if not (isinstance(power, float) and power >= 1 and power.is_integer()):
        raise node.error("Terms can be crossed to a whole power from 1 up.")
    terms = base
    for _ in range(1, min(int(power), len(base))):
        terms = _limited(node, _interact(terms, base))
    return terms

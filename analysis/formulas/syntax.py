"""R's notation for expressions, read into a tree. Nothing here or later hands a user's text to Python."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from math import inf, nan, pi
from typing import Literal, NamedTuple

from clusterability.data.errors import ClusterabilityError, suggest
from clusterability.data.tables.cells import clean, header_key

from .functions import FACTOR_MAKERS, FUNCTIONS, SYNONYMS, parameter_names

MAX_LENGTH = 1_000
MAX_DEPTH = 120

COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")
# R's operators, from the loosest to the tightest.
_RANKS = [
    ["~"],
    ["|", "||"],
    ["&"],
    ["not"],
    [*COMPARISONS],
    ["+", "-"],
    ["*", "/"],
    ["%in%", "%%", "%/%"],
    [":"],
    ["sign"],
    ["^"],
]
_BINDING = {
    operator: rank for rank, operators in enumerate(_RANKS, 1) for operator in operators
}
_CONSTANTS = {
    "TRUE": True,
    "FALSE": False,
    "T": True,
    "F": False,
    "pi": pi,
    "Inf": inf,
    "NA": nan,
}

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""(?P<quoted>`[^`]+`|Q\(\s*(?:"[^"]+"|'[^']+')\s*\))|(?P<text>"[^"\\]*"|'[^'\\]*')
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)
    |(?P<function>(?:(?:base|stats|splines|car|mgcv|dplyr)::)?{_NAME})(?=\s*\()|(?P<keyword>{_NAME})(?=\s*=(?!=))
    |(?P<name>{_NAME})|(?P<symbol>\*\*|[<>=!]=|\|\||&&|%[^%\s]*%|\S)""",
    re.VERBOSE,
)
_CONTRAST = "Write C(pos, contr.sum), without the number of levels."
_NO_VARIABLES = {
    ".": "Name the terms; the dot is not supported.",
    "dataset": "It needs several data sets: see `datasets` in a study.",
    "lemma": "Each lemma is one row. To group lemmas, add a column to the covariates.",
}
_MENDS = {
    "`": "This backtick is not closed.",
    ")": "This bracket was never opened, or a term is missing before it.",
    "": "The formula ends too soon: a term is missing.",
    "=": "Compare with ==. A model's name goes first: name = gold ~ clust.",
    "&&": "Write & to combine comparisons.",
    "$": "Name the variable alone, without a data frame.",
    "[": "'[' cannot stand here: a variable is used whole, and scale(x) needs no [, 1].",
    ",": "A comma cannot stand here. Join terms with +; the data, family and weights are given apart.",
    **dict.fromkeys(
        "“”‘’\"'", 'Put a level between two straight quotes, as in pos == "n".'
    ),
    **dict.fromkeys(
        ["lm", "glm", "lmer", "as.formula"],
        "Give the formula alone; the family and weights are options.",
    ),
    **dict.fromkeys(["s", "te", "rcs", "lo"], "For a smooth term, write ns(clust, 3)."),
    **dict.fromkeys(
        ["max", "min"], "For the larger or smaller of two values, use pmax() or pmin()."
    ),
    **dict.fromkeys(["interaction", "paste"], "Write a:b."),
    **dict.fromkeys(["ntile", "findInterval"], "Write cut(x, breaks, labels = FALSE)."),
    **dict.fromkeys(
        [f"contr.{name}" for name in ("sum", "helmert", "poly", "treatment")], _CONTRAST
    ),
    "C": 'For another reference level, write relevel(pos, ref = "n").',
    "polym": "Write poly(a, 2) * poly(b, 2).",
    "signif": "Write round(x, digits).",
    "stats::offset": "R takes it for a plain term. Write offset(x).",
    "cbind": "Make the share the response, with the family quasibinomial and the total as weights.",
    "logit": "Write qlogis(x).",
    "ln": "Write log(x).",
    "is.na": "A model uses only the lemmas that have all its variables.",
    "Error": "Write a random intercept: (1 | group).",
    "Treatment": 'Write relevel(pos, ref = "n").',
}


@dataclass(frozen=True, eq=False)
class Node:
    """A piece of a formula. Two are equal if they mean the same, however they are spelt."""

    kind: Literal["variable", "constant", "call", "operator"]
    name: str
    source: str = field(repr=False)
    start: int
    end: int
    children: tuple["Node", ...] = ()
    parameters: tuple[str, ...] = ()  # of a call: the parameter that each child is for
    value: float | str | bool = ""  # of a constant
    bracketed: bool = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._meaning == other._meaning

    def __hash__(self) -> int:
        return hash(self._meaning)

    @cached_property
    def _meaning(self) -> str:
        inner = ", ".join(child._meaning for child in self.children)
        return f"{self.kind} {self.name!r} {self.parameters} ({inner})"

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    def is_operator(self, *names: str) -> bool:
        return self.kind == "operator" and self.name in names

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def variables(self) -> list[str]:
        return list(
            dict.fromkeys(node.name for node in self.walk() if node.kind == "variable")
        )

    def error(self, message: str) -> ClusterabilityError:
        return fault(self.source, self.start, self.end, message)

    def spelling(self, variable: str | None = None, inside: int = 0) -> str:
        """The same text for the same meaning, with `variable` in place of every variable."""
        if self.kind == "variable":
            return variable or self.name
        if self.kind == "constant":
            return self.name
        if self.kind == "call":
            arguments = [child.spelling(variable) for child in self.children]
            for index, parameter in enumerate(self.parameters):
                if parameter and parameter != parameter_names(self.name)[index]:
                    arguments[index] = f"{parameter}={arguments[index]}"
            return f"{self.name}({', '.join(arguments)})"
        if len(self.children) == 1:
            binding = _BINDING["not" if self.name == "!" else "sign"]
            text = self.name + self.children[0].spelling(variable, binding)
        else:
            binding, (left, right) = _BINDING[self.name], self.children
            if self.name == "^":
                text = f"{left.spelling(variable, binding + 1)}^{right.spelling(variable, binding)}"
            else:
                text = f"{left.spelling(variable, binding)} {self.name} {right.spelling(variable, binding + 1)}"
        return f"({text})" if binding < inside else text


def fault(source: str, start: int, end: int, message: str) -> ClusterabilityError:
    return ClusterabilityError(
        f"{message}\n    {source}\n    {' ' * start}{'^' * max(end - start, 1)}"
    )


def check_text(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise ClusterabilityError(
            f"A formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}."
        )
    if re.search("[\ud800-\udfff]", text):
        raise ClusterabilityError(
            f"The formula {text!a} holds bytes that are no text in this terminal."
        )


def read(text: str, variables: Collection[str]) -> Node:
    """The tree of a formula or an expression, whose names must be among `variables`."""
    source = " ".join(clean(text).split())
    check_text(source)
    parser = _Parser(source, variables)
    tree = parser.expression(0, 0)
    if parser.next.word:
        raise parser.unexpected()
    return tree


class _Token(NamedTuple):
    kind: str
    word: str
    start: int
    end: int


class _Parser:
    """Precedence climbing: `expression` takes every operator that binds more tightly than its caller's."""

    def __init__(self, source: str, variables: Collection[str]) -> None:
        self.source, self.variables, self.place = source, variables, 0
        spellings = {"**": "^", "−": "-"}
        self.tokens = [
            _Token(
                str(found.lastgroup), spellings.get(found[0], found[0]), *found.span()
            )
            for found in _TOKEN.finditer(source)
        ]
        self._refuse_unquoted()
        self.tokens.append(_Token("symbol", "", len(source), len(source)))

    @property
    def next(self) -> _Token:
        return self.tokens[self.place]

    def take(self) -> _Token:
        self.place += 1
        return self.tokens[self.place - 1]

    def error(self, token: _Token, message: str) -> ClusterabilityError:
        return fault(self.source, token.start, token.end, message)

    def unexpected(self) -> ClusterabilityError:
        token = self.next
        if token.kind != "symbol" or token.word == "(":
            return self.error(token, "This is no term. Is an operator missing?")
        return self.error(
            token,
            _MENDS.get(token.word, f"'{token.word}' cannot stand here in a formula."),
        )

    def expression(self, binding: int, depth: int) -> Node:
        first = self.next
        if depth > MAX_DEPTH:
            raise self.error(
                first, f"A formula may nest at most {MAX_DEPTH} brackets and operators."
            )
        left = self._operand(depth + 1)
        while self.next.kind == "symbol" and _BINDING.get(self.next.word, 0) > binding:
            operator = self.take()
            if (
                operator.word in COMPARISONS
                and left.is_operator(*COMPARISONS)
                and not left.bracketed
            ):
                raise self.error(
                    operator,
                    "Join two comparisons with &, as in I(poly > 2 & poly < 5).",
                )
            # Only powers group from the right.
            tighter = _BINDING["sign" if operator.word == "^" else operator.word]
            left = self._operator(
                operator.word, first, left, self.expression(tighter, depth + 1)
            )
            if left.depth > MAX_DEPTH:
                raise self.error(
                    operator,
                    f"A formula may nest at most {MAX_DEPTH} brackets and operators.",
                )
        return left

    def _operator(self, name: str, first: _Token, *children: Node) -> Node:
        return Node(
            "operator",
            name,
            self.source,
            first.start,
            self.tokens[self.place - 1].end,
            children,
        )

    def _constant(self, token: _Token, value: float | str | bool) -> Node:
        name = f"{value:.15g}" if isinstance(value, float) else repr(value)
        return Node("constant", name, self.source, token.start, token.end, value=value)

    def _operand(self, depth: int) -> Node:
        if self.next.kind == "symbol" and self.next.word not in ("(", "-", "+", "!"):
            raise self.unexpected()
        token = self.take()
        if token.kind == "number":
            return self._constant(token, float(token.word.removesuffix("L")))
        if token.kind == "text":
            return self._constant(token, token.word[1:-1])
        if token.kind == "function":
            return self._call(token, depth)
        if token.kind != "symbol":
            return self._variable(token)
        if token.word == "(":
            inner = self.expression(0, depth)
            self._close(token)
            return replace(inner, bracketed=True)
        binding = _BINDING["not" if token.word == "!" else "sign"]
        return self._operator(token.word, token, self.expression(binding, depth))

    def _close(self, opening: _Token) -> _Token:
        if not self.next.word:
            raise self.error(opening, "This bracket is not closed.")
        if self.next.word != ")":
            raise self.unexpected()
        return self.take()

    def _variable(self, token: _Token) -> Node:
        name = token.word
        if token.kind == "quoted":
            name = name.removeprefix("Q(").removesuffix(")").strip()[1:-1]
        elif name in ("TRUE", "FALSE") or (
            name in _CONSTANTS and name not in self.variables
        ):
            return self._constant(token, _CONSTANTS[name])
        found = [name]
        if name not in self.variables:
            found = [
                known
                for known in self.variables
                if header_key(known) == header_key(name)
            ]
        if len(found) != 1:
            hint = _NO_VARIABLES.get(name) or suggest(name, self.variables)
            raise self.error(token, f"Unknown variable '{name}'. {hint}")
        return Node("variable", found[0], self.source, token.start, token.end)

    def _call(self, token: _Token, depth: int) -> Node:
        name = token.word if token.word in _MENDS else token.word.rpartition("::")[2]
        name = SYNONYMS.get(name, name)
        if name not in FUNCTIONS:
            near = get_close_matches(name.lower(), FUNCTIONS, n=1)
            hint = (
                f"Did you mean '{near[0]}'?"
                if near
                else f"Choose from: {', '.join(sorted(FUNCTIONS))}."
            )
            mend = _MENDS.get(
                name, f"{hint} Anything else can be a column of the covariates."
            )
            raise self.error(token, f"Unknown function '{name}'. {mend}")
        opening = self.take()
        arguments: list[tuple[str, Node]] = []
        while not arguments or (self.next.word == "," and self.take()):
            keyword = ""
            if self.next.kind == "keyword":
                keyword = self.take().word
                self.take()
            if name == "C" and arguments and self.next.kind == "name":
                contrast = self.take()
                arguments.append((keyword, self._constant(contrast, contrast.word)))
            else:
                arguments.append((keyword, self.expression(_BINDING["~"], depth)))
        return _bound(
            Node("call", name, self.source, token.start, self._close(opening).end),
            arguments,
        )

    def _refuse_unquoted(self) -> None:
        """A column named `clust-lexsub` must not be read as clust minus lexsub."""
        starts = {
            token.start
            for token in self.tokens
            if token.kind in ("name", "function", "number")
        }
        for name in self.variables:
            if re.fullmatch(_NAME, name) or re.fullmatch(r"[\d.]*", name):
                continue
            for found in re.finditer(rf"(?i){re.escape(name)}(?![\w.])", self.source):
                if found.start() in starts:
                    raise fault(
                        self.source,
                        *found.span(),
                        f"Put this column's name in backticks: `{name}`.",
                    )


def _parameter(keyword: str, known: list[str]) -> str:
    """As in R, the start of a name will do, if only one has it."""
    name = keyword.lower().replace(".", "_")
    found = [parameter for parameter in known if parameter.startswith(name)]
    return found[0] if len(found) == 1 else name


def _bound(call: Node, arguments: list[tuple[str, Node]]) -> Node:
    """The call with its arguments matched as R matches them: by name first, then by position."""
    known = parameter_names(call.name)
    # No lemma with a gap reaches a function, so `na.rm` changes nothing.
    arguments = [(keyword, node) for keyword, node in arguments if keyword != "na.rm"]
    named = {_parameter(keyword, known): node for keyword, node in arguments if keyword}
    unnamed = [node for keyword, node in arguments if not keyword]
    if not known and unnamed and not named:
        return replace(call, children=tuple(unnamed), parameters=("",) * len(unnamed))
    given = named | dict(
        zip((name for name in known if name not in named), unnamed, strict=False)
    )
    if (
        len(given) != len(arguments)
        or not known
        or known[0] not in given
        or not set(given) <= set(known)
    ):
        takes = (
            ", ".join(name.strip("_").replace("_", ".") for name in known)
            or "values without names"
        )
        raise call.error(
            f"{call.name}() takes {takes}. {_MENDS.get(call.name, '')}".strip()
        )
    for node in given.values():
        if call.name == "ifelse" and node.kind == "call" and node.name in FACTOR_MAKERS:
            raise node.error(
                "R's ifelse() would use this factor's codes. Put it inside as.character()."
            )
    order = tuple(name for name in known if name in given)
    return replace(
        call, children=tuple(given[name] for name in order), parameters=order
    )

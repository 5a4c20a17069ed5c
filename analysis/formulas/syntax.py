"""The text of an expression, in R's notation or patsy's, read into a tree.

The parser is ours because patsy's and formulaic's run a formula as Python, and a
study file may come from anyone. Nothing here or later hands a user's text to Python.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, NamedTuple

from clusterability.data.errors import ClusterabilityError, suggest
from clusterability.data.tables.cells import clean, header_key

from . import spellings
from .factors import PATSY_CONTRASTS
from .functions import FACTOR_MAKERS, FUNCTIONS, SUMMARIES, WITH_NA_RM, parameter_names
from .values import Constant

MAX_LENGTH = 1_000
MAX_DEPTH = 120

COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")
# R's operators and Python's % and //, from the loosest to the tightest.
_RANKS = [
    ["~"],
    ["|", "||"],
    ["&"],
    ["not"],
    COMPARISONS,
    ["+", "-"],
    ["*", "/", "%", "//"],
    ["%in%", "%%", "%/%"],
    [":"],
    ["sign"],
    ["^"],
]
_PRECEDENCE = {name: rank for rank, names in enumerate(_RANKS, 1) for name in names}

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""(?P<quoted>`[^`]+`|Q\(\s*(?:"[^"]+"|'[^']+')\s*\))
    |(?P<text>"[^"\\]*"|'[^'\\]*')
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)
    |(?P<function>(?:(?:base|stats|splines|car|mgcv|dplyr)::)?{_NAME})(?=\s*\()
    |(?P<keyword>{_NAME})(?=\s*=(?!=))
    |(?P<name>{_NAME})
    |(?P<symbol>\*\*|//|[<>=!]=|\|\||&&|%(?:[a-z]*|[/*>])%|\S)""",
    re.VERBOSE,
)
_CLOSING = {"(": ")", "[": "]"}
_TOO_DEEP = f"A formula may nest at most {MAX_DEPTH} brackets and operators."

Kind = Literal["variable", "constant", "call", "operator"]


@dataclass(frozen=True)
class Node:
    """A piece of a formula. Two are equal if they mean the same, however spelt."""

    kind: Kind
    name: str
    source: str = field(compare=False, repr=False)
    start: int = field(compare=False)
    end: int = field(compare=False)
    children: tuple["Node", ...] = ()
    parameters: tuple[str, ...] = ()  # of a call: the parameter that each child is for
    na_rm: bool = False  # of a call
    value: Constant = field(default="", compare=False)  # of a constant
    bracketed: bool = field(default=False, compare=False)

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @cached_property
    def variables(self) -> list[str]:
        names = [node.name for node in self.walk() if node.kind == "variable"]
        return list(dict.fromkeys(names))

    def is_operator(self, *names: str) -> bool:
        return self.kind == "operator" and self.name in names

    def is_call(self, *names: str) -> bool:
        return self.kind == "call" and self.name in names

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def error(self, message: str) -> ClusterabilityError:
        return fault(self.source, self.start, self.end, message)

    def spelling(self, variable: str | None = None, context: int = 0) -> str:
        """The same text for the same meaning, with `variable` for every variable.

        `context` is the precedence of the operator around this node.
        """
        if self.kind == "variable":
            return variable or self.name
        if self.kind == "constant":
            return self.name
        if self.kind == "call":
            arguments = [child.spelling(variable) for child in self.children]
            for place, parameter in enumerate(self.parameters):
                if parameter != parameter_names(self.name)[place]:
                    arguments[place] = f"{parameter}={arguments[place]}"
            if self.na_rm:
                arguments.append("na.rm=TRUE")
            return f"{self.name}({', '.join(arguments)})"
        if len(self.children) == 1:
            rank = _prefix_precedence(self.name)
            text = self.name + self.children[0].spelling(variable, rank)
        else:
            rank = _PRECEDENCE[self.name]
            left, right = self.children
            if self.name == "^":
                base = left.spelling(variable, rank + 1)
                text = f"{base}^{right.spelling(variable, rank)}"
            else:
                first = left.spelling(variable, rank)
                text = f"{first} {self.name} {right.spelling(variable, rank + 1)}"
        return f"({text})" if rank < context else text


_Arguments = list[tuple[str, Node]]  # each with its keyword, or ""


def _prefix_precedence(operator: str) -> int:
    return _PRECEDENCE["not" if operator == "!" else "sign"]


def fault(source: str, start: int, end: int, message: str) -> ClusterabilityError:
    """An error with carets under a stretch of the formula."""
    carets = " " * start + "^" * max(end - start, 1)
    return ClusterabilityError(f"{message}\n    {source}\n    {carets}")


def check_text(text: str) -> None:
    """Refuse a formula that is too long to read, or that cannot be printed."""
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
    tree = parser.expression(0)
    if parser.next.word:
        raise parser.unexpected()
    return tree


class _Token(NamedTuple):
    kind: str | None
    word: str
    start: int
    end: int


class _Parser:
    """Precedence climbing: an expression takes in the operators that bind tighter."""

    def __init__(self, source: str, variables: Collection[str]) -> None:
        self.source = source
        self.variables = variables
        self.depth = 0  # of the expressions that are being read
        self.ahead = []
        for match in _TOKEN.finditer(source):
            word = spellings.SYMBOLS.get(match[0], match[0])
            self.ahead.append(_Token(match.lastgroup, word, *match.span()))
        self._refuse_unquoted()
        self.ahead.append(_Token("symbol", "", len(source), len(source)))
        self.next = self.last = self.ahead.pop(0)

    def take(self) -> _Token:
        self.last = self.next
        self.next = self.ahead.pop(0)
        return self.last

    def error(self, token: _Token, message: str) -> ClusterabilityError:
        return fault(self.source, token.start, token.end, message)

    def unexpected(self) -> ClusterabilityError:
        token = self.next
        if token.kind != "symbol" or token.word == "(":
            return self.error(token, "This is no term. Is an operator missing?")
        message = f"'{token.word}' cannot stand here in a formula."
        return self.error(token, spellings.SYMBOL_HINTS.get(token.word, message))

    def expression(self, context: int) -> Node:
        first = self.next
        if self.depth > MAX_DEPTH:
            raise self.error(first, _TOO_DEEP)
        self.depth += 1
        left = self._operand()
        while (
            self.next.kind == "symbol" and _PRECEDENCE.get(self.next.word, 0) > context
        ):
            operator = self.take()
            chained = operator.word in COMPARISONS and left.is_operator(*COMPARISONS)
            if chained and not left.bracketed:
                raise self.error(
                    operator,
                    "Join two comparisons with &, as in I(poly > 2 & poly < 5).",
                )
            # Only powers group from the right.
            rank = _PRECEDENCE["sign" if operator.word == "^" else operator.word]
            right = self.expression(rank)
            left = self._node("operator", operator.word, first, left, right)
            if left.depth > MAX_DEPTH:
                raise self.error(operator, _TOO_DEEP)
        self.depth -= 1
        return left

    def _node(self, kind: Kind, name: str, first: _Token, *children: Node) -> Node:
        """A node that stretches from `first` to the last token taken."""
        return Node(kind, name, self.source, first.start, self.last.end, children)

    def _constant(self, value: Constant) -> Node:
        name = f"{value:.15g}" if isinstance(value, float) else repr(value)
        return replace(self._node("constant", name, self.last), value=value)

    def _operand(self) -> Node:
        if self.next.kind == "symbol" and self.next.word not in ("(", "-", "+", "!"):
            raise self.unexpected()
        token = self.take()
        if token.kind == "number":
            return self._constant(float(token.word.removesuffix("L")))
        if token.kind == "text":
            return self._constant(token.word[1:-1])
        if token.kind == "function":
            return self._call(token)
        if token.kind != "symbol":
            return self._variable(token)
        if token.word != "(":
            operand = self.expression(_prefix_precedence(token.word))
            return self._node("operator", token.word, token, operand)
        inner = self.expression(0)
        if self.next.word == ",":
            return self._list(token, inner)
        self._close(token)
        return replace(inner, bracketed=True)

    def _list(self, opening: _Token, first: Node) -> Node:
        """The rest of Python's [a, b] or (a, b), which is R's c(a, b)."""
        items = [first]
        while self.next.word == ",":
            self.take()
            if self.next.word != _CLOSING[opening.word]:
                items.append(self.expression(0))
        self._close(opening)
        return self._node("call", "c", opening, *items)

    def _close(self, opening: _Token) -> None:
        if not self.next.word:
            raise self.error(opening, "This bracket is not closed.")
        if self.next.word != _CLOSING[opening.word]:
            raise self.unexpected()
        self.take()

    def _variable(self, token: _Token) -> Node:
        name = token.word
        is_no_variable = name in ("TRUE", "FALSE") or name not in self.variables
        if name in spellings.CONSTANTS and is_no_variable:
            return self._constant(spellings.CONSTANTS[name])
        if token.kind == "quoted":
            name = name.removeprefix("Q(").removesuffix(")").strip()[1:-1]
        matches = [name]
        if name not in self.variables:
            key = header_key(name)
            matches = [known for known in self.variables if header_key(known) == key]
        if len(matches) != 1:
            hint = spellings.VARIABLE_HINTS.get(name) or suggest(name, self.variables)
            raise self.error(token, f"Unknown variable '{name}'. {hint}")
        return self._node("variable", matches[0], token)

    def _call(self, token: _Token) -> Node:
        name = token.word.replace("numpy.", "np.")
        if name not in spellings.FUNCTION_HINTS:
            name = name.rpartition("::")[2]
        arguments: _Arguments = []
        variable, _, method = name.rpartition(".")
        if variable in self.variables and method in spellings.METHODS:
            name = spellings.METHODS[method]
            arguments.append(("", self._node("variable", variable, token)))
        na_rm = name in spellings.NAN_SYNONYMS
        name = (spellings.SYNONYMS | spellings.NAN_SYNONYMS).get(name, name)
        if name not in FUNCTIONS:
            raise self.error(token, f"Unknown function '{name}'. {_hint(name)}")
        self._arguments(name, arguments)
        return _bind(replace(self._node("call", name, token), na_rm=na_rm), arguments)

    def _arguments(self, function: str, arguments: _Arguments) -> None:
        """Read a pair of brackets, and add what they hold to `arguments`."""
        opening = self.take()
        while self.next.word not in (")", ""):
            keyword = ""
            if self.next.kind == "keyword":
                keyword = self.take().word
                self.take()
            is_contrast = function == "C" and "contrast".startswith(keyword)
            if is_contrast and arguments and self.next.kind in ("name", "function"):
                self._contrast(arguments)
            elif self.next.word == "[" and arguments:
                bracket = self.take()
                first = self.expression(0)
                arguments.append((keyword, self._list(bracket, first)))
            else:
                arguments.append((keyword, self.expression(_PRECEDENCE["~"])))
            if self.next.word != ",":
                break
            self.take()
        self._close(opening)

    def _contrast(self, arguments: _Arguments) -> None:
        """Read `Treatment("v")` as contrast = "Treatment", setting = "v"."""
        token = self.take()
        arguments.append(("contrast", self._constant(token.word)))
        if token.kind == "function":
            if token.word not in PATSY_CONTRASTS:
                raise self.error(token, spellings.FUNCTION_HINTS["contr.sum"])
            start = len(arguments)
            self._arguments(token.word, arguments)
            for place, (keyword, node) in enumerate(arguments[start:], start):
                if keyword in ("", PATSY_CONTRASTS[token.word]):
                    arguments[place] = "setting", node

    def _refuse_unquoted(self) -> None:
        """A column named `clust-lexsub` must not be read as clust minus lexsub."""
        kinds = ("name", "function", "number")
        starts = {token.start for token in self.ahead if token.kind in kinds}
        for name in self.variables:
            if re.fullmatch(rf"{_NAME}|[\d.]*", name):
                continue
            for match in re.finditer(rf"(?i){re.escape(name)}(?![\w.])", self.source):
                if match.start() in starts:
                    message = f"Put this column's name in backticks: `{name}`."
                    raise fault(self.source, *match.span(), message)


def _hint(unknown: str) -> str:
    if unknown in spellings.FUNCTION_HINTS:
        return spellings.FUNCTION_HINTS[unknown]
    near = get_close_matches(unknown.lower(), [*FUNCTIONS, *spellings.SYNONYMS], n=1)
    hint = f"Choose from: {', '.join(sorted(FUNCTIONS))}."
    if near:
        hint = f"Did you mean '{near[0]}'?"
    return f"{hint} Anything else can be a column of the covariates."


def _parameter(keyword: str, parameters: list[str]) -> str:
    """As in R, the start of a name will do, if only one parameter has it."""
    name = spellings.KEYWORDS.get(keyword, keyword).lower().replace(".", "_")
    matches = [parameter for parameter in parameters if parameter.startswith(name)]
    return matches[0] if len(matches) == 1 else name


def _bind(call: Node, arguments: _Arguments) -> Node:
    """Match a call's arguments as R does: by name first, then by position."""
    parameters = parameter_names(call.name)
    named = []
    unnamed = []
    for keyword, node in arguments:
        if call.name == "ifelse" and node.is_call(*FACTOR_MAKERS):
            raise node.error(
                "R's ifelse() would use this factor's codes. Put it inside "
                "as.character()."
            )
        if keyword == "na.rm" and call.is_call(*SUMMARIES, *WITH_NA_RM):
            if not isinstance(node.value, bool):
                raise node.error("na.rm must be TRUE or FALSE.")
            call = replace(call, na_rm=node.value)
        elif keyword:
            named.append((_parameter(keyword, parameters), node))
        else:
            unnamed.append(node)
    if unnamed and not (parameters or named):
        return replace(call, children=tuple(unnamed))
    bound = dict(named)
    remaining = [name for name in parameters if name not in bound]
    bound.update(zip(remaining, unnamed, strict=False))
    order = tuple(name for name in parameters if name in bound)
    all_matched = len(order) == len(named) + len(unnamed)
    if not (order and all_matched and order[0] == parameters[0]):
        names = [name.strip("_").replace("_", ".") for name in parameters]
        takes = ", ".join(names) or "values without names"
        hint = spellings.FUNCTION_HINTS.get(call.name, "")
        raise call.error(f"{call.name}() takes {takes}. {hint}".strip())
    children = tuple(bound[name] for name in order)
    return replace(call, children=children, parameters=order)

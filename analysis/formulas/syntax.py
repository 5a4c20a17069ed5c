"""R's formula notation, rewritten as text that patsy reads the same way.

Every variable becomes a numbered placeholder, so a column may have any name and shadows no function.
"""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass

from clusterability.data.errors import ClusterabilityError, suggest
from clusterability.data.io.cells import clean, header_key

MAX_LENGTH = 1_000
MAX_CROSSED = 6
MAX_POWER = 4

ALIASES = {"as.factor": "factor", "C": "factor"}
WHOLE_TERM = ("factor", "poly")

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<quoted>`[^`]+`|Q\(\s*(?:"[^"]+"|'[^']+')\s*\))|(?P<text>"[^"\\]*"|'[^'\\]*')
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<function>{_NAME})(?=\s*\()
    |(?P<keyword>{_NAME})(?=\s*=(?!=))|(?P<name>{_NAME})|(?P<symbol>\*\*|[<>=!]=|%[^%\s]*%|\S))""",
    re.VERBOSE,
)
_IN_TERMS = {"+", "-", "*", "/", ":", "^", "**", "(", ")"}
_IN_ARITHMETIC = _IN_TERMS - {":"} | {",", "=", "<", ">", "<=", ">=", "==", "!="}
_HINTS = {
    "|": "Random effects and logical operators are not supported; add the grouping variable as a term.",
    "%in%": "Write a:b for b %in% a.",
    "~": "A formula has one ~, between the response and the terms.",
    "`": "This backtick is not closed.",
}


@dataclass(frozen=True)
class Translation:
    source: str
    code: str
    spans: list[tuple[int, int]]  # for each character of `code`, the token of `source` that it came from
    variables: list[str]  # `v0` in the code is variables[0]

    def span(self, start: int, end: int) -> tuple[int, int]:
        last = len(self.spans) - 1
        return self.spans[min(start, last)][0], self.spans[min(max(end - 1, start), last)][1]

    def error(self, start: int, end: int, message: str) -> ClusterabilityError:
        return fault(self.source, *self.span(start, end), message)


def fault(source: str, start: int, end: int, message: str) -> ClusterabilityError:
    return ClusterabilityError(f"{message}\n    {source}\n    {' ' * start}{'^' * max(end - start, 1)}")


def translate(text: str, variables: Collection[str], functions: Collection[str]) -> Translation:
    source = " ".join(clean(text).split())
    if len(source) > MAX_LENGTH:
        raise ClusterabilityError(f"A formula has {len(source):,} characters; the limit is {MAX_LENGTH:,}.")
    tokens = [(str(found.lastgroup), *found.span(str(found.lastgroup))) for found in _TOKEN.finditer(source)]
    words = [source[start:end] for _, start, end in tokens]
    if "~" not in words[1:-1]:
        raise fault(source, 0, len(source), "A formula needs a response, a ~ and terms, as in gold ~ clust.")
    _refuse_unquoted(source, tokens, variables)
    used: list[str] = []
    # R reads the response as arithmetic, so it goes inside I().
    code, spans = "f_I(", [tokens[0][1:]] * 4
    opened: list[tuple[int, bool]] = []  # each open bracket's token, and whether it belongs to a call
    response, crossed = True, 0
    for index, ((kind, start, end), word) in enumerate(zip(tokens, words, strict=True)):
        arithmetic = response or any(call for _, call in opened)
        if word == "~" and response and not opened:
            piece, response = ")~", False
        elif word in ("TRUE", "FALSE") and arithmetic:
            # A column of TRUE and FALSE is a factor with those levels.
            piece = f'"{word}"' if words[index - 1] in ("==", "!=") else word.title()
        elif kind in ("name", "quoted"):
            name = word if kind == "name" else word.removeprefix("Q(").removesuffix(")").strip()[1:-1]
            used += [name] if (name := _resolve(name, variables, source, start, end)) not in used else []
            piece = f"v{used.index(name)}"
        elif kind == "function":
            if (name := ALIASES.get(word, word)) not in functions:
                raise fault(source, start, end, f"Unknown function '{word}'. {suggest(word, functions)}")
            piece = f"f_{name}"
        elif kind == "number" and opened and not arithmetic and words[index - 1] not in ("^", "**"):
            if words[index + 1 : index + 2] == ["|"]:
                raise fault(source, *tokens[index + 1][1:], _HINTS["|"])
            raise fault(source, start, end, "The intercept is removed outside all brackets: end with - 1.")
        elif kind == "number":
            piece = repr(float(word)) if arithmetic else word  # whole-number powers could run for ever
        elif arithmetic and (kind in ("text", "keyword") or word in _IN_ARITHMETIC):
            piece = word
        elif word in _IN_TERMS and not arithmetic:
            piece, crossed = word, crossed + (word in ("*", "^", "**"))
            if crossed > MAX_CROSSED:
                raise fault(source, start, end, f"A formula may cross terms at most {MAX_CROSSED} times.")
            if word in ("^", "**"):
                _check_power(source, tokens, words, index)
        else:
            raise fault(source, start, end, _HINTS.get(word, f"'{word}' cannot stand here in a formula."))
        if word == "(":
            opened.append((index, index > 0 and tokens[index - 1][0] == "function"))
        elif word == ")" and not opened:
            raise fault(source, start, end, "This bracket was never opened.")
        elif word == ")":
            opened.pop()
        piece = ("**" if word == "^" else piece) + " " * (kind != "function")
        code += piece
        spans += [(start, end)] * len(piece)
    if opened:
        raise fault(source, *tokens[opened[-1][0]][1:], "This bracket is not closed.")
    return Translation(source, code, spans, used)


def _resolve(name: str, variables: Collection[str], source: str, start: int, end: int) -> str:
    found = [name] if name in variables else [v for v in variables if header_key(v) == header_key(name)]
    if len(found) != 1:
        hint = "Name the terms; the dot is not supported." if name == "." else suggest(name, variables)
        raise fault(source, start, end, f"Unknown variable '{name}'. {hint}")
    return found[0]


def _refuse_unquoted(source: str, tokens: list[tuple[str, int, int]], variables: Collection[str]) -> None:
    """A column named `clust-lexsub` must not be read as clust minus lexsub."""
    for name in (name for name in variables if not re.fullmatch(_NAME, name)):
        for kind, start, _ in tokens:
            if kind not in ("quoted", "text") and re.match(
                rf"(?i){re.escape(name)}(?![\w.])", source[start:]
            ):
                raise fault(
                    source, start, start + len(name), f"Put this column's name in backticks: `{name}`."
                )


def _check_power(source: str, tokens: list[tuple[str, int, int]], words: list[str], index: int) -> None:
    """Outside I(), a power crosses terms. On a single term it would silently do nothing."""
    first, depth, several = index - 1, 0, False
    while first >= 0:
        depth += (words[first] == ")") - (words[first] == "(")
        several |= depth == 1 and words[first] in ("+", "*", "/")
        if depth <= 0:
            break
        first -= 1
    if words[index - 1] == ")" and tokens[first - 1][0] == "function":
        first, several = first - 1, False
    power = words[index + 1] if index + 1 < len(words) else ""
    start, end = tokens[first][1], tokens[min(index + 1, len(tokens) - 1)][2]
    if not several:
        raise fault(
            source, start, end, f"A power of one term is just that term. Write I({source[start:end]})."
        )
    if power not in map(str, range(1, MAX_POWER + 1)):
        raise fault(source, start, end, f"Terms can be crossed to a whole power from 1 to {MAX_POWER}.")


def calculations(code: str) -> list[ast.expr]:
    """A term's calculations, innermost first. Raises ValueError for anything but arithmetic and calls."""
    root = ast.parse(code, mode="eval").body
    steps: list[ast.expr] = []

    def visit(node: ast.expr, parent: ast.expr | None) -> None:
        match node:
            case ast.Name(id=name) if re.fullmatch(r"v\d+", name):
                return
            case ast.Constant(value=str()) if not isinstance(parent, ast.Compare):
                raise ValueError(
                    'Quoted text can only be compared, as in I(pos == "n"). Names take backticks.'
                )
            case ast.Constant():
                return
            case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=operand):
                children = [operand]
            case ast.BinOp(
                op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.Pow(), left=left, right=right
            ):
                children = [left, right]
            case ast.Compare(left=left, comparators=[right]):
                if parent is not root or not code.startswith(("f_I(", "f_factor(")):
                    raise ValueError("A comparison must be a whole term, as in I(poly > 3).")
                children = [left, right]
            case ast.Call(func=ast.Name(id=name), args=[first, *rest], keywords=keywords) if name[:2] == "f_":
                if name[2:] in WHOLE_TERM and parent is not None:
                    raise ValueError(f"{name[2:]}() must be a whole term.")
                options = [*rest, *(keyword.value for keyword in keywords)]
                if not all(isinstance(option, ast.Constant) for option in options):
                    raise ValueError(
                        f"{name[2:]}() takes one variable; its options are numbers, TRUE or FALSE."
                    )
                children = [first]
            case _:
                raise ValueError("Only arithmetic and the listed functions can stand in a term.")
        for child in children:
            visit(child, node)
        steps.append(node)

    visit(root, None)
    if not re.search(r"\bv\d+\b", code):
        raise ValueError("This uses no variable.")
    return steps

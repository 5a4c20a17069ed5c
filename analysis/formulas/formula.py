"""Formulas and their design matrices. The only module that imports patsy."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import patsy
import patsy.builtins

from clusterability.analysis.correlations.ranks import Array
from clusterability.data.errors import ClusterabilityError, listing

from .syntax import Translation, calculations, translate
from .transforms import STATEFUL, STATELESS, Degenerate

MAX_TERMS = 100
Formulas = Iterable[str] | Mapping[str, str]

_FUNCTIONS = {
    **STATELESS,
    **{name: patsy.stateful_transform(kind) for name, kind in STATEFUL.items()},
    "factor": lambda x: patsy.builtins.C(x),
}
_SCOPE: dict[str, Any] = {f"f_{name}": function for name, function in _FUNCTIONS.items()}
_KEEP_ROWS = patsy.NAAction(NA_types=[])
_NAMED = re.compile(r"\s*([^~=:`]+?)\s*[=:](?!=)\s*([^~]+~.*)", re.DOTALL)


@dataclass(frozen=True)
class Design:
    lemmas: pd.Index
    y: Array
    x: Array
    terms: list[str]  # R's names for the columns, in R's order
    info: Any
    order: list[int]


@dataclass(frozen=True)
class Formula:
    name: str
    translation: Translation
    description: Any
    steps: list[tuple[Any, Any]]  # (factor, compiled calculation), innermost first

    @property
    def text(self) -> str:
        return self.translation.source

    @property
    def variables(self) -> list[str]:
        return self.translation.variables

    @property
    def intercept(self) -> bool:
        return patsy.INTERCEPT in self.description.rhs_termlist

    @property
    def response_variables(self) -> list[str]:
        numbers = dict.fromkeys(re.findall(r"\bv(\d+)\b", self.translation.code.partition("~")[0]))
        return [self.variables[int(number)] for number in numbers]

    def response(self, gold: str) -> str:
        """The response in one spelling, however it was written."""
        call: Any = ast.parse(self.description.lhs_termlist[0].factors[0].code, mode="eval").body
        text = re.sub(r"\bf_|(?<=\d)\.0\b", "", ast.unparse(call.args[0])).replace(" ** ", "^")
        return re.sub(r"\bv\d+\b", lambda _: gold, text)

    def usable(self, data: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        """The lemmas with every variable and no undefined step, such as log(0); and a note of the latter."""
        rows = complete = data[self.variables].dropna()
        while len(rows) > 1 and not (defined := self._defined(rows)).all():
            rows = rows[defined]
        if rows is complete:
            return rows, ""
        return rows, f"a term is undefined for {listing(complete.index.difference(rows.index), 3)}"

    def _defined(self, rows: pd.DataFrame) -> Array:
        scope = {"__builtins__": {}, **_SCOPE, **self._columns(rows)}
        for factor, step in self.steps:
            try:
                with np.errstate(all="ignore"):
                    value = np.asarray(eval(step, scope))  # `calculations` has vetted every node
            except Degenerate:
                break
            except (ArithmeticError, TypeError, ValueError) as error:
                reason = re.sub(r"^\S+\(\) ", "it ", str(error))
                if any(rows[name].dtype.kind != "f" for name in self._uses(factor)):
                    reason = "it calculates with a column of words"
                raise self._fault(factor, f"This term cannot be computed: {reason}.") from None
            if value.dtype.kind == "f" and value.ndim == 1 and not (finite := np.isfinite(value)).all():
                return np.asarray(finite)
        return np.ones(len(rows), dtype=bool)

    def design(self, rows: pd.DataFrame) -> Design:
        """Raises Degenerate where the rows cannot support a term."""
        try:
            environment = patsy.EvalEnvironment([_SCOPE])
            y, x = patsy.dmatrices(self.description, self._columns(rows), environment, _KEEP_ROWS)
        except patsy.PatsyError as error:
            if isinstance(error.__cause__, Degenerate):
                raise error.__cause__ from None
            raise _located(self.translation, error) from None
        if y.shape[1] != 1 or y.design_info.factor_infos.popitem()[1].type != "numerical":
            raise self._fault(self.description.lhs_termlist[0].factors[0], "The response must be a number.")
        info = x.design_info
        for factor, about in info.factor_infos.items():
            if about.type == "categorical" and len(about.categories) < 2:
                raise Degenerate(f"singular: {self._label(factor)} has one level")
        names, order = self._terms(info)
        return Design(rows.index, np.asarray(y)[:, 0], np.asarray(x)[:, order], names, info, order)

    def new_rows(self, design: Design, rows: pd.DataFrame) -> Array:
        """The design's columns for other lemmas; NaN where a term is undefined or a level is new."""
        try:
            with np.errstate(all="ignore"):
                (x,) = patsy.build_design_matrices([design.info], self._columns(rows), _KEEP_ROWS)
        except patsy.PatsyError:
            return np.full((len(rows), len(design.order)), np.nan)
        return np.asarray(x)[:, design.order]

    def _columns(self, rows: pd.DataFrame) -> dict[str, Array]:
        return {f"v{i}": rows[name].to_numpy() for i, name in enumerate(self.variables) if name in rows}

    def _uses(self, factor: Any) -> list[str]:
        return [self.variables[int(number)] for number in re.findall(r"\bv(\d+)\b", factor.code)]

    def _label(self, factor: Any) -> str:
        return self.text[slice(*self.translation.span(factor.origin.start, factor.origin.end))]

    def _fault(self, factor: Any, message: str) -> ClusterabilityError:
        return self.translation.error(factor.origin.start, factor.origin.end, message)

    def _terms(self, info: Any) -> tuple[list[str], list[int]]:
        """R's column names, and the order that puts main effects before interactions."""
        written = self.description.rhs_termlist
        place: dict[Any, int] = {}
        for factor in (factor for term in written for factor in term.factors):
            place[factor] = min(place.get(factor, factor.origin.start), factor.origin.start)
        columns: list[tuple[int, int, int, str]] = []
        for term, subterms in info.term_codings.items():
            for subterm in subterms:
                # patsy varies a term's first factor fastest.
                factors = subterm.factors[::-1]
                for parts in product(*(self._suffixes(f, subterm, info) for f in factors)):
                    named = sorted(zip(factors, parts, strict=True), key=lambda pair: place[pair[0]])
                    name = ":".join(self._label(factor) + suffix for factor, suffix in named)
                    columns.append(
                        (len(term.factors), written.index(term), len(columns), name or "(Intercept)")
                    )
        columns.sort()
        return [column[3] for column in columns], [column[2] for column in columns]

    @staticmethod
    def _suffixes(factor: Any, subterm: Any, info: Any) -> list[str]:
        about = info.factor_infos[factor]
        if about.type == "numerical":
            return [str(i + 1) for i in range(about.num_columns)] if about.num_columns > 1 else [""]
        levels = about.categories[-subterm.contrast_matrices[factor].matrix.shape[1] :]
        return [
            v if isinstance(v, str) else f"{v:g}" if isinstance(v, float) else str(v).upper() for v in levels
        ]


def _located(translation: Translation, error: Any) -> ClusterabilityError:
    origin = error.origin
    start, end = (origin.start, origin.end) if origin else (0, len(translation.code))
    message = error.message.replace("noun", "term").replace("**", "^")
    return translation.error(start, end, f"This cannot be read: {message}.")


def parse(text: str, variables: Collection[str], name: str | None = None) -> Formula:
    translation = translate(text, variables, _FUNCTIONS)
    try:
        description = patsy.ModelDesc.from_formula(translation.code)
    except patsy.PatsyError as error:
        raise _located(translation, error) from None
    if not 0 < len(description.rhs_termlist) <= MAX_TERMS:
        raise translation.error(0, len(translation.code), f"A formula needs from 1 to {MAX_TERMS} terms.")
    steps = []
    terms = [*description.lhs_termlist, *description.rhs_termlist]
    for factor in dict.fromkeys(factor for term in terms for factor in term.factors):
        try:
            nodes = calculations(factor.code)
        except (SyntaxError, ValueError, RecursionError) as error:
            message = str(error) if type(error) is ValueError else "This is no term. Is an operator missing?"
            raise translation.error(factor.origin.start, factor.origin.end, message) from None
        steps += [(factor, compile(ast.Expression(node), "formula", "eval")) for node in nodes]
    response, _, predictors = (side.strip() for side in translation.source.partition("~"))
    predictors = re.sub(r" ?\* ?", "*", predictors)
    return Formula(
        name or f"{response} ~ {predictors}".removeprefix("gold ~ "), translation, description, steps
    )


def parse_all(formulas: Formulas, variables: Collection[str]) -> list[Formula]:
    """Formulas from a mapping of names, or from a list in which `name = formula` gives a name."""
    if isinstance(formulas, Mapping):
        parsed = [parse(text, variables, name) for name, text in formulas.items()]
    else:
        parsed = [
            parse(named[2], variables, named[1])
            if (named := _NAMED.fullmatch(text))
            else parse(text, variables)
            for text in ([formulas] if isinstance(formulas, str) else formulas)
        ]
    names = [formula.name for formula in parsed]
    if not names:
        raise ClusterabilityError("No formula was given. Try gold ~ clust.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise ClusterabilityError(f"Two models are named '{twice[0]}'. Remove or rename one.")
    return parsed

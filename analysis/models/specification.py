"""What a user asks for: named formulas, each with its family, weights and errors."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from clusterability.analysis.formulas.formula import Formula, parse
from clusterability.analysis.formulas.syntax import check_text
from clusterability.analysis.frame import PER_MEASURE, ModelFrame
from clusterability.data.errors import ClusterabilityError, listing, require_known

from .families import FAMILIES, Gaussian, MetaRegression
from .fit import Fit
from .mixed import Mixed

# A formula's text, or a mapping with `formula` and any of the other `_KEYS`.
Entry = str | Mapping[str, str | None]
Formulas = Iterable[Entry] | Mapping[str, Entry]

_KEYS = ("formula", "name", "family", "weights", "se")
_NAMED = re.compile(r"([^~=:`]+?)(?:(?<![<>!])[=:](?![=:])|<-)([^~]+~.*)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Specification:
    """One formula, before it meets a gold standard and a measure."""

    name: str
    formula: Formula
    gold: str  # the one gold standard that it is for, or "" for each in turn
    family: type[Fit]
    se: str  # the variable with the response's known standard errors, or ""
    hc3: bool | None  # None: robust if weighted

    @property
    def robust(self) -> bool:
        return self.formula.weights is not None if self.hc3 is None else self.hc3

    @property
    def small_sample(self) -> bool:
        """Errors that were asked for by name are R's, and the default does better."""
        return self.robust and self.hc3 is None

    @property
    def weighting(self) -> list[str]:
        """The variables that weigh the lemmas."""
        if self.formula.weights:
            return self.formula.weights.variables
        return [self.se] if self.se else []

    @property
    def variables(self) -> list[str]:
        """All its variables besides the response."""
        return list(dict.fromkeys([*self.formula.variables, *self.weighting]))

    @property
    def weighted_by(self) -> str:
        if self.formula.weights:
            return self.formula.weights.spelling()
        return f"1 / ({self.se}² + τ²)" if self.se else ""


def specify(
    formulas: Formulas,
    frame: ModelFrame,
    *,
    hc3: bool | None = None,
    family: str = "gaussian",
    weights: str | None = None,
    se: str | None = None,
) -> list[Specification]:
    """Read the formulas. The options hold for those that state none of their own."""
    for value in (weights, se):
        if not isinstance(value, str | None):
            raise ClusterabilityError(
                "Give weights or standard errors by name, as a column of the "
                "covariates."
            )
    family = require_known(str(family), FAMILIES, "family")
    usual = {"family": family, "weights": weights or "", "se": se or ""}
    if isinstance(formulas, str):
        formulas = [formulas]
    if isinstance(formulas, Mapping):
        entries = [_settings(formulas[name]) | {"name": str(name)} for name in formulas]
    else:
        entries = list(map(_settings, formulas))
    if not entries:
        raise ClusterabilityError("No formula was given. Try gold ~ clust.")
    specifications: dict[str, Specification] = {}
    for entry in entries:
        specification = _specification(entry, usual, frame, hc3)
        if specification.name in specifications:
            raise ClusterabilityError(
                f"Two models are named '{specification.name}'. Remove or rename one."
            )
        specifications[specification.name] = specification
    return list(specifications.values())


def column_names(frame: ModelFrame) -> dict[str, str]:
    """Each name that a formula can use, with its column of `frame.for_model`."""
    names = ["gold", *PER_MEASURE, *frame.data, *_responses(frame)]
    if frame.named:
        names.append("dataset")
    columns = {name: name for name in names}
    for column, variable in frame.variables.items():
        if variable.role == "measure":
            # V_LEXSUB_CLLS may also be spelt as its set is, `V_LEXSUB+CLLS`.
            stem = column.removesuffix(variable.origin.replace("+", "_"))
            columns[stem + variable.origin] = column
    return columns


def _responses(frame: ModelFrame) -> list[str]:
    """The gold standards, with those that cannot be analysed."""
    return list(dict.fromkeys(gold for _, gold in frame.listed))


def _settings(entry: Any) -> dict[str, str]:
    given = entry if isinstance(entry, Mapping) else {"formula": entry}
    settings = {}
    for key, value in given.items():
        key = require_known(str(key), _KEYS, "key of a formula")
        if isinstance(value, str):
            settings[key] = value
        elif value is not None or given is not entry:
            raise ClusterabilityError(
                f"A model's {key} must be text, not {type(value).__name__}."
            )
    if given is entry and not settings.get("formula"):
        raise ClusterabilityError(
            f'{dict(entry)} lacks its formula, as in formula = "gold ~ clust".'
        )
    return settings


def _specification(
    entry: dict[str, str], usual: dict[str, str], frame: ModelFrame, hc3: bool | None
) -> Specification:
    settings = usual | entry
    # A formula's own weights replace the usual standard errors, and the reverse.
    if entry.get("weights") or entry.get("se"):
        settings |= {"weights": "", "se": ""} | entry
    settings["family"] = require_known(settings["family"], FAMILIES, "family")
    name, text = _split_name(settings["formula"], settings.get("name", ""))
    names = column_names(frame)
    weights = settings["weights"]
    # A variable's name needs no backticks here.
    formula = parse(text, names, f"`{weights}`" if weights in names else weights)
    _check_names(formula, frame)
    se = settings["se"] and require_known(settings["se"].strip("`"), names, "variable")
    family = _family(settings["family"], formula, se)
    name = name or _default_name(formula, settings, usual)
    return Specification(name, formula, _gold(formula, se, frame), family, se, hc3)


def _split_name(text: str, name: str) -> tuple[str, str]:
    """The two sides of "NAME = gold ~ clust"."""
    squeezed = " ".join(text.split())
    check_text(squeezed)
    named = _NAMED.fullmatch(squeezed)
    # An open bracket makes it an argument, as in log(gold, base = 2) ~ clust.
    if not name and named and named[1].count("(") == named[1].count(")"):
        return named[1].strip(), named[2]
    return name, text


def _check_names(formula: Formula, frame: ModelFrame) -> None:
    """The response must be a gold standard, and the other names have one meaning."""
    names = formula.response.variables
    responses = _responses(frame)
    if len(names) != 1 or names[0] not in ("gold", *responses):
        raise formula.response.error(
            "The response must use `gold` or one gold standard "
            f"({listing(responses)}), and no other variable. To subtract one, add it "
            "on the right inside offset()."
        )
    for name in formula.variables:
        renamed = frame.variables.get(f"{name}_covariate")
        if renamed and renamed.name == name:
            raise ClusterabilityError(
                f"The covariate '{name}' has a name that formulas already use. Rename "
                f"it, or write `{name}_covariate` for it."
            )


def _gold(formula: Formula, se: str, frame: ModelFrame) -> str:
    """The gold standard that the response names, or the one whose errors `se` has."""
    response = formula.response.variables[0]
    owner = se.removesuffix("_se")
    if owner == se or owner not in _responses(frame):
        return "" if response == "gold" else response
    if response not in ("gold", owner):
        raise ClusterabilityError(
            f"{se} has the standard errors of {owner}, so it cannot serve "
            f"'{formula.text}'. Give that formula its own `se`."
        )
    return owner


def _family(name: str, formula: Formula, se: str) -> type[Fit]:
    family = FAMILIES[name]
    if se and formula.weights:
        raise ClusterabilityError(
            f"'{formula.text}' has both weights and standard errors. Give one of them."
        )
    if se and (formula.random or family is not Gaussian):
        raise ClusterabilityError(
            f"'{formula.text}' cannot use standard errors: they need the family "
            "gaussian and no random effects. Add a group as a term, or use weights."
        )
    if formula.random and family is not Gaussian:
        raise formula.predictors.error(
            f"The family {name} has no random effects. Add the group as a term, or "
            "fit qlogis(gold) with the family gaussian."
        )
    if se:
        return MetaRegression
    return Mixed if formula.random else family


def _default_name(
    formula: Formula, settings: dict[str, str], usual: dict[str, str]
) -> str:
    """The formula in short, and how the model differs from the usual one."""
    response, _, predictors = formula.text.partition("~")
    predictors = re.sub(r" ?[*] ?", "*", predictors.strip())
    name = f"{response.strip()} ~ {predictors}".removeprefix("gold ~ ")
    differences = []
    if settings["family"] != usual["family"]:
        differences.append(settings["family"])
    if (settings["weights"], settings["se"]) != (usual["weights"], usual["se"]):
        weighting = settings["weights"] or settings["se"]
        differences.append(f"by {weighting}" if weighting else "unweighted")
    return f"{name} ({', '.join(differences)})" if differences else name

"""What a user asks for: named formulas, each with its family and weights, and the models they stand for."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from clusterability.analysis.formulas.formula import Formula, parse
from clusterability.analysis.formulas.syntax import check_text
from clusterability.analysis.formulas.variables import (
    PER_MEASURE,
    STACKED,
    Variables,
    across,
)
from clusterability.data.errors import ClusterabilityError, require_known

from .families import FAMILIES
from .fit import Fit

# A formula's text, or a mapping with the key `formula` and any of `name`, `family` and `weights`.
Entry = str | Mapping[str, str | None]
Formulas = Iterable[Entry] | Mapping[str, Entry]

_KEYS = ("formula", "name", "family", "weights")
_NAMED = re.compile(r"([^~=:`]+?)(?:(?<![<>!])[=:](?![=:])|<-)([^~]+~.*)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Specification:
    name: str
    formula: Formula
    family: type[Fit]


class Key(NamedTuple):
    dataset: str
    gold: str
    substitute_set: str  # empty for a model of named variables, as is the metric, and for one of several sets
    metric: str


def specify(
    formulas: Formulas,
    variables: Variables,
    family: str = "gaussian",
    weights: str | None = None,
) -> list[Specification]:
    """Read the formulas. `family` and `weights` hold for those that state none of their own."""
    entries: list[tuple[str | None, Entry]]
    if isinstance(formulas, Mapping):
        entries = [(str(name), entry) for name, entry in formulas.items()]
    else:
        entries = [
            (None, entry)
            for entry in ([formulas] if isinstance(formulas, str) else formulas)
        ]
    family = require_known(str(family), FAMILIES, "family")
    found = [
        _specification(name, entry, variables, family, weights)
        for name, entry in entries
    ]
    if not found:
        raise ClusterabilityError("No formula was given. Try gold ~ clust.")
    names = [each.name for each in found]
    for name in names:
        if names.count(name) > 1:
            raise ClusterabilityError(
                f"Two models are named '{name}'. Remove or rename one."
            )
    return found


def _specification(
    name: str | None,
    entry: Entry,
    variables: Variables,
    usual_family: str,
    usual_weights: str | None,
) -> Specification:
    settings = _settings(entry)
    text = settings["formula"]
    check_text(" ".join(text.split()))
    name = name or settings.get("name")
    named = _NAMED.fullmatch(" ".join(text.split()))
    # An open bracket makes it the argument of a call, as in log(gold, base = 2) ~ clust.
    if name is None and named and named[1].count("(") == named[1].count(")"):
        name, text = named[1].strip(), named[2]
    family_name = require_known(
        settings.get("family", usual_family), FAMILIES, "family"
    )
    weights = settings.get("weights", usual_weights)
    formula = parse(text, variables.names, _weights_text(weights, variables))
    variables.check(formula)
    family = FAMILIES[family_name]
    if formula.random:
        if family.with_random_effects is None:
            raise formula.predictors.error(
                f"The family {family_name} has no random effects. Add the group as a term, or fit "
                "qlogis(gold) with the family gaussian."
            )
        family = family.with_random_effects
    if not name:
        own = [family_name] if family_name != usual_family else []
        if (weights or None) != (usual_weights or None):
            own.append(f"by {weights}" if weights else "unweighted")
        name = _short(formula) + (f" ({', '.join(own)})" if own else "")
    return Specification(name, formula, family)


def _settings(entry: Entry) -> dict[str, str]:
    given = entry if isinstance(entry, Mapping) else {"formula": entry}
    settings = {
        require_known(str(key), _KEYS, "key of a formula"): value
        for key, value in given.items()
    }
    if not settings.get("formula") and isinstance(entry, Mapping):
        raise ClusterabilityError(
            f'{dict(entry)} lacks its formula, as in formula = "gold ~ clust".'
        )
    for key, value in settings.items():
        if not isinstance(value, str) and (value is not None or key == "formula"):
            raise ClusterabilityError(
                f"A model's {key} must be text, not {type(value).__name__}."
            )
    return {key: value for key, value in settings.items() if value is not None}


def _weights_text(weights: str | None, variables: Variables) -> str | None:
    """A variable's name needs no backticks here."""
    if weights is not None and not isinstance(weights, str):
        raise ClusterabilityError(
            "Give the weights by name, as a column of the covariates."
        )
    return f"`{weights}`" if weights in variables.names else weights


def _short(formula: Formula) -> str:
    response, _, predictors = (side.strip() for side in formula.text.partition("~"))
    return f"{response} ~ {re.sub(r' ?[*] ?', '*', predictors)}".removeprefix("gold ~ ")


def expand(
    specifications: list[Specification], variables: Variables
) -> Iterator[tuple[Key, Specification]]:
    """Each model. Without `clust` or `poly` it has no measure, and with `dataset` it spans the data sets."""
    stacked = [
        each
        for each in specifications
        if variables.named and "dataset" in each.formula.variables
    ]
    apart = [each for each in specifications if each not in stacked]
    if stacked and STACKED in variables.datasets:
        raise ClusterabilityError(
            f"'{STACKED}' stands for all the data sets together. Rename that data set."
        )
    scopes = [(name, [aligned], apart) for name, aligned in variables.datasets.items()]
    for dataset, members, own in [
        *scopes,
        (STACKED, list(variables.datasets.values()), stacked),
    ]:
        for gold in dict.fromkeys(
            str(name) for aligned in members for name in aligned.gold
        ):
            mine = [
                each
                for each in own
                if each.formula.response.variables[0] in ("gold", gold)
            ]
            per_measure = [
                each for each in mine if set(each.formula.variables) & set(PER_MEASURE)
            ]
            held = {
                key
                for aligned in members
                if gold in aligned.gold
                for key in aligned.measures
            }
            for measure in across(members):
                if any(measure in (key, ("", key[1])) for key in held):
                    yield from (
                        (Key(dataset, gold, *measure), each) for each in per_measure
                    )
            yield from (
                (Key(dataset, gold, "", ""), each)
                for each in mine
                if each not in per_measure
            )

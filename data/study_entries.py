"""The entries of a study file that are tables, and mistakes in TOML's words."""

import reprlib
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_serializer,
)

from .errors import suggest

_FORMS = {
    "string_type": "quoted text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def as_entry(entry: Any) -> Any:
    return {"path": entry} if isinstance(entry, str) else entry


T = TypeVar("T")
OneOrMore = Annotated[list[T], BeforeValidator(_as_list)]
_Level = Annotated[float, Field(gt=0, lt=1)]


class Keys(BaseModel):
    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", defer_build=True
    )


class _Rated(Keys):
    """A file whose annotators can be chosen."""

    annotators: OneOrMore[str] = []
    without_annotators: OneOrMore[str] = []

    @property
    def choice(self) -> dict[str, Any]:
        """The keywords of `read_judgments` that the entry states."""
        return {
            key: names for key, names in self if key in _Rated.model_fields and names
        }

    @model_serializer(mode="wrap")
    def _without_empty_choice(
        self, dump: Callable[[Any], dict[str, Any]]
    ) -> dict[str, Any]:
        """Stored figures are found by their entry, which lists no empty choice."""
        empty = set(_Rated.model_fields) - set(self.choice)
        return {key: value for key, value in dump(self).items() if key not in empty}


class RatedSet(_Rated):
    """An entry of `sets` that is a table."""

    path: str


class RawGold(_Rated):
    """Raw judgments from which the study derives gold standards."""

    path: str | Annotated[list[str], Field(min_length=1)]
    name: str = ""
    scale: OneOrMore[float] = []
    cannot_decide: str | int | float | None = None
    only_sample: bool = False

    @property
    def paths(self) -> list[str]:
        return _as_list(self.path)


class SideBySide(Keys):
    """The table of models side by side. An empty list stands for all."""

    models: OneOrMore[str] = []
    measures: OneOrMore[str] = []  # empty for the featured one
    terms: OneOrMore[str] = []
    labels: dict[str, str] = {}
    digits: Annotated[int, Field(ge=0, le=10)] = 3
    stars: Annotated[OneOrMore[_Level], Field(max_length=4)] | bool = True
    below: Literal["std_error", "interval"] = "std_error"


def explain(
    error: ValidationError, table: Mapping[str, Any], model: type[BaseModel]
) -> str:
    """The first mistake, in TOML's words."""
    key = str(error.errors()[0]["loc"][0])
    faults = [fault for fault in error.errors() if fault["loc"][0] == key]
    # Of a key's several allowed forms, the one that the value comes nearest to.
    fault = max(faults, key=lambda f: (f["type"] == "extra_forbidden", len(f["loc"])))
    name = str(fault["loc"][-1])
    if fault["type"] == "extra_forbidden":
        owners: dict[str, type[BaseModel]] = {
            "sets": RatedSet,
            "judgments": RawGold,
            "side_by_side": SideBySide,
        }
        known = list(owners.get(key, model).model_fields)
        if key not in owners:
            known.remove("path")
        return f"unknown key '{name}'. {suggest(name, known)}"
    if fault["type"] == "missing":
        return f"{fault['input']} lacks the key '{name}'."

    forms = []
    for other in faults:
        if other["input"] is fault["input"]:
            described = other["msg"].partition("should ")[2].removeprefix("be ")
            forms.append(_FORMS.get(other["type"], described))
    verb = "is" if table[key] is fault["input"] else "has"
    value = reprlib.repr(fault["input"])
    return (
        f"'{key}' {verb} {value}, and that must be {' or '.join(dict.fromkeys(forms))}."
    )

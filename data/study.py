"""The study file: one TOML file, with paths relative to itself."""

import re
import reprlib
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from clusterability.data.sources.corpora import at_hand, corpora_folder
from clusterability.data.tables.sheet import SUFFIXES

from .bands import BANDS, check_bands
from .errors import ClusterabilityError, listing, suggest, warn
from .files import PACKAGE, AnyPath, read_text, suffix
from .metrics import PAPER_METRICS, metric_names
from .runs import as_path
from .writing import replacing

FORMULAS = ("gold ~ poly", "gold ~ clust", "gold ~ poly * clust")
SHIPPED = {
    "paper": PACKAGE / "study.toml",
    "wssim2": PACKAGE / "studies/wssim2/study.toml",
    "pooled": PACKAGE / "studies/pooled/study.toml",
    "benchmark": PACKAGE / "experiments/benchmark/study.toml",
}
IN_CORPORA = "corpora:"

T = TypeVar("T")
OneOrMore = Annotated[
    list[T],
    BeforeValidator(
        lambda value: list(value) if isinstance(value, list | tuple) else [value]
    ),
]


class Reading(TypedDict):
    encoding: str
    columns: dict[str, str]


class Variables(TypedDict):
    """What `read_gold` keeps besides the gold standards."""

    extra: list[str]
    used: list[str]


class _Keys(BaseModel):
    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", defer_build=True
    )


class RawGold(_Keys):
    """Raw judgments from which the study derives gold standards."""

    path: str | Annotated[list[str], Field(min_length=1)]
    name: str = ""
    scale: OneOrMore[float] = []
    cannot_decide: str | int | float | None = None
    only_sample: bool = False

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path


class SideBySide(_Keys):
    """The table of models side by side. An empty list stands for all."""

    models: OneOrMore[str] = []
    measures: OneOrMore[str] = []  # empty for the featured one
    terms: OneOrMore[str] = []
    labels: dict[str, str] = {}
    digits: Annotated[int, Field(ge=0, le=10)] = 3
    stars: (
        Annotated[OneOrMore[Annotated[float, Field(gt=0, lt=1)]], Field(max_length=4)]
        | bool
    ) = True
    below: Literal["std_error", "interval"] = "std_error"


_Judgments = Annotated[
    RawGold,
    BeforeValidator(lambda entry: {"path": entry} if type(entry) is str else entry),
]
_Formula = str | dict[str, str]


class Settings(_Keys):
    """A study file's keys. docs/study.md describes each."""

    path: Path
    title: str = "Word sense clusterability"
    # What is analysed.
    sets: dict[str, str] = {}
    scale: OneOrMore[float] = []
    measurements: OneOrMore[str] = []
    stored: str = "stored"
    metrics: OneOrMore[str] = list(PAPER_METRICS)
    threshold: int = 7
    gold: OneOrMore[str] = []
    judgments: OneOrMore[_Judgments] = []
    auxiliary: OneOrMore[str] = []
    covariates: str = ""
    encoding: str | dict[str, str] = "utf-8"
    columns: dict[str, str | dict[str, str]] = {}
    datasets: dict[str, str] = {}
    rename: dict[str, str] = {}
    # How.
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    directions: dict[str, str] = {}
    formulas: list[_Formula] | dict[str, _Formula] | str = list(FORMULAS)
    family: str = "gaussian"
    weights: str = ""
    hc3: bool = False
    bands: dict[str, OneOrMore[float]] = {
        name: list(band) for name, band in BANDS.items()
    }
    # What is written.
    sample: OneOrMore[str] = []
    examples: OneOrMore[str] = []
    featured: str = ""
    side_by_side: SideBySide = Field(default_factory=SideBySide)
    replication: bool = False
    numbering: Literal["own", "paper"] = "own"
    outputs: OneOrMore[str] = []
    formats: OneOrMore[str] = []
    layout: str | dict[str, str | float] = "article"

    def stated(self, key: str) -> bool:
        return key in self.model_fields_set

    def locate(self, name: str) -> Path:
        if name.startswith(IN_CORPORA):
            return corpora_folder() / name.removeprefix(IN_CORPORA)
        return self.path.parent / as_path(name)

    def at_hand(self, name: str) -> bool:
        """Only the corpora may be absent; any other missing file is a mistake, reported when it is read."""
        return not name.startswith(IN_CORPORA) or at_hand(name.removeprefix(IN_CORPORA))

    def reading(self, path: Path) -> Reading:
        """How to read one of the study's files. What is said of all files does not hold for the corpora."""
        own = not path.is_relative_to(corpora_folder())
        if isinstance(self.encoding, str):
            encoding = self.encoding if own else "utf-8"
        else:
            codes = {self.locate(name): code for name, code in self.encoding.items()}
            encoding = codes.get(path, "utf-8")
        columns = {
            role: name
            for role, name in self.columns.items()
            if isinstance(name, str) and own
        }
        for name, roles in self.columns.items():
            if isinstance(roles, dict) and self.locate(name) == path:
                columns |= roles
        return {"encoding": encoding, "columns": columns}

    def inputs(self) -> list[str]:
        """The files and folders that the study names, as it spells them."""
        raw = [name for entry in self.judgments for name in entry.paths]
        return [
            *self.sets.values(),
            *self.measurements,
            *self.gold,
            *raw,
            *filter(None, [self.covariates]),
        ]

    def variables(self) -> Variables:
        formulas = (
            self.formulas.values() if isinstance(self.formulas, dict) else self.formulas
        )
        weights = [
            self.weights,
            *(each.get("weights", "") for each in formulas if isinstance(each, dict)),
        ]
        words = re.findall(r"`([^`]+)`|([\w.]+)", f"{self.formulas} {self.weights}")
        # `n` in a formula is the number of usages.
        used = [quoted or bare for quoted, bare in words if bare != "n"]
        return {"extra": [*self.auxiliary, *filter(None, weights)], "used": used}

    def corpora(self) -> list[str]:
        """The paths under the corpora folder that the study, or its data sets, name."""
        names = [
            name
            for study in [self, *self.dataset_studies().values()]
            for name in study.inputs()
        ]
        found = [
            name.removeprefix(IN_CORPORA)
            for name in names
            if name.startswith(IN_CORPORA)
        ]
        if not found:
            raise ClusterabilityError(
                f"{self.path}: names no corpus, so there is nothing to fetch."
            )
        return list(dict.fromkeys(found))

    def gold_folder(self) -> list[Path]:
        """What lies in the folder `gold`, but for hidden files and a spreadsheet's locks."""
        found = sorted(self.locate("gold").glob("*"))
        return [path for path in found if not path.name.startswith((".", "~$"))]

    def gold_files(self) -> list[Path]:
        """The files that `gold` names, then every other table in the `gold` folder."""
        dropped = self.gold_folder()
        tables = [
            path for path in dropped if suffix(path) in (*SUFFIXES, ".xls", ".ods")
        ]
        files = {
            path.resolve(): path for path in [*map(self.locate, self.gold), *tables]
        }
        raw = {
            self.locate(name).resolve()
            for entry in self.judgments
            for name in entry.paths
        }
        unused = [
            path.name
            for path in dropped
            if path.resolve() not in {*files, *raw} and path.suffix != ".md"
        ]
        if unused:
            warn(
                f"{self.locate('gold')}: only .csv, .tsv and .xlsx files are read, so not {listing(unused)}."
            )
        return [path for real, path in files.items() if real not in raw]

    def dataset_studies(self) -> dict[str, "Settings"]:
        """The study of each of `datasets`."""
        studies = {}
        for name, place in self.datasets.items():
            first, _, rest = place.partition("/")
            shipped = first in SHIPPED and not self.locate(first).exists()
            studies[name] = read_study(
                SHIPPED[first].parent / rest if shipped else self.locate(place)
            )
            if studies[name].datasets:
                raise ClusterabilityError(
                    f"{self.path}: {place} has `datasets` itself. Name those here."
                )
        return studies


def study_file(study: AnyPath | None) -> Path:
    """A study file, a folder's `study.toml`, or a shipped study's; "paper" is the default."""
    path = as_path(study or SHIPPED["paper"])
    if (path / "study.toml").exists():
        return path / "study.toml"
    return path if path.is_file() else SHIPPED.get(str(study), path)


def read_study(study: AnyPath | None = None, **changes: Any) -> Settings:
    """Read a study's settings; `changes` replace those of its keys."""
    path = study_file(study)
    text = read_text(path)
    try:
        return _settings(tomllib.loads(text) | changes, path)
    except tomllib.TOMLDecodeError as error:
        raise ClusterabilityError(
            f"{path}: {error}. In TOML, text is quoted, true and false are lower-case, and a path has /."
        ) from None
    except ClusterabilityError as error:
        raise ClusterabilityError(f"{path}: {error}") from None
    except (RecursionError, ValueError):
        raise ClusterabilityError(
            f"{path}: has a number too long, or lists nested too deep."
        ) from None


def _settings(table: dict[str, Any], path: Path) -> Settings:
    if "path" in table:
        raise ClusterabilityError(
            "unknown key 'path'. It belongs in an entry of `judgments`."
        )
    if isinstance(table.get("formulas"), tuple):
        table["formulas"] = list(table["formulas"])
    try:
        found = Settings(path=path, **table)
    except ValidationError as error:
        raise ClusterabilityError(_explain(error, table)) from None
    check_bands(found.bands)
    for name in [*found.inputs(), found.stored, *found.datasets.values()]:
        if re.search(r"[\x00-\x1f]|[^/]{256}", name):
            raise ClusterabilityError(
                f"{reprlib.repr(name)} cannot name a file. Write a path with /, not \\."
            )
    if not all(map(str.strip, found.datasets)):
        raise ClusterabilityError("each of the `datasets` needs a name.")
    if found.datasets:
        misplaced = [key for key in _OF_ONE_DATASET if found.stated(key)]
        if misplaced:
            raise ClusterabilityError(
                f"with `datasets`, put {listing(misplaced)} in each data set's study."
            )
    elif found.rename:
        raise ClusterabilityError(
            "`rename` joins the names of several `datasets`, and there are none."
        )
    if found.stated("metrics"):
        return found.model_copy(update={"metrics": metric_names(found.metrics)})
    return found


_OF_ONE_DATASET = [
    *["sets", "scale", "measurements", "metrics", "threshold", "gold", "judgments"],
    *["covariates", "sample", "examples", "replication"],
]
_WANTED = {
    "string_type": "quoted text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}


def _explain(error: ValidationError, table: Mapping[str, Any]) -> str:
    """The first mistake, in TOML's words. Of a key's several allowed forms, those that come nearest."""
    first = error.errors()[0]["loc"][0]
    faults = [fault for fault in error.errors() if fault["loc"][0] == first]
    fault = max(
        faults, key=lambda each: (each["type"] == "extra_forbidden", len(each["loc"]))
    )
    if fault["type"] == "extra_forbidden":
        owners: dict[object, type[_Keys]] = {
            "judgments": RawGold,
            "side_by_side": SideBySide,
        }
        owner = owners.get(first, Settings)
        known = [
            key for key in owner.model_fields if (owner, key) != (Settings, "path")
        ]
        return (
            f"unknown key '{fault['loc'][-1]}'. {suggest(str(fault['loc'][-1]), known)}"
        )
    if fault["type"] == "missing":
        return f"{fault['input']} lacks the key '{fault['loc'][-1]}'."
    forms = dict.fromkeys(
        _WANTED.get(each["type"])
        or each["msg"].partition("should ")[2].removeprefix("be ")
        for each in faults
        if each["input"] is fault["input"]
    )
    verb = "is" if table[str(first)] is fault["input"] else "has"
    return f"'{first}' {verb} {reprlib.repr(fault['input'])}, and that must be {' or '.join(forms)}."


def init_study(folder: AnyPath) -> Path:
    """Copy the paper's study into a new or empty folder, and return its study file."""
    target = Path(folder)
    names = ["study.toml", "gold", "stored"]
    if taken := [name for name in names if (target / name).exists()]:
        raise ClusterabilityError(
            f"{target}: already has {listing(taken)}. Name a new folder."
        )
    for name in reversed(names):
        with replacing(target / name) as scratch:
            if (PACKAGE / name).is_dir():
                shutil.copytree(PACKAGE / name, scratch, copy_function=shutil.copyfile)
                scratch.chmod(0o755)
            else:
                # The paper's table numbers would mislead in a paper of one's own.
                text = read_text(PACKAGE / name).replace(
                    '\nnumbering = "paper"', '\n# numbering = "paper"'
                )
                scratch.write_text(text, "utf-8")
    return target / "study.toml"

"""The study file: one TOML file, with paths relative to itself."""

import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from .bands import BANDS, check_bands
from .errors import ClusterabilityError, listing, suggest, warn
from .io.files import PACKAGE, AnyPath, read_text, replacing
from .io.sheet import SUFFIXES
from .metrics import PAPER_METRICS, metric_names
from .sources.corpora import corpora_folder

FORMULAS = ("gold ~ poly", "gold ~ clust", "gold ~ poly * clust")
SHIPPED = {"paper": PACKAGE / "study.toml", "wssim2": PACKAGE / "studies/wssim2/study.toml"}
IN_CORPORA = "corpora:"

T = TypeVar("T")


@dataclass(frozen=True)
class RawGold:
    """Raw judgments from which the study derives gold standards."""

    path: str | list[str]
    name: str = ""
    scale: list[float] = field(default_factory=list)
    cannot_decide: str | float | None = None
    only_sample: bool = False

    @property
    def paths(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path


@dataclass(frozen=True)
class Settings:
    """A study file's settings. docs/study.md describes each."""

    path: Path
    metrics_stated: bool
    title: str = "Word sense clusterability"
    sets: dict[str, str] = field(default_factory=dict)
    measurements: list[str] = field(default_factory=list)
    stored: str = "stored"
    metrics: list[str] = field(default_factory=lambda: list(PAPER_METRICS))
    threshold: int = 7
    seed: int = 0
    gold: list[str] = field(default_factory=list)
    judgments: list[RawGold] = field(default_factory=list)
    directions: dict[str, str] = field(default_factory=dict)
    covariates: str = ""
    formulas: list[str] | dict[str, str] = field(default_factory=lambda: list(FORMULAS))
    hc3: bool = False
    bands: dict[str, list[float]] = field(default_factory=lambda: {n: list(b) for n, b in BANDS.items()})
    sample: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    replication: bool = False
    encoding: str | dict[str, str] = "utf-8"

    def locate(self, name: str) -> Path:
        if name.startswith(IN_CORPORA):
            return corpora_folder() / name.removeprefix(IN_CORPORA)
        return self.path.parent / Path(name).expanduser()

    def at_hand(self, name: str) -> bool:
        """Only the corpora may be absent; any other missing file is a mistake, reported when it is read."""
        return not name.startswith(IN_CORPORA) or self.locate(name).exists()

    def encoding_of(self, path: Path) -> str:
        if isinstance(self.encoding, str):
            return "utf-8" if path.is_relative_to(corpora_folder()) else self.encoding
        return next((code for name, code in self.encoding.items() if self.locate(name) == path), "utf-8")

    def gold_files(self) -> list[Path]:
        """The files that `gold` names, then every other table in the `gold` folder."""
        dropped = [
            path for path in sorted(self.locate("gold").glob("*")) if not path.name.startswith((".", "~$"))
        ]
        tables = [path for path in dropped if path.suffix.lower() in (*SUFFIXES, ".xls", ".ods")]
        named = [self.locate(name) for name in self.gold]
        raw = {self.locate(name).resolve() for entry in self.judgments for name in entry.paths}
        unused = [
            p.name
            for p in dropped
            if p not in tables + named and p.resolve() not in raw and p.suffix != ".md"
        ]
        if unused:
            warn(
                f"{self.locate('gold')}: only .csv, .tsv and .xlsx files are read, so not {listing(unused)}."
            )
        files = {path.resolve(): path for path in named + tables}
        return [path for real, path in files.items() if real not in raw]


def read_study(study: AnyPath | Settings | None = None) -> Settings:
    """Read a study file, a folder's `study.toml`, or a shipped study: "paper" (the default) or "wssim2"."""
    if isinstance(study, Settings):
        return study
    path = Path(study or SHIPPED["paper"])
    if (path / "study.toml").exists():
        path = path / "study.toml"
    elif not path.is_file():
        path = SHIPPED.get(str(study), path)
    text = read_text(path)
    try:
        table = tomllib.loads(text)
        found = _build(Settings, table, path=path, metrics_stated="metrics" in table)
        check_bands(found.bands)
        if not found.sets and not found.measurements:
            raise ClusterabilityError('it names nothing to analyse. Add sets = { NAME = "substitutes.csv" }.')
        return replace(found, metrics=metric_names(found.metrics))
    except tomllib.TOMLDecodeError as error:
        raise ClusterabilityError(
            f"{path}: {error}. In TOML, text is quoted, and true and false are lower-case."
        ) from None
    except ClusterabilityError as error:
        raise ClusterabilityError(f"{path}: {error}") from None


def _build(kind: type[T], table: Mapping[str, Any], **given: Any) -> T:
    known = {item.name: item for item in fields(kind) if item.name not in given}  # type: ignore[arg-type]
    values = dict(table)
    for key, value in table.items():
        if key not in known:
            raise ClusterabilityError(f"unknown key '{key}'. {suggest(key, known)}")
        wanted: Any = known[key].type
        if get_origin(wanted) is list and not isinstance(value, list):
            values[key] = value = [value]
        if wanted == list[RawGold] and all(isinstance(entry, dict | str) for entry in value):
            values[key] = [_build(RawGold, {"path": e} if isinstance(e, str) else e) for e in value]
        elif not _fits(value, wanted):
            raise ClusterabilityError(f"'{key}' is {table[key]!r}, and it must be {_describe(wanted)}.")
    for key, item in known.items():
        if key not in table and item.default is MISSING and item.default_factory is MISSING:
            raise ClusterabilityError(f"{dict(table)} lacks the key '{key}'.")
    return kind(**given, **values)


def _fits(value: Any, wanted: Any) -> bool:
    origin, parts = get_origin(wanted), get_args(wanted)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return type(value) is origin and all(_fits(item, parts[-1]) for item in items)
    return type(value) is wanted or (wanted is float and type(value) is int)


def _describe(wanted: Any) -> str:
    origin, parts = get_origin(wanted), get_args(wanted)
    if origin is UnionType:
        return " or ".join(_describe(part) for part in parts if part is not type(None))
    if origin:
        return f"a {'list' if origin is list else 'table'} in which each is {_describe(parts[-1])}"
    return {str: "quoted text", int: "a whole number", float: "a number", bool: "true or false"}.get(
        wanted, "a table"
    )


def init_study(folder: AnyPath) -> Path:
    """Copy the paper's study into a new or empty folder, and return its study file."""
    target = Path(folder)
    names = ["study.toml", "gold", "stored"]
    if taken := [name for name in names if (target / name).exists()]:
        raise ClusterabilityError(f"{target}: already has {listing(taken)}. Name a new folder.")
    for name in reversed(names):
        with replacing(target / name) as scratch:
            if (PACKAGE / name).is_dir():
                shutil.copytree(PACKAGE / name, scratch, copy_function=shutil.copyfile)
                scratch.chmod(0o755)
            else:
                shutil.copyfile(PACKAGE / name, scratch)
    return target / "study.toml"

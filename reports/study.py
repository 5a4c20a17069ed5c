"""A study that can be held in Python: its data, its results, and its tables and figures."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from clusterability.analysis.correlations.comparison import leads
from clusterability.analysis.frame import without_auxiliary
from clusterability.analysis.models.fits import Fits
from clusterability.analysis.models.regression import model_frame
from clusterability.data.errors import ClusterabilityError, require_known, suggest
from clusterability.data.files import AnyPath
from clusterability.data.runs import guarded, will_read
from clusterability.data.study import Settings, read_study
from clusterability.reports.pages.opening import opening
from clusterability.reports.render import formats
from clusterability.reports.render.document import write_report
from clusterability.reports.render.report import Figure, Item
from clusterability.reports.render.table import Table
from clusterability.reports.tabular.side_by_side import side_by_side

from .catalogue import APPENDIX, Output, catalogue
from .results import Given, Results

if TYPE_CHECKING:
    import matplotlib.figure

_WHOLE = ("report", "numbers")  # files that need every result
_NOT_THE_PAPER = {
    key: Settings.model_fields[key].default
    for key in ("title", "numbering", "replication", "sample", "examples")
}


class Study:
    """A study's data and results. Each is computed when it is first asked for, and once.

    `study` is a study file, a folder that holds one, or a shipped one; "paper" is the default.
    The frames `measurements`, `gold` and `covariates` take the place of the study's own, and any other
    keyword replaces that key of its file. Files are read once: after changing one, make a new `Study`.

    >>> study = Study("paper", formulas=["gold ~ clust + poly"], metrics=["SEP"])
    >>> study.fits.glance()[["gold", "substitute_set", "n"]].values.tolist()[:2]
    [['Umid', 'CLLS', 27], ['Umid', 'LEXSUB', 40]]
    >>> study.table("table07-correlations").frame["rho"].round(2).tolist()
    [0.56, -0.39]
    """

    def __init__(
        self,
        study: AnyPath | None = None,
        *,
        measurements: pd.DataFrame | None = None,
        gold: pd.DataFrame | None = None,
        covariates: pd.DataFrame | None = None,
        **keys: Any,
    ) -> None:
        for name, frame in {
            "measurements": measurements,
            "gold": gold,
            "covariates": covariates,
        }.items():
            if frame is not None and not isinstance(frame, pd.DataFrame):
                raise ClusterabilityError(
                    f"`{name}` must be a data frame. Read it with data.read_{name}."
                )
        if gold is not None:
            gold = gold.rename(columns=str)
        if study is None and (measurements is not None or gold is not None):
            keys = _NOT_THE_PAPER | keys
        self._results = Results(
            read_study(study, **keys), Given(measurements, gold, covariates)
        )
        self._built: dict[str, Item] = {}
        will_read(*self._results.files.files())

    def __repr__(self) -> str:
        return f"Study({str(self._results.study.path)!r})"

    # Frames are handed out as copies, so that editing one changes none of the study's tables.

    @property
    def measurements(self) -> pd.DataFrame:
        """The table of `clustering.measure`; with several data sets it has `dataset`, as all results do."""
        return self._results.measurements.copy()

    @property
    def gold(self) -> pd.DataFrame:
        """`lemma` and one column per gold standard."""
        return without_auxiliary(self._results.gold).copy()

    @property
    def correlations(self) -> pd.DataFrame:
        """Within bands of k, as from `analysis.correlate`."""
        return self._results.correlations.copy()

    @property
    def plain_correlations(self) -> pd.DataFrame:
        """Over all lemmas, as from `analysis.partial_correlate` with `control=False`."""
        return self._results.plain.copy()

    @property
    def partial_correlations(self) -> pd.DataFrame:
        """Over all lemmas and controlling for k, as from `analysis.partial_correlate`."""
        return self._results.partial.copy()

    @property
    def fits(self) -> Fits:
        """The study's formulas, as from `analysis.regress`."""
        return self._results.fits

    def compare(
        self, first: str, second: str, *, control: bool = False
    ) -> pd.DataFrame:
        """The lead of one measure over another, as from `analysis.compare`."""
        results = self._results
        return leads(
            results.datasets,
            results.signs,
            (first, second),
            results.study.seed,
            control=control,
        )

    def model_frame(self) -> pd.DataFrame:
        """One row per lemma, with every variable that a formula can name."""
        return model_frame(self._results.datasets, self._results.covariates)

    def side_by_side(self) -> list[Table]:
        """The models side by side: one table per gold standard."""
        results = self._results
        return [side_by_side(results, gold) for gold in results.glance["gold"].unique()]

    @property
    def names(self) -> list[str]:
        """The names of the study's tables and figures, in the order of its report."""
        return [output.name for output in self._outputs if output.applies()]

    def table(self, name: str) -> Table:
        """One of `names`. It shows in a notebook, `save` writes it, and `frame` has its unrounded numbers."""
        item = self._named(name)
        if not isinstance(item, Table):
            raise ClusterabilityError(
                f"{item.name} is a figure. Get it with study.figure."
            )
        return item

    def figure(self, name: str) -> "matplotlib.figure.Figure":
        """One of `names`, drawn at its final size in the study's layout."""
        item = self._named(name)
        if not isinstance(item, Figure):
            raise ClusterabilityError(
                f"{item.name} is a table. Get it with study.table."
            )
        return item.drawing

    def write(
        self,
        folder: AnyPath = "build/tables",
        *,
        only: Iterable[str] = (),
        force: bool = False,
    ) -> Path:
        """Write the tables and figures, and the reports that gather them. Returns the folder.

        `only` has patterns of names, such as "table08*": then nothing else is computed, and the folder's
        other files stay as they are. `force` replaces files that no study wrote.
        """
        results, study = self._results, self._results.study
        patterns = [only] if isinstance(only, str) else list(only)
        kinds = formats.chosen(study.formats) if study.formats else None
        if Path(folder).resolve() in (
            part.study.locate("gold").resolve() for part in results.files.parts.values()
        ):
            raise ClusterabilityError(
                f"{folder}: tables there would be read as gold standards. Name another."
            )
        with guarded():
            will_read(*results.files.files())
            partial = bool(patterns) and not any(
                _matches(name, patterns) for name in _WHOLE
            )
            outputs = self._chosen(patterns if partial else study.outputs)
            main: dict[str, list[Item]] = {}
            appendix: dict[str, list[Item]] = {}
            for output in outputs:
                part = appendix if output.section in APPENDIX else main
                part.setdefault(output.section, []).append(self._item(output))
            return write_report(
                study.title,
                {} if partial else opening(results),
                main,
                folder,
                appendix=appendix,
                formats=kinds,
                layout=results.layout,
                force=force,
                partial=partial,
            )

    @cached_property
    def _outputs(self) -> list[Output]:
        return catalogue(self._results)

    def _chosen(self, patterns: list[str]) -> list[Output]:
        chosen = [
            each
            for each in self._outputs
            if (not patterns or _matches(each.name, patterns)) and each.applies()
        ]
        for pattern in patterns:
            if not any(_matches(output.name, [pattern]) for output in chosen):
                # A pattern is mostly the start of a name, so it is compared with starts of its own length.
                start = pattern.rstrip("*")
                starts = {
                    name[: len(start)] + "*" if start != pattern else name
                    for name in self.names
                }
                raise ClusterabilityError(
                    f"No table or figure matches '{pattern}'. {suggest(pattern, sorted(starts))}"
                )
        return chosen

    def _named(self, name: str) -> Item:
        outputs = {output.name: output for output in self._outputs}
        if name not in outputs or not outputs[name].applies():
            name = require_known(name, self.names, "table or figure")
        return self._item(outputs[name])

    def _item(self, output: Output) -> Item:
        if output.name not in self._built:
            number = output.number if self._results.study.numbering == "paper" else ""
            self._built[output.name] = replace(
                output.build(), name=output.name, number=number
            )
        return self._built[output.name]


def _matches(name: str, patterns: Iterable[str]) -> bool:
    """In any letter case. A pattern may end as one of the output's files does."""
    endings = ["", *(f".{name}" for name in formats.FORMATS), ".pdf", ".png"]
    return any(
        fnmatchcase(name.lower() + end, pattern.lower())
        for pattern in patterns
        for end in endings
    )


def tables(
    study: AnyPath | None = None, folder: AnyPath = "build/tables", **options: Any
) -> Path:
    """Run a study and write its tables, figures and reports: `Study(study).write(folder)` in one call.

    `options` are `only` and `force`, as in `Study.write`, and keys of the study such as `layout`.
    """
    writing = {name: options.pop(name) for name in ("only", "force") if name in options}
    with guarded():
        return Study(study, **options).write(folder, **writing)

"""The table of a regression paper: a column per model, estimates over their errors, and the fit below."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from clusterability.analysis.formulas.variables import STACKED
from clusterability.data.errors import ClusterabilityError, require_known, suggest
from clusterability.data.study import SideBySide
from clusterability.reports.render.table import LEVELS, Cell, Column, Row, Table, legend
from clusterability.reports.results import Results

from .models import AIC, formula_notes, model_notes, test_column
from .shaping import MEASURE, present, results_of

_R_SQUARED = {
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "loo_r_squared": "Leave-one-out R²",
}


def _parts(term: str) -> list[str]:
    """An interaction's variables, without backticks. A colon inside a name or a call divides nothing."""
    parts, depth = [""], 0
    for token in re.findall(r"`[^`]*`|.", term):
        # The labels of cut() open with one kind of bracket and close with the other.
        depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(token, 0)
        if token == ":" and depth == 0:
            parts.append("")
        else:
            parts[-1] += token.strip("`")
    return parts


def _spelling(term: str) -> str:
    """The same for a:b and b : a."""
    return ":".join(sorted(term.replace(" ", "").replace("`", "").split(":")))


def _models(results: Results, gold: str) -> pd.DataFrame:
    """The rows of `glance` that get a column."""
    options, models = results.study.side_by_side, results.glance
    known = dict.fromkeys(models["model"])
    squeezed = {name.replace(" ", ""): name for name in known}
    names = [
        require_known(squeezed.get(name.replace(" ", ""), name), known, "model")
        for name in options.models
    ]
    measures = [results.measure(name) for name in options.measures]
    datasets, order = [*results.datasets, "all"], [*(names or known)]
    places = {}
    for place, row in enumerate(models.to_dict("records")):
        dataset = row.get("dataset", "")
        own = results.featured(dataset if dataset in results.datasets else datasets[0])
        # A model of named variables has no measure, and one across data sets may have no one set.
        chosen = measures or [own]
        wanted = [*chosen, *(("", metric) for _, metric in chosen), ("", "")]
        measure = (row["substitute_set"], row["metric"])
        if row["gold"] == gold and measure in wanted and row["model"] in order:
            places[place] = (
                datasets.index(dataset),
                wanted.index(measure),
                order.index(row["model"]),
            )
    return models.iloc[sorted(places, key=places.__getitem__)]


def has_models(results: Results, gold: str) -> bool:
    return not _models(results, gold).empty


def _labels(results: Results) -> dict[str, str]:
    """By spelling. A label may be for a model, a term, or a part of an interaction."""
    terms = [term for term in results.tidy["term"].unique() if term]
    known = [
        *terms,
        *(part for term in terms for part in _parts(term)),
        *results.glance["model"],
    ]
    options = results.study.side_by_side
    for key, names, allowed in (
        ("labels", options.labels, known),
        ("terms", options.terms, terms),
    ):
        for name in names:
            if _spelling(name) not in map(_spelling, allowed):
                raise ClusterabilityError(
                    f"{results.study.path}: side_by_side.{key} has the unknown term '{name}'. "
                    f"{suggest(name, allowed)}"
                )
    return {_spelling(name): label for name, label in options.labels.items()}


def side_by_side(results: Results, gold: str) -> Table:
    options, labels, models = (
        results.study.side_by_side,
        _labels(results),
        _models(results, gold),
    )
    ids = present(models, "dataset", "gold", *MEASURE, "model")
    frame = models[ids].merge(results.tidy)
    spellings = frame["term"].map(_spelling)
    written = (
        frame["term"]
        .groupby(spellings, sort=False)
        .first()
        .drop("", errors="ignore")
        .to_dict()
    )
    # Main effects come before interactions, whichever model has them first, and random effects last.
    random = set(spellings[frame["estimate"].notna() & frame["std_error"].isna()])
    in_order = sorted(
        map(str, written), key=lambda term: (term in random, len(_parts(written[term])))
    )
    terms = list(map(_spelling, options.terms)) or in_order
    terms = [term for term in dict.fromkeys(terms) if term in written]
    levels = LEVELS if options.stars is True else tuple(options.stars or ())
    estimate = Column(
        "estimate", "", options.digits, stars="p_value", any_size=True, levels=levels
    )
    fit = [
        Column("n", "n", 0),
        *(
            Column(key, label, 2)
            for key, label in _R_SQUARED.items()
            if models[key].notna().any()
        ),
        replace(test_column(models), levels=levels),
    ]
    if models["aic"].notna().any():
        fit.append(replace(AIC, bold=""))

    stubs = []
    for term in terms:
        parts = (labels.get(_spelling(part), part) for part in _parts(written[term]))
        stubs += [labels.get(term, " × ".join(parts)), ""]
    shown: dict[str, list[Any]] = {
        "term": [*stubs, *(Cell(column.header, prose=True) for column in fit)]
    }
    columns, groups = [Column("term", "")], _groups(models)
    # `clust` names a model and a term, and its label is the term's.
    headers = [
        name if _spelling(name) in written else labels.get(_spelling(name), name)
        for name in models["model"]
    ]
    for place, (model, group) in enumerate(
        zip(models.to_dict("records"), groups, strict=True)
    ):
        own = frame[(frame[ids] == [model[key] for key in ids]).all(axis=1)]
        rows = dict(zip(spellings[own.index], own.to_dict("records"), strict=True))
        cells = []
        for term in terms:
            row = rows.get(term)
            cells += (
                [estimate.cell(row), _below(row, options)]
                if row
                else [Cell(""), Cell("")]
            )
        shown[str(place)] = [*cells, *(column.cell(model) for column in fit)]
        header = headers[place]
        columns.append(
            Column(
                str(place),
                header,
                group=group if len(set(groups)) > 1 else "",
                right=True,
            )
        )

    on = f" on {groups[0]}" if len(set(groups)) == 1 and groups[0] else ""
    below = (
        "Standard errors are in parentheses."
        if options.below == "std_error"
        else "95% intervals are in brackets."
    )
    labelled = models.assign(model=headers).drop(columns="best")
    notes = [
        below,
        # The rows show a model's terms, but not its response.
        *formula_notes(labelled[models["response"] != gold]),
        *_aic_note(models),
        *model_notes(labelled),
        legend(levels),
    ]
    if any("|" in term for term in random):
        notes.insert(
            1,
            "A mixed model's estimates are by REML, with z tests, and its AIC is by ML.",
        )
    if set(spellings) - {"", *terms}:
        notes.insert(1, "Not every term is shown.")
    return Table(
        "side-by-side",
        f"Regressions of {gold}{on}. {results.direction(gold)}",
        frame,
        columns,
        pd.DataFrame(shown),
        notes,
        rules=[len(stubs)],
        results=results_of(
            frame,
            [*MEASURE, "model", "term"],
            [estimate, replace(estimate, key="std_error")],
        )
        + results_of(models, [*MEASURE, "model"], fit),
    )


def _aic_note(models: pd.DataFrame) -> list[str]:
    """The study's other models, which the table does not show, may cost lemmas too."""
    scored = models.dropna(subset="aic")
    if (scored["n_aic"] == scored["n"]).all():
        return []
    sizes = scored["n_aic"].unique()
    lemmas = f"{sizes[0]} lemmas" if len(sizes) == 1 else "lemmas"
    return [f"AIC is on the {lemmas} that are valid in every model of the study."]


def _groups(models: pd.DataFrame) -> list[str]:
    """Each model's data set and measure."""
    groups = []
    for row in models.to_dict("records"):
        measure = " in ".join(filter(None, [row["metric"], row["substitute_set"]]))
        dataset = (
            "all data sets" if row.get("dataset") == STACKED else row.get("dataset", "")
        )
        groups.append(
            f"{measure} ({dataset})" if measure and dataset else measure or dataset
        )
    return groups


def _below(row: Row, options: SideBySide) -> Cell:
    def printed(key: str) -> str:
        return Column(key, "", options.digits, any_size=True).cell(row).text

    if pd.isna(row["std_error"]):
        return Cell("")
    if options.below == "interval":
        return Cell(f"[{printed('conf_low')}, {printed('conf_high')}]")
    return Cell(f"({printed('std_error')})")

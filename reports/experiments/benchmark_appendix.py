"""The benchmark's appendix: measures from a model beside those from people's words."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from clusterability import analysis, clustering, data
from clusterability.analysis.correlations.ranks import BOOTSTRAPS
from clusterability.clustering.standardising import BERT
from clusterability.data.files import PACKAGE, read_text
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.sources.corpora import corpus
from clusterability.data.writing import write_file
from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    Table,
    bootstrap_note,
    intervals,
    numbers,
    spread,
    text,
)

STORED = PACKAGE / "experiments/automatic"
_SUBSTITUTE_METRICS = ["VR", "SEP", "WPR", "ncs"]
_VECTOR_METRICS = [*_SUBSTITUTE_METRICS, "SIL", "STAB", "NULL", "AGREE", "CON"]
_SAMPLE = 10  # usages of a lemma that get substitutes, as the paper's threshold assumes
_RHO = Column("rho", "ρ", 2, stars="p_value", dagger="opposite")
_BOOTSTRAP = bootstrap_note(BOOTSTRAPS)


@dataclass(frozen=True)
class Dataset:
    """`usages` are under the corpora's folder, and the files under the package's."""

    name: str
    title: str
    role: str
    usages: tuple[str, ...]
    gold: str
    agreement: str  # the gold standard, beside Umid, that suits its ratings
    manual: str = ""  # the measurements of people's substitutes
    model: str = BERT

    def rated_usages(self) -> pd.DataFrame:
        """The usages of the lemmas that have gold standards."""
        usages = pd.concat(map(data.read_usages, map(corpus, self.usages)))
        rated = data.read_gold(PACKAGE / self.gold)["lemma"]
        return usages[
            usages["lemma"].isin(rename_lemmas(usages["lemma"].unique(), rated))
        ]


USIM = Dataset(
    name="usim",
    title="Usim",
    role="used to choose",
    usages=("lexsub/lexsub_test.xml", "lexsub/lexsub_trial.xml"),
    gold="gold/usim.csv",
    agreement="Uiaa",
    manual="stored/measurements.csv",
)
WSSIM = Dataset(
    name="wssim2",
    title="WSsim-2",
    role="used to choose",
    usages=("wssim2/wssim",),
    gold="studies/wssim2/stored/gold-wssim.csv",
    agreement="Uiaa_wssim",
    manual="studies/wssim2/stored/measurements.csv",
)
NORDIACHANGE = Dataset(
    name="nordiachange",
    title="NorDiaChange",
    role="unseen",
    usages=("nordiachange",),
    gold="experiments/automatic/nordiachange-gold.csv",
    agreement="Uiaa_weighted",
    model="google-bert/bert-base-multilingual-cased",
)
DWUG = Dataset(
    name="dwug_en",
    title="DWUG EN",
    role="partly seen",
    usages=("dwug_en",),
    gold="experiments/automatic/dwug_en-gold.csv",
    agreement="Uiaa_weighted",
)


def stored_models() -> Any:
    """For each data set, the model, revision and layer of its stored measurements."""
    return json.loads(read_text(STORED / "models.json"))


def measure_afresh(dataset: Dataset, jobs: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The measurements at each lemma's own k, and the encoder's description."""
    usages = dataset.rated_usages()
    encoder = clustering.Encoder(dataset.model)
    sample = usages.sample(frac=1, random_state=0).groupby("lemma").head(_SAMPLE)
    sets: dict[str, Any] = {
        "BERT": encoder.vectors(usages),
        "MLM": clustering.substitute(sample, dataset.model),
    }
    table = clustering.measure(sets, metrics=_VECTOR_METRICS, jobs=jobs)
    wanted = (table["substitute_set"] == "BERT") | table["metric"].isin(
        _SUBSTITUTE_METRICS
    )
    return table[table["selected"] & wanted], encoder.about


def appendix_tables(*, embed: bool, store: bool, jobs: int) -> list[Table]:
    """`embed` and `store` are as in `benchmark_report`."""
    models = stored_models()
    details = []
    leads = []
    for dataset in (USIM, WSSIM, NORDIACHANGE, DWUG):
        path = STORED / f"{dataset.name}.csv"
        gold_path = PACKAGE / dataset.gold
        if store and gold_path.parent == STORED:
            judgments = data.read_judgments(*map(corpus, dataset.usages))
            data.write_csv(analysis.derive_gold(judgments), gold_path)
        if embed or store:
            table, models[dataset.name] = measure_afresh(dataset, jobs)
        else:
            table = data.read_measurements(path)
        if store:
            data.write_csv(table, path)
            write_file(STORED / "models.json", json.dumps(models, indent=2) + "\n")

        gold = data.read_gold(gold_path).filter(
            regex=f"^(lemma|Umid|Umid_wssim|{dataset.agreement})$"
        )
        if dataset.manual:
            table = pd.concat([table, data.read_measurements(PACKAGE / dataset.manual)])
            lead = analysis.compare(table, gold, "CON_BERT", "SEP_LEXSUB")
            leads.append(lead.assign(data=dataset.title))
        trials = analysis.partial_correlate(table, gold, control=False)
        trials = trials.drop(columns="band").assign(
            data=dataset.title, role=dataset.role
        )
        details.append(_details(dataset, trials, models[dataset.name]))
    every_trial = pd.concat(table.frame for table in details)
    return [_summary(every_trial), _leads(pd.concat(leads)), *details]


def _summary(trials: pd.DataFrame) -> Table:
    frame = trials.query("substitute_set == 'BERT' and metric in ['CON', 'SIL']")
    frame = frame.sort_values("metric", kind="stable")
    printed, columns = spread(
        intervals(frame), ["data", "gold", "n"], "metric", [_RHO, INTERVAL]
    )
    columns = [*text("data", "gold"), *numbers(0, "n"), *columns]
    caption = "Spearman's ρ over all lemmas, for CON and SIL of BERT's vectors."
    notes = [
        "CON was chosen among 26 candidates on Usim and WSsim-2, where its figures are "
        "therefore optimistic. DWUG EN had been seen with related measures, and "
        "NorDiaChange not at all.",
        _BOOTSTRAP,
    ]
    return Table("automatic-summary", caption, frame, columns, printed, notes, stub=2)


def _leads(comparisons: pd.DataFrame) -> Table:
    frame = comparisons.rename(
        columns={"rho_first": "automatic", "rho_second": "manual", "difference": "lead"}
    )
    frame = frame[
        ["gold", "n", "automatic", "manual", "lead", "conf_low", "conf_high", "data"]
    ]
    columns = [
        *text("data", "gold"),
        *numbers(0, "n"),
        *numbers(2, "automatic", "manual", "lead"),
        INTERVAL,
    ]
    caption = "The lead of BERT CON over LEXSUB SEP, on the lemmas that have both."
    notes = ["Each ρ is signed so that the expected direction is positive.", _BOOTSTRAP]
    return Table(
        "automatic-lead", caption, frame, columns, intervals(frame), notes, stub=2
    )


def _details(dataset: Dataset, trials: pd.DataFrame, model: dict[str, Any]) -> Table:
    keys = ["substitute_set", "metric"]
    printed, columns = spread(
        intervals(trials), keys, "gold", [*numbers(0, "n"), _RHO, INTERVAL]
    )
    name = f"automatic-{dataset.name.replace('_', '-')}"
    caption = f"Spearman's ρ over all lemmas of {dataset.title} ({dataset.role})."
    notes = [
        "Model: {model}, revision {revision:.10}, layer {layer}.".format_map(model),
        f"BERT is its vectors, and MLM its substitutes for at most {_SAMPLE} usages "
        "per lemma. The other sets are substitutes that people wrote.",
        _BOOTSTRAP,
    ]
    return Table(name, caption, trials, text(*keys) + columns, printed, notes, stub=2)

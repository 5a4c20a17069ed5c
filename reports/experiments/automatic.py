"""The automatic measures beside the manual ones, on four sets of human judgments."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clusterability.analysis.correlations.correlation import partial_correlate
from clusterability.analysis.correlations.ranks import (
    BOOTSTRAPS,
    Array,
    bootstrap_interval,
    spearman,
)
from clusterability.analysis.frame import align
from clusterability.analysis.gold.agreement import derive_gold
from clusterability.clustering.measurement import Source, measure
from clusterability.clustering.text.encoders.embedding import Encoder
from clusterability.clustering.text.encoders.model import (
    DEFAULT_MODEL,
    MULTILINGUAL_BERT,
)
from clusterability.clustering.text.encoders.substitution import substitute
from clusterability.data.errors import quietly
from clusterability.data.files import PACKAGE, read_text
from clusterability.data.judgments.reader import read_judgments
from clusterability.data.lemmas import rename_lemmas
from clusterability.data.metrics import AUTOMATIC_METRIC, metric_direction
from clusterability.data.readers.gold import gold_directions, read_gold
from clusterability.data.readers.measurements import read_measurements
from clusterability.data.sources.corpora import corpus
from clusterability.data.usages.reader import read_usages
from clusterability.data.writing import write_csv, write_text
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
VECTORS, MASKED = "BERT", "MLM"
CANDIDATES = 26
_METRICS = ["VR", "SEP", "WPR", "ncs", "SIL", "STAB", "NULL", "AGREE", "CON"]
_SAMPLE = 10  # usages per lemma that get substitutes; the paper's graph threshold was set for this many
_DEFAULT, _MANUAL = (VECTORS, AUTOMATIC_METRIC), ("LEXSUB", "SEP")
_RHO = Column("rho", "ρ", 2, stars="p_value", dagger="opposite")


@dataclass(frozen=True)
class Benchmark:
    """`usages` are under the corpora folder, and `gold` and `manual` under the package's."""

    name: str
    title: str
    role: str
    usages: tuple[str, ...]
    gold: str = ""  # else derived from the judgments beside the usages
    manual: str = ""
    model: str = DEFAULT_MODEL

    @property
    def gold_file(self) -> Path:
        return PACKAGE / self.gold if self.gold else STORED / f"{self.name}-gold.csv"

    def rated_usages(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The usages of the lemmas that have gold standards, and those."""
        paths = list(map(corpus, self.usages))
        gold = (
            read_gold(self.gold_file)
            if self.gold
            else derive_gold(read_judgments(*paths))
        )
        usages = pd.concat(map(read_usages, paths))
        usages = usages[
            usages["lemma"].isin(rename_lemmas(usages["lemma"].unique(), gold["lemma"]))
        ]
        return usages, gold


_LEXSUB, _WSSIM = (
    ("lexsub/lexsub_test.xml", "lexsub/lexsub_trial.xml"),
    "studies/wssim2/stored",
)
BENCHMARKS = [
    Benchmark(
        "usim",
        "Usim",
        "used to choose",
        _LEXSUB,
        "gold/usim.csv",
        "stored/measurements.csv",
    ),
    Benchmark(
        "wssim2",
        "WSsim-2",
        "used to choose",
        ("wssim2/wssim",),
        f"{_WSSIM}/gold-wssim.csv",
        f"{_WSSIM}/measurements.csv",
    ),
    Benchmark(
        "nordiachange",
        "NorDiaChange",
        "unseen",
        ("nordiachange",),
        model=MULTILINGUAL_BERT,
    ),
    Benchmark("dwug_en", "DWUG EN", "partly seen", ("dwug_en",)),
]


def stored_models() -> dict[str, Any]:
    """For each benchmark, the model, revision and layer behind its stored measurements."""
    return dict(json.loads(read_text(STORED / "models.json")))


def run_benchmark(
    benchmark: Benchmark, jobs: int = 1
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """The automatic measurements at each lemma's own k, the gold table, and the model's description."""
    usages, gold = benchmark.rated_usages()
    encoder = Encoder(benchmark.model)
    sample = usages.sample(frac=1, random_state=0).groupby("lemma").head(_SAMPLE)
    sets: dict[str, Source] = {
        VECTORS: encoder.vectors(usages),
        MASKED: substitute(sample, benchmark.model),
    }
    table = measure(sets, metrics=_METRICS, jobs=jobs)
    wanted = (table["substitute_set"] == VECTORS) | table["metric"].isin(_METRICS[:4])
    return table[table["selected"] & wanted], gold, encoder.about


def beside_manual(*, embed: bool, store: bool, jobs: int) -> list[Table]:
    """The benchmark's appendix. `embed` and `store` are as in `benchmark_report`."""
    models, trials, leads = stored_models(), [], []
    for benchmark in BENCHMARKS:
        if embed or store:
            table, gold, models[benchmark.name] = run_benchmark(benchmark, jobs)
        else:
            table, gold = (
                read_measurements(STORED / f"{benchmark.name}.csv"),
                read_gold(benchmark.gold_file),
            )
        if store:
            write_csv(table, STORED / f"{benchmark.name}.csv")
            write_text(STORED / "models.json", json.dumps(models, indent=2) + "\n")
            if not benchmark.gold:
                write_csv(gold, benchmark.gold_file)
        with quietly():
            if benchmark.manual:
                table = pd.concat(
                    [table, read_measurements(PACKAGE / benchmark.manual)]
                )
                leads.append(_leads(table, gold).assign(data=benchmark.title))
            # Two gold standards each: the mid-range share, and the agreement that suits the data.
            agreement = "Uiaa_weighted" if "Uiaa_weighted" in gold else gold.columns[2]
            found = partial_correlate(
                table, gold[["lemma", gold.columns[1], agreement]], control=False
            )
        trials.append(
            found.drop(columns="band").assign(data=benchmark.title, role=benchmark.role)
        )
    details = [
        _details(b, found, models[b.name])
        for b, found in zip(BENCHMARKS, trials, strict=True)
    ]
    return [*_summaries(pd.concat(trials), pd.concat(leads)), *details]


def _lead(ours: Array, manual: Array, gold: Array) -> Array:
    return np.asarray(spearman(ours, gold) - spearman(manual, gold))


def _leads(table: pd.DataFrame, gold: pd.DataFrame) -> pd.DataFrame:
    """How much better the default measure does than the manual one, on the lemmas that have both."""
    aligned, rows = align(table, gold), []
    signed = [
        aligned.measures[key]["clust"] * metric_direction(key[1])
        for key in (_DEFAULT, _MANUAL)
    ]
    for name, sign in list(gold_directions(gold).items())[:2]:
        ours, manual, values = (
            pd.concat([*signed, sign * aligned.gold[name]], axis=1)
            .dropna()
            .to_numpy()
            .T
        )
        rhos = [float(spearman(x, values)) for x in (ours, manual)]
        rows.append(
            (
                name,
                len(values),
                *rhos,
                rhos[0] - rhos[1],
                *bootstrap_interval(ours, manual, values, seed=0, statistic=_lead),
            )
        )
    return pd.DataFrame(
        rows,
        columns=["gold", "n", "automatic", "manual", "lead", "conf_low", "conf_high"],
    )


def _summaries(trials: pd.DataFrame, leads: pd.DataFrame) -> Iterator[Table]:
    vectors, default = trials[trials["substitute_set"] == VECTORS], " ".join(_DEFAULT)
    chosen = pd.concat(
        [vectors[vectors["metric"] == name] for name in (AUTOMATIC_METRIC, "SIL")]
    )
    shown, columns = spread(
        intervals(chosen), ["data", "gold", "n"], "metric", [_RHO, INTERVAL]
    )
    columns = [*text("data", "gold"), *numbers(0, "n"), *columns]
    notes = [
        f"{default} was chosen among {CANDIDATES} candidates on Usim and WSsim-2, where its figures "
        "are therefore "
        "optimistic. DWUG EN had been seen with related measures, and NorDiaChange not at all.",
        bootstrap_note(BOOTSTRAPS),
    ]
    caption = "Spearman's ρ over all lemmas: the default automatic measure, and the silhouette."
    yield Table("automatic-summary", caption, chosen, columns, shown, notes, stub=2)
    columns = [
        *text("data", "gold"),
        *numbers(0, "n"),
        *numbers(2, "automatic", "manual", "lead"),
        INTERVAL,
    ]
    caption = (
        f"The lead of {default} over {' '.join(_MANUAL)}, on the lemmas that have both."
    )
    notes = [
        "Each ρ is signed so that the expected direction is positive.",
        bootstrap_note(BOOTSTRAPS),
    ]
    yield Table(
        "automatic-lead", caption, leads, columns, intervals(leads), notes, stub=2
    )


def _details(
    benchmark: Benchmark, trials: pd.DataFrame, model: dict[str, Any]
) -> Table:
    each = [*numbers(0, "n"), _RHO, INTERVAL]
    shown, columns = spread(
        intervals(trials), ["substitute_set", "metric"], "gold", each
    )
    caption = f"Spearman's ρ over all lemmas of {benchmark.title} ({benchmark.role})."
    notes = [
        f"Model: {model['model']}, revision {model['revision'][:10]}, layer {model['layer']}.",
        f"{VECTORS} is its vectors, and {MASKED} its substitutes for at most {_SAMPLE} usages per lemma. The "
        "other sets are substitutes that people wrote.",
        bootstrap_note(BOOTSTRAPS),
    ]
    name = f"automatic-{benchmark.name.replace('_', '-')}"
    return Table(
        name,
        caption,
        trials,
        text("substitute_set", "metric") + columns,
        shown,
        notes,
        stub=2,
    )

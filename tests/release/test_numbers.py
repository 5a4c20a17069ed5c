"""Every number of the shipped studies, against the CSV files that d270047 wrote."""

from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from recorded import assert_same_numbers

from clusterability import reports

NUMBERS = Path(__file__).parent / "numbers"


def released(archive):
    with ZipFile(NUMBERS / f"{archive}.zip") as files:
        return {name: pd.read_csv(files.open(name)) for name in files.namelist()}


@pytest.mark.parametrize(
    "study",
    [
        "paper",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("wssim2", "pooled", "benchmark")
        ),
    ],
)
def test_a_shipped_study(tmp_path, study):
    tables = released(f"tables-{study}")
    reports.tables(study, tmp_path, only=list(tables), formats="csv")
    for name, table in tables.items():
        assert_same_numbers(pd.read_csv(tmp_path / name), table, name)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["benchmark", "discrimination"])
def test_a_shipped_experiment(run, tmp_path, command):
    run(command, "-o", tmp_path)
    for name, table in released(command).items():
        assert_same_numbers(pd.read_csv(tmp_path / name), table, name)

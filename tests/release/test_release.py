"""What worked with a release keeps working. Release 14711ec wrote interface.json and the folder `files`."""

import json
from pathlib import Path

import interface
import pandas as pd
import pytest

from clusterability import data, reports

HERE = Path(__file__).parent
FILES = HERE / "files"
RELEASED = json.loads((HERE / "interface.json").read_text())
POSITIONAL = ("POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL")


def test_every_name_takes_the_parameters_that_it_took():
    current = interface.names()
    assert set(RELEASED["names"]) <= set(current)
    for name, released in RELEASED["names"].items():
        now = {parameter: (kind, default) for parameter, kind, default in current[name]}
        positions = [parameter for parameter, kind, _ in released if kind in POSITIONAL]
        assert list(now)[: len(positions)] == positions, name
        for parameter, kind, default in released:
            kind_now, default_now = now.pop(parameter)
            assert kind_now == kind and default in (None, default_now), (name, parameter)
        required = [new for new, (kind, default) in now.items() if default is None and "VAR" not in kind]
        assert required == [], name


def test_every_command_takes_the_arguments_and_flags_that_it_took():
    current = interface.commands()
    for name, released in RELEASED["commands"].items():
        now = current[name]
        for old, new in zip(released["arguments"], now["arguments"], strict=True):
            assert new["values"] in (old["values"], -1) and new["required"] <= old["required"], name
        for flag, old in released["flags"].items():
            new = now["flags"].pop(flag)
            assert new["values"] == old["values"], (name, flag)
            assert new["repeats"] >= old["repeats"] and new["required"] <= old["required"], (name, flag)
        assert [flag for flag, new in now["flags"].items() if new["required"]] == [], name


@pytest.mark.parametrize("suffix", ["npz", "parquet", "csv", "tsv"])
def test_vectors_open_whole(suffix):
    assert data.read_vectors(FILES / f"vectors.{suffix}").values.tolist() == [
        ["=odd.n", "1", 0.5, -1],
        ["=odd.n", "2", 0.25, 3],
        ["=odd.n", "3", 2, 1.5],
        ["ash.n", "1", 0, 1],
        ["ash.n", "2", 1, 0],
        ["ash.n", "3", 5, 4],
    ]


@pytest.mark.parametrize(
    ("name", "read"), [("measurements.csv", data.read_measurements), ("gold.csv", data.read_gold)]
)
def test_tables_open_whole(tmp_path, name, read):
    written = (FILES / name).read_text().splitlines()
    data.write_csv(read(FILES / name)[written[0].split(",")], tmp_path / name)
    assert (tmp_path / name).read_text().splitlines() == written


def test_a_study_with_every_key_gives_the_numbers_that_it_gave(tmp_path):
    folder = reports.tables(
        FILES, tmp_path, only=[path.stem for path in (FILES / "results").iterdir()], formats="csv"
    )
    for path in (FILES / "results").iterdir():
        released = pd.read_csv(path)
        pd.testing.assert_frame_equal(pd.read_csv(folder / path.name)[released.columns], released, rtol=1e-9)

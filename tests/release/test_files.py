"""What a release wrote opens whole: `format1` by 14711ec, and `format2` by d270047."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from recorded import assert_same_numbers

from clusterability import analysis, data, reports

FORMAT1 = Path(__file__).parent / "format1"
FORMAT2 = Path(__file__).parent / "format2"


@pytest.mark.parametrize("suffix", ["npz", "parquet", "csv", "tsv"])
def test_vectors_of_format_1(suffix):
    assert data.read_vectors(FORMAT1 / f"vectors.{suffix}").values.tolist() == [
        ["=odd.n", "1", 0.5, -1],
        ["=odd.n", "2", 0.25, 3],
        ["=odd.n", "3", 2, 1.5],
        ["ash.n", "1", 0, 1],
        ["ash.n", "2", 1, 0],
        ["ash.n", "3", 5, 4],
    ]


@pytest.mark.parametrize("suffix", ["npz", "parquet", "csv"])
def test_vectors_of_format_2(suffix):
    written = pd.read_csv(FORMAT2 / "vectors.csv")
    vectors = data.read_vectors(FORMAT2 / f"vectors.{suffix}")
    assert vectors["lemma"].tolist() == written["lemma"].str.removeprefix("'").tolist()
    np.testing.assert_allclose(vectors.iloc[:, 2:], written.iloc[:, 2:], atol=1e-6)
    if suffix != "csv":
        about = data.open_vectors(FORMAT2 / f"vectors.{suffix}").about
        assert about == {"model": "made-up", "layers": [9, 10]}


@pytest.mark.parametrize("folder", [FORMAT1, FORMAT2], ids=["format1", "format2"])
@pytest.mark.parametrize("name", ["measurements.csv", "gold.csv"])
def test_tables(tmp_path, folder, name):
    written = (folder / name).read_text().splitlines()
    columns = written[0].split(",")
    if name == "gold.csv":
        table = data.read_gold(folder / name, used=columns)
    else:
        table = data.read_measurements(folder / name)
    data.write_csv(table[columns], tmp_path / name)
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / name), pd.read_csv(folder / name), check_dtype=False
    )


@pytest.mark.parametrize("folder", [FORMAT1, FORMAT2], ids=["format1", "format2"])
def test_a_study_with_every_key_gives_the_numbers_that_it_gave(tmp_path, folder):
    """The results replace the release's own, which its list of files must permit."""
    if (folder / "results/.written").exists():
        shutil.copytree(folder / "results", tmp_path, dirs_exist_ok=True)
    recorded = sorted(folder.glob("results/*.csv"))
    reports.tables(
        folder, tmp_path, only=[path.stem for path in recorded], formats="csv"
    )
    for path in recorded:
        assert_same_numbers(
            pd.read_csv(tmp_path / path.name), pd.read_csv(path), path.name
        )


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_pilot_sheet_is_read_once_it_is_filled_in(tmp_path, suffix):
    sheet = pd.read_csv(FORMAT2 / "pilot.csv")
    sheet["judgment"] = np.arange(len(sheet)) % 4 + 1
    filled = tmp_path / f"pilot.{suffix}"
    if suffix == "csv":
        sheet.to_csv(filled, index=False)
    else:
        workbook = openpyxl.load_workbook(FORMAT2 / "pilot.xlsx")
        for row, judgment in enumerate(sheet["judgment"], 2):
            workbook["Pairs"].cell(row, 4, judgment)
        workbook.save(filled)
    gold = analysis.derive_gold(data.read_judgments(filled))
    mid_range = sheet["judgment"].isin([2, 3]).groupby(sheet["lemma"]).mean()
    assert gold.set_index("lemma")["Umid"].to_dict() == pytest.approx(
        mid_range.to_dict()
    )

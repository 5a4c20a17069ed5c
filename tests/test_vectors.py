import numpy as np
import pandas as pd
import pytest

from clusterability import data
from clusterability.data import ClusterabilityError

ROWS = np.random.default_rng(0).normal(size=(4, 3))
IDS = {"lemma": ["a", "a", "b", "b"], "instance": ["1", "2", "1", "2"]}
FRAME = pd.DataFrame(IDS).join(pd.DataFrame(ROWS).add_prefix("v"))


@pytest.mark.parametrize("suffix", [".npz", ".parquet", ".csv", ".tsv"])
def test_round_trip(tmp_path, suffix):
    data.write_vectors(FRAME.iloc[::-1], path := tmp_path / f"v{suffix}")
    pd.testing.assert_frame_equal(data.read_vectors(path), FRAME, check_exact=True)


def test_a_row_of_means_is_no_usage(write):
    with pytest.raises(ClusterabilityError, match=r"line 4.*'Mean'.*sum up"):
        data.read_vectors(
            write("v.csv", "lemma,instance,x,y\na,1,0,2\na,2,2,4\na,Mean,1,3\n")
        )


def test_users_own_layouts(tmp_path):
    np.savez(tmp_path / "per-lemma.npz", b=ROWS[2:], a=ROWS[:2])
    np.savez_compressed(
        tmp_path / "one.npz",
        lemmas=IDS["lemma"],
        instances=[1, 2, 1, 2],
        X=np.asfortranarray(ROWS),
        label=[1, 1, 2, 2],
    )
    pd.DataFrame({"embedding": list(ROWS), **IDS}).to_parquet(
        tmp_path / "lists.parquet"
    )
    FRAME[["v0", "instance", "v1", "lemma", "v2"]].to_csv(tmp_path / "any-order.csv")
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(data.read_vectors(path), FRAME, obj=path.name)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": ROWS * 1e160}, "overflow"),
        ({"a": ROWS, "b": ROWS[:, :2]}, "mixed sizes"),
        ({"a": ROWS * [[1], [np.nan], [1], [1]]}, "a 2 has NaN"),
        (
            {**IDS, "vectors": np.array([[1], [1, 2], [1], [1]], dtype=object)},
            "pickles",
        ),
        ({**IDS, "instance": [1, 1, 1, 2], "vectors": ROWS}, "two vectors"),
    ],
)
def test_bad_vectors(tmp_path, arrays, message):
    np.savez(path := tmp_path / "v.npz", **arrays)
    with pytest.raises(ClusterabilityError, match=message):
        data.read_vectors(path)


def test_an_odd_column_is_reported_and_text_beside_lists_is_not_used(tmp_path):
    FRAME.assign(year=1990).to_csv(tmp_path / "v.csv")
    with pytest.warns(data.ClusterabilityWarning, match="year describes"):
        data.read_vectors(tmp_path / "v.csv")
    pd.DataFrame({"v": list(ROWS), "sentence": "text", **IDS}).to_parquet(
        tmp_path / "v.parquet"
    )
    pd.testing.assert_frame_equal(data.read_vectors(tmp_path / "v.parquet"), FRAME)

"""Comparing a table with the one that a release wrote."""

import pandas as pd


def assert_same_numbers(now, released, name):
    """Every column of the release is there and equal, except that a `note` may be reworded."""
    columns = released.columns.drop("note", errors="ignore")
    pd.testing.assert_frame_equal(
        now[columns],
        released[columns],
        rtol=1e-9,
        atol=1e-9,
        check_dtype=False,
        obj=name,
    )

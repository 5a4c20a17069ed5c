"""Comparing a table with the one that a release wrote."""

import pandas as pd


def assert_same_numbers(now, released, name):
    """Every number of the release is there and equal, but as the changelog says."""
    columns = released.columns.drop(["note", "rho[Umid_shrunk]"], errors="ignore")
    if "gold" in released:
        # A shrunk column is no longer a gold standard.
        released = released[released["gold"] != "Umid_shrunk"].reset_index(drop=True)
    if "p_t" in now:
        # Up to nine lemmas p is exact, with no interval. The t test's p is now `p_t`.
        few = now["n"] <= 9
        released = released.copy()
        released.loc[few, ["conf_low", "conf_high"]] = float("nan")
        pd.testing.assert_series_equal(
            now["p_value"][~few], now["p_t"][~few], check_names=False
        )
        now = now.assign(p_value=now["p_t"])
        if "p_method" in now:
            columns = columns.drop("p_holm")
    if name.startswith(("table07", "sensitivity")):
        # The t test's successes are still those of replication-table7.
        assert (now["successes"] <= released["successes"]).all()
        columns = columns.drop("successes")
    pd.testing.assert_frame_equal(
        now[columns],
        released[columns],
        rtol=1e-9,
        atol=1e-9,
        check_dtype=False,
        obj=name,
    )

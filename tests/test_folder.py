"""The folder that `tables` writes: whose files it replaces, and what they are called."""

from pathlib import Path

import pandas as pd
import pytest

from clusterability import reports
from clusterability.data import ClusterabilityError
from clusterability.reports.render.document import write_report
from clusterability.reports.render.table import Column, Table, slug, slugs


def write_tables(folder, *, force=False, partial=False, **values):
    tables = [
        Table(name, "", pd.DataFrame({"x": [x]}), [Column("x", "x", 1)])
        for name, x in values.items()
    ]
    write_report("", "", {"s": tables}, folder, force=force, partial=partial)


def contents(folder):
    return {path.name: path.is_dir() or path.read_bytes() for path in folder.iterdir()}


def stems(folder):
    return {path.stem for path in folder.glob("[!.]*")} - {"report", "numbers"}


def test_a_run_clears_its_own_files_and_leftovers_and_no_others(tmp_path, write):
    write("mine.tex", "kept")
    write_tables(tmp_path, old=1, edited=1)
    write("edited.md", "with my changes")
    write(".part-of-a-killed-run/new-0", "")
    write_tables(tmp_path, new=1)
    assert stems(tmp_path) == {"mine", "edited", "new"} and not list(
        tmp_path.glob(".part-*")
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [("b.csv", "did not write: b.csv"), ("a.tex", "edited since it wrote them: a.tex")],
)
def test_a_users_file_is_replaced_only_by_force(tmp_path, write, name, message):
    write_tables(tmp_path, a=1)
    write(name, "mine")
    before = contents(tmp_path)
    with pytest.raises(ClusterabilityError, match=f"{message}.*--force"):
        write_tables(tmp_path, a=2, b=2)
    assert contents(tmp_path) == before
    write_tables(tmp_path, a=2, b=2, force=True)
    assert "2" in (tmp_path / name).read_text()


def test_force_never_writes_through_a_link_or_over_a_folder(tmp_path, write):
    write("out/a.md/thesis.tex", "mine")
    with pytest.raises(ClusterabilityError, match=r"a folder stands in place of a\.md"):
        write_tables(tmp_path / "out", a=1, force=True)
    (tmp_path / "out/b.csv").symlink_to(write("data.csv", "mine"))
    write_tables(tmp_path / "out", b=1, force=True)
    assert (
        (tmp_path / "data.csv").read_text()
        == (tmp_path / "out/a.md/thesis.tex").read_text()
        == "mine"
    )


def test_line_ends_that_git_changed_are_no_edit(tmp_path):
    write_tables(tmp_path, a=1)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    write_tables(tmp_path, a=2)
    assert (tmp_path / "a.csv").read_bytes() == b"x\n2\n"


def test_the_first_releases_list_of_files_is_honoured_but_only_within_the_folder(
    tmp_path, write
):
    for name in ("out/a.tex", "out/gone.tex", "outside.tex"):
        write(name, "earlier")
    write("out/.written", "a.tex\ngone.tex\n../outside.tex\n")
    write_tables(tmp_path / "out", a=1)
    assert stems(tmp_path / "out") == {"a"} and (tmp_path / "outside.tex").exists()


def test_a_partial_run_keeps_the_other_files_and_still_owns_them(tmp_path):
    write_tables(tmp_path, a=1, b=1)
    before = contents(tmp_path)
    write_tables(tmp_path, a=2, partial=True)
    changed = {
        name for name, content in contents(tmp_path).items() if content != before[name]
    }
    assert changed == {"a.tex", "a.md", "a.csv", ".written"}
    write_tables(tmp_path, a=2)
    assert stems(tmp_path) == {"a"}


def test_a_table_that_fails_leaves_the_folder_as_it_was(tmp_path):
    write_tables(tmp_path, old=1)
    before = contents(tmp_path)
    with pytest.raises(TypeError):
        write_tables(tmp_path, old=2, bad=object())
    assert contents(tmp_path) == before


@pytest.mark.parametrize("fault", [PermissionError(13, "In use"), KeyboardInterrupt()])
def test_a_failure_at_any_move_leaves_the_folder_as_it_was(
    tmp_path, monkeypatch, fault
):
    write_tables(tmp_path, old=1, kept=1)
    before, rename = contents(tmp_path), Path.rename

    def failing(path, target):
        if next(moves) == 0:
            raise fault
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing)
    # Ten files are moved aside, and ten are moved in.
    for folder, last in [
        *((tmp_path, last) for last in range(20)),
        (tmp_path / "new/tables", 3),
    ]:
        moves = iter(range(last, -1, -1))
        with pytest.raises((ClusterabilityError, KeyboardInterrupt)):
            write_tables(folder, kept=2, new=2)
        assert contents(tmp_path) == before


def test_the_command_refuses_and_takes_force(run, write):
    mine = write("out/table06-directions.tex", "mine")
    assert (
        "table06-directions.tex"
        in run("tables", "-o", "out", "--only", "table06*", status=2).err
    )
    assert contents(mine.parent) == {mine.name: b"mine"}
    run("tables", "-o", "out", "--only", "table06*", "--force")
    assert r"\toprule" in mine.read_text()


NAMES = [
    "Clarity (round 2)",
    "Güte",
    "понятность",
    "ясность",
    "可分性",
    "可分性 2",
    "α",
    "w" * 300,
    "w" * 301,
]


def test_a_file_name_depends_on_its_own_gold_standard_alone(sep, usim):
    def regressions(names):
        gold = usim[["lemma"]].assign(**dict.fromkeys(names, usim.Uiaa))
        study = reports.Study(
            measurements=sep, gold=gold, formulas=["gold ~ clust"], replication=False
        )
        return [name for name in study.names if name.startswith("regression-")]

    together = regressions(NAMES[1:5])
    assert together[0] == "regression-Gute" and len(set(together)) == 4
    assert regressions([NAMES[4], NAMES[3]]) == [together[3], together[2]]


def test_file_names_are_short_ascii_and_differ():
    names = list(slugs(NAMES).values())
    assert names[0] == "Clarity-round-2" and len(
        {name.lower() for name in names}
    ) == len(NAMES)
    assert all(name.isascii() and len(name) < 80 for name in names)
    assert slug("ясный") == slug("ясныи\u0306")


def test_names_that_would_share_a_file_are_refused():
    with pytest.raises(ClusterabilityError, match="'IAA 2' and 'iaa_2' would share"):
        slugs(["IAA 2", "iaa_2"])

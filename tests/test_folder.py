"""The folders that `tables` and `store` write: whose files go, and their names."""

import json
import multiprocessing
import os
import shutil
import signal
import threading
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

from clusterability import data, reports
from clusterability.data import (
    ClusterabilityError,
    ClusterabilityWarning,
    output_folder,
)
from clusterability.reports.render.document import write_report
from clusterability.reports.render.table import Column, Table, slug, slugs

FORMAT2 = Path(__file__).parent / "release/format2"


def write_tables(folder, *, gold=0, settings="s", **values):
    """A table of one number for each keyword that is no option of `write_report`."""
    options = {
        key: values.pop(key) for key in ("force", "partial", "formats") if key in values
    }
    tables = [
        Table(name, "", pd.DataFrame({"x": [x]}), [Column("x", "x", 1)], stub=0)
        for name, x in values.items()
    ]
    sources = {"data": [pd.DataFrame({"gold": [gold]})], "settings": settings}
    write_report("", "", {"s": tables}, folder, **sources, **options)


def contents(folder):
    return {path.name: path.is_dir() or path.read_bytes() for path in folder.iterdir()}


def stems(folder):
    return {path.stem for path in folder.glob("[!.]*")} - {"report", "numbers"}


def test_a_run_names_what_it_removes_and_what_it_must_leave(tmp_path, write, caplog):
    caplog.set_level("INFO", "clusterability")
    write("mine.tex", "kept")
    write(".part-of-my-thesis/one.tex", "kept")
    write_tables(tmp_path, old=1, edited=1)
    write("edited.md", "with my changes")
    for gold in (1, 2):
        with pytest.warns(ClusterabilityWarning, match=r"edited\.md may have old"):
            write_tables(tmp_path, new=1, gold=gold)
    assert stems(tmp_path) == {"mine", "edited", "new"}
    assert [path.name for path in tmp_path.glob(".part-*")] == [".part-of-my-thesis"]
    assert "removed 5 files" in caplog.text and "old.csv, old.md" in caplog.text


@pytest.mark.parametrize(
    ("name", "message"),
    [("b.csv", "did not write: b.csv"), ("a.tex", "edited since it wrote them: a.tex")],
)
def test_a_users_file_is_refused_or_by_force_kept(tmp_path, write, name, message):
    write_tables(tmp_path, a=1)
    write(name, "mine")
    before = contents(tmp_path)
    with pytest.raises(ClusterabilityError, match=f"{message}.*--force"):
        write_tables(tmp_path, a=2, b=2)
    assert contents(tmp_path) == before
    with pytest.warns(ClusterabilityWarning, match=f"kept {name}"):
        write_tables(tmp_path, a=2, b=2, force=True)
    assert "2" in (tmp_path / name).read_text()
    assert (tmp_path / f"{name}.~1~").read_text() == "mine"


def test_force_never_writes_through_a_link_or_over_a_folder(tmp_path, write):
    thesis = write("out/a.md/thesis.tex", "mine")
    with pytest.raises(ClusterabilityError, match=r"a folder stands in place of a\.md"):
        write_tables(tmp_path / "out", a=1, force=True)
    (tmp_path / "out/b.csv").symlink_to(write("data.csv", "mine"))
    (tmp_path / "out/b.md").symlink_to(tmp_path / "nowhere")
    write_tables(tmp_path / "out", b=1, force=True)
    assert (tmp_path / "data.csv").read_text() == thesis.read_text() == "mine"
    assert (tmp_path / "out/b.md.~1~").is_symlink()


def test_links_to_our_files_and_their_modes_survive(tmp_path):
    folder = tmp_path / "out"
    write_tables(folder, a=1)
    (folder / "a.csv").rename(tmp_path / "soft.csv")
    (folder / "a.csv").symlink_to("../soft.csv")
    (tmp_path / "hard.md").hardlink_to(folder / "a.md")
    (folder / "a.tex").chmod(0o600)
    write_tables(folder, a=2, gold=1)
    assert (folder / "a.csv").is_symlink()
    assert (tmp_path / "soft.csv").read_text() == "x\n2\n"
    assert "2.0" in (tmp_path / "hard.md").read_text()
    assert (folder / "a.tex").stat().st_mode & 0o777 == 0o600


def test_line_ends_that_git_changed_are_no_edit(tmp_path):
    write_tables(tmp_path, a=1)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    write_tables(tmp_path, a=2)
    assert (tmp_path / "a.csv").read_bytes() == b"x\n2\n"


def test_the_first_releases_files_are_kept_as_it_wrote_no_checksums(tmp_path, write):
    for name in ("out/a.tex", "out/gone.tex", "outside.tex"):
        write(name, "earlier")
    write("out/.written", "a.tex\ngone.tex\n../outside.tex\n")
    write_tables(tmp_path / "out", a=1)
    earlier = [
        name for name, text in contents(tmp_path / "out").items() if text == b"earlier"
    ]
    assert sorted(earlier) == ["a.tex.~1~", "gone.tex.~1~"]
    assert (tmp_path / "outside.tex").exists()


def test_the_second_releases_files_are_ours(tmp_path):
    shutil.copytree(FORMAT2 / "results", tmp_path, dirs_exist_ok=True)
    write_tables(tmp_path, a=1, partial=True)
    assert "gold-quality" in stems(tmp_path)
    write_tables(tmp_path, a=1)
    assert stems(tmp_path) == {"a"}


@pytest.mark.filterwarnings("error")
def test_other_files_stay_while_the_data_and_settings_do(tmp_path):
    write_tables(tmp_path, a=1, b=1)
    before = contents(tmp_path)
    write_tables(tmp_path, a=1, partial=True)
    assert contents(tmp_path) == before
    write_tables(tmp_path, a=1, b=1, formats="typ")
    assert set(contents(tmp_path)) == {*before, "a.typ", "b.typ", "report.typ"}
    write_tables(tmp_path, a=2, b=2, formats="csv", gold=1)
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"a.csv", "b.csv"}


def test_a_partial_run_with_other_settings_leaves_no_summary(tmp_path):
    write_tables(tmp_path, a=1, b=1)
    with pytest.warns(ClusterabilityWarning, match=r"b\.tex may come from other"):
        write_tables(tmp_path, a=2, partial=True, settings="other")
    assert {path.stem for path in tmp_path.glob("[!.]*")} == {"a", "b"}
    write_tables(tmp_path, a=2, settings="other")
    assert stems(tmp_path) == {"a"}


def test_a_change_that_only_a_table_shows_leaves_no_summary_either(tmp_path):
    write_tables(tmp_path, a=1, b=1)
    write_tables(tmp_path, a=2, partial=True)
    assert {path.stem for path in tmp_path.glob("[!.]*")} == {"a", "b"}


def test_a_partial_run_with_other_data_leaves_no_old_number(tmp_path):
    write_tables(tmp_path, a=1, b=1)
    write_tables(tmp_path, a=2, partial=True, gold=1)
    assert {path.stem for path in tmp_path.glob("[!.]*")} == {"a"}


def test_a_table_that_fails_leaves_the_folder_as_it_was(tmp_path):
    write_tables(tmp_path, old=1)
    before = contents(tmp_path)
    with pytest.raises(TypeError):
        write_tables(tmp_path, old=2, bad=object())
    assert contents(tmp_path) == before


def after_move(monkeypatch, number, action):
    """Call `action` once so many files have been moved."""
    moves = count(1)
    rename = os.rename

    def move(path, target):
        rename(path, target)
        if next(moves) == number:
            action()

    monkeypatch.setattr(Path, "rename", move)


def in_use():
    raise PermissionError(13, "In use")


@pytest.mark.parametrize("fault", [in_use, lambda: signal.raise_signal(signal.SIGTERM)])
def test_a_failure_or_sigterm_at_any_move_is_undone(tmp_path, monkeypatch, fault):
    write_tables(tmp_path, old=1, kept=1)
    before = contents(tmp_path)
    for number in range(1, 19):  # nine files leave, and nine arrive
        after_move(monkeypatch, number, fault)
        with pytest.raises((ClusterabilityError, KeyboardInterrupt)):
            write_tables(tmp_path, kept=2, new=2, gold=1)
        assert contents(tmp_path) == before


def killed(monkeypatch, number, work):
    """Do the work in a process that is killed after so many moves."""

    def doomed():
        after_move(monkeypatch, number, lambda: signal.raise_signal(signal.SIGKILL))
        work()

    process = multiprocessing.get_context("fork").Process(target=doomed)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize("number", [1, 5, 9, 10, 14, 18])
def test_a_kill_leaves_no_mixture_and_the_next_run_heals_it(
    tmp_path, monkeypatch, number
):
    def numbers():
        texts = [path.read_text() for path in tmp_path.glob("[!.]*")]
        return {x for x in (11, 22, 33) for text in texts if f"{x}.0" in text}

    write_tables(tmp_path, a=11, b=11)
    killed(monkeypatch, number, lambda: write_tables(tmp_path, a=22, c=22, gold=1))
    assert numbers() != {11, 22}
    write_tables(tmp_path, a=33, gold=2)
    assert numbers() == {33} and stems(tmp_path) == {"a"}
    assert not list(tmp_path.glob(".part-*"))


def test_a_second_run_waits_for_the_first(tmp_path, monkeypatch):
    write_tables(tmp_path, a=1, b=1)
    second = threading.Thread(target=lambda: write_tables(tmp_path, a=3, c=3, gold=2))

    def let_it_try():
        second.start()
        second.join(0.2)

    after_move(monkeypatch, 5, let_it_try)
    write_tables(tmp_path, a=2, b=2, gold=1)
    second.join()
    assert stems(tmp_path) == {"a", "c"} and "3" in (tmp_path / "a.csv").read_text()


def test_a_run_that_never_ends_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(output_folder, "_SECONDS_FOR_LOCK", 0.1)
    with (
        FileLock(tmp_path / ".lock-clusterability"),
        pytest.raises(ClusterabilityError, match="another run is writing"),
    ):
        write_tables(tmp_path, a=1)
    write_tables(tmp_path, a=1)
    assert stems(tmp_path) == {"a"}


def test_the_command_refuses_and_takes_force(run, write):
    mine = write("out/table06-directions.tex", "mine")
    command = ["tables", "-o", "out", "--only", "table06*"]
    assert mine.name in run(*command, status=2).err
    assert contents(mine.parent) == {mine.name: b"mine"}
    run(*command, "--force")
    assert r"\toprule" in mine.read_text()


@pytest.fixture
def study(write, tmp_path, monkeypatch):
    """A study whose one set is in the corpora."""
    write("corpora/s.csv", (data.PACKAGE / "examples/post-lexsub.csv").read_bytes())
    write("s/gold/g.csv", "lemma,Umid\npost.n,0.2\n")
    monkeypatch.setenv("CLUSTERABILITY_CORPORA", str(tmp_path / "corpora"))
    return write("s/study.toml", 'sets = { S = "corpora:s.csv" }\nmetrics = "SEP"\n')


def stored_k(study, **keys):
    """The number of clusters, as read without the corpora."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLUSTERABILITY_CORPORA", str(study.parent / "none"))
        return reports.Study(study, **keys).measurements.query("selected").k.item()


def with_threshold(study, threshold):
    text = study.read_text().partition("threshold")[0]
    study.write_text(f"{text}threshold = {threshold}\n")


def test_store_refuses_a_users_files(run, study, write):
    mine = [
        write(f"s/stored/{name}", "{}") for name in ("settings.json", "substitutes.csv")
    ]
    refusal = run("store", study, status=2).err
    assert all(path.name in refusal and path.read_text() == "{}" for path in mine)
    study.write_text(study.read_text() + 'stored = "other"\n')
    run("store", study)
    assert stored_k(study) == 4


def test_store_replaces_its_own_files_and_keeps_those_it_cannot_check(run, study):
    folder = study.parent / "stored"
    run("store", study)
    with_threshold(study, 1)
    assert "Warning" not in run("store", study).err and not list(folder.glob("*~"))
    # As the releases wrote it.
    settings = json.loads((folder / "settings.json").read_text())
    del settings["checksums"]
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / ".stored").unlink()
    before = (folder / "measurements.csv").read_bytes()
    with_threshold(study, 7)
    assert "kept measurements.csv" in run("store", study).err
    assert (folder / "measurements.csv.~1~").read_bytes() == before
    assert stored_k(study) == 4


@pytest.mark.parametrize("number", [1, 4, 5])
def test_a_killed_store_is_refused_until_it_is_run_again(
    run, study, monkeypatch, number
):
    run("store", study)
    with_threshold(study, 1)
    killed(monkeypatch, number, lambda: run("store", study))
    with pytest.raises(ClusterabilityError, match="`clusterability fetch`"):
        stored_k(study, threshold=7)
    with_threshold(study, 7)
    run("store", study)
    assert stored_k(study) == 4


def test_a_stored_table_of_another_run_is_refused(run, study):
    table = study.parent / "stored/measurements.csv"
    run("store", study)
    table.write_text(table.read_text().replace("post.n", "bank.n"))
    with pytest.raises(ClusterabilityError, match=r"another run.*Delete it"):
        stored_k(study)
    table.unlink()
    run("store", study)
    assert stored_k(study) == 4


def test_store_leaves_the_installed_package_alone(run, study, monkeypatch):
    # The study stands in for a shipped one.
    monkeypatch.setattr("clusterability.data.writing.__file__", str(study))
    assert "installed package" in run("store", study, status=2).err
    assert not (study.parent / "stored").exists()
    monkeypatch.setenv("CLUSTERABILITY_REFRESH", "1")
    run("store", study)
    assert len(contents(study.parent / "stored")) == 3 and stored_k(study) == 4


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

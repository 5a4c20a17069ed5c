"""For all commands: inputs are kept, `-o` is written, and the options agree."""

import io
import os
import shutil
import sys
from pathlib import Path

import pytest
import typer.main

from clusterability.cli.app import application

LAYOUTS = Path(__file__).parent / "layouts"
RATINGS = Path(__file__).parent / "judgments/lists-of-ratings.tsv"
COMMANDS = typer.main.get_command(application()).commands


@pytest.mark.parametrize(
    "output",
    [
        "round=2/r.csv",
        "./round=2/../round=2/r.csv",
        "~/round=2/r.csv",
        "missing/../round=2/r.csv",
        "link.csv",
        "hard.csv",
    ],
)
@pytest.mark.parametrize("source", ["round=2/r.csv", "round=2"])
def test_an_input_is_never_the_output(
    run, write, tmp_path, monkeypatch, source, output
):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = write("round=2/r.csv", RATINGS.read_bytes())
    (tmp_path / "link.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    assert (
        "also reads" in run("gold", source, "--scale", 1, 4, "-o", output, status=2).err
    )
    assert path.read_bytes() == RATINGS.read_bytes()


def test_a_data_sets_other_tables_are_inputs_too(run, tmp_path):
    shutil.copytree(RATINGS.parent / "phitag-usage-pairs", tmp_path / "set")
    before = (
        (tmp_path / "set/crane.n/uses.tsv")
        .rename(tmp_path / "set/crane.n/uses.csv")
        .read_bytes()
    )
    assert (
        "also reads"
        in run(
            "gold", "set/crane.n/judgments.tsv", "-o", "set/crane.n/uses.csv", status=2
        ).err
    )
    assert (tmp_path / "set/crane.n/uses.csv").read_bytes() == before


@pytest.mark.parametrize("state", ["cut short", "closed", "absent"])
def test_the_output_is_written_without_standard_output(
    run, tmp_path, monkeypatch, state
):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe, monkeypatch.context() as patch:  # noqa: PTH123
        if state == "closed":
            pipe.close()
        patch.setattr(sys, "stdout", None if state == "absent" else pipe)
        run(
            "discriminate",
            LAYOUTS / "spans.csv",
            "--method",
            "PB1",
            "--min-g2",
            0,
            "-o",
            "out.csv",
        )
    assert (tmp_path / "out.csv").read_text().count("\n") == 1 + 12


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_reported(run, monkeypatch):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert (
            "cannot be written" in run("gold", RATINGS, "--scale", 1, 4, status=2).err
        )


def test_a_stream_with_no_encoding_is_printed_to(run, monkeypatch):
    stream = io.StringIO()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        run("gold", RATINGS, "--scale", 1, 4)
    assert stream.getvalue() == run("gold", RATINGS, "--scale", 1, 4).out != ""


def test_output_redirected_on_windows_keeps_its_signs_and_letters(
    run, write, monkeypatch
):
    text = ""
    for pair in range(1, 17):
        text += f"замок,0,{pair},A,{1 + pair % 4}\nзамок,0,{pair},B,{4 - pair % 4}\n"
    path = write("r.csv", f"lemma,instance1,instance2,annotator,judgment\n{text}")
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        run("gold", path, "--scale", 1, 4)
    printed = stream.buffer.getvalue().decode()
    assert "-1.000" in printed and "замок" in printed and "\\u" not in printed


def test_every_command_that_reads_files_takes_columns():
    options = {
        name: {option.name for option in command.params}
        for name, command in COMMANDS.items()
    }
    readers = [name for name in options if "encoding" in options[name]]
    assert (
        len(readers) > 10
        and [name for name in readers if "column" not in options[name]] == []
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_help_names_no_type_for_a_flag(run, name):
    printed = run(name, "--help").out
    assert name in printed and "<bool" not in printed and "BOOL" not in printed

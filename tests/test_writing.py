"""The one writer: nothing of the user's is lost, whichever function writes."""

import ast
import csv
import errno
import subprocess
import sys
import warnings
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from clusterability import analysis, data, reports
from clusterability.data import ClusterabilityError, ClusterabilityWarning
from clusterability.reports.render.drawing import canvas

ROOT = Path(__file__).parent.parent
EXAMPLES = data.PACKAGE / "examples"
GOLD = ["gold", ROOT / "tests/judgments/lists-of-ratings.tsv", "--scale", 1, 4]


def frame(x):
    return pd.DataFrame({"lemma": "a.n", "instance": ["1", "2"], "x": x, "y": 0.5})


def draw(x, path):
    figure, (axes,) = canvas(0.5 + x / 10)
    axes.set_axis_off()
    figure.savefig(path)


WRITERS = {
    "frame.csv": lambda x, path: data.write_csv(frame(x), path),
    "vectors.npz": lambda x, path: data.write_vectors(frame(x + 0.5), path),
    "table.docx": lambda x, path: reports.as_table(frame(x)).save(path),
    "figure.svg": draw,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_users_file_is_kept_and_our_own_is_replaced_in_silence(
    tmp_path, monkeypatch, name
):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / name
    for number, mine in enumerate([b"raw ratings", b"an edited draft"], 1):
        path.write_bytes(mine)
        with pytest.warns(ClusterabilityWarning, match=f"kept as {name}.~{number}~"):
            WRITERS[name](1, f"~/{name}")
        assert (tmp_path / f"{name}.~{number}~").read_bytes() == mine
    first = path.read_bytes()
    with warnings.catch_warnings(action="error", category=ClusterabilityWarning):
        WRITERS[name](2, path)
    assert path.read_bytes() != first and len(list(tmp_path.glob("*~"))) == 2


def test_a_glob_after_o_loses_no_annotator(run, write):
    header = "lemma,instance1,instance2,annotator,judgment\n"
    for name, ratings in {"ann": "124", "bo": "134", "cy": "144"}.items():
        rows = [f"bank.n,0,{pair},{name},{x}\n" for pair, x in enumerate(ratings, 1)]
        write(f"{name}.csv", header + "".join(rows))
    before = Path("ann.csv").read_text()
    notices = run("gold", "--scale", 1, 4, "-o", "ann.csv", "bo.csv", "cy.csv").err
    assert "kept as ann.csv.~1~" in notices
    assert Path("ann.csv.~1~").read_text() == before


def test_what_a_program_saved_is_not_a_commands_to_replace(run):
    data.write_csv(frame(1), "ann.csv")
    assert "kept as" in run(*GOLD, "-o", "ann.csv").err
    assert "kept as" not in run(*GOLD, "--name", "other", "-o", "ann.csv").err


def test_an_empty_or_equal_file_needs_no_copy_even_without_notes(
    run, write, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(write("no folder", "")))
    write("g.csv", "")
    for _ in range(2):
        run(*GOLD, "-o", "g.csv")
    assert "Umid" in Path("g.csv").read_text() and not list(tmp_path.glob("*~"))


def test_links_and_modes_survive(run, write):
    target = write("paper/gold.csv", "old")
    target.chmod(0o600)
    Path("soft.csv").symlink_to("paper/gold.csv")
    run(*GOLD, "-o", "soft.csv")
    assert Path("soft.csv").is_symlink() and "Umid" in target.read_text()
    assert {path.stat().st_mode & 0o777 for path in target.parent.iterdir()} == {0o600}
    Path("hard.csv").hardlink_to(target)
    run(*GOLD, "--name", "other", "-o", "hard.csv")
    assert "other" in target.read_text()


def test_a_protected_file_and_a_folder_are_refused(run, write, monkeypatch):
    # As for any user but root.
    monkeypatch.setattr(
        "os.access", lambda path, mode: Path(path).stat().st_mode >> 6 & mode
    )
    paper = write("paper.tex", "mine")
    paper.chmod(0o444)
    assert "write-protected" in run(*GOLD, "-o", paper, status=2).err
    assert paper.read_text() == "mine"
    paper.chmod(0o644)
    run(*GOLD, "-o", paper)
    assert "Umid" in paper.read_text()
    folder = write("a.csv/b", "").parent
    assert "is a folder" in run(*GOLD, "-o", folder, status=2).err


def test_any_edit_protects_a_pilot_sheet(tmp_path, bank):
    pairs = analysis.draw_pairs(bank, 2)
    path = tmp_path / "pilot.xlsx"
    reports.write_sheet(pairs, path)
    reports.write_sheet(pairs, path, scale=(1, 5))
    book = openpyxl.load_workbook(path)
    book["Instructions"]["A1"] = "Bitte bewerten Sie"
    book.save(path)
    before = path.read_bytes()
    with pytest.raises(ClusterabilityError, match="Name another file"):
        reports.write_sheet(pairs, path)
    assert path.read_bytes() == before


def test_offsets_fit_the_written_sentence(tmp_path):
    contexts = ["- A crane flew.", "The crane.", "=crane", "'@ crane", "A\r\ncrane\rb"]
    starts = [text.index("crane") for text in contexts]
    usages = pd.DataFrame({"context": contexts, "start": starts})
    data.write_csv(usages.assign(end=usages.start + 5), tmp_path / "u.csv")
    with (tmp_path / "u.csv").open() as file:
        rows = list(csv.DictReader(file))
    targets = [row["context"][int(row["start"]) : int(row["end"])] for row in rows]
    assert targets == ["crane"] * 5
    assert usages.start.tolist() == starts


def test_a_full_scratch_folder_is_named(run, monkeypatch, tmp_path):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("clusterability.reports.render.plain.terminal", full)
    assert f"{tmp_path}: cannot be written (No space" in run(*GOLD, status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "pilot {}/sentences.csv -o out.xlsx",
        "inspect post.n L={}/post-lexsub.csv --graph out.png",
        "discriminate {}/bank.csv --method PB1 --min-g2 0 --write-vectors out.parquet",
        "regress -o out.docx",
    ],
)
def test_a_full_disk_ends_in_one_line_and_leaves_the_earlier_output(run, command):
    arguments = [word.format(EXAMPLES) for word in command.split()]
    run(*arguments)
    before = Path(arguments[-1]).read_bytes()
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512));"
        "from clusterability.cli import main; main()"
    )
    result = subprocess.run(
        [sys.executable, "-B", "-c", program, *arguments],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2 and "Traceback" not in result.stderr, result.stderr
    assert "cannot be written" in result.stderr.splitlines()[-1]
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def writes(node):
    """Whether this call puts a file on the disk, other than the writer's scratch."""
    name = getattr(
        node.func, "attr", "open" if ast.unparse(node.func) == "open" else ""
    )
    if "scratch" in ast.unparse(node):
        return False
    if name == "open":
        modes = [getattr(argument, "value", "") for argument in node.args]
        return any(mode in ("w", "wb", "a", "x") for mode in modes)
    if name in ("to_csv", "to_parquet"):
        return bool(node.args)
    return name in ("write_text", "write_bytes", "copyfile", "copytree", "savez")


def test_nothing_writes_but_the_writer():
    packages = ["analysis", "cli", "clustering", "data", "reports"]
    writers = {
        path.relative_to(ROOT).as_posix()
        for package in packages
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and writes(node)
    }
    # The last two write to a scratch file that they are given, and to the null device.
    assert writers <= {
        "data/writing.py",
        "data/output_folder.py",
        "data/tables/arrays.py",
        "cli/output.py",
    }

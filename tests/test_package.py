import ast
import configparser
import doctest
import importlib
import os
import subprocess
import sys
import sysconfig
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LEVELS = {"data": 0, "analysis": 1, "clustering": 1, "reports": 2, "cli": 3}


def dotted(path):
    return ".".join(("clusterability", *path.relative_to(ROOT).with_suffix("").parts))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name(
                "." * node.level + (node.module or ""), dotted(path.parent)
            )
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", LEVELS)
def test_imports_run_one_way(package):
    names = {name for path in (ROOT / package).rglob("*.py") for name in imports(path)}
    used = {
        name.split(".")[1] for name in names if name.startswith("clusterability.")
    } - {package}
    assert [other for other in used if LEVELS[other] >= LEVELS[package]] == []


def test_setup_lists_every_package():
    (config := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    folders = {
        dotted(path.parent) for name in LEVELS for path in (ROOT / name).rglob("*.py")
    }
    assert set(config["options"]["packages"].split()) == folders | {"clusterability"}


@pytest.mark.parametrize("package", ["data", "analysis", "clustering"])
def test_the_examples_in_docstrings(package):
    found = (
        dotted(path).removesuffix(".__init__")
        for path in (ROOT / package).rglob("*.py")
    )
    results = [doctest.testmod(importlib.import_module(name)) for name in found]
    assert (
        sum(result.attempted for result in results)
        > 0
        == sum(result.failed for result in results)
    )


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(tmp_path, way):
    def call(*command, **options):
        subprocess.run(list(map(str, command)), check=True, cwd=tmp_path, **options)

    pip, source = [sys.executable, "-m", "pip", "--quiet"], f"git+{ROOT.as_uri()}"
    if way == "wheel":
        call("git", "clone", "--quiet", ROOT, "clone")
        call(*pip, "wheel", "--no-deps", "./clone")
        (source,) = tmp_path.glob("*.whl")
    call(*pip, "install", "--no-deps", "--target", "site", source)
    assert {path.name.partition("-")[0] for path in (tmp_path / "site").iterdir()} == {
        "bin",
        "clusterability",
    }
    (tmp_path / "analysis.py").write_text(
        "raise SystemExit('a file of the user was imported')"
    )
    # -S keeps the editable install out; the dependencies are borrowed from this environment.
    path = os.pathsep.join(
        [str(tmp_path / "site"), str(tmp_path), sysconfig.get_path("purelib")]
    )
    for command in ("tables", "automatic", "discrimination"):
        call(
            sys.executable,
            "-S",
            "site/bin/clusterability",
            command,
            env=os.environ | {"PYTHONPATH": path},
        )
        assert (tmp_path / f"build/{command}/report.tex").exists()

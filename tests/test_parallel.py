"""A Dask cluster on this machine that loses its parts during a run."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from clusterability.clustering import parallel
from clusterability.data import ClusterabilityError

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The scheduler's address, and the processes of the scheduler and its worker."""
    monkeypatch.setattr(parallel, "SECONDS_FOR_CLUSTER", 3)
    file = tmp_path / "scheduler.json"
    options = ["--host", "127.0.0.1", "--scheduler-file", file, "--no-dashboard"]
    options += ["--dashboard-address", "127.0.0.1:0"]
    parts = {"scheduler": ["--port", "0"], "worker": ["--no-nanny", "--nthreads", "1"]}
    with ExitStack() as stack:
        processes = {}
        for name, more in parts.items():
            command = [sys.executable, "-m", "dask", name, *options, *more]
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            processes[name] = process
        assert any("Registered to" in line for line in process.stderr)
        yield json.loads(file.read_text())["address"], processes


@pytest.mark.parametrize(
    ("lost", "message"), [("worker", "has no workers"), ("scheduler", "was lost")]
)
def test_a_dask_cluster_that_loses_a_part_ends_in_a_message(cluster, lost, message):
    address, processes = cluster
    tasks = [(0.05,)] * 100
    results = parallel.run_each(
        time.sleep, tasks, total=len(tasks), label="", scheduler=address
    )
    next(results)
    processes[lost].kill()
    with pytest.raises(ClusterabilityError, match=message):
        list(results)


def test_a_tasks_own_error_is_not_blamed_on_dask(cluster):
    results = parallel.run_each(int, [("x",)], total=1, label="", scheduler=cluster[0])
    with pytest.raises(ValueError, match="invalid literal"):
        list(results)

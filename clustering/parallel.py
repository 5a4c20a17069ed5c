"""Running one function over many lemmas: here, on several cores or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from clusterability.data.errors import ClusterabilityError
from clusterability.data.progress import track

T = TypeVar("T")


def run_each(
    function: Callable[..., T],
    tasks: Iterable[tuple[Any, ...]],
    *,
    total: int,
    label: str,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Iterator[T]:
    """Results in task order. Tasks are drawn a few per worker at a time, so few are in memory at once."""
    if jobs == 0 or jobs < -1:
        raise ClusterabilityError(f"jobs is {jobs}. Give a number of processes, or -1 for one per core.")

    def results() -> Iterator[T]:
        calls = (joblib.delayed(_on_one_thread)(function, *task) for task in tasks)
        with ExitStack() as stack:
            if scheduler:
                stack.enter_context(_client(scheduler))
                stack.enter_context(joblib.parallel_config("dask"))
            parallel = stack.enter_context(joblib.Parallel(-1 if scheduler else jobs, max_nbytes=None))
            workers = joblib.effective_n_jobs(parallel.n_jobs)
            while batch := list(islice(calls, 8 * workers if workers > 1 else 1)):
                yield from parallel(batch)

    return track(results(), label, total)


@cache
def _threads() -> Any:
    return ThreadpoolController()


def _on_one_thread(function: Callable[..., T], *arguments: Any) -> T:
    # Sums split over threads round differently, and results must not depend on the number of jobs.
    with _threads().limit(limits=1):
        return function(*arguments)


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ClusterabilityError(
            "--scheduler needs Dask. In the checkout, run: pip install '.[dask]'"
        ) from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise ClusterabilityError(f"No Dask scheduler answers at {address} ({error}).") from None
    try:
        client.wait_for_workers(1, timeout=10)
    except TimeoutError:
        client.close()
        raise ClusterabilityError(f"The Dask scheduler at {address} has no workers. Start some.") from None
    return client

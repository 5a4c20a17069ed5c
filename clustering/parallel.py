"""Running one function over many lemmas: here, on several cores or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from threadpoolctl import ThreadpoolController

from clusterability.data.errors import ClusterabilityError
from clusterability.data.progress import track

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
_TASKS_PER_WORKER = 8


def run_each(
    function: Callable[..., T],
    tasks: Iterable[tuple[object, ...]],
    *,
    total: int,
    label: str,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Iterator[T]:
    """Results in task order. Tasks are drawn a few per worker at a time, so few are in memory at once."""
    if jobs == 0 or jobs < -1:
        raise ClusterabilityError(
            f"jobs is {jobs}. Give a number of processes, or -1 for one per core."
        )
    calls: Iterator[Callable[[], T]] = (
        partial(_on_one_thread, function, *task) for task in tasks
    )
    if scheduler:
        return track(_on_cluster(calls, scheduler), label, total)
    if jobs != 1:
        return track(_on_cores(calls, jobs), label, total)
    return track((call() for call in calls), label, total)


def _on_cores(calls: Iterator[Callable[[], T]], jobs: int) -> Iterator[T]:
    import joblib

    with joblib.Parallel(jobs, max_nbytes=None) as parallel:
        while batch := list(
            islice(calls, _TASKS_PER_WORKER * joblib.effective_n_jobs(jobs))
        ):
            yield from parallel(joblib.delayed(call)() for call in batch)


def _on_cluster(calls: Iterator[Callable[[], T]], address: str) -> Iterator[T]:
    # joblib's Dask backend would keep the work here whenever the cluster has a single thread.
    with _client(address) as client:
        while batch := list(
            islice(calls, _TASKS_PER_WORKER * max(sum(client.nthreads().values()), 1))
        ):
            yield from client.gather(
                [client.submit(call, pure=False) for call in batch]
            )


@lru_cache(maxsize=1)
def _threads(imported_modules: int) -> ThreadpoolController:
    """The numerical libraries that are loaded. Finding them is slow, so it is redone only after imports."""
    return ThreadpoolController()


def _on_one_thread(function: Callable[..., T], *arguments: object) -> T:
    # Sums split over threads round differently, and results must not depend on the number of jobs.
    with _threads(len(sys.modules)).limit(limits=1):
        return function(*arguments)


def _client(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise ClusterabilityError(
            "--scheduler needs Dask. In the checkout, run: pip install '.[dask]'"
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterabilityError(
            f"No Dask scheduler answers at {address} ({error})."
        ) from None
    try:
        client.wait_for_workers(1, timeout=10)
    except TimeoutError:
        client.close()
        raise ClusterabilityError(
            f"The Dask scheduler at {address} has no workers. Start some."
        ) from None
    return client

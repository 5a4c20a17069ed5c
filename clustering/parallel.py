"""Running one function over many lemmas: here, on several cores or with Dask."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, wait
from functools import lru_cache, partial
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from threadpoolctl import ThreadpoolController

from clusterability.data.errors import ClusterabilityError, note
from clusterability.data.progress import track

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
SECONDS_FOR_CLUSTER = 10  # to answer, or to get a worker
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
    """The results in order. Only a few tasks per worker are in memory at once."""
    if jobs == 0 or jobs < -1:
        raise ClusterabilityError(
            f"jobs is {jobs}. Give a number of processes, or -1 for one per core."
        )
    calls: Iterator[Callable[[], T]] = (
        partial(_on_one_thread, function, *task) for task in tasks
    )
    if scheduler:
        results = _on_cluster(calls, scheduler)
    elif jobs != 1:
        results = _on_cores(calls, jobs)
    else:
        results = (call() for call in calls)
    return track(results, label, total)


@lru_cache(maxsize=1)
def _libraries(imported_modules: int) -> ThreadpoolController:
    """Finding the numerical libraries is slow, so it is redone only after imports."""
    return ThreadpoolController()


def _on_one_thread(function: Callable[..., T], *arguments: object) -> T:
    # Sums split over threads round differently, and no result may depend on the jobs.
    with _libraries(len(sys.modules)).limit(limits=1):
        return function(*arguments)


def _batches(calls: Iterator[T], workers: Callable[[], int]) -> Iterator[list[T]]:
    return iter(lambda: list(islice(calls, _TASKS_PER_WORKER * max(workers(), 1))), [])


def _on_cores(calls: Iterator[Callable[[], T]], jobs: int) -> Iterator[T]:
    import joblib

    with joblib.Parallel(jobs, max_nbytes=None) as parallel:
        for batch in _batches(calls, partial(joblib.effective_n_jobs, jobs)):
            yield from parallel(joblib.delayed(call)() for call in batch)


def _on_cluster(calls: Iterator[Callable[[], T]], address: str) -> Iterator[T]:
    """joblib's Dask backend would keep the work here if the cluster had one thread."""
    with _client(address) as client:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        executor = client.get_executor(pure=False)
        try:
            for batch in _batches(calls, lambda: sum(client.nthreads().values())):
                futures = [executor.submit(call) for call in batch]
                # Dask itself would wait for ever if the last worker left.
                while wait(futures, timeout=1).not_done:
                    _wait_for_worker(client, address)
                yield from [future.result() for future in futures]
        except KilledWorker:
            raise ClusterabilityError(
                f"One task has ended several workers at {address}. Give them more "
                "memory, or run without --scheduler."
            ) from None
        except Exception as error:
            cut_off = isinstance(error, CommClosedError | CancelledError)
            if client.status == "running" and not cut_off:
                raise
            raise ClusterabilityError(
                f"The Dask scheduler at {address} was lost. Start it and run again."
            ) from None


def _wait_for_worker(client: "Client", address: str) -> None:
    if client.nthreads():
        return
    note(f"{address} has no workers. Waiting {SECONDS_FOR_CLUSTER} s for one.")
    try:
        client.wait_for_workers(1, timeout=SECONDS_FOR_CLUSTER)
    except TimeoutError:
        raise ClusterabilityError(
            f"The Dask scheduler at {address} has no workers. Start some and run again."
        ) from None


def _client(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise ClusterabilityError(
            '--scheduler needs Dask. Run: pip install "dask[distributed]"'
        ) from None
    try:
        return Client(address, timeout=SECONDS_FOR_CLUSTER, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterabilityError(
            f"No Dask scheduler answers at {address} ({error})."
        ) from None

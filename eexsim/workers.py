"""One way to spread work over this machine's cores, or over a Dask cluster."""

from __future__ import annotations

import collections
import functools
import itertools
import operator
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

from eexsim._version import __version__
from eexsim.core.errors import EexsimError, EexsimWarning
from eexsim.core.progress import progress_bar
from eexsim.photometry.bands import Band, registered_bands, restore_bands

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_ATTEMPTS = 3
_CONNECT_SECONDS = 15
_MOST_GROWTH = 2**30  # bytes
_one_at_a_time = threading.Lock()


def count_workers(jobs: int | None, most: int) -> int:
    """`jobs`, or by default every core; but no more than `most`, and at least 1."""
    if jobs is not None and jobs < 1:
        raise EexsimError(f"jobs = {jobs}: give 1 or more, or None for all cores")
    if jobs is None and most > 1:
        import joblib  # small jobs need not wait for this

        jobs = joblib.cpu_count()
    return max(1, min(jobs or 1, most))


def check_workers(jobs: int | None, scheduler: str | None = None) -> None:
    """Refuse a request for workers that cannot be met."""
    if jobs is not None and scheduler is not None:
        raise EexsimError("--jobs and --scheduler exclude each other: Dask decides on its workers")
    count_workers(jobs, most=1)


class Workers(NamedTuple):
    """Where a job of several stages computes: on `jobs` cores, by default all, or on Dask."""

    jobs: int | None = None
    scheduler: str | None = None

    def stream(
        self, function: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> Iterator[Outcome]:
        """`stream_from_workers` on these."""
        workers = count_workers(self.jobs, len(items))
        return stream_from_workers(function, items, workers, self.scheduler)

    def in_threads(self, calls: Sequence[Callable[[], Any]]) -> Iterator[Any]:
        """Each call's outcome, in order. For kernels that release the GIL and share large data."""
        if self.scheduler is not None:
            yield from _stream_from_dask(operator.call, iter(calls), self.scheduler)
            return
        with threadpool_limits(1), ThreadPoolExecutor(count_workers(self.jobs, len(calls))) as pool:
            yield from pool.map(operator.call, calls)


def map_in_workers(
    function: Callable[[Item], Outcome],
    items: Sequence[Item],
    jobs: int | None = None,
    label: str = "Working",
    progress: bool = True,
    scheduler: str | None = None,
) -> list[Outcome]:
    """`function` of each item, in order, with a progress bar; `jobs` defaults to all cores.

    Bind what the items share with `functools.partial`. Give each item its own seed, and the
    outcome does not depend on `jobs`, or on whether a Dask `scheduler` does the work.
    """
    outcomes = []
    with progress_bar(label, len(items), progress) as advance:
        for outcome in Workers(jobs, scheduler).stream(function, items):
            outcomes.append(outcome)
            advance(1)
    return outcomes


def stream_from_workers(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    workers: int,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """`function` of each item, in order, with only a few in memory. One worker is this process.

    Each call has one thread, and this process's bands and folder. A worker that dies is replaced.
    With a `scheduler`, its workers take the place of `workers`, and keep their own folders.
    """
    if scheduler is not None:
        yield from _stream_from_dask(function, iter(items), scheduler)
        return
    if workers == 1:
        for item in items:
            with threadpool_limits(1):
                outcome = function(item)
            yield outcome
        return
    import joblib

    surroundings = os.getpid(), Path.cwd(), registered_bands()
    call = joblib.delayed(functools.partial(_call, *surroundings, function))
    waiting, sent = iter(items), collections.deque[Item]()

    def send() -> Iterator[Item]:
        for item in waiting:
            sent.append(item)
            yield item

    for attempt in range(1, _ATTEMPTS + 1):
        pool = joblib.Parallel(
            workers, "loky", return_as="generator", batch_size=1, max_nbytes=None
        )
        try:
            for outcome in pool(map(call, itertools.chain(list(sent), send()))):
                sent.popleft()
                yield outcome
            return
        except BrokenProcessPool:
            if attempt < _ATTEMPTS:
                warnings.warn("a worker died; its work is done again", EexsimWarning, stacklevel=2)
    raise EexsimError(
        f"workers died {_ATTEMPTS} times, perhaps for lack of memory. "
        "Run the command again with fewer --jobs."
    )


def _stream_from_dask(
    function: Callable[[Item], Outcome], items: Iterator[Item], scheduler: str
) -> Iterator[Outcome]:
    try:
        import dask
        from distributed import Client, Future, KilledWorker
    except ImportError:
        raise EexsimError('--scheduler needs Dask: pip install "eexsim[dask]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EexsimError(f"no Dask scheduler answers at {scheduler} ({error})") from None
    call = functools.partial(_call_on_dask, __version__, registered_bands(), function)
    # A census sends its fits, of tens of MB, to each of a few tasks. That is no mistake.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "10 GB"}):
        if not client.nthreads():
            warnings.warn(f"{scheduler} has no workers yet; waiting", EexsimWarning, stacklevel=2)
        running = collections.deque[Future]()
        while True:
            # Two tasks a worker and some to spare: an adaptive cluster grows by what is queued.
            room = 2 * len(client.nthreads()) + 8 - len(running)
            for item in itertools.islice(items, max(room, 0)):
                running.append(client.submit(functools.partial(call, item), pure=False))
            if not running:
                return
            try:
                outcome = running.popleft().result()
            except (KilledWorker, CancelledError) as error:
                raise EexsimError(
                    f"Dask gave up on a block ({error}). Run the command again to carry on."
                ) from None
            yield outcome


def _call_on_dask(
    version: str, bands: Sequence[Band], function: Callable[[Item], Outcome], item: Item
) -> Outcome:
    if version != __version__:
        raise unlike_this_process(f"eexsim {__version__}")
    with _one_at_a_time, threadpool_limits(1):
        restore_bands(bands)
        return function(item)


def unlike_this_process(what: str) -> EexsimError:
    """The error of a worker that would give other numbers."""
    return EexsimError(
        f"a worker has {what}, unlike this process. "
        "Give every worker the same installation and the same EEXSIM_DATA_DIR."
    )


def release_workers() -> None:
    """Give back the workers' memory. Otherwise they wait some minutes for more work."""
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown()


def _call(
    parent: int,
    folder: Path,
    bands: Sequence[Band],
    function: Callable[[Item], Outcome],
    item: Item,
) -> Outcome:
    _exit_with(parent)
    _allow_growth()
    os.chdir(folder)  # a worker outlives the call that started it
    restore_bands(bands)
    with threadpool_limits(1):
        return function(item)


def _allow_growth() -> None:
    """loky restarts a worker that has grown by 300 MB, as one does that loads models and a log."""
    from joblib.externals.loky import process_executor

    process_executor._MAX_MEMORY_LEAK_SIZE = _MOST_GROWTH


@functools.cache
def _exit_with(parent: int) -> None:
    """End this worker when its parent is gone, as after kill -9."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()

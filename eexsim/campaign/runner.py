"""Blocks computed in this process, by joblib's workers or on a Dask cluster."""

from __future__ import annotations

import functools
import itertools
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

import pandas as pd
from threadpoolctl import threadpool_limits

from eexsim._version import __version__
from eexsim.campaign.columns import concatenate
from eexsim.campaign.engine import Block, Engine, Task
from eexsim.campaign.plan import plan_tasks
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError, EexsimWarning
from eexsim.core.progress import progress_bar
from eexsim.photometry.bands import Band, registered_bands, restore_bands
from eexsim.simulate.simulator import Injections

IN_PROCESS_BELOW = 8000  # supernovae: fewer are done before workers would have started

_WARM_UP = 300  # supernovae, enough to reach every kernel
_RELEASE_WORKERS_FROM = 100  # blocks: their memory then counts for more than their start-up
_ATTEMPTS = 3
_CONNECT_SECONDS = 15

Work = tuple[Task, Injections | None]


@dataclass(frozen=True)
class _Job:
    """What a worker needs in order to give the same numbers as the process that sends it."""

    config: str
    bands: tuple[Band, ...]
    checksums: dict[str, dict[str, str]]
    version: str = __version__


_one_at_a_time = threading.Lock()


@functools.lru_cache(maxsize=1)
def _worker_engine(config: str, data: str) -> Engine:
    return Engine(Config.model_validate_json(config))


def _work(job: _Job, work: Work) -> Block:
    with _one_at_a_time, threadpool_limits(1):
        restore_bands(job.bands)
        engine = _worker_engine(job.config, repr(job.checksums))
        own = engine.checksums(simulating=work[1] is None)
        changed = [
            k for part, sums in own.items() for k in sums if sums[k] != job.checksums[part].get(k)
        ]
        if changed or job.version != __version__:
            what = f"other data ({', '.join(changed)})" if changed else f"eexsim {__version__}"
            raise EexsimError(
                f"a worker has {what}, unlike this process. "
                "Give every worker the same installation and the same EEXSIM_DATA_DIR."
            )
        return engine.run(*work)


@functools.cache
def _exit_with(parent: int) -> None:
    """End this worker when its parent is gone, as after kill -9."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


def _work_for(parent: int, job: _Job, work: Work) -> Block:
    _exit_with(parent)
    return _work(job, work)


def check_workers(jobs: int | None, scheduler: str | None) -> None:
    """Refuse a request for workers that cannot be met."""
    if jobs is not None and scheduler is not None:
        raise EexsimError("--jobs and --scheduler exclude each other: Dask decides on its workers")
    if jobs is not None and jobs < 1:
        raise EexsimError(f"jobs = {jobs}: give 1 or more, or None for all cores")


def compute_blocks(
    engine: Engine,
    tasks: Sequence[Task],
    jobs: int | None = None,
    scheduler: str | None = None,
    stored: Callable[[Task], Injections] | None = None,
) -> Iterator[Block]:
    """The blocks of `tasks` as they finish, in any order, with only a few in memory at a time.

    `stored` supplies light curves in place of the simulator.
    """
    import joblib

    check_workers(jobs, scheduler)
    if jobs is None:
        jobs = joblib.cpu_count() if sum(task.size for task in tasks) >= IN_PROCESS_BELOW else 1
    jobs = min(jobs, len(tasks))

    def prepare(some: Iterable[Task]) -> Iterator[Work]:
        return ((task, stored(task) if stored else None) for task in some)

    if not tasks or (jobs == 1 and scheduler is None):
        for work in prepare(tasks):
            with threadpool_limits(1):
                block = engine.run(*work)
            yield block
        return
    # Kernels compile and tables are built once, here; the workers then load them from disk.
    engine.run(tasks[0], (stored or engine.inject)(tasks[0]).head(_WARM_UP))
    job = _Job(engine.config.model_dump_json(), registered_bands(), engine.checksums(not stored))
    if scheduler is None:
        yield from _on_joblib(job, tasks, prepare, jobs)
    else:
        yield from _on_dask(job, prepare(tasks), scheduler)


def _on_joblib(
    job: _Job,
    tasks: Sequence[Task],
    prepare: Callable[[Iterable[Task]], Iterator[Work]],
    jobs: int,
) -> Iterator[Block]:
    import joblib
    from joblib.externals.loky import get_reusable_executor

    waiting, failures = dict.fromkeys(tasks), 0
    while waiting:
        calls = (joblib.delayed(_work_for)(os.getpid(), job, w) for w in prepare(list(waiting)))
        pool = joblib.Parallel(
            jobs, "loky", return_as="generator_unordered", batch_size=1, max_nbytes=None
        )
        try:
            for block in pool(calls):
                del waiting[block.task]
                yield block
        except BrokenProcessPool:
            failures += 1
            if failures == _ATTEMPTS:
                raise EexsimError(
                    f"workers died {failures} times, perhaps for lack of memory. "
                    "Run the command again with fewer --jobs."
                ) from None
            warnings.warn("a worker died; its blocks are done again", EexsimWarning, stacklevel=2)
    if len(tasks) >= _RELEASE_WORKERS_FROM:
        get_reusable_executor(reuse=True).shutdown()


def _on_dask(job: _Job, work: Iterator[Work], scheduler: str) -> Iterator[Block]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise EexsimError('--scheduler needs Dask: pip install "eexsim[dask]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EexsimError(f"no Dask scheduler answers at {scheduler} ({error})") from None
    with client:
        if not client.nthreads():
            warnings.warn(f"{scheduler} has no workers yet; waiting", EexsimWarning, stacklevel=2)
        running, in_flight = as_completed(loop=client.loop), 0
        while True:
            # Two tasks a worker and some to spare: an adaptive cluster grows by what is queued.
            room = 2 * len(client.nthreads()) + 8 - in_flight
            for item in itertools.islice(work, max(room, 0)):
                running.add(client.submit(functools.partial(_work, job, item), pure=False))
                in_flight += 1
            if not in_flight:
                return
            try:
                block = next(running).result()
            except (KilledWorker, CancelledError) as error:
                raise EexsimError(
                    f"Dask gave up on a block ({error}). Run the command again to carry on."
                ) from None
            in_flight -= 1
            yield block


def inject_and_detect(
    config: ConfigLike,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """A campaign's table in memory: detections plus truth, one row per injected supernova."""
    config = load_config(config)
    tables = {}
    with progress_bar("Injecting", config.n, progress) as advance:
        for block in compute_blocks(Engine(config), plan_tasks(config), jobs, scheduler):
            tables[block.task] = block.table
            advance(block.task.size)
    return concatenate([tables[task] for task in sorted(tables)])

"""The time and memory of commands and functions, for the benchmarks."""

from __future__ import annotations

import argparse
import contextlib
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import psutil
from threadpoolctl import threadpool_limits

MEMORY_INTERVAL = 0.2  # seconds; sampling more often would slow a run on two cores


class Bench(NamedTuple):
    """The command line, and a folder for files."""

    options: argparse.Namespace
    scratch: Path

    def size(self, full: int, least: int = 20) -> int:
        return max(round(full * self.options.scale), least)


class Cost(NamedTuple):
    """Of a command: wall and CPU seconds, and the peak of its processes' summed RSS in bytes."""

    wall: float
    cpu: float
    memory: float


def cpu_time(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median CPU seconds of `work` on one thread, and its result."""
    seconds = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            result = work()
            seconds.append(time.process_time() - start)
    return float(np.median(seconds)), result


def command(*arguments: object, env: dict[str, str] | None = None) -> Cost:
    """Run `eexsim ARGUMENTS`."""
    return program(Path(sys.executable).with_name("eexsim"), *arguments, env=env)


def program(*arguments: object, env: dict[str, str] | None = None, cwd: Path | None = None) -> Cost:
    """Run a program, and exit if it fails."""
    words = list(map(str, arguments))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    peak, start, before = 0, time.perf_counter(), os.times()
    with (
        psutil.Popen(words, env=os.environ | (env or {}), cwd=cwd, **pipes) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        ended = pool.submit(lambda: (process.communicate()[0], time.perf_counter()))
        while not wait([ended], timeout=MEMORY_INTERVAL).done:
            with contextlib.suppress(psutil.NoSuchProcess):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
    output, stop = ended.result()
    if process.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{output}")
    after = os.times()
    user = after.children_user - before.children_user
    return Cost(stop - start, user + after.children_system - before.children_system, peak)


def cost_row(what: str, cost: Cost) -> dict[str, object]:
    return {
        "work": what,
        "wall time, s": f"{cost.wall:.1f}",
        "cores busy": f"{cost.cpu / cost.wall:.2f}",
        "memory, GB": f"{cost.memory / 1e9:.2f}",
    }


def hardware() -> str:
    cpu_info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "sncosmo"))
    return (
        f"{named[1] if named else platform.machine()}, {joblib.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, {platform.system()}; "
        f"Python {platform.python_version()}, {libraries}."
    )

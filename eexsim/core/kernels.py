"""Compiled loops, cached on disk for as long as the code that went into them stays the same."""

from __future__ import annotations

import functools
import hashlib
import multiprocessing
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from eexsim\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
# The same for all, since numba compiles its own functions anew for each set of options.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}


def kernel(allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit(cache=True, **options)`, which also notices changes to imported modules.

    numba compiles other modules' kernels and constants into a function, but watches only the
    function's own file. It names the cache after the function, so a digest of all goes there.
    Then it never opens an older version's index either, whose types may no longer exist.

    A kernel that makes no array can say `allocates=False`. numba then counts no references to the
    arrays that it is given, which in a small kernel takes as long as the arithmetic.
    """
    options |= _OPTIONS | {"_nrt": allocates}

    def compile_(function: Function) -> Function:
        source = Path(sys.modules[function.__module__].__file__ or "")
        function.__qualname__ += f"_{_digest_of_imports(source)}"
        return njit(cache=True, **options)(function)

    return compile_


def subkernel(allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """A part of kernels, which compiles sooner than a `kernel`. Python calls it uncompiled."""
    return register_jitable(_nrt=allocates, **_OPTIONS, **options)


class _CompilingNotice(event.Listener):
    """Explains a first run's wait, once, to someone at a terminal."""

    given = False

    def on_start(self, event: event.Event) -> None:
        is_ours = event.data["dispatcher"].py_func.__module__.startswith("eexsim.")
        is_watched = sys.stderr and sys.stderr.isatty() and not multiprocessing.parent_process()
        if is_ours and is_watched and not self.given:
            self.given = True
            print("Compiling for this computer. Later runs will start sooner.", file=sys.stderr)

    def on_end(self, event: event.Event) -> None:
        pass


_NOTICE = _CompilingNotice()
event.register("numba:compile", _NOTICE)


@functools.cache
def _digest_of_imports(source: Path) -> str:
    found, waiting = {source}, [source]
    while waiting:
        new = _imports(waiting.pop()) - found
        found |= new
        waiting += new
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(found))).hexdigest()[:8]


@functools.cache
def _imports(source: Path) -> frozenset[Path]:
    """The files of eexsim that `source` imports at its top level."""
    paths = []
    for module, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        place = _PACKAGE.joinpath(*module.split("."))
        paths += [place.with_suffix(".py"), place / "__init__.py"]
        paths += [place / f"{name}.py" for name in re.findall(r"\w+", names) if place.is_dir()]
    return frozenset(path for path in paths if path.is_file())

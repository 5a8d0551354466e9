"""Derived arrays kept on disk and memory-mapped, so that workers share one copy."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from eexsim.data.locations import cache_dir

Arrays = dict[str, np.ndarray]


def fingerprint(*parts: str | bytes | Path | Iterable[Path]) -> str:
    """A SHA-256 over texts and the contents of files. Include the code that builds the arrays."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, str | bytes):
            digest.update(part.encode() if isinstance(part, str) else part)
        else:
            for path in [part] if isinstance(part, Path) else sorted(part):
                digest.update(path.read_bytes())
    return digest.hexdigest()


def cached_arrays(name: str, key: str, build: Callable[[], Arrays]) -> Arrays:
    """The read-only arrays that `build` returns, built at most once per `key`.

    An entry appears by one rename, so concurrent first uses cannot corrupt it. A damaged entry is
    rebuilt, and without a writable cache the arrays stay in memory.
    """
    folder = cache_dir() / f"{name}-{key[:20]}"
    if folder.exists():
        try:
            return _load(folder)
        except (OSError, ValueError, EOFError):
            shutil.rmtree(folder, ignore_errors=True)
    arrays = build()
    try:
        _store(folder, arrays)
        return _load(folder)
    except OSError:
        for array in arrays.values():
            array.flags.writeable = False
        return arrays


def _load(folder: Path) -> Arrays:
    names = (folder / "index.txt").read_text().split()
    return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}


def _store(folder: Path, arrays: Arrays) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch) / "entry"
        staged.mkdir()
        for name, array in arrays.items():
            np.save(staged / f"{name}.npy", np.ascontiguousarray(array), allow_pickle=False)
        (staged / "index.txt").write_text("\n".join(arrays))
        try:
            staged.rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another process was quicker
                raise

"""New results are written aside, and take the old ones' place only when all are there."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from eexsim.core.errors import EexsimError, first_few
from eexsim.core.folders.manifest import MANIFEST, Manifest, read_manifest
from eexsim.core.folders.unlisted import holds_campaign, infer_manifest

_STAGING = ".staging"


def _current(folder: Path, command: str) -> Manifest:
    """What `command` has in `folder`. Not even `--overwrite` replaces another's results."""
    manifest = read_manifest(folder) or infer_manifest(folder) or Manifest(command, {})
    gone = sum(not (folder / name).exists() for name in manifest.files)
    if manifest.complete and 2 * gone >= len(manifest.files):
        # The user has cleared the folder, and may since have put other files under these names.
        left = {name: size for name, size in manifest.files.items() if _size(folder / name) == size}
        manifest = Manifest(manifest.command if left else command, left)
    if manifest.command != command or (holds_campaign(folder) and command != "run"):
        raise EexsimError(f"{folder} holds another command's results. Choose another --out.")
    return manifest


def check_folder(
    out: str | Path, command: str, overwrite: bool, writes: Iterable[str] = ()
) -> None:
    """Refuse now what would be refused after the work, which `writes` at least these files."""
    folder = Path(out)
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        cause = "is read-only" if nearest.is_dir() else "is not a folder"
        raise EexsimError(f"cannot create the folder {folder}: {nearest} {cause}")
    if folder.is_dir():
        old = _current(folder, command).files
        if not overwrite and {entry.name for entry in folder.iterdir()} - {_STAGING, MANIFEST}:
            raise EexsimError(f"{folder} is not empty. Choose another --out, or pass --overwrite.")
        _refuse_users_files(folder, command, writes, old)


@contextlib.contextmanager
def replacing_results(out: str | Path, command: str, overwrite: bool) -> Iterator[Path]:
    """An empty folder to write into. If all goes well, its files become the results in `out`."""
    check_folder(out, command, overwrite)
    folder = Path(out)
    is_new = not folder.exists()
    try:
        with _staging(folder) as staged:
            yield staged
            check_folder(out, command, overwrite)  # another process may have been quicker
            _replace(folder, staged, command)
    except OSError as error:
        raise EexsimError(f"cannot write to {folder}: {error.strerror or error}") from None
    finally:
        if is_new:
            _remove_if_empty(folder)


def remove_results(folder: Path, command: str) -> None:
    """Remove the files that `command` wrote into `folder`, and no others."""
    if _current(folder, command).files:
        with replacing_results(folder, command, overwrite=True):
            pass


@contextlib.contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Inside `folder`, so that moving a file is a rename, which needs no room."""
    staging = folder / _STAGING
    staging.mkdir(parents=True, exist_ok=True)
    lock = FileLock(staging / "lock", timeout=0)  # the system releases it however its holder ends
    try:
        lock.acquire()
    except Timeout:
        raise EexsimError(
            f"another process is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    staged = staging / "results"
    try:
        shutil.rmtree(staged, ignore_errors=True)  # what a killed process left
        staged.mkdir()
        yield staged
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        lock.release()


def _replace(folder: Path, staged: Path, command: str) -> None:
    old = _current(folder, command).files
    new: dict[str, int | None] = {
        path.relative_to(staged).as_posix(): path.stat().st_size
        for path in sorted(staged.rglob("*"))
        if path.is_file()
    }
    _refuse_users_files(folder, command, new, old)
    _write_manifest(folder, Manifest(command, {**old, **new}, complete=False))
    for name, size in old.items():
        path = folder / name
        if name not in new and _size(path) == size:  # one that was edited is the user's
            path.unlink()
            if path.parent != folder:
                _remove_if_empty(path.parent)
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(folder / name)
    _write_manifest(folder, Manifest(command, new))


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else -1


def _refuse_users_files(
    folder: Path, command: str, new: Iterable[str], old: Collection[str]
) -> None:
    if in_the_way := [name for name in new if _is_users(folder, name, name in old)]:
        raise EexsimError(
            f"{folder} holds {first_few(in_the_way)}, which `eexsim {command}` did not write and "
            "would replace. Move that away, or choose another --out."
        )


def _is_users(folder: Path, name: str, listed: bool) -> bool:
    path = folder / name
    blocked = path.is_dir() or (path.parent.exists() and not path.parent.is_dir())
    return blocked or (not listed and os.path.lexists(path))


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    part = folder / _STAGING / MANIFEST
    part.write_text(json.dumps(manifest._asdict(), indent=2) + "\n", encoding="utf-8")
    part.replace(folder / MANIFEST)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()

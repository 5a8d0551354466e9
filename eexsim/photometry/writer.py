"""Light curves as CSV files that `read_lightcurves` reads back bit for bit."""

from __future__ import annotations

import csv
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from eexsim.core.errors import EexsimError
from eexsim.core.outputs import safe_file_stem
from eexsim.core.text_tables import escape_text
from eexsim.photometry.lightcurves import ZERO_POINT, LightCurves

COLUMNS = ("mjd", "band", "flux", "fluxerr", "zp", "zpsys", "is_limit", "chip", "name")


def write_lightcurves(lightcurves: LightCurves, folder: str | Path) -> list[Path]:
    """Write one file per supernova, in microjansky and under sncosmo's column names.

    A supernova without rows gets a file with only the header. Returns the paths, in order.
    """
    names = [str(name) for name in lightcurves.meta["name"]]
    if len(set(names)) < len(names):
        raise EexsimError(f"cannot write {folder}: two supernovae have the same name")
    paths = [Path(folder) / f"{stem}.csv" for stem in _distinct_stems(names)]
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for index, (name, path) in enumerate(zip(names, paths, strict=True)):
            _write_one(lightcurves, index, name, path)
    except OSError as error:
        raise EexsimError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    return paths


def _distinct_stems(names: list[str]) -> list[str]:
    """File names that differ even where case is ignored, and that a reader does not pass over."""
    stems, taken = [], {"catalog", "catalogue", "truth", "readme", "license", "licence"}
    for name in names:
        stem = safe_file_stem(name)
        stems.append(safe_file_stem(name + ".") if stem.casefold() in taken else stem)
        taken.add(stem.casefold())
    return stems


def _write_one(batch: LightCurves, index: int, name: str, path: Path) -> None:
    own = slice(batch.offsets[index], batch.offsets[index + 1])
    columns = list(COLUMNS)
    more: list[list[Any]] = []
    used = [batch.sources[code] for code in np.unique(batch.source[own])]
    if len(used) > 1 or not all(source.calibrated for source in used):
        sources = [batch.sources[code] for code in batch.source[own].tolist()]
        columns += ["source", "calibrated"]
        more = [[escape_text(x.name) for x in sources], [x.calibrated for x in sources]]
    rows = zip(
        batch.mjd[own].tolist(),
        (batch.bands[code] for code in batch.band[own].tolist()),
        batch.flux[own].tolist(),
        batch.fluxerr[own].tolist(),
        repeat(ZERO_POINT),
        repeat("ab"),
        batch.is_limit[own].tolist(),
        batch.chip[own].tolist(),
        repeat(escape_text(name)),
        *more,
        strict=False,
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        if own.start == own.stop and (path.stem != name or "_" in name):  # no row carries the name
            file.write(f"# name: {escape_text(name)}\n")
        csv.writer(file, lineterminator="\n").writerows([columns, *rows])

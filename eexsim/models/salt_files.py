"""SALT2, SALT3 and SALT3+ surfaces as their training codes write them."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError


class Surface(NamedTuple):
    """Values (phase, wave) in the units of the files."""

    phase: np.ndarray
    wave: np.ndarray
    values: np.ndarray


def covariance_stem(kind: str, i: int, j: int) -> str:
    """The file that holds the (co)variance of components i <= j, without prefix and suffix."""
    relative = "relative_" if kind == "salt2" else ""
    return f"lc_{relative}variance_{i}" if i == j else f"lc_{relative}covariance_{i}{j}"


@dataclass(frozen=True, eq=False)
class SaltFiles:
    """The contents of a SALT folder.

    Attributes:
        kind: `salt2` or `salt3`, the files' prefix; it sets the meaning of the error surfaces.
        surfaces: By file stem without the prefix: `template_0`, `lc_variance_0`, ...
        colour_law: Polynomial coefficients, valid within `colour_range` (angstroms).
        colour_dispersion: (2, n) wavelength and fractional scatter.
    """

    kind: str
    surfaces: dict[str, Surface]
    colour_law: np.ndarray
    colour_range: np.ndarray
    colour_dispersion: np.ndarray

    @property
    def n_components(self) -> int:
        """2 for SALT2 and SALT3, 3 for SALT3+."""
        return sum(stem.startswith("template_") for stem in self.surfaces)

    @classmethod
    def read_folder(cls, folder: Path) -> SaltFiles:
        """Read the layout of snpca (`salt2_*.dat`) or SALTShaker (`salt3_*.dat`)."""
        kinds = [k for k in ("salt3", "salt2") if (folder / f"{k}_template_0.dat").is_file()]
        if not kinds:
            raise EexsimError(f"{folder} holds no salt2_template_0.dat or salt3_template_0.dat")
        kind = kinds[0]
        count = max(2, len(list(folder.glob(f"{kind}_template_[0-9].dat"))))
        pairs = itertools.combinations_with_replacement(range(count), 2)
        stems = [f"template_{k}" for k in range(count)] + [covariance_stem(kind, *p) for p in pairs]
        if kind == "salt2":
            stems.append("lc_dispersion_scaling")
        surfaces = {stem: read_surface(folder / f"{kind}_{stem}.dat") for stem in stems}
        law, valid = _read_colour_law(folder / f"{kind}_color_correction.dat")
        dispersion = _read_columns(folder / f"{kind}_color_dispersion.dat", 2)
        return cls(kind, surfaces, law, valid, dispersion)

    def write_folder(self, folder: Path) -> None:
        """Write the layout that `read_folder`, sncosmo and SALTShaker read."""
        folder.mkdir(parents=True, exist_ok=True)
        for stem, (phase, wave, values) in self.surfaces.items():
            columns = np.repeat(phase, len(wave)), np.tile(wave, len(phase)), values.ravel()
            np.savetxt(folder / f"{self.kind}_{stem}.dat", np.transpose(columns), "%.9g")
        np.savetxt(folder / f"{self.kind}_color_dispersion.dat", self.colour_dispersion.T, "%.9g")
        lines = [
            len(self.colour_law),
            *self.colour_law.tolist(),
            "Salt2ExtinctionLaw.version 1",
            f"Salt2ExtinctionLaw.min_lambda {self.colour_range[0]:g}",
            f"Salt2ExtinctionLaw.max_lambda {self.colour_range[1]:g}",
        ]
        text = "".join(f"{line}\n" for line in lines)
        (folder / f"{self.kind}_color_correction.dat").write_text(text)

    @classmethod
    def read_npz(cls, path: Path) -> SaltFiles:
        """Read the compact form in which models are bundled."""
        with np.load(path) as file:
            stems = [key.removesuffix(".values") for key in file.files if key.endswith(".values")]
            surfaces = {
                stem: Surface(*(file[f"{stem}.{part}"].astype(float) for part in Surface._fields))
                for stem in stems
            }
            colour = file["colour_law"], file["colour_range"], file["colour_dispersion"]
            return cls(str(file["kind"]), surfaces, *colour)

    def write_npz(self, path: Path) -> None:
        """Write the compact form, with surfaces in single precision."""
        arrays = {
            f"{stem}.{part}": array.astype(np.float32)
            for stem, surface in self.surfaces.items()
            for part, array in surface._asdict().items()
        }
        np.savez_compressed(
            path,
            kind=self.kind,
            colour_law=self.colour_law,
            colour_range=self.colour_range,
            colour_dispersion=self.colour_dispersion,
            **arrays,
        )


def _read_columns(path: Path, count: int) -> np.ndarray:
    try:
        table = pd.read_csv(path, sep=r"\s+", comment="#", header=None, usecols=range(count))
        return table.to_numpy(dtype=float).T
    except (OSError, ValueError) as error:
        raise EexsimError(f"{path}: expected {count} columns of numbers ({error})") from None


def read_surface(path: Path) -> Surface:
    """Rows of phase, wavelength and value that fill a grid, in any order."""
    phase, wave, values = _read_columns(path, 3)
    phases, waves = np.unique(phase), np.unique(wave)
    if len(phases) * len(waves) != len(values) or not np.isfinite(values).all():
        raise EexsimError(f"{path}: the rows do not fill a phase-wavelength grid with numbers")
    return Surface(phases, waves, values[np.lexsort((wave, phase))].reshape(len(phases), -1))


def _read_colour_law(path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        words = path.read_text().split()
        end = 1 + int(words[0])
        keys = dict(zip(words[end::2], words[end + 1 :: 2], strict=True))
        low = float(keys.get("Salt2ExtinctionLaw.min_lambda", 3000))
        high = float(keys.get("Salt2ExtinctionLaw.max_lambda", 7000))
        law = np.array(words[1:end], dtype=float)
    except (OSError, ValueError, IndexError) as error:
        raise EexsimError(f"{path}: not a SALT colour law ({error})") from None
    if keys.get("Salt2ExtinctionLaw.version", "1") != "1":
        raise EexsimError(f"{path}: only Salt2ExtinctionLaw.version 1 is supported")
    return law, np.array([low, high])

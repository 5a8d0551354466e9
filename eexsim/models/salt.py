"""SALT templates with any number of components, ready for fitting and injecting."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from eexsim.core.errors import EexsimError
from eexsim.data.cache import Arrays, cached_arrays, fingerprint
from eexsim.data.locations import BUNDLED
from eexsim.models import salt_files, sed
from eexsim.models.salt_files import SaltFiles, Surface, covariance_stem
from eexsim.models.sed import WAVE, SedCube, band_weights, f_lambda_to_f_nu, rebin_spectra
from eexsim.models.synthesis import MAG_TO_LOG, observed_flux
from eexsim.photometry.bands import LATEST_EDITION, standard_blue
from eexsim.photometry.lightcurves import flux_to_magnitude

DEFAULT_SALT = "salt2-t23"
BUNDLED_SALT = (DEFAULT_SALT, "salt3")
PHASE_STEP = 0.25

_FILE_UNIT = 1e-12  # erg/s/cm2/A per unit of the template files


@dataclass(frozen=True, eq=False)
class SaltModel:
    """F = x0 [M0 + x1 M1 + ...](phase, wave) 10^(-0.4 c CL(wave)) (Guy et al. 2007).

    Attributes:
        seds: The components M0, M1, ... on an even grid of days from B maximum.
        colour_law: CL in each wavelength bin.
        covariance: (K, K, phases, bins) between the components, at a band's effective wavelength.
            For `salt2` it is relative to M0's band flux, and for `salt3` in microjansky squared.
        colour_dispersion: The fractional scatter of a whole band, in each bin.
    """

    name: str
    kind: str
    checksum: str
    seds: SedCube
    colour_law: np.ndarray
    covariance: np.ndarray
    colour_dispersion: np.ndarray

    @property
    def n_components(self) -> int:
        """2 for SALT2 and SALT3, 3 for SALT3+."""
        return len(self.seds)

    def _shape_weights(self, n: int, x1: ArrayLike, x2: ArrayLike) -> np.ndarray:
        if self.n_components < 3 and np.any(np.nan_to_num(x2)):
            raise EexsimError(f"{self.name} has no second shape component, so x2 must be 0")
        weights = np.zeros((n, max(3, self.n_components)))
        weights[:, 0], weights[:, 1], weights[:, 2] = 1.0, x1, x2
        return weights[:, : self.n_components]

    def peak_magnitude(
        self, x0: ArrayLike, x1: ArrayLike, c: ArrayLike, x2: ArrayLike = 0.0
    ) -> np.ndarray:
        """Rest-frame Bessell B at phase 0, as an AB magnitude without Milky Way dust."""
        x0, x1, c = np.broadcast_arrays(*np.atleast_1d(x0, x1, c))
        weights = band_weights(standard_blue())
        used = weights > 0
        spectra = self.seds.flux[:, np.argmin(np.abs(self.seds.phase)), used] * weights[used]
        tint = np.exp(MAG_TO_LOG * c[:, None] * self.colour_law[used])
        flux = np.einsum("nk,kw,nw->n", self._shape_weights(len(x0), x1, x2), spectra, tint)
        return flux_to_magnitude(x0 * flux)

    def flux(
        self,
        *,
        t0: ArrayLike,
        x0: ArrayLike,
        x1: ArrayLike,
        c: ArrayLike,
        z: ArrayLike,
        offsets: np.ndarray,
        mjd: np.ndarray,
        band: np.ndarray,
        bands: Sequence[str],
        edition: int = LATEST_EDITION,
        x2: ArrayLike = 0.0,
        mwebv: ArrayLike = 0.0,
        tints: Sequence[tuple[ArrayLike, np.ndarray]] = (),
    ) -> np.ndarray:
        """Microjansky at epochs laid out as in `LightCurves`; see `observed_flux`. Not clipped."""
        n = len(offsets) - 1
        return observed_flux(
            self.seds,
            rows=np.tile(np.arange(self.n_components), (n, 1)),
            amplitudes=np.broadcast_to(x0, n)[:, None] * self._shape_weights(n, x1, x2),
            z=z,
            t_ref=t0,
            offsets=offsets,
            mjd=mjd,
            band=band,
            bands=bands,
            edition=edition,
            mwebv=mwebv,
            tints=[(c, self.colour_law), *tints],
        )


def _locate(name: str) -> Path:
    if name.lower() in BUNDLED_SALT:
        return BUNDLED / f"{name.lower()}.npz"
    if name.startswith("sncosmo:"):
        return _sncosmo_folder(name.removeprefix("sncosmo:"))
    if not Path(name).is_dir():
        raise EexsimError(
            f"SALT model {name!r} is not a folder. Give a folder, {' or '.join(BUNDLED_SALT)}, "
            "or sncosmo:NAME[:VERSION] such as sncosmo:salt2:T21."
        )
    return Path(name)


def _sncosmo_folder(key: str) -> Path:
    """The model's folder in sncosmo's cache, found without starting sncosmo's download."""
    import sncosmo

    name, _, version = key.lower().partition(":")
    known = {
        (source, str(release)): loader[1][0]
        for (source, release), loader in sncosmo.models._SOURCES._loaders.items()
        if loader[0].__name__.startswith("load_salt")
    }
    matches = [k for k in known if k[0] == name and version in ("", k[1].lower())]
    if not matches:
        choices = ", ".join(f"{source}:{release}" for source, release in known)
        raise EexsimError(f"sncosmo has no SALT model {key!r}. It has {choices}.")
    folder = Path(sncosmo.builtins.DATADIR.rootdir()) / known[matches[-1]]
    if not folder.is_dir():
        raise EexsimError(
            f"sncosmo has not downloaded {key}. Run: "
            f'python -c "import sncosmo; sncosmo.get_source{matches[-1]!r}"'
        )
    return folder


def read_salt_files(name: str = DEFAULT_SALT) -> SaltFiles:
    """The surfaces of the model that `load_salt(name)` gives, at their own resolution."""
    path = _locate(name)
    return SaltFiles.read_folder(path) if path.is_dir() else SaltFiles.read_npz(path)


def load_salt(name: str = DEFAULT_SALT) -> SaltModel:
    """`salt2-t23`, `salt3`, `sncosmo:NAME[:VERSION]`, or a folder of SALT2, SALT3 or SALT3+."""
    path = _locate(name)
    files = sorted(path.glob("salt[23]_*.dat")) if path.is_dir() else [path]
    return _load(name, tuple((file, file.stat().st_mtime_ns) for file in files))


@functools.lru_cache(maxsize=8)
def _load(name: str, stamps: tuple[tuple[Path, int], ...]) -> SaltModel:
    checksum = fingerprint([file for file, _ in stamps])
    code = [Path(str(file)) for file in (__file__, salt_files.__file__, sed.__file__)]
    arrays = cached_arrays(
        "salt", fingerprint(checksum, code), lambda: _resample(read_salt_files(name))
    )
    return SaltModel(
        name=name,
        kind=str(arrays["kind"][0]),
        checksum=checksum,
        seds=SedCube(arrays["phase"], arrays["flux"], arrays["wave_range"]),
        colour_law=arrays["colour_law"],
        covariance=arrays["covariance"],
        colour_dispersion=arrays["colour_dispersion"],
    )


def _resample(files: SaltFiles) -> Arrays:
    # sncosmo's interpolator and colour law are the definition of the model that users know.
    from sncosmo.salt2utils import BicubicInterpolator, SALT2ColorLaw

    mean = files.surfaces["template_0"]
    phase = np.arange(mean.phase[0], mean.phase[-1] + PHASE_STEP / 2, PHASE_STEP)

    def sample(surface: Surface, wave: np.ndarray) -> np.ndarray:
        return BicubicInterpolator(*(np.array(part) for part in surface))(phase, wave)

    count = files.n_components
    templates = [sample(files.surfaces[f"template_{k}"], mean.wave) for k in range(count)]
    inside = np.clip(WAVE, mean.wave[0], mean.wave[-1])
    if files.kind == "salt2":
        unit = sample(files.surfaces["lc_dispersion_scaling"], inside) ** 2
    else:
        unit = f_lambda_to_f_nu(WAVE, _FILE_UNIT) ** 2
    covariance = np.empty((count, count, len(phase), len(WAVE)), dtype=np.float32)
    for i, j in itertools.combinations_with_replacement(range(count), 2):
        surface = files.surfaces[covariance_stem(files.kind, i, j)]
        covariance[i, j] = covariance[j, i] = sample(surface, inside) * unit
    law = SALT2ColorLaw(list(files.colour_range), list(files.colour_law))
    return {
        "kind": np.array([files.kind]),
        "phase": phase,
        "flux": rebin_spectra(mean.wave, _FILE_UNIT * np.array(templates)).astype(np.float32),
        "wave_range": np.tile(mean.wave[[0, -1]], (count, 1)),
        "colour_law": law(inside),
        "covariance": covariance,
        "colour_dispersion": np.interp(WAVE, *files.colour_dispersion),
    }

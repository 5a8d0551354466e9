"""Photometric bands: bundled curves, stated stand-ins and users' own."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from eexsim.core.errors import EexsimError
from eexsim.core.settings import Settings
from eexsim.data.cache import fingerprint
from eexsim.data.locations import BUNDLED

# East longitudes in degrees, by band prefix: they say when a night starts.
_SITES = {"ztf": -116.86, "lsst": -70.75, "ls4": -70.73, "sdss": -105.82, "ps1": -156.26}
_SITES["des"] = -70.81

# The stand-ins that older campaigns were made with: half-power edges in angstroms.
_TOP_HATS = {
    "ps1g": (4140, 5510),
    "ps1r": (5500, 6890),
    "ps1i": (6900, 8190),
    "ps1z": (8180, 9220),
    "ps1y": (9180, 10010),
    "atlasc": (4200, 6500),
    "atlaso": (5600, 8200),
    "kepler": (4300, 8900),
    "tess": (6000, 10000),
}
_BORROWED = {"ls4g": "lsstg", "ls4i": "lssti", "ls4z": "lsstz"}

# AB minus Vega magnitude through the curves of `bundled_band`, for the model grids.
AB_MINUS_VEGA = {
    "bessellu": 0.786,
    "bessellb": -0.104,
    "bessellv": 0.014,
    "bessellr": 0.203,
    "besselli": 0.445,
}

# UVOT's magnitude system is defined by these (Breeveld et al. 2011).
_UVOT_AB_MINUS_VEGA = {"v": -0.01, "b": -0.13, "u": 1.02, "w1": 1.51, "m2": 1.69, "w2": 1.73}
_AB_FLUX = 0.108848  # f_lambda times wavelength squared at AB magnitude 0, erg A / s / cm2

# A stored campaign keeps its edition, which its simulator and its light curves carry. 2 replaced
# stand-ins, and reads logs and chooses search bands differently. 3 has UVOT's whole red leaks and
# newer plans, integrates dust over a band, and clips SALT3+ at zero.
LATEST_EDITION = 3

_WING = 1e-3  # share of the response in each wing that a model need not cover


@dataclass(frozen=True, eq=False)
class Band:
    """A photon-counting response against wavelength in angstroms.

    `stand_in` describes the approximation where the true curve is not bundled. `longitude` is the
    telescope's, in degrees east, or NaN if there is no single site.
    """

    name: str
    wave: np.ndarray
    response: np.ndarray
    longitude: float = np.nan
    stand_in: str = ""

    @property
    def curve_bytes(self) -> bytes:
        """The curve, for checksums."""
        return np.append(self.wave, self.response).tobytes()

    @functools.cached_property
    def _cumulative(self) -> tuple[np.ndarray, np.ndarray]:
        log_wave = np.linspace(np.log(self.wave[0]), np.log(self.wave[-1]), 4001)
        response = np.interp(log_wave, np.log(self.wave), self.response)
        area = np.concatenate([[0.0], np.cumsum(response[1:] + response[:-1])])
        return log_wave, area / area[-1]

    def share_below(self, wave: ArrayLike) -> np.ndarray:
        """The share of a flat f_nu source's photons that arrive below `wave`."""
        return np.interp(np.log(wave), *self._cumulative)

    @functools.cached_property
    def wave_eff(self) -> float:
        """The response-weighted mean wavelength, as sncosmo defines it."""
        wave = np.linspace(self.wave[0], self.wave[-1], 4001)
        return float(np.average(wave, weights=np.interp(wave, self.wave, self.response)))

    @functools.cached_property
    def wave_pivot(self) -> float:
        """The wavelength that turns the band's mean f_lambda into its mean f_nu."""
        wave = np.linspace(self.wave[0], self.wave[-1], 4001)
        response = np.interp(wave, self.wave, self.response)
        return float(np.sqrt((response * wave).sum() / (response / wave).sum()))

    @functools.cached_property
    def limits(self) -> tuple[float, float]:
        """The wavelengths that hold all but 0.1% of the response on either side."""
        log_wave, share = self._cumulative
        low, high = np.exp(log_wave[np.searchsorted(share, [_WING, 1 - _WING])])
        return float(low), float(high)


_registered: dict[str, Band] = {}


@functools.cache
def _bundled(edition: int) -> dict[str, Band]:
    if edition == 1:
        curves = _load_curves("more_filters.npz") | _load_curves("space_filters.npz")
        return _as_bands(curves) | _original()
    newer = _as_bands(_load_curves("more_filters.npz" if edition == 2 else "red_leaks.npz"))
    return _bundled(edition - 1) | newer


@functools.cache
def _original() -> dict[str, Band]:
    """The first release's bands, on which the model grids and older campaigns rest."""
    curves = _load_curves("filters.npz")
    for name, lender in _BORROWED.items():
        curves[name] = curves[lender][0], f"the {lender} curve"
    for name, (low, high) in _TOP_HATS.items():
        curve = np.array([[low - 50, low + 50, high - 50, high + 50], [0.0, 1.0, 1.0, 0.0]])
        curves[name] = curve, f"a top hat from {low} to {high} A"
    return _as_bands(curves)


def _load_curves(file_name: str) -> dict[str, tuple[np.ndarray, str]]:
    with np.load(BUNDLED / file_name) as file:
        return {name: (file[name].astype(float), "") for name in file.files}


def _as_bands(curves: dict[str, tuple[np.ndarray, str]]) -> dict[str, Band]:
    return {
        name: Band(name, curve[0], curve[1], _SITES.get(name[:-1], np.nan), stand_in)
        for name, (curve, stand_in) in curves.items()
    }


def band_names() -> list[str]:
    """Every band that `get_band` knows."""
    return sorted({*_bundled(LATEST_EDITION), *_registered})


def bundled_band(name: str) -> Band:
    """The first release's curve if it had one, whatever is registered: for results kept on disk."""
    return _original().get(name) or _bundled(LATEST_EDITION)[name]


def standard_blue() -> Band:
    """The B band that defines SALT's peak magnitude. It is fixed, so that a seed's draws are."""
    return _registered.get("bessellb") or bundled_band("bessellb")


def edition_of(provenance: Mapping[str, Any] | None) -> int:
    """The edition that a stored campaign was made with; the latest, if there is no campaign."""
    return LATEST_EDITION if provenance is None else provenance.get("curve_edition", 1)


def ab_minus_vega(name: str) -> float:
    """What to add to a Vega magnitude in this band: the AB magnitude of CALSPEC's Vega."""
    if name.startswith("uvot") and name not in _registered:
        return _UVOT_AB_MINUS_VEGA[name.removeprefix("uvot")]
    return _vega_magnitude(get_band(name))


@functools.lru_cache(maxsize=64)
def _vega_magnitude(band: Band) -> float:
    wave, flux = np.load(BUNDLED / "vega.npy").astype(float)  # even steps in log wavelength
    response = np.interp(wave, band.wave, band.response, left=0, right=0)
    return round(float(-2.5 * np.log10(np.average(flux * wave**2 / _AB_FLUX, weights=response))), 3)


def registered_bands() -> tuple[Band, ...]:
    """The bands that users have added in this process."""
    return tuple(_registered.values())


def restore_bands(bands: Iterable[Band]) -> None:
    """Take on the bands that `registered_bands` gave in another process."""
    _registered.clear()
    _registered.update({band.name: band for band in bands})


def get_band(name: str, edition: int = LATEST_EDITION) -> Band:
    """The band called `name`; a registered one takes precedence over a bundled one."""
    band = _registered.get(name) or _bundled(edition).get(name)
    if band is None:
        raise EexsimError(
            f"unknown band {name!r}. Known bands: {', '.join(band_names())}. "
            "Add your own under [bands.NAME] in the configuration, or with register_band()."
        )
    return band


def band_checksums(names: Iterable[str], edition: int = LATEST_EDITION) -> dict[str, str]:
    """Of each band's curve and site, wherever they were read from."""
    return {
        band.name: fingerprint(band.curve_bytes, f"{band.longitude:g}")
        for band in (get_band(name, edition) for name in names)
    }


def register_band(
    name: str, wave: ArrayLike, response: ArrayLike, longitude: float | None = None
) -> Band:
    """Add or replace a band, for this process and its workers.

    Args:
        name: What files and logs call it.
        wave, response: Wavelengths in angstroms, and the photon-counting response there.
        longitude: The telescope's east longitude in degrees, which says when its nights start.

    Returns:
        The `Band`.

    Example:
        api.register_band("mine", [4000, 4100, 5400, 5500], [0, 1, 1, 0])
    """
    wave, response = np.asarray(wave, dtype=float), np.asarray(response, dtype=float)
    if wave.ndim != 1 or wave.shape != response.shape or len(wave) < 2:
        raise EexsimError(f"band {name!r} needs two equally long columns of two or more rows")
    if not (np.isfinite(response).all() and response.min() >= 0 and response.max() > 0):
        raise EexsimError(f"band {name!r}: the response must be finite, not negative, not all zero")
    if not (wave.min() >= 1000 and wave.max() <= 30_000):
        raise EexsimError(
            f"band {name!r} spans {wave.min():g} to {wave.max():g}: give wavelengths in angstroms"
        )
    order = np.argsort(wave)
    site = np.nan if longitude is None else longitude
    _registered[name] = Band(name, wave[order], response[order], site)
    return _registered[name]


class BandFile(Settings):
    """A user's band in a configuration."""

    file: str = Field(description="Two columns: wavelength in angstroms, photon response.")
    longitude: float | None = Field(
        None, ge=-180, le=360, description="The telescope's east longitude, degrees."
    )

    def register(self, name: str) -> Band:
        """Read the curve and register it as `name`."""
        try:
            rows = Path(self.file).read_text(encoding="utf-8-sig").replace(",", " ").splitlines()
            wave, response = np.loadtxt(rows, usecols=(0, 1), unpack=True)
        except (OSError, ValueError) as error:
            raise EexsimError(f"band {name!r}: cannot read {self.file} ({error})") from None
        return register_band(name, wave, response, self.longitude)

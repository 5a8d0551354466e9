"""Milky Way reddening: the SFD map and the Fitzpatrick (1999) law."""

from __future__ import annotations

import functools
from collections.abc import Callable

import extinction
import numpy as np
from numpy.typing import ArrayLike

from eexsim.data.locations import BUNDLED
from eexsim.photometry.bands import Band

MILKY_WAY_RV = 3.1
SFD_RESCALING = 0.86  # Schlafly & Finkbeiner (2011); applied in `milky_way_ebv` and nowhere else

_LOG_WAVE_STEP = 0.01

_ICRS_TO_GALACTIC = np.array(
    [
        [-0.0548755604162154, -0.8734370902348850, -0.4838350155487132],
        [+0.4941094278755837, -0.4448296299600112, +0.7469822444972189],
        [-0.8676661490190047, -0.1980763734312015, +0.4559837761750669],
    ]
)


def galactic_coordinates(ra: ArrayLike, dec: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Galactic longitude and latitude of ICRS positions, all in degrees."""
    ra, dec = np.radians(ra), np.radians(dec)
    icrs = np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)
    x, y, z = (a * icrs[0] + b * icrs[1] + c * icrs[2] for a, b, c in _ICRS_TO_GALACTIC)
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arcsin(np.clip(z, -1, 1)))


@functools.cache
def _sfd_map() -> np.ndarray:
    return np.load(BUNDLED / "sfd_ebv_nside64.npy").astype(float)


def milky_way_ebv(ra: ArrayLike, dec: ArrayLike) -> np.ndarray:
    """Rescaled SFD E(B-V) in magnitudes, interpolated in a map with 0.9 deg pixels."""
    import healpy  # slow to import, and a catalogue usually brings its own values

    longitude, latitude = galactic_coordinates(ra, dec)
    return SFD_RESCALING * healpy.get_interp_val(_sfd_map(), longitude, latitude, lonlat=True)


def extinction_per_ebv(wave: ArrayLike, r_v: float = MILKY_WAY_RV) -> np.ndarray:
    """A(wave) / E(B-V) of Fitzpatrick (1999), with `wave` in angstroms."""
    return extinction.fitzpatrick99(np.array(wave, dtype=float, ndmin=1), r_v, r_v)


def band_transmission(
    band: Band, ebv: ArrayLike, spectrum: Callable[[np.ndarray], ArrayLike] = np.ones_like
) -> np.ndarray:
    """The share of `band`'s light that passes the Milky Way's dust, for each `ebv`.

    `spectrum` gives the source's f_nu at observed wavelengths; by default it is flat. It matters in
    the ultraviolet, where much of a red source's light comes through a filter's red leak.
    """
    ebv = np.asarray(ebv, dtype=float)
    low, high = band.wave[[0, -1]]
    edges = np.geomspace(low, high, 2 + int(np.log(high / low) / _LOG_WAVE_STEP))
    wave = np.sqrt(edges[1:] * edges[:-1])
    photons = np.diff(band.share_below(edges)) * spectrum(wave)
    passed = photons * np.exp(-0.4 * np.log(10) * ebv[..., None] * extinction_per_ebv(wave))
    return passed.sum(axis=-1) / photons.sum(axis=-1)


def band_extinction(
    band: Band, ebv: ArrayLike, spectrum: Callable[[np.ndarray], ArrayLike] = np.ones_like
) -> np.ndarray:
    """`band_transmission` in magnitudes."""
    return -2.5 * np.log10(band_transmission(band, ebv, spectrum))

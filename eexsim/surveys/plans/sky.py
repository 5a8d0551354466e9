"""The Sun, the Moon, and what they and the air cost in depth. Angles are in degrees.

The positions are the usual low-precision series, good to a degree: ample for a plan, and far
quicker than an ephemeris.
"""

from __future__ import annotations

import numpy as np

from eexsim.surveys.index import unit_vectors

SIDEREAL_RATE = 360.98564736629  # degrees a day
_J2000 = 51544.5
_OBLIQUITY = np.radians(23.439)

# Round values for a good site at the wavelengths of ugrizy: extinction in mag per airmass, and
# moonlight over dark sky relative to the V band. Moonlight is blue, and the dark sky red.
_WAVE = (3700, 4800, 6200, 7500, 8700, 9700)
_EXTINCTION = (0.47, 0.21, 0.13, 0.10, 0.07, 0.17)
_MOON_CONTRAST = (2.0, 1.5, 0.6, 0.27, 0.1, 0.04)
_V_EXTINCTION = 0.17
_V_DARK_SKY = 79.0  # nanolamberts: 21.6 mag per square arcsecond


def _sin(degrees: np.ndarray) -> np.ndarray:
    return np.sin(np.radians(degrees))


def _from_ecliptic(longitude: np.ndarray, latitude: np.ndarray, days: np.ndarray) -> np.ndarray:
    x, y, z = unit_vectors(longitude - 3.824e-5 * days, latitude).T  # precessed to J2000
    cos, sin = np.cos(_OBLIQUITY), np.sin(_OBLIQUITY)
    return np.stack([x, cos * y - sin * z, sin * y + cos * z], axis=-1)


def sun_vectors(mjd: np.ndarray) -> np.ndarray:
    """Equatorial unit vectors to the Sun."""
    days = mjd - _J2000
    longitude = 280.460 + 0.9856474 * days + 1.915 * _sin(357.528 + 0.9856003 * days)
    return _from_ecliptic(longitude, np.zeros_like(days), days)


def moon_vectors(mjd: np.ndarray) -> np.ndarray:
    """Geocentric equatorial unit vectors to the Moon."""
    days = mjd - _J2000
    anomaly, elongation = 134.963 + 13.064993 * days, 297.850 + 12.190749 * days
    longitude = 218.316 + 13.176396 * days + 6.289 * _sin(anomaly)
    longitude += 1.274 * _sin(2 * elongation - anomaly) + 0.658 * _sin(2 * elongation)
    return _from_ecliptic(longitude, 5.128 * _sin(93.272 + 13.229350 * days), days)


def sidereal_angle(mjd: np.ndarray, longitude: float) -> np.ndarray:
    """The RA on the meridian."""
    return (280.46061837 + SIDEREAL_RATE * (mjd - _J2000) + longitude) % 360


def half_arc(dec: np.ndarray, latitude: float, altitude: float) -> np.ndarray:
    """The hour angle within which `dec` is above `altitude`: 0 if never, 180 if always."""
    dec, site = np.radians(dec), np.radians(latitude)
    cosine = (
        (np.sin(np.radians(altitude)) - np.sin(dec) * np.sin(site)) / np.cos(dec) / np.cos(site)
    )
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of unit vectors along the last axis."""
    return np.degrees(np.arccos(np.clip((a * b).sum(axis=-1), -1, 1)))


def _scattering_airmass(zenith_distance: np.ndarray) -> np.ndarray:
    return (1 - 0.96 * _sin(zenith_distance) ** 2) ** -0.5


def _moonlight(mjd: np.ndarray, target: np.ndarray, zenith: np.ndarray) -> np.ndarray:
    """Scattered moonlight over the dark zenith sky in V (Krisciunas & Schaefer 1991)."""
    moon = moon_vectors(mjd)
    phase = 180 - angle_between(moon, sun_vectors(mjd))
    apart, moon_zenith = angle_between(moon, target), angle_between(moon, zenith)
    illuminance = 10 ** (-0.4 * (3.84 + 0.026 * phase + 4e-9 * phase**4))
    scattering = 10**5.36 * (1.06 + np.cos(np.radians(apart)) ** 2) + 10 ** (6.15 - apart / 40)
    arriving = 10 ** (-0.4 * _V_EXTINCTION * _scattering_airmass(moon_zenith))
    column = 1 - 10 ** (-0.4 * _V_EXTINCTION * _scattering_airmass(angle_between(target, zenith)))
    return (moon_zenith < 90) * illuminance * scattering * arriving * column / _V_DARK_SKY


def depth_loss(
    mjd: np.ndarray,
    ra: np.ndarray,
    dec: np.ndarray,
    wave: np.ndarray,
    site: tuple[float, float],
    moon: bool = True,
) -> np.ndarray:
    """Magnitudes lost against the dark zenith, for `wave` (angstroms) of shape (exposures, chips).

    At airmass X a sky-limited exposure loses k (X - 1) to extinction, 2.5 log X^0.6 to seeing
    and 1.25 log (X + moonlight) to the sky.
    """
    target = unit_vectors(ra, dec)
    zenith = unit_vectors(sidereal_angle(mjd, site[1]), np.full(len(mjd), site[0]))
    airmass = 1 / np.maximum((target * zenith).sum(axis=-1, keepdims=True), 0.1)
    moonlight = _moonlight(mjd, target, zenith)[:, None] if moon else 0.0
    sky = airmass + moonlight * np.interp(wave, _WAVE, _MOON_CONTRAST)
    extinction = np.interp(wave, _WAVE, _EXTINCTION) * (airmass - 1)
    return extinction + 1.5 * np.log10(airmass) + 1.25 * np.log10(sky)

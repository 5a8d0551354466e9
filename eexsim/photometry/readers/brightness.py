"""Fluxes, magnitudes and upper limits of plain tables, as AB microjansky."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eexsim.core.tabular import key_of
from eexsim.core.tabular.columns import to_number
from eexsim.photometry.bands import AB_MINUS_VEGA
from eexsim.photometry.lightcurves import ZERO_POINT, magnitude_to_flux
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.sheet import Sheet

_MAGNITUDES = (0.0, 40.0)  # beyond these, a value such as 99 or -999 stands for none
_SPACE_BANDS = {"kepler", "tess"}  # their fluxes are usually counts without a zero point
_YES = {"1", "true", "t", "yes", "y", ">", "<", "ul", "limit", "upper"}
_NO = {"0", "false", "f", "no", "n"}

_NO_FLUX = (-999, -9999, -99999)
_IN_JANSKY = [name + unit for name in ("flux", "fnu", "") for unit in aliases.JANSKY_ZERO_POINTS]


class Brightness(NamedTuple):
    """NaN marks a row without a usable value."""

    flux: np.ndarray
    fluxerr: np.ndarray
    is_limit: np.ndarray
    calibrated: bool = True


def read_brightness(sheet: Sheet, band: np.ndarray) -> Brightness:
    """From the fluxes if their zero point is known, else from the magnitudes."""
    flux_name = sheet.find(*aliases.FLUX, *_IN_JANSKY)
    if not flux_name:
        sheet.column("flux", *aliases.MAG, what="flux or magnitude")
    zp = _zero_point(sheet, flux_name) if flux_name else None
    if flux_name and (zp is not None or not sheet.find(*aliases.MAG)):
        return _from_fluxes(sheet, flux_name, zp, band)
    if flux_name:
        sheet.notes.append("Magnitudes were read, because the fluxes have no zero point (--zp)")
    return from_magnitudes(sheet, band)


def from_magnitudes(sheet: Sheet, band: np.ndarray) -> Brightness:
    """f = 10^(-0.4 (m - 23.9)) and sigma_f = 0.4 ln(10) f sigma_m; a limit gives only the noise."""
    column = sheet.column(*aliases.MAG)
    mag, marked = sheet.numbers(*aliases.MAG), _marked_as_limit(sheet)
    if column.dtype.kind == "O":
        codes, cells = sheet.labels(*aliases.MAG)
        mag = np.array([to_number(cell.lstrip("<>")) for cell in cells])[codes]
        marked |= np.array([cell.startswith(("<", ">")) for cell in cells], bool)[codes]
    if ((mag > -25) & (mag < 0)).sum() > len(mag) / 2:
        raise sheet.error(f"column {column.name!r} is negative. Give apparent magnitudes.")
    error = sheet.numbers(*aliases.MAG_ERROR, what="magnitude error")
    scale = _to_ab(sheet, band, "vega", sheet.unit(str(column.name)) + key_of(column.name))
    flux = magnitude_to_flux(_plausible(mag)) * scale
    fluxerr = 0.4 * np.log(10) * flux * np.where(error < 9, error, np.nan)
    limit = np.where(marked & np.isfinite(flux), flux, _limit_column(sheet) * scale)
    is_limit = marked | (np.isfinite(limit) & ~(fluxerr > 0) & ~(flux > 1.01 * limit))
    if sheet.has("isdiffpos"):  # ZTF alerts give the magnitude of a negative difference too
        codes, cells = sheet.labels("isdiffpos")
        flux *= np.array([-1 if cell.lower() in (*_NO, "-1") else 1 for cell in cells])[codes]
    return _with_limits(sheet, flux, fluxerr, limit, is_limit)


def _from_fluxes(
    sheet: Sheet, name: str, zp: ArrayLike | str | None, band: np.ndarray
) -> Brightness:
    if zp is None and not _SPACE_BANDS.issuperset(band):
        raise sheet.error(
            f"the fluxes in column {name!r} have no zero point. Add a zp column, or pass --zp "
            "(23.9 for microjansky; 'arbitrary' if the scale is unknown)."
        )
    calibrated = not (zp is None or isinstance(zp, str))
    physical = _unit_zero_point(sheet, name) is not None
    to_ab = _to_ab(sheet, band, "", "ab" if physical or not calibrated else "")
    scale = magnitude_to_flux(zp if calibrated and zp is not None else ZERO_POINT) * to_ab
    with_units = [
        x + unit for x in aliases.errors_of("flux") for unit in aliases.JANSKY_ZERO_POINTS
    ]
    errors = (*aliases.errors_of(key_of(name), "flux"), *(with_units if physical else ()))
    error_name = str(sheet.column(*errors, *aliases.ERROR, what="flux error").name)
    error_zp = _unit_zero_point(sheet, error_name) if physical else None
    flux = sheet.numbers(name)
    flux = np.where(np.isin(flux, _NO_FLUX), np.nan, flux) * scale
    fluxerr = sheet.numbers(error_name) * (magnitude_to_flux(error_zp) if error_zp else scale)
    marked, limit = _marked_as_limit(sheet), _limit_column(sheet) * to_ab
    is_limit = (marked | (np.isnan(flux) & np.isfinite(limit))) & ~(fluxerr > 0)
    limit = np.where(flux > 0, flux, limit)
    flux, fluxerr, *_ = _with_limits(sheet, flux, fluxerr, limit, is_limit)
    return Brightness(np.where(marked, 0.0, flux), fluxerr, is_limit | marked, calibrated)


def _with_limits(
    sheet: Sheet, flux: np.ndarray, fluxerr: np.ndarray, limit: np.ndarray, is_limit: np.ndarray
) -> Brightness:
    if is_limit.any():
        fluxerr = np.where(is_limit, limit / sheet.option("limit_sigma"), fluxerr)
    return Brightness(np.where(is_limit, 0.0, flux), fluxerr, is_limit)


def _unit_zero_point(sheet: Sheet, name: str) -> float | None:
    units = aliases.JANSKY_ZERO_POINTS
    in_name = (zp for unit, zp in units.items() if key_of(name).endswith(unit))
    return next(in_name, units.get(sheet.unit(name)))


def _zero_point(sheet: Sheet, name: str) -> ArrayLike | str | None:
    if (zp := _unit_zero_point(sheet, name)) is not None:
        return zp
    if key_of(name) == "fluxcal":  # SNANA's convention; its ZEROPT column is the image's own
        return 27.5
    if sheet.find(*aliases.ZERO_POINT):
        zps = sheet.numbers(*aliases.ZERO_POINT)
        return np.where(np.abs(zps) <= 50, zps, np.nan)
    if abs(zp := to_number(sheet.keyword(*aliases.ZERO_POINT))) <= 50:
        return zp
    return sheet.option("zp")


def _plausible(mag: np.ndarray) -> np.ndarray:
    return np.where((mag > _MAGNITUDES[0]) & (mag < _MAGNITUDES[1]), mag, np.nan)


def _limit_column(sheet: Sheet) -> np.ndarray:
    """The flux at the limiting magnitude. A column such as `limit` holds that, or a yes or no."""
    mag = sheet.optional(*aliases.LIMIT_MAG, *aliases.IS_LIMIT)
    return magnitude_to_flux(_plausible(np.where(mag > 1, mag, np.nan)))


def _marked_as_limit(sheet: Sheet) -> np.ndarray:
    for names, words in ((aliases.IS_LIMIT, _YES), (aliases.IS_DETECTION, _NO)):
        # A measured flux stays a measurement even where it is no detection.
        if sheet.find(*names) and not (words is _NO and sheet.find(*aliases.FLUX)):
            codes, cells = sheet.labels(*names)
            return np.array([cell.lower() in words for cell in cells], bool)[codes]
    return np.zeros(len(sheet), bool)


def _to_ab(sheet: Sheet, band: np.ndarray, customary: str, hint: str) -> np.ndarray:
    """The factor from the file's magnitude system to AB.

    `hint` is what the column's name and unit say; `customary` is assumed for UBVRI, if not empty.
    """
    stated = str(sheet.keyword(*aliases.MAG_SYSTEM) or "")
    codes, systems = np.zeros(len(sheet), int), ["ab" if "ab" in hint else stated]
    if sheet.find(*aliases.MAG_SYSTEM):
        codes, systems = sheet.labels(*aliases.MAG_SYSTEM)
    offset = np.zeros(len(sheet))
    for code, system in enumerate(key_of(system).removesuffix("mag") for system in systems):
        for name in set(band[codes == code]) - {""} if system != "ab" else ():
            offset[(codes == code) & (band == name)] = _ab_offset(sheet, name, system, customary)
    return 10 ** (-0.4 * offset)


def _ab_offset(sheet: Sheet, band: str, system: str, customary: str) -> float:
    if not system and band in AB_MINUS_VEGA:
        system = sheet.option("mag_system")
        if system == "auto" and not customary:
            raise sheet.error(
                f"the zero point in {band} may be Vega or AB. Say which with "
                "--set input.mag_system=vega or --set input.mag_system=ab."
            )
        if system == "auto":
            system = customary
            sheet.notes.append("UBVRI magnitudes were taken as Vega; see input.mag_system")
    if system in ("", "ab"):
        return 0.0
    if system != "vega" or band not in AB_MINUS_VEGA:
        raise sheet.error(
            f"{band} is given in the system {system!r}. Only AB, and Vega for UBVRI, can be read: "
            "convert these rows to AB."
        )
    return AB_MINUS_VEGA[band]

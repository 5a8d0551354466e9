"""Fluxes, magnitudes and upper limits of plain tables, as AB microjansky."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from eexsim.core.tabular import key_of
from eexsim.core.tabular.columns import to_number
from eexsim.photometry.bands import ab_minus_vega, band_names
from eexsim.photometry.lightcurves import flux_to_magnitude, magnitude_to_flux
from eexsim.photometry.readers import aliases, limits, scales
from eexsim.photometry.readers.sheet import Sheet

_MAGNITUDES = (0.0, 40.0)  # beyond these, a value such as 99 or -999 stands for none
_NO_FLUX = (-999, -9999, -99999)
_LARGEST_ERROR = 9.0  # mag; 9.99 and 99 stand for none
_DISAGREEMENT = 0.1  # mag
_IN_JANSKY = [x + unit for x in ("flux", "fnu", "f", "forced", "") for unit in aliases.JANSKYS]
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_CELL = re.compile(
    rf"([<>\u2264\u2265]?)=?\s*{_NUMBER}\s*(?:(?:\u00b1|\+/?-)\s*{_NUMBER}|\(\s*{_NUMBER}\s*\))?"
)


class Brightness(NamedTuple):
    """NaN marks a row without a usable value."""

    flux: np.ndarray
    fluxerr: np.ndarray
    is_limit: np.ndarray
    calibrated: np.ndarray | bool = True


class Cells(NamedTuple):
    """A column's numbers, the errors beside them in the same cells, and the cells with `>`."""

    values: np.ndarray
    errors: np.ndarray
    marked: np.ndarray


def flux_column(sheet: Sheet) -> str | None:
    """The column of fluxes, if there is one."""
    return sheet.find(*aliases.FLUX, *_IN_JANSKY)


def read_brightness(sheet: Sheet, mjd: np.ndarray, band: np.ndarray) -> Brightness:
    """From the fluxes if their scale is known, else from the magnitudes."""
    flux_name, mag_name = flux_column(sheet), sheet.find(*aliases.MAG)
    if not flux_name:
        sheet.column("flux", *aliases.MAG, what="flux or magnitude")
    if not flux_name or (mag_name and sheet.option("brightness") == "mag"):
        return _from_magnitudes(sheet, mjd, band, limits.marked_as_limit(sheet, False))
    scale = scales.flux_scale(sheet, flux_name, band)
    if scale is None and mag_name:
        sheet.notes.append("Magnitudes were read, because the fluxes have no zero point (--zp)")
        return _from_magnitudes(sheet, mjd, band, limits.marked_as_limit(sheet, False))
    if scale is None and not scales.in_space(band).all():
        raise sheet.error(
            f"the fluxes in column {flux_name!r} have no zero point. Add a zp column, or pass --zp "
            "(23.9 for microjansky; 'arbitrary' if the scale is unknown)."
        )
    marked = limits.marked_as_limit(sheet, True)
    scale = scale or scales.arbitrary_scale(sheet, flux_name)
    read = _from_fluxes(sheet, flux_name, scale, band, marked)
    if not mag_name or not np.any(read.calibrated) or sheet.options.brightness:
        return read
    mag = _plausible(read_cells(sheet, mag_name).values)
    _check_agreement(sheet, flux_name, mag_name, read, mag, band)
    only_magnitude = np.isfinite(mag) & ~(np.isfinite(read.flux) & (read.fluxerr > 0))
    if only_magnitude.any() and sheet.find(*aliases.MAG_ERROR[: -len(aliases.ERROR)]):
        other = _from_magnitudes(sheet, mjd, band, marked)
        sheet.meanings[mag_name] += ", for rows without a flux"
        flux, error, is_limit = (np.where(only_magnitude, other[k], read[k]) for k in range(3))
        return Brightness(flux, error, is_limit, read.calibrated)
    return read


def read_cells(sheet: Sheet, name: str) -> Cells:
    """A column with cells such as `>20.5`, `17.95 +- 0.03`, `17.95 (0.03)` or `17.95(03)`."""
    if sheet.column(name).dtype.kind != "O":
        nothing = np.broadcast_to(np.nan, len(sheet))
        return Cells(sheet.numbers(name), nothing, np.zeros(len(sheet), bool))
    codes, cells = sheet.labels(name)
    parsed = np.array([_parse_cell(cell) for cell in cells]).reshape(-1, 3)[codes]
    return Cells(parsed[:, 0], parsed[:, 1], parsed[:, 2] == 1)


def _parse_cell(cell: str) -> tuple[float, float, bool]:
    if not (parts := _CELL.fullmatch(cell.replace("\u2212", "-"))):
        return np.nan, np.nan, False
    error = to_number(parts[3] or parts[4])
    if parts[4] and parts[4].isdigit():  # in units of the last digit
        error /= 10 ** len(parts[2].partition(".")[2])
    return float(parts[2]), error, bool(parts[1])


def _from_magnitudes(
    sheet: Sheet, mjd: np.ndarray, band: np.ndarray, marks: np.ndarray | None
) -> Brightness:
    """f = 10^(-0.4 (m - 23.9)) and sigma_f = 0.4 ln(10) f sigma_m; a limit gives only the noise."""
    name = str(sheet.column(*aliases.MAG, what="magnitude").name)
    mag, error, marked = read_cells(sheet, name)
    mag, marked = (
        mag * scales.magnitudes_in(sheet, name),
        marked | (False if marks is None else marks),
    )
    if ((mag > -25) & (mag < 0)).sum() > len(mag) / 2:
        raise sheet.error(f"column {name!r} is negative. Give apparent magnitudes.")
    error_name = None
    if sheet.find(*aliases.MAG_ERROR) or not np.isfinite(error).any():
        error_name = str(sheet.column(*aliases.MAG_ERROR, what="magnitude error").name)
        error = _magnitude_errors(sheet, error_name)
    scale = scales.to_ab(sheet, name, band, "vega")
    flux = magnitude_to_flux(_plausible(mag)) * scale
    fluxerr = scales.FLUX_PER_MAGNITUDE * flux * error
    limit_name, depth = _depth(sheet, band, scale)
    # Without an error, a magnitude at the limit, or where nothing else marks limits, is one.
    unmeasured = ~(fluxerr > 0)
    is_limit = marked | (np.isfinite(depth) & unmeasured & ~(flux > 1.01 * depth))
    bare = unmeasured & np.isfinite(flux) & np.isnan(depth) & ~marked
    if bare.any() and not marked.any() and marks is None and not unmeasured.all():
        bare &= ~limits.amid_detections(sheet, mjd, band, flux, ~unmeasured)
        marked, is_limit = bare, is_limit | bare
        sheet.notes += ["Magnitudes without an error were taken as upper limits"] * bool(bare.any())
    limit = np.where(marked & np.isfinite(flux), flux, depth)
    if sheet.has("isdiffpos"):  # ZTF alerts give the magnitude of a negative difference too
        codes, cells = sheet.labels("isdiffpos", what="sign of the flux")
        flux *= np.array([-1 if cell.lower() in (*limits.NO, "-1") else 1 for cell in cells])[codes]
    if is_limit.any():
        sigmas = limits.limit_sigmas(sheet, limit_name, name)
        fluxerr = np.where(is_limit, limit / sigmas, fluxerr)
    return Brightness(np.where(is_limit, 0.0, flux), fluxerr, is_limit)


def _magnitude_errors(sheet: Sheet, name: str) -> np.ndarray:
    """NaN where a cell stands for none."""
    stated = sheet.numbers(name)
    size = scales.magnitude_errors(sheet, name)
    error, is_placeholder = stated * size, np.isin(np.floor(stated), (9, 99, 999, 9999))
    real = error[(error > 0) & np.isfinite(error) & ~is_placeholder]
    if len(real) > 2 and np.quantile(real, 0.1) > 2:
        raise sheet.error(
            f"the errors in column {name!r} are about {np.median(real):g}, too large for "
            f"magnitudes. State their unit, as in '{name} (mmag)'."
        )
    return np.where(error < _LARGEST_ERROR, error, np.nan)


def _from_fluxes(
    sheet: Sheet, name: str, scale: scales.Scale, band: np.ndarray, marks: np.ndarray | None
) -> Brightness:
    flux, error, marked = read_cells(sheet, name)
    flux = np.where(np.isin(flux, _NO_FLUX), np.nan, flux) * scale.factor
    with_units = [x + unit for x in aliases.errors_of("flux", "fnu") for unit in aliases.JANSKYS]
    errors = (*aliases.errors_of(key_of(name), "flux"), *with_units, *aliases.ERROR)
    if sheet.find(*errors) or not np.isfinite(error).any():
        error_name = str(sheet.column(*errors, what="flux error").name)
        fluxerr = scales.flux_errors(sheet, error_name, name, flux, scale, band)
    else:
        fluxerr = error * scale.factor
    if (
        marks is not None and not (marks & (flux < 0) & (fluxerr > 0)).any()
    ):  # else they are measured
        marked |= marks
    elif marks is not None:
        marked |= marks & ~(np.isfinite(flux) & (fluxerr > 0))
    is_limit = marked
    if (unmeasured := (marked | np.isnan(flux)) & ~(fluxerr > 0)).any():
        limit_name, limit = _depth(sheet, band, None)
        limit = np.where(flux > 0, flux, limit)
        is_limit = marked | (unmeasured & np.isfinite(limit))
        if is_limit.any():
            sigmas = limits.limit_sigmas(sheet, limit_name, name)
            fluxerr = np.where(unmeasured & is_limit, limit / sigmas, fluxerr)
    flux[is_limit] = 0.0
    return Brightness(flux, fluxerr, is_limit, scale.calibrated)


def _depth(
    sheet: Sheet, band: np.ndarray, to_ab: np.ndarray | None
) -> tuple[str | None, np.ndarray]:
    """The column of limiting magnitudes and their fluxes; `to_ab` is that of the magnitudes."""
    if not (name := limits.limit_column(sheet)):
        return None, np.full(len(sheet), np.nan)
    sheet.meanings[name] = "limiting magnitude"
    mag = read_cells(sheet, name).values * scales.magnitudes_in(sheet, name)
    if to_ab is None or re.search(r"(?i)\b(ab|vega)", sheet.unit(name)):
        to_ab = scales.to_ab(sheet, name, band, "vega")
    return name, magnitude_to_flux(_plausible(np.where(mag > 1, mag, np.nan))) * to_ab


def _check_agreement(
    sheet: Sheet, flux_name: str, mag_name: str, read: Brightness, mag: np.ndarray, band: np.ndarray
) -> None:
    """Refuse fluxes and magnitudes that differ by more than AB and Vega do."""
    difference = flux_to_magnitude(read.flux) - mag
    sure = np.isfinite(difference) & (read.flux > 5 * read.fluxerr) & (band >= 0) & read.calibrated
    for code in np.unique(band[sure]).tolist():
        own = sure & (band == code)
        typical = float(np.median(difference[own & (read.flux >= np.median(read.flux[own]))]))
        name = band_names()[code]
        if (
            abs(typical) > _DISAGREEMENT
            and abs(abs(typical) - abs(ab_minus_vega(name))) > _DISAGREEMENT
        ):
            raise sheet.error(
                f"in {name}, column {flux_name!r} ({sheet.meanings[flux_name]}) is "
                f"{abs(typical):.2f} mag {'fainter' if typical > 0 else 'brighter'} than column "
                f"{mag_name!r}. Correct one, or choose with --set input.brightness=flux or mag."
            )
    sheet.meanings[mag_name] = "only compared with the flux"


def _plausible(mag: np.ndarray) -> np.ndarray:
    return np.where((mag > _MAGNITUDES[0]) & (mag < _MAGNITUDES[1]), mag, np.nan)

"""Units, zero points and magnitude systems: whatever a table states is used, or refused."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from eexsim.core.tabular import key_of
from eexsim.core.tabular.columns import to_number
from eexsim.core.tabular.units import sigmas_in, size_of, without_sigmas
from eexsim.photometry.bands import ab_minus_vega, band_names, get_band
from eexsim.photometry.lightcurves import ZERO_POINT, magnitude_to_flux
from eexsim.photometry.readers import aliases
from eexsim.photometry.readers.band_names import known_band
from eexsim.photometry.readers.curve import NO_BAND
from eexsim.photometry.readers.sheet import Sheet, to_text

FLUX_PER_MAGNITUDE = 0.4 * np.log(10)
SNANA_ZERO_POINT = 27.5  # of files without the key ZP_FLUXCAL

_LIGHT_SPEED = 2.99792458e18  # angstroms a second
_MICROJANSKY = 1e-29  # erg / s / cm2 / Hz
_NO_UNIT = re.compile(  # words in brackets that leave the scale as it is
    r"\b(ab|vega|psf|obs|observed|apparent|diff|difference|forced|calibrated|aperture|stat|total|"
    r"limit|upper|dimensionless)\b|[,;]|^[^\w%]+$",
    re.IGNORECASE,
)
_COUNTS = re.compile(r"(adu|dn|cts?|counts?|c|e|electrons?|cps|fluxcal)((per)?(s|sec|second)1?)?")
_ARBITRARY = re.compile(r"arb|rel|norm|scaled")
_STATED_ZERO_POINT = re.compile(r"(?:zpt?|zero ?point)\W*?(-?\d+\.?\d*)", re.IGNORECASE)
_IN_AB = ("ab", "sdss", "ps1", "ztf", "lsst")
_IN_VEGA = ("vega", "landolt", "johnson", "bessell", "johnsoncousins")


class Scale(NamedTuple):
    """Microjansky per unit of a flux column. `physical`: by its unit, not by a zero point."""

    factor: np.ndarray | float
    physical: bool = False
    calibrated: np.ndarray | bool = True


def flux_scale(sheet: Sheet, name: str, band: np.ndarray) -> Scale | None:
    """By the column's unit, else by a zero point; None if nothing gives one."""
    unit = _bare_unit(sheet, name)
    if (factor := _physical(sheet, name, band)) is not None:
        sheet.meanings[name] = f"flux, {unit or _unit_in_name(name)}"
        return Scale(factor, physical=True)
    in_unit = _STATED_ZERO_POINT.search(unit)
    is_arbitrary = bool(_ARBITRARY.match(key_of(unit)))
    if unit and not (in_unit or is_arbitrary or _COUNTS.fullmatch(key_of(unit))):
        raise sheet.error(
            f"column {name!r} is in {unit!r}, which is no unit of flux density that eexsim knows. "
            "Give janskys, or counts with a zero point."
        )
    zp = float(in_unit[1]) if in_unit else _zero_point(sheet, name)
    if isinstance(zp, str) or (zp is None and is_arbitrary):
        return arbitrary_scale(sheet, name)
    if zp is None:
        return None
    sheet.meanings[name] = "flux, " + (
        "by each row's zero point" if np.ndim(zp) else f"zero point {zp:g}"
    )
    unscaled: Any = np.isnan(zp) & in_space(band) if np.isnan(zp).any() else np.False_
    customary = "vega" if key_of(name) == "fluxcal" else ""
    factor = magnitude_to_flux(zp) * to_ab(sheet, name, band, customary)
    return Scale(np.where(unscaled, 1.0, factor), calibrated=~unscaled)


def arbitrary_scale(sheet: Sheet, name: str) -> Scale:
    """The fluxes as they stand."""
    sheet.meanings[name] = "flux, on an arbitrary scale"
    return Scale(float(magnitude_to_flux(ZERO_POINT)), calibrated=False)


def in_space(band: np.ndarray) -> np.ndarray:
    """The rows of Kepler and TESS, whose fluxes are usually counts without a zero point."""
    return np.isin(band, [band_names().index(name) for name in ("kepler", "tess")])


def flux_errors(
    sheet: Sheet, name: str, flux_name: str, flux: np.ndarray, scale: Scale, band: np.ndarray
) -> np.ndarray:
    """Column `name` as 1-sigma errors in microjansky; `flux` is in microjansky already."""
    unit = _bare_unit(sheet, name)
    factor: np.ndarray | float | None = _physical(sheet, name, band)
    if factor is None and (relative := _relative(unit, name)) is not None:
        factor = relative * np.abs(flux)
    elif factor is None:
        if (
            unit
            and unit != _bare_unit(sheet, flux_name)
            and (scale.physical or not _COUNTS.fullmatch(key_of(unit)))
        ):
            raise sheet.error(f"column {name!r} is in {unit!r}, which does not fit {flux_name!r}.")
        factor = scale.factor
    unit = unit or _unit_in_name(name) or "in the flux's unit"
    return sheet.numbers(name, what=f"flux error, {unit}") * factor / _error_sigmas(sheet, name)


def magnitudes_in(sheet: Sheet, name: str) -> float:
    """The magnitudes in a column's unit."""
    if re.search(r"(?i)(?<![a-z])m(illi)?-?mag", f"{name} {sheet.unit(name)}"):
        return 1e-3
    unit = re.sub(r"(?i)(ab|vega)?[ _]?mag(nitudes?|s)?\b|[()]", "", _bare_unit(sheet, name))
    unit = unit.strip()
    if (len(unit) <= 1 and unit != "%") or known_band(unit):
        return 1.0
    if re.fullmatch(r"0?\.0*1", unit):  # as journals write it: 0.01 mag
        return float(unit)
    if (relative := _relative(unit, name)) is not None and key_of(name) not in map(
        key_of, aliases.MAG
    ):
        return relative / FLUX_PER_MAGNITUDE
    raise sheet.error(
        f"column {name!r} is in {sheet.unit(name)!r}. Give apparent magnitudes, in AB or Vega."
    )


def magnitude_errors(sheet: Sheet, name: str) -> float:
    """The factor from a column of errors to 1-sigma magnitudes."""
    size = magnitudes_in(sheet, name)
    sheet.meanings[name] = (
        f"magnitude error, {sheet.unit(name) or ('mag' if size == 1 else 'mmag')}"
    )
    return size / _error_sigmas(sheet, name)


def to_ab(sheet: Sheet, name: str, band: np.ndarray, customary: str) -> np.ndarray:
    """The factor from the magnitude system of column `name` to AB.

    `customary` is assumed for UBVRI and UVOT where nothing is stated; if empty, that is an error.
    """
    codes, systems = np.zeros(len(sheet), np.int8), [""]
    if sheet.find(*aliases.MAG_SYSTEM):
        codes, systems = sheet.labels(*aliases.MAG_SYSTEM, what="magnitude system")
    stated, names = _stated_system(sheet, name, band), band_names()
    pairs = codes.astype(np.int32) * len(names) + band
    factors, taken = np.ones(max(len(systems), 1) * len(names)), set()
    for pair in np.flatnonzero(np.bincount(pairs[band != NO_BAND])).tolist():
        system = key_of(systems[pair // len(names)] or stated).removesuffix("mag")
        own = names[pair % len(names)]
        if _is_vega(sheet, own, system, customary):
            factors[pair] = 10 ** (-0.4 * ab_minus_vega(own))
            taken.add(own)
    sheet.meanings[name] += f", Vega in {' '.join(sorted(taken))}" if taken else ", AB"
    return factors[pairs]


def _is_vega(sheet: Sheet, band: str, system: str, customary: str) -> bool:
    if system in _IN_AB or system in _IN_VEGA:
        return system in _IN_VEGA
    if system and sheet.options.mag_system == "auto":
        raise sheet.error(
            f"{band} is given in the system {system!r}, and eexsim knows AB and Vega. To take it "
            "as AB, with UBVRI in Vega or in AB, --set input.mag_system=vega or ab."
        )
    if system:
        sheet.notes.append(
            f"The magnitude system {system!r} is unknown. It was taken as AB, except in UBVRI, "
            "where input.mag_system decides"
        )
        sheet.used.add("mag_system")
    if not _usually_vega(band):
        return False
    if (system := sheet.option("mag_system")) != "auto":
        return system == "vega"
    if not customary:
        raise sheet.error(
            f"the zero point in {band} may be Vega or AB. Say which with "
            "--set input.mag_system=vega or --set input.mag_system=ab."
        )
    whose = "UVOT" if band.startswith("uvot") else "UBVRI"
    sheet.notes.append(f"{whose} magnitudes were taken as Vega; see input.mag_system")
    return True


def _usually_vega(band: str) -> bool:
    return band.startswith(("bessell", "uvot"))


def _stated_system(sheet: Sheet, name: str, band: np.ndarray) -> str:
    """By the column's name or unit, a keyword, or words in its description or in the comments."""
    label = f"{name} {sheet.unit(name)}"
    if found := re.search(r"(?i)(?:(?<![a-z])|(?<=mag)|(?<=^m))(ab|vega)(?=mag|[^a-z]|$)", label):
        return found[1]
    if keyword := to_text(sheet.keyword(*aliases.MAG_SYSTEM)):
        return keyword.split()[0]
    for text in (sheet.descriptions.get(name, ""), sheet.preamble):
        said = set(re.findall(r"\b(AB|[Vv]ega|VEGA)(?:mag)?\b", text))
        if len({word.lower() for word in said}) == 1:
            kinds = {_usually_vega(band_names()[code]) for code in np.unique(band[band != NO_BAND])}
            # Beside both kinds of band, a remark on one system is seldom about all of them.
            return said.pop() if len(kinds) == 1 or re.search(r"(?i)\ball\b", text) else ""
    return ""


def _bare_unit(sheet: Sheet, name: str) -> str:
    return _NO_UNIT.sub("", without_sigmas(sheet.unit(name))).strip()


def _unit_in_name(name: str) -> str:
    found = re.search(r"(micro|mu|u|m|n)?jy(?=err|unc|sig|$)", key_of(name))
    return {"micro": "u", "mu": "u"}.get(found[1], found[1] or "") + "Jy" if found else ""


def _physical(sheet: Sheet, name: str, band: np.ndarray) -> np.ndarray | float | None:
    """Microjansky per unit, if that is one of flux density."""
    unit = _bare_unit(sheet, name) or _unit_in_name(name)
    if not unit or _COUNTS.fullmatch(key_of(unit)):
        return None
    if (size := size_of(unit, "uJy")) is not None:
        return size
    if (size := size_of(unit, "erg / (s cm2 Angstrom)")) is None:
        return None
    pivots = np.array([*(get_band(name).wave_pivot for name in band_names()), np.nan])
    return size * pivots[band] ** 2 / _LIGHT_SPEED / _MICROJANSKY


def _relative(unit: str, name: str) -> float | None:
    """The fraction of the flux that one unit of an error stands for."""
    word = "percent" if "%" in unit + name else key_of(unit)
    sizes = {"percent": 0.01, "pct": 0.01, "fraction": 1, "fractional": 1, "frac": 1}
    return (sizes | {"mag": FLUX_PER_MAGNITUDE, "mmag": FLUX_PER_MAGNITUDE / 1000}).get(word)


def _error_sigmas(sheet: Sheet, name: str) -> float:
    sigmas = sigmas_in(f"{sheet.unit(name)} {sheet.descriptions.get(name, '')}") or 1.0
    if sigmas != 1 and not re.search("limit", sheet.descriptions.get(name, "")):
        sheet.meanings[name] += f", at {sigmas:g} sigma"
        return sigmas
    return 1.0


def _zero_point(sheet: Sheet, name: str) -> np.ndarray | float | str | None:
    if key_of(name) == "fluxcal":  # SNANA's ZEROPT column is the image's own
        stated = sheet.keyword("zp_fluxcal", "fluxcal_zpt")
        zp = SNANA_ZERO_POINT if stated is None else to_number(stated)
        if not 0 < zp <= 50:
            raise sheet.error(f"ZP_FLUXCAL is {stated!r}, which is no zero point. Correct it.")
        return zp
    if sheet.find(*aliases.ZERO_POINT):
        return zero_points(sheet, *aliases.ZERO_POINT)
    stated = to_text(sheet.keyword(*aliases.ZERO_POINT)).split()
    if stated and abs(zp := to_number(stated[0])) <= 50:
        return zp
    return sheet.option("zp")


def zero_points(sheet: Sheet, *columns: str) -> np.ndarray:
    """A column of zero points; NaN for 0 or -99 among real ones, which stand for none."""
    zp = sheet.numbers(*columns, what="zero point")
    lowest = 0 if 2 * (zp > 5).sum() >= len(zp) else -50
    return np.where((zp > lowest) & (zp <= 50), zp, np.nan)

"""One file of a user's family, with magnitudes or spectra, as spectra at the file's own epochs.

Magnitudes may have a column for each band, or be rows of `time, band, mag`, or have no header if
the file's name lists the bands, as in `m1_ugri.mag`. Bare `ugriz` are SDSS's, and a name such as
`B_AB` states the system. A blank, 0 or 99 means no light. J, H, K and bolometric columns are not
used. The model covers 10% in wavelength to the blue of its bands and 20% to the red, within 3400 to
8900 A.

Spectra are rows of phase, angstroms and f_lambda in erg/s/cm2/A at 10 pc, or TURTLS's files.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from eexsim.core.errors import EexsimError, Routine, first_few
from eexsim.core.tabular import find_column, key_of, require_column, to_numbers
from eexsim.core.tabular.files import decode, parse_table, read_bytes
from eexsim.core.tabular.layout import NoHeaderError, is_filler
from eexsim.core.tabular.spelling import MISSING
from eexsim.models.blackbody import blackbody
from eexsim.models.excess import EARLY_DAYS
from eexsim.models.kept_spectra import SUFFIX, read_kept
from eexsim.models.properties import DARK
from eexsim.models.salt import load_salt
from eexsim.models.sed import N_BINS, WAVE, WAVE_EDGES, band_weights, rebin_spectra
from eexsim.models.smooth_sed import match_magnitudes
from eexsim.models.turtls_files import BANDS, NO_SIGNAL
from eexsim.models.user_sed import checked_spectra, spectra_of_rows
from eexsim.photometry.bands import Band, ab_minus_vega, get_band
from eexsim.photometry.lightcurves import flux_to_magnitude
from eexsim.photometry.readers.band_names import known_band

# A table of magnitudes counts as covering this much beyond its outer bands, which takes SDSS g and
# r to ATLAS's o and to ZTF's g at z = 0.16. The margins never reach past `MARGIN_LIMITS`.
BLUE_MARGIN, RED_MARGIN = 1.1, 1.2
MARGIN_LIMITS = (3400.0, 8900.0)

_TIME = (
    *("time", "t", "days", "day", "phase", "epoch", "age", "time_days", "t_days", "time_d"),
    *("t_d", "t_exp", "t_rest", "rest_time", "days_since_explosion", "time_since_explosion"),
)
_WAVE = ("wavelength", "wave", "lambda", "wl", "lam", "angstrom", "angstroms")
_FLUX = ("flux", "f_lambda", "flam")
_BAND, _MAGNITUDE = ("band", "filter"), ("mag", "magnitude", "abs_mag", "absolute_magnitude")
_LETTERS = BANDS | {x: f"sdss{x}" for x in "ugriz"} | {"us": "sdssu", "zs": "sdssz"}
_LETTERS |= {"c": "atlasc", "o": "atlaso"}
_SYSTEM = re.compile(r"[-_ (\[]+(ab|vega)(?: ?mag)?[)\]]?$", re.IGNORECASE)
_ORNAMENT = re.compile(r"^(?:M|(?:abs_?)?[Mm]ag)[-_ ]|^M(?=.$)|[-_ ]?[(\[]?mag[)\]]?$|'$|-band$")
_UNUSABLE = re.compile(r"(?:2mass)?(?:j|h|ks?)|[lm]?bol(?:ometric)?|uvoir")
_EPOCHS_AS_HEADER = re.compile(rb"wave\w*([, \t]+-?\d[\d.]*)+\s*\n", re.IGNORECASE)
_TEMPERATURES = np.geomspace(5000, 50_000, 80)
_SALT_DAYS, _SALT_RISE = (3.0, 10.0), 18.5  # over which SALT2's spectrum takes over; to its peak
_BLANK_DEPTH = 5.0  # mag under an epoch's brightest band, for a band without light
_WORST_MATCH = 0.1  # mag


class TabulatedModel(NamedTuple):
    """Microjansky at 10 pc (epochs, bins); `measured` is `wave_range` without the margins."""

    time: np.ndarray
    spectra: np.ndarray
    wave_range: tuple[float, float]
    measured: tuple[float, float]
    bands: tuple[Band, ...] = ()
    notes: tuple[str, ...] = ()


def read_model(path: Path, extra_only: bool, explosion_phase: float = 0.0) -> TabulatedModel:
    """The model in `path`, with its time counted from `explosion_phase`."""
    if path.suffix == SUFFIX:
        return _from_spectra(path, explosion_phase, *read_kept(path.stem, path))
    table = _read_cells(path)
    if malformed := table.attrs.get("malformed"):
        raise EexsimError(f"{path}, line {malformed[0]}: the row has the wrong number of cells")
    if len(table) < 2:
        raise EexsimError(f"{path}: a model needs two or more epochs")
    if spectra := _spectra_in(table, path):
        return _from_spectra(path, explosion_phase, *spectra)
    time_column = require_column(table, _TIME, "time", path)
    if unit := re.search(r"[(\[](s|sec|seconds|h|hr|hours|min)[)\]]", time_column):
        raise EexsimError(f"{path}: time is in {unit[1]}. Give rest-frame days since explosion.")
    table = _by_epoch(table, time_column, path)
    return _from_magnitudes(path, table.set_axis(table.index - explosion_phase), extra_only)


def _read_cells(path: Path) -> pd.DataFrame:
    """The table; one without a header has its bands in its name, as in `model_ugri.mag`."""
    content, expected = read_bytes(path), (*_TIME, *_WAVE, *_FLUX, *_BAND, *_LETTERS)
    if _EPOCHS_AS_HEADER.match(content):
        content = re.sub(
            rb"^.*", lambda line: re.sub(rb"([,\s]+)(?=[-\d])", rb"\1t=", line[0]), content
        )
    elif content.startswith(b"Time\t"):  # TURTLS puts a space, not a tab, after some blanks
        content = re.sub(rb"(?<=NaN) +(?=\S)", b"\t", content)
    try:
        table = parse_table(content, str(path), expected, _BAND)
        if find_column(table, (*_TIME, *_WAVE)) or not _first_row(content, path):
            return table
    except NoHeaderError:
        pass
    row = _first_row(content, path)
    text = decode(content, str(path)).replace(",", " ")
    lines = [line.partition("#")[0] for line in text.splitlines() if not is_filler(line)]
    words = re.findall(r"[a-zA-Z]+", path.name.removesuffix(".gz"))
    named = [x for x in words if set(x) <= set("ugrizUBVRIJHK")]
    letters = [x for x in named if len(x) == len(set(x)) == len(row) - 1]
    if len(row) >= 3 and row[1] > 100:
        names = ["time", "wavelength", "flux", *(f"unused{k}" for k in range(len(row) - 3))]
    elif len(letters) == 1:
        names = ["time", *letters[0]]
    else:
        raise EexsimError(
            f"{path}: no header names the columns, and the file's name does not list their bands. "
            "Add a first line such as: time sdssg sdssr"
        )
    return parse_table("\n".join([" ".join(names), *lines]).encode(), str(path), expected)


def _first_row(content: bytes, path: Path) -> list[float]:
    """The first line that is no comment, if it holds only numbers."""
    try:
        line = next(x for x in decode(content[:20_000], str(path)).split("\n") if not is_filler(x))
        return [float(cell) for cell in line.partition("#")[0].replace(",", " ").split()]
    except (EexsimError, StopIteration, ValueError):
        return []


def _numbers(table: pd.DataFrame, column: str, path: Path) -> np.ndarray:
    values = to_numbers(table[column])
    unread = table[column][np.isnan(values)].dropna().astype(str)
    if len(words := unread[~unread.isin(MISSING) & (unread.str.lower() != "-nan")]):
        raise EexsimError(f"{path}: column {column!r} holds {words.iloc[0]!r}, which is no number")
    return values


def _spectra_in(table: pd.DataFrame, path: Path) -> tuple[np.ndarray, ...]:
    """Phases, wavelengths and fluxes, from rows of those or from a column for each phase."""
    epochs = to_numbers(pd.Series([str(name).removeprefix("t=") for name in table.columns[1:]]))
    if np.isfinite(epochs).all():
        columns = np.array([_numbers(table, name, path) for name in table])
        return epochs, columns[0], columns[1:]
    names = [find_column(table, aliases) for aliases in (_TIME, _WAVE, _FLUX)]
    if None in names:
        if table.shape[1] < 3 or not (to_numbers(table.iloc[:, 1]) > 100).all():
            return ()
        if not table.iloc[:, 0].duplicated().any():
            return ()
        names = list(table.columns[:3])
    return spectra_of_rows(np.column_stack([_numbers(table, str(x), path) for x in names]), path)


def _from_spectra(path: Path, explosion_phase: float, *arrays: np.ndarray) -> TabulatedModel:
    time, wave, flux = checked_spectra(str(path), arrays[0] - explosion_phase, *arrays[1:])
    low, high = np.clip(wave[[0, -1]], WAVE_EDGES[0], WAVE_EDGES[-1])
    return TabulatedModel(time, rebin_spectra(wave, flux.clip(min=0)), (low, high), (low, high))


def _by_epoch(table: pd.DataFrame, time_column: str, path: Path) -> pd.DataFrame:
    """Numbers, with a row for each time in order and a column for each band's label."""
    time = _numbers(table, time_column, path)
    if not np.isfinite(time).all():
        raise EexsimError(f"{path}: a row has no {time_column}")
    band, magnitude = find_column(table, _BAND), find_column(table, _MAGNITUDE)
    if band and magnitude:
        values = pd.Series(_numbers(table, magnitude, path), [time, table[band].astype(str)])
        repeated = time[values.index.duplicated()]
        wide = values[~values.index.duplicated()].unstack()
    else:
        labels = [x for x in table if x != time_column and not str(x).startswith("Unnamed: ")]
        wide = pd.DataFrame({str(x): _numbers(table, x, path) for x in labels}, index=time)
        wide = wide[~wide.reset_index().duplicated().to_numpy()]
        repeated = wide.index[wide.index.duplicated()].to_numpy()
    if len(repeated):
        raise EexsimError(f"{path}: the time {repeated[0]:g} comes twice. Give each model a file.")
    return wide.sort_index()


def _band_of(label: str, path: Path, notes: list[str]) -> tuple[Band, float] | None:
    """The band and what turns its magnitudes into AB; None for one that no model here can use."""
    system = _SYSTEM.search(label)
    bare = _ORNAMENT.sub("", _SYSTEM.sub("", label))
    name = known_band(label) or _LETTERS.get(bare) or known_band(bare)
    if not name and not _UNUSABLE.fullmatch(key_of(bare)):
        raise EexsimError(
            f"{path}: the column {label!r} is no known band. Name bands as in sdssg, ztfr, g or B, "
            "or add the curve under [bands.NAME] in the configuration."
        )
    if not name or get_band(name).limits[1] > WAVE_EDGES[-1]:
        return None
    if name.startswith("uvot") and not system:
        notes.append("UVOT's magnitudes were taken as AB. Name a column uvw1_vega if they are not")
    is_vega = system[1].lower() == "vega" if system else name.startswith("bessell")
    return get_band(name), ab_minus_vega(name) if is_vega else 0.0


def _from_magnitudes(path: Path, table: pd.DataFrame, extra_only: bool) -> TabulatedModel:
    notes: list[str] = []
    known = {label: band for label in table if (band := _band_of(label, path, notes))}
    if unusable := [label for label in table if label not in known]:
        notes.append(
            Routine(f"Bolometric and infrared columns are not used: {', '.join(unusable)}")
        )
    if not known:
        raise EexsimError(f"{path}: no column holds a band between 1200 and 12,000 A")
    table = table[list(known)]
    table = table.where((table != 0) & (table.abs() != 99) & (table.abs() != np.inf))
    _refuse_other_units(path, table.to_numpy())
    table = table.where(table < NO_SIGNAL)
    if table.isna().all(axis=None):
        everywhere = (WAVE_EDGES[0], WAVE_EDGES[-1])
        dark = np.zeros((len(table), N_BINS))
        return TabulatedModel(table.index.to_numpy(), dark, everywhere, everywhere)
    for label in list(table):
        if (
            label in "UBVRI"
            and label.lower() in table
            and table[label].equals(table[label.lower()])
        ):
            notes.append(Routine(f"The column {label} repeats {label.lower()}, and is not used"))
        elif table[label].isna().all() and not extra_only:
            notes.append(f"The column {label} is empty, and is not used")
        else:
            continue
        table = table.drop(columns=label)
    bands = tuple(known[label][0] for label in table)
    if len(set(bands)) < len(bands):
        raise EexsimError(f"{path}: two of the columns {first_few(table, 12)} name one band")
    table = table + [known[label][1] for label in table]
    if not extra_only:
        table = _without_gaps(table, notes)
    spectra = _matching_spectra(table, bands, extra_only, notes)
    low, high = min(band.limits[0] for band in bands), max(band.limits[1] for band in bands)
    covered = (
        min(low, max(low / BLUE_MARGIN, MARGIN_LIMITS[0])),
        max(high, min(high * RED_MARGIN, MARGIN_LIMITS[1])),
    )
    return TabulatedModel(
        table.index.to_numpy(), spectra, covered, (low, high), bands, tuple(notes)
    )


def _refuse_other_units(path: Path, values: np.ndarray) -> None:
    given = values[np.isfinite(values)]
    is_dark = len(given) < 0.05 * values.size and (given < 10).all()  # a few stray photon packets
    if not is_dark and not -25 < given.min() < NO_SIGNAL:
        raise EexsimError(
            f"{path}: its values run from {given.min():.4g} to {given.max():.4g}. Give absolute "
            "magnitudes (about -19 at the peak), not apparent magnitudes or fluxes."
        )


def _without_gaps(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A supernova that shines after its first days does not go dark: such blanks are gaps."""
    late = (table.index > EARLY_DAYS)[:, None]
    gaps = table.isna() & ((table < DARK) & late).cummax()
    kept = ~(table.isna().all(axis=1) & gaps.any(axis=1))
    is_end = ~kept[::-1].cummax()[::-1]
    if gaps[~is_end].any(axis=None):
        notes.append(f"Blanks after day {EARLY_DAYS:g} were taken as gaps, and filled in")
    table, gaps = table[kept], gaps[kept]
    fullest = table[table.count().idxmax()].interpolate("index")
    colours = table.sub(fullest, axis=0).interpolate("index")
    return table.mask(gaps, colours.add(fullest, axis=0))


def _matching_spectra(
    table: pd.DataFrame, bands: Sequence[Band], extra_only: bool, notes: list[str]
) -> np.ndarray:
    """Each epoch's nearest blackbody, warped to its magnitudes. That shape fills the margins."""
    values = table.to_numpy()
    lit = np.isfinite(values).any(axis=1)
    given = values[lit]
    blank = np.nanmax(given, axis=1).clip(min=np.nanmin(given, axis=1) + _BLANK_DEPTH)
    target = np.where(np.isnan(given), blank[:, None], given)
    weights = np.array([band_weights(band) for band in bands]).T
    shapes = blackbody(np.full(len(_TEMPERATURES), 1e42), _TEMPERATURES)
    misfit = (target[:, None] - flux_to_magnitude(shapes @ weights)).var(axis=2)
    nearest = misfit.argmin(axis=1) if len(bands) > 1 else np.full(len(given), len(shapes) // 3)
    spectra = np.zeros((len(values), N_BINS))
    prior = shapes[nearest]
    if not extra_only:
        prior = _towards_salt(table.index.to_numpy()[lit], prior)
    spectra[lit] = match_magnitudes(target, bands, prior)
    missed = np.abs(flux_to_magnitude(spectra[lit] @ weights) - given)
    if (missed[given < np.nanmin(given) + _BLANK_DEPTH] > _WORST_MATCH).any():
        notes.append(
            f"No smooth spectrum returns all the bands within {_WORST_MATCH:g} mag. UBVRI are "
            "taken as Vega magnitudes and the others as AB; a name such as B_AB says otherwise"
        )
    return spectra


def _towards_salt(time: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """A Type Ia near its peak is far fainter beyond r than a blackbody of its g - r is."""
    salt = load_salt().seds
    phase = (time.clip(min=_SALT_DAYS[1]) - _SALT_RISE).clip(max=40)
    mean = make_interp_spline(salt.phase, gaussian_filter1d(salt.flux[0], 2), k=1)(phase)
    mean = mean[:, np.arange(N_BINS).clip(*np.searchsorted(WAVE, MARGIN_LIMITS))]
    share = np.interp(time, _SALT_DAYS, [0, 1])[:, None]
    return np.asarray(shapes ** (1 - share) * mean**share)

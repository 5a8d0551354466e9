"""Real noise, measured before the explosions: depths against the log, and the pulls' tails."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import erfc

from eexsim.photometry.lightcurves import LightCurves, flux_to_magnitude
from eexsim.photometry.readers.baseline import find_peak
from eexsim.photometry.readers.curve import POINT
from eexsim.simulate.noise import DEPTH_SIGMAS
from eexsim.simulate.reporting import Reporting
from eexsim.surveys.survey import Survey

SAME_EXPOSURE = 0.003  # days: the ZTF log's times are rounded to 1/256 d
FEWEST_EPOCHS = 30

_RESAMPLINGS = 200
LABELS = {"offset": "Offset (mag)", "scatter": "Scatter (mag)", "n_clipped": "Clipped"}
_CLIP = 4.0  # robust sigmas
_PULL_EDGES = np.array([0, 1, 2, 3, 4, 5, 7, 10, np.inf])
_FRACTIONS = np.append(0, np.geomspace(1e-4, 1, 186))
_SCALES = np.geomspace(1.05, 100, 153)
_LEAST_GAIN = 4.6  # in log likelihood: 1% by chance, for two more parameters


def peak_times(lightcurves: LightCurves) -> np.ndarray:
    """The catalogue's maximum, else the brightest confirmed night, else NaN. Needs no redshift."""
    times = lightcurves.meta.reindex(columns=["catalog_t0"]).to_numpy(float, copy=True)[:, 0]
    points = np.zeros(len(lightcurves.mjd), POINT)
    for name in POINT.names or ():
        points[name] = getattr(lightcurves, name)
    for i in np.flatnonzero(np.isnan(times) & (lightcurves.n_points > 0)):
        own = points[lightcurves.offsets[i] : lightcurves.offsets[i + 1]]
        bands = [np.flatnonzero(own["band"] == band) for band in set(own["band"])]
        if peak := find_peak(own, bands):
            times[i] = peak.mjd
    return times


def quiet_epochs(lightcurves: LightCurves, until: np.ndarray) -> pd.DataFrame:
    """`name, mjd, band, pull, depth` of the rows before each supernova's time `until`.

    The index is the supernova's. Only forced photometry has pulls: among upper limits, the few
    fluxes that are listed are the outliers.
    """
    owner = lightcurves.owner
    censored = lightcurves.is_limit | np.isfinite(Reporting.of(lightcurves).threshold)[owner]
    rows = lightcurves.to_frame().assign(censored=censored).set_index(owner)
    rows = rows[lightcurves.mjd < until[owner]]
    return rows[["name", "mjd", "band"]].assign(
        pull=(rows["flux"] / rows["fluxerr"]).mask(rows["censored"]),
        depth=flux_to_magnitude(DEPTH_SIGMAS * rows["fluxerr"]),
    )


def logged_depths(epochs: pd.DataFrame, meta: pd.DataFrame, survey: Survey) -> np.ndarray:
    """The log's depth for the exposure behind each of `epochs`; NaN if it has none."""
    span = epochs.groupby(level=0)["mjd"].agg(["min", "max"]).join(meta[["ra", "dec"]]).dropna()
    if span.empty:
        return np.full(len(epochs), np.nan)
    start, stop = span["min"] - SAME_EXPOSURE, span["max"] + SAME_EXPOSURE
    found = survey.epochs(span["ra"], span["dec"], start, stop)
    log = pd.DataFrame(
        {
            "owner": np.repeat(span.index, np.diff(found.offsets)),
            "band": found.band.astype(np.int64),
            "mjd": found.mjd,
            "logged": found.depth,
        }
    )
    band = pd.Index(survey.bands).get_indexer(epochs["band"]).astype(np.int64)
    own = pd.DataFrame({"owner": epochs.index, "band": band, "mjd": epochs["mjd"].to_numpy()})
    own = own.sort_values("mjd")
    nearest = {"direction": "nearest", "tolerance": SAME_EXPOSURE}
    matched = pd.merge_asof(own, log.sort_values("mjd"), "mjd", by=["owner", "band"], **nearest)
    return matched["logged"].to_numpy()[np.argsort(own.index)]


def _totals(values: pd.DataFrame, seed: int) -> np.ndarray:
    """Column sums, then those of bootstrap samples of whole supernovae (the index).

    One supernova's epochs share a host and a reference image, so they are not independent.
    """
    sums = values.groupby(level=0).sum().to_numpy(float)
    n = len(sums)
    picks = np.random.default_rng(seed).multinomial(n, np.full(n, 1 / n), _RESAMPLINGS)
    return np.vstack([np.ones(n), picks if n > 1 else picks * np.nan]) @ sums


def robust_width(values: pd.Series) -> float:
    """The standard deviation of a Gaussian with the same median absolute deviation."""
    return float(1.4826 * (values - values.median()).abs().median())


def depth_offsets(epochs: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """By band, `depth` minus `logged_depth`: its mean and scatter without 4-sigma outliers."""
    rows = []
    differences = (epochs["depth"] - epochs["logged_depth"]).groupby(epochs["band"].to_numpy())
    for band, every in differences:
        if len(every := every.dropna()) < FEWEST_EPOCHS:
            continue
        kept = every[(every - every.median()).abs() <= _CLIP * robust_width(every) + 1e-6]
        total, count = _totals(pd.DataFrame({"total": kept, "count": 1}), seed).T
        sizes = len(every), len(every) - len(kept), every.index.nunique()
        rows.append((band, kept.mean(), np.std((total / count)[1:]), kept.std(), *sizes))
    names = ["band", "offset", "offset_err", "scatter", "n_epochs", "n_clipped", "n_supernovae"]
    return pd.DataFrame(rows, columns=names)


def share_beyond(pull: np.ndarray, fraction: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """P(|p| > pull) when a `fraction` of the exposures is `scale` times noisier than quoted."""
    return (1 - fraction) * erfc(pull / 2**0.5) + fraction * erfc(pull / scale / 2**0.5)


class Tails(NamedTuple):
    """The simulator's `outlier_fraction` and `outlier_scale`, with bootstrap errors."""

    fraction: float
    scale: float
    fraction_err: float
    scale_err: float


def fit_tails(pulls: pd.Series, seed: int = 0) -> Tails:
    """Maximum likelihood on binned |pull|, so that one wild point weighs no more than a pull of 10.

    The fraction is 0 unless a unit Gaussian is ruled out.
    """
    fraction, scale = (values.reshape(-1, 1) for values in np.meshgrid(_FRACTIONS, _SCALES))
    chance = -np.diff(share_beyond(_PULL_EDGES, fraction, scale), axis=1)
    bins = pd.get_dummies(pd.cut(pulls.abs(), _PULL_EDGES, right=False))
    likelihood = _totals(bins, seed) @ np.log(chance).T
    best = likelihood.argmax(axis=1)
    if likelihood[0].max() - likelihood[0, 0] < _LEAST_GAIN:
        return Tails(0.0, 1.0, np.nan, np.nan)
    fitted = np.column_stack([fraction[best], scale[best]])
    low, high = np.quantile(fitted[1:], [0.1587, 0.8413], axis=0)
    errors = np.where(np.isnan(likelihood[1, 0]), np.nan, (high - low) / 2)
    return Tails(*fitted[0].tolist(), *errors.tolist())


def tail_table(pulls: pd.Series, tails: Tails) -> pd.DataFrame:
    """The shares below -k and above +k sigma, beside the fit's and a Gaussian's on one side."""
    sigma = np.array([2, 3, 5, 10])
    fraction, scale = np.array([[tails.fraction, 0], [tails.scale, 1]])[..., None]
    fitted, gaussian = share_beyond(sigma, fraction, scale) / 2
    below, above = ([(sign * pulls > k).mean() for k in sigma] for sign in (-1, 1))
    columns = {"below": below, "above": above, "fit": fitted, "gaussian": gaussian}
    return pd.DataFrame({"sigma": sigma, **columns})


def night_to_night_correlation(epochs: pd.DataFrame) -> float:
    """Between successive pulls of one band on different nights, each capped at 5 sigma."""
    rows = epochs.dropna(subset="pull").reset_index(names="owner")
    rows["pull"] = rows["pull"].clip(-5, 5)
    before = rows.groupby(["owner", "band"])[["mjd", "pull"]].shift()
    pairs = (rows["mjd"] - before["mjd"]).between(0.5, 5)
    return float(rows["pull"][pairs].corr(before["pull"][pairs], min_periods=FEWEST_EPOCHS))

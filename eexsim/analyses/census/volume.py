"""Shares per volume, for a sample that was selected by brightness.

A supernova stands for the inverse of the volume within which it would have been bright enough.
The sample is divided by that weight, and each stratum's share is measured by itself. Weighting the
likelihood instead would not do, because the near, faint supernovae are also the better observed.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from eexsim.analyses.census.fraction import even_draws, summarise
from eexsim.analyses.census.sample import FEWEST
from eexsim.analyses.census.settings import CensusSettings
from eexsim.core.cosmology import Cosmology
from eexsim.core.errors import EexsimError, Routine
from eexsim.rise.pooling.r_x import THRESHOLDS

_KEYS = ["median", "lo95", "hi95", "upper95"]
_STRATA, _SMALLEST_STRATUM, _DRAWS = 3, 10, 4000
_SELECTED_P, _SELECTED_MAGNITUDES = 0.002, 0.15  # between the nearer and the farther half
_HUBBLE_FLOW = 0.01  # below this redshift, peculiar velocities spoil the luminosity


def volume_weights(
    magnitude: np.ndarray, z: np.ndarray, limit: float, z_max: float, cosmology: Cosmology
) -> np.ndarray:
    """1 / V_max, without a K correction; 0 for a peak that is unknown or fainter than the limit."""
    grid = np.geomspace(min(z.min(), 1e-3), z_max, 300)
    modulus = cosmology.distance_modulus(grid)
    reach = np.interp(cosmology.distance_modulus(z) + limit - magnitude, modulus, grid)
    with np.errstate(invalid="ignore"):
        log_distance = np.interp(reach, grid, modulus) / 5 - np.log10(1 + reach)
        return np.where(magnitude <= limit, 1000 ** (np.nanmin(log_distance) - log_distance), 0.0)


def _strata(weight: np.ndarray) -> list[np.ndarray]:
    """About equal shares of the volume's supernovae, from the faintest."""
    order = np.argsort(-weight, kind="stable")[: np.count_nonzero(weight)]
    cuts = np.searchsorted(weight[order].cumsum(), np.arange(1, _STRATA) / _STRATA * weight.sum())
    cuts = np.maximum(cuts, _SMALLEST_STRATUM * np.arange(1, _STRATA))
    return np.split(order, cuts[cuts <= len(order) - _SMALLEST_STRATUM])


def per_volume(
    r_x: pd.DataFrame,
    shares: pd.DataFrame,
    sides: Mapping[Any, np.ndarray],
    supernovae: pd.DataFrame,
    z: pd.Series,
    settings: CensusSettings,
    cosmology: Cosmology,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each R_x and each family. Its limits keep the margins of those as given."""
    magnitude, limit = supernovae["peak_magnitude"].to_numpy(), settings.magnitude_limit or np.inf
    if (bright := np.sum(magnitude <= limit)) < FEWEST:
        raise EexsimError(
            f"only {bright} of the supernovae that count peak above the magnitude limit of "
            f"{limit:g}. Give the apparent AB magnitude down to which the sample is complete."
        )
    weight = volume_weights(
        magnitude, z.to_numpy(float), limit, settings.z_max or z.max(), cosmology
    )
    strata = _strata(weight)
    # A Bayesian bootstrap: a few faint supernovae may stand for much of the volume.
    volumes = np.array([rng.exponential(size=(_DRAWS, len(own))) @ weight[own] for own in strata])
    counts = np.array([[len(own)] for own in strata])

    def weighted(key: Any, given: Mapping[str, float]) -> dict[str, float]:
        draws = np.array([rng.choice(even_draws(sides[key][:, own]), _DRAWS) for own in strata])
        plain, corrected = (summarise((draws * w).sum(0) / w.sum(0)) for w in (counts, volumes))
        found = {k: float(np.clip(given[k] + corrected[k] - plain[k], 0, 1)) for k in _KEYS}
        for k in (
            "hi95",
            "upper95",
        ):  # a limit widens by as much as the weights widen the plain one
            found[k] = min(max(found[k], found["median"], given[k] * corrected[k] / plain[k]), 1.0)
        return found | {"lo95": min(found["lo95"], found["median"]) * (given["lo95"] > 0)}

    rows = [
        {key: row[key] for key in ("least_duration", "height")}
        | weighted((row["least_duration"], row["height"]), row)
        for row in r_x[r_x["height"].isin(THRESHOLDS)].to_dict("records")
    ]
    whole = shares[shares["parameter"] == ""].rename(
        columns=lambda name: name.removeprefix("share_")
    )
    rows += [
        {"family": row["family"]} | weighted(row["family"], row) for row in whole.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["family", "least_duration", "height", *_KEYS])


def selection_warnings(
    supernovae: pd.DataFrame, z: pd.Series, settings: CensusSettings
) -> list[str]:
    """That the sample is plainly selected by brightness; or whom the stated limit leaves out."""
    if limit := settings.magnitude_limit:
        fainter = (~(supernovae["peak_magnitude"] <= limit)).sum()
        text = (
            f"Shares per volume omit {fainter} supernovae whose peak is unknown or fainter than "
            f"{limit:g} mag."
        )
        return [Routine(text)] if fainter else []
    known = supernovae["peak_abs_g"].notna() & (z > _HUBBLE_FLOW)
    magnitude, z = supernovae["peak_abs_g"][known], z[known]
    if len(z) < 2 * _SMALLEST_STRATUM or z.nunique() < FEWEST:
        return []
    brighter = magnitude[z <= z.median()].median() - magnitude[z > z.median()].median()
    if spearmanr(z, magnitude).pvalue > _SELECTED_P or not brighter > _SELECTED_MAGNITUDES:
        return []
    return [
        f"The sample is selected by brightness: its farther half is {brighter:.2f} mag more "
        "luminous than its nearer. The shares are of these supernovae, not of those in a volume. "
        "For that, give --magnitude-limit, or a --z-max within which the sample is complete."
    ]

"""What the census says of each supernova, and of the population of smooth rises."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eexsim.analyses.census.hierarchy import BANK, Learned
from eexsim.analyses.census.injection import bayes_factor
from eexsim.analyses.census.shares import bins_above
from eexsim.core.cosmology import Cosmology
from eexsim.rise.brightness import rest_frame_peak
from eexsim.rise.landmarks import find_landmarks, first_light
from eexsim.rise.shapes import HEIGHT, N_CORE, N_SHAPE, time_of_peak

_ODD_MAGNITUDES = 1.0  # from the sample's median peak, or 2.5 times its scatter if that is more
_POPULATION_DRAWS, _MEMBERS_A_DRAW = 20, 150
QUANTITIES = {
    "rise_time": "Rise time in g, from first light (d)",
    "index": "Early power-law index in g",
    "colour_change": "g - r at 10% of the peak, less that at the peak (mag)",
    "peak_colour": "g - r at the peak (mag)",
}


def median_components(learned: Learned) -> np.ndarray:
    """Each supernova's likeliest component in the bin of its median height."""
    by_bin = learned.responsibility @ np.eye(BANK.bin.max() + 1)[BANK.bin]
    middle = (by_bin.cumsum(axis=1) < 0.5).sum(axis=1)
    return np.asarray((learned.responsibility * (middle[:, None] == BANK.bin)).argmax(axis=1))


def describe_supernovae(
    families: Sequence[Learned], mwebv: np.ndarray, cosmology: Cosmology
) -> pd.DataFrame:
    """A row for each supernova that counts. Probabilities and heights pool the smooth families."""
    learned, fitter = families[0], families[0].fitter
    weight = np.concatenate([own.responsibility for own in families], axis=1) / len(families)
    height = np.concatenate([own.sites.mode[..., HEIGHT] for own in families], axis=1).clip(0)
    bins, order = np.tile(BANK.bin, len(families)), height.argsort(axis=1)
    height, cumulative = (
        np.take_along_axis(height, order, 1),
        np.take_along_axis(weight, order, 1).cumsum(1),
    )
    quantiles = {
        name: height[np.arange(len(height)), (cumulative < level).sum(axis=1)]
        for name, level in (("height", 0.5), ("height_lo68", 0.16), ("height_hi68", 0.84))
    }
    parameters = fitter.solve(
        learned.state.population, BANK, learned.sites, median_components(learned)
    )
    core = fitter.core(parameters)
    marks = find_landmarks(fitter.family, core, learned.state.correction)
    days = {"t_first": first_light(core, marks.first_light, 0.02), "t_peak": time_of_peak(core)}
    peaks = np.array(
        [
            rest_frame_peak(window, fitter.own(parameters, i), mwebv[i], cosmology)
            for i, window in enumerate(fitter.windows)
        ]
    )
    z = np.array([window.visits.z for window in fitter.windows])
    origin = np.array([window.visits.origin for window in fitter.windows])
    magnitude = peaks[:, 0]
    oddness = np.mean([own.oddness for own in families], axis=0)
    likelihood = np.mean([own.likelihood for own in families], axis=0)
    return pd.DataFrame(
        {
            "p_excess": weight[:, bins_above(0.02)[bins]].sum(axis=1).clip(0, 1),
            "height": quantiles.pop("height"),
            "t_first": origin + days["t_first"] * (1 + z),
            **quantiles,
            "p_above_5": weight[:, bins_above(0.05)[bins]].sum(axis=1).clip(0, 1),
            "log10_bayes_factor": np.log10(bayes_factor(likelihood).clip(1e-6, 1e6)),
            "t_peak": origin + days["t_peak"] * (1 + z),
            "rise_time": marks.rise_time,
            "index": marks.alpha,
            "peak_abs_g": magnitude,
            "peak_colour": peaks[:, 1],
            "odd_peak": (oddness > 0.5) | is_far(magnitude, z),
        }
    )


def is_far(magnitude: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Which absolute magnitudes lie far from the sample's median."""
    if np.isnan(magnitude).all():
        return np.zeros(len(magnitude), bool)
    distance = np.abs(magnitude - np.nanmedian(magnitude))
    reach = max(_ODD_MAGNITUDES, 2.5 * 1.48 * float(np.nanmedian(distance)))
    return np.asarray(distance > np.hypot(reach, 0.005 / z))  # peculiar velocities, at 2.3 sigma


def describe_population(
    families: Sequence[Learned], supernovae: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """The median and scatter of the smooth rises. The error spans both families' posteriors."""
    draws = []
    noise = rng.standard_normal((_MEMBERS_A_DRAW, N_SHAPE))
    noise = np.concatenate([noise, -noise])
    for learned in families:
        for k in np.linspace(0, len(learned.populations) - 1, _POPULATION_DRAWS).astype(int):
            population, core = learned.populations[k], np.zeros((len(noise), N_CORE))
            core[:, :N_SHAPE] = (
                population.mean + noise @ np.linalg.cholesky(population.covariance).T
            )
            marks = find_landmarks(population.family, core, learned.state.correction)
            draws.append(np.quantile(marks[1:], [0.16, 0.5, 0.84], axis=1))
    low, middle, high = np.transpose(draws, (1, 0, 2))
    rows = list(
        zip(middle.mean(axis=0), middle.std(axis=0), (high - low).mean(axis=0) / 2, strict=True)
    )
    if len(colours := supernovae["peak_colour"].dropna()) >= 5:
        scatter = np.diff(colours.quantile([0.16, 0.84]))[0] / 2
        rows.append((colours.median(), 1.25 * scatter / np.sqrt(len(colours)), scatter))
    table = pd.DataFrame(rows, columns=["median", "error", "scatter"])
    table.insert(0, "quantity", list(QUANTITIES)[: len(rows)])
    return table

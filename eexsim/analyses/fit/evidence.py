"""One supernova's column of the evidence table, where no sample teaches a population."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from eexsim.models.families.generic import coarse_family
from eexsim.models.family import Family
from eexsim.models.sed import WAVE, SedCube
from eexsim.rise.evidence import SMOOTH, Evidence, evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.locate import OPTICAL
from eexsim.rise.population import default_population
from eexsim.rise.prepare import PreparedSupernova
from eexsim.rise.shapes import POWER_LAW, ROUNDED
from eexsim.rise.window import Window, loosen_bands

FORMS = (POWER_LAW, ROUNDED)
# Less than in a census: the injected smooth rises, not this floor, guard against false excesses.
_PEAK_SCATTER = 0.002
_LEAST_LOG_BAYES_FACTOR = -20.0
# Excesses without optical light: where they end, and their scale and weight beside the others'.
_CUT_OFF, _ULTRAVIOLET_SCALE, _ULTRAVIOLET_WEIGHT = (3000.0, 3800.0), 0.15, 0.5


def lone_window(prepared: PreparedSupernova) -> Window:
    """The window of a supernova that is fitted by itself."""
    return loosen_bands(replace(prepared.window, peak_scatter=_PEAK_SCATTER), prepared.core)


@functools.cache
def _with_ultraviolet() -> Family:
    """The coarse generic family, and its hottest shapes again with no light in the optical."""
    coarse = coarse_family()
    hot = coarse.points[coarse.points["temperature"] == coarse.points["temperature"].max()]
    shapes, place = np.unique(hot["shape"], return_inverse=True)
    light = coarse.seds.flux[shapes] * np.interp(WAVE, _CUT_OFF, (1, 0)).astype(np.float32)
    hot = hot.assign(
        shape=len(coarse.seds) + place,
        scale=_ULTRAVIOLET_SCALE * hot["scale"],
        scale_error=_ULTRAVIOLET_SCALE * hot["scale_error"],
        weight=_ULTRAVIOLET_WEIGHT * hot["weight"] / hot["weight"].sum(),
        height=0.0,
    )
    points = pd.concat([coarse.points, hot], ignore_index=True)
    seds = SedCube(
        coarse.seds.phase,
        np.concatenate([coarse.seds.flux, light]),
        np.concatenate([coarse.seds.wave_range, coarse.seds.wave_range[shapes]]),
    )
    return Family(
        coarse.name, seds, points.assign(weight=points["weight"] / points["weight"].sum())
    )


def sought_family(window: Window) -> Family:
    """The excesses that a verdict weighs against none."""
    return _with_ultraviolet() if window.wavelength.min() < OPTICAL else coarse_family()


def search(windows: Sequence[Window], form: int, limit_sigma: float) -> Evidence:
    """The table of the `sought_family`, for windows that have the same bands."""
    family = sought_family(windows[0])
    return evidence(Fitter(windows, default_population(form), limit_sigma), [family], family)[0]


def log_ratios(table: Evidence) -> np.ndarray:
    """(points, supernovae) each point's log evidence, over that of no excess."""
    values = table.log_evidence(table.fitter.population).astype(float)
    return np.asarray(values[SMOOTH + 1 :] - values[SMOOTH])


def log_posterior(table: Evidence) -> np.ndarray:
    """(points, supernovae) the `log_ratios` with the points' prior."""
    return np.asarray(log_ratios(table) + np.log(table.family.points[["weight"]].to_numpy()))


def log_bayes_factor(table: Evidence) -> np.ndarray:
    """Each supernova's, for an excess of the table's family against none."""
    return np.asarray(np.maximum(logsumexp(log_posterior(table), axis=0), _LEAST_LOG_BAYES_FACTOR))

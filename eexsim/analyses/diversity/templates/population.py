"""A standardised sample as a population that the simulator can inject."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.diversity.templates.colours import MIN_COLOURS, fit_colours
from eexsim.analyses.diversity.templates.likelihood import Maximum
from eexsim.analyses.diversity.templates.tripp import TrippSample
from eexsim.core.errors import EexsimError
from eexsim.simulate.settings import SaltPopulation

_BIMODAL_FROM = 50  # supernovae


class FittedPopulation(NamedTuple):
    """The configuration's [population.salt], the colour fit, and the sample behind both."""

    salt: SaltPopulation
    colours: pd.DataFrame
    sample: TrippSample


def fit_stretch(x1: np.ndarray, variance: np.ndarray) -> tuple[tuple[float, ...], ...]:
    """(weight, mean, sigma) of two Gaussian modes without the errors; one in a small sample."""
    count = 2 if len(x1) >= _BIMODAL_FROM else 1
    weight = np.full(count, 1 / count)
    mean, spread = np.quantile(x1, [0.7, 0.1][:count]), np.full(count, x1.var() / count + 1e-6)
    for _ in range(300):  # expectation-maximisation
        total, offset = spread + variance[:, None], x1[:, None] - mean
        share = weight * np.exp(-0.5 * offset**2 / total) / np.sqrt(total) + 1e-300
        share /= share.sum(axis=1, keepdims=True)
        true = mean + spread / total * offset
        weight, mean = share.mean(axis=0), np.average(true, axis=0, weights=share)
        spread = np.average((true - mean) ** 2 + spread * (1 - spread / total), 0, share)
    return tuple(map(tuple, np.round([weight, mean, np.sqrt(spread)], 4).T.tolist()))


def fit_population(sample: TrippSample, fit: Maximum, model: str) -> FittedPopulation:
    """The distributions of x1, x2 and c in a volume-limited `sample`, with the Tripp `fit`.

    Injections have no hosts, so the mass step joins the mean magnitude and the scatter.
    """
    tripp = dict(fit.values)
    if len(sample.values) < MIN_COLOURS:
        raise EexsimError(
            f"a population needs {MIN_COLOURS} supernovae within z_complete, and there are "
            f"{len(sample.values)}"
        )
    colours = fit_colours(sample.values[:, -1], np.sqrt(sample.covariance[:, -1, -1]))
    step = tripp.pop("gamma", 0.0) * np.asarray(sample.step)
    values = tripp | colours.values
    values["abs_mag"] += step.mean()
    values["scatter"] = np.hypot(values.pop("sigma_int"), step.std())
    if "x2" in sample.parameters:
        mean, spread = sample.population()
        values |= {"x2_mean": mean[1], "x2_sigma": np.sqrt(spread[1, 1])}
    rounded = {name: round(float(value), 4) for name, value in values.items()}
    modes = fit_stretch(sample.values[:, 1], sample.covariance[:, 1, 1])
    salt = SaltPopulation.parse({"model": model, **rounded, "x1_modes": modes}, "the fit")
    return FittedPopulation(salt, colours.table(), sample)

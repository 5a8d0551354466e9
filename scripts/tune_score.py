"""Show where the score's prior comes from, and what each of its numbers is worth.

Usage: python scripts/tune_score.py [--n N]

Uses the SALT template, the built-in grids and the parametric excess only.
See docs/validation/detectors.md.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from validate_score import auc, print_markdown, split

from eexsim.campaign.engine import Engine
from eexsim.config import load_config
from eexsim.detect.methods.score import LAST_PHASE
from eexsim.detect.score.evidence import weigh_evidence
from eexsim.detect.score.prior import PIVOT, Prior
from eexsim.models.grid import FAMILIES
from eexsim.models.load import load_grid
from eexsim.models.salt import load_salt
from eexsim.photometry.bands import get_band

BANDS = [get_band("ztfg"), get_band("ztfr")]
SHAPE = ("log_rise_time", "log_alpha", "log_beta", "rise_time_slope", "alpha_slope")
VARIANTS: list[dict[str, Any]] = [
    {},
    {"faint_share": 1e-9},
    {"faint_share": 0.6},
    {"log_rise_time": (2.87, 0.08)},
    {"log_alpha": (1.15, 0.25)},
    {"leads": (-1.0, 0.5, 2.0, 3.5)},
    {"durations": (3.0, 6.0, 10.0)},
    {"slopes": (0.0,)},
    {"skew": 0.5},
    {"height_sigma": 0.06},
    {"peak_scatter": 0.008},
    {"core": 2.5},
]


def smooth_curves() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The family, days, and g and r fluxes of a spread of smooth models."""
    salt = load_salt("salt2-t23").seds
    mean, stretch = np.stack([salt.band_flux(band) for band in BANDS], axis=1)
    for x1 in np.linspace(-2.5, 2, 10):
        yield "salt", salt.phase - salt.phase[0], np.maximum(mean + x1 * stretch, 0)
    grid = load_grid("builtin")
    flux = np.stack([grid.seds.band_flux(band) for band in BANDS], axis=1)
    for row, family in grid.table.query("excess_share < 0.005")["family"][::5].items():
        yield family, grid.seds.phase, flux[row]


def fit_shape(phase: np.ndarray, flux: np.ndarray) -> np.ndarray:
    """The `SHAPE` of the closed form that fits a noise-free rise, and the largest misfit."""
    days = np.arange(0, phase[flux[0].argmax()] + LAST_PHASE, 0.5)
    flux = np.array([np.interp(days, phase, curve) for curve in flux]) / flux[0].max()
    u, prior = np.log([[band.wave_eff / PIVOT] for band in BANDS]), Prior()

    def residuals(p: np.ndarray) -> np.ndarray:
        x = np.maximum(days - p[5], 1e-9) / np.exp(p[0] + p[3] * u)
        alpha, beta = np.exp(p[1] + p[4] * u), np.exp(p[2])
        return np.asarray(np.exp(p[6:, None] + alpha * (np.log(x) - (x**beta - 1) / beta)) - flux)

    error = np.hypot(prior.peak_scatter, prior.flux_scatter * flux)
    start = np.array([3.0, 1, 0, 0, 0, 0, 0, 0])
    # A curve fixes little but the product of alpha and beta, so each is held loosely.
    best = least_squares(lambda p: np.append(residuals(p) / error, (p - start)[1:3] / 0.5), start).x
    return np.append(best[:5], np.abs(residuals(best)[:, days <= 5]).max())


def show_shapes() -> None:
    curves = list(smooth_curves())
    fits = pd.DataFrame([fit_shape(*c[1:]) for c in curves], columns=[*SHAPE, "early misfit"])
    rows = [{"family": "prior"} | {k: "{:g} ± {:g}".format(*getattr(Prior(), k)) for k in SHAPE}]
    for family, part in fits.groupby(np.array([curve[0] for curve in curves])):
        spread = {key: f"{part[key].mean():.2f} ± {part[key].std():.2f}" for key in SHAPE}
        rows.append({"family": family, **spread, "early misfit": f"{part.iloc[:, -1].mean():.1%}"})
    print_markdown("The closed form fitted to smooth models", rows)


def show_variants(n: int) -> None:
    weights = dict.fromkeys((*FAMILIES[1:], "parametric"), 1)
    engine = Engine(load_config("ztf-builtin", {"seed": 1, "population.excess_weights": weights}))
    samples, truths = [], []
    for lightcurves, truth in engine.simulator.blocks(engine.config.seed, n):
        selection = engine.pipeline.select(lightcurves)
        samples.append(selection.everything.take(selection.analysed))
        truths.append(truth.iloc[selection.analysed])
    table, rows = pd.concat(truths), []
    for changes in VARIANTS:
        scores = []
        for sample in samples:
            until = sample.fit["t0"] + LAST_PHASE * (1 + sample.nightly.z)
            prior = Prior(**changes)
            scores.append(
                weigh_evidence(sample.nightly, until, sample.distance_modulus, prior).score
            )
        smooth, excess = split(table.assign(score=np.concatenate(scores)))
        threshold = smooth["score"].quantile(0.99)
        rows.append(
            {
                "change": changes or "none",
                "threshold for 1%": f"{threshold:.2f}",
                "recovery": f"{(excess['score'] > threshold).mean():.1%}",
                "AUC": auc(smooth, excess),
            }
        )
    print_markdown("The prior, one change at a time", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=20_000, help="supernovae to inject")
    count = parser.parse_args().n
    show_shapes()
    show_variants(count)

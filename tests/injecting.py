"""Small simulators and campaigns on the built-in grids."""

import numpy as np
import pandas as pd

from eexsim.campaign.engine import make_simulator
from eexsim.config import load_config
from eexsim.photometry.bands import LATEST_EDITION
from eexsim.simulate.sources import Sampling

SALT_ONLY = {"population.excess_fraction": 0, "population.smooth_weights": {"salt": 1}}
SMALL = {"n": 100, "block_size": 16, "seed": 5}


def config(changes=None, **top):
    return load_config("ztf-builtin", {**SMALL, **(changes or {}), **top})


def simulator(changes=None, block_size=2000):
    return make_simulator(config(changes, block_size=block_size))


def dense_flux(population, truth, days, band="ztfg", edition=LATEST_EDITION):
    """(supernovae, days) noise-free flux at rest-frame days since explosion."""
    mjd = truth["t_exp"].to_numpy()[:, None] + np.outer(1 + truth["z"], days)
    offsets = np.arange(len(truth) + 1) * len(days)
    sampling = Sampling(offsets, mjd.ravel(), np.zeros(mjd.size, np.int16), (band,), edition)
    return population.flux(truth, sampling).reshape(mjd.shape)


def at_ten_parsecs(population, n, seed=0):
    """The truth of supernovae at rest, at 10 pc, with no Milky Way dust."""
    placed = {name: np.zeros(n) for name in ("z", "mwebv", "t_exp", "true_mu")}
    return population.draw(np.random.default_rng(seed), placed)


def model_flux(simulator, injections):
    """The noise-free flux behind each point of `injections`."""
    batch = injections.lightcurves
    sampling = Sampling(batch.offsets, batch.mjd, batch.band, batch.bands)
    return simulator.population.flux(injections.truth, sampling)


def assert_same_points(one, other):
    assert list(one.meta["name"]) == list(other.meta["name"])
    for name in ("offsets", "mjd", "flux", "fluxerr", "chip"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
    np.testing.assert_array_equal(np.take(one.bands, one.band), np.take(other.bands, other.band))


def assert_same_table(one, other):
    pd.testing.assert_frame_equal(one, other, check_exact=True)

"""Simulated SALT supernovae with known properties, for the tests of eexsim.analyses.diversity."""

import numpy as np

from eexsim.campaign.engine import make_simulator
from eexsim.config import load_config


def salt_config(**changes):
    """The ZTF log with SALT supernovae alone; `a__b=1` changes the setting `a.b`."""
    plain = {"population.excess_fraction": 0, "population.smooth_weights": {"salt": 1}}
    return load_config("ztf-builtin", plain | {k.replace("__", "."): v for k, v in changes.items()})


def best_observed(config, drawn, kept, seed=1):
    """Of `drawn` injections, the `kept` with the most nights in their three bands together."""
    injections = make_simulator(config.replace({"block_size": drawn})).block(seed, 0)
    frame = injections.lightcurves.to_frame().assign(owner=injections.lightcurves.owner)
    nights = frame.assign(mjd=frame["mjd"] // 1).drop_duplicates(["owner", "band", "mjd"])
    counts = np.bincount(nights["owner"], minlength=drawn)
    return injections.take(np.sort(np.argsort(-counts, kind="stable")[:kept]))

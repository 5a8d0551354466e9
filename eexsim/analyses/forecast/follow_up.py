"""Visits that another telescope makes after each alert."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from eexsim.analyses.forecast.settings import FollowUp
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.noise import DEPTH_SIGMAS, add_noise, sky_noise
from eexsim.simulate.simulator import Injections, Simulator
from eexsim.simulate.sources import Sampling

# A census needs an optical peak. These come too late to add anything about the first days.
PEAK_VISITS = FollowUp(depth={"sdssg": 22, "sdssr": 22}, visits=6, delay=11, spacing=4)
_REFERENCE = 25.0  # days before the explosion. Without a baseline a census would distrust the band
_OWN_CHIP = 10_000  # no camera's, so that the visits have a baseline of their own


def alert_dates(curves: LightCurves, t_exp: np.ndarray) -> np.ndarray:
    """The first exposure at 5 sigma after the explosion; infinite without one."""
    seen = (curves.flux >= DEPTH_SIGMAS * curves.fluxerr) & (curves.mjd > t_exp[curves.owner])
    first = np.full(len(curves), np.inf)
    np.minimum.at(first, curves.owner[seen], curves.mjd[seen])
    return first


def follow(
    injections: Injections,
    plan: FollowUp,
    alert: np.ndarray,
    simulator: Simulator,
    rng: np.random.Generator,
) -> Injections:
    """With a reference visit and those after each finite `alert`, in the bands of its model."""
    curves, truth = injections
    bands = tuple(dict.fromkeys([*curves.bands, *plan.depth]))
    each = (1 + plan.visits) * len(plan.depth)
    sizes = np.isfinite(alert) * each
    owner = np.repeat(np.arange(len(curves)), sizes)
    visit, place = np.divmod(np.arange(len(owner)) % each, len(plan.depth))
    reference = truth["t_exp"].to_numpy()[owner] - _REFERENCE
    mjd = np.where(visit, alert[owner] + plan.delay + plan.spacing * (visit - 1), reference)
    band = np.array([bands.index(name) for name in plan.depth], np.int16)[place]
    model = simulator.population.flux(
        truth, Sampling(np.append(0, sizes.cumsum()), mjd, band, bands)
    )
    sky = sky_noise(np.take(list(plan.depth.values()), place))
    flux, fluxerr = add_noise(rng, model, sky, simulator.noise)
    kept = np.isfinite(model) & (mjd < truth["t_end"].to_numpy()[owner])
    added = {"mjd": mjd, "band": band, "flux": flux, "fluxerr": fluxerr}
    added["chip"] = np.full(len(mjd), _OWN_CHIP, curves.chip.dtype)
    rows: dict[str, Any] = {
        name: np.append(getattr(curves, name), new[kept]) for name, new in added.items()
    }
    owner = np.append(curves.owner, owner[kept])
    order = np.lexsort((rows["mjd"], owner))
    curves = replace(
        curves,
        offsets=np.searchsorted(owner[order], np.arange(len(curves) + 1)),
        bands=bands,
        is_limit=np.zeros(len(owner), bool),
        **{name: values[order] for name, values in rows.items()},
    )
    return Injections(curves, truth)

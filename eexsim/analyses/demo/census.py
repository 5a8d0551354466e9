"""The census of a mock sample whose excess fraction is known."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from eexsim.analyses.census.job import census
from eexsim.analyses.demo import TRUE_FRACTION, demo_folder
from eexsim.analyses.demo.rehearsal import rehearsing
from eexsim.campaign.engine import make_simulator
from eexsim.cli.printing import result_text
from eexsim.config import load_config
from eexsim.rise.pooling.r_x import HEADLINE
from eexsim.rise.selection import USED
from eexsim.simulate.simulator import Injections

SUPERNOVAE = 400
_HEIGHTS = (0.08, 0.16)


def mock_sample(n: int, seed: int = 0, fraction: float = TRUE_FRACTION) -> Injections:
    """SALT2 supernovae in the real ZTF log, some with a pulse, and 3% of exposures as outliers."""
    changes = {
        "block_size": n,
        "population.excess_fraction": fraction,
        "population.z_max": 0.05,
        "population.days_before": 60,
        "population.smooth_weights": {"salt": 1},
        "population.excess_weights": {"parametric": 1},
        "population.parametric.amplitude": _HEIGHTS,
        "population.parametric.duration": (3, 6),
        "noise.outlier_fraction": 0.03,
    }
    return make_simulator(load_config("ztf-builtin", changes)).block(seed, 0)


def demo_census(
    out: str | Path | None,
    n: int | None,
    seed: int,
    jobs: int | None,
    overwrite: bool,
    verbose: bool,
) -> str:
    """Write the census of `n` mock supernovae, and say how it compares with their truth."""
    with rehearsing(jobs):
        folder, mock = demo_folder(out, overwrite), mock_sample(n or SUPERNOVAE, seed)
        mock = mock.take(np.flatnonzero(mock.lightcurves.n_points))  # the log missed the others
        result = census(mock.lightcurves, folder, jobs=jobs, seed=seed, overwrite=overwrite)
    heights = mock.truth["true_excess_amplitude"][result.supernovae["status"] == USED]
    return (
        "These are mock supernovae in the real ZTF log.\nOf those that count, "
        f"{(heights > HEADLINE).mean():.0%} were given an excess, of {_HEIGHTS[0]:.0%} to "
        f"{_HEIGHTS[1]:.0%} of their peak.\n\n{result_text(result, folder, verbose)}"
    )

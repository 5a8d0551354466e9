"""Why our injections pass the cuts more often than DR2's supernovae: one suspect at a time.

Usage: python scripts/compare_cut_flow.py

Injects the SALT2 population at z <= 0.06 into the ZTF log.
The figures stand in docs/validation/detectors.md.
"""

from __future__ import annotations

import numpy as np

from eexsim.campaign.engine import make_simulator
from eexsim.config import load_config
from eexsim.detect.cuts.selection import STATUSES
from eexsim.detect.pipeline import Pipeline
from eexsim.photometry.lightcurves import LightCurves

SALT_ONLY = {
    "population.excess_fraction": 0,
    "population.smooth_weights": {"salt": 1},
    "detector.methods": [],
}
N = 10_000


def inject(changes: dict) -> LightCurves:
    simulator = make_simulator(load_config("ztf-builtin", SALT_ONLY | changes))
    return LightCurves.concatenate([block.lightcurves for block in simulator.blocks(0, N)])


def lose_nights(batch: LightCurves, share: float) -> LightCurves:
    """Bad exposures come by the night, with the weather."""
    night = np.floor(batch.mjd).astype(int)
    return batch.keep_rows(np.random.default_rng(0).random(night.max() + 1)[night] >= share)


def report(label: str, batch: LightCurves, start: float = -1.0) -> None:
    """Early nights count from `start` days after t_fd, but never from before its night."""
    pipeline = Pipeline(load_config("ztf-builtin", SALT_ONLY).detector)
    selection = pipeline.select(batch)
    covered = selection.status.codes > STATUSES.index("no_coverage")
    sample, first = selection.everything, pipeline.settings.first_detection
    early = sample.searched & sample.window(first.early_days) & (sample.age >= start)
    passed = sample.nightly.count(early)[covered] >= first.min_early_nights
    print(f"| {label} | {covered.mean():.0%} | {passed.mean():.0%} |")


def main() -> None:
    batch = inject({})
    print("| change | pass coverage | of those, two early g nights |\n|---|---|---|")
    report("none", batch)
    report("depths a further 0.3 mag shallower", inject({"survey.depth_shift": -0.3}))
    report("exposures shallower than 19.3 mag dropped", inject({"survey.min_depth": 19.3}))
    for share in (0.1, 0.3):
        report(f"{share:.0%} of the nights lost", lose_nights(batch, share))
    report("early days counted from t_fd, not from its night", batch, start=0)
    report("the night of t_fd not counted", batch, start=0.5)


if __name__ == "__main__":
    main()

"""What a campaign says by itself, before any sample is set against it."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eexsim.infer import brightness, efficiency, published
from eexsim.infer.comparison import TooLittleData
from eexsim.infer.expected import expected_posteriors
from eexsim.infer.outcomes import methods_in
from eexsim.infer.posterior import Posterior
from eexsim.infer.result import family_weights, records
from eexsim.infer.settings import RateSettings
from eexsim.infer.trials import Trials, numbers

_EXPECTED_AT = (0.05, 0.2, 0.5)
_INJECTIONS_PER_BIN = 1000
_QUICK = RateSettings.parse({"effort": 0.3})


@dataclass(frozen=True)
class CampaignSummary:
    """Tables of `infer.efficiency`, and the posteriors expected at a few true R_x."""

    cut_flow: pd.DataFrame
    groups: pd.DataFrame
    probabilities: pd.DataFrame
    by_redshift: pd.DataFrame
    efficiency_maps: pd.DataFrame
    uncovered: pd.DataFrame
    expected: dict[float, Posterior]
    sample_size: int = published.ANALYSED

    @classmethod
    def of(cls, table: pd.DataFrame, z_min: float, z_max: float) -> CampaignSummary:
        """From a campaign's table and its redshift range."""
        trials, expected = Trials.of(table), {}
        with contextlib.suppress(TooLittleData):
            found = expected_posteriors(trials, cls.sample_size, _EXPECTED_AT, _QUICK)
            expected = dict(zip(_EXPECTED_AT, found, strict=True))
        # Closer together at high redshift, where a volume has most of its supernovae.
        steps = np.linspace(0, 1, 1 + np.clip(len(table) // _INJECTIONS_PER_BIN, 1, 6))
        edges = np.sqrt(z_min**2 + steps * (z_max**2 - z_min**2))
        return cls(
            cut_flow=efficiency.cut_flow(table),
            groups=efficiency.describe_groups(trials),
            probabilities=efficiency.probabilities(trials),
            by_redshift=efficiency.probabilities_by_redshift(
                table, edges, methods_in(trials.table)
            ),
            efficiency_maps=brightness.efficiency_maps(trials, "best"),
            uncovered=_uncovered(table),
            expected=expected,
        )

    @property
    def n_injected(self) -> int:
        """Before the cuts."""
        return int(self.cut_flow["remaining"].iloc[0])

    @property
    def n_analysed(self) -> int:
        """After the cuts."""
        return int(self.cut_flow["remaining"].iloc[-1])

    @property
    def efficiency(self) -> float:
        """Of `flag_best`; NaN if no injection with an excess was analysed."""
        return efficiency.of_class(self.probabilities, "best", True)["flagged"]

    @property
    def false_positive_rate(self) -> float:
        """Of `flag_best`; NaN if no smooth injection was analysed."""
        return efficiency.of_class(self.probabilities, "best", False)["flagged"]

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        tables = {k: records(v) for k, v in vars(self).items() if isinstance(v, pd.DataFrame)}
        expected = [
            {"n_analysed": self.sample_size, "true_r_x": r, **posterior.summary}
            for r, posterior in self.expected.items()
        ]
        return {
            "n": self.n_injected,
            "n_analysed": self.n_analysed,
            "efficiency": self.efficiency,
            "false_positive_rate": self.false_positive_rate,
            "family_weights": family_weights(self.groups),
            **tables,
            "expected_posteriors": expected,
        }


def _uncovered(table: pd.DataFrame) -> pd.DataFrame:
    epochs = numbers(table, "n_uncovered")
    rows = table.loc[epochs > 0, ["family", "z"]].assign(epochs=epochs[epochs > 0].astype(int))
    by_family = rows.groupby("family", observed=True, as_index=False)
    return by_family.agg(supernovae=("z", "size"), epochs=("epochs", "sum"), lowest_z=("z", "min"))

"""Supernovae drawn from a grid of explosion models, behind host dust."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.models.grid import ModelGrid
from eexsim.models.sed import WAVE
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.dust import extinction_per_ebv
from eexsim.simulate.placement import Columns
from eexsim.simulate.settings import PopulationSettings
from eexsim.simulate.sources import Sampling, choose

MAGEE_CLASSES = ("no_excess", "shoulder", "bump")
_COPIED = {
    "excess_share": "excess_share",
    "mag_g_1d": "mag_g_1d",
    "mag_g_3d": "mag_g_3d",
    "true_peak_mag_g": "peak_mag_g",
}


class GridSource:
    """Models drawn by their `weight` within each group; those labelled NA are left out."""

    def __init__(self, grid: ModelGrid, labels: pd.Series, population: PopulationSettings) -> None:
        table = grid.table
        self.models = table["model"].tolist()
        self.tabulated = table[["measured_wave_min", "measured_wave_max"]].to_numpy(float)
        self._seds = grid.seds
        self._ebv_mean = population.host_ebv_mean
        self._dust_law = extinction_per_ebv(WAVE, population.host_rv)
        self._weights = table["weight"].to_numpy(float)
        self._rise_time = table["rise_time_g"].to_numpy(float)
        self._last_phase = np.full(len(table), grid.seds.phase[-1])
        if not population.tail:
            self._last_phase = table["last_epoch"].to_numpy(float)
        self._properties = {new: table[old].to_numpy(float) for new, old in _COPIED.items()}
        self._properties["magee_class"] = pd.Index(MAGEE_CLASSES).get_indexer(table["magee_class"])
        usable = pd.DataFrame({"family": table["family"], "label": labels})[self._weights > 0]
        self._members = {
            (str(family), bool(label)): members.index.to_numpy()
            for (family, label), members in usable.groupby(["family", "label"], observed=True)
        }
        self.groups = list(self._members)

    def draw(self, rng: np.random.Generator, group: tuple[str, bool], placed: Columns) -> Columns:
        members, dilation = self._members[group], 1 + placed["z"]
        rows = members[choose(rng, self._weights[members], len(dilation))]
        return {
            "model": rows,
            "true_host_ebv": self._ebv_mean * rng.standard_exponential(len(rows)),
            **self.describe(rows, placed),
            "t_end": placed["t_exp"] + self._last_phase[rows] * dilation,
        }

    def describe(self, rows: np.ndarray, placed: Columns) -> Columns:
        """The truth columns that follow from the model alone."""
        t_peak = placed["t_exp"] + self._rise_time[rows] * (1 + placed["z"])
        return {"true_t_peak": t_peak} | {k: v[rows] for k, v in self._properties.items()}

    def flux(self, truth: Columns, sampling: Sampling) -> np.ndarray:
        return observed_flux(
            self._seds,
            rows=truth["model"],
            amplitudes=10 ** (-0.4 * truth["true_mu"]),
            z=truth["z"],
            t_ref=truth["t_exp"],
            mwebv=truth["mwebv"],
            tints=[(truth["true_host_ebv"], self._dust_law)],
            **sampling._asdict(),
        )

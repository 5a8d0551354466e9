"""A user's folder of models as a family of its own: whole supernovae, or extra light on SALT."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError, first_few
from eexsim.models.excess import EARLY_DAYS
from eexsim.models.family_folder import ModelFolder
from eexsim.models.grid import ModelGrid
from eexsim.models.properties import g_flux, magee_class, measure
from eexsim.models.sed import WAVE
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.bands import bundled_band
from eexsim.photometry.dust import extinction_per_ebv
from eexsim.simulate.grid_source import GridSource
from eexsim.simulate.placement import Columns
from eexsim.simulate.salt_source import TRUTH_DAYS, SaltSource, salt_flux
from eexsim.simulate.settings import PopulationSettings
from eexsim.simulate.sources import Sampling, at_rest, choose


def whole_supernovae(
    folder: ModelFolder, has_excess: bool, population: PopulationSettings, smooth: bool = False
) -> GridSource:
    """The folder's models, or with `smooth` their counterparts."""
    if smooth and len(lacking := folder.table["model"][~folder.has_counterpart]):
        raise EexsimError(
            f"remove_excess needs a smooth counterpart, and {folder.name}'s models.csv gives none "
            f"for {first_few(lacking)}"
        )
    seds = folder.smooth if smooth else folder.seds
    table = measure(seds.phase, g_flux(seds), g_flux(folder.smooth))
    table["excess_share"] = table["excess_share"].where(folder.has_counterpart)
    table[~seds.covers(bundled_band("ztfg"))] = np.nan
    table = table.join(folder.extent).assign(
        model=_names(folder),
        family=folder.name,
        weight=folder.table["weight"],
        magee_class=magee_class(has_excess and not smooth, table["early_decline"]),
    )
    grid = ModelGrid(folder.name, table, seds, folder.checksum)
    return GridSource(grid, pd.Series(has_excess, table.index), population)


def _names(folder: ModelFolder) -> list[str]:
    return [f"{folder.name}/{model}" for model in folder.table["model"]]


class ExtraLightSource:
    """The SALT population plus a folder's extra light, which the dust in SALT's c dims too."""

    def __init__(
        self,
        folder: ModelFolder,
        has_excess: bool,
        population: PopulationSettings,
        salt: SaltSource,
    ) -> None:
        self.models, self.groups = _names(folder), [(folder.name, has_excess)]
        self.tabulated = folder.extent[["measured_wave_min", "measured_wave_max"]].to_numpy(float)
        self._salt, self._seds = salt, folder.seds
        self._weights = folder.table["weight"].to_numpy(float)
        self._strength = 0.0 if has_excess and population.remove_excess else 1.0
        self._dust_law = extinction_per_ebv(WAVE, population.host_rv)

    def draw(self, rng: np.random.Generator, group: tuple[str, bool], placed: Columns) -> Columns:
        n = len(placed["z"])
        drawn, rows = self._salt.draw_smooth(rng, n), choose(rng, self._weights, n)
        days = np.union1d(self._seds.phase[self._seds.phase <= EARLY_DAYS], TRUTH_DAYS)
        own = {"model": rows, "true_host_ebv": drawn["dust"]}
        extra = self._extra(at_rest(n) | own, Sampling.regular(np.tile(days, (n, 1))))
        extra = extra.reshape(n, len(days))
        drawn["excess_share"] = extra.max(axis=1) / drawn["peak"]
        drawn |= {f"extra_{day}d": extra[:, np.searchsorted(days, day)] for day in TRUTH_DAYS}
        return self._salt.describe(drawn, placed) | own

    def flux(self, truth: Columns, sampling: Sampling) -> np.ndarray:
        return salt_flux(self._salt.template, truth, sampling) + self._extra(truth, sampling)

    def _extra(self, truth: Columns, sampling: Sampling) -> np.ndarray:
        return observed_flux(
            self._seds,
            rows=truth["model"],
            amplitudes=self._strength * 10 ** (-0.4 * truth["true_mu"]),
            z=truth["z"],
            t_ref=truth["t_exp"],
            mwebv=truth["mwebv"],
            tints=[(truth["true_host_ebv"], self._dust_law)],
            **sampling._asdict(),
        )

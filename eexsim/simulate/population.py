"""A mix of families, with and without an early excess: the truth, and its noise-free fluxes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from eexsim.core.errors import EexsimError
from eexsim.models.excess import ExcessDefinition
from eexsim.models.family_folder import read_family
from eexsim.models.grid import FAMILIES
from eexsim.models.load import load_counterparts, load_grid
from eexsim.photometry.bands import LATEST_EDITION, get_band
from eexsim.simulate import circumstellar
from eexsim.simulate.custom_source import CustomSource
from eexsim.simulate.folder_source import ExtraLightSource, whole_supernovae
from eexsim.simulate.grid_source import MAGEE_CLASSES, GridSource
from eexsim.simulate.placement import Columns
from eexsim.simulate.salt_source import SaltSource
from eexsim.simulate.settings import (
    DEFAULT_EXCESS_WEIGHTS,
    DEFAULT_SMOOTH_WEIGHTS,
    INJECTED_FAMILIES,
    CustomModel,
    PopulationSettings,
)
from eexsim.simulate.sources import Sampling, SupernovaSource, choose

Group = tuple[str, bool]
Truth: TypeAlias = pd.DataFrame | Mapping[str, Any]

_MEASURES = (
    *("excess_share", "mag_g_1d", "mag_g_3d", "true_peak_mag_g", "true_t_peak", "t_end"),
    *("true_host_ebv", "true_x0", "true_x1", "true_x2", "true_c", "true_abs_mag"),
    *("true_excess_amplitude", "true_excess_duration", "true_excess_temperature"),
)


class Population:
    """Draws what kind of supernova stands at each place, and gives its light curve.

    Attributes:
        shares: The probability of each (family, has_excess) group.
        checksums: Of the models in use.
    """

    def __init__(
        self, settings: PopulationSettings, excess: ExcessDefinition, edition: int = LATEST_EDITION
    ) -> None:
        self.settings, self._edition = settings, edition
        self.checksums: dict[str, str] = {}
        self.warnings: list[str] = []
        self._sources: list[SupernovaSource] = []
        self._without_excess: dict[SupernovaSource, GridSource] = {}
        self._custom_weights: dict[Group, float] = {}
        self._load_sources(excess)
        self._source_of = {group: source for source in self._sources for group in source.groups}
        self.shares = self._shares(False, excess) | self._shares(True, excess)
        models = [name for source in self._sources for name in source.models]
        self._first_model = np.cumsum([0, *(len(source.models) for source in self._sources)])
        # Only its own campaigns get its category and columns, so others match those stored.
        has_matter = settings.names_family(circumstellar.FAMILY)
        self._measures = _MEASURES + circumstellar.TRUTH_COLUMNS * has_matter
        self._families = [f for f in INJECTED_FAMILIES if has_matter or f != circumstellar.FAMILY]
        self._families += [family for family, _ in self._custom_weights if family != "custom"]
        self._types = {
            "model": pd.CategoricalDtype(models),
            "family": pd.CategoricalDtype(self._families),
            "magee_class": pd.CategoricalDtype(MAGEE_CLASSES),
        }

    @property
    def uses_grid(self) -> bool:
        """Whether any supernova comes from `settings.grid`."""
        return any(family in FAMILIES for family, _ in self.shares)

    def _weights(self, has_excess: bool) -> dict[str, float]:
        """Families' weights above zero, in a fixed order; none if the side is not injected."""
        settings = self.settings
        if settings.excess_fraction == (0 if has_excess else 1):
            return {}
        weights = settings.excess_weights if has_excess else settings.smooth_weights
        return {family: weights[family] for family in INJECTED_FAMILIES if weights.get(family)}

    def _load_sources(self, excess: ExcessDefinition) -> None:
        settings, wanted = self.settings, {*self._weights(False), *self._weights(True)}
        if wanted & set(FAMILIES):
            grid = load_grid(settings.grid, settings.tail)
            labels = excess.label(grid.table)
            source = GridSource(grid, labels, settings)
            self._sources.append(source)
            self.checksums["grid"] = grid.checksum
            if settings.remove_excess:
                plain = load_counterparts(settings.grid, settings.tail)
                self._without_excess[source] = GridSource(plain, labels, settings)
        if wanted & {"salt", "parametric", circumstellar.FAMILY}:
            salt = SaltSource(settings, excess.threshold)
            self._sources.append(salt)
            self.checksums["salt"] = salt.template.checksum
        for _, model in sorted(settings.custom.items()):
            group = (
                self._load_folder(model, excess)
                if model.is_folder
                else ("custom", model.has_excess)
            )
            self._custom_weights[group] = self._custom_weights.get(group, 0) + model.weight
        if not all(model.is_folder for model in settings.custom.values()):
            custom = CustomSource(settings, self._edition)
            if taken := {m for source in self._sources for m in source.models} & {*custom.models}:
                raise EexsimError(f"population.custom: {min(taken)} names another model; rename it")
            self._sources.append(custom)
            self.checksums["custom"] = custom.checksum
            self.warnings += custom.warnings

    def _load_folder(self, stated: CustomModel, excess: ExcessDefinition) -> Group:
        settings, folder = self.settings, read_family(stated.source, stated.explosion_phase)
        if folder.name in (*INJECTED_FAMILIES, "all", *(name for name, _ in self._custom_weights)):
            raise EexsimError(
                f"{stated.source}: another family is called {folder.name}. Rename the folder."
            )
        source: SupernovaSource
        if folder.extra_only:
            salt = SaltSource(settings, excess.threshold)
            self.checksums["salt"] = salt.template.checksum
            source = ExtraLightSource(folder, stated.has_excess, settings, salt)
        else:
            source = whole_supernovae(folder, stated.has_excess, settings)
            if settings.remove_excess and stated.has_excess:
                self._without_excess[source] = whole_supernovae(folder, True, settings, smooth=True)
        self._sources.append(source)
        self.checksums[f"family {folder.name}"] = folder.checksum
        self.warnings += folder.warnings
        return folder.name, stated.has_excess

    def _shares(self, has_excess: bool, excess: ExcessDefinition) -> dict[Group, float]:
        share = self.settings.excess_fraction if has_excess else 1 - self.settings.excess_fraction
        if not share:
            return {}
        asked = self._weights(has_excess)
        own = {
            f: weight for (f, side), weight in self._custom_weights.items() if side == has_excess
        }
        usable = {
            f: w
            for f, w in asked.items()
            if (f, has_excess) in self._source_of or (f == "custom" and own)
        }
        defaults = DEFAULT_EXCESS_WEIGHTS if has_excess else DEFAULT_SMOOTH_WEIGHTS
        empty = [family for family in asked if family not in usable]
        key = f"population.{'excess' if has_excess else 'smooth'}_weights"
        lack = (
            f"has no model {'with' if has_excess else 'without'} an excess "
            f"under the {excess.labelling} labelling"
        )
        if not usable:
            reason = f"{empty[0]} {lack}" if empty else "every weight is 0"
            raise EexsimError(f"{key}: {reason}. Give another family a weight.")
        self.warnings += [
            f"{key}: {family} {lack}, so the other families share its weight."
            for family in empty
            if asked != defaults and (family != "custom" or asked[family] != defaults[family])
        ]
        total, custom = sum(usable.values()), usable.get("custom", 0)
        if set(own) - {"custom"}:  # folders and single models share the weight of custom
            usable |= {
                f: custom * weight / sum(own.values())
                for f, weight in ({"custom": 0} | own).items()
            }
        return {
            (family, has_excess): share * weight / total
            for family, weight in usable.items()
            if weight
        }

    def draw(self, rng: np.random.Generator, placed: Columns) -> pd.DataFrame:
        """The truth of supernovae at `placed`, which needs `z, mwebv, t_exp` and `true_mu`.

        Columns that a family does not have are NaN for it.
        """
        return pd.DataFrame(self.draw_columns(rng, placed), copy=False)

    def draw_columns(self, rng: np.random.Generator, placed: Columns) -> dict[str, Any]:
        """The columns of `draw`, which are quicker to work with than a table."""
        n, groups = len(placed["z"]), list(self.shares)
        chosen = choose(rng, np.array(list(self.shares.values())), n)
        labelled = np.array([has_excess for _, has_excess in groups])[chosen]
        columns: dict[str, Any] = {
            "model": np.zeros(n, np.int32),
            "family": np.array([self._families.index(family) for family, _ in groups])[chosen],
            "has_excess": labelled & (not self.settings.remove_excess),
            **placed,
            "weight": np.ones(n),
            "excess_removed": labelled & self.settings.remove_excess,
            "magee_class": np.full(n, -1),
            **{name: np.full(n, np.nan) for name in self._measures},
        }
        for code, group in enumerate(groups):
            members = np.flatnonzero(chosen == code)
            if len(members):
                here = {name: values[members] for name, values in placed.items()}
                for name, values in self._draw_group(rng, group, here).items():
                    columns[name][members] = values
        for name, dtype in self._types.items():
            columns[name] = pd.Categorical.from_codes(columns[name], dtype=dtype, validate=False)
        return columns

    def _draw_group(self, rng: np.random.Generator, group: Group, placed: Columns) -> Columns:
        source = self._source_of[group]
        drawn = source.draw(rng, group, placed)
        if group[1] and source in self._without_excess:
            drawn |= self._without_excess[source].describe(drawn["model"], placed)
        drawn["model"] = drawn["model"] + self._first_model[self._sources.index(source)]
        return drawn

    def flux(self, truth: Truth, sampling: Sampling) -> np.ndarray:
        """Noise-free microjansky of the supernovae in `truth`; NaN where a band is not covered."""
        names = ("z", "mwebv", "t_exp", "true_mu", *self._measures)
        columns = {name: np.asarray(truth[name]) for name in names}
        flux = np.empty(len(sampling.mjd))
        for source, members, models in self._by_source(truth):
            rows, part = sampling.take(members)
            here = {name: values[members] for name, values in columns.items()}
            flux[rows] = source.flux(here | {"model": models}, part)
        return flux

    def extrapolated(self, truth: Truth, bands: Sequence[str]) -> np.ndarray:
        """(supernovae, bands) whether a band is centred beyond what the model tabulates."""
        z = np.asarray(truth["z"])
        centres = np.array([get_band(name, self._edition).wave_eff for name in bands])
        beyond = np.zeros((len(z), len(bands)), dtype=bool)
        for source, members, models in self._by_source(truth):
            if isinstance(source, GridSource | ExtraLightSource):
                wave = centres / (1 + z[members, None])
                low, high = source.tabulated[models].T[..., None]
                beyond[members] = (wave < low) | (wave > high)
        return beyond

    def _by_source(self, truth: Truth) -> Iterator[tuple[SupernovaSource, np.ndarray, np.ndarray]]:
        """Each source with its supernovae, and their models as it numbers them."""
        models = pd.Categorical(truth["model"], dtype=self._types["model"]).codes
        order = np.argsort(models, kind="stable")  # a model's spectra then stay in the CPU's cache
        bounds = np.searchsorted(models[order], self._first_model)
        removed = np.asarray(truth["excess_removed"])
        for k, source in enumerate(self._sources):
            members = order[bounds[k] : bounds[k + 1]]
            parts = {source: members}
            if plain := self._without_excess.get(source):
                parts = {source: members[~removed[members]], plain: members[removed[members]]}
            for each, chosen in parts.items():
                if len(chosen):
                    yield each, chosen, models[chosen] - self._first_model[k]

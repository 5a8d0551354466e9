"""One campaign's injections, weighted as a campaign with another labelling would have them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.infer.trials import prior_weights
from eexsim.models.excess import ExcessDefinition
from eexsim.simulate.settings import INJECTED_FAMILIES, PopulationSettings

_NAMES = {"physical": "physical", "muller-bravo": "Müller-Bravo et al.", "magee": "Magee et al."}


class RelabelledCampaign(NamedTuple):
    """`table` is None for the campaign's own labelling."""

    name: str
    table: pd.DataFrame | None
    lacks_models: bool = False  # that a campaign with this labelling would have injected


def under_each_labelling(
    campaign: pd.DataFrame, grid: pd.DataFrame, own: ExcessDefinition, settings: PopulationSettings
) -> Iterator[RelabelledCampaign]:
    """`campaign` was drawn from the models in the table `grid`, with the labels of `own`."""
    grid = grid[grid["weight"] > 0].set_index("model")
    injected = _family_weights(grid["family"], own.label(grid), settings) > 0
    for labelling, name in _NAMES.items():
        if labelling == own.labelling:
            yield RelabelledCampaign(name, None)
            continue
        labels = ExcessDefinition.parse({"labelling": labelling}).label(grid)
        wanted = _family_weights(grid["family"], labels, settings) > 0
        lacks_models = bool((wanted & ~injected).any())
        yield RelabelledCampaign(name, _relabel(campaign, grid, labels, settings), lacks_models)


def _family_weights(
    families: pd.Series | pd.Categorical, labels: pd.Series, settings: PopulationSettings
) -> np.ndarray:
    """Of each row's family on its side; 0 where the labelling leaves it out."""
    kinds = pd.Categorical(families)
    smooth, excess = (
        np.array([weights.get(name, 0.0) for name in kinds.categories])[kinds.codes]
        for weights in (settings.smooth_weights, settings.excess_weights)
    )
    return np.where(
        labels.isna(), 0, np.where(labels.to_numpy(bool, na_value=False), excess, smooth)
    )


def _relabel(
    campaign: pd.DataFrame, grid: pd.DataFrame, labels: pd.Series, settings: PopulationSettings
) -> pd.DataFrame:
    """A grid's model counts by its weight there, however often it was drawn. Others keep theirs."""
    model, family = pd.Categorical(campaign["model"]), pd.Categorical(campaign["family"])
    row = grid.index.get_indexer(model.categories.astype(str))[model.codes]
    in_grid, weight = row >= 0, prior_weights(campaign)
    drawn = np.bincount(row[in_grid], weight[in_grid], len(grid))
    weight = np.where(
        in_grid, weight * (grid["weight"].to_numpy() / drawn.clip(1e-300))[row], weight
    )
    new = campaign["has_excess"].astype("boolean").mask(in_grid, labels.array[row])
    has_excess, weight = new.to_numpy(bool, na_value=False), weight * new.notna().to_numpy()
    known = pd.Index(INJECTED_FAMILIES)
    names = family.categories.where(family.categories.isin(known), "custom")
    codes = known.get_indexer(names)  # users' folders share custom's weight
    kind = codes.astype(np.int8)[family.codes]
    group = 2 * kind + has_excess
    share = _family_weights(pd.Categorical.from_codes(kind, known), new, settings)
    weight *= share / np.bincount(group, weight).clip(1e-300)[group]
    return campaign.assign(has_excess=has_excess, weight=weight)  # `Trials` drops weights of 0

"""How each real supernova's own twins fare, relative to all twins together."""

from __future__ import annotations

import numpy as np
import pandas as pd

from eexsim.infer.outcomes import Outcome, tally
from eexsim.infer.trials import Trials, ratio


def _shrunk_ratio(seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Seen over expected per (object, category), pulled towards 1 as far as it is noise.

    The posterior mean under a gamma prior of mean 1, whose variance is the scatter between
    objects in excess of counting noise.
    """
    noise = expected * (1 - ratio(expected, expected.sum(axis=1, keepdims=True), 0.0))
    scatter = ((seen - expected) ** 2 - noise).sum(axis=0)
    variance = ratio(scatter, (expected**2).sum(axis=0), 0.0).clip(0, 10)
    return (1 + variance * seen) / (1 + variance * expected)


def object_factors(
    trials: Trials, injected: np.ndarray, outcome: Outcome, names: pd.Index
) -> np.ndarray:
    """Each object's P(analysed and c | k) over the pooled one, of shape (objects, groups, c).

    `injected` counts the twins of each object and group. An object rarely has enough of them to
    measure its own rates, so it departs from the pool in three steps, each shrunk: by what all
    its twins share, then those of one class, then those of one group. With no twins the factor
    is 1, and with very many it gives their plain frequencies.
    """
    objects, groups = injected.shape
    owner = names.get_indexer(trials.table["twin_of"])
    mine = owner >= 0
    cell, ones = (owner * groups + trials.group)[mine], np.ones(mine.sum())
    seen = tally(outcome, trials.table[mine], cell, objects * groups, ones)
    seen = seen.reshape(objects, groups, -1)
    seen = np.dstack([seen, (injected - seen.sum(axis=2)).clip(0)])
    pooled = seen.sum(axis=0) + 1 / seen.shape[2]
    pooled /= pooled.sum(axis=1, keepdims=True)
    chance = np.tile(pooled, (objects, 1, 1))
    everything = np.ones(groups, dtype=bool)
    for part in (everything, trials.has_excess, ~trials.has_excess, *np.eye(groups, dtype=bool)):
        expected = (chance * injected[..., None])[:, part].sum(axis=1)
        chance[:, part] *= _shrunk_ratio(seen[:, part].sum(axis=1), expected)[:, None]
        chance /= chance.sum(axis=2, keepdims=True)
    return (chance / pooled)[..., :-1]


def count_twins(twins: pd.DataFrame, groups: pd.DataFrame, names: pd.Index) -> np.ndarray:
    """The twins injected per object and group, of shape (objects, groups)."""
    owner = names.get_indexer(twins["twin_of"])
    family, excess = twins["family"], twins["has_excess"].to_numpy(dtype=bool)
    members = (
        (family == name).to_numpy(dtype=bool) & (excess == kind) & (owner >= 0)
        for name, kind in zip(groups["family"], groups["has_excess"], strict=True)
    )
    return np.column_stack([np.bincount(owner[rows], minlength=len(names)) for rows in members])

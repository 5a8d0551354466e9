"""How each real supernova's own twins fare, relative to all twins together."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import softmax

from eexsim.infer.outcomes import Outcome, tally
from eexsim.infer.trials import Trials, ratio

_MOST_KINDS = 12
_OBJECTS_PER_KIND = 10
_TWINS_PER_RATE = 25


def _by_kind(seen: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    """Each object's expected chances, if objects come in a few kinds, from well to poorly observed.

    A mixture of multinomials, fitted by expectation-maximisation from slices along the direction
    in which the objects differ most.
    """
    objects, counts = len(seen), seen.reshape(len(seen), -1)
    affordable = min(objects // _OBJECTS_PER_KIND, seen.sum() // (_TWINS_PER_RATE * pooled.size))
    kinds = int(np.clip(affordable, 1, _MOST_KINDS))
    expected = (seen.sum(axis=2, keepdims=True) * pooled).reshape(objects, -1)
    residuals = ratio(counts - expected, np.sqrt(expected), 0.0)
    direction = np.linalg.eigh(residuals.T @ residuals)[1][:, -1]
    direction *= np.sign(direction[np.abs(direction).argmax()])
    rank = np.argsort(np.argsort(residuals @ direction, kind="stable"))
    belongs = np.eye(kinds)[rank * kinds // objects]
    for _ in range(30):
        chance = np.tensordot(belongs.T, seen, 1) + pooled.shape[1] * pooled
        chance /= chance.sum(axis=2, keepdims=True)
        log_like = counts @ np.log(chance).reshape(kinds, -1).T
        belongs = softmax(log_like + np.log(belongs.sum(axis=0) + 1), axis=1)
    return np.tensordot(belongs, chance, 1)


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
    measure its own rates. So it first takes those of the objects whose twins fare like its own,
    and then departs from them, class by class, as far as its twins show more than noise.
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
    chance = _by_kind(seen, pooled)
    for part in (trials.has_excess, ~trials.has_excess):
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

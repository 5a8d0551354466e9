"""R_x in parts of the sample, and the probability that the parts differ."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import beta

from eexsim.analyses.census.estimate import Systematics, summarise
from eexsim.analyses.census.sample import FEWEST
from eexsim.analyses.census.settings import HEADLINE, THRESHOLDS
from eexsim.analyses.census.shares import PRIOR, bins_above, draw_shares, share_above
from eexsim.analyses.diversity.subtypes.names import standard_subtype

COLUMNS = ["by", "part", "n", "height", "median", "lo68", "hi68", "lo95", "hi95", "upper95"]
COLUMNS += ["p_higher", "p_differ"]
_MOST_PARTS = 12
_GRID = beta(PRIOR[bins_above(HEADLINE)].sum(), PRIOR[~bins_above(HEADLINE)].sum()).ppf(
    (np.arange(400) + 0.5) / 400
)


def _partitions(meta: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each way to divide the sample that the catalogue allows; NaN is in no part."""
    yield "sample", meta["sample"]
    if kind := next((key for key in ("subtype", "type") if key in meta), None):
        yield "subtype", meta[kind].map(standard_subtype)
    middle = float(f"{meta['z'].median():.2g}")
    cuts = ("x1", "catalog_x1", 0.0), ("log host mass", "host_logmass", 10.0), ("z", "z", middle)
    for name, column, cut in cuts:
        if column in meta:
            values = pd.to_numeric(meta[column], errors="coerce")
            labels = np.where(values < cut, f"below {cut:g}", f"from {cut:g}")
            yield name, pd.Series(labels, meta.index).where(values.notna())


def split_sample(
    meta: pd.DataFrame, likelihood: np.ndarray, systematics: Systematics, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each part and threshold. The parts share the whole sample's smooth population.

    `p_higher` is the probability that a part's R_x exceeds that of the other parts together.
    `p_differ` is that the parts differ above 5% at all, if that was an even bet.
    """
    tables, whole = [], draw_shares(likelihood, rng, 200).mean(axis=0)
    for by, labels in _partitions(meta):
        counts = labels.value_counts().head(_MOST_PARTS)
        parts = {
            name: (labels == name).to_numpy() for name in sorted(counts.index[counts >= FEWEST])
        }
        if len(parts) < 2:
            continue
        together = np.any(list(parts.values()), axis=0)
        drawn = {name: draw_shares(likelihood[rows], rng, 400) for name, rows in parts.items()}
        p_differ = _probability_of_difference(likelihood, whole, list(parts.values()))
        for name, rows in parts.items():
            rest = draw_shares(likelihood[together & ~rows], rng, 400)
            heights = np.array(THRESHOLDS)
            own, others = (share_above(shares[:, None], heights) for shares in (drawn[name], rest))
            draws = systematics.apply(drawn[name], heights, rows.sum(), rng)
            facts = {"by": by, "part": name, "n": rows.sum(), "height": heights, **summarise(draws)}
            p_higher = (own[:, None] > others).mean(axis=(0, 1))
            tables.append(pd.DataFrame(facts).assign(p_higher=p_higher, p_differ=p_differ))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _probability_of_difference(
    likelihood: np.ndarray, whole: np.ndarray, parts: list[np.ndarray]
) -> float:
    """One R_x for each part against one for all, with the heights on either side as in `whole`."""
    high = bins_above(HEADLINE)
    below, above = (likelihood[:, side] @ whole[side] / whole[side].sum() for side in (~high, high))
    by_part = np.array(
        [
            np.log(np.outer(below[rows], 1 - _GRID) + np.outer(above[rows], _GRID)).sum(axis=0)
            for rows in parts
        ]
    )
    relative = np.exp(by_part - by_part.max(axis=1, keepdims=True))
    apart, alike = relative.mean(axis=1).prod(), relative.prod(axis=0).mean()
    return float(apart / (apart + alike))

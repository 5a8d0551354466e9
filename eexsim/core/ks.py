"""The two-sample Kolmogorov-Smirnov test."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_CERTAIN = 1 - 1e-9


class KsTest(NamedTuple):
    """The largest distance between the two distributions, and its two-sided p-value."""

    statistic: float
    pvalue: float


def ks_test(first: ArrayLike, second: ArrayLike) -> KsTest:
    """`scipy.stats.ks_2samp`, also for samples of one size that agree as well as they can.

    The p-value of those is 1. scipy's exact sum can round to just above it, and then warns.
    """
    from scipy.stats import ks_2samp  # slow to import

    if (size := np.size(first)) == np.size(second):
        rough = ks_2samp(first, second, method="asymp")
        if rough.statistic * size < 1.5 or rough.pvalue > _CERTAIN:
            return KsTest(float(rough.statistic), 1.0)
    exact = ks_2samp(first, second)
    return KsTest(float(exact.statistic), float(exact.pvalue))

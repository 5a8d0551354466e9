"""Measured pulls beside the noise model that was fitted to them."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from eexsim.analyses.noise.estimators import Tails, share_beyond
from eexsim.report.charts import (
    chart,
)
from eexsim.report.style import (
    COLOURS,
    DASHES,
)


@chart(size=(7, 3.8))
def pull_figure(panel: Axes, pulls: pd.Series, tails: Tails) -> None:
    """The share of pulls beyond each size, on either side."""
    sigma = np.linspace(0, 10, 101)
    for k, (sign, label) in enumerate([(-1, "negative pulls"), (1, "positive pulls")]):
        beyond = 1 - np.searchsorted(np.sort(sign * pulls), sigma) / len(pulls)
        shown = np.where(beyond > 0, beyond, np.nan)
        panel.plot(sigma, shown, color=COLOURS[k], linestyle=DASHES[k], lw=2, label=label)
    fraction, scale = np.array([[tails.fraction, 0], [tails.scale, 1]])[..., None]
    fitted, gaussian = share_beyond(sigma, fraction, scale) / 2
    panel.plot(sigma, fitted, "k-.", lw=1, label="fit")
    panel.plot(sigma, gaussian, ":", color="0.5", label="unit Gaussian")
    panel.set(xlabel=r"Size of pull ($\sigma$)", ylabel="Share of epochs beyond it")
    panel.set(yscale="log", ylim=(0.3 / len(pulls), 1), xlim=(0, 10))

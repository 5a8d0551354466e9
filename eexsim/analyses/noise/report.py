"""Measured depths and pulls beside the noise model that was fitted to them."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from eexsim.analyses.noise.estimators import LABELS, Tails, share_beyond, tail_table
from eexsim.report.page import Page
from eexsim.report.style import COLOURS, DASHES, band_style, new_figure, plain_text


def depth_figure(epochs: pd.DataFrame, depths: pd.DataFrame) -> Figure:
    """Histograms of the real depth minus the logged one."""
    figure, panel = new_figure(size=(7, 3.6))
    difference = epochs["depth"] - epochs["logged_depth"]
    low, high = difference.quantile([0.002, 0.998])
    edges = np.linspace(low - 0.05, high + 0.05, 50)
    for k, row in enumerate(depths.itertuples()):
        panel.stairs(
            *np.histogram(difference[epochs["band"] == row.band].dropna(), edges, density=True),
            color=band_style(row.band)["color"],
            linestyle=DASHES[k % len(DASHES)],
            label=f"{plain_text(row.band)}: {row.offset:+.2f}",
        )
    panel.axvline(0, color="0.6", lw=0.8)
    panel.set(xlabel=r"Real minus logged 5$\sigma$ depth (mag)", ylabel="Density (per mag)")
    panel.legend(frameon=False)
    return figure


def pull_figure(pulls: pd.Series, tails: Tails) -> Figure:
    """The share of pulls beyond each size, on either side."""
    figure, panel = new_figure(size=(7, 3.6))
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
    panel.legend(frameon=False)
    return figure


def noise_page(
    epochs: pd.DataFrame,
    depths: pd.DataFrame,
    tails: Tails | None,
    toml: str,
) -> Page:
    """The report of `eexsim noise`."""
    page = Page("Noise before the explosions", f"{len(epochs):,} epochs")
    offsets = {f"{row.band} depth": f"{row.offset:+.2f} mag" for row in depths.itertuples()}
    outliers = {"outliers": f"{tails.fraction:.1%} at {tails.scale:.1f} times"} if tails else {}
    page.headline(offsets | outliers)
    page.details("noise.toml", toml)
    if len(depths):
        page.section("Depths")
        caption = "Negative values are shallower than the log says."
        page.figure(depth_figure(epochs, depths), "depths", caption)
        formats = dict.fromkeys(["offset", "offset_err", "scatter"], ".3f")
        page.table(depths, "Errors are from resampling the supernovae.", formats, labels=LABELS)
    if tails is not None:
        page.section("Pulls")
        pulls = epochs["pull"].dropna()
        page.figure(pull_figure(pulls, tails), "pulls", "Flux over its error, single exposures.")
        table = tail_table(pulls, tails)
        page.table(
            table,
            "The share of exposures beyond each number of sigma: measured below and above zero, "
            "in the fitted mixture, and in a Gaussian.",
            dict.fromkeys(table.columns[1:], ".3%"),
        )
    return page

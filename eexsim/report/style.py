"""One look for every figure: readable in print and with colour blindness."""

from __future__ import annotations

import io
from collections.abc import Iterable
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex

from eexsim.photometry.bands import get_band

# Okabe & Ito's palette. Markers and dashes vary too, so that no meaning rests on colour alone.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES = ("-", "--", "-.", ":")

# The reddest effective wavelength of u, g, r, i and z, and their places in the palette.
_BAND_SLOTS = ((4000, 3), (5600, 2), (7000, 1), (8300, 4), (9300, 0))
# The same for figures with many bands: colours at these wavelengths, and blends between them.
_WAVES = (1900, 2600, 3500, 4400, 4750, 5500, 6300, 7000, 7800, 9000)
_SPECTRUM_PLACES = _WAVES, np.linspace(0, 1, len(_WAVES))
_SPECTRUM = LinearSegmentedColormap.from_list(
    "bands",
    [
        "#000000",
        "#6A3D9A",
        "#CC79A7",
        "#0072B2",
        "#009E73",
        "#A6A600",
        "#D55E00",
        "#B2182B",
        "#8C510A",
        "#777777",
    ],
)
_MANY_MARKERS = "osD^PX*hp<>d"  # without "v", which marks an upper limit


class Figure(matplotlib.figure.Figure):
    """A figure that a notebook shows even if pyplot has never been used in it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, without pyplot's global state. `options` go to `subplots`."""
    figure = Figure(figsize=size or (1.6 + 4.2 * columns, 0.6 + 3.1 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for panel in figure.axes:
        panel.set_prop_cycle(color=COLOURS)
        for side in {"top", "right"} & {*panel.spines}:
            panel.spines[side].set_visible(False)
    return figure, axes


def series_style(index: int, **more: Any) -> dict[str, Any]:
    """Colour, marker and dashes of the `index`-th series in a panel."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        **more,
    }


def band_style(name: str, **more: Any) -> dict[str, Any]:
    """Colour and marker of a band, by its wavelength."""
    wave = get_band(name).wave_eff
    slot = next((slot for reddest, slot in _BAND_SLOTS if wave < reddest), 6)
    return {"color": COLOURS[slot], "marker": MARKERS[slot], **more}


def band_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """From blue to red: colours by wavelength, and markers that tell apart bands of like colour."""
    waves = {name: get_band(name).wave_eff for name in sorted(names)}
    ordered = sorted(waves, key=waves.__getitem__)
    return {
        name: {
            "color": to_hex(_SPECTRUM(np.interp(waves[name], *_SPECTRUM_PLACES))),
            "marker": _MANY_MARKERS[k % len(_MANY_MARKERS)],
        }
        for k, name in enumerate(ordered)
    }


def plain_text(text: str) -> str:
    """Users' text as a matplotlib label, which would otherwise read `$` as mathematics."""
    return text.replace("$", r"\$")

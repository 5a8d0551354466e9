"""What the figures of subtypes and of templates share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from eexsim.photometry.subtypes import NORMAL, SUBTYPES, UNTYPED, in_order
from eexsim.report.style import COLOURS, MARKERS, plain_text

AXES = {
    "x1": "$x_1$",
    "x2": "$x_2$",
    "c": "$c$ (mag)",
    "abs_mag": "peak $M_B$ (AB mag)",
    "host_logmass": r"host mass ($\log_{10} M_\odot$)",
    "host_colour": "host $g - z$ (mag)",
    "local_logmass": r"local mass ($\log_{10} M_\odot$)",
    "local_colour": "local $g - z$ (mag)",
    "d_dlr": r"$d_\mathrm{DLR}$",
    "z": "redshift",
    "efficiency": "efficiency",
    "dm15_g": r"$\Delta m_{15}(g)$ (mag)",
    "abs_mag_g": "peak $M_g$ (AB mag)",
    **{f"dt_{red}_g": f"${red}$ maximum after $g$ maximum (rest-frame days)" for red in "ri"},
    **{f"g_{red}_15": f"$g - {red}$ at +15 d (mag)" for red in "ri"},
}


def by_subtype(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each subtype's rows with its label, colour and marker, the same in every figure."""
    names = in_order(table["subtype"])
    for name in names:
        slot = (SUBTYPES.index(name) if name in SUBTYPES else len(SUBTYPES) + names.index(name)) - 1
        style = {"color": COLOURS[slot % 7], "marker": MARKERS[1 + slot % 7], "zorder": 3}
        if name in (NORMAL, UNTYPED):
            style = {"color": "0.6" if name == NORMAL else "0.3", "marker": "o", "zorder": 2}
        if name == UNTYPED or slot >= 7:
            style["markerfacecolor"] = "none"
        yield table[table["subtype"] == name], style | {"label": plain_text(name), "markersize": 4}


def draw_by_subtype(panel: Axes, table: pd.DataFrame, x: str, y: str, errors: bool = False) -> None:
    """Column `y` against `x`, on axes that are labelled with them."""
    for rows, style in by_subtype(table):
        bars = {"xerr": rows.get(f"{x}_err"), "yerr": rows.get(f"{y}_err")} if errors else {}
        panel.errorbar(rows[x], rows[y], **bars, linestyle="", elinewidth=0.4, **style)
    panel.set(xlabel=AXES[x], ylabel=AXES[y])

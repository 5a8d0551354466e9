"""Read photometry, and tell what became of every column and row."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.config import ConfigLike
from eexsim.core.errors import EexsimError, first_few
from eexsim.core.outputs import replacing_file
from eexsim.photometry.lightcurves import LightCurves, flux_to_magnitude
from eexsim.report.labels import in_words
from eexsim.report.page import Page
from eexsim.results import Job, Out, Outputs, Result

_MOST_PRINTED = 40  # rows of a table
_LABELS = {
    "n_limits": "Upper limits",
    "first_mjd": "First MJD",
    "last_mjd": "Last MJD",
    "brightest_ab": "Brightest (AB mag)",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Inspection(Result):
    """The result of `inspect`.

    Attributes:
        lightcurves: What every other command would analyse.
    """

    lightcurves: LightCurves
    shown_as_printed = True

    @property
    def supernovae(self) -> pd.DataFrame:
        """A row for each: its facts, its number of points, and what was dropped."""
        meta = self.lightcurves.meta.assign(n_points=self.lightcurves.n_points)
        columns = ["name", "z", "ra", "dec", "mwebv", "n_points", "dropped", "problem"]
        return meta.filter(items=columns)

    @property
    def bands(self) -> pd.DataFrame:
        """A row for each supernova and band, with its brightest 3-sigma AB magnitude."""
        rows = self.lightcurves.to_frame()
        is_sure = (rows["flux"] > 3 * rows["fluxerr"]) & self.lightcurves.calibrated
        rows["mag"] = flux_to_magnitude(np.where(is_sure, rows["flux"], np.nan))
        table = rows.groupby(["name", "band"], sort=False).agg(
            n_points=("mjd", "size"),
            n_limits=("is_limit", "sum"),
            first_mjd=("mjd", "min"),
            last_mjd=("mjd", "max"),
            brightest_ab=("mag", "min"),
        )
        return table.reset_index()

    def findings(self) -> dict[str, Any]:
        return {
            "supernovae": self.supernovae.to_dict("records"),
            "bands": self.bands.to_dict("records"),
        }

    def outputs(self) -> Outputs:
        return {"supernovae.csv": self.supernovae, "bands.csv": self.bands}

    def page(self) -> Page:
        from eexsim.analyses.inspection.figures import lightcurves_figure

        page = Page("The input, as it was read", labels=_LABELS)
        caption = "Every flux, and the magnitudes near the brightest. Triangles are 3-sigma limits."
        page.figure(lambda: lightcurves_figure(self.lightcurves), "lightcurves", caption)
        page.table(self.supernovae, "Supernovae")
        page.table(self.bands, "Bands")
        return page

    def answer(self) -> str:
        curves = self.lightcurves
        read, dropped = int((curves.n_points > 0).sum()), int(curves.meta["n_dropped"].sum())
        return (
            f"Read {len(curves.mjd):,} points of {read:,} supernova{'e' * (read != 1)}, in "
            f"{first_few(curves.bands, 8)}. Rows dropped: {dropped:,}."
        )

    def details(self) -> str:
        parts = [reading.describe() for reading in self.lightcurves.readings]
        parts += [_as_text(self.supernovae, "{:.5f}"), _as_text(self.bands, "{:.2f}")]
        return "\n\n".join(parts)


def _as_text(table: pd.DataFrame, spec: str) -> str:
    shown = table.loc[:, (table != "").any()].head(_MOST_PRINTED)
    text = in_words(shown, _LABELS).to_string(index=False, na_rep="-", float_format=spec.format)
    rest = len(table) - len(shown)
    return text + f"\nand {rest:,} more rows, which --json lists" * (rest > 0)


def inspect_photometry(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    overwrite: bool = False,
    plot: str | Path | None = None,
) -> Inspection:
    """Show how photometry is read: which column became what, in which unit, and what went unused.

    Args:
        sources: Files, folders or tables, as for `detect`.
        out: A folder for the tables and a report.
        catalog: A file or table with one row per supernova.
        z: The redshift of supernovae that have none.
        config: A preset, a TOML file or a `Config`, whose `[input]` table is used.
        overwrite: Replace earlier results in `out`, and the plot.
        plot: Draw the light curves into this .png, .pdf or .svg file.

    Returns:
        An `Inspection`. Printed, it gives the account; its `figure()` draws the light curves.

    Example:
        print(api.inspect("sn2017cbv.txt"))
    """
    kind = Path(plot or "").suffix[1:].lower()
    if plot and kind not in ("png", "pdf", "svg"):
        raise EexsimError(f"--plot {plot}: give a file name that ends in .png, .pdf or .svg")
    if plot and Path(plot).exists() and not overwrite:
        raise EexsimError(f"--plot {plot} exists. Choose another name, or pass --overwrite.")
    job = Job("inspect", out, overwrite, config=config)
    result = job.finish(Inspection(lightcurves=job.read_sample(sources, catalog, z)))
    if plot:
        with replacing_file(Path(plot)) as part:
            result.figure().savefig(part, dpi=150, format=kind)
    return result

"""The report of `fit`: the verdict, the light curve, and then the measurements."""

from __future__ import annotations

import pandas as pd

from eexsim.analyses.fit import figures, wording
from eexsim.analyses.fit.lightcurve_figure import lightcurve_figure
from eexsim.analyses.fit.supernova import EXCESS, Supernova
from eexsim.analyses.fit.viewer import fits_viewer, interest
from eexsim.marks import Marks
from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.page import Page
from eexsim.report.pictures import render

_MOST_DRAWN = 12


def fits_page(
    table: pd.DataFrame,
    supernovae: list[Supernova],
    lightcurves: LightCurves,
    marks: Marks,
    grid: str,
) -> Page:
    """Of many supernovae, figures are saved for the excesses, and then the nearest misses."""
    ranked = sorted(supernovae, key=interest)
    if len(table) == 1:
        page = Page(f"The first days of {ranked[0].name}", f"Redshift {table['z'].iat[0]:.4g}")
    else:
        page = Page("The first days of each supernova")
    fits_viewer(table, supernovae, lightcurves, marks).add_to(page)
    if len(ranked) > _MOST_DRAWN:
        page.text(
            f"The folder figures/ has the light curves of the {_MOST_DRAWN} likeliest excesses. "
            "To save another's, fit it alone."
        )
    for own in ranked[:_MOST_DRAWN]:
        page.attach(render(lightcurve_figure(own), for_paper=True), own.name)
        if len(ranked) <= 3 or own.causes:
            if len(table) > 1:
                page.section(own.name)
            _add_supernova(page, own, grid)
    return page


def _add_supernova(page: Page, own: Supernova, grid: str) -> None:
    if own.exclusion:
        page.subsection("What is excluded")
        caption = (
            "Shaded models are 20 times less likely than none, allowing for the unknown time of "
            "the explosion. At 0 degrees the companion lies in front. A dash means that no height "
            "is excluded."
        )
        page.figure(figures.limits_figure(own.exclusion), f"{own.name}_limits", caption)
    if own.causes:
        page.subsection("What made it" if own.verdict == EXCESS else "Your families")
        caption = (
            "Each model is weighed against a smooth rise, in the bands that it covers. Shells, "
            f"clumps and mixing are interpolated in the grid {grid}."
        )
        page.table(
            wording.model_table(own.causes),
            caption,
            dict.fromkeys(("ln evidence", "In shared bands"), ".1f"),
        )
        page.table(wording.parameter_table(own.causes))
    if own.causes and own.verdict == EXCESS:
        caption = (
            "Each line is a model with its own smooth rise, at the times of the visits. The "
            "residuals are over errors that include the models' own."
        )
        page.figure(figures.causes_figure(own), f"{own.name}_models", caption)
    shown = ["t_first", "rise_time"]
    shown += ["height", "duration"] if own.verdict == EXCESS else ["index"]
    page.subsection("Posteriors")
    page.figure(figures.corner_figure(own.draws[shown]), f"{own.name}_corner", "The measurements.")
    sampled = [cause for cause in own.causes if "t_explosion" in cause.draws]
    for cause in [cause for cause in sampled if cause.fits] or sampled[:1]:
        caption = f"The parameters of {wording.title(cause.model)}."
        page.figure(figures.corner_figure(cause.draws), f"{own.name}_{cause.model}", caption)

"""Subtype fractions corrected by 1 / efficiency (Dimitriadis et al. 2025, section 5.4)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.subtypes import figures
from eexsim.analyses.diversity.subtypes.efficiency_grid import AXES, EfficiencyGrid
from eexsim.analyses.diversity.tables import (
    TableResult,
    apply_cuts,
    numbers,
    passed_coverage,
    plain_table,
    records,
    require_columns,
)
from eexsim.core.errors import EexsimError, first_few
from eexsim.core.settings import Range, Settings
from eexsim.models.salt import SaltModel
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import flux_to_magnitude
from eexsim.photometry.subtypes import (
    LUMINOUS,
    NORMAL,
    UNTYPED,
    in_order,
    subtypes_of,
)
from eexsim.report.page import Page
from eexsim.results import Outputs

_N_GRID_DRAWS = 40
_DOMINANT = 0.05  # share of the corrected total above which one supernova is worth a warning


class FractionSettings(Settings):
    """How counts become fractions."""

    smoothing: float = Field(
        2.0, ge=0, le=20, description="Cells of x1 and c to pool the grid over; the paper uses 0."
    )
    untyped_colour: float = Field(
        0.3, description="g - r at +15 d, in magnitudes, below which the untyped may be 91T-like."
    )
    seed: int = Field(0, ge=0, description="Seed for propagating the grid's own noise.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fractions(TableResult):
    """`table` is by subtype, with the `covariance` of its fractions; `supernovae` has weights."""

    covariance: np.ndarray
    supernovae: pd.DataFrame
    cut_flow: pd.DataFrame

    def answer(self) -> str:
        commonest = self.table.nlargest(3, "fraction").itertuples()
        shares = ", ".join(f"{r.fraction:.1%} +- {r.error:.1%} are {r.subtype}" for r in commonest)
        n = self.table["n"].sum()
        return f"Corrected for selection, {shares}. That rests on {n:,} supernovae."

    def details(self) -> str:
        return plain_table(self.table[["subtype", "n", "fraction", "error", "uncorrected"]], 3)

    def findings(self) -> dict[str, Any]:
        return {"fractions": records(self.table, "subtype"), "covariance": self.covariance}

    def outputs(self) -> Outputs:
        return {"fractions.csv": self.table, "supernovae.csv": self.supernovae}

    def page(self) -> Page:
        page = Page("Subtype fractions", "Corrected by 1 / efficiency", LABELS)
        page.table(self.table, formats=".2%")
        caption = "Spectroscopic completeness is taken to be the same for all."
        page.figure(figures.fractions_figure(self.table), "fractions", caption)
        caption = "The efficiency of each supernova that is counted."
        page.figure(figures.efficiencies_figure(self.supernovae), "efficiencies", caption)
        page.table(self.cut_flow)
        return page


def salt_colour(model: SaltModel, x1: np.ndarray, c: np.ndarray) -> np.ndarray:
    """SALT's rest-frame ZTF g - r, 15 days after the mean supernova's maximum in g."""
    n, day = len(x1), model.seds.phase[model.seds.band_flux(get_band("ztfg"))[0].argmax()] + 15
    g, r = (
        model.flux(
            t0=0.0, x0=1.0, x1=x1, c=c, z=0.0,
            offsets=np.arange(n + 1), mjd=np.full(n, day), band=np.zeros(n), bands=[band],
        )
        for band in ("ztfg", "ztfr")
    )  # fmt: skip
    return flux_to_magnitude(g) - flux_to_magnitude(r)


def _memberships(sample: pd.DataFrame, colour: float) -> tuple[list[str], np.ndarray]:
    """(2, supernovae, subtypes): with all the untyped normal, and with the blue ones 91T-like."""
    subtype = sample["subtype"].to_numpy()
    untyped = subtype == UNTYPED
    blue = untyped & (numbers(sample, "g_r_15") < colour)
    as_normal = np.where(untyped, NORMAL, subtype)
    cases = np.array([as_normal, np.where(blue, LUMINOUS, as_normal)])
    names = in_order(cases.ravel())
    return names, 1.0 * (cases[..., None] == np.array(names, dtype=object))


def _weigh(table: pd.DataFrame, grid: EfficiencyGrid, redshifts: Range, smoothing: float) -> tuple:
    points = np.column_stack([numbers(table, axis) for axis in AXES])
    fitted, z = np.isfinite(points).all(axis=1), numbers(table, "z")
    efficiency = np.full(len(table), np.nan)
    efficiency[fitted] = grid.at(points[fitted], smoothing)
    failed, flow = apply_cuts(
        {
            "Type Ia": (subtypes_of(table) != "non-snia").to_numpy(),
            "redshift": (z >= redshifts[0]) & (z <= redshifts[1]),
            "coverage": passed_coverage(table),
            "fitted": fitted,
            "efficiency above zero": efficiency > 0,
        }
    )
    supernovae = table.filter(["name", "z", "status", *AXES, "g_r_15"]).assign(
        subtype=subtypes_of(table),
        in_grid=grid.contains(points),
        efficiency=efficiency,
        weight=1 / np.where(failed == "", efficiency, np.nan),
        failed_cut=failed,
    )
    return supernovae, flow


def _warnings(supernovae: pd.DataFrame) -> tuple[str, ...]:
    failed, status = supernovae["failed_cut"], supernovae.reindex(columns=["status"])["status"]
    used = failed == ""
    untyped = used & (supernovae["subtype"] == UNTYPED)
    groups = {
        "have no redshift and are left out": np.isnan(numbers(supernovae, "z")),
        "have no light curve or no fit and are left out": (failed == "fitted")
        | ((failed == "coverage") & status.isin(["unreadable", "no_fit"])),
        "are left out because nothing like them was selected in the grid, so their subtypes' "
        "fractions are lower limits": failed == "efficiency above zero",
        "lie outside the grid and take its edge's efficiency": used & ~supernovae["in_grid"],
        f"each stand for over {_DOMINANT:.0%} of the corrected total": (
            supernovae["weight"] > _DOMINANT * supernovae["weight"].sum()
        ),
        "are untyped with no colour at +15 d and count as normal": (
            untyped & np.isnan(numbers(supernovae, "g_r_15"))
        ),
    }
    warnings = [
        f"{rows.sum()} supernova(e) {text}: {first_few(supernovae['name'][rows], 5)}."
        for text, rows in groups.items()
        if rows.any()
    ]
    if untyped.sum() > used.sum() / 2:
        warnings.append(
            "Most supernovae are untyped, so the fractions mostly reflect the assumption that "
            "those are normal or, if blue, 91T-like."
        )
    return tuple(warnings)


def subtype_fractions(
    table: pd.DataFrame,
    grid: EfficiencyGrid,
    redshifts: Range = (0.0, 0.06),
    settings: FractionSettings | None = None,
    source: str = "table",
) -> Fractions:
    """The share of each subtype within `redshifts`, the range over which `grid` was simulated.

    `table` has `name, z, x1, c, abs_mag, subtype`, and `g_r_15` for the untyped. As in the paper
    the fraction is the mean of two cases: all the untyped are normal, or the blue ones are
    91T-like. Its `error` joins three in quadrature: Poisson (the sum of squared weights), the
    grid's own noise, and half the difference between the cases.
    """
    settings = settings or FractionSettings()
    require_columns(table, ["name", "z", *AXES, "subtype"], source)
    supernovae, flow = _weigh(table, grid, redshifts, settings.smoothing)
    sample = supernovae[supernovae["failed_cut"] == ""]
    if sample.empty:
        last = flow["cut"][flow["left"].argmin()]
        raise EexsimError(f"{source}: no supernova is left after the cut {last!r}")
    names, cases = _memberships(sample, settings.untyped_colour)
    member, weight = cases.mean(axis=0), sample["weight"].to_numpy()
    share = weight / weight.sum()
    fraction = share @ member

    influence = share[:, None] * (member - fraction)  # of each supernova, per unit of ln weight
    rng, points = np.random.default_rng(settings.seed), sample[list(AXES)].to_numpy(dtype=float)
    redrawn = [grid.resampled(rng).at(points, settings.smoothing) for _ in range(_N_GRID_DRAWS)]
    shifts = {
        "poisson_error": influence,
        "grid_error": (1 - np.array(redrawn) * weight) @ influence / np.sqrt(_N_GRID_DRAWS),
        "untyped_error": (share @ cases[0] - fraction)[None],
    }
    covariance = np.sum([shift.T @ shift for shift in shifts.values()], axis=0)
    columns = {
        "subtype": names,
        "n": [int((sample["subtype"] == name).sum()) for name in names],
        "fraction": fraction,
        "error": np.sqrt(np.diag(covariance)),
        **{name: np.linalg.norm(shift, axis=0) for name, shift in shifts.items()},
        "uncorrected": member.mean(axis=0),
        "untyped_all_normal": share @ cases[0],
        "untyped_split": share @ cases[1],
    }
    return Fractions(
        table=pd.DataFrame(columns),
        covariance=covariance,
        supernovae=supernovae,
        cut_flow=flow,
        warnings=_warnings(supernovae),
    )

"""Peaks, declines and colours of a sample, free of any template's shape.

Dimitriadis et al. (2025, section 4): nightly means, the Milky Way and K-corrections, then a
Gaussian process for each supernova.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from eexsim.analyses.diversity.fitted import FittedSample
from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.subtypes import gaussian_process as gp
from eexsim.analyses.diversity.subtypes.k_correction import k_corrections
from eexsim.analyses.diversity.subtypes.peculiarity import (
    MIN_LOCUS,
    PLANES,
    Locus,
    normal_locus,
    peculiarity,
)
from eexsim.analyses.diversity.subtypes.samples import PHASE_BINS, decline_relation, select_samples
from eexsim.analyses.diversity.subtypes.shape_figures import (
    curves_figure,
    decline_figure,
    peculiarity_figure,
)
from eexsim.analyses.diversity.tables import (
    PhaseRange,
    TableResult,
    numbers,
    plain_table,
    records,
    unfitted_warnings,
)
from eexsim.core.errors import EexsimError
from eexsim.core.settings import Settings
from eexsim.photometry.bands import get_band
from eexsim.photometry.subtypes import subtypes_of
from eexsim.report.page import Page
from eexsim.results import Outputs
from eexsim.workers import count_workers, map_in_workers

LETTERS = "gri"
FEATURES = tuple(gp.curve_features(np.ones((1, 3, len(gp.PHASES))), LETTERS, np.zeros((3, 2))))

_MIN_NIGHTS = 5
_FITS_PER_WORKER = 100  # fewer do not repay a worker's start
_MAX_SAME_BAND_Z = 0.2


class ShapeSettings(Settings):
    """The Gaussian-process fits and the samples made from them."""

    gri: tuple[str, str, str] = Field(
        ("ztfg", "ztfr", "ztfi"), description="The bands that serve as g, r and i."
    )
    phases: PhaseRange = Field((-20.0, 50.0), description="Fitted rest-frame days from peak.")
    kernel: Literal["rbf", "matern"] = Field(
        "matern", description="Matern-5/2, or the paper's squared exponential, which is biased."
    )
    wave_scale: float = Field(6000.0, ge=100, le=1e5, description="The kernel's scale, angstroms.")
    k_correction: str = Field(
        "salt", description="salt (each supernova's own fit), none, or an SED template's file."
    )
    k_correction_by_subtype: dict[str, str] = Field(
        {"Ia-CSM": "none"}, description="The same for single subtypes, in place of k_correction."
    )
    max_colour: float = Field(
        0.3, description="SALT c from which normal and 91T-like supernovae leave the samples."
    )
    peculiar_distance: float = Field(
        3.44, gt=0, description="Distance from the normal locus that is peculiar; 3.44 is 3 sigma."
    )
    h0: float = Field(
        73.0, gt=0, description="The paper's Hubble constant, unless cosmology.h0 is changed."
    )
    seed: int = Field(0, ge=0, description="Seed of the posterior draws that give the errors.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Shapes(TableResult):
    """`table` has a row for every supernova; `nights` holds the corrected fluxes that were fitted.

    `curves` has each fitted row's mean and sigma, shaped (2, bands, `gaussian_process.PHASES`).
    """

    cut_flow: pd.DataFrame
    loci: dict[str, Locus | None]
    nights: pd.DataFrame
    curves: dict[int, np.ndarray]
    settings: ShapeSettings

    @property
    def decline_relation(self) -> pd.DataFrame:
        """dm15_g as a parabola in x1, for the gr sample's normal (or else untyped) supernovae."""
        return decline_relation(self.table)

    def answer(self) -> str:
        return (
            f"{self.table['in_gr'].sum():,} of {len(self.table):,} supernovae have their shapes "
            f"measured in g and r, and {self.table['flag_peculiar'].sum()} are photometrically "
            "peculiar."
        )

    def details(self) -> str:
        return plain_table(self.cut_flow)

    def findings(self) -> dict[str, Any]:
        table = self.table
        return {
            "n_supernovae": len(table),
            **{f"n_{name}": int(table[f"in_{name}"].sum()) for name in ("gr", "gri")},
            "peculiar": table["name"][table["flag_peculiar"].fillna(False)].tolist(),
            "loci": {name: locus and locus._asdict() for name, locus in self.loci.items()},
            "dm15_g_against_x1": records(self.decline_relation, "term"),
        }

    def outputs(self) -> Outputs:
        return {"shapes.csv": self.table, "cut_flow.csv": self.cut_flow}

    def page(self) -> Page:
        page, table = Page("Light-curve shapes", "Gaussian-process fits", LABELS), self.table
        peculiar = table["flag_peculiar"].fillna(False)
        counts = {"supernovae": len(table), "fitted": len(self.curves)}
        counts |= {f"{name} sample": table[f"in_{name}"].sum() for name in PLANES}
        page.headline(counts | {"peculiar": peculiar.sum()})
        page.table(self.cut_flow, "Supernovae left after each cut.")
        if table["in_gr"].any():
            page.section("Decline rates")
            sample, relation = table[table["in_gr"]], self.decline_relation
            caption = "The gr sample; host dust is not removed."
            page.figure(decline_figure(sample, relation), "decline", caption)
            page.table(relation, "The decline in g of normal supernovae, in powers of x1.")
            features = ["abs_mag_g", "dm15_g", "g_r_peak", *PLANES["gr"], *PLANES["gri"]]
            medians = sample.groupby("subtype")[features].median()
            page.table(medians.reset_index(), "Medians of the gr sample.")
            page.section("Peculiar supernovae")
            caption = "Errors count towards the distance. Heavy host dust also reddens a supernova."
            figure = partial(peculiarity_figure, table, self.loci, self.settings.peculiar_distance)
            page.figure(figure, "peculiarity", caption)
            shown = ["name", "subtype", "c", *PLANES["gr"], "peculiarity_gr", "peculiarity_gri"]
            page.table(table.loc[peculiar, shown])
        if self.curves:
            page.section("Fits")
            order = table.loc[list(self.curves)].assign(peculiar=peculiar)
            first = order.sort_values(
                ["peculiar", "in_gri", "in_gr"], ascending=False, kind="stable"
            )
            figure = partial(
                curves_figure, first.head(6), self.nights, self.curves, self.settings.gri
            )
            page.figure(figure, "fits", "The peculiar first. Bands show one sigma.")
        return page


def _corrected_nights(sample: FittedSample, settings: ShapeSettings) -> tuple[pd.DataFrame, list]:
    """Rest-frame nightly fluxes (`owner, slot, phase, flux, fluxerr`), and warnings about them."""
    sample = sample.nightly(corrected=True)
    curves = sample.lightcurves
    if not set(settings.gri[:2]) <= set(curves.bands):
        raise EexsimError(
            f"shapes need {' and '.join(settings.gri[:2])}, but the data are in "
            f"{', '.join(curves.bands)}. Name your g, r and i with --set 'gri=[\"...\", ...]'."
        )
    slots = np.array([(*settings.gri, name).index(name) for name in curves.bands])
    within = (sample.phase >= settings.phases[0]) & (sample.phase <= settings.phases[1])
    # An upper limit is a flux near zero only before the supernova shines.
    measured = ~curves.is_limit | (sample.phase < -18)
    sample = sample.keep_rows(within & measured & (slots[curves.band] < len(LETTERS)))
    k = k_corrections(sample, settings.k_correction, settings.k_correction_by_subtype)
    rows, factor = sample.lightcurves, 10 ** (0.4 * k)
    nights = pd.DataFrame(
        {"owner": rows.owner, "slot": slots[rows.band], "phase": sample.phase, "k_correction": k}
    ).assign(flux=rows.flux * factor, fluxerr=rows.fluxerr * factor)
    warnings = []
    if others := sorted(set(curves.bands) - set(settings.gri)):
        warnings.append(f"The Gaussian processes leave out {', '.join(others)}.")
    if lost := np.isnan(k).sum():
        warnings.append(f"{lost} night(s) are left out: the K-correction does not span their band.")
    return nights.dropna(), warnings


def _fit_one(nights: np.ndarray, waves: np.ndarray, settings: ShapeSettings) -> tuple:
    slot, phase, flux, fluxerr = nights.T
    slot = slot.astype(int)
    process = gp.fit_process(
        phase,
        waves[slot],
        flux,
        fluxerr,
        waves,
        settings.wave_scale,
        settings.kernel,
        settings.seed,
    )
    observed = [phase[slot == band] for band in range(len(LETTERS))]
    row = gp.measure_process(process, LETTERS, observed) | {"time_scale": process.time_scale}
    return row, np.array([process.mean, process.draws.std(axis=0)])


def _fit_all(groups: list[np.ndarray], settings: ShapeSettings, jobs: int | None) -> list[tuple]:
    waves = np.array([get_band(name).wave_eff for name in settings.gri])
    workers = jobs or count_workers(None, 1 + len(groups) // _FITS_PER_WORKER)
    fit = functools.partial(_fit_one, waves=waves, settings=settings)
    return map_in_workers(fit, groups, workers, "Gaussian processes")


def _table(fits: pd.DataFrame, rows: dict[int, dict], nights: pd.DataFrame) -> pd.DataFrame:
    """The features with their times as MJD, absolute magnitudes and nights per phase bin."""
    columns = [f"{name}{end}" for name in FEATURES for end in ("", "_err")]
    features = pd.DataFrame(list(rows.values()), list(rows), [*columns, "time_scale"], float)
    z, t0 = numbers(fits, "z"), numbers(fits, "t0")
    problem = np.where(np.isfinite(t0), "too few nights", fits["status"].astype(str))
    table = fits.filter(["name", "z", "t0", "x1", "c"]).assign(
        subtype=subtypes_of(fits), problem=np.where(fits.index.isin(rows), "", problem)
    )
    table, added = table.join(features), {}
    modulus = numbers(fits, "peak_mag") - numbers(fits, "abs_mag")
    for slot, band in enumerate(LETTERS):
        table[f"t_peak_{band}"] = t0 + table[f"t_peak_{band}"] * (1 + z)
        table[f"t_peak_{band}_err"] *= 1 + z
        added[f"abs_mag_{band}"] = table[f"peak_{band}"] - modulus
        for name, days in PHASE_BINS.items():
            inside = (nights["slot"] == slot) & nights["phase"].between(*days)
            added[f"n_{band}_{name}"] = np.bincount(nights["owner"][inside], minlength=len(fits))
    return table.assign(**added)


def _warnings(table: pd.DataFrame, loci: dict, settings: ShapeSettings) -> list[str]:
    failed = table[table["problem"] != ""]
    warnings = unfitted_warnings(failed["name"], failed["problem"])
    if loci["gr"] is None:
        warnings.append(
            f"No supernova was tested for peculiarity, because the test needs {MIN_LOCUS} with "
            "good g and r light curves."
        )
    if distant := np.sum(table["z"] > _MAX_SAME_BAND_Z):
        warnings.append(
            f"{distant} supernova(e) lie beyond z = {_MAX_SAME_BAND_Z}, where K-corrections within "
            "one band lean heavily on the template."
        )
    if settings.kernel == "rbf":
        warnings.append(
            "The paper's kernel shifts the bands' maxima by a day or more, and the errors do not "
            "include that. The default, matern, has errors that hold."
        )
    return warnings


def measure_shapes(
    sample: FittedSample,
    settings: ShapeSettings | None = None,
    jobs: int | None = None,
) -> Shapes:
    """Fit every supernova that has a SALT fit, form the samples and flag the peculiar."""
    settings = settings or ShapeSettings()
    nights, warnings = _corrected_nights(sample, settings)
    groups = {
        owner: own[["slot", "phase", "flux", "fluxerr"]].to_numpy()
        for owner, own in nights.groupby("owner")
        if len(own) >= _MIN_NIGHTS
    }
    fitted = dict(zip(groups, _fit_all(list(groups.values()), settings, jobs), strict=True))
    rows = {owner: row for owner, (row, _) in fitted.items()}
    table = _table(sample.fits, rows, nights)
    table, flow = select_samples(table, settings.max_colour)

    loci = {name: normal_locus(table, name) for name in PLANES}
    for name, locus in loci.items():
        table[f"peculiarity_{name}"] = peculiarity(table, name, locus)
    distance = table["peculiarity_gri"].fillna(table["peculiarity_gr"])
    peculiar = (distance > settings.peculiar_distance).astype("boolean")
    table["flag_peculiar"] = peculiar.mask(distance.isna())

    warnings += _warnings(table, loci, settings)
    return Shapes(
        table=table,
        cut_flow=flow,
        loci=loci,
        nights=nights,
        settings=settings,
        curves={owner: curve for owner, (_, curve) in fitted.items()},
        warnings=tuple(warnings),
    )

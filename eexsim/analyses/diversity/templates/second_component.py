"""Learn SALT3+'s M2 from photometry, with M0, M1 and the colour law fixed.

Of the definitions of Kenworthy et al. (2025, section 3.2), these need no change to the fixed
surfaces and are imposed: M2 has no B flux at peak (2), x2 has unit variance (4) and no
correlation with x1 or c (5), and M2 is positive in B at +15 d (7). The mean of x2 is zero (3)
about the sample's own mean light curve, which M0 need not be.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from eexsim.analyses.diversity.fitted import FittedSample
from eexsim.analyses.diversity.labels import LABELS
from eexsim.analyses.diversity.tables import PhaseRange, TableResult
from eexsim.analyses.diversity.templates import CONFIG_NAME, MODEL_NAME, X1_PRIOR, figures
from eexsim.analyses.diversity.templates import component_likelihood as likelihood
from eexsim.analyses.diversity.templates.model_errors import salt3_errors
from eexsim.analyses.diversity.templates.surfaces import (
    Basis,
    colour_surface,
    normalised,
    with_second_component,
)
from eexsim.core.errors import EexsimError, Invalidating
from eexsim.core.settings import Settings
from eexsim.models.salt import read_salt_files
from eexsim.models.salt_files import SaltFiles
from eexsim.models.sed import WAVE, SedCube
from eexsim.models.synthesis import observed_flux
from eexsim.photometry.bands import get_band
from eexsim.report.page import Page
from eexsim.results import Outputs

MIN_SUPERNOVAE = 20

_MIN_NIGHTS = 10
_PRIOR_WAVE_SCALE = 2000.0  # angstroms
_STEPS = {"t0": 0.25, "x1": 0.1, "c": 0.01}  # for derivatives


class LearnSettings(Settings):
    """The freedom of the new component."""

    phases: PhaseRange = Field((-15.0, 45.0), description="Rest-frame days from peak to learn on.")
    phase_step: float = Field(4.0, ge=2, le=20, description="Spacing of the knots, days.")
    wave_knots: int = Field(4, ge=2, le=10, description="Knots across the bands' wavelengths.")
    amplitude: float = Field(0.05, gt=0, le=1, description="Prior sigma of M2 / M0.")
    smoothness: float = Field(10.0, ge=1, le=50, description="Prior time scale of M2 / M0, days.")
    clip: float = Field(
        5.0, ge=0, description="Leave out nights this many sigma from the fit; 0 keeps all."
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SecondComponent(TableResult):
    """`files.write_folder(path)` writes the model. `table` has each training supernova's `x2`.

    `gain` is the rise in log-likelihood of supernovae that were held out of the training.
    """

    files: SaltFiles
    gain: float
    gain_err: float
    n_clipped: int
    cut_flow: pd.DataFrame

    def answer(self) -> str:
        return (
            f"Learnt M2 from {len(self.table):,} supernovae. Held out, they gain "
            f"{self.gain:.1f} +- {self.gain_err:.1f} in log-likelihood."
        )

    def next_step(self, folder: Path) -> str:
        return f"Model: {folder / MODEL_NAME}"

    def findings(self) -> dict[str, Any]:
        return {
            "n_supernovae": len(self.table),
            "n_clipped": self.n_clipped,
            "held_out_gain": self.gain,
            "held_out_gain_err": self.gain_err,
            "x2_mean": self.table["x2"].mean(),
        }

    def outputs(self) -> Outputs:
        x1_prior = self.record["config"]["detector"]["salt_fit"]["x1_prior"] or X1_PRIOR
        return {
            "training.csv": self.table,
            MODEL_NAME: self.files.write_folder,
            CONFIG_NAME: self._config_with(
                {"detector.salt_fit": {"model": MODEL_NAME, "x1_prior": x1_prior}}
            ),
        }

    def page(self) -> Page:
        page = Page("A second SALT component", "Learnt with M0 and M1 fixed", LABELS)
        page.headline(
            {
                "supernovae": len(self.table),
                "held-out gain in ln L": f"{self.gain:.0f} ± {self.gain_err:.0f}",
                "median error of x2": f"{self.table['x2_err'].median():.2f}",
            }
        )
        caption = "M2 / M0 is held at its edge values beyond the training phases and wavelengths."
        page.figure(figures.component_figure(self.files), "components", caption)
        caption = "x1 and c are those of the two-component fits."
        page.figure(lambda: figures.parameter_figure(self.table, True), "coordinates", caption)
        page.table(self.cut_flow)
        return page


def _basis(sample: FittedSample, settings: LearnSettings) -> Basis:
    curves = sample.lightcurves
    waves = np.array([get_band(name).wave_eff for name in curves.bands])[curves.band]
    blue, red = np.quantile(waves / (1 + sample.parameters["z"][curves.owner]), [0.01, 0.99])
    intervals = max(1, round(np.ptp(settings.phases) / settings.phase_step))
    return Basis(
        np.linspace(*settings.phases, intervals + 1),
        np.linspace(blue - 300, red + 300, settings.wave_knots),
    )


def _basis_fluxes(sample: FittedSample, basis: Basis) -> np.ndarray:
    """(rows, K): the flux that each basis surface adds per unit x2."""
    seds, p = sample.model.seds, sample.parameters
    parts = basis.in_wave(WAVE).T[:, None, :] * seds.flux[0]
    cube = SedCube(seds.phase, parts, np.tile(seds.wave_range[0], (len(parts), 1)))
    common = {"z": p["z"], "t_ref": p["t0"], "mwebv": p["mwebv"], **sample.sampling}
    tints = [(p["c"], sample.model.colour_law)]
    by_wave = [
        observed_flux(cube, rows=np.full(len(sample), k), amplitudes=p["x0"], tints=tints, **common)
        for k in range(len(parts))
    ]
    return np.einsum("rp,wr->rpw", basis.in_phase(sample.phase), by_wave).reshape(
        len(sample.phase), -1
    )


def _evidence(sample: FittedSample, basis: Basis) -> likelihood.Projections:
    curves, p, flux = sample.lightcurves, sample.parameters, sample.flux()
    by_t0, by_x1, by_c = (
        (sample.flux(**{name: p[name] + step}) - sample.flux(**{name: p[name] - step})) / (2 * step)
        for name, step in _STEPS.items()
    )
    jacobian, surfaces = np.column_stack([by_t0, flux, by_x1, by_c]), _basis_fluxes(sample, basis)
    variance, scatter = _noise(sample)
    entries = []
    for rows in map(slice, curves.offsets[:-1], curves.offsets[1:]):
        same_band = curves.band[rows, None] == curves.band[rows]
        covariance = np.diag(variance[rows]) + same_band * np.outer(scatter[rows], scatter[rows])
        residual = curves.flux[rows] - flux[rows]
        entries.append(likelihood.project(residual, jacobian[rows], surfaces[rows], covariance))
    return likelihood.Projections(*map(np.array, zip(*entries, strict=True)))


def _noise(sample: FittedSample) -> tuple[np.ndarray, np.ndarray]:
    """Each night's own variance, and the sigma that it shares with the rest of its band."""
    variance = sample.lightcurves.fluxerr**2
    if not sample.detector.salt_fit.model_covariance:
        return variance, np.zeros(len(variance))
    of_model, colour_scatter = salt3_errors(sample)
    return variance + of_model, colour_scatter * sample.flux()


def _training_sample(
    sample: FittedSample, settings: LearnSettings
) -> tuple[FittedSample, pd.DataFrame, int]:
    """Nightly means of the supernovae to learn from, the cut flow and the nights clipped."""
    sample, flow = sample.nightly().standard(settings.phases)
    variance, scatter = _noise(sample)
    flux = sample.flux()
    allowed = np.sqrt(variance + scatter**2 + (settings.amplitude * flux) ** 2)
    wild = np.abs(sample.lightcurves.flux - flux) / allowed > (settings.clip or np.inf)
    sample = sample.keep_rows(~wild)
    sample = sample.take(sample.lightcurves.n_points >= _MIN_NIGHTS)
    flow.loc[len(flow)] = f"{_MIN_NIGHTS} nights", len(sample)
    if len(sample) < MIN_SUPERNOVAE:
        raise EexsimError(
            f"learning a component needs {MIN_SUPERNOVAE} well-observed supernovae, and "
            f"{len(sample)} of {flow['left'][0]} pass the cuts. Give more, with their redshifts."
        )
    return sample, flow, int(wild.sum())


def _decorrelated(
    base: SaltFiles, m2: np.ndarray, table: pd.DataFrame, leak: np.ndarray
) -> np.ndarray:
    """M2 with enough of M1 and the colour law added that x1 and c no longer follow x2.

    `leak` (n, 2) is the shift of x1 and c that a unit of x2 caused in the two-component fits.
    """
    x2, variance = table["x2"].to_numpy(), table["x2_err"].to_numpy() ** 2
    true = table[["x1", "c"]].to_numpy() - x2[:, None] * leak
    covariance = (x2 - x2.mean()) @ true - variance @ leak
    of_x1, of_c = covariance / np.sum((x2 - x2.mean()) ** 2 + variance)
    return m2 + of_x1 * base.surfaces["template_1"].values + of_c * colour_surface(base)


def _warnings(sample: FittedSample, table: pd.DataFrame, gain: float, error: float) -> list[str]:
    warnings: list[str] = []
    if gain < 3 * error or gain < 3:
        warnings.append(
            Invalidating(
                f"Held-out supernovae gain {gain:.1f} +- {error:.1f} in log-likelihood: this "
                "sample does not establish a second component, and M2 may be noise."
            )
        )
    if (typical := table["x2_err"].median()) > 0.7:
        warnings.append(f"The median error of x2 is {typical:.2f}, so its prior dominates.")
    curves = sample.lightcurves
    pairs = np.unique(np.column_stack([curves.owner, curves.band]), axis=0)
    if (share := np.mean(np.bincount(pairs[:, 0]) >= 3)) < 0.5:
        warnings.append(
            f"{share:.0%} of the supernovae have three bands, which it takes to tell x2 from c."
        )
    return warnings


def learn_second_component(
    sample: FittedSample, settings: LearnSettings | None = None
) -> SecondComponent:
    """Add an M2 to the SALT3 model that `sample` was fitted with."""
    settings, model = settings or LearnSettings(), sample.model
    if (model.kind, model.n_components) != ("salt3", 2):
        raise EexsimError(
            f"M2 is added to a two-component SALT3 model, which {model.name} is not. Use salt3."
        )
    sample, flow, n_clipped = _training_sample(sample, settings)
    basis = _basis(sample, settings)
    projections = _evidence(sample, basis)
    penalty = basis.penalty(settings.amplitude, settings.smoothness, _PRIOR_WAVE_SCALE)
    mean, weights = likelihood.fit_component(projections, penalty)
    x2, variance = likelihood.coordinates(projections, mean, weights)
    gains = likelihood.held_out_gains(projections, penalty)
    table = sample.fits[["name", "z", "x1", "c"]].assign(
        x2=x2, x2_err=np.sqrt(variance), n_nights=sample.lightcurves.n_points, held_out_gain=gains
    )

    base = read_salt_files(model.name)
    phase, wave, m0 = base.surfaces["template_0"]
    m2 = m0 * basis.surface(weights, phase, wave)
    m2 = _decorrelated(base, m2, table, (projections.leak @ weights)[:, 2:])
    spread = np.sqrt(x2.var() + variance.mean())
    m2, sign = normalised(base, spread * m2)
    gain, gain_err = float(gains.sum()), float(gains.std() * np.sqrt(len(gains)))
    return SecondComponent(
        table=table.assign(x2=sign * x2 / spread, x2_err=table["x2_err"] / spread),
        files=with_second_component(base, m2),
        gain=gain,
        gain_err=gain_err,
        n_clipped=n_clipped,
        cut_flow=flow,
        warnings=tuple(_warnings(sample, table, gain, gain_err)),
    )

"""Error floors from light-curve residuals (Kenworthy et al. 2025, section 2.3).

In each band the residuals about the SALT fit F are the quoted noise, plus a white term
`white` x F, plus a Matern-3/2 process of amplitude `correlated` x F. The white term is taken to be
the photometry's and is the floor; the correlated one may be the supernovae's own.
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
from eexsim.analyses.diversity.tables import PhaseRange, TableResult, plain_table, records
from eexsim.analyses.diversity.templates import CONFIG_NAME, figures
from eexsim.analyses.diversity.templates.likelihood import Maximum, maximise
from eexsim.analyses.diversity.templates.matern import log_likelihoods, predict_residuals
from eexsim.core.errors import EexsimError
from eexsim.core.settings import Settings
from eexsim.core.toml import toml_value
from eexsim.report.page import Page
from eexsim.results import Outputs

MIN_POINTS = 50

_GAUSSIAN_TAIL = 0.0027  # beyond 3 sigma
_MAX_PASSES = 6


class FloorSettings(Settings):
    """The model of the residuals."""

    time_scale: float = Field(
        5.0, ge=0.5, le=100, description="Scale of the correlated term, rest-frame days."
    )
    phases: PhaseRange = Field((-10.0, 40.0), description="Rest-frame days from peak to use.")
    clip: float = Field(
        5.0, ge=0, description="Leave out points this many sigma off; 0 keeps all, as the paper."
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Floors(TableResult):
    """`table` is by band; `residuals` has each point's `pull` about its prediction."""

    residuals: pd.DataFrame
    cut_flow: pd.DataFrame

    @property
    def error_floors(self) -> dict[str, float]:
        """The white terms, as `DetectorSettings.error_floors` takes them."""
        measured = self.table.dropna(subset="white")
        return dict(zip(measured["band"], measured["white"].round(4).tolist(), strict=True))

    def answer(self) -> str:
        floors = ", ".join(f"{floor:.1%} in {band}" for band, floor in self.error_floors.items())
        return f"About their SALT fits, the fluxes scatter beyond their errors by {floors}."

    def details(self) -> str:
        return plain_table(self.table.drop(columns=["white_unclipped", "beyond_3_sigma"]), digits=3)

    def next_step(self, folder: Path) -> str:
        return (
            f"To use them, give {folder / CONFIG_NAME} as the configuration, or paste under "
            f"[detector]:\nerror_floors = {toml_value(self.error_floors)}"
        )

    def findings(self) -> dict[str, Any]:
        return {"error_floors": self.error_floors, "bands": records(self.table, "band")}

    def outputs(self) -> Outputs:
        floors = self.record["config"]["detector"]["error_floors"] | self.error_floors
        config = self._config_with({"detector.error_floors": floors})
        return {"floors.csv": self.table, "residuals.csv": self.residuals, CONFIG_NAME: config}

    def page(self) -> Page:
        page = Page("Error floors", "White and correlated residuals about SALT", LABELS)
        page.headline({band: f"{floor:.1%}" for band, floor in self.error_floors.items()})
        page.text(f"Under [detector]: `error_floors = {toml_value(self.error_floors)}`")
        page.table(self.table, formats=".2%")
        page.figure(
            figures.pulls_figure(self.residuals),
            "residuals",
            "Left: points above 10 sigma. Right: each about its prediction from earlier ones.",
        )
        page.table(self.cut_flow)
        return page


def fit_band(points: pd.DataFrame, time_scale: float) -> tuple[Maximum, np.ndarray]:
    """The two amplitudes, and the pulls, of one band's `points` sorted by `owner` and `phase`."""
    phase, residual, error, model = (
        np.array(points[name], dtype=float) for name in ("phase", "residual", "fluxerr", "model")
    )
    is_first = np.diff(points["owner"], prepend=-1) != 0

    def predict(p: dict[str, float]) -> tuple[np.ndarray, np.ndarray]:
        variance, amplitude = error**2 + (p["white"] * model) ** 2, p["correlated"] * model
        return predict_residuals(phase, residual, variance, amplitude, is_first, time_scale)

    best = maximise(
        lambda p: np.add.reduceat(log_likelihoods(*predict(p)), np.flatnonzero(is_first)),
        dict.fromkeys(("white", "correlated"), (0.02, 0.1 / np.sqrt(len(points)))),
        widths=("white", "correlated"),
    )
    surprise, spread = predict(best.values)
    return best, surprise / np.sqrt(spread)


def _calibrate_band(points: pd.DataFrame, settings: FloorSettings) -> tuple[dict, pd.Series]:
    """A row of the result, and the pulls of the points that were not clipped."""
    kept = points
    row: dict[str, float] = {}
    for passes_left in reversed(range(_MAX_PASSES)):
        best, pull = fit_band(kept, settings.time_scale)
        row.setdefault("white_unclipped", best.values["white"])
        wild = np.abs(pull) > (settings.clip or np.inf)
        if not (wild.any() and passes_left):
            break
        # An outlier spoils the prediction of the next point, which gets another chance.
        kept = kept[~wild | np.append(False, wild[:-1])]
    for name, value in best.values.items():
        row |= {name: value, f"{name}_err": best.errors[name]}
    row |= {"n_clipped": len(points) - len(kept), "beyond_3_sigma": np.mean(np.abs(pull) > 3)}
    return row, pd.Series(pull, kept.index)


def _warnings(table: pd.DataFrame) -> tuple[str, ...]:
    warnings = []
    for band in table.itertuples():
        if np.isnan(band.white):
            warnings.append(f"{band.band} has under {MIN_POINTS} points, so it gets no floor.")
        elif not band.white_err < max(band.white / 3, 0.003):
            warnings.append(f"{band.band}: these data constrain the floor only weakly.")
        elif band.beyond_3_sigma * band.n_points > 10 + 2 * _GAUSSIAN_TAIL * band.n_points:
            warnings.append(
                f"{band.band}: {band.beyond_3_sigma:.1%} of the points lie beyond 3 sigma, against "
                f"{_GAUSSIAN_TAIL:.1%} for Gaussian noise. A floor does not describe such tails."
            )
    return tuple(warnings)


def calibrate_floors(sample: FittedSample, settings: FloorSettings | None = None) -> Floors:
    """Fit both amplitudes in each band, shared by all supernovae, to single exposures."""
    settings = settings or FloorSettings()
    sample, flow = sample.standard(settings.phases)
    curves, model = sample.lightcurves, np.maximum(sample.flux(), 0)
    points = curves.to_frame()[["name", "band", "mjd", "fluxerr"]].assign(
        owner=curves.owner, phase=sample.phase, model=model, residual=curves.flux - model
    )
    rows, pulls = [], []
    for band, own in points.groupby("band"):
        rows.append({"band": band, "n_supernovae": own["owner"].nunique(), "n_points": len(own)})
        if len(own) >= MIN_POINTS:
            row, pull = _calibrate_band(own, settings)
            rows[-1] |= row
            pulls.append(pull)
    if not pulls:
        raise EexsimError(
            f"floors need {MIN_POINTS} points in a band, but {len(sample)} well-fitted supernovae "
            f"have {len(points)} in all. Give more light curves, with their redshifts."
        )
    table = pd.DataFrame(rows)
    first = ["band", "white", "white_err", "correlated", "correlated_err"]
    table = table[[*first, *table.columns.drop(first)]]
    residuals = points.drop(columns="owner").assign(pull=pd.concat(pulls))
    return Floors(table=table, residuals=residuals, cut_flow=flow, warnings=_warnings(table))

"""From users' pre-explosion photometry to the noise settings of a simulation.

`depths.csv` has each band's offset from the log's depth, and `epochs.csv` every epoch used.
Outliers are added only if one Gaussian does not fit the pulls. Exposures that the files lack are
not measured.
"""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.noise import estimators
from eexsim.analyses.noise.estimators import FEWEST_EPOCHS, Tails
from eexsim.analyses.noise.figures import pull_figure
from eexsim.analyses.noise.settings import BaselineSettings
from eexsim.config import Config, ConfigLike, load_config
from eexsim.core.errors import EexsimError
from eexsim.core.settings import SettingsLike
from eexsim.core.toml import dotted_toml
from eexsim.photometry.lightcurves import LightCurves
from eexsim.report.charts import band_histograms
from eexsim.report.labels import in_words
from eexsim.report.page import Page
from eexsim.results import Job, Out, Outputs, Result
from eexsim.simulate.sky_term import SourceTerm, measure_source_term
from eexsim.surveys.load import load_survey

_AS_LOGGED = {"correct_depths": False, "depth_offsets": {}, "depth_shift": 0.0}
_FEW_SUPERNOVAE = 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MeasuredNoise(Result):
    """The result of `noise`. `load_config(preset, result.changes)` simulates with it.

    Attributes:
        epochs: Every pre-explosion row, with its pull, its depth and the log's.
        depths: By band, the offset from the log and the scatter about it, in magnitudes.
        tails: None without enough forced photometry.
    """

    epochs: pd.DataFrame
    depths: pd.DataFrame
    tails: Tails | None
    source_term: SourceTerm
    config: Config

    @property
    def pulls(self) -> pd.Series:
        """Flux over its error; the index is the supernova."""
        return self.epochs["pull"].dropna()

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that were measured, by their dotted keys."""
        changes: dict[str, Any] = {}
        if len(self.depths):
            offsets = self.depths.set_index("band")["offset"].round(3).to_dict()
            changes["survey.depth_offsets"] = self.config.survey.depth_offsets | offsets
            if self.config.survey.depth_shift:
                changes["survey.depth_shift"] = 0.0
            variance = np.average(self.depths["scatter"] ** 2, weights=self.depths["n_epochs"])
            changes["noise.depth_scatter"] = round(float(np.sqrt(variance)), 3)
        if self.tails is not None:
            changes["noise.outlier_fraction"] = round(self.tails.fraction, 4)
            changes["noise.outlier_scale"] = round(self.tails.scale, 2)
        assumed = self.config.noise.source_term
        if (measured := self.source_term.or_else(assumed)) != assumed:
            changes["noise.source_term"] = round(measured, 3)
        return changes

    @property
    def toml(self) -> str:
        """The configuration with the measured values: a file for `eexsim run`."""
        measured = self.config.replace(self.changes)
        values = _differences(measured.model_dump(mode="json"), Config().model_dump(mode="json"))
        heading = "Measured by `eexsim noise`. Keys not listed keep their defaults."
        return dotted_toml(values | self.changes, heading)

    def answer(self) -> str:
        n = _count(self.epochs)
        parts = [f"Measured on {len(self.epochs):,} pre-explosion epochs of {n} supernovae."]
        if len(self.depths):
            offsets = ", ".join(f"{r.offset:+.2f} in {r.band}" for r in self.depths.itertuples())
            parts.insert(0, f"The real depth differs from the log's by {offsets} (mag).")
        if tails := self.tails:
            parts.insert(
                -1,
                f"{tails.fraction:.1%} of exposures scatter {tails.scale:.1f} times their errors.",
            )
        return " ".join(parts)

    def details(self) -> str:
        parts = []
        if len(self.depths):
            table = in_words(self.depths, estimators.LABELS).to_string(
                index=False, float_format="{:.3f}".format
            )
            parts.append(f"Real depth minus the log's, mag:\n{table}")
        if self.tails is not None:
            table = in_words(estimators.tail_table(self.pulls, self.tails)).to_string(
                index=False, float_format="{:.3%}".format
            )
            parts.append(f"Pulls on each side beyond:\n{table}")
        return "\n\n".join([*parts, self.toml.rstrip()])

    def next_step(self, folder: Path) -> str:
        return f"Next: eexsim run {shlex.quote(str(folder / 'noise.toml'))} --out DIR"

    def findings(self) -> dict[str, Any]:
        pulls = None
        if self.tails is not None:
            pulls = self.tails._asdict() | {
                "median": self.pulls.median(),
                "core_width": estimators.robust_width(self.pulls),
                "night_to_night_correlation": estimators.night_to_night_correlation(self.epochs),
                "tails": estimators.tail_table(self.pulls, self.tails).to_dict("records"),
            }
        return {
            "changes": self.changes,
            "n_epochs": len(self.epochs),
            "n_supernovae": _count(self.epochs),
            "depths": self.depths.to_dict("records"),
            "pulls": pulls,
            "source_term": self.source_term._asdict(),
        }

    def outputs(self) -> Outputs:
        return {"noise.toml": self.toml, "epochs.csv": self.epochs, "depths.csv": self.depths}

    def page(self) -> Page:
        epochs, depths, tails = self.epochs, self.depths, self.tails
        page = Page("Noise before the explosions", f"{len(epochs):,} epochs", estimators.LABELS)
        offsets = {f"{row.band} depth": f"{row.offset:+.2f} mag" for row in depths.itertuples()}
        outliers = {"outliers": f"{tails.fraction:.1%} at {tails.scale:.1f} times"} if tails else {}
        page.headline(offsets | outliers)
        page.details("noise.toml", self.toml)
        if len(depths):
            page.section("Depths")
            gain = epochs["depth"] - epochs["logged_depth"]
            by_band = {band: gain[epochs["band"] == band].dropna() for band in depths["band"]}
            figure = band_histograms(by_band, "Real minus logged 5-sigma depth (mag)")
            page.figure(figure, "depths", "Negative values are shallower than the log says.")
            page.table(depths, "Errors are from resampling the supernovae.", ".3f")
        if tails:
            page.section("Pulls")
            caption = "Flux over its error, single exposures."
            page.figure(pull_figure(self.pulls, tails), "pulls", caption)
            table = estimators.tail_table(self.pulls, tails)
            page.table(
                table,
                "The share of exposures beyond each number of sigma: measured below and above "
                "zero, in the fitted mixture, and in a Gaussian.",
                dict.fromkeys(table.columns[1:], ".3%"),
            )
        return page


def noise(
    sources: Any,
    out: Out = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    days_before_peak: float | None = None,
    overwrite: bool = False,
    settings: SettingsLike = None,
) -> MeasuredNoise:
    """Measure the noise of photometry as `detect` reads it: after its cuts and error scaling.

    Args:
        sources, out, catalog, z, overwrite: As for `detect`. Depths need positions.
        config: `survey.log` is the log to compare with, and `input` says how files are read.
        settings: A `BaselineSettings`, or its keys as a dictionary or a TOML file.
        days_before_peak: Short for this key of `settings`.

    Returns:
        `MeasuredNoise`, whose `changes` make a simulation as noisy as these data.

    Example:
        config = api.load_config("ztf", api.noise("lightcurves/", catalog="catalog.csv").changes)
    """
    settings = BaselineSettings.resolve(settings, days_before_peak=days_before_peak)
    config, days_before_peak = load_config(config), settings.days_before_peak
    job = Job("noise", out, overwrite, config=config, settings=settings)
    survey = load_survey(config.survey.replace(_AS_LOGGED))
    lightcurves = job.read_sample(sources, catalog, z)
    stretch = 1 + lightcurves.meta["z"].to_numpy(dtype=float, na_value=0.0)
    until = estimators.peak_times(lightcurves) - days_before_peak * stretch
    epochs = estimators.quiet_epochs(lightcurves, until)
    epochs["logged_depth"] = estimators.logged_depths(epochs, lightcurves.meta, survey)
    depths, pulls = estimators.depth_offsets(epochs, config.seed), epochs["pull"].dropna()
    tails = estimators.fit_tails(pulls, config.seed) if len(pulls) >= FEWEST_EPOCHS else None
    if tails is None and depths.empty:
        raise EexsimError(
            f"only {len(epochs)} epochs lie more than {days_before_peak:g} d before a peak: too "
            "few to measure the noise. It needs forced photometry from before the explosions."
        )
    job.warn(*_warnings_about_epochs(lightcurves, epochs, depths, survey.name))
    job.warn(*_warnings_about_pulls(epochs, tails))
    job.checksums["survey"] = survey.checksum
    result = MeasuredNoise(
        epochs=epochs,
        depths=depths,
        tails=tails,
        source_term=measure_source_term(lightcurves, config.seed),
        config=config,
        record=settings.model_dump(),
    )
    return job.finish(result)


def _count(epochs: pd.DataFrame) -> int:
    return int(epochs.index.nunique())


def _differences(values: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The keys of `values`, one table deep, that are not at their defaults."""
    changed: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, dict) and defaults[key]:
            changed |= {f"{key}.{k}": v for k, v in value.items() if v != defaults[key][k]}
        elif value != defaults[key]:
            changed[key] = value
    return changed


def _warnings_about_epochs(
    lightcurves: LightCurves, epochs: pd.DataFrame, depths: pd.DataFrame, log: str
) -> list[str]:
    warnings, n, used = [], len(lightcurves), _count(epochs)
    if used < n:
        warnings.append(
            f"{n - used} of {n} supernovae have no clear peak or no epoch well before it."
        )
    if used < _FEW_SUPERNOVAE:
        warnings.append(
            f"Only {used} supernovae were measured, so the noise may be that of their own hosts "
            "and not typical of the survey."
        )
    if unmatched := int(epochs["logged_depth"].isna().sum()):
        warnings.append(
            f"{unmatched:,} of {len(epochs):,} epochs match no exposure of the log {log}, and give "
            "no depth offset: they lie outside its span or its chips, or lack ra and dec."
        )
    if missing := sorted(set(epochs["band"]) - set(depths["band"])):
        warnings.append(
            f"Fewer than {FEWEST_EPOCHS} epochs match the log in {', '.join(missing)}, so no depth "
            "offset is measured there."
        )
    return warnings


def _warnings_about_pulls(epochs: pd.DataFrame, tails: Tails | None) -> list[str]:
    if tails is None:
        return ["Outliers cannot be measured in upper limits. Use forced photometry."]
    warnings, pulls = [], epochs["pull"].dropna()
    noise = 4 / np.sqrt(len(pulls))
    if abs(median := pulls.median()) > 0.1 + noise:
        warnings.append(
            f"Before the explosion the median flux is {median:+.2f} sigma, not zero. --set "
            "input.baseline=remove subtracts that offset."
        )
    if (width := estimators.robust_width(pulls)) < 0.9 - noise:
        warnings.append(
            f"The fluxes scatter by only {width:.2f} times their errors. The errors are too large, "
            "which the simulator cannot copy."
        )
    if (correlation := estimators.night_to_night_correlation(epochs)) > 0.1 + noise:
        warnings.append(
            f"The noise on successive nights has a correlation of {correlation:.2f}. The "
            "simulator's is independent, so it will give fewer false excesses than these data."
        )
    return warnings

"""From light curves to the table of detections. Nothing here knows an injection's truth."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from eexsim.core.cosmology import Cosmology
from eexsim.detect import measurements
from eexsim.detect.cuts.selection import DetectorSelection, select
from eexsim.detect.detectors import DETECTORS
from eexsim.detect.registry import MODEL_METHODS, OTHER_METHODS, RESIDUAL_METHODS
from eexsim.detect.sample import Sample, choose_red_band
from eexsim.detect.settings import DetectorSettings
from eexsim.detect.verdict import Reason, Verdict
from eexsim.models.load import load_grid
from eexsim.models.salt import load_salt
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import LightCurves

SCAN_WINDOWS = (1, 2, 3, 4, 5)  # days: the paper's Table 4

_FLAG_ORDER = (*RESIDUAL_METHODS, "best", *MODEL_METHODS, *OTHER_METHODS)


@dataclass(frozen=True, eq=False)
class Analysis:
    """The table, and the fits behind it: `sample` holds the table's rows `analysed`."""

    settings: DetectorSettings
    table: pd.DataFrame
    selection: DetectorSelection
    analysed: np.ndarray
    sample: Sample
    verdicts: dict[str, Verdict]


@dataclass(frozen=True, eq=False)
class Explanation:
    """One row of an `Analysis`, for drawing."""

    analysis: Analysis
    row: int


class Pipeline:
    """The detection path with its models loaded. No result depends on the rest of the batch."""

    def __init__(
        self, settings: DetectorSettings | None = None, cosmology: Cosmology | None = None
    ) -> None:
        self.settings = settings = settings or DetectorSettings()
        self.cosmology = cosmology or Cosmology()
        for name in filter(None, [settings.search_band, *settings.error_floors]):
            get_band(name)  # a misspelt band would otherwise be ignored
        self.salt = load_salt(settings.salt_fit.model)
        self.checksums = {"detector_salt": self.salt.checksum}
        self.warnings = settings.warnings
        if any(DETECTORS[method].uses_grid for method in settings.methods):
            grid = load_grid(settings.grid)
            self.checksums["detector_grid"] = grid.checksum
            self.warnings += grid.warnings

    def run(self, lightcurves: LightCurves) -> pd.DataFrame:
        """One row per supernova; `eexsim.detect.table` lists the columns."""
        return self.analyse(lightcurves).table

    def explain(self, lightcurves: LightCurves) -> list[Explanation]:
        """One item per supernova, for `lightcurve_figure`."""
        analysis = self.analyse(lightcurves)
        return [Explanation(analysis, row) for row in range(len(lightcurves))]

    def select(self, lightcurves: LightCurves) -> DetectorSelection:
        """The fit and the cuts alone."""
        return select(lightcurves, self.salt, self.settings, self.cosmology)

    def analyse(self, lightcurves: LightCurves, diagnostics: bool = False) -> Analysis:
        """The table with its fits. `diagnostics` adds the window scan and the red-band search."""
        settings = self.settings
        selection = self.select(lightcurves)
        analysed = selection.analysed
        sample = selection.everything.take(analysed)
        verdicts: dict[str, Verdict] = {
            m: run(sample, settings) for m, run in DETECTORS.items() if m in settings.methods
        }

        flags = _flags(verdicts, len(sample), settings)
        results = _results(sample, verdicts, settings)
        if diagnostics or settings.diagnostics:
            results |= _window_scan(sample, settings) | _red_search(sample, settings)
        place = np.full(len(lightcurves), -1)
        place[analysed] = np.arange(len(analysed))

        everything = selection.everything
        fit = everything.fit.columns()
        columns = {
            "name": lightcurves.meta["name"].array,
            "z": lightcurves.meta["z"].to_numpy(dtype=float, na_value=np.nan),
            "status": selection.status,
            "n_points": lightcurves.n_points,
            "t0": fit["t0"],
            "t_fd": everything.t_fd,
            **_spread(flags | {"score": results.pop("score", np.full(len(sample), np.nan))}, place),
            **fit,
            "abs_mag": fit["peak_mag"] - everything.distance_modulus,
            "mwebv": everything.nightly.mwebv,
            "search_band": _band_names(everything, everything.search_band),
            "t_fd_rule": selection.fd_rule,
            "n_early_nights": selection.n_early_nights,
            **measurements.sampling(everything, settings),
            **_spread(results, place),
        }
        return Analysis(settings, pd.DataFrame(columns), selection, analysed, sample, verdicts)


def detect(
    lightcurves: LightCurves,
    settings: DetectorSettings | None = None,
    cosmology: Cosmology | None = None,
) -> pd.DataFrame:
    """Search light curves for early excesses: one row per supernova."""
    return Pipeline(settings, cosmology).run(lightcurves)


def _flags(verdicts: dict[str, Verdict], n: int, settings: DetectorSettings) -> dict[str, Any]:
    flags = {method: verdict.flag for method, verdict in verdicts.items()}
    votes = np.zeros(n, dtype=int)
    for method in set(RESIDUAL_METHODS) & set(verdicts):
        votes += verdicts[method].reason == Reason.excess
    flags["best"] = pd.array(votes >= settings.min_methods, dtype="boolean")
    not_run = pd.arrays.BooleanArray(np.zeros(n, dtype=bool), np.ones(n, dtype=bool))
    return {f"flag_{method}": flags.get(method, not_run) for method in _FLAG_ORDER}


def _results(
    sample: Sample, verdicts: dict[str, Verdict], settings: DetectorSettings
) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for method, verdict in verdicts.items():
        reasons = pd.Categorical.from_codes(verdict.reason, [reason.name for reason in Reason])
        columns |= {f"reason_{method}": reasons, **verdict.columns}
    if set(RESIDUAL_METHODS) & set(verdicts):
        columns |= measurements.excess_size(sample, verdicts, settings)
        other_chip = measurements.on_other_chip(sample, verdicts, settings)
        columns["flag_other_chip"] = pd.array(other_chip, dtype="boolean")
    return columns | measurements.early_colour(sample, settings)


def _quick_methods(settings: DetectorSettings) -> tuple[list[str], DetectorSettings]:
    methods: list[str] = [method for method in RESIDUAL_METHODS if method in settings.methods]
    return methods, settings.replace({"posterior.estimator": "fast"})


def _window_scan(sample: Sample, settings: DetectorSettings) -> dict[str, Any]:
    methods, settings = _quick_methods(settings)
    return {
        f"flag_{m}_{days}d": DETECTORS[m](sample, settings.replace({f"{m}.window": days})).flag
        for m in methods
        for days in SCAN_WINDOWS
    }


def _red_search(sample: Sample, settings: DetectorSettings) -> dict[str, Any]:
    methods, settings = _quick_methods(settings)
    red_band = choose_red_band(sample, settings)
    has_red = np.flatnonzero(red_band >= 0)
    red = replace(sample, search_band=red_band).take(has_red)
    columns = {}
    for method in methods:
        verdict = DETECTORS[method](red, settings)
        columns[f"flag_{method}_red"] = verdict.flag
        columns[f"pull_{method}_red"] = verdict.columns[f"pull_{method}"]
    place = np.where(red_band >= 0, np.cumsum(red_band >= 0) - 1, -1)
    return {"red_band": _band_names(sample, red_band), **_spread(columns, place)}


def _band_names(sample: Sample, indices: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(indices, pd.Index(sample.nightly.bands, dtype="str"))


def _spread(columns: dict[str, Any], place: np.ndarray) -> dict[str, Any]:
    """Columns of a subset as columns of the whole; `place` is -1 for rows outside the subset."""
    return {
        name: pd.api.extensions.take(values, place, allow_fill=True)
        for name, values in columns.items()
    }

"""R_x and per-object efficiencies from a sample's own twins, with no observing log."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.folders import claim_folder, make_record, write_results
from eexsim.analyses.rate.inputs import is_rate_column
from eexsim.analyses.search.job import detect
from eexsim.analyses.twins.injections import (
    can_be_twinned,
    check_cuts,
    detect_twins,
    make_twin_simulator,
)
from eexsim.analyses.twins.rates import infer_rate_from_twins, object_efficiencies
from eexsim.campaign.runner import check_workers
from eexsim.config import ConfigLike, load_config
from eexsim.core.errors import EexsimError, issue_warnings
from eexsim.infer.analysis import inside_redshifts, select_sample
from eexsim.infer.result import RateResult
from eexsim.infer.settings import RateSettings
from eexsim.inputs import read_sample
from eexsim.simulate.reporting import Reporting
from eexsim.simulate.simulator import coverage_warnings
from eexsim.simulate.sky_term import SourceTerm, measure_source_term

_FEW_TWINS = 20
_ALSO_WRITTEN = ("name", "twin_of", "t_exp", "t0", "t_fd", "excess_share")


@dataclass(frozen=True, eq=False, repr=False)
class Twins:
    """The result of `twins`.

    Attributes:
        rate: The posterior of R_x, each analysed supernova judged against its own twins.
        efficiencies: One row per twinned supernova.
        table: One row per twin: detections, truth and `twin_of`.
        detections: The real supernovae, as `detect` gives them.
    """

    rate: RateResult
    efficiencies: pd.DataFrame
    table: pd.DataFrame
    detections: pd.DataFrame
    record: dict[str, Any]

    @property
    def warnings(self) -> tuple[str, ...]:
        """The caveats of the rate."""
        return self.rate.warnings

    def __repr__(self) -> str:
        return str(self.rate)

    def _repr_html_(self) -> str:
        return self.rate._repr_html_()

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        counts = {"n_twins": len(self.table), "n_twinned": len(self.efficiencies)}
        return self.rate.to_dict() | counts | self.record

    def write(self, folder: Path) -> None:
        """Write the tables, summary.json and report.html into an existing folder."""
        from eexsim.analyses.twins.report import twins_page

        written = [c for c in self.table if c in _ALSO_WRITTEN or is_rate_column(c)]
        tables = {
            "efficiencies": self.efficiencies,
            "twins": self.table[written],
            "detections": self.detections,
            "posterior": pd.DataFrame({"r_x": self.rate.posterior.samples.round(6)}),
        }
        page = twins_page(self.rate, self.efficiencies)
        write_results(folder, tables, self.summary(), page)


def twins(
    sources: Any,
    out: str | Path | None = None,
    *,
    catalog: Any = None,
    z: float | None = None,
    config: ConfigLike = "ztf",
    jobs: int | None = None,
    fit_source_term: bool = True,
    overwrite: bool = False,
    progress: bool = True,
    **options: Any,
) -> Twins:
    """Detect excesses in real light curves and in `config.n` twins of them, and infer R_x.

    Args:
        sources, catalog, z: The sample, as for `detect`.
        config: Its `survey` and its redshift range are not read: the sample supplies both.
        fit_source_term: Replace `noise.source_term` if the sample's own errors rule it out.
        options: Fields of `RateSettings`, such as `z_max=0.06`.
    """
    config = load_config(config)
    settings = RateSettings.parse({"seed": config.seed, **options}, "twins")
    check_workers(jobs, None)
    lightcurves, inputs = read_sample(sources, catalog, z, config)
    folder = None if out is None else claim_folder(out, "twins", overwrite)
    real = detect(lightcurves, config=config)
    chosen = can_be_twinned(real.table) & inside_redshifts(real.table, settings)
    source_term = measure_source_term(lightcurves, config.seed)
    if fit_source_term:
        used = source_term.or_else(config.noise.source_term)
        config = config.replace({"noise.source_term": used})
    simulator = make_twin_simulator(config, lightcurves, real.table, chosen)
    select_sample(real.table, settings)  # an empty sample should fail before the work, not after
    if config.n < chosen.sum():
        raise EexsimError(f"n = {config.n} twins cannot cover {chosen.sum()} supernovae: raise --n")

    table = detect_twins(config, simulator, jobs, progress)
    grid = config.population.grid if simulator.population.uses_grid else "none"
    context = {
        "definition": config.excess.describe(),
        "grids": f"{grid} injected, {config.detector.grid} in the detectors",
        "twins": f"{config.n:,} of {chosen.sum():,} supernovae",
        "source term": _describe(source_term, config.noise.source_term),
    }
    rate = infer_rate_from_twins(table, real.table, settings, context)
    efficiencies = _efficiencies(table, real.table[chosen], rate.flag or "best")
    cuts = check_cuts(table, real.table)
    context["early cuts"] = (
        f"{cuts.passed} supernovae pass; their twins predict {cuts.predicted:.0f}"
    )
    doubts = [
        *cuts.warnings,
        *_doubts(Reporting.of(lightcurves).detections_only[chosen], config.n),
        *simulator.population.warnings,
        *coverage_warnings(table),
        *rate.warnings,
    ]
    checksums = real.checksums | simulator.population.checksums | {"inputs": inputs}
    result = Twins(
        rate=replace(rate, context=context, warnings=(*real.warnings, *doubts)),
        efficiencies=efficiencies,
        table=table,
        detections=real.table,
        record={"measured_source_term": source_term._asdict(), "early_cuts": cuts._asdict()}
        | make_record(config, checksums),
    )
    issue_warnings(doubts)
    if folder is not None:
        result.write(folder)
    return result


def _efficiencies(table: pd.DataFrame, originals: pd.DataFrame, flag: str) -> pd.DataFrame:
    shown = ["name", "z", "status", f"flag_{flag}", "cadence", "peak_snr"]
    return originals[shown].merge(object_efficiencies(table, flag), on="name")


def _describe(measured: SourceTerm, used: float) -> str:
    if np.isnan(measured.value):
        return f"{used:.3f}; too few bright supernovae to measure it"
    return f"{used:.3f}; the sample's errors give {measured.value:.3f} +- {measured.error:.3f}"


def _doubts(detections_only: np.ndarray, n_twins: int) -> list[str]:
    doubts, n = [], len(detections_only)
    if detections_only.any():
        doubts.append(
            f"{detections_only.sum()} of {n} twinned supernovae list detections only. Their twins "
            "have no epoch before the real first detection, which an excess itself brings forward, "
            "so the efficiencies depend on the answer and R_x is only indicative. Use forced "
            "photometry."
        )
    if n_twins < _FEW_TWINS * n:
        doubts.append(
            f"with only {n_twins // n} twins each, the supernovae's own efficiencies are mostly "
            f"those of similar ones. Use --n {100 * n} or more."
        )
    return doubts

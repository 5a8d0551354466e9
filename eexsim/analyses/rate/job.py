"""From a campaign and a sample to the posterior of the intrinsic excess fraction."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from eexsim.analyses.rate import inputs, wording
from eexsim.analyses.rate.beside_census import beside_census
from eexsim.analyses.rate.inputs import CampaignLike, DetectionsLike, Input
from eexsim.config import Config
from eexsim.core.errors import EexsimError
from eexsim.core.outputs import file_checksum
from eexsim.core.settings import SettingsLike
from eexsim.infer.comparison import Counts, inside_redshifts
from eexsim.infer.efficiency import detector_rates
from eexsim.infer.excess_fraction import infer_rate
from eexsim.infer.result import RateResult
from eexsim.infer.settings import RateSettings
from eexsim.results import Job, Out, Outputs, Result

if TYPE_CHECKING:
    from eexsim.report.page import Page


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rate(RateResult, Result):
    """The result of `rate`: the posterior of R_x, and all that it rests on."""

    source: str  # the campaign, in words
    injections: pd.DataFrame

    __str__ = __repr__ = Result.__str__
    _repr_html_ = Result._repr_html_

    def answer(self) -> str:
        return wording.answer(self, self.cautions())

    def findings(self) -> dict[str, Any]:
        return self.to_dict()

    def outputs(self) -> Outputs:
        return {
            "posterior.csv": pd.DataFrame({"r_x": self.posterior.samples.round(6)}),
            "variants.csv": self.variants,
            "detector_rates.csv": self.detector_rates,
        }

    @functools.cached_property
    def detector_rates(self) -> pd.DataFrame:
        """Each detector's efficiency and false-positive rate, by family, redshift and cadence."""
        return detector_rates(self.injections[inside_redshifts(self.injections, self.settings)])

    def page(self) -> Page:
        from eexsim.analyses.rate.report import rate_page

        return rate_page(self, self.detector_rates, self.source)


def rate_from_trials(
    injections: pd.DataFrame,
    sample: pd.DataFrame | Counts,
    settings: RateSettings,
    config: Config,
    context: dict[str, str],
    source: str,
) -> Rate:
    """The work of both `rate` and `twins`, whose `injections` were made with `config`."""
    labellings, notes = inputs.relabel(injections, config)
    found = infer_rate(injections, sample, settings, context, labellings=labellings)
    found = beside_census(found, config.population.census, config.excess.threshold)
    found = replace(found, warnings=(*notes, *found.warnings))
    return Rate(**vars(found), source=source, injections=injections)


def rate(
    campaign: CampaignLike,
    detections: DetectionsLike | None = None,
    *,
    counts: str | tuple[int, int] | None = None,
    flags: DetectionsLike | None = None,
    out: Out = None,
    overwrite: bool = False,
    settings: SettingsLike = None,
    statistic: str | None = None,
    prior: str | None = None,
    mix: str | None = None,
    match: str | None = None,
    completeness: str | None = None,
    subtypes: Sequence[str] | None = None,
    z_min: float | None = None,
    z_max: float | None = None,
    effort: float | None = None,
    seed: int | None = None,
) -> Rate:
    """The posterior of R_x, from `detections` or from `counts`.

    Args:
        campaign: What `run` or `inject_and_detect` returns, or the folder of `run`; with `flags`,
            also that of `simulate`.
        detections: The result of `detect`, its folder, or its table as a file or a DataFrame.
        counts: `(K, N)` or `"K/N"`: K flagged among N analysed supernovae.
        flags: One's own detector's verdicts on the injections: `name`, `flag_METHOD` or `score`,
            and optionally `status`.
        out, overwrite: As for `detect`.
        settings: A `RateSettings`, or its keys as a dictionary or a TOML file.
        statistic, prior, mix, match, completeness, subtypes, z_min, z_max, effort, seed: Short for
            these keys of `settings`.

    Returns:
        A `Rate`, with `r_x_wide`, the narrow `r_x`, `variants` and `detector_rates`.

    Example:
        api.rate("campaign", api.detect("lightcurves/"), statistic="score").r_x_wide
    """
    if (detections is None) == (counts is None):
        raise EexsimError("give either --detections DIR_OR_CSV or --counts K/N")
    if overwrite and out is None:
        raise EexsimError("--overwrite needs --out")
    asked = RateSettings.resolve(
        settings,
        statistic=statistic,
        prior=prior,
        mix=mix,
        match=match,
        completeness=completeness,
        subtypes=subtypes,
        z_min=z_min,
        z_max=z_max,
        effort=effort,
        seed=seed,
    )
    if counts is not None:
        sample = Counts.parse(counts if isinstance(counts, str) else "/".join(map(str, counts)))
    job = Job("rate", out, overwrite, code=__name__)
    own = None if flags is None else inputs.read_detections(flags)
    injections = inputs.read_injections(campaign, own, counts is None)
    job.settings, narrowed = within_campaign(asked, injections.record["config"]["population"])
    job.warn(*narrowed, *injections.warnings)
    real = None if detections is None else inputs.read_detections(detections)
    if real is not None:
        job.warn(*real.warnings, *inputs.check_same_detectors((own or injections).record, real))
        job.warn(*inputs.check_same_bands(injections.record, real))
        if "status" not in real.table:
            real.table = real.table.assign(status="analysed")
            job.warn("the detections have no status column, so all count as analysed.")
        sample = real.table
    context = inputs.describe_campaign(injections.record)
    config = Config.parse(injections.record["config"])
    source = f"Campaign {injections.path or 'in memory'}"
    found = rate_from_trials(injections.table, sample, job.settings, config, context, source)
    record = _input_record(injections, {"detections": real, "flags": own})
    return job.finish(replace(found, record=record))


def within_campaign(
    settings: RateSettings, population: dict[str, Any]
) -> tuple[RateSettings, list[str]]:
    """`settings` with the redshift range narrowed to the campaign's, and a warning if it was."""
    z_min, z_max = population["z_min"], population["z_max"]
    asked = (z_min if settings.z_min is None else settings.z_min), (settings.z_max or z_max)
    low, high = max(asked[0], z_min), min(asked[1], z_max)
    span = f"the campaign spans redshifts {z_min:g} to {z_max:g}"
    if low > high:
        raise EexsimError(
            f"{span}, which leaves no range to use. Change population.z_min or z_max."
        )
    warnings = [] if (low, high) == asked else [f"{span}, so only {low:g} to {high:g} is used."]
    return settings.replace({"z_min": low, "z_max": high}), warnings


def _input_record(injections: Input, others: dict[str, Input | None]) -> dict[str, Any]:
    files = {
        role: {"path": found.path, "sha256": file_checksum(found.path)}
        for role, found in others.items()
        if found and found.path
    }
    made_with = {key: injections.record[key] for key in ("config", "seed", "checksums")}
    return {"campaign": {"path": injections.path, **made_with}, **files}

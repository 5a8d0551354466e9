"""R_x from a campaign's table and a sample's detections, with its checks and variants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from eexsim.core.errors import Invalidating, Routine
from eexsim.detect.registry import RESIDUAL_METHODS, model_flags_note
from eexsim.detect.table import is_flagged
from eexsim.infer import brightness, checks, efficiency, variants
from eexsim.infer.comparison import Comparison, Counts, shared_methods
from eexsim.infer.fitting import fit_and_check
from eexsim.infer.labellings import RelabelledCampaign
from eexsim.infer.outcomes import Agreement, Flags, Outcome
from eexsim.infer.posterior import Posterior
from eexsim.infer.result import RateResult
from eexsim.infer.settings import RateSettings
from eexsim.infer.subgroups import in_subgroups
from eexsim.infer.trials import group_labels, numbers
from eexsim.infer.wide import Alternatives

COUNTS_WARNING = (
    "a count is only valid if it comes from this campaign's own detectors and cuts. A count from "
    "another pipeline, such as the published 13/645, makes R_x an illustration."
)
_FAR_FROM_SAMPLE = 1.0  # in the sample's spreads


def infer_rate(
    campaign: pd.DataFrame,
    sample: pd.DataFrame | Counts,
    settings: RateSettings | None = None,
    context: Mapping[str, str] | None = None,
    with_variants: bool = True,
    labellings: Iterable[RelabelledCampaign] = (),
    with_wide: bool = False,
) -> RateResult:
    """The posterior of the intrinsic excess fraction.

    `campaign` has a row per injection, analysed or not: the detections' columns, `family`,
    `has_excess`, and optionally `model` and `weight`. If it also has `twin_of`, the name of the
    real supernova that each injection copies, only the sample's own twins count. `context` (the
    definition of excess, the grids) is printed with the result. R_x under each of the `labellings`
    comes `with_variants`. So does the wide interval, which can also be had alone.
    Warnings are returned in the result's `warnings`, not raised.
    """
    settings = settings or RateSettings.parse({})
    comparison = by_family = Comparison.prepare(campaign, sample, settings)
    if comparison.learned:
        campaign = in_subgroups(campaign)
        comparison = Comparison.prepare(campaign, sample, settings)
    outcome, likelihood, posterior, dropped = fit_and_check(comparison)
    method_checks = _check_methods(comparison, posterior, dropped)
    trials, sample = by_family.trials, comparison.sample
    fit_p_value = checks.goodness_of_fit(likelihood, posterior, settings.seed)
    warnings = checks.warnings_about_posterior(likelihood, posterior, fit_p_value, settings)
    warnings += _warnings_about_methods(method_checks, settings) + _warnings_about_inputs(by_family)
    warnings += map(Invalidating, model_flags_note([settings.statistic.removeprefix("flag_")]))
    warnings += map(Routine if with_variants else str, _warnings_about_matching(by_family))

    table, wide = pd.DataFrame(columns=["kind", "label", "median", "fit_p_value"]), None
    choices = pd.DataFrame(columns=["kind", "label"])
    if with_variants or with_wide:
        alternatives = Alternatives.to(comparison, campaign)
        wide = alternatives.interval(outcome, posterior)
    if with_variants and wide:
        choices = alternatives.choices(outcome)
        main = variants.main_row(comparison, likelihood, posterior, wide)
        rows = [
            *variants.by_statistic(comparison, alternatives, main),
            *variants.by_labelling(labellings, comparison, main),
            *variants.each_family_alone(comparison, likelihood),
            *variants.other_analyses(campaign, comparison, outcome),
            *brightness.by_brightness(campaign, comparison, outcome),
        ]
        table = pd.DataFrame(rows) if rows else table

    resemblance = pd.DataFrame()
    if not isinstance(sample, Counts) and not comparison.of_twins:
        resemblance = checks.resemblance(comparison.trials, posterior, sample)
        warnings += checks.warnings_about_resemblance(resemblance)

    flag, n_flagged = _headline_flag(comparison, outcome)
    mismatch = np.nan if by_family.mismatch is None else by_family.mismatch
    return RateResult(
        posterior=posterior,
        settings=settings,
        n_analysed=comparison.size,
        n_flagged=n_flagged,
        flag=flag,
        evidence=_describe(comparison, outcome),
        matched=comparison.mismatch is not None,
        fit_p_value=fit_p_value,
        groups=efficiency.describe_groups(trials).assign(mismatch=mismatch),
        probabilities=efficiency.probabilities(trials),
        efficiency_maps=brightness.efficiency_maps(trials, flag) if flag else pd.DataFrame(),
        variants=table,
        method_checks=method_checks,
        resemblance=resemblance,
        left_out=comparison.left_out,
        warnings=tuple(warnings),
        context=dict(context or {}),
        wide=wide,
        wide_choices=choices,
    )


def _check_methods(
    comparison: Comparison, posterior: Posterior, dropped: dict[str, dict[str, float]]
) -> pd.DataFrame:
    """Every method's posterior-predictive check; a dropped one's is that which it failed."""
    sample, rows = comparison.sample, []
    for method in [] if isinstance(sample, Counts) else shared_methods(comparison.trials, sample):
        check = dropped.get(method) or checks.check_flag(
            comparison.likelihood(Flags((method,))), posterior
        )
        rows.append({"method": method, **check, "dropped": method in dropped})
    return pd.DataFrame(rows, columns=["method", "observed", "predicted", "p_value", "dropped"])


def _headline_flag(comparison: Comparison, outcome: Outcome) -> tuple[str | None, int | None]:
    """The flag whose efficiency is quoted, and its count in the sample."""
    sample, statistic = comparison.sample, comparison.settings.statistic
    if isinstance(sample, Counts):
        return statistic.removeprefix("flag_"), sample.flagged
    shared = shared_methods(comparison.trials, sample)
    wanted = [statistic.removeprefix("flag_"), "best", *shared]
    flag = next((method for method in wanted if method in shared), None)
    return flag, int(is_flagged(sample, flag).sum()) if flag else None


def _describe(comparison: Comparison, outcome: Outcome) -> str:
    text = "every supernova's score"
    if isinstance(outcome, Flags):
        kind = "pattern" if len(outcome.methods) > 1 else "count"
        text = f"the {kind} of {', '.join(f'flag_{method}' for method in outcome.methods)}"
    elif isinstance(outcome, Agreement):
        text = f"how many of {', '.join(f'flag_{method}' for method in outcome.methods)} agree"
    return f"{text}, against the sample's own twins" if comparison.of_twins else text


def _warnings_about_methods(method_checks: pd.DataFrame, settings: RateSettings) -> list[str]:
    behind = {"best": RESIDUAL_METHODS, "pattern": RESIDUAL_METHODS}.get(settings.statistic, ())
    failed = method_checks["method"].isin(behind) & (method_checks["p_value"] < checks.SIGNIFICANT)
    return [
        f"flag_{row.method} fires on {row.observed} supernovae where the fit predicts "
        f"{row.predicted:.0f}, so the campaign does not describe that detector"
        + ("; it is left out of the pattern." if row.dropped else ".")
        for row in method_checks[failed].itertuples()
    ]


def _warnings_about_matching(comparison: Comparison) -> list[str]:
    if comparison.mismatch is None or not (far := comparison.mismatch > _FAR_FROM_SAMPLE).any():
        return []
    labels = ", ".join(np.array(group_labels(comparison.trials.groups))[far])
    return [f"even after weighting, M, x1 or c is more than the sample's spread away in {labels}."]


def _warnings_about_inputs(comparison: Comparison) -> list[str]:
    trials, sample, settings = comparison.trials, comparison.sample, comparison.settings
    warnings = checks.warnings_about_size(trials)
    if isinstance(sample, Counts):
        return [COUNTS_WARNING, *warnings]
    if outside := comparison.left_out["outside the redshift range"]:
        span = f"{settings.z_min or 0:g} to {settings.z_max or np.inf:g}"
        warnings.append(
            Routine(f"left out {outside} analysed supernovae outside the redshift range {span}.")
        )
    if unplaced := np.isnan(numbers(sample, "z")).sum():
        warnings.append(f"{unplaced} analysed supernovae have no redshift, and count as in range.")
    if comparison.of_twins and (bare := (~sample["name"].isin(trials.table["twin_of"])).sum()):
        warnings.append(
            f"{bare} supernovae have no analysed twins, and take the others' efficiencies."
        )
    if settings.statistic == "score" and (blank := np.isnan(numbers(sample, "score")).sum()):
        warnings.append(f"{blank} analysed supernovae have no score, and count as the lowest.")
    return warnings + checks.warnings_about_baselines(trials, sample)

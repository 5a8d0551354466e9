"""Warnings about a posterior: a poor fit, a ruling prior, a campaign unlike the sample."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import bdtr, betaincinv, kolmogorov, xlogy

from eexsim.core.errors import Invalidating, Routine
from eexsim.infer.posterior import CountLikelihood, Posterior
from eexsim.infer.settings import RateSettings
from eexsim.infer.trials import Trials, group_labels, numbers, ratio

SIGNIFICANT = 0.01

_PRIOR_RULES_ABOVE = 0.6  # the posterior's 68% width over the prior's
_LEAST_DISTANCE = 0.1  # a Kolmogorov-Smirnov distance that matters, however significant
_COMPARED = {"z": "redshift", "cadence": "cadence (days)", "peak_snr": "peak S/N"}
_FEW_INJECTIONS = 100
_FEW_MODELS = 5


def goodness_of_fit(likelihood: CountLikelihood, posterior: Posterior, seed: int = 0) -> float:
    """The posterior-predictive p-value of the counts' deviance over all categories."""
    expected, seen = likelihood.predict(posterior) + 1e-12, likelihood.counts
    chance = expected / expected.sum(axis=1, keepdims=True)
    mock = np.random.default_rng(seed).multinomial(round(seen.sum()), chance)
    ours, theirs = (xlogy(counts, counts / expected).sum(axis=1) for counts in (seen, mock))
    return float(np.mean(theirs >= ours - 1e-9))


def check_flag(likelihood: CountLikelihood, posterior: Posterior) -> dict[str, float]:
    """One method's count beside what `posterior` predicts, with a two-sided p-value."""
    total, seen = round(likelihood.counts.sum()), round(likelihood.counts[1])
    chance = (likelihood.predict(posterior)[:, 1] / total).clip(0, 1)
    at_most = bdtr(seen, total, chance).mean()
    at_least = bdtr(total - seen, total, 1 - chance).mean()
    p_value = min(1.0, 2 * min(at_most, at_least))
    return {"observed": seen, "predicted": total * chance.mean(), "p_value": p_value}


def prior_dominates(posterior: Posterior, settings: RateSettings) -> bool:
    """Whether the data barely narrow the prior."""
    low, high = betaincinv(*settings.prior_shapes, np.array([0.1587, 0.8413]))
    return bool(posterior.width68 > _PRIOR_RULES_ABOVE * (high - low))


def caveat(posterior: Posterior, fit_p_value: float, settings: RateSettings) -> str:
    """The gravest warnings in a few words, to print beside a figure; empty if there are none."""
    labels = {
        "does not fit": fit_p_value < SIGNIFICANT,
        "prior dominates": prior_dominates(posterior, settings),
    }
    return ", ".join(label for label, holds in labels.items() if holds)


def warnings_about_posterior(
    likelihood: CountLikelihood, posterior: Posterior, fit_p_value: float, settings: RateSettings
) -> list[str]:
    """Warnings on the fit, the prior and the sampler."""
    warnings: list[str] = []
    if fit_p_value < SIGNIFICANT:
        warnings.append(
            Invalidating(
                f"no R_x fits the data (posterior-predictive p < {SIGNIFICANT}): "
                f"{_misfit(likelihood)}. The models or the noise differ from the real ones, so do "
                "not quote this interval."
            )
        )
    if prior_dominates(posterior, settings):
        warnings.append(
            Invalidating(
                f"the prior dominates: the data hardly constrain R_x, whose 68% interval is "
                f"{posterior.width68:.2f} wide. The median depends on the {settings.prior} prior."
            )
        )
    if posterior.sampling_error > 0.05 * posterior.width68:
        warnings.append(
            f"the sampler's chains disagree: the median is only good to "
            f"{posterior.sampling_error:.1g}. Compare with another seed."
        )
    return warnings


def _misfit(likelihood: CountLikelihood) -> str:
    seen, central = likelihood.counts, likelihood.response.central
    if len(seen) != 2:
        return "no mix of the families gives the sample's distribution of the statistic"
    rates = ratio(central[:, 1], central.sum(axis=1))
    return (
        f"{seen[1] / seen.sum():.1%} of the sample is flagged, and the families give "
        f"{np.nanmin(rates):.1%} to {np.nanmax(rates):.1%}"
    )


def warnings_about_size(trials: Trials) -> list[str]:
    """Warnings on groups that rest on few injections or, after weighting, on few models."""
    labels, warnings = np.array(group_labels(trials.groups)), []
    if (few := trials.effective_injections() < _FEW_INJECTIONS).any():
        warnings.append(
            f"fewer than {_FEW_INJECTIONS} effective analysed injections in "
            f"{', '.join(labels[few])}: a larger campaign would narrow the interval."
        )
    if (few := (trials.effective_models() < _FEW_MODELS) & (trials.models() > 1) & ~few).any():
        text = f"fewer than {_FEW_MODELS} effective models in {', '.join(labels[few])}"
        warnings.append(Routine(f"{text}, which widens the interval."))
    return warnings


def resemblance(trials: Trials, posterior: Posterior, sample: pd.DataFrame) -> pd.DataFrame:
    """Kolmogorov-Smirnov tests of the sample against the campaign, at the fitted mix."""
    totals = trials.by_group(trials.weight) + np.bincount(trials.model_group, trials.lost)
    weight = trials.weight * (posterior.shares.mean(axis=(0, 1)) / totals)[trials.group]
    rows = []
    for column, label in _COMPARED.items():
        real, mock = numbers(sample, column), numbers(trials.table, column)
        known = np.isfinite(mock) & (weight > 0)
        real = np.sort(real[np.isfinite(real)])
        if len(real) and known.any():
            rows.append((label, *_compare(real, mock[known], weight[known])))
    return pd.DataFrame(rows, columns=["quantity", "sample", "campaign", "distance", "p_value"])


def _compare(real: np.ndarray, mock: np.ndarray, weight: np.ndarray) -> tuple[float, ...]:
    order = np.argsort(mock)
    mock, cumulative = mock[order], np.append(0, weight[order].cumsum()) / weight.sum()
    gaps = [
        np.searchsorted(real, real, side) / len(real)
        - cumulative[np.searchsorted(mock, real, side)]
        for side in ("left", "right")
    ]
    distance = np.abs(gaps).max()
    size = 1 / (1 / len(real) + (weight**2).sum() / weight.sum() ** 2)
    median = mock[np.searchsorted(cumulative, 0.5) - 1]
    return float(np.median(real)), median, distance, kolmogorov(distance * np.sqrt(size))


def warnings_about_resemblance(comparison: pd.DataFrame) -> list[str]:
    """A warning if any row of `resemblance` differs both significantly and by much."""
    unlike = (comparison["p_value"] < SIGNIFICANT) & (comparison["distance"] > _LEAST_DISTANCE)
    parts = [
        f"{row.quantity}, median {row.sample:.3g} against {row.campaign:.3g}"
        for row in comparison[unlike].itertuples()
    ]
    if not parts:
        return []
    return [
        f"the campaign does not resemble the sample in {'; '.join(parts)}. Its efficiencies may "
        "not apply: use the sample's own log, depths and redshift range, or twin injections."
    ]


def warnings_about_baselines(trials: Trials, sample: pd.DataFrame) -> list[str]:
    """A warning if many supernovae have no night before their first detection."""
    bare = numbers(sample, "n_non_detections") == 0
    usual = np.mean(numbers(trials.table, "n_non_detections") == 0)
    if not bare.any() or (bare.mean() < usual + 0.2 and not bare.all()):
        return []
    return [
        f"{bare.sum()} of {len(bare)} supernovae have no non-detections before their first "
        f"detection, against {usual:.0%} of the injections. The detectors behave differently "
        "without them: use forced photometry."
    ]

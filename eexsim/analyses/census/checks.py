"""The census checks itself. Each check passes or fails, and may widen the interval."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from eexsim.analyses.census.fraction import even_draws
from eexsim.analyses.census.injection import SampleInjector, plain_pulses
from eexsim.analyses.census.measure import Measurement
from eexsim.core.errors import first_few
from eexsim.models.families.generic import LASTING, coarse_family
from eexsim.rise.evidence import evidence
from eexsim.rise.fitter import Fitter
from eexsim.rise.pooling.false_shares import false_shares
from eexsim.rise.pooling.learning import likelihoods
from eexsim.rise.pooling.mixture import Mixture
from eexsim.rise.pooling.pool import Pool
from eexsim.rise.pooling.r_x import HEADLINE, LEAST_DURATIONS, THRESHOLDS, WIDEST, above
from eexsim.rise.prepare import PreparedSupernova
from eexsim.rise.shapes import time_at_tenth
from eexsim.rise.window import QUIET_LEAD, Window, cut_window

JUDGED = LASTING, HEADLINE  # the R_x that the checks look at
TOLERANCE = 0.03  # a change of it that is too small to fail a check
_MOST_R_HAT, _MOST_LIMIT_ERROR = 1.15, 1.0
_EARLIER = 10.0  # days by which the search is moved, to before the explosion
_INJECTED_SHARE, _INJECTED_HEIGHTS, _MOST_INJECTED = 0.25, (0.08, 0.16), 600
_MOST_RESIDUAL, _MOST_SCATTER = 0.01, 1.4
_SHAPE = len(LEAST_DURATIONS), len(THRESHOLDS)


@dataclass(frozen=True, eq=False)
class Check:
    """One check's outcome.

    Attributes:
        detail: What was found, in a sentence.
        shift: (least durations, thresholds) how far R_x may have to move because of it.
    """

    name: str
    passed: bool
    detail: str
    shift: np.ndarray = field(default_factory=lambda: np.zeros(_SHAPE))


def relative(sides: np.ndarray) -> np.ndarray:
    """With each supernova's two likelihoods summing to 1, so that forms can be averaged."""
    return np.asarray(sides / sides.sum(axis=0))


def _judged(measured: Measurement) -> np.ndarray:
    return measured.r_x([HEADLINE], LASTING)[:, 0]


def _agree(first: np.ndarray, second: np.ndarray, sigmas: float) -> bool:
    """Whether two sets of draws give the same R_x, within the wider one's error."""
    apart = abs(np.median(first) - np.median(second))
    return bool(apart <= max(TOLERANCE, sigmas * max(first.std(), second.std())))


def _r_hat(chain: np.ndarray) -> float:
    """The split R-hat of a chain's ranks, in four parts."""
    parts = chain.argsort().argsort()[: len(chain) // 4 * 4].reshape(4, -1)
    return float(np.sqrt(1 + parts.mean(axis=1).var(ddof=1) / parts.var(axis=1).mean()))


def _too_wide(draws: np.ndarray) -> np.ndarray:
    return np.asarray(np.ptp(np.quantile(draws, [0.025, 0.975], axis=0), axis=0) > WIDEST)


def convergence(forms: Sequence[Measurement]) -> Check:
    """The chains have stopped drifting, and their limits do not depend on the seed.

    That is not asked of an R_x too uncertain to be quoted, since it does not touch the families.
    """
    chains = [_judged(own) for own in forms]
    r_hat = max(_r_hat(chain) for chain in chains)
    drifts = r_hat > _MOST_R_HAT and not all(
        _agree(c[: len(c) // 2], c[len(c) // 2 :], 0.0) or _too_wide(c) for c in chains
    )
    wide = [[_too_wide(own.r_x(THRESHOLDS, least)) for least in LEAST_DURATIONS] for own in forms]
    errors = np.array([own.limit_errors for own in forms]) * ~np.any(wide, axis=0)
    error = errors[..., THRESHOLDS.index(HEADLINE) :].max()
    detail = (
        f"The chains have R-hat {r_hat:.2f}. Their limits' errors are at most {error:.2f} of 1.5 "
        "points, or of a tenth of the limit if that is more."
    )
    return Check("convergence", bool(not drifts and error < _MOST_LIMIT_ERROR), detail)


def second_family(first: Measurement, second: Measurement) -> Check:
    """The interval spans both forms, so their disagreement is in it already."""
    one, other = _judged(first), _judged(second)
    detail = (
        f"Lasting R_x above 5% is {np.median(one):.1%} if rises start as a power law, and "
        f"{np.median(other):.1%} if they start without a corner."
    )
    return Check("second_family", _agree(one, other, 2.5), detail)


def _search_for_nothing(name: str, what: str, fitter: Fitter, **changed: Any) -> Check:
    """What the generic search finds where no excess can be, as far as that is significant."""
    usual = coarse_family()
    family = replace(usual, points=usual.points.assign(**changed))
    (table,) = evidence(fitter, [family], search=family)
    found = false_shares(likelihoods(table, fitter.population))
    judged = LEAST_DURATIONS.index(LASTING), THRESHOLDS.index(HEADLINE)
    share, significance = found.shares[judged], np.sqrt(2 * found.gain[judged])
    passed = share < max(TOLERANCE, 2.5 / len(fitter)) or significance < 3
    detail = f"{share:.1%} of the supernovae have {what} above 5% ({significance:.1f} sigma)"
    detail += ", as chance would give." if significance < 2 else "."
    return Check(name, bool(passed), detail, found.shift)


def _from_earlier(prepared: PreparedSupernova) -> Window:
    window, lead = prepared.window, QUIET_LEAD + 1.5 + _EARLIER
    longer = cut_window(window.visits, window.location, prepared.noise, lead)
    place = np.searchsorted(window.rows, longer.rows).clip(0, len(window.rows) - 1)
    smooth = window.smooth[place] * np.isin(longer.rows, window.rows)
    return replace(longer, smooth=smooth, flux_scatter=window.flux_scatter[place])


def false_excesses(injector: SampleInjector) -> list[Check]:
    """The same search ten days earlier, and then for dips. An excess would mislead both."""
    calm, points = np.flatnonzero(np.isnan(injector.measured.best.onset)), coarse_family().points
    if not len(calm):
        detail = "Not searched, since every supernova has an excess."
        return [Check(name, True, detail) for name in ("baseline", "negative_pulses")]
    fitter = injector.fitter([_from_earlier(injector.prepared[i]) for i in calm.tolist()])
    what = "a lasting pulse before the explosion", "a lasting early dip"
    return [
        _search_for_nothing("baseline", what[0], fitter, lead=points["lead"] + _EARLIER),
        _search_for_nothing("negative_pulses", what[1], fitter, scale=-points["scale"]),
    ]


def recovery(injector: SampleInjector, sweeps: int, rng: np.random.Generator) -> Check:
    """A quarter of the sample gets a pulse of a shape that the fit lacks, and is measured again."""
    members = rng.permutation(len(injector.prepared))[:_MOST_INJECTED]
    hosts, others = np.split(members, [max(1, round(_INJECTED_SHARE * len(members)))])
    pulses = plain_pulses(rng.uniform(*_INJECTED_HEIGHTS, len(hosts)), rng)
    pulsed = injector.windows(hosts, pulses, np.arange(len(hosts)), rng)
    windows = [*(injector.prepared[i].window for i in others), *pulsed.values()]
    mixture = Mixture(Pool(injector.fitter(windows)).generic)
    after = mixture.sample(sweeps, rng).total(above(mixture.kinds, [HEADLINE], LASTING))[:, 0]
    share = len(pulsed) / len(windows)
    least, expected, most = share + (1 - share) * np.quantile(
        _judged(injector.measured), [0.05, 0.5, 0.95]
    )
    low, middle, high = np.quantile(after, [0.005, 0.5, 0.995])
    detail = (
        f"With pulses of 8 to 16% added to {share:.0%} of the sample, lasting R_x above 5% should "
        f"be {expected:.1%}, and is {middle:.1%} +- {after.std():.1%}."
    )
    passed = abs(middle - expected) <= 2 * TOLERANCE or (low < most and least < high)
    return Check("recovery", bool(passed), detail)


def stack_residuals(measured: Measurement) -> tuple[pd.DataFrame, float]:
    """Mean residuals over the peak, by day from 10% of it; and the early pulls' robust scatter."""
    fitter, batch, (light, parameters, _) = measured.fitter, measured.fitter.batch, measured.best
    model = fitter.model(parameters)
    day = batch.day - time_at_tenth(fitter.core(parameters))[fitter.owner]
    rows = np.isnan(batch.ceiling) & (day > -10) & (day < 8)
    pull = ((batch.flux - model.total - light) / batch.error)[rows]
    error = np.hypot((batch.error / model.amplitude)[rows], 0.005)  # or a few would decide alone
    residual = np.clip(pull, -4, 4) * (batch.error / model.amplitude)[rows]
    sums = pd.DataFrame({"weight": error**-2, "weighted": residual / error**2})
    sums = sums.groupby(np.floor(day[rows]) + 0.5).sum()
    table = pd.DataFrame(
        {
            "day": sums.index,
            "residual": sums["weighted"] / sums["weight"],
            "error": sums["weight"] ** -0.5,
        }
    )
    return table.reset_index(drop=True), float(np.quantile(np.abs(pull), 0.6827))


def residuals(stack: pd.DataFrame, scatter: float) -> Check:
    """The fits leave nothing that the sample shares, and the errors describe the scatter."""
    worst = stack.loc[(stack["residual"] / stack["error"]).abs().idxmax()]
    shared = stack["residual"].abs() > np.maximum(_MOST_RESIDUAL, 4 * stack["error"])
    detail = (
        f"The most significant mean residual of a day is {worst['residual']:+.2%} +- "
        f"{worst['error']:.2%} of the peak, and the early data scatter by {scatter:.2f} "
        "of their errors."
    )
    return Check("residuals", bool(not shared.any() and scatter < _MOST_SCATTER), detail)


def influence(sides: np.ndarray, names: Sequence[str]) -> Check:
    """The answer without the three supernovae that pull on it most."""
    r_x = even_draws(sides)
    middle = max(float(np.median(r_x)), 1 / len(names))
    pull = (sides[1] - sides[0]) / (np.array([1 - middle, middle]) @ sides)
    top = np.argsort(-np.abs(pull), kind="stable")[:3]
    without = even_draws(np.delete(sides, top, axis=1))
    detail = (
        f"Without {', '.join(names[i] for i in top)}, lasting R_x above 5% goes from "
        f"{np.median(r_x):.1%} to {np.median(without):.1%}."
    )
    return Check("influence", _agree(r_x, without, 1.6), detail)


def odd_peaks(sides: Mapping[Any, np.ndarray], odd: np.ndarray, names: Sequence[str]) -> Check:
    """Supernovae of other types would pass for excesses, but their peaks give them away."""
    if not odd.any():
        return Check("odd_peaks", True, "No peak is unusual in its shape or luminosity.")
    keys = [(least, height) for least in LEAST_DURATIONS for height in THRESHOLDS]
    pairs = {key: (even_draws(sides[key]), even_draws(sides[key][:, ~odd])) for key in keys}
    shift = np.reshape([np.median(after) - np.median(r_x) for r_x, after in pairs.values()], _SHAPE)
    r_x, without = pairs[JUDGED]
    detail = (
        f"Without the {odd.sum()} whose peak is unusual in shape or luminosity "
        f"({first_few(np.array(names)[odd])}), lasting R_x above 5% goes from "
        f"{np.median(r_x):.1%} to {np.median(without):.1%}."
    )
    return Check("odd_peaks", _agree(r_x, without, 1.5), detail, shift)

"""The census checks itself. Each check passes or fails, and may widen the interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from eexsim.analyses.census.excesses import plain_pulses
from eexsim.analyses.census.hierarchy import (
    BANK,
    Effort,
    Learned,
    draw_components,
    fit_windows,
    learn,
    likelihood_by_bin,
)
from eexsim.analyses.census.injection import Injector
from eexsim.analyses.census.settings import HEADLINE, THRESHOLDS
from eexsim.analyses.census.shares import best_shares, bins_above, draw_shares, share_above
from eexsim.core.errors import first_few
from eexsim.rise.bank import make_bank
from eexsim.rise.prepare import Prepared
from eexsim.rise.shapes import time_at_tenth
from eexsim.rise.window import QUIET_LEAD, cut_window

TOLERANCE = 0.03  # a change of R_x above 5% that is too small to fail a check
_MOST_R_HAT, _FEWEST_EFFECTIVE = 1.1, 40
_BASELINE_DELAY = -10.0  # days by which the pulses are moved, to before the explosion
_INJECTED_SHARE, _INJECTED_HEIGHTS = 0.25, (0.08, 0.16)
_MOST_RESIDUAL, _MOST_SCATTER = 0.01, 1.4
_DRAWS = 400


@dataclass(frozen=True, eq=False)
class Check:
    """One check's outcome.

    Attributes:
        detail: What was found, in a sentence.
        shift: How far R_x above each of `THRESHOLDS` may have to move because of it.
    """

    name: str
    passed: bool
    detail: str
    shift: np.ndarray = field(default_factory=lambda: np.zeros(len(THRESHOLDS)))


def above_thresholds(shares: np.ndarray) -> np.ndarray:
    """(draws, thresholds)."""
    return share_above(shares[:, None], np.array(THRESHOLDS))


def _agree(first: np.ndarray, second: np.ndarray, sigmas: float) -> bool:
    """Whether two sets of shares give the same R_x above 5%, within the wider one's error."""
    a, b = share_above(first, HEADLINE), share_above(second, HEADLINE)
    return bool(abs(np.median(a) - np.median(b)) <= max(TOLERANCE, sigmas * max(a.std(), b.std())))


def _median(shares: np.ndarray) -> str:
    return f"{np.median(share_above(shares, HEADLINE)):.1%}"


def _mixing(chain: np.ndarray) -> tuple[float, float]:
    """The split R-hat of a chain's ranks in four parts, and its effective length."""
    ranks = chain.argsort().argsort() / len(chain) - 0.5
    parts = ranks[: len(ranks) // 4 * 4].reshape(4, -1)
    r_hat = np.sqrt(1 + parts.mean(axis=1).var(ddof=1) / parts.var(axis=1).mean())
    correlation = np.correlate(ranks, ranks, "full")[len(ranks) - 1 :] / (ranks @ ranks)
    positive = correlation[: np.argmax(np.append(correlation, -1) < 0)]
    return float(r_hat), float(len(ranks) / max(2 * positive.sum() - 1, 1))


def convergence(families: Sequence[Learned]) -> Check:
    """The chains mix, and one more round of fits no longer moves the answer."""
    r_hat, effective = np.transpose([_mixing(share_above(f.shares, HEADLINE)) for f in families])
    settled = all(_agree(own.shares, own.earlier_shares, 1.5) for own in families)
    passed = settled and r_hat.max() < _MOST_R_HAT and effective.min() > _FEWEST_EFFECTIVE
    detail = (
        f"The chains have R-hat {r_hat.max():.2f} and {effective.min():.0f} effective draws; "
        f"the last round of fits {'left the answer in place' if settled else 'still moved it'}."
    )
    return Check("convergence", bool(passed), detail)


def second_family(first: Learned, second: Learned) -> Check:
    """The interval pools both, so their disagreement is in it already."""
    detail = (
        f"R_x above 5% is {_median(first.shares)} if rises start as a power law, and "
        f"{_median(second.shares)} if they start without a corner."
    )
    return Check("second_family", _agree(first.shares, second.shares, 2.5), detail)


def _false_share(name: str, what: str, likelihood: np.ndarray) -> Check:
    """What a search finds where nothing can be, as far as that is significant."""
    shares, best = best_shares(likelihood, bins_above(0.0))
    gain = np.array([best - best_shares(likelihood, ~bins_above(h))[1] for h in THRESHOLDS])
    found = above_thresholds(shares[None])[0]
    share, significance = (
        x[THRESHOLDS.index(HEADLINE)] for x in (found, np.sqrt(2 * gain.clip(0)))
    )
    passed = share < max(TOLERANCE, 2.5 / len(likelihood)) or significance < 3
    detail = f"{share:.1%} of the supernovae have {what} above 5% ({significance:.1f} sigma)"
    detail += ", as chance would give." if significance < 2 else "."
    return Check(name, bool(passed), detail, -found * -np.expm1(-gain.clip(0) / 2))


def baseline(prepared: Sequence[Prepared], learned: Learned, effort: Effort) -> Check:
    """The same search, ten days earlier."""
    lead, state = QUIET_LEAD + 1.5 - _BASELINE_DELAY, learned.state
    windows = [
        cut_window(own.window.visits, own.window.location, own.noise, lead) for own in prepared
    ]
    fitter = fit_windows(windows, state, effort)
    sites = fitter.scan(state.population, make_bank(delay=_BASELINE_DELAY))
    return _false_share("baseline", "a pulse before the explosion", likelihood_by_bin(sites, state))


def negative_pulses(learned: Learned) -> Check:
    """The same search for dips, beside the excesses that were found."""
    sites = learned.fitter.scan(learned.state.population, make_bank(sign=-1.0))
    likelihood = likelihood_by_bin(sites, learned.state)
    likelihood[:, 0] = np.maximum(likelihood[:, 0], 1e-100) / learned.likelihood[:, 0].clip(1e-100)
    return _false_share("negative_pulses", "an early dip", likelihood)


def recovery(injector: Injector, rng: np.random.Generator) -> Check:
    """A quarter of the sample gets a pulse, and its population is learned again."""
    learned, n = injector.learned, len(injector.prepared)
    hosts = rng.permutation(n)[: max(1, round(_INJECTED_SHARE * n))]
    pulses = plain_pulses(rng.uniform(*_INJECTED_HEIGHTS, len(hosts)), rng)
    pulsed = injector.windows(hosts, pulses, rng)
    windows = [injector.prepared[i].window for i in np.setdiff1d(np.arange(n), hosts)]
    share = len(pulsed) / (len(windows) + len(pulsed))
    start = learned.state._replace(
        shares=(learned.state.shares + 0.02) / (1 + 0.02 * BANK.bin.max())
    )
    again = learn([*windows, *pulsed.values()], start, injector.effort, rng, rounds=2, sweeps=50)
    before, after = share_above(learned.shares, HEADLINE), share_above(again.shares, HEADLINE)
    expected = share + (1 - share) * np.median(before)
    miss, error = np.median(after) - expected, after.std()
    detail = (
        f"With pulses of 8 to 16% added to {share:.0%} of the sample, R_x above 5% should be "
        f"{expected:.1%}, and is {np.median(after):.1%} +- {error:.1%}."
    )
    beyond_noise = np.sign(miss) * np.sqrt(max(miss**2 - error**2, 0.0))
    shift = -beyond_noise / expected * np.median(above_thresholds(learned.shares), axis=0)
    return Check("recovery", bool(abs(miss) <= max(2 * TOLERANCE, 3 * error)), detail, shift)


def stack_residuals(learned: Learned, rng: np.random.Generator) -> tuple[pd.DataFrame, float]:
    """Mean residuals over the peak, by day from 10% of it; and the early pulls' robust scatter."""
    fitter, batch = learned.fitter, learned.fitter.batch
    components = draw_components(learned.responsibility, rng)
    parameters = fitter.solve(learned.state.population, BANK, learned.sites, components)
    model = fitter.model(parameters)
    day = batch.day - time_at_tenth(fitter.core(parameters))[fitter.owner]
    rows = np.isnan(batch.ceiling) & (day > -10) & (day < 8)
    pull = ((batch.flux - model.total) / batch.error)[rows]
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


def influence(likelihood: np.ndarray, names: Sequence[str], rng: np.random.Generator) -> Check:
    """The answer without the three supernovae that pull on it most."""
    shares = draw_shares(likelihood, rng, _DRAWS)
    r_x = share_above(shares, HEADLINE)
    log_likelihood = np.log(likelihood @ shares.T + 1e-300)
    top = np.argsort(-np.abs(log_likelihood @ (r_x - r_x.mean())))[:3]
    without = draw_shares(np.delete(likelihood, top, axis=0), rng, _DRAWS)
    detail = (
        f"Without {', '.join(names[i] for i in top)}, R_x above 5% goes from {_median(shares)} "
        f"to {_median(without)}."
    )
    return Check("influence", _agree(shares, without, 2.0), detail)


def odd_peaks(
    likelihood: np.ndarray, odd: np.ndarray, names: Sequence[str], rng: np.random.Generator
) -> Check:
    """Supernovae of other types would pass for excesses, but their peaks give them away."""
    if not odd.any():
        return Check("odd_peaks", True, "No peak is unusual in its shape or luminosity.")
    shares, without = (draw_shares(part, rng, _DRAWS) for part in (likelihood, likelihood[~odd]))
    shift = np.median(above_thresholds(without), axis=0) - np.median(
        above_thresholds(shares), axis=0
    )
    detail = (
        f"Without the {odd.sum()} whose peak is unusual in shape or luminosity "
        f"({first_few(np.array(names)[odd])}), R_x above 5% goes from {_median(shares)} to "
        f"{_median(without)}."
    )
    return Check("odd_peaks", _agree(shares, without, 1.5), detail, shift)

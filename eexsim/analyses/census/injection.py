"""Excesses added to the sample's own light curves, and what the census makes of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from eexsim.analyses.census.excesses import Excesses, plain_pulses
from eexsim.analyses.census.hierarchy import BANK, Effort, Learned, fit_windows, likelihood_by_bin
from eexsim.analyses.census.sample import USED, judge
from eexsim.analyses.census.shares import bins_above, draw_shares, share_above
from eexsim.rise.bank import EDGES
from eexsim.rise.locate import locate
from eexsim.rise.noise import BASELINE_DAYS
from eexsim.rise.prepare import Prepared, place_windows
from eexsim.rise.shapes import N_CORE, smooth_flux, time_at_tenth
from eexsim.rise.visits import Visits
from eexsim.rise.window import Window

PULSES = "plain pulses"
_FOUND_ODDS = 10.0  # the Bayes factor at which one supernova shows its excess
_CLEAR_HEIGHTS, _CLEAR_ABOVE = (0.07, 0.2), 0.032  # pulses that no threshold's blur can lose
_USUAL_LOSS, _USUAL_BIAS = 0.08, 0.15  # prior widths, for samples that cannot measure them
_REACH = (-BASELINE_DAYS - 30, 60.0)  # days from the peak, beyond which no visit matters
_BLOCK = 400  # injections in memory at once


class Injected(NamedTuple):
    """Each injection's true height, and its likelihood in each bin."""

    height: np.ndarray
    likelihood: np.ndarray


@dataclass(frozen=True, eq=False)
class Calibration:
    """What injections say of the measurement.

    Attributes:
        kept: The mean and error of the share of clear excesses that the census counts.
        log_bias: The same of ln(measured height / true height).
        shares: By family, draws of the shares in each bin that a sample of it alone would give.
        completeness: The share of injections that show their excess singly, by family and height.
    """

    kept: tuple[float, float]
    log_bias: tuple[float, float]
    injected: dict[str, Injected]
    shares: dict[str, np.ndarray]
    completeness: pd.DataFrame


class Injector:
    """Adds excesses to the supernovae of a sample that has been fitted."""

    def __init__(self, prepared: Sequence[Prepared], learned: Learned, effort: Effort) -> None:
        self.prepared, self.learned, self.effort = prepared, learned, effort
        # Hosts drawn by this weight have the data that supernovae without an excess have.
        smooth = learned.responsibility[:, ~bins_above(0.02)[BANK.bin]].sum(axis=1) + 1e-9
        self._host_weight = smooth / smooth.sum()
        self._visits = [
            own.window.visits.between(own.window.location.peak + np.array(_REACH))
            for own in prepared
        ]
        best = learned.responsibility.argmax(axis=1)
        self._fits = learned.fitter.solve(learned.state.population, BANK, learned.sites, best)

    def _add(self, i: int, excesses: Excesses, k: int, rng: np.random.Generator) -> Visits:
        window, fitter = self.prepared[i].window, self.learned.fitter
        visits, own = self._visits[i], fitter.own(self._fits, i)
        peak = window.location.amplitude * np.exp(own[N_CORE:][: len(visits.bands)])
        peak, wavelength = peak[visits.channel], visits.wavelength[visits.channel]
        extra = peak * excesses.at(k, visits.day - time_at_tenth(own), wavelength)
        hidden = peak * smooth_flux(fitter.family, own[:N_CORE], wavelength, visits.day)
        hidden += visits.error * rng.standard_normal(len(peak))
        hidden = np.minimum(hidden, self.effort.limit_sigma * visits.error)
        flux = np.where(visits.is_limit, hidden, visits.flux) + extra
        return visits.observing(flux, self.effort.limit_sigma)

    def windows(
        self, hosts: np.ndarray, excesses: Excesses, rng: np.random.Generator
    ) -> dict[int, Window]:
        """Excess k in host k, located and selected as real data are; by k, if it still counts."""
        visits = [self._add(i, excesses, k, rng) for k, i in enumerate(hosts)]
        places = {k: place for k, own in enumerate(visits) if (place := locate(own))}
        located = [visits[k] for k in places], list(places.values())
        noise = [self.prepared[hosts[k]].noise for k in places]
        prepared = place_windows(*located, noise, self.effort.limit_sigma) if places else []
        return {
            k: own.window for k, own in zip(places, prepared, strict=True) if judge(own) == USED
        }

    def measure(self, excesses: Excesses, rng: np.random.Generator) -> Injected:
        """Each excess in a random host, under the sample's smooth population."""
        state = self.learned.state
        state = state._replace(forms=np.full_like(state.forms, 1 / state.forms.shape[1]))
        hosts = rng.choice(len(self.prepared), len(excesses.height), p=self._host_weight)
        kept, likelihood = [], [np.zeros((0, len(EDGES)))]
        for block in np.array_split(np.arange(len(hosts)), -(-len(hosts) // _BLOCK)):
            if windows := self.windows(hosts[block], excesses.take(block), rng):
                fitter = fit_windows(list(windows.values()), state, self.effort)
                likelihood.append(likelihood_by_bin(fitter.scan(state.population, BANK), state))
                kept += list(block[list(windows)])
        return Injected(excesses.height[np.array(kept, int)], np.concatenate(likelihood))


def calibrate(
    injector: Injector, families: dict[str, Excesses], n: int, rng: np.random.Generator
) -> Calibration:
    """Inject `n` plain pulses, half of them clear ones, and a fifth as many of each family."""
    spans = np.log([_CLEAR_HEIGHTS, (EDGES[1], 0.5)])[np.arange(n) % 2]
    chosen = {PULSES: plain_pulses(np.exp(rng.uniform(*spans.T)), rng)}
    for family, excesses in families.items():
        steps = np.linspace(0, len(excesses.height), n // 5, endpoint=False)
        chosen[family] = excesses.take(steps.astype(int))
    injected = {}
    for family, excesses in chosen.items():
        injected[family] = injector.measure(excesses, rng)
        injector.effort.advance(3 if family == PULSES else 2 / len(families))
    height, likelihood = injected[PULSES]
    clear = (_CLEAR_HEIGHTS[0] <= height) & (height <= _CLEAR_HEIGHTS[1])
    # All of these have an excess, so the prior that few do would pass for a loss.
    shares = draw_shares(likelihood[clear], rng, 300, prior=np.full(len(EDGES), 0.1))
    counted = shares[:, bins_above(_CLEAR_ABOVE)] + 1e-12
    centres = np.log(np.sqrt(EDGES[1:] * EDGES[:-1]))[bins_above(_CLEAR_ABOVE)[1:]]
    bias = counted @ centres / counted.sum(axis=1) - np.log(height[clear]).mean()
    loss, loss_error = _shrink(1 - share_above(shares, _CLEAR_ABOVE), _USUAL_LOSS)
    return Calibration(
        kept=(1 - loss, loss_error),
        log_bias=_shrink(bias, _USUAL_BIAS),
        injected=injected,
        shares={name: draw_shares(injected[name].likelihood, rng, 300) for name in families},
        completeness=_completeness(injected),
    )


def _shrink(draws: np.ndarray, usual: float) -> tuple[float, float]:
    """The mean and error of a quantity with these draws, and a Gaussian prior around 0."""
    trust = usual**2 / (usual**2 + draws.var())
    return float(trust * np.median(draws)), float(np.sqrt(trust) * draws.std())


def bayes_factor(likelihood: np.ndarray) -> np.ndarray:
    """For an excess of 2 to 30% of the peak, even in log height, against one below 1%."""
    high = bins_above(0.02) & ~bins_above(0.3)
    low = likelihood[:, ~bins_above(0.01)].mean(axis=1)
    return np.asarray(likelihood[:, high].mean(axis=1) / np.maximum(low, 1e-300))


def _completeness(injected: dict[str, Injected]) -> pd.DataFrame:
    edges, rows = (0.0, 0.02, 0.05, 0.1, 0.2, np.inf), []
    for family, (height, likelihood) in injected.items():
        higher = likelihood[:, bins_above(0.3)].max(axis=1) > _FOUND_ODDS * likelihood[:, 0]
        found = (bayes_factor(likelihood) > _FOUND_ODDS) | higher
        level = np.digitize(height, edges[1:])
        for k in np.unique(level):
            own = found[level == k]
            rows.append((family, edges[k], min(edges[k + 1], 1.0), len(own), own.mean()))
    return pd.DataFrame(rows, columns=["family", "height_from", "height_to", "injected", "found"])

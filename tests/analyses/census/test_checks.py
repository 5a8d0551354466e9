"""Each check passes on a sound sample, and fails on one that is spoiled in its own way."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eexsim.analyses.census import checks
from eexsim.analyses.census.estimate import estimate_r_x
from eexsim.analyses.census.families import has_detected_tails
from eexsim.analyses.census.injection import SampleInjector, plain_pulses
from eexsim.models.families.shocks import circumstellar_family, companion_family
from eexsim.rise.pooling.r_x import LEAST_DURATIONS, THRESHOLDS, exclusion_map


def with_share(measured, share, kind="duration == 3"):
    """As if the chain had found high lasting excesses in this share, which may be one per draw."""
    kind = measured.kinds.query(f"height_from == 0.1 and {kind}").index[0]
    kinds, shares = measured.draws.kinds.copy(), measured.draws.shares.copy()
    kinds[:, 1], shares[:, 1] = kind, share
    return replace(measured, draws=replace(measured.draws, kinds=kinds, shares=shares))


def test_convergence(calm):
    sound = replace(calm.measured, limit_errors=0 * calm.measured.limit_errors)
    unconstrained = with_share(sound, np.linspace(0, 0.8, len(sound.draws.kinds)))
    errors = sound.limit_errors + 2
    assert checks.convergence([replace(unconstrained, limit_errors=errors)]).passed
    drifting = with_share(sound, np.linspace(0, 0.3, len(sound.draws.kinds)))
    noisy = replace(sound, limit_errors=sound.limit_errors + 2)
    assert [checks.convergence([own]).passed for own in (sound, drifting, noisy)] == [
        True,
        False,
        False,
    ]


def test_second_family(calm):
    assert checks.second_family(calm.measured, with_share(calm.measured, 0.01)).passed
    assert not checks.second_family(calm.measured, with_share(calm.measured, 0.3)).passed


def spoiled(calm, **changed):
    """With pulses in every second supernova that the census does not know of."""
    rng, hosts = np.random.default_rng(0), np.arange(0, len(calm.prepared), 2)
    pulses = plain_pulses(np.full(len(hosts), 0.12), rng)
    pulses, prepared = replace(pulses, points=pulses.points.assign(**changed)), list(calm.prepared)
    for k, window in calm.windows(hosts, pulses, np.arange(len(hosts)), rng).items():
        prepared[hosts[k]] = prepared[hosts[k]]._replace(window=window)
    fitter = calm.fitter([own.window for own in prepared])
    best = calm.measured.best._replace(light=0 * fitter.batch.day, parameters=fitter.smooth)
    return SampleInjector(prepared, replace(calm.measured, fitter=fitter, best=best))


def test_baseline_and_negative_pulses(calm):
    samples = calm, spoiled(calm, lead=14.5), spoiled(calm, scale=-0.12)
    found = [checks.false_excesses(own) for own in samples]
    assert [[check.passed for check in pair] for pair in found] == [[1, 1], [0, 1], [1, 0]]
    assert found[1][0].shift[1, 1] < -0.2  # and R_x may be that much lower


def test_recovery(calm, monkeypatch):
    assert checks.recovery(calm, 40, np.random.default_rng(0)).passed
    monkeypatch.setattr(checks, "plain_pulses", lambda heights, rng: plain_pulses(0 * heights, rng))
    assert not checks.recovery(calm, 40, np.random.default_rng(0)).passed


def test_residuals(calm):
    stack, scatter = checks.stack_residuals(calm.measured)
    assert (
        checks.residuals(stack, scatter).passed and not checks.residuals(stack, 2 * scatter).passed
    )
    shared = spoiled(calm, scale=0.3, lead=8.0).measured
    assert not checks.residuals(checks.stack_residuals(shared)[0], scatter).passed


def sides(with_excess, without):
    return np.transpose([(1e-9, 1.0)] * with_excess + [(1.0, 1e-9)] * without)


@pytest.mark.parametrize(("with_excess", "passed"), [(0, True), (3, False), (12, True)])
def test_influence(with_excess, passed):
    names = [f"sn{i}" for i in range(50)]
    check = checks.influence(sides(with_excess, 50 - with_excess), names)
    assert check.passed == passed and (passed or "sn0, sn1, sn2" in check.detail)


def test_odd_peaks():
    every = {(least, h): sides(15, 85) for least in LEAST_DURATIONS for h in THRESHOLDS}
    names, order = [f"sn{i}" for i in range(100)], np.arange(100)
    assert checks.odd_peaks(every, order % 7 == 0, names).passed
    failed = checks.odd_peaks(every, order < 15, names)
    assert not failed.passed and failed.shift == pytest.approx(-0.15, abs=0.01)


@pytest.mark.parametrize(("shown", "constrained"), [(0.0, False), (5.0, True)])
def test_an_excess_in_most_supernovae_is_constrained_only_if_they_show_it(calm, shown, constrained):
    measured = with_share(calm.measured, 0.85)
    measured = replace(measured, log_bayes_factor=0 * measured.log_bayes_factor + shown)
    exclusion = exclusion_map({question: [own] for question, own in measured.curves.items()})
    r_x = estimate_r_x([measured], exclusion, []).query("height == 0.1 and least_duration == 1")
    assert (r_x["undecided"].item() == "") == constrained


@pytest.mark.parametrize(
    ("kind", "tails_detected", "counts"),
    [
        ("duration == 13", False, False),
        ("duration == 13", True, True),
        ("duration == 7.8 and blends == 0", False, True),
    ],
)
def test_a_gentle_long_tail_proves_nothing_without_a_family(calm, kind, tails_detected, counts):
    measured = with_share(calm.measured, 0.2, kind)
    exclusion = exclusion_map({question: [own] for question, own in measured.curves.items()})
    r_x = estimate_r_x([measured], exclusion, [], tails_detected)
    row = r_x.query("height == 0.1 and least_duration == 1").iloc[0]
    assert row["hi95"] >= 0.2
    assert (
        (row["lo95"] >= 0.19) == counts == (row["undecided"] != "the choice of smooth rise decides")
    )


@pytest.mark.parametrize("detected", ["companion", "circumstellar"])
def test_only_a_family_with_long_tails_vouches_for_them(detected):
    shares = pd.DataFrame({"family": ["companion", "circumstellar"]})
    shares["detected"] = shares["family"] == detected
    families = [companion_family(), circumstellar_family()]
    assert has_detected_tails(shares, families) == (detected == "companion")

from dataclasses import replace

import numpy as np
import pytest
from made_up import PEAK, Z, from_rows, salt_supernova
from scipy.integrate import quad
from scipy.special import logsumexp
from scipy.stats import mannwhitneyu, multivariate_normal, norm

from eexsim.campaign.runner import inject_and_detect
from eexsim.config import load_config
from eexsim.core.cosmology import Cosmology
from eexsim.detect.pipeline import detect
from eexsim.detect.prepare import prepare
from eexsim.detect.score.evidence import weigh_evidence
from eexsim.detect.score.prior import PIVOT, PULSE_STEP, Prior, peak_colour
from eexsim.detect.score.pulse_kernel import excess_factor, faint_factor
from eexsim.detect.settings import DetectorSettings
from eexsim.photometry.bands import get_band
from eexsim.photometry.lightcurves import LightCurves, magnitude_to_flux

SETTINGS = DetectorSettings(methods=("score",))
THRESHOLD = SETTINGS.score.threshold


def evidence(lightcurves, until=PEAK + 3, **options):
    nightly = prepare(lightcurves, SETTINGS)
    distance = Cosmology().distance_modulus(nightly.z)
    return weigh_evidence(nightly, np.full(len(nightly), until), distance, **options)


def score(lightcurves, **options):
    return evidence(lightcurves, **options).score[0]


@pytest.mark.parametrize(("match", "information"), [(0, 0), (80, 900), (-300, 4e3), (500, 2e4)])
def test_the_integrals_over_the_height_agree_with_quadrature(match, information):
    def mean_likelihood(density, low):
        return quad(lambda h: density(h) * np.exp(match * h - information * h**2 / 2), *low)[0]

    excess = mean_likelihood(lambda h: norm.pdf(h, 0, 0.1) / norm.sf(0.2), (0.02, 0.8))
    faint = mean_likelihood(lambda h: norm.pdf(h, 0.01, 0.005), (-0.04, 0.06))
    arguments = float(match), float(information), 0.02
    assert excess_factor(*arguments, 0.1)[0] == pytest.approx(np.log(excess), abs=1e-4)
    assert faint_factor(*arguments) == pytest.approx(np.log(faint), abs=1e-4)


def monte_carlo_score(days, flux, error, wavelength, prior, n=200_000):
    """The stated model, averaged over draws from its prior; fluxes are shares of the peak."""
    rng, tables, u = np.random.default_rng(1), prior.tables(), np.log(wavelength / PIVOT)
    shape = multivariate_normal(tables.mean, np.linalg.inv(tables.precision)).rvs(n, rng).T
    age = days - rng.uniform(-16, -6, (n, 1))
    x = np.maximum(age, 1e-9) / np.exp(shape[1] + shape[4] * u)[:, None]
    alpha, beta = np.exp(shape[2] + shape[5] * u)[:, None], np.exp(shape[3])[:, None]
    peak = np.exp(rng.normal(0, np.hypot(0.921 * prior.peak_mag[1], prior.colour_sigma), (n, 1)))
    rise = np.exp(peak_colour(wavelength) + alpha * (np.log(x) - (x**beta - 1) / beta))
    place = np.rint((age - tables.earliest) / PULSE_STEP).astype(int)
    pulse = tables.pulses[
        rng.integers(len(tables.pulses), size=(n, 1)), place.clip(0, tables.pulses.shape[1] - 1)
    ] * np.exp(rng.choice(prior.slopes, (n, 1)) * u)
    high = norm.isf(rng.random((n, 1)) * norm.sf(0.2)) * prior.height_sigma
    low = rng.normal(0.01, 0.005, (n, 1)) * (rng.random((n, 1)) < prior.faint_share)

    def log_evidence(height):
        pull = np.abs(flux - peak * (rise + height * pulse)) / error
        loss = np.where(pull < 2, pull**2 / 2, 2 + 4 * np.log(np.maximum(pull, 2) / 2))
        return logsumexp(-loss.sum(axis=1))

    return log_evidence(high) - log_evidence(low)


@pytest.mark.parametrize("bump", [0.0, 0.05, 0.09])
def test_the_score_is_the_bayes_factor_of_the_stated_model(bump):
    days = np.array([-16.0, -14, -12, -11, -10, -8, -6, -3, 0])
    x = np.maximum(days + 10.5, 0) / 18
    flux = (x * np.exp(1 - x)) ** 2.7 + bump * np.isin(days, [-11, -10])
    sky, prior = np.hypot(0.018, 0.08 * flux), Prior(peak_scatter=0.0, flux_scatter=0.0)
    peak = magnitude_to_flux(prior.peak_mag[0] + Cosmology().distance_modulus(Z)) * (1 + Z)
    lightcurve = from_rows(PEAK + days * (1 + Z), "ztfg", peak * flux, peak * sky)
    error, wavelength = np.hypot(sky, 0.025 * flux), get_band("ztfg").wave_eff / (1 + Z)
    expected = monte_carlo_score(days, flux, error, wavelength, prior)
    assert score(lightcurve, until=PEAK, prior=prior) == pytest.approx(expected, abs=0.5)


def test_the_score_and_the_height_follow_the_bump():
    bumps = (0, 0.03, 0.06, 0.12)
    found = evidence(LightCurves.concatenate([salt_supernova(bump=bump) for bump in bumps]))
    assert found.score[0] < -1 and found.score[2] > 5
    assert np.all(np.diff(found.score) > 0)
    assert found.peak_share[2:] == pytest.approx(bumps[2:], rel=0.5)  # the bank has no box


def test_the_rise_under_the_excess_is_the_supernova_without_it():
    found, plain = evidence(salt_supernova(bump=0.1)), salt_supernova(sky=1e-3)
    rows = plain.mjd <= PEAK
    rise = found.smooth_flux(plain.owner[rows], plain.mjd[rows], plain.band[rows])
    assert rise == pytest.approx(plain.flux[rows], abs=0.05 * plain.flux.max())


@pytest.mark.parametrize(("x1", "c"), [(-2.5, 0), (2, 0), (0, -0.2), (0, 0.6)])
def test_width_and_colour_are_no_excess(x1, c):
    assert score(salt_supernova(x1=x1, c=c)) < 0


def test_a_dip_is_no_excess():
    assert score(salt_supernova(bump=-0.05)) < 0


def test_one_wild_point_is_weak_evidence_and_hides_no_excess():
    def with_outlier(bump, day, size):
        plain = salt_supernova(bump=bump)
        flux = plain.flux.copy()
        flux[np.argmin(np.abs(plain.mjd - PEAK - day))] += size * plain.fluxerr[0]
        return score(replace(plain, flux=flux))

    assert max(with_outlier(0, day, 15) for day in range(-28, 0)) < THRESHOLD
    assert min(with_outlier(0.1, day, -15) for day in (-25, -21, -17, -15, -5)) > 5


def test_an_offset_baseline_is_no_excess():
    plain = salt_supernova(days=np.arange(-80, 10), sky=10.0)
    assert score(replace(plain, flux=plain.flux + 20)) < THRESHOLD


def test_upper_limits_say_less_than_measured_zeros():
    bright = salt_supernova(bump=0.04, sky=6.0, days=np.r_[-28:-19, -16:10])
    before = bright.mjd < PEAK - 19
    zeros = replace(bright, flux=np.where(before, 0, bright.flux))
    assert score(zeros) < score(replace(zeros, is_limit=before)) < 0


@pytest.mark.parametrize("bump", [0.0, 0.1])
def test_one_band_without_a_scale_scores_alike_in_any_unit(bump):
    one = salt_supernova(bump=bump, bands=("ztfr",))
    scores = []
    for unit in (1e-4, 1e5):
        nightly = prepare(replace(one, flux=one.flux * unit, fluxerr=one.fluxerr * unit), SETTINGS)
        scores += [weigh_evidence(nightly, np.array([PEAK]), np.array([np.nan])).score[0]]
    assert scores[0] == pytest.approx(scores[1])
    assert (scores[0] > THRESHOLD) == (bump > 0)


def test_bands_count_by_their_rest_frame_wavelength():
    distant = {
        "z": 0.5,
        "bands": ("lsstr", "lssti", "lsstz"),
        "days": np.arange(-45, 9),
        "sky": 0.01,
    }
    assert score(salt_supernova(**distant)) < 0 < 5 < score(salt_supernova(bump=0.1, **distant))
    ultraviolet = from_rows(PEAK - np.arange(9), "lsstu", 5.0, 1.0, z=0.5)
    assert np.isnan(score(ultraviolet))


def test_the_rest_of_the_batch_changes_nothing():
    own = salt_supernova(bump=0.04)
    other = salt_supernova("other", bands=("lsstg", "sdssr", "ztfi"))
    together = detect(
        LightCurves.concatenate([other, own, other.keep_rows(other.mjd < 0)]), SETTINGS
    )
    assert together["score"][1] == detect(own, SETTINGS)["score"][0]
    assert np.isnan(together["score"][2])


def test_the_flag_follows_the_threshold_and_has_no_vote():
    bumped = salt_supernova(bump=0.1)
    row = detect(bumped, SETTINGS.replace({"min_methods": 1}))
    assert list(row.columns[12:15]) == ["flag_ci", "flag_score", "score"]
    assert row["flag_score"][0] and not row["flag_best"][0]
    higher = SETTINGS.replace({"score.threshold": row["score"][0] + 0.1})
    assert not detect(bumped, higher)["flag_score"][0]
    off = detect(bumped, DetectorSettings(methods=("salt",)))
    assert off[["score", "flag_score"]].isna().all(axis=None)


def test_injections_keep_the_stated_false_positive_rate_and_twice_the_recovery():
    methods = ("salt", "pl", "mpl", "nd", "score")
    config = load_config("ztf-builtin", {"n": 3000, "seed": 5, "detector.methods": methods})
    table = inject_and_detect(config, jobs=1).query("status == 'analysed'")
    smooth, excess = table[~table["has_excess"]], table[table["has_excess"]]
    assert np.isfinite(table["score"]).all()
    assert smooth["flag_score"].mean() < 0.025
    assert excess["flag_score"].mean() > 2 * excess["flag_best"].mean()
    assert mannwhitneyu(excess["score"], smooth["score"]).statistic > 0.75 * len(smooth) * len(
        excess
    )

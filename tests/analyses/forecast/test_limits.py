"""The census's answers in advance, on tables whose answers are known and on a survey in space."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eexsim.analyses.forecast.best import years_to_exclude
from eexsim.analyses.forecast.census_width import PulseSurvey
from eexsim.analyses.forecast.families import MAIN_SEQUENCE, all_families, parse_question, thinned
from eexsim.analyses.forecast.family_answers import LimitRequest
from eexsim.analyses.forecast.job import forecast
from eexsim.analyses.forecast.mock_table import MockTable, population_scores
from eexsim.config import load_config, with_families
from eexsim.core.errors import EexsimError
from eexsim.models.families.generic import coarse_family, generic_family
from eexsim.rise.evidence import EvidenceTable
from eexsim.rise.pooling.merging import Hypothesis
from eexsim.rise.pooling.pool import Question
from eexsim.rise.population import PRIOR_COUNT, default_population, prior_of_mean
from eexsim.rise.sites import Sites

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

A, B = Question("a"), Question("b")


def gaussian_mocks(a, b, years, prior_width=0.0, n=1200, seed=0):
    """1,000 supernovae a year, each a point with unit noise about its hypothesis's mean.

    The smooth population can shift them all along the first axis.
    """
    rng, means = np.random.default_rng(seed), np.array([[0, 0, 0], [0, 0, 9], a, b])
    away = (means[np.arange(n) % 4] + rng.standard_normal((n, 3))) - means[:, None]
    scores = (prior_width * away[..., :1]).astype(np.float32)
    table = MockTable(np.exp(-0.5 * (away**2).sum(axis=-1)), scores)
    return LimitRequest(
        table, np.full(4, 0.25), np.full(n, 1000 / n), {A: 0, B: 0}, np.array(years), 0
    )


def test_an_excess_that_always_shows_is_simply_counted():
    found = gaussian_mocks([12, 0, 0], [0, 12, 0], [0.003, 0.3, 3]).answer(A, 0.2)
    sizes = found["census_supernovae"][1:]
    assert found["share_upper95"][1:].tolist() == pytest.approx(3 / sizes, rel=0.08)
    assert found["share_width95"][1:].tolist() == pytest.approx(3.92 * 0.4 / sizes**0.5, rel=0.12)
    assert found["right_cause"][1:].tolist() == [1, 1]
    assert np.isnan(found["share_upper95"][0])  # too few for a census


def test_a_faint_excess_has_the_gaussian_limit_in_samples_far_larger_than_the_mocks():
    found = gaussian_mocks([0.3, 0, 0], [0, 12, 0], [10, 1000]).answer(A, 0)
    sigma = (found["census_supernovae"] * np.expm1(0.3**2)) ** -0.5
    assert found["share_upper95"].tolist() == pytest.approx(2.1 * sigma, rel=0.15)
    assert (found["share_upper95_err"] < 0.1 * found["share_upper95"]).all()


def test_an_excess_that_the_smooth_rises_can_imitate_is_not_excluded():
    fixed, free = (
        gaussian_mocks([0.2, 0, 0], [0, 12, 0], [10], width).answer(A, 0)["share_upper95"][0]
        for width in (0.0, 1.0)
    )
    assert fixed < 0.15 < 0.7 < free


def test_a_misfit_of_the_rise_floors_the_limit_on_a_faint_excess_but_not_on_a_clear_one():
    faint, clear = (
        gaussian_mocks([size, 0, 0], [0, 12, 0], [100])._replace(mimicked={A: 0.1}).answer(A, 0)
        for size in (0.3, 12)
    )
    assert 0.1 < faint["share_upper95"][0] < 0.15
    assert clear["share_upper95"][0] < 1e-4


def test_no_misfit_weakens_a_limit_from_the_ultraviolet():
    asked = gaussian_mocks([0.3, 0, 0], [0, 12, 0], [100])
    blue = asked._replace(mimicked={A: 0.1}, sees_ultraviolet=np.ones(len(asked.per_year), bool))
    assert blue.answer(A, 0)["share_upper95"][0] == pytest.approx(
        asked.answer(A, 0)["share_upper95"][0]
    )


def test_flashes_that_are_lost_from_the_mocks_still_set_a_limit():
    asked = gaussian_mocks([12, 0, 0], [0, 12, 0], [1])
    kept = np.arange(len(asked.per_year)) % 4 != 2
    table = MockTable(*(part[:, kept] for part in asked.table))
    found = asked._replace(table=table, per_year=asked.per_year[kept]).answer(A, 0)
    assert found["share_upper95"][0] == pytest.approx(3 / 750, rel=0.08)


def test_a_long_tail_weakens_the_limit_as_in_a_census():
    asked = gaussian_mocks([12, 0, 0], [0, 12, 0], [0.02])
    plain, tailed = (
        asked._replace(tailed={A: part, B: 0}).answer(A, 0)["share_upper95"][0] for part in (0, 1)
    )
    assert plain == pytest.approx(3 / 20, rel=0.15)
    assert tailed / (1 + tailed) == pytest.approx(plain, rel=0.1)


def test_a_thinned_family_keeps_its_heights():
    whole = generic_family()
    whole = whole.of("many", whole.seds, whole.points.assign(scale=1 + whole.points["shape"]))
    thin = thinned(whole)
    assert len(thin.seds) <= 24 < len(whole.seds)
    means = [own.points["weight"] @ own.points["height"] for own in (thin, whole)]
    assert means[0] == pytest.approx(means[1], rel=0.02)


def test_a_cause_with_a_twin_is_not_named():
    found = gaussian_mocks([5, 0, 0], [5, 0, 0], [1]).answer(A, 0.2)
    assert found["right_cause"][0] == 0


def test_a_limits_error_is_its_scatter_over_sets_of_mocks():
    runs = pd.concat(
        gaussian_mocks([2, 0, 0], [0, 12, 0], [10], n=200, seed=k).answer(A, 0) for k in range(16)
    )
    assert 0.6 < runs["share_upper95"].std() / runs["share_upper95_err"].mean() < 1.5


def test_the_populations_scores_are_the_derivatives_of_the_evidence():
    rng, usual = np.random.default_rng(0), default_population(0)
    root, size = np.linalg.cholesky(usual.covariance), len(usual.mean)
    origin = usual.mean[:, None] + root @ rng.standard_normal((size, 5))
    gradient = np.zeros((1, size, 5), np.float32)
    curvature = np.repeat(usual.precision[..., None], 5, axis=2)
    own = Hypothesis(Sites(gradient[:, 0], gradient, curvature, origin), np.full(5, -5.0))
    scores, step = population_scores(own, usual), 0.01

    def slope(**changed):
        return (own.log_evidence(replace(usual, **changed)) - own.log_evidence(usual)) / step

    axis = np.linalg.cholesky(prior_of_mean(0).covariance)[:, 2]
    assert scores[:, 2] == pytest.approx(slope(mean=usual.mean + step * axis), abs=0.02)
    root[:, 0] += step * root[:, 1]
    by_root = slope(covariance=root @ root.T) / np.sqrt(PRIOR_COUNT)
    assert scores[:, size + 1] == pytest.approx(by_root, abs=0.02)


def plain_pulse_survey(hidden):
    """A fifth have a pulse of 10 to 20%. Every excess shows at once, unless it is `hidden`."""
    family, usual = coarse_family(), default_population(0)
    size, points = len(usual.mean), family.points
    constant = np.full((1 + len(family), 2), -30, np.float32)
    constant[0, 0] = constant[1 + points.query("height_from == 0.1 and duration == 3").index, 1] = 0
    constant[1 + points.query(hidden).index, 0] = 0
    gradient, origin = np.zeros((len(constant), size, 2), np.float32), np.tile(usual.mean, (2, 1))
    sites = Sites(constant, gradient, np.zeros((size, size, 2)), origin.T.copy())
    table = EvidenceTable(family, sites, constant)
    return PulseSurvey(table, usual, np.array([0.8, 0.2]), np.array([1.0, 0.0]))


def test_the_width_is_binomial_unless_some_excesses_cannot_be_seen():
    seeds = np.random.SeedSequence(0).spawn(4)
    plain, blind = (
        np.mean([plain_pulse_survey(hidden).sampled_width(200, seed)[1] for seed in seeds])
        for hidden in ("duration < 0", "duration < 1")
    )
    assert plain == pytest.approx(2 * np.sqrt(0.16 / 200), rel=0.2)
    assert blind > 3 * plain


def test_the_time_to_a_limit_is_interpolated_and_never_extrapolated():
    limits = pd.DataFrame({"years": [1, 4, 16], "share_upper95": [0.4, 0.2, 0.1]})
    assert years_to_exclude(limits, 0.2 * 2**0.5) == pytest.approx(2)
    assert np.isnan([years_to_exclude(limits, share) for share in (0.5, 0.05, 0)]).all()


def write_flash(folder, bands):
    folder.mkdir()
    time = np.arange(0, 12.0, 0.5)
    light = dict.fromkeys(bands, -17.5 + 0.5 * (time - 1.5) ** 2)
    pd.DataFrame({"time": time, **light}).head(10).to_csv(folder / "flash.csv", index=False)
    (folder / "models.csv").write_text("model,extra_only\nflash,true\n")
    return folder


def test_families_are_asked_for_by_name(tmp_path):
    config = with_families(load_config("ztf-builtin"), write_flash(tmp_path / "mine", ["sdssg"]))
    assert parse_question("companion:2e12", config.population) == MAIN_SEQUENCE
    assert parse_question("mine", config.population) == Question("mine")
    with pytest.raises(EexsimError, match="choose from companion, companion:5e11"):
        parse_question("companion:wide", config.population)
    taken = with_families(config, write_flash(tmp_path / "clump_builtin", ["sdssg"]))
    with pytest.raises(EexsimError, match="called clump_builtin too"):
        all_families(taken.population)


def test_ultrasat_limits_companions_and_names_what_it_cannot_judge(tmp_path):
    changes = {"n": 400, "population.z_max": 0.08, "detector.methods": []}
    changes |= {"survey.plan.duration": 365, "survey.plan.sequence": ["ultrasat*2"]}
    settings = {"shells": 1, "fitted_share": 0.3, "years": 100, "durations": [], "r_x": 0}
    settings["rate"] = 1e-4
    family = write_flash(tmp_path / "optical", ["sdssg", "sdssr"])
    arguments = {"settings": settings, "jobs": 1, "family": family}
    changes |= {"survey.plan.fields": [[220, 66], [42, -66], [190, 30], [10, -30]]}
    result = forecast("ultrasat-high", tmp_path / "out", "ztf-builtin", changes, **arguments)
    limits = pd.read_csv(tmp_path / "out/limits.csv").groupby("family", sort=False)
    names = [own.name for own in all_families(load_config("ztf-builtin").population)]
    assert list(limits.groups) == names
    assert result.table["companion_upper95"][0] < 0.01
    said = " ".join(result.warnings)
    assert "for lack of a spectrum in the ultraviolet: optical" in said
    assert "a census needs an optical peak" in said
    assert np.isnan(result.table["census_width"][0]) and "cannot measure R_x" in result.answer()
    assert "rest on only" in said and "are then floors" in said
    assert (tmp_path / "out/figures/limits.png").exists()

"""`eexsim magee` and `eexsim recovery`, on simulated light curves."""

import json

import numpy as np
import pandas as pd
import pytest

from eexsim.analyses.campaigns.job import run
from eexsim.analyses.diversity.magee import injections as young
from eexsim.analyses.diversity.magee.job import magee
from eexsim.analyses.diversity.magee.settings import MageeSettings
from eexsim.analyses.diversity.magee.young_sample import AGE_CHANCES, fit_ages, select_young
from eexsim.campaign.engine import make_simulator
from eexsim.config import load_config
from eexsim.core.errors import EexsimError
from eexsim.detect.pipeline import Pipeline
from eexsim.photometry.lightcurves import LightCurves
from eexsim.photometry.writer import write_lightcurves
from eexsim.simulate.simulator import Simulator

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")

SELECTION = {"fields": (763, 764, 796, 797), "t0_min": 58320.0, "t0_max": 58380.0}


@pytest.fixture(scope="module")
def config():
    return load_config("ztf-builtin", {"n": 1200, "block_size": 1200})


@pytest.fixture(scope="module")
def survey(config):
    return young.restrict_survey(config.survey, MageeSettings(**SELECTION))


@pytest.fixture(scope="module")
def normal(config, survey):
    return Simulator(survey, young.normal_population(config).population, block_size=600)


def test_the_restricted_log_keeps_its_depths_and_covers_only_the_fields(config, survey):
    assert 4 * 45 < survey.area < 4 * 56
    whole = make_simulator(config).survey
    ours, theirs = (s.epochs(272.0, 48.5, 58330, 58340) for s in (survey, whole))
    assert len(ours.mjd) > 10
    assert np.isin(ours.depth, theirs.depth).all()


def test_fields_come_as_numbers_or_from_a_plan():
    assert MageeSettings(fields="763, 764").fields == (763, 764)
    assert set(SELECTION["fields"]) < set(MageeSettings(fields="ztf-high-cadence").fields)


def test_a_known_rate_is_recovered_from_light_curves(config, normal, tmp_path):
    options = SELECTION | {"reference_share": 0.5, "completeness": "none"}
    result = magee(normal.block(7, 0).lightcurves, tmp_path, config=config, **options)
    explosions = 600 / 0.5  # every one is listed, where the analysis is told that half are
    assert result.volumetric.rate == pytest.approx(explosions / normal.volume_time, rel=0.2)
    # The first counts each supernova's time dilation, the second the volume's: 4.5% at these z.
    assert result.volumetric.rate == pytest.approx(result.volumetric.pooled, rel=0.02)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["volumetric_rate"]["n"] == summary["status"]["analysed"] > 100
    assert sum(summary["status"].values()) == len(pd.read_csv(tmp_path / "sample.csv")) == 600
    assert {"outside_span", "not_early"} <= set(summary["status"])
    assert result.ages.counts["observed"].sum() == pytest.approx(result.sample["age"].count())
    assert (tmp_path / "figures/counts.png").exists()


def test_the_command_gives_the_same_for_any_jobs_and_from_a_settings_file(cli, normal, tmp_path):
    curves = normal.block(7, 0).lightcurves.take(range(80))
    write_lightcurves(curves, tmp_path / "curves")
    curves.meta.drop(columns="problem").to_csv(tmp_path / "curves/catalog.csv", index=False)
    (tmp_path / "s.toml").write_text("fields = [763, 764, 796, 797]\nt0_min = 58320\nsnr = 9\n")
    shared = "magee", tmp_path / "curves", "--config", "ztf-builtin", "--n", 400, "--json"
    shared += "--set", "block_size=200", "--t0-max", 58380, "--snr", 5
    ways = [
        ("--jobs", 1, "--fields", "763,764,796,797", "--t0-min", 58320, "--out", tmp_path / "a"),
        ("--jobs", 2, "--settings", tmp_path / "s.toml", "--out", tmp_path / "b"),
    ]
    one, two = (cli(*shared, *way) for way in ways)
    assert (one.code, two.code) == (0, 0), one.err
    assert one.out == two.out
    summary = json.loads(one.out)
    assert summary == json.loads((tmp_path / "a/summary.json").read_text())
    assert summary["volumetric_rate"]["n"] > 10 and summary["settings"]["snr"] == 5


def test_the_ages_of_nickel_models_are_recovered(config, survey):
    changes = {"excess_fraction": 0, "smooth_weights": {"nickel": 1}, "host_ebv_mean": 0}
    curves, truth = Simulator(survey, config.population.replace(changes), block_size=200).block(
        0, 0
    )
    pipeline = Pipeline(config.detector)
    table = fit_ages(*select_young(curves, pipeline, MageeSettings()), pipeline).dropna(
        subset="age"
    )
    error = (table["age"] - (table["t_first"] - truth["t_exp"]) / (1 + truth["z"])).dropna()
    assert len(error) > 50 and error.abs().median() < 0.3
    assert table[AGE_CHANCES].sum(axis=1).to_numpy() == pytest.approx(1)


def test_injections_are_stacked_before_they_lose_their_faint_points():
    meta = pd.DataFrame({"name": ["a"], "z": 0.05, "mwebv": 0.5})
    real = LightCurves.from_rows(meta, 0, [59000.3, 59001.3], "ztfg", [3.0, 9.0], 1.0)
    mjd, bands = 59000.3 + np.array([0, 0.01, 0.02, 0.03, 1, 2]), ["ztfg"] * 5 + ["ztfi"]
    exposures = LightCurves.from_rows(meta, 0, mjd, bands, [2, 2, 2, 2, 2, 50], 1.0)
    kept = young.DataStyle.of(real).apply(exposures)
    assert (list(kept.flux), list(kept.fluxerr)) == ([2], [0.5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fields": "5000"}, "not a field"),
        ({"fields": "north"}, "expected field numbers"),
        ({"fields": "1"}, "never points"),
        ({"t0_min": 58290}, "can stand for maxima from MJD 58309"),
        ({"bands": ["sdssg"]}, "has only"),
        ({"fields": "500,501"}, "outside_fields"),
    ],
)
def test_impossible_selections_are_refused(config, normal, options, message):
    with pytest.raises(EexsimError, match=message):
        magee(normal.block(7, 0).lightcurves.take(range(20)), config=config, **options)


def test_the_command_reads_real_files(cli, real_data, tmp_path):
    folder = real_data("yao2019")
    arguments = folder / "photometry.csv", "--catalog", folder / "catalog.csv", "--out", tmp_path
    outcome = cli(
        "magee", *arguments, "--config", "ztf-builtin", "--fields", "723,765,797", "--n", 5
    )
    assert outcome.code == 2 and "of 5 injections pass the cuts: raise --n" in outcome.err


def test_recovery_from_a_campaign(cli, config, tmp_path):
    changes = {"n": 600, "detector.methods": [], "population.z_max": 0.15}
    campaign = run(config.replace(changes), tmp_path / "run", jobs=1)
    outcome = cli(
        "recovery", tmp_path / "run", "--out", tmp_path / "out", "--min-latitude", 0, "-v"
    )
    assert outcome.code == 0 and "nightly means" in outcome.out
    classes = json.loads((tmp_path / "out/summary.json").read_text())["classes"]
    assert classes["all"]["recovered"] == (campaign.table()["n_5sigma"] >= 2).mean()
    assert {"no_excess", "shoulder", "bump"} < set(classes)
    assert len(list((tmp_path / "out/figures").glob("*.png"))) == 4
    refused = cli("recovery", tmp_path / "run", "--out", tmp_path / "run", "--overwrite")
    assert refused.code == 2 and "another command's results" in refused.err

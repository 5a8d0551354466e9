import json
from dataclasses import replace

import celerite2
import numpy as np
import pandas as pd
import pytest
from diversity_samples import best_observed, salt_config

from eexsim.analyses.diversity.fitted import fit_sample
from eexsim.analyses.diversity.templates.floors import FloorSettings, calibrate_floors, fit_band
from eexsim.analyses.diversity.templates.matern import log_likelihoods, predict_residuals
from eexsim.config import load_config
from eexsim.photometry.writer import write_lightcurves

FLOORS = {"ztfg": 0.01, "ztfr": 0.02, "ztfi": 0.04}


def celerite(time, variance, sigma):
    kernel = celerite2.terms.Matern32Term(sigma=sigma, rho=5.0, eps=1e-5)
    return celerite2.GaussianProcess(kernel, t=time, diag=variance)


@pytest.fixture(scope="module")
def lightcurves():
    clean = best_observed(salt_config(noise__calibration=0), 400, 90).lightcurves
    floor = np.array([FLOORS[band] for band in clean.bands])[clean.band]
    return replace(clean, flux=clean.flux * np.random.default_rng(0).normal(1, floor))


def test_likelihood_matches_celerite2():
    rng = np.random.default_rng(0)
    time = np.sort(rng.uniform(0, 50, (2, 40)).round(1))  # with repeated times
    model, variance = rng.uniform(1, 5, (2, 2, 40))
    residual = rng.normal(0, 2, (2, 40))
    expected = sum(
        celerite(t, v / f**2, 0.3).log_likelihood(r / f) - np.log(f).sum()
        for t, v, f, r in zip(time, variance, model, residual, strict=True)
    )
    flat = (array.ravel() for array in (time, residual, variance, 0.3 * model))
    ours = log_likelihoods(*predict_residuals(*flat, np.arange(80) % 40 == 0, 5.0)).sum()
    assert ours == pytest.approx(expected, abs=1e-5)


def test_white_and_correlated_terms_are_told_apart():
    rng, time = np.random.default_rng(1), np.linspace(-10, 40, 50)
    model = 100 * np.exp(-((time / 25) ** 2))
    process = celerite(time, (0.5 / model) ** 2 + 0.015**2, 0.04)
    residual = model * process.dot_tril(rng.standard_normal((50, 100))).T
    points = pd.DataFrame({"owner": np.repeat(np.arange(100), 50), "residual": residual.ravel()})
    best, _ = fit_band(
        points.assign(phase=np.tile(time, 100), model=np.tile(model, 100), fluxerr=0.5), 5.0
    )
    for name, true in (("white", 0.015), ("correlated", 0.04)):
        assert abs(best.values[name] - true) < 3 * best.errors[name] < 0.15 * true


def test_command_recovers_floors_that_load_as_the_pipelines(lightcurves, cli, tmp_path):
    some = lightcurves.take(np.arange(60))
    write_lightcurves(some, tmp_path / "in")
    some.meta[["name", "z", "mwebv"]].to_csv(tmp_path / "catalog.csv", index=False)
    arguments = tmp_path / "in", "--catalog", tmp_path / "catalog.csv", "--out", tmp_path / "out"
    outcome = cli("template", "floors", *arguments, "--set", "detector.coverage.snr=4")
    assert outcome.code == 0
    detector = load_config(tmp_path / "out" / "config.toml").detector
    assert detector.error_floors == pytest.approx(FLOORS, rel=0.15)
    assert detector.coverage.snr == 4
    pasted = next(line for line in outcome.out.splitlines() if line.startswith("error_floors"))
    (tmp_path / "own.toml").write_text(f"[detector]\n{pasted}\n")
    assert load_config(tmp_path / "own.toml").detector.error_floors == detector.error_floors
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert len(summary["checksums"]["inputs"]) == 61
    assert "is not empty" in cli("template", "floors", *arguments).err


def test_outliers_are_clipped_and_counted(lightcurves):
    sample = fit_sample(lightcurves)
    wild = np.random.default_rng(2).random(len(lightcurves.flux)) < 0.005
    sample = replace(sample, lightcurves=replace(lightcurves, flux=lightcurves.flux * (1 + wild)))
    g = calibrate_floors(sample).table.iloc[0]
    assert g["white"] == pytest.approx(FLOORS["ztfg"], rel=0.15)
    assert g["white_unclipped"] > 3 * g["white"] and 0 < g["n_clipped"] < 0.01 * g["n_points"]
    assert calibrate_floors(sample, FloorSettings(clip=0)).table["white"][0] == g["white_unclipped"]

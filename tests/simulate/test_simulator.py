import numpy as np
import pandas as pd
import pytest
from injecting import SALT_ONLY, assert_same_points, model_flux, simulator

from eexsim.models.load import load_grid
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.simulator import coverage_warnings


def test_a_larger_campaign_starts_with_the_same_supernovae():
    few, many = (list(simulator(None, 40).blocks(7, n)) for n in (50, 130))
    assert [len(block.truth) for block in many] == [40, 40, 40, 10]
    truths = [pd.concat([b.truth for b in blocks], ignore_index=True) for blocks in (few, many)]
    pd.testing.assert_frame_equal(truths[0], truths[1][:50], check_exact=True)
    batches = [LightCurves.concatenate([b.lightcurves for b in blocks]) for blocks in (few, many)]
    assert_same_points(batches[0], batches[1].take(np.arange(50)))


def test_no_two_blocks_or_seeds_share_their_noise():
    sim, pulls = simulator({"noise.calibration": 0}, 100), []
    for seed, index in [(0, 0), (0, 1), (1, 0), (1, 1)]:
        block = sim.block(seed, index)
        batch = block.lightcurves
        pulls.append(((batch.flux - model_flux(sim, block)) / batch.fluxerr)[:4000])
    assert np.abs(np.corrcoef(pulls) - np.eye(4)).max() < 0.06


def test_light_curves_carry_nothing_of_the_truth():
    batch, truth = simulator(None, 30).block(0, 2)
    assert list(batch.meta) == ["name", "z", "ra", "dec", "mwebv", "problem"]
    assert list(truth["name"]) == list(batch.meta["name"]) == [f"sim{i:08}" for i in range(60, 90)]
    assert batch.mjd.dtype == np.float64


@pytest.mark.parametrize(("before", "after"), [(30, 65), (100, 20)])
def test_epochs_fill_the_window_in_order(before, after):
    changes = {"population.days_before": before, "population.days_after": after}
    batch, truth = simulator(changes, 300).block(0, 0)
    own = truth.iloc[batch.owner]
    phase = (batch.mjd - own["t_exp"]) / (1 + own["z"])
    assert -before <= phase.min() < 0.2 - before and after - 0.2 < phase.max() <= after
    assert (np.diff(batch.mjd)[np.diff(batch.owner) == 0] >= 0).all()


def test_without_a_tail_light_curves_end_with_their_models():
    changes = {"population.tail": False, "population.smooth_weights": {"nickel": 1}}
    sim = simulator(changes, 300)
    block = sim.block(0, 0)
    own = block.truth.iloc[block.lightcurves.owner]
    phase = ((block.lightcurves.mjd - own["t_exp"]) / (1 + own["z"])).to_numpy()
    last = load_grid("builtin").table.set_index("model")["last_epoch"][own["model"]].to_numpy()
    assert -0.2 < (phase - last).max() <= 1e-9
    assert (model_flux(sim, block)[phase > 5] > 0).all()


def test_bands_beyond_a_model_are_counted_and_stop_nothing():
    near = simulator(SALT_ONLY, 100).block(0, 0).truth
    assert not near["n_uncovered"].any() and not coverage_warnings(near)
    sim = simulator(SALT_ONLY | {"population.z_min": 1.3, "population.z_max": 1.4}, 100)
    batch, truth = sim.block(0, 0)
    first, last = (truth["t_exp"] + days * (1 + truth["z"]) for days in (-30, 65))
    logged = sim.survey.epochs(truth["ra"], truth["dec"], first, np.minimum(last, truth["t_end"]))
    in_g = np.count_nonzero(logged.band == sim.survey.bands.index("ztfg"))
    assert truth["n_uncovered"].sum() == in_g > 0
    np.testing.assert_array_equal(batch.n_points + truth["n_uncovered"], np.diff(logged.offsets))
    assert np.isfinite(batch.flux).all()
    assert coverage_warnings(truth)[0].startswith(f"{in_g:,} epochs")


def test_bands_beyond_what_turtls_tabulates_are_announced(real_data):
    real_data("turtls")
    changes = {"population.grid": "turtls", "population.excess_fraction": 1}
    changes |= {"population.excess_weights": {"companion": 1}, "population.z_max": 0.35}
    batch, truth = simulator(changes | {"population.z_min": 0.3}, 50).block(0, 0)
    assert truth["n_extrapolated"].sum() == np.sum(batch.band == batch.bands.index("ztfg")) > 0
    assert "n_extrapolated" in coverage_warnings(truth)[0]


def test_matched_pairs_differ_only_by_the_excess():
    changes = {"population.excess_weights.parametric": 1, "noise.calibration": 0}
    sims = [simulator(changes | {"population.remove_excess": off}, 400) for off in (False, True)]
    blocks = [sim.block(3, 0) for sim in sims]
    (batch, truth), (plain, plain_truth) = blocks
    same = ["name", "model", "z", "t_exp", "true_host_ebv", "true_x1"]
    pd.testing.assert_frame_equal(truth[same], plain_truth[same])
    assert list(plain_truth["excess_removed"]) == list(truth["has_excess"])
    assert not plain_truth["has_excess"].any()
    assert not plain_truth["excess_share"][truth["has_excess"]].any()

    model, plain_model = (model_flux(sim, block) for sim, block in zip(sims, blocks, strict=True))
    pulls = (batch.flux - model) / batch.fluxerr
    np.testing.assert_allclose((plain.flux - plain_model) / plain.fluxerr, pulls, atol=1e-9)
    own = truth.iloc[batch.owner]
    early = own["has_excess"] & (batch.mjd - own["t_exp"]).between(0.5, 2)
    assert np.mean((model > plain_model)[early]) > 0.9
    np.testing.assert_array_equal(batch.flux[~own["has_excess"]], plain.flux[~own["has_excess"]])

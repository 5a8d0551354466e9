import json

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from injecting import assert_same_table, config
from pyarrow import parquet

from eexsim.analyses.campaigns import export
from eexsim.analyses.campaigns.job import run
from eexsim.analyses.search.job import detect
from eexsim.campaign.runner import inject_and_detect
from eexsim.campaign.store import open_campaign
from eexsim.core.folders import read_summary
from eexsim.core.outputs import to_json
from eexsim.core.text_tables import read_csv
from eexsim.photometry import bands
from eexsim.simulate.simulator import Simulator

SMALL = ("ztf-builtin", "--n", 100, "--seed", 5, "--set", "block_size=16")

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")


def cells(column):
    return column.astype(object).where(column.notna(), None).tolist()


def test_run_writes_its_store_record_and_report(cli, tmp_path, serial):
    outcome = cli("run", *SMALL, "--out", tmp_path)
    assert outcome.code == 0 and "builtin injected" in outcome.out
    assert "warning: The built-in grids" in outcome.err
    assert_same_table(open_campaign(tmp_path).table(), serial)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["config"] == config().model_dump(mode="json") and summary["checksums"]
    assert "built-in" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_simulate_then_detect_equals_run(cli, tmp_path, serial):
    assert cli("simulate", *SMALL, "--out", tmp_path).code == 0
    catalog, truth = (read_csv(tmp_path / name) for name in ("catalog.csv", "truth.csv"))
    assert list(catalog) == ["name", "z", "ra", "dec", "mwebv"]
    found = detect(tmp_path / "lightcurves", catalog=tmp_path / "catalog.csv", config="ztf-builtin")
    assert (serial["status"] == "analysed").sum() > 10 and (serial["n_points"] == 0).any()
    for name in serial:
        assert cells((truth if name in truth else found.table)[name]) == cells(serial[name]), name
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["n_points"] == serial["n_points"].sum() and summary["seed"] == 5


def test_simulate_overwrites_only_when_asked_and_leaves_no_stale_files(cli, tmp_path):
    assert cli("simulate", "ztf-builtin", "--n", 5, "--out", tmp_path).code == 0
    again = ("simulate", "ztf-builtin", "--n", 1, "--out", tmp_path)
    assert "not empty" in cli(*again).err
    assert cli(*again, "--overwrite").code == 0
    assert len(list(tmp_path.glob("lightcurves/*"))) == len(read_csv(tmp_path / "truth.csv")) == 1


def test_export_keeps_every_value_in_each_format(cli, tmp_path, serial, monkeypatch, no_figures):
    folder = run(config(), tmp_path / "run").folder
    monkeypatch.setattr(export, "_ROWS", 60)
    for suffix in ("csv", "parquet", "ecsv"):
        assert cli("export", folder, "--out", tmp_path / f"t.{suffix}").code == 0
    assert_same_table(pd.read_parquet(tmp_path / "t.parquet"), serial)
    assert json.loads(parquet.read_schema(tmp_path / "t.parquet").metadata[b"eexsim"])["seed"] == 5
    plain, enhanced = read_csv(tmp_path / "t.csv"), Table.read(tmp_path / "t.ecsv")
    assert list(plain) == enhanced.colnames == list(serial) and enhanced.meta["eexsim"]["seed"] == 5
    for name in serial:
        assert cells(plain[name]) == enhanced[name].tolist() == cells(serial[name]), name

    again = ("export", folder, "--out", tmp_path / "t.csv", "--columns", "name, t_exp")
    assert "exists" in cli(*again).err
    assert cli(*again, "--overwrite").code == 0
    assert list(read_csv(tmp_path / "t.csv")) == ["name", "t_exp"]
    assert "must end in .csv" in cli("export", folder, "--out", tmp_path / "t.xlsx").err


@pytest.mark.parametrize("stored", [True, False])
def test_reanalysis_equals_a_run_with_those_settings(
    cli, tmp_path, monkeypatch, no_figures, stored
):
    source = run(config(n=40, store_lightcurves=stored), tmp_path / "a")
    expected = inject_and_detect(config({"detector.min_pull": 1.0}, n=40))
    assert not np.array_equal(cells(expected["flag_salt"]), cells(source.table()["flag_salt"]))
    if stored:
        monkeypatch.setattr(Simulator, "__init__", None)  # so nothing can be simulated
    command = ("reanalyse", source.folder, "--out", tmp_path / "b", "--set")
    assert "only detector.*" in cli(*command, "population.z_max=0.1").err
    assert cli(*command, "detector.min_pull=1.0").code == 0
    campaign = open_campaign(tmp_path / "b")
    assert_same_table(campaign.table(), expected)
    assert campaign.config.detector.min_pull == 1
    itself = cli("reanalyse", source.folder, "--out", source.folder, "--overwrite")
    assert "the campaign itself" in itself.err


def test_a_log_and_a_band_of_ones_own(cli, tmp_path, monkeypatch, no_figures):
    monkeypatch.setattr(bands, "_registered", {})
    nights = pd.DataFrame({"mjd": 60000.2 + np.arange(150), "ra": 359.5, "dec": 40, "depth": 21.5})
    log = pd.concat([nights.assign(band="mine"), nights.assign(band="ztfr")])
    log.to_csv(tmp_path / "ztf.csv", index=False)
    (tmp_path / "mine.dat").write_text("4000 0\n4100 1\n5400 1\n5500 0\n")
    (tmp_path / "c.toml").write_text(
        'population.grid = "builtin"\ndetector.grid = "builtin"\nblock_size = 16\n'
        'survey = { log = "ztf.csv", camera = "3x3" }\nnoise.source_term = 0\n'
        '[bands.mine]\nfile = "mine.dat"\nlongitude = -116.9\n'
    )
    outcome = cli("run", tmp_path / "c.toml", "--n", 16, "--out", tmp_path / "run")
    assert outcome.code == 0, outcome.err
    campaign = open_campaign(tmp_path / "run")
    assert (campaign.table()["search_band"] == "mine").any()
    np.testing.assert_allclose(campaign.lightcurves(range(16)).fluxerr, 10**0.96 / 5, rtol=1e-5)


@pytest.mark.parametrize("changes", [{}, {"population.smooth_weights": {"salt": 1}}])
def test_blocks_of_one_supernova(tmp_path, changes):
    campaign = run(config(changes, n=5, block_size=1), tmp_path, jobs=1)
    table = campaign.table()
    assert list(table["name"]) == [f"sim{i:08}" for i in range(5)] and table["z"].is_unique
    assert list(campaign.lightcurves(range(5)).n_points) == list(table["n_points"])


def test_simulate_keeps_a_users_catalogue(cli, tmp_path):
    (tmp_path / "catalog.csv").write_text("name,z\nmine,0.1\n")
    outcome = cli("simulate", "ztf-builtin", "--n", 3, "--out", tmp_path, "--overwrite")
    assert outcome.code == 2 and "holds catalog.csv" in outcome.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["name,z\nmine,0.1\n"]


def test_a_campaign_answers_like_any_result(tmp_path):
    campaign = run(config(n=40), tmp_path / "a")
    assert json.loads(to_json(campaign.summary())) == read_summary(tmp_path / "a")
    assert campaign.figure().axes
    campaign.write(tmp_path / "b")
    assert_same_table(open_campaign(tmp_path / "b").table(), campaign.table())
    run(config(n=16, seed=1), tmp_path / "b", shard="1/2", overwrite=True)
    assert {p.name for p in (tmp_path / "b").glob("[a-z]*")} == {"campaign.h5", "summary.json"}

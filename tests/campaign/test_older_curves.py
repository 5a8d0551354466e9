"""Campaigns made before some bands got their real curves keep the curves they were made with."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eexsim import api
from eexsim.analyses.campaigns.job import fill_folder
from eexsim.campaign.engine import Engine, Task
from eexsim.campaign.plan import Shard
from eexsim.campaign.provenance import campaign_record
from eexsim.campaign.runner import campaign_table
from eexsim.detect.prepare import prepare
from eexsim.detect.settings import DetectorSettings
from eexsim.photometry.lightcurves import LightCurves
from eexsim.simulate.simulator import Simulator
from eexsim.surveys.load import load_survey

pytestmark = [
    pytest.mark.usefixtures("no_figures"),
    pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning"),
]


def configs(tmp_path, band, repeats=0):
    """For 10 and for 20 supernovae, in a log with `band`."""
    bands, log = (band, "atlaso", "bessellb"), tmp_path / "log.csv"
    rows = [(59000 + k / 2, 150, 20, bands[k % 3], 25) for k in range(300)]
    rows += rows[:repeats]
    pd.DataFrame(rows, columns=["mjd", "ra", "dec", "band", "depth"]).to_csv(log, index=False)
    changes = {"block_size": 10, "survey.log": str(log), "survey.camera": "circle:7"}
    return [api.load_config("ztf-builtin", changes | {"n": n}) for n in (10, 20)]


def older_campaign(config, folder, edition):
    engine = Engine(config, edition)
    record = campaign_record(engine, Shard())
    if edition == 1:  # the first release recorded none
        del record["curve_edition"]
    return fill_folder(engine, record, folder, 1, None, False, False)


@pytest.mark.parametrize(("edition", "band"), [(1, "ps1g"), (2, "uvotw1")])
def test_an_older_campaign_regenerates_reanalyses_and_extends(tmp_path, edition, band):
    repeats = 100 * (edition == 1)  # which the first release counted twice
    small, large = configs(tmp_path, band, repeats)
    assert len(load_survey(small.survey, edition).logs[0]) == 300 + repeats
    engine = pickle.loads(pickle.dumps(Engine(large, edition)))  # as a worker gets it
    flux, expected = engine.inject(Task(0, 10)).lightcurves.flux, campaign_table(engine, 1)
    first = older_campaign(small, tmp_path / "old", edition)

    np.testing.assert_array_equal(api.open_campaign(first.path).lightcurves(range(10)).flux, flux)
    again = api.reanalyse(tmp_path / "old", tmp_path / "again", jobs=1)
    np.testing.assert_array_equal(again.table()["x0"], expected["x0"][:10])
    extended = api.run(large, tmp_path / "old", 1)
    np.testing.assert_array_equal(extended.table()["x0"], expected["x0"])
    np.testing.assert_array_equal(extended.lightcurves(range(10)).flux, flux)

    fresh = api.run(small, tmp_path / "new", 1).lightcurves(range(10)).flux
    assert not np.array_equal(fresh, flux)


def test_a_job_is_the_same_in_the_middle_of_an_older_campaigns_work(tmp_path, monkeypatch):
    small, large = configs(tmp_path, "ps1g")
    alone, meanwhile = api.inject_and_detect(small, 1), []
    older_campaign(small, tmp_path / "old", 1)
    block = Simulator.block

    def interrupted(simulator, seed, index):
        if simulator.edition == 1:  # another thread could start a job at this moment
            meanwhile.append(api.inject_and_detect(small, 1))
        return block(simulator, seed, index)

    monkeypatch.setattr(Simulator, "block", interrupted)
    older = api.run(large, tmp_path / "old", 1)
    older.lightcurves([0])
    assert meanwhile and not older.table()["x0"][:10].equals(alone["x0"])
    for table in (*meanwhile, api.inject_and_detect(small, 1)):
        pd.testing.assert_frame_equal(table, alone, check_exact=True)


def test_older_light_curves_are_corrected_for_dust_at_one_wavelength():
    meta = pd.DataFrame({"name": ["a"], "z": 0.01, "mwebv": 0.1})
    curve = LightCurves.from_rows(meta, 0, [59000.0], "uvotw2", 10.0, 1.0)
    passed = prepare(replace(curve, edition=2), DetectorSettings()).transmission
    assert -2.5 * np.log10(passed) == pytest.approx(0.914, abs=0.001)

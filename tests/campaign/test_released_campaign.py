"""A campaign that the first release stored without light curves.

It is `eexsim run ztf-builtin --n 24 --seed 5 --set block_size=16`.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from injecting import config

from eexsim import api
from eexsim.core import outputs
from eexsim.core.errors import EexsimError, EexsimWarning

STORED = Path(__file__).parent / "format_1_seeded.h5"

pytestmark = [
    pytest.mark.usefixtures("no_figures"),
    pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning"),
]


def assert_as_stored(table):
    """To the precision that another processor or another version of a library leaves."""
    stored = api.open_campaign(STORED).table()
    assert (stored["status"] == "analysed").any()
    pd.testing.assert_frame_equal(
        table[list(stored)], stored, rtol=1e-4, atol=1e-6, check_categorical=False
    )


def test_its_light_curves_are_made_again():
    campaign = api.open_campaign(STORED)
    assert not campaign.config.store_lightcurves
    curves = campaign.lightcurves(range(24))
    np.testing.assert_array_equal(curves.n_points, campaign.table()["n_points"])


def test_it_is_reanalysed_to_the_same_table(tmp_path):
    assert_as_stored(api.reanalyse(STORED, tmp_path).table())


def test_it_is_extended(tmp_path, computed):
    shutil.copy(STORED, tmp_path / "campaign.h5")
    with pytest.warns(EexsimWarning, match="keeps the population.salt.abs_mag = -19.4"):
        table = api.run(config(n=40), tmp_path).table()
    assert len(table) == 40 and computed == [1, 2]
    assert_as_stored(table[:24])


def test_it_is_not_extended_with_a_brightness_of_ones_own(tmp_path):
    shutil.copy(STORED, tmp_path / "campaign.h5")
    with pytest.raises(EexsimError, match=r"abs_mag was -19\.4, now -19\.3"):
        api.run(config({"population.salt.abs_mag": -19.3}, n=40), tmp_path)


def test_it_judges_a_sample_searched_with_settings_that_it_does_not_record():
    sample = api.detect(api.open_campaign(STORED).lightcurves(range(24)), config=config())
    assert api.rate(STORED, sample, effort=0.01).n_analysed
    uncorrected = config({"detector.grid_fit.k_corrections": False})
    sample = api.detect(api.open_campaign(STORED).lightcurves(range(24)), config=uncorrected)
    with pytest.raises(EexsimError, match="k_corrections is False, not True"):
        api.rate(STORED, sample)


def test_a_version_not_known_to_give_the_same_rows_does_not_extend_it(tmp_path, monkeypatch):
    shutil.copy(STORED, tmp_path / "campaign.h5")
    monkeypatch.setattr(outputs, "__version__", "9.0.0")
    with pytest.raises(api.EexsimError, match=r"version was '0\.1\.0', now '9\.0\.0'"):
        api.run(config(n=40), tmp_path)

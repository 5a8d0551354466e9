import io
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from injecting import assert_same_points, assert_same_table, config, simulator

from eexsim.analyses.campaigns.job import run
from eexsim.campaign import columns
from eexsim.campaign.store import open_campaign
from eexsim.core.errors import EexsimError, EexsimWarning
from eexsim.photometry.lightcurves import LightCurves

FORMAT_1 = Path(__file__).parent / "format_1.h5"

pytestmark = [
    pytest.mark.usefixtures("no_figures"),
    pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning"),
]


def test_any_columns_survive_whatever_each_block_holds():
    pieces = [
        {
            "name": ["sim1", "sim2"],
            "flag": pd.array([True, None], dtype="boolean"),
            "count": [1, 2],
            "nights": pd.array([None, 3], dtype="Int64"),
            "why": pd.Categorical(["zu früh", None]),
            "cut": pd.Categorical(["b", "a"], ["b", "a"], ordered=True),
            "band": pd.Categorical(["r", "g"], ["r", "g"]),
        },
        {
            "name": ["sim3"],
            "flag": pd.array([False], dtype="boolean"),
            "count": [np.nan],
            "nights": pd.array([4], dtype="Int64"),
            "why": pd.Categorical(["=late"]),
            "cut": pd.Categorical(["a"], ["b", "a"], ordered=True),
            "band": pd.Categorical(["r"], ["g", "r"]),
            "new": [True],
        },
    ]
    tables = [pd.DataFrame(piece) for piece in pieces]
    types = columns.common_types(tables)
    with h5py.File(io.BytesIO(), "w") as file:
        columns.create_columns(file, types, 3)
        for start, table in zip((0, 2), tables, strict=True):
            columns.write_rows(file, start, columns.concatenate([table], types))
        read = columns.read_rows(file, file["table"], slice(None))
    assert_same_table(read, columns.concatenate(tables))
    assert read.astype(object).where(read.notna(), None).to_numpy().tolist() == [
        ["sim1", True, 1, None, "zu früh", "b", "r", None],
        ["sim2", None, 2, 3, None, "a", "g", None],
        ["sim3", False, None, 4, "=late", "a", "r", True],
    ]


@pytest.mark.parametrize("stored", [True, False])
def test_light_curves_come_back_in_the_order_asked_for(tmp_path, stored):
    campaign = run(config(n=40, store_lightcurves=stored), tmp_path)
    everything = LightCurves.concatenate([b.lightcurves for b in simulator(None, 16).blocks(5, 40)])
    for rows in ([39, 2, 17, 2, 33], 7, [], np.arange(40) % 3 == 0):
        assert_same_points(campaign.lightcurves(rows), everything.take(rows))
    with pytest.raises(EexsimError, match="has 40 rows"):
        campaign.lightcurves([40])


def test_light_curves_are_not_made_again_from_other_data(tmp_path, monkeypatch):
    run(config(n=5), tmp_path)
    monkeypatch.setattr(simulator().survey, "checksum", "other")
    with pytest.raises(EexsimError, match=r"changed \(survey\)"):
        open_campaign(tmp_path).lightcurves([0])


def test_the_record_names_the_grids_and_their_caveat(tmp_path):
    with pytest.warns(EexsimWarning, match="built-in grids"):
        campaign = run(config(n=5), tmp_path)
    assert campaign.config == config(n=5)
    assert campaign.warnings[0] == "Model grids: builtin injected, builtin in the detectors."
    record = campaign.provenance
    assert record["seed"] == 5 and record["versions"]["numpy"] == np.__version__
    assert {"survey", "grid", "salt", "bands"} == set(record["checksums"]["simulation"])
    assert "analysed" in campaign._repr_html_()
    with pytest.raises(EexsimError, match="no column flag_x"):
        campaign.table(["flag_x"])


def test_a_stored_campaign_of_format_1_opens_whole():
    campaign = open_campaign(FORMAT_1)
    table, batch = campaign.table(), campaign.lightcurves(range(12))
    assert len(campaign) == campaign.config.n == 12
    assert campaign.config.population.grid == "builtin" and "built-in" in campaign.warnings[1]
    assert table["name"][11] == batch.meta["name"][11] == "sim00000011"
    assert table["flag_best"].dtype == "boolean"
    assert list(table["flag_best"].notna()) == list(table["status"] == "analysed")
    np.testing.assert_array_equal(batch.n_points, table["n_points"])
    assert np.isfinite(batch.flux).all() and batch.bands == ("ztfg", "ztfi", "ztfr")
    assert campaign.counts()["analysed"].sum() > 0


def test_newer_damaged_and_foreign_files_are_refused(tmp_path):
    path = Path(shutil.copy(FORMAT_1, tmp_path / "campaign.h5"))
    with h5py.File(path, "a") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(EexsimError, match="has format 2"):
        open_campaign(tmp_path)
    for content in (FORMAT_1.read_bytes()[:20_000], b"", b"name,z\n"):
        path.write_bytes(content)
        with pytest.raises(EexsimError, match="damaged or is not an eexsim campaign"):
            open_campaign(tmp_path)
    h5py.File(path, "w").close()
    with pytest.raises(EexsimError, match="not an eexsim campaign"):
        open_campaign(tmp_path)

from dataclasses import replace

import numpy as np
import pytest
import reproduce_dr2
from dr2_mock import write_dr2
from made_up import PEAK, salt_supernova

from eexsim.core.text_tables import read_csv
from eexsim.photometry.lightcurves import LightCurves

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")


def test_a_mock_release_goes_through_both_settings(tmp_path, monkeypatch, capsys):
    batch = LightCurves.concatenate(
        [
            salt_supernova("ZTF18abxxssh", bump=0.1),
            salt_supernova("ZTF19aaaaaaa", days=np.arange(-32, 40, 4), seed=1),
        ]
    )
    catalog = {"catalog_t0": PEAK, "catalog_x0": 5e-3, "catalog_x1": 0.0, "catalog_c": 0.0}
    meta = batch.meta.assign(**catalog, lccoverage_flag=[1.0, 0.0])
    monkeypatch.setenv("ZTFCOSMODIR", str(write_dr2(tmp_path / "dr2", replace(batch, meta=meta))))
    quick = ["--set", "detector.posterior.steps=200", "--set", 'detector.methods=["salt", "pl"]']
    reproduce_dr2.main([str(tmp_path / "out"), "--config", "ztf-builtin", *quick])

    default, paper = (read_csv(tmp_path / f"out/{n}/detections.csv") for n in ("default", "paper"))
    assert default["status"].tolist() == ["analysed", "analysed"]
    assert paper["status"].tolist() == ["analysed", "no_coverage"]
    assert paper["t0"][0] == PEAK != default["t0"][0]
    assert paper["flag_best"][0] and default["flag_best"][0]
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert lines.count(["ZTF18abxxssh", "salt", "pl", "mpl", "nd", "dd", "salt", "pl"]) == 2

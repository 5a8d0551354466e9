import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import salt_supernova
from scipy.stats import ks_2samp

from eexsim.analyses.search.job import detect
from eexsim.config import load_config
from eexsim.core.text_tables import read_csv
from eexsim.photometry.lightcurves import LightCurves

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")
BUILTIN = ("--config", "ztf-builtin")
FIXED_COLUMNS = (
    "name z status n_points t0 t_fd flag_salt flag_pl flag_mpl flag_nd flag_best flag_dd flag_ci"
)


@pytest.fixture
def one_file(tmp_path):
    path = tmp_path / "sn.csv"
    salt_supernova(bump=0.1).to_frame().drop(columns="name").to_csv(path, index=False)
    return path


def test_one_file_and_a_redshift_give_a_verdict(cli, one_file, tmp_path):
    result = cli("detect", one_file, "--z", 0.03, "--out", tmp_path / "out", "-v", *BUILTIN)
    assert result.code == 0
    for text in (result.out, (tmp_path / "out/report.html").read_text(encoding="utf-8")):
        assert "flags are not evidence of an excess" in text
    assert "flagged" in result.out and "Milky Way dust" in result.err
    table = read_csv(tmp_path / "out/detections.csv")
    assert list(table.columns[:13]) == FIXED_COLUMNS.split()
    assert table["flag_best"].tolist() == [True]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["config"]["detector"]["grid"] == "builtin"
    assert list(summary["checksums"]["inputs"]) == [str(one_file)]
    assert (tmp_path / "out/figures/lightcurve_sn.pdf").is_file()


def test_results_are_not_overwritten_unasked(cli, one_file, tmp_path):
    result = cli("detect", one_file, "--z", 0.03, "--out", tmp_path, *BUILTIN)
    assert result.code == 2 and "--overwrite" in result.err
    assert not (tmp_path / "detections.csv").exists()


def test_a_campaign_is_not_overwritten_even_when_asked(cli, one_file, tmp_path):
    for name in ("campaign.h5", "summary.json"):
        (tmp_path / name).write_text("{}")
    result = cli("detect", one_file, "--z", 0.03, "--out", tmp_path, "--overwrite", *BUILTIN)
    assert result.code == 2 and "another command's results" in result.err
    assert (tmp_path / "summary.json").read_text() == "{}"


def test_missing_models_name_the_cure(cli, one_file, tmp_path, monkeypatch):
    monkeypatch.setenv("EEXSIM_DATA_DIR", str(tmp_path / "nothing"))
    result = cli("detect", one_file, "--z", 0.03, "--out", tmp_path / "out")
    assert result.code == 2 and "eexsim data fetch turtls" in result.err


def test_a_broken_file_among_good_ones_is_a_row_and_a_warning(cli, one_file, tmp_path):
    (tmp_path / "broken.csv").write_text("no photometry here\n")
    result = cli(
        "detect",
        one_file,
        tmp_path / "broken.csv",
        "--z",
        0.03,
        "--out",
        tmp_path / "out",
        *BUILTIN,
    )
    status = read_csv(tmp_path / "out/detections.csv").set_index("name")["status"]
    assert status.to_dict() == {"sn": "analysed", "broken": "unreadable"}
    assert "broken" in result.err


def test_names_stay_text(tmp_path):
    names = ["<script>alert(1)</script>", "=1+1", "../$x^$"]
    batch = LightCurves.concatenate([salt_supernova(name, days=[-5, 0, 5]) for name in names])
    detect(batch, tmp_path / "out", config="ztf-builtin")
    assert "<script>alert" not in (tmp_path / "out/report.html").read_text()
    assert "\n'=1+1," in (tmp_path / "out/detections.csv").read_text()
    assert read_csv(tmp_path / "out/detections.csv")["name"].tolist() == names
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_short_chains_give_a_warning_and_corner_plots(tmp_path):
    changes = {
        "detector.methods": ["pl"],
        "detector.posterior": {"estimator": "emcee", "steps": 60},
    }
    result = detect(salt_supernova(), tmp_path, config=load_config("ztf-builtin", changes))
    assert any("autocorrelation" in text for text in result.warnings)
    assert (tmp_path / "figures/corner_pl_sn.png").is_file()


def test_the_sample_tables_count_what_was_put_in(tmp_path):
    x1 = np.linspace(-0.5, 1.5, 16)
    parts = [salt_supernova(f"sn{i}", 0.1 * (i >= 12), seed=i, x1=x1[i] / 4) for i in range(16)]
    batch = LightCurves.concatenate([*parts, salt_supernova("late", days=np.arange(5, 40))])
    meta = batch.meta.assign(subtype=["norm", "91T"] * 8 + ["norm"], host_logmass=[*x1, 0])
    config = load_config("ztf-builtin", {"detector.min_methods": 4})
    tables = detect(replace(batch, meta=meta), tmp_path, config=config, max_figures=1).tables
    assert tables["selection"]["remaining"].tolist() == [17, 17, 17, 17, 16, 16, 16]
    assert tables["best_candidates"]["name"].tolist() == ["sn12", "sn13", "sn14", "sn15"]
    assert tables["subtype_limits"].set_index("subtype")["lower"].to_dict() == pytest.approx(
        {"all": 0.25, "91T": 0.25, "norm": 0.25}
    )
    assert tables["windows"].set_index("method").loc["salt", "4d"] == 4
    tests = tables["property_tests"].set_index(["method", "property"])["p_value"]
    assert tests["best", "host_logmass"] == pytest.approx(ks_2samp(x1[12:], x1[:12]).pvalue)
    pd.testing.assert_frame_equal(read_csv(tmp_path / "tables/selection.csv"), tables["selection"])


def test_yao2019_flags_the_papers_two_candidates_with_the_papers_methods(real_data):
    real_data("turtls")
    folder = real_data("yao2019")
    result = detect(folder / "photometry.csv", catalog=folder / "catalog.csv")
    methods = result.tables["best_candidates"].set_index("name")["methods"]
    assert methods["ZTF18abxxssh"] == "salt pl mpl nd"
    assert methods["ZTF18abfhryc"] == "pl mpl"
    assert len(result) == 127


@pytest.mark.parametrize("night_start", [0, 0.25, 0.5, 0.75])
def test_2018oh_has_a_larger_excess_than_2018agk(real_data, night_start):
    reading = {"band": "kepler", "zp": "arbitrary", "baseline": "remove"}
    changes = {
        "input": reading,
        "detector.coverage.enabled": False,
        "detector.night_start": night_start,
    }
    config = load_config("ztf-builtin", changes)
    oh, agk = (
        detect(real_data(f"kepler-tess/{name}.csv"), z=z, config=config).table["excess_peak_share"][
            0
        ]
        for name, z in (("2018oh", 0.011), ("2018agk", 0.026))
    )
    assert oh > agk > 0


@pytest.mark.parametrize(("needed", "warned"), [(1, False), (2, True)])
def test_a_vote_that_cannot_be_won_gives_a_warning(needed, warned):
    changes = {"detector.methods": ["salt"], "detector.min_methods": needed}
    result = detect(salt_supernova(), config=load_config("ztf-builtin", changes))
    assert any("flag_best is never set" in text for text in result.warnings) == warned
    assert result.summary()["quotable"] != warned


def test_a_band_beyond_the_template_is_named_as_the_reason_for_no_fit(cli, tmp_path):
    curve = salt_supernova(bands=("kepler",), z=0.0132).to_frame()
    curve[["mjd", "flux", "fluxerr"]].to_csv(tmp_path / "sn.csv", index=False)
    options = ("--band", "tess", "--z", 0.0132, "--max-figures", 0, *BUILTIN)
    result = cli("detect", tmp_path / "sn.csv", *options, "--out", tmp_path / "out")
    row = read_csv(tmp_path / "out/detections.csv").iloc[0]
    assert row["status"] == "no_fit"
    for text in (result.out, result.err, row["problem"]):
        assert "tess reach beyond" in text and "eexsim fit" in text and "four nights" not in text


def test_too_few_nights_are_not_blamed_on_the_bands():
    found = detect(salt_supernova(days=[0]), config="ztf-builtin")
    assert found.table["problem"].tolist() == [""] and "four nights" in str(found)


@pytest.mark.parametrize(
    ("options", "opening"),
    [
        ({"bump": 0.1}, "sn is a candidate for an early excess: 4 of the 4 methods"),
        ({}, "sn is not a candidate for an early excess: none of the 4 methods"),
        ({"days": np.arange(-33, 45, 4)}, "sn cannot be judged: "),
        ({"days": np.arange(5, 40)}, "sn was not searched for an early excess. It has too few"),
    ],
)
def test_one_supernova_is_answered_in_a_sentence(options, opening):
    found = detect(salt_supernova(**options), config="ztf-builtin")
    assert found.answer().startswith(opening) and "`eexsim fit`" in found.answer()
    assert str(found).startswith(opening[:30]) and "flag_" not in str(found)


def test_a_sample_is_answered_with_counts_that_are_no_rate():
    parts = [salt_supernova("a", 0.1), salt_supernova("b"), salt_supernova("c", days=[0])]
    answer = detect(LightCurves.concatenate(parts), config="ztf-builtin").answer()
    assert answer.startswith("Of 3 supernovae read, 2 could be analysed, and 1 is a candidate")
    assert "not a rate" in answer and "`eexsim census`" in answer
    unfitted = LightCurves.concatenate([parts[2], salt_supernova("d", days=[0])])
    assert "nothing is known" in detect(unfitted, config="ztf-builtin").answer()


@pytest.mark.parametrize(("dusty", "routine"), [([0], False), ([5], True), ([5, 6], False)])
def test_a_trouble_is_routine_if_it_is_rare_and_spares_the_candidates(dusty, routine):
    batch = LightCurves.concatenate([salt_supernova(f"sn{i}", 0.1 * (i == 0)) for i in range(11)])
    batch.meta.loc[dusty, "mwebv"] = np.nan
    cautions = detect(batch, config="ztf-builtin").cautions()
    assert ("Milky Way" in str(cautions.routine)) == routine
    assert ("Milky Way" in str(cautions.to_check)) != routine


def test_figures_for_papers_are_saved_for_candidates_and_on_request(cli, tmp_path):
    parts = [salt_supernova(f"sn{i}", 0.1 * (i < 2)) for i in range(13)]
    LightCurves.concatenate(parts).to_frame().to_csv(tmp_path / "all.csv", index=False)
    arguments = ("detect", tmp_path / "all.csv", "--z", 0.03, "--out", tmp_path / "out", *BUILTIN)
    wrong = cli(*arguments, "--figure", "sn77")
    assert wrong.code == 2 and "'sn77'" in wrong.err
    assert cli(*arguments, "--figure", "sn7").code == 0
    saved = {path.name for path in (tmp_path / "out/figures").glob("lightcurve_*")}
    assert saved == {f"lightcurve_sn{i}.{kind}" for i in (0, 1, 7) for kind in ("png", "pdf")}

"""Files as people and their tools write them, each beside a clean table of the same numbers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eexsim.cli.routing import parse_assignments
from eexsim.config import load_config
from eexsim.core.errors import EexsimError
from eexsim.photometry.readers import read_lightcurves
from eexsim.surveys.readers import read_log
from eexsim.surveys.settings import SurveySettings

FOLDER = Path(__file__).parent / "cases"
CASES = pd.read_csv(FOLDER / "cases.tsv", sep="\t", index_col="case")
# These were written with customary offsets, which differ from our curves' by up to 0.023 mag.
IN_VEGA = ("mag-vega-header", "skyportal-vega-export")

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")


def photometry(arguments):
    paths = arguments.partition(" --")[0].split()
    words = arguments.split()[len(paths) :]
    pairs = list(zip(words[::2], words[1::2], strict=True))
    given = {key[2:].replace("-", "_"): value for key, value in pairs if key != "--set"}
    catalog, z = given.pop("catalog", None), given.pop("z", None)
    changes = {f"input.{key}": value for key, value in given.items()}
    changes |= parse_assignments(value for key, value in pairs if key == "--set")
    options = load_config("ztf", changes).input
    batch = read_lightcurves(paths, catalog, z and float(z), options)
    rows = batch.to_frame().assign(name=batch.owner)
    return rows.sort_values(["name", "band", "mjd", "flux"], ignore_index=True), batch.meta


@pytest.mark.parametrize("case", CASES.index[~CASES.arguments.str.startswith("logs")])
def test_photometry_equals_its_clean_twin(case, monkeypatch):
    monkeypatch.chdir(FOLDER / case.removesuffix(" again"))
    (rows, meta), (clean, clean_meta) = map(photometry, CASES.loc[case])
    exact = ["name", "band", "is_limit"]
    pd.testing.assert_frame_equal(rows[exact], clean[exact])
    np.testing.assert_allclose(rows.mjd, clean.mjd, rtol=0, atol=1e-6)
    values, tolerance = ["flux", "fluxerr"], 0.022 if case in IN_VEGA else 1e-3
    np.testing.assert_allclose(rows[values], clean[values], rtol=tolerance, atol=1e-3)
    facts = ["z", "ra", "dec", "mwebv"]
    known = clean_meta[facts].notna()
    np.testing.assert_allclose(meta[facts][known], clean_meta[facts], rtol=0, atol=1e-5)


@pytest.mark.parametrize("case", CASES.index[CASES.arguments.str.startswith("logs")])
def test_logs_equal_their_clean_twins(case, monkeypatch):
    monkeypatch.chdir(FOLDER / case)
    log, clean = (
        read_log(text.split()[2], SurveySettings(camera="circle:7" if "circle" in text else None))
        for text in CASES.loc[case]
    )
    assert np.array(log.bands)[log.band].tolist() == np.array(clean.bands)[clean.band].tolist()
    for name, tolerance in {"mjd": 1e-6, "ra": 1e-3, "dec": 1e-3, "depth": 1e-3}.items():
        np.testing.assert_allclose(getattr(log, name), getattr(clean, name), atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("excel-serial-date/sn.csv", "spreadsheet's dates.*--time-system.*excel"),
        ("snana-letters-are-codes/mock1.dat", "g, h, i, j are codes.*input.band_map"),
        ("system-named-csp/mock1.csv", "system 'csp'.*input.mag_system"),
    ],
)
def test_a_true_ambiguity_is_refused_with_its_cure(path, cause):
    with pytest.raises(EexsimError, match=cause):
        read_lightcurves(FOLDER / path)


def test_a_row_without_a_zero_point_is_dropped():
    batch = read_lightcurves(FOLDER / "zp-zero-row/sn.csv")
    assert batch.meta.dropped[0] == "no zero point: 1" and batch.flux.max() < 4000


def test_swift_has_its_own_bands_and_vega_offsets():
    batch, twin = (
        read_lightcurves(FOLDER / "swift-ubv-as-bessell" / x) for x in ("mock1.csv", "twin.csv")
    )
    assert batch.bands == ("uvotb", "uvotu", "uvotv")
    np.testing.assert_allclose(batch.flux, twin.flux, rtol=1e-3)


def test_the_atlas_transient_server_gives_microjansky():
    path = FOLDER / "atlas-transient-server/mock1.txt"
    batch, table = read_lightcurves(path), pd.read_csv(path)
    assert batch.bands == ("atlasc", "atlaso") and set(batch.chip) == {3002}
    assert batch.flux.tolist() == table.uJy.tolist() and set(batch.fluxerr) == {10}


def test_a_row_that_failed_in_fpbot_is_dropped():
    batch = read_lightcurves(FOLDER / "fpbot-failed-row/mock1.csv")
    assert batch.meta.dropped[0] == "flagged (pass): 1" and 60002 not in batch.mjd


def test_skyportals_null_flux_is_a_limit():
    batch = read_lightcurves(FOLDER / "skyportal-flux-limit/mock1.csv")
    assert batch.is_limit.tolist() == [True, False]
    assert batch.fluxerr == pytest.approx([4.58 / 5, 4.2])


def test_a_noise_equivalent_area_may_be_in_square_arcseconds(tmp_path):
    path = FOLDER / "simlib-nea-arcsecsq/mock.simlib"
    in_pixels = path.read_text().replace("NEA_ARCSECSQ", "NEA_PIXEL").replace(" 1.6 ", " 40 ")
    (tmp_path / "log").write_text(in_pixels)
    assert read_log(path).depth == pytest.approx(read_log(tmp_path / "log").depth)


def test_a_redshift_beyond_the_detectors_is_named_as_the_cause(cli, tmp_path):
    options = "--z", 5, "--config", "ztf-builtin", "--out", tmp_path / "out"
    outcome = cli("detect", FOLDER / "z-5/sn.csv", *options)
    assert "up to 3" in outcome.err


def test_a_run_shows_its_reading_and_escapes_formulas_in_headers(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(FOLDER / "formula-header")
    options = "--catalog", "cat.csv", "--config", "ztf-builtin", "--out", tmp_path / "out"
    outcome = cli("detect", "SN2020abc.csv", *options, "--verbose")
    assert "Read SN2020abc.csv as a plain table" in outcome.err and "not used: =4+4" in outcome.err
    assert ",'=4+4" in (tmp_path / "out/detections.csv").read_text().splitlines()[0]


def test_inspect_tells_what_became_of_each_column(cli, tmp_path):
    path, plot = FOLDER / "mujy-beside-zp" / "sn.csv", tmp_path / "look.png"
    outcome = cli("inspect", path, "--plot", plot)
    assert outcome.code == 0 and "flux, muJy" in outcome.out and "not used: zp" in outcome.out
    assert plot.read_bytes().startswith(b"\x89PNG") and "Read " not in outcome.err
    assert "--overwrite" in cli("inspect", path, "--plot", plot).err
    summary = json.loads(cli("inspect", path, "--json").out)
    assert summary["reading"][0]["unused"] == ["zp"]
    assert sum(band["n_points"] for band in summary["bands"]) == 87

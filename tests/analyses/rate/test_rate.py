"""`eexsim demo`, the campaign's report and `eexsim rate`, on one small real campaign."""

import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest
from diversity_samples import best_observed, salt_config

from eexsim.analyses.campaigns.job import run
from eexsim.analyses.demo import job as demo_workflow
from eexsim.analyses.rate.inputs import check_same_detectors, read_detections
from eexsim.analyses.rate.job import rate
from eexsim.analyses.search.job import detect
from eexsim.campaign.runner import inject_and_detect
from eexsim.campaign.store import open_campaign
from eexsim.config import load_config
from eexsim.core.errors import EexsimError, EexsimWarning
from eexsim.core.folders import read_summary
from eexsim.core.text_tables import read_csv, write_csv
from eexsim.infer.settings import RateSettings
from eexsim.photometry import bands

pytestmark = pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")


@pytest.fixture(scope="module", autouse=True)
def short_chains():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("eexsim.infer.posterior._WORK", 1e5)
        yield


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """As a new user has it: without any data set."""
    with pytest.MonkeyPatch.context() as patch, pytest.warns(EexsimWarning, match="built-in"):
        patch.setenv("EEXSIM_DATA_DIR", str(tmp_path_factory.mktemp("no_data")))
        return demo_workflow.demo(tmp_path_factory.mktemp("demo"), n=800, jobs=1)


@pytest.fixture
def mock(demo, tmp_path):
    return shutil.copytree(demo.folder / "mock", tmp_path / "mock")


def rate_json(cli, *arguments):
    outcome = cli("rate", *arguments, "--json", "--verbose")
    assert outcome.code == 0, outcome.err
    result = json.loads(outcome.out)
    assert all(f": {text}" in outcome.err for text in result["warnings"])
    return result


def test_the_demo_recovers_its_fraction_from_supernovae_that_the_campaign_lacks(demo):
    for result in demo.recovered.values():
        assert result.r_x["lo95"] < demo.true_r_x < result.r_x["hi95"]
    assert demo.recovered["score"].posterior.width68 < 0.4
    mock, campaign = read_csv(demo.folder / "mock/detections.csv"), open_campaign(demo.folder)
    assert "has_excess" not in mock and not mock["z"].isin(campaign.table(["z"])["z"]).any()
    for text in ("builtin injected", "illustration only", "13/645", "1792", "2% of peak"):
        assert text in str(demo)


def test_a_second_demo_overwrites_nothing(demo, cli, tmp_path, monkeypatch):
    outcome = cli("demo", "--out", demo.folder)
    assert outcome.code == 2 and "--overwrite" in outcome.err
    monkeypatch.chdir(tmp_path)
    demo_workflow.demo_folder(None, False).mkdir()
    assert demo_workflow.demo_folder(None, False).name == "eexsim-demo-2"


def test_the_summary_agrees_with_the_table(demo):
    summary = json.loads((demo.folder / "summary.json").read_text())
    table = open_campaign(demo.folder).table()
    analysed = table[table["status"] == "analysed"]
    rates = analysed.groupby("has_excess")["flag_best"].mean()
    assert (summary["n"], summary["n_analysed"]) == (800, len(analysed))
    assert [summary["false_positive_rate"], summary["efficiency"]] == pytest.approx(list(rates))
    assert {"config", "seed", "versions", "checksums", "by_redshift"} <= set(summary)
    page = (demo.folder / "report.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") >= 7 and 'src="http' not in page


@pytest.mark.parametrize(("n", "excess_fraction"), [(1, 0.5), (6, 0.0), (6, 1.0)])
def test_a_tiny_or_one_sided_campaign_has_a_report_but_no_rate(cli, tmp_path, n, excess_fraction):
    changes = {"n": n, "block_size": 12, "population.excess_fraction": excess_fraction}
    run(load_config("ztf-builtin", changes), tmp_path)
    assert json.loads((tmp_path / "summary.json").read_text())["expected_posteriors"] == []
    outcome = cli("rate", tmp_path, "--counts", "13/645")
    assert outcome.code == 2 and "population.excess_fraction" in outcome.err


def test_counts_give_the_fixed_keys_and_both_warnings_every_time(demo, cli):
    result = rate_json(cli, demo.folder, "--counts", "13/645")
    levels = [result["r_x"][key] for key in ("lo95", "lo68", "median", "hi68", "hi95")]
    assert levels == sorted(levels) and result["r_x"] == demo.illustration.r_x
    assert result["efficiency"] > result["false_positive_rate"]
    assert "own detectors" in str(result["warnings"]) and "built-in" in str(result["warnings"])
    text = cli("rate", demo.folder, "--counts", "13/645", "--prior", "beta:50,50").out
    assert all(word in text for word in ("definition", "grids", "smooth families", "beta:50,50"))


def test_the_answer_is_the_wide_interval_and_comes_under_each_labelling(demo, mock):
    result = rate(demo.folder, mock, statistic="score", effort=0.1)
    low, high = result.r_x_wide.values()
    assert low <= result.r_x["lo95"] < demo.true_r_x < result.r_x["hi95"] <= high
    assert f"{math.ceil(100 * high)}% (95%, allowing" in result.answer()
    assert "2% of peak" in result.answer() and str(result).startswith(result.answer()[:40])
    labellings = result.variants[result.variants["kind"].str.contains("labelling")]
    assert labellings["label"].tolist() == ["physical", "Müller-Bravo et al.", "Magee et al."]


def test_a_result_that_must_not_be_quoted_opens_with_the_reason_and_no_number(demo, cli):
    opening = cli("rate", demo.folder, "--counts", "600/645").out.split("\n\n")[0]
    assert opening.startswith("Do not quote this result.\n- no R_x fits")
    assert opening.endswith("for diagnosis only.") and "95%" not in opening


def test_detections_outside_the_campaign_are_counted_and_a_report_is_written(demo, cli, mock):
    table = read_csv(mock / "detections.csv")
    table.loc[table.index[table["status"] == "analysed"][:7], "z"] = 0.2
    write_csv(table, mock / "detections.csv")
    arguments = (demo.folder, "--detections", mock / "detections.csv", "--out", mock / "rate")
    result = rate_json(cli, *arguments, "--statistic", "score", "--z-max", "0.1")
    assert result["left_out"]["outside the redshift range"] == 7
    assert "only 0 to 0.06 is used" in str(result["warnings"])
    assert "summary.json" not in str(result["warnings"])
    draws = pd.read_csv(mock / "rate/posterior.csv")["r_x"]
    assert draws.median() == pytest.approx(result["r_x"]["median"], abs=1e-5)
    assert (mock / "rate/report.html").exists() and cli("rate", *arguments).code == 2


@pytest.mark.parametrize(
    ("names", "warning"),
    [
        (["ztfg"], None),
        (["ztfg", "atlaso"], "bands that the campaign lacks: it also has atlaso,"),
        (["lsstg"], "another survey: it has lsstg, and the campaign's survey, ztf, has ztfg"),
    ],
)
def test_the_survey_is_named_and_other_bands_are_warned_of(demo, mock, names, warning):
    table = read_csv(mock / "detections.csv").head(10)
    table["search_band"] = np.resize(names, len(table))
    result = rate(demo.folder, table, effort=0.1)
    assert result.facts()["survey"] == result.summary()["survey"] == "ztf"
    found = [text for text in result.warnings if "campaign's survey" in text]
    assert [warning in text for text in found] == [True] * bool(warning)


def test_other_detector_settings_are_refused_and_unknown_ones_warned_of(demo, cli, mock):
    summary = json.loads((mock / "summary.json").read_text())
    summary["config"]["detector"]["salt"]["window"] = 3.0
    (mock / "summary.json").write_text(json.dumps(summary))
    outcome = cli("rate", demo.folder, "--detections", mock)
    assert outcome.code == 2 and "detector.salt.window is 3.0, not 4.0" in outcome.err
    (mock / "summary.json").unlink()
    assert "no summary.json" in cli("rate", demo.folder, "--detections", mock).err


def test_ones_own_detector_on_the_output_of_simulate(cli, tmp_path):
    assert (
        cli(
            "simulate",
            "ztf-builtin",
            "--n",
            120,
            "--set",
            "block_size=120",
            "--out",
            tmp_path / "sim",
        ).code
        == 0
    )
    truth = read_csv(tmp_path / "sim/truth.csv")[:100]
    write_csv(truth[["name"]].assign(flag_mine=truth["has_excess"]), tmp_path / "mine.csv")
    write_csv(pd.DataFrame({"z": 0.03, "flag_mine": np.arange(200) < 60}), tmp_path / "real.csv")
    arguments = (tmp_path / "sim", "--detections", tmp_path / "real.csv", "--statistic", "mine")
    assert "--flags" in cli("rate", *arguments).err
    result = rate_json(cli, *arguments, "--flags", tmp_path / "mine.csv")
    assert (result["efficiency"], result["false_positive_rate"]) == pytest.approx((1, 0))
    assert result["r_x"]["lo68"] < 0.3 < result["r_x"]["hi68"] < 0.4
    assert "20 injections are not in" in str(result["warnings"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "either --detections"),
        (("--counts", "700/645"), "K at most N"),
        (("--counts", "0.02"), "as in 13/645"),
        (("--counts", "1/9", "--statistic", "score"), "not just counts"),
        (("--counts", "1/9", "--subtype", "91T"), "not just counts"),
        (("--counts", "1/9", "--match", "always"), "matching needs"),
        (("--counts", "1/9", "--z-min", "0.2"), "spans redshifts 0 to 0.06"),
        (("--counts", "1/9", "--mix", "stirred"), "'marginalise' or 'fixed'"),
        (("--detections", "nowhere"), "nowhere does not exist"),
    ],
)
def test_mistakes_are_explained(demo, cli, arguments, message):
    outcome = cli("rate", demo.folder, *arguments)
    assert outcome.code == 2 and message in outcome.err and outcome.out == ""


@pytest.mark.parametrize(
    ("spoil", "statistic", "message"),
    [
        (lambda t: t.assign(flag_nd=pd.NA), "nd", "sample has no statistic 'nd'"),
        (
            lambda t: t.assign(flag_best=t["flag_best"].mask(t.index % 2 == 0)),
            "best",
            "is empty for",
        ),
        (lambda t: t.assign(flag_best="False"), "best", "not text"),
        (lambda t: pd.concat([t, t]), "best", "more than once"),
    ],
)
def test_a_spoilt_table_gives_an_error_and_no_number(demo, mock, spoil, statistic, message):
    with pytest.raises(EexsimError, match=message):
        rate(demo.folder, spoil(read_csv(mock / "detections.csv")), statistic=statistic)


def test_the_case_of_a_status_does_not_matter(demo, mock):
    table = read_csv(mock / "detections.csv")
    with pytest.warns(EexsimWarning):
        result = rate(demo.folder, table.assign(status=table["status"].str.title()))
    assert result.n_analysed == (table["status"] == "analysed").sum()
    assert result.summary()["constants"]["infer.response"]["REPLICATES"] == 400


@pytest.mark.parametrize(("shift", "east", "differs"), [(0, 0, 0), (100, 0, 1), (0, 90, 1)])
def test_bands_are_compared_by_content(demo, tmp_path, monkeypatch, shift, east, differs):
    monkeypatch.setattr(bands, "_registered", {})
    campaign, g = open_campaign(demo.folder), bands.get_band("ztfg")
    np.savetxt(tmp_path / "g.txt", np.column_stack([g.wave + shift, g.response]))
    own = {"file": str(tmp_path / "g.txt"), "longitude": g.longitude + east}
    config = campaign.config.replace({"bands": {"ztfg": own, "never_used": own}})
    sample = detect(best_observed(salt_config(), 40, 2).lightcurves, config=config)
    named = check_same_detectors(campaign.provenance, read_detections(sample))
    assert ["(bands.ztfg)" in text for text in named] == [True] * differs


QUICK = {"statistic": "score", "effort": 0.05, "match": "never"}


@pytest.fixture(scope="module")
def expected(demo):
    return rate(demo.folder, demo.folder / "mock", settings=QUICK)


@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: table.to_csv(path, sep=";", decimal=",", index=False),
        lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16", index=False),
        lambda table, path: table.to_parquet(path),
        lambda table, path: path.write_text(table.to_csv(index=False).replace("True", "TRUE")),
        lambda table, path: table.rename(columns={"status": "Status", "z": "Z"}).to_csv(path),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_rate(demo, mock, expected, save):
    save(read_csv(mock / "detections.csv"), mock / "mine")
    result = rate(demo.folder, mock / "mine", settings=QUICK)
    assert (result.r_x, result.n_flagged) == (expected.r_x, expected.n_flagged)


def test_a_lone_column_of_flags_is_a_sample(tmp_path):
    (tmp_path / "mine.csv").write_text("flag_mine\nTrue\nFalse\nFalse\n")
    assert list(read_detections(tmp_path / "mine.csv").table["flag_mine"]) == [True, False, False]


@pytest.mark.parametrize("with_manifest", [True, False])
def test_a_table_that_lacks_rows_is_refused_as_a_folder(demo, mock, with_manifest):
    if not with_manifest:
        (mock / ".manifest.json").unlink()
    lines = (mock / "detections.csv").read_text().splitlines(keepends=True)
    (mock / "detections.csv").write_text("".join(lines[:201]))
    with pytest.raises(EexsimError, match=f"has 200 of the {len(lines) - 1:,} rows"):
        rate(demo.folder, mock, settings=QUICK)
    thinned = rate(demo.folder, mock / "detections.csv", settings=QUICK)
    assert "has 200 of the" in str(thinned.warnings)


def test_a_table_cut_in_its_last_line_is_refused(demo, mock):
    (mock / "detections.csv").write_bytes((mock / "detections.csv").read_bytes()[:-20])
    with pytest.raises(EexsimError, match="cut short"):
        rate(demo.folder, mock / "detections.csv")


def test_settings_come_as_an_object_a_file_or_keywords(demo, expected, tmp_path):
    (tmp_path / "s.toml").write_text('statistic = "salt"\neffort = 0.05\nmatch = "never"')
    ways = (
        {"settings": RateSettings(**QUICK)},
        {"settings": tmp_path / "s.toml", "statistic": "score"},
    )
    for way in (QUICK, *ways):
        assert rate(demo.folder, demo.folder / "mock", **way).r_x == expected.r_x
    (tmp_path / "s.toml").write_text('statistics = "score"')
    with pytest.raises(EexsimError, match=r"s\.toml: unknown key statistics"):
        rate(demo.folder, demo.folder / "mock", settings=tmp_path / "s.toml")


def test_a_campaign_in_memory_gives_the_same_rate(demo, expected):
    campaign = open_campaign(demo.folder)
    for table in (campaign.table(), inject_and_detect(campaign.config, jobs=1)):
        result = rate(table, demo.folder / "mock", settings=QUICK)
        assert (result.r_x, result.warnings) == (expected.r_x, expected.warnings)
    assert "has 700 rows" in str(rate(table[:700], counts="1/9", effort=0.05).warnings)
    with pytest.raises(EexsimError, match="does not say how"):
        rate(campaign.table(["z", "status"]), counts="1/9")


def test_the_demos_command_and_its_result(demo, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(demo_workflow, "demo", lambda *arguments: demo)
    outcome = cli("demo")
    assert outcome.code == 0 and f"Next: eexsim rate {demo.folder}" in outcome.out
    assert read_summary(demo.write(tmp_path))["true_r_x"] == demo.true_r_x

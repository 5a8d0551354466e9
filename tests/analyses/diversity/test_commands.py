import json

import pandas as pd
import pytest
from diversity_samples import best_observed, salt_config
from salt3plus_surfaces import coarse_salt3

from eexsim import api
from eexsim.analyses.campaigns.job import run
from eexsim.analyses.diversity.subtypes.job import EfficiencySettings, efficiency
from eexsim.campaign.runner import inject_and_detect
from eexsim.core.text_tables import write_csv
from eexsim.core.toml import to_toml
from eexsim.infer.excess_fraction import infer_rate
from eexsim.models.salt import load_salt
from eexsim.photometry.writer import write_lightcurves


def test_classes_feed_the_host_comparison(cli, tmp_path):
    classes = {f"00{i}": "snia-91bg" if i < 4 else "snia-norm" for i in range(10)}
    rows = [(name, user, vote) for name, vote in classes.items() for user in "abc"]
    pd.DataFrame(rows, columns=["name", "user", "classification"]).to_csv(
        tmp_path / "votes.csv", index=False
    )
    assert cli("subtypes", "classify", tmp_path / "votes.csv", "--out", tmp_path / "a").code == 0
    table = pd.read_csv(tmp_path / "a" / "classifications.csv", dtype=str)
    assert table["name"].tolist() == list(classes)
    table.assign(host_logmass=12 - table.index / 3).to_csv(tmp_path / "hosts.csv", index=False)
    hosts = "subtypes", "hosts", tmp_path / "hosts.csv", "--out"
    assert cli(*hosts, tmp_path / "b").code == 0
    (test,) = json.loads((tmp_path / "b" / "summary.json").read_text())["tests"]
    assert test["p_value"] == pytest.approx(2 / 210)  # two of the ways to choose 4 of 10
    assert "another command's" in cli(*hosts, tmp_path / "a", "--overwrite").err


def test_compare_gives_the_rates_of_separate_campaigns(cli, tmp_path):
    config = salt_config(n=600, detector__methods=["salt"], detector__min_pull=1.5)
    (tmp_path / "c.toml").write_text(to_toml(config))
    outcome = cli(
        "template",
        "compare",
        "salt2-t23",
        "salt3",
        "--config",
        tmp_path / "c.toml",
        "--out",
        tmp_path / "o",
    )
    assert outcome.code == 0
    assert "flag_best is never set" in outcome.err
    rates = json.loads((tmp_path / "o" / "summary.json").read_text())["false_positive_rate"]
    table = inject_and_detect(config.replace({"detector.salt_fit.model": "salt3"}))
    flags = table["flag_salt"][table["status"] == "analysed"].fillna(False)
    assert rates["salt3"]["salt"] == pytest.approx(flags.mean())
    assert rates["salt3"]["salt"] != rates["salt2-t23"]["salt"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("subtypes efficiency ztf-builtin --set x2=1", "unknown key x2"),
        ("subtypes efficiency ztf-builtin --set c=[1,0]", "lower bound first"),
        ("subtypes efficiency ztf-builtin --n 5 --set n=6", "disagree"),
        (
            "subtypes fractions x.csv --grid .",
            "not the --out folder of `eexsim subtypes efficiency`",
        ),
        ("subtypes hosts x.csv", "x.csv does not exist"),
        ("subtypes classify x.csv", "x.csv"),
        ("template floors x.csv --set population.z_max=1", "has no effect here"),
        ("template compare salt3", "two or more different"),
        ("template compare salt3 salt4", "'salt4' is not a folder"),
        ("template standardise .", "holds no detections.csv or fits.csv"),
    ],
)
def test_mistakes_exit_with_2_and_write_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli(*arguments.split(), "--out", "out")
    assert outcome.code == 2 and message in outcome.err
    assert not (tmp_path / "out").exists()


@pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")
def test_overall_rate_from_the_folders_of_other_commands(cli, tmp_path):
    config = salt_config(
        n=1500,
        population={"excess_fraction": 0.5, "excess_weights": {"parametric": 1}},
        detector={"methods": ["salt"], "min_methods": 1, "min_pull": 2},
    )
    table = run(config, tmp_path / "run", jobs=1).table()
    sample = table[~table["has_excess"]].filter(regex="^(name|z|status|x1|c|abs_mag|flag_best)$")
    write_csv(sample.assign(subtype="norm"), tmp_path / "sample.csv")
    efficiency(config, tmp_path / "grid", settings=EfficiencySettings(n=5000, steps=(5, 1, 2)))
    inputs = tmp_path / "sample.csv", "--grid", tmp_path / "grid"
    assert cli("subtypes", "fractions", *inputs, "--out", tmp_path / "f").code == 0
    inputs = (
        tmp_path / "run",
        "--detections",
        tmp_path / "sample.csv",
        "--fractions",
        tmp_path / "f",
    )
    outcome = cli("subtypes", "excess-rate", *inputs, "--out", tmp_path / "r", "-v")
    assert outcome.code == 0 and "definition:" in outcome.out
    overall = json.loads((tmp_path / "r" / "summary.json").read_text())["r_x"]
    alone = infer_rate(table, sample, with_variants=False).r_x
    assert overall["hi68"] == pytest.approx(alone["hi68"], abs=0.02) and overall["hi68"] < 0.4


def test_efficiency_is_the_same_for_any_jobs_and_from_a_settings_file(cli, tmp_path):
    (tmp_path / "s.toml").write_text("n = 10500\nsteps = [5, 1, 2]\n")
    ways = {1: ("--n", 10_500, "--set", "steps=[5,1,2]"), 2: ("--settings", tmp_path / "s.toml")}
    for jobs, way in ways.items():
        out = "--jobs", jobs, "--out", tmp_path / str(jobs)
        outcome = cli("subtypes", "efficiency", "ztf-builtin", *way, *out)
        assert outcome.code == 0 and "10,500 transients" in outcome.out
    assert (tmp_path / "1/grid.csv").read_text() == (tmp_path / "2/grid.csv").read_text()


@pytest.fixture(scope="module")
def curves(tmp_path_factory):
    folder, batch = tmp_path_factory.mktemp("curves"), best_observed(salt_config(), 300, 40)[0]
    write_lightcurves(batch, folder)
    write_csv(batch.meta.drop(columns="problem"), folder / "catalog.csv")
    return folder


@pytest.mark.filterwarnings("ignore::eexsim.core.errors.EexsimWarning")
def test_fits_are_standardised_alike_from_their_folder_and_their_result(cli, curves, tmp_path):
    outcome = cli("template", "fit", curves, "--model", "salt3", "--out", tmp_path)
    fitted = pd.read_csv(tmp_path / "fits.csv")["t0"].count()
    assert outcome.code == 0 and f"Fitted salt3 to {fitted} of 40" in outcome.out and fitted > 30
    config = api.load_config("ztf", {"detector.salt_fit.model": "salt3"})
    fits = api.template.fit(curves, config=config)
    stored, direct = (api.template.standardise(source) for source in (tmp_path, fits))
    pd.testing.assert_frame_equal(stored.table, direct.table)
    assert direct.summary()["config"]["detector"]["salt_fit"]["model"] == "salt3"
    assert fits.figure().axes and direct.figure().axes


def test_shapes_of_a_few_files(cli, curves, tmp_path):
    files = *sorted(curves.glob("sim*.csv"))[:2], "--catalog", curves / "catalog.csv"
    assert cli("subtypes", "shapes", *files, "--out", tmp_path).code == 0
    declines = pd.read_csv(tmp_path / "shapes.csv")["dm15_g"]
    assert len(declines) == 2 and 0.5 < declines.max() < 1.5
    at_70 = "--set", "cosmology.h0=70", "--out", tmp_path / "70"
    assert cli("subtypes", "shapes", *files, *at_70).code == 0
    paper, own = (pd.read_csv(f / "shapes.csv")["abs_mag_g"] for f in (tmp_path, tmp_path / "70"))
    assert (paper - own).mean() == pytest.approx(0.091, abs=0.001)  # the paper has H0 = 73


def test_a_learnt_model_is_named_by_its_configuration(cli, curves, tmp_path):
    coarse_salt3().write_folder(tmp_path / "base")
    outcome = cli("template", "learn", curves, "--base", tmp_path / "base", "--out", tmp_path / "o")
    assert outcome.code == 0, outcome.err
    salt_fit = api.load_config(tmp_path / "o/config.toml").detector.salt_fit
    assert load_salt(salt_fit.model).n_components == 3 and salt_fit.x1_prior == 1

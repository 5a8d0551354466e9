import json

import pandas as pd
import pytest
from diversity_samples import salt_config

from eexsim.analyses.campaigns.job import run
from eexsim.analyses.diversity.subtypes.job import EfficiencySettings, efficiency
from eexsim.campaign.runner import inject_and_detect
from eexsim.core.text_tables import write_csv
from eexsim.core.toml import to_toml
from eexsim.infer.excess_fraction import infer_rate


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
    outcome = cli("subtypes", "excess-rate", *inputs, "--out", tmp_path / "r")
    assert outcome.code == 0 and "definition:" in outcome.out
    overall = json.loads((tmp_path / "r" / "summary.json").read_text())["r_x"]
    alone = infer_rate(table, sample, with_variants=False).r_x
    assert overall["hi68"] == pytest.approx(alone["hi68"], abs=0.02) and overall["hi68"] < 0.4

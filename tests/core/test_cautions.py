import json
import pickle
from pathlib import Path

from eexsim.core.cautions import Cautions, recorded_warnings, warning_keys
from eexsim.core.errors import Invalidating, Routine, reworded


def test_many_warnings_that_differ_only_in_file_and_numbers_are_one():
    alike = [f"data/sn{k}.txt: dropped {k * 700:,} rows" for k in range(1, 6)]
    cautions = Cautions.of([*alike, "no dust map", alike[0]])
    assert cautions.to_check == [alike, ["no dust map"]]
    assert cautions.lines()[0].startswith(f"{alike[0]} 4 more warnings are like it")
    assert cautions.trust().startswith("2 warnings need checking")


def test_a_few_alike_are_each_shown():
    alike = [f"{k} supernovae have no redshift" for k in (2, 3, 4)]
    assert Cautions.of(alike).lines() == alike


def test_gravity_survives_rewording_and_the_trip_from_a_worker():
    sent = [reworded(text, f"sn.txt: {text}") for text in (Routine("a"), "b", Invalidating("c"))]
    cautions = Cautions.of(pickle.loads(pickle.dumps(sent)))
    assert (cautions.routine, cautions.invalidating) == ([["sn.txt: a"]], [["sn.txt: c"]])


def test_gravity_survives_json_and_a_repeat_takes_its_gravest_form():
    texts = [Routine("a"), Routine("b"), "b", "c", Invalidating("c"), Routine("a")]
    record = json.loads(json.dumps(warning_keys(texts)))
    assert record["gravity"] == {"invalidating": ["c"], "to_check": ["b"], "routine": ["a"]}
    assert [type(text) for text in recorded_warnings(record)] == [Routine, str, Invalidating]
    assert [type(text) for text in recorded_warnings({"warnings": ["a"]})] == [str]


def test_routine_notes_are_not_printed_as_warnings(cli):
    outcome = cli("inspect", Path(__file__).parent / "repeated_rows.csv", "--z", 0.03)
    assert "note: Dropped 230 of" in outcome.err and "warning:" not in outcome.err
    assert "No warning casts doubt" in " ".join(outcome.out.split())


def test_a_warning_is_said_once_and_the_answer_admits_it(cli, tmp_path):
    (tmp_path / "idle.toml").write_text("noise.outlier_scale = 9")
    idle = "--config", tmp_path / "idle.toml"
    outcome = cli("inspect", Path(__file__).parent / "repeated_rows.csv", "--z", 0.03, *idle)
    assert outcome.err.count("warning:") == 1
    assert "One warning needs checking" in " ".join(outcome.out.split())

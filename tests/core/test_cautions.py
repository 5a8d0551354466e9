import pickle

from eexsim.core.cautions import Cautions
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

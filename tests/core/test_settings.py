import pytest

from eexsim.core.cosmology import Cosmology
from eexsim.core.errors import EexsimError
from eexsim.core.settings import Settings


class Outer(Settings):
    n: int = 1
    cosmology: Cosmology = Cosmology()


def test_dotted_changes_make_a_copy():
    first = Outer()
    assert first.replace({"cosmology.h0": 73}).cosmology == Cosmology(h0=73)
    assert first.cosmology.h0 == 70


def test_a_nested_change_keeps_the_rest_of_its_table():
    first = Outer(cosmology=Cosmology(h0=73))
    assert first.replace({"cosmology": {"omega_m": 0.2}}).cosmology == Cosmology(h0=73, omega_m=0.2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cosmology.omega": 0.3}, r"unknown key cosmology.omega \(did you mean omega_m"),
        ({"omega_m": 0.3}, r"unknown key omega_m \(did you mean cosmology.omega_m"),
        ({"cosmology.h0": -1}, "cosmology.h0 = -1"),
        ({"cosmology.h0": float("nan")}, "finite"),
        ({"n.more": 1}, "n is a value"),
    ],
)
def test_mistakes_name_the_source_and_the_key(changes, message):
    with pytest.raises(EexsimError, match=f"my.toml: .*{message}"):
        Outer().replace(changes, "my.toml")

import pytest

from eexsim.core.constants import constants_of
from eexsim.infer import matching


def test_a_constant_is_recorded_with_the_value_in_use(monkeypatch):
    monkeypatch.setattr(matching, "_FARTHEST", 7.5)
    found = constants_of("eexsim.analyses.rate.job")
    assert found["infer.matching"]["FARTHEST"] == 7.5
    assert found["infer.matching"]["LEAST_SPREAD"] == "[0.1, 0.3, 0.03]"
    assert found["infer.sampler"]["CLASS_MOVES"] == 0.6  # one of several on its line
    assert "SIGNIFICANT" in found["infer.checks"] and "SIGNIFICANT" not in found["infer.matching"]
    assert not [module for module in found if "figures" in module]


@pytest.mark.parametrize(
    ("command", "module"),
    [
        ("census", "rise.pooling.mixture"),
        ("fit", "analyses.fit.sampler"),
        ("twins", "simulate.learned_population"),
        ("twins", "detect.grids.kernel"),
        ("forecast", "simulate.varied"),
    ],
)
def test_each_method_has_the_constants_of_the_code_beneath_it(command, module):
    assert constants_of(f"eexsim.analyses.{command}.job")[module]

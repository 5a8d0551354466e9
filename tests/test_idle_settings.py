import pytest

from eexsim.api import EexsimWarning, load_config
from eexsim.idle_settings import idle_settings


@pytest.mark.parametrize(
    ("idle", "cure"),
    [
        ({"noise.outlier_scale": 5}, {"noise.outlier_fraction": 0.1}),
        ({"detector.posterior.steps": 500}, {"detector.posterior.estimator": "emcee"}),
        (
            {"population.parametric.duration": [1, 3]},
            {"population.excess_weights": {"parametric": 1}},
        ),
    ],
)
def test_a_setting_warns_until_the_one_that_it_needs_is_given(idle, cure):
    with pytest.warns(EexsimWarning, match=f"no effect unless {next(iter(cure))}"):
        load_config("ztf-builtin", idle)
    assert list(idle_settings(load_config("ztf-builtin", idle | cure))) == []

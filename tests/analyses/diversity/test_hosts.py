import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eexsim.analyses.diversity.subtypes.hosts import HostSettings, compare_hosts
from eexsim.analyses.diversity.subtypes.ks import ks_2d
from eexsim.core.errors import EexsimError


def by_definition(first, second):
    def gap(origin):
        return max(
            abs(
                ((first <= origin) == side).all(1).mean()
                - ((second <= origin) == side).all(1).mean()
            )
            for side in itertools.product([True, False], repeat=2)
        )

    return (max(map(gap, first)) + max(map(gap, second))) / 2


def test_statistic_follows_the_definition_with_ties():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(40, 2)).round(1), rng.normal(0.3, size=(300, 2)).round(1)
    assert ks_2d(first, second, 99).statistic == pytest.approx(by_definition(first, second))


def test_p_value_matches_enumerating_every_split():
    points = np.random.default_rng(1).normal(size=(9, 2)) + (np.arange(9) < 4)[:, None]
    splits = map(list, itertools.combinations(range(9), 4))
    null = np.array([by_definition(points[s], np.delete(points, s, axis=0)) for s in splits])
    exact = np.mean(null >= null[0] - 1e-12)
    assert ks_2d(points[:4], points[4:], 9999).p_value == pytest.approx(exact, abs=0.015)


def test_p_values_are_uniform_and_the_formula_follows_them():
    rng = np.random.default_rng(2)
    draws = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], size=(150, 100))
    _, permuted, formula = np.array([ks_2d(d[:40], d[40:], 299) for d in draws]).T
    assert stats.kstest(permuted, "uniform").pvalue > 0.01
    small = (permuted > 0.02) & (permuted < 0.2)
    assert 0.5 < np.median(formula[small] / permuted[small]) < 2


def test_a_difference_that_only_the_plane_shows():
    rng = np.random.default_rng(3)
    mass, noise = rng.normal(size=(2, 300))
    sign = np.repeat([1, -1], 150)
    hosts = pd.DataFrame(
        {
            "subtype": np.where(sign > 0, "norm", "91bg"),
            "host_logmass": 10 + mass,
            "host_colour": 0.9 * sign * mass + 0.44 * noise,
        }
    )
    tests = compare_hosts(hosts, HostSettings(permutations=499)).table.set_index("property")
    assert tests["p_value"]["host_logmass + host_colour"] == 1 / 500
    assert tests["p_value"]["host_logmass"] == stats.ks_2samp(mass[150:], mass[:150]).pvalue > 0.05


def test_tiny_samples_and_missing_columns_are_reported():
    hosts = pd.DataFrame({"subtype": ["norm"] * 5 + ["Iax"], "d_dlr": np.arange(6.0)})
    assert "fewer than 3 hosts" in compare_hosts(hosts).warnings[0]
    with pytest.raises(EexsimError, match="host_logmass"):
        compare_hosts(hosts[["subtype"]])

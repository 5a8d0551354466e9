import numpy as np
import pytest
from scipy.stats import ks_2samp

from eexsim.core.ks import ks_test


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("size", "shift"), [(5, 0.5), (7, 0.5), (1000, 1.5), (1000, 7.5)])
def test_interleaved_samples_agree_without_a_warning(size, shift):
    found = ks_test(np.arange(size), np.arange(size) + shift)
    assert found == pytest.approx((np.ceil(shift) / size, 1.0))


@pytest.mark.parametrize("sizes", [(6, 6), (40, 40), (5, 300)])
def test_other_samples_get_the_exact_p_value(sizes):
    rng = np.random.default_rng(0)
    first, second = rng.normal(0, 1, sizes[0]), rng.normal(0.7, 1, sizes[1])
    exact = ks_2samp(first, second, method="exact")
    assert ks_test(first, second) == (exact.statistic, exact.pvalue) and exact.pvalue < 0.99

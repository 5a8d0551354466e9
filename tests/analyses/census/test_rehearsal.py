import psutil
import pytest

from eexsim.analyses.demo.rehearsal import rehearse, rehearsing
from eexsim.rise import laplace, scan
from eexsim.rise.pooling import merging, mixture


@pytest.mark.usefixtures("calm")
def test_the_rehearsal_compiles_kernels_for_the_types_that_a_census_uses():
    rehearse()
    for kernel in (laplace.settle, scan._sum_onsets, merging._moments, mixture._walk):
        assert len(kernel.signatures) == 1


@pytest.mark.parametrize(("jobs", "helpers"), [(1, 0), (2, 1)])
def test_the_rehearsal_needs_a_second_core_and_ends_with_the_demo(jobs, helpers):
    before = set(psutil.Process().children())
    with rehearsing(jobs):
        started = set(psutil.Process().children()) - before
    assert len(started) == helpers and not any(helper.is_running() for helper in started)

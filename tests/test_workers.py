import functools
import os

import pytest

from eexsim.core.errors import EexsimError
from eexsim.workers import map_in_workers


@pytest.mark.parametrize("jobs", [1, 2])
def test_outcomes_come_in_order(jobs):
    assert map_in_workers(functools.partial(pow, 2), range(9), jobs) == [2**k for k in range(9)]
    assert map_in_workers(abs, [], jobs) == []


@pytest.mark.filterwarnings("ignore:a worker died")
def test_the_work_of_a_worker_that_dies_is_done_again(tmp_path):
    def die_once(item):
        if item == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return item

    assert map_in_workers(die_once, range(20), jobs=2) == list(range(20))
    with pytest.raises(EexsimError, match="workers died 3 times"):
        map_in_workers(os._exit, [1, 1], jobs=2)

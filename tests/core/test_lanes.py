import numpy as np
import pytest
from numba import TypingError, njit

from eexsim.core.lanes import filled, if_less, load, padded, store

WIDTH = 8


def arithmetic(table, out):
    total = filled(table[0, 0], WIDTH)
    for row in range(len(table)):
        lanes = load(table, (row, 3), WIDTH)
        total += (table[row, 0] * lanes - total / table[row, 1]) / (lanes * lanes + table[0, 2])
    total = if_less(lanes, total, lanes, total * total)
    store(out, (1,), total)
    return total[5]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_lanes_are_rounded_like_numpy_arrays(dtype):
    table = np.random.default_rng(0).uniform(1, 2, (20, 13)).astype(dtype)
    plain, compiled = np.zeros((2, WIDTH + 2), dtype)
    assert njit(arithmetic)(table, compiled) == arithmetic(table, plain)
    np.testing.assert_array_equal(compiled, plain)
    assert compiled[0] == compiled[-1] == 0 and compiled[1:-1].all()


def test_arrays_that_would_be_misread_are_refused():
    table = np.ones((20, 26))
    for arguments in [(table[:, ::2], np.zeros(10)), (table, np.zeros(10, np.float32))]:
        with pytest.raises(TypingError):
            njit(arithmetic)(*arguments)


def test_padded():
    assert [padded(n, 16) for n in (0, 1, 16, 17)] == [0, 16, 16, 32]

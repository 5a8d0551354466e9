import sys

from numba import njit

from eexsim.core import kernels
from eexsim.core.lanes import padded


def test_a_terminal_is_told_once_that_our_kernels_are_being_compiled(capsys, monkeypatch):
    def said_on_compiling(function):
        njit(function).compile("int64(int64, int64)")
        return capsys.readouterr().err

    monkeypatch.setattr(kernels._NOTICE, "given", False)
    assert not said_on_compiling(padded)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert not said_on_compiling(lambda a, b: a + b)
    assert "Compiling" in said_on_compiling(padded)
    assert not said_on_compiling(padded)

import numba

from localevents.cli.compiling import NOTICE, announce_compiling


def test_compiling_is_announced_once_and_running_is_not():
    said = []
    double = numba.njit(lambda number: 2 * number)
    with announce_compiling(said.append):
        double(1), double(1.0)
    with announce_compiling(said.append):
        double(2)
    assert said == [NOTICE]

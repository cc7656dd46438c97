import numba

from gym_dp.numerics.jit import _follow_compilations, is_compiling


def test_it_is_known_while_numba_compiles():
    seen = []

    def probe():
        pass

    @numba.extending.overload(probe)
    def _():
        seen.append(is_compiling())
        return lambda: None

    _follow_compilations()
    numba.njit(lambda: probe())()
    assert seen == [True] and not is_compiling()

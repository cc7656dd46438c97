import itertools

import numpy as np
import pytest
from gymnasium import spaces

from gym_dp.model.numbering import Numbering


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(5, start=-2),
        spaces.Tuple([spaces.Discrete(3, start=1), spaces.Discrete(2)]),
        spaces.MultiDiscrete([2, 3], start=[4, -1]),
        spaces.MultiBinary(3),
        spaces.Box(-1, 1, (2,), np.int64),
    ],
)
def test_every_element_has_its_own_number(space):
    numbering = Numbering.of(space)
    elements = [numbering.element(number) for number in range(numbering.count)]
    assert all(map(space.contains, elements))
    assert [numbering.number(element) for element in elements] == list(range(numbering.count))
    space.seed(0)
    assert len({numbering.number(space.sample()) for _ in range(200)}) == numbering.count


def test_a_dict_is_numbered_whatever_the_order_of_its_keys():
    numbering = Numbering.of(spaces.Dict(b=spaces.Discrete(2), a=spaces.Box(0, 2, (1,), int)))
    numbers = [
        numbering.number({"b": b, "a": np.array([a])}) for a, b in itertools.product(range(3), range(2))
    ]
    assert numbers == list(range(6))


def test_bins_clip_at_both_ends():
    bins = Numbering("bins", (4,), (0.0,), (1.0,))
    assert [bins.number([value]) for value in (-np.inf, 0.24, 0.25, 0.99, 1.0, 1e300)] == [0, 0, 1, 3, 3, 3]
    with pytest.raises(ValueError, match="outside its space: nan"):
        bins.number([np.nan])


@pytest.mark.parametrize("wrong", [(3, 0), (0, -1), (0.5, 0), (0,), "ab"])
def test_what_is_not_in_the_space_is_refused(wrong):
    with pytest.raises(ValueError, match=r"outside its space|components|not made of numbers"):
        Numbering.of(spaces.MultiDiscrete([3, 2])).number(wrong)

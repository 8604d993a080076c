"""The periods that old code is sorted into. An earlier one needs everything that a later one needs."""

from enum import IntEnum


class Era(IntEnum):
    PYTHON_2 = 0
    EARLY_3 = 1  # Python 3 with nothing from 3.6 or later, so its libraries may have taken floats as integers
    MODERN = 2

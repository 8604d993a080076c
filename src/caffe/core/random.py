"""Random numbers that depend on a seed and a position alone, so that they can be repeated and resumed."""

from dataclasses import dataclass, field
from random import Random
from typing import SupportsIndex

import numpy as np

from .shapes import Floats, Shape

_seeds = Random()


def set_random_seed(seed: SupportsIndex) -> None:
    """Make the fillers, Dropout and data layers of all nets built from now on repeatable."""
    _seeds.seed(seed.__index__())


def draw_seed() -> int:
    return _seeds.getrandbits(63)


def generator(*keys: int) -> "np.random.Generator":
    """The same keys always give the same numbers, and different keys unrelated ones."""
    # NumPy ignores trailing zeros in a seed, so the keys are followed by their count.
    return np.random.Generator(np.random.SFC64([*keys, len(keys)]))


def uniform(shape: Shape, *keys: int) -> Floats:
    return generator(*keys).random(shape, np.float32)


@dataclass
class RandomStream:
    """A layer's whole random state: its seed, and how many forwards it has run."""

    seed: int = field(default_factory=draw_seed)
    position: int = 0

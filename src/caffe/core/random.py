"""Random numbers that depend on a seed and a position alone, so that they can be repeated and resumed."""

import struct
from dataclasses import dataclass, field
from random import Random
from typing import SupportsIndex

import numpy as np
from numpy.typing import NDArray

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


def random_key(*keys: int) -> NDArray[np.int64]:
    """A key for the Graph's `uniform` primitive, which needs an odd number whose bits have no pattern."""
    from hashlib import blake2b  # which loads OpenSSL

    digest = blake2b(struct.pack(f"<{len(keys)}Q", *keys), digest_size=8).digest()
    return np.array([int.from_bytes(digest, "little", signed=True) | 1], np.int64)


@dataclass
class RandomStream:
    """A layer's whole random state: its seed, and how many forwards it has run."""

    seed: int = field(default_factory=draw_seed)
    position: int = 0

"""Which items a batch holds, and the random numbers that go with them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.random import generator

# Each use of a layer's seed has a key of its own.
ITEM, STEP, ORDER, SKIP, SIZE = range(5)


class Share(NamedTuple):
    """One worker's part of one step's items. A batch depends on nothing else.

    Items are numbered through all epochs and dealt out to the workers in turn. Random choices are tied to the
    item, so N workers see just what one worker would see with N times the batch size.
    """

    seed: int
    position: int  # how many batches came before
    size: int
    rank: int = 0
    workers: int = 1

    @property
    def numbers(self) -> range:
        """The numbers of the batch's items."""
        per_step = self.size * self.workers
        return range(self.position * per_step + self.rank, (self.position + 1) * per_step, self.workers)

    def following(self) -> "Share":
        return Share(self.seed, self.position + 1, self.size, self.rank, self.workers)

    def uniform(self, count: int) -> NDArray[np.float64]:
        """For each item, `count` numbers in [0, 1)."""
        drawn = generator(self.seed, STEP, self.position).random((self.size * self.workers, count))
        return drawn[self.rank :: self.workers]

    def generator(self, number: int) -> "np.random.Generator":
        """A generator for one item, for code that cannot say beforehand how many numbers it needs."""
        return generator(self.seed, ITEM, number)


def shuffled(count: int, seed: int, *keys: int) -> NDArray[np.int64]:
    return generator(seed, ORDER, *keys).permutation(count)

"""Which fork's layer is meant, where only its weights can tell. Layers that share weights must agree."""

from collections.abc import Callable
from weakref import WeakSet

from ..core.errors import WeightsError
from .wired import WiredLayer


class Fork:
    """Tracks which fork's version one layer is, by the number of blobs that it was given.

    Its kin are the layers of its type, in any net, that share its parameters' memory. They all change
    together. `on_change` is the same object for all the layers of a net, so it also identifies the net.
    """

    def __init__(self, wired: WiredLayer, on_change: Callable[[], None]) -> None:
        self.layer, self._place, self._on_change = wired.layer, wired.place, on_change
        self._kin = WeakSet([self])

    @property
    def blob_count(self) -> int:
        """How many of the layer's blobs this fork has."""
        return len(self.layer.blobs[: self.layer.saved_blobs])

    def count_for(self, stored: int) -> int:
        """The `blob_count` that it would have, if given so many blobs."""
        return len(self.layer.blobs[: self.layer.settled_by(stored)])

    def check(self, stored: int) -> None:
        """Raises if weights with so many blobs mean a fork that the settings of one of its kin rule out."""
        wanted = self.count_for(stored)
        for other in self._kin:
            if wanted != self.blob_count and other.count_for(stored) != wanted:
                raise WeightsError(
                    f'layer "{self.layer.spec.name}" is given {stored} blobs, but shares its weights with '
                    f"one that has {other.blob_count}: {other._place}",
                    hint="Give both layers the same settings.",
                )

    def settle(self, stored: int) -> None:
        """Records, for all its kin, that weights with so many blobs have been loaded."""
        for fork in self._kin:
            if (saved := fork.layer.settled_by(stored)) != fork.layer.saved_blobs:
                fork.layer.saved_blobs = saved
                fork._on_change()

    def follow(self, other: "Fork") -> None:
        """Joins the other's kin, and takes its fork."""
        if self.layer.type == other.layer.type and self._kin is not other._kin:
            # Layers of its own net that share with it get the new memory too.
            for fork in [fork for fork in self._kin if fork._on_change is self._on_change]:
                fork._kin.discard(fork)
                fork._kin = other._kin
                fork._kin.add(fork)
            self.settle(other.blob_count)

"""Which layers overwrite, in place, a blob that another's backward would read."""

from collections import defaultdict
from collections.abc import Sequence

from ..core.blob import Blob
from ..layer_types.traits import Keeps, Reads
from .backward import Reading, does_work
from .wired import WiredLayer, WiredMath

Overwriters = dict[Reading, list[int]]  # the numbers of the layers that spoil each reading


def find_overwriters(layers: Sequence[WiredLayer]) -> dict[WiredMath, Overwriters]:
    """For each layer with a backward, the in-place layers that destroy something that it reads.

    A layer that keeps all that the reader needs does not count. So a ReLU in place reads its top, as in
    Caffe.
    """
    owners: dict[Blob, Blob] = {}  # for a top that shares memory, the blob that owns it
    in_place: dict[Blob, list[tuple[WiredLayer, Blob]]] = defaultdict(list)
    for wired in layers:
        for top in wired.tops:
            if isinstance(wired, WiredMath) and wired.layer.shares_data:
                owners[top] = owners.get(wired.bottoms[0], wired.bottoms[0])
            elif top in wired.bottoms:
                in_place[owners.get(top, top)].append((wired, top))

    def spoiling(blob: Blob, first: int, needs: Keeps) -> list[int]:
        # What a layer keeps holds only where its own gradient passes, which says nothing of another branch.
        return [
            other.number
            for other, top in in_place[owners.get(blob, blob)]
            if other.number >= first
            and (needs if top is blob else Keeps.EVERYTHING) not in other.layer.in_place_keeps
        ]

    found = {}
    for wired in layers:
        if isinstance(wired, WiredMath) and does_work(wired):
            reads, own = wired.layer.backward_reads, {}
            for place, blob in enumerate(wired.bottoms):
                signs_suffice = blob in wired.tops and Reads.BOTTOM_SIGN in reads
                needs = Keeps.SIGNS if signs_suffice else Keeps.EVERYTHING
                own[Reading("input", place)] = spoiling(blob, wired.number, needs)
            for place, blob in enumerate(wired.tops):
                needs = (
                    Keeps.PASSING if Reads.TOP in reads and Reads.BOTTOM not in reads else Keeps.EVERYTHING
                )
                own[Reading("top", place)] = spoiling(blob, wired.number + 1, needs)
            found[wired] = {reading: numbers for reading, numbers in own.items() if numbers}
    return found

"""Where a value that is not finite came from."""

from ..core.blob import Blob
from ..core.log import printable
from ..model.loading import all_finite
from ..model.wired import WiredLayer
from ..runtime.eager import Record
from ..runtime.runner import Runner


def culprit(runner: Runner) -> str:
    """The first layer of the last forward whose tops were not finite, in words. Empty if there is none."""
    bad: dict[Blob, bool] = {}  # walking backwards: whether it was so at this point of the forward
    first = None
    for index, wired in reversed(list(enumerate(runner.layers))):
        if any(bad[top] if top in bad else not is_finite(top) for top in wired.tops):
            first = wired
        if isinstance(record := runner.record(index), Record):  # an in-place layer has kept what it overwrote
            kept = [(wired.bottoms[i], x) for i, x in record.kept.items() if i < len(wired.bottoms)]
            bad.update((blob, not x.isfinite().all()) for blob, x in kept)
    if first is None:
        return ""
    spoilt = not all(map(is_finite, first.layer.blobs))
    return (
        f"the first layer to produce such a value is {described(first)}" + spoilt * ", whose weights have one"
    )


def is_finite(blob: Blob) -> bool:
    return all_finite(blob.read())


def described(wired: WiredLayer) -> str:
    return f'"{printable(wired.name)}" ({printable(wired.layer.type)})'

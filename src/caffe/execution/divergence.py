"""Where a value that is not finite came from."""

from ..core.blob import Blob
from ..core.log import printable
from .eager import Record
from .loading import all_finite
from .runner import Runner
from .step import Step


def culprit(runner: Runner) -> str:
    """The first layer of the last forward whose tops were not finite, in words. Empty if there is none."""
    bad: dict[Blob, bool] = {}  # walking backwards: whether it was so at this point of the forward
    first = None
    for index, step in reversed(list(enumerate(runner.steps))):
        if any(bad[top] if top in bad else not is_finite(top) for top in step.tops):
            first = step
        if isinstance(record := runner.record(index), Record):  # an in-place layer has kept what it overwrote
            kept = [(step.bottoms[i], x) for i, x in record.kept.items() if i < len(step.bottoms)]
            bad.update((blob, not x.isfinite().all()) for blob, x in kept)
    if first is None:
        return ""
    spoilt = not all(map(is_finite, first.layer.blobs))
    return (
        f"the first layer to produce such a value is {described(first)}" + spoilt * ", whose weights have one"
    )


def is_finite(blob: Blob) -> bool:
    return all_finite(blob.read())


def described(step: Step) -> str:
    return f'"{printable(step.name)}" ({printable(step.layer.type)})'

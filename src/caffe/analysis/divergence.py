"""Where a value that is not finite came from."""

from ..core.blob import Blob
from ..core.device import HOST
from ..core.log import printable
from ..model.loading import all_finite
from ..model.wired import WiredLayer
from ..runtime.runner import Runner


def culprit(runner: Runner) -> str:
    """Names the first layer of the last forward whose tops were not finite. It is "" if there is none."""
    # The walk goes backwards. For a blob that was overwritten in place: whether it was bad before that.
    bad: dict[Blob, bool] = {}
    first = None
    for wired, run in reversed([*zip(runner.layers, runner.forwards.runs, strict=True)]):
        if any(bad[top] if top in bad else not is_finite(top) for top in wired.tops):
            first = wired
        for place, blob in enumerate(wired.bottoms):
            if blob in wired.tops and run and run.saw(wired.number):
                bad[blob] = not all_finite(run.seen(wired.number, place, HOST))
    if first is None:
        return ""
    cause = "" if all(map(is_finite, first.layer.blobs)) else ", whose weights have one"
    return f"the first layer to produce such a value is {described(first)}{cause}"


def is_finite(blob: Blob) -> bool:
    return all_finite(blob.read())


def described(wired: WiredLayer) -> str:
    return f'"{printable(wired.name)}" ({printable(wired.layer.type)})'

"""A live net as a deploy pair, in Caffe 1.0's layers and fields wherever they suffice."""

from collections.abc import Sequence

from ...core import log
from ...core.errors import located
from ...layer_types import registry
from ...model.loading import listed
from ...model.wiring import Wiring
from ...proto.caffe_pb2 import NetParameter
from ..stock.assembly import assembled
from ..stock.drafts import Wire, drafted
from ..stock.pair import DeployPair
from ..stock.vocabulary import STOCK_TYPES, Forks
from .rewrites import REWRITES, SIZED, Original, rewritten
from .settings import deployed_settings


def deploy_pair(
    spec: NetParameter, wiring: Wiring, outputs: Sequence[str], forks: Forks, keep_batch_norm: bool
) -> DeployPair:
    """`spec` must be in its deploy form, and `wiring` must be built from it."""
    if any(x.type not in STOCK_TYPES and registry.kind_of(x) not in REWRITES for x in spec.layer):
        forks |= {"Permute"}  # the net needs a fork anyway, such as SSD's, and that is where Permute is from
    wires: dict[int, Wire] = {}
    written, sized = {layer.name for layer in spec.layer}, []
    chosen = {layer.name for layer in spec.layer if layer.fork}
    for wired in wiring.layers:
        planned = wired.planned
        bottoms = [wires[blob] for blob in planned.bottoms]
        if wired.name not in written:  # a Split that building the net inserted
            wires |= dict.fromkeys(planned.tops, bottoms[0])
            continue
        blobs = [blob.read() for blob in wired.layer.blobs[: wired.layer.saved_blobs]]
        shapes, settings = [top.shape for top in wired.tops], deployed_settings(planned.spec)
        if wired.name not in chosen:  # the net settled it, and will again
            settings.ClearField("fork")
        with located(wired.place):
            tops = rewritten(Original(wired.layer, settings, bottoms, blobs, shapes, forks, keep_batch_norm))
        if settings.HasField("transform_param"):
            log.logger.warning(
                'Caffe ignores the mean and scale of the Input layer "%s", so apply them yourself', wired.name
            )
        if tops and planned.kind in SIZED:
            sized.append(wired.name)
        tops = tops or drafted(settings, bottoms, blobs, shapes)
        for blob, name, top in zip(planned.tops, planned.spec.top, tops, strict=False):
            wires[blob] = top
            if not top.name:
                top.name, top.maker.spec.name = name, wired.name
    if sized:
        log.logger.warning(
            "These layers are rewritten for this size of the input, so export again for another: %s",
            listed(sized),
        )
    latest = {name: blob for blob, name in enumerate(wiring.plan.blob_names)}
    return assembled(spec.name, {name: wires[latest[name]] for name in outputs}, fold=not keep_batch_norm)

"""From the wires of a net's outputs to its prototxt and its weights."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

from ...core.names import Names
from ...formats.blobs import StoredBlob
from ...formats.weights import StoredLayer
from ...layer_types.routing import Slice
from ...proto.caffe_pb2 import LayerParameter, NetParameter
from .drafts import Draft, Wire, layer
from .folding import absorbed, as_affine
from .pair import DeployPair
from .selection import cut


def assembled(name: str, outputs: Mapping[str, Wire], fold: bool = True) -> DeployPair:
    """The pair that computes these outputs. It changes the drafts, so they cannot be used again."""
    if fold:
        fold_affines(outputs)
    join_slices(outputs)
    outputs = with_own_wires(outputs)
    drafts = needed_drafts(outputs)
    readers = count_readers(drafts, outputs)
    names = blob_names(drafts, outputs, readers)
    if unread := [top for draft in drafts for top in draft.tops if not readers[top]]:
        drafts.append(Draft(LayerParameter(name="silence", type="Silence"), unread, []))
    wishes = [draft.spec.name or (names[draft.tops[0]] if draft.tops else "layer") for draft in drafts]
    net, layers = NetParameter(name=name), []
    for draft, own in zip(drafts, Names().claim_all(wishes), strict=True):
        spec = net.layer.add()
        spec.CopyFrom(draft.spec)
        spec.name = own
        spec.bottom.extend(names[wire] for wire in draft.bottoms)
        spec.top.extend(names[wire] for wire in draft.tops)
        layers.append(StoredLayer(own, [StoredBlob(blob.copy()) for blob in draft.blobs], spec))
    return DeployPair(
        net,
        layers,
        outputs={wish: names[wire] for wish, wire in outputs.items()},
        inputs=[names[wire] for wire in input_wires(drafts)],
        shapes={name: wire.shape for wire, name in names.items()},
    )


def input_wires(drafts: list[Draft]) -> list[Wire]:
    return [top for draft in drafts if draft.kind.is_input for top in draft.tops]


def needed_drafts(outputs: Mapping[str, Wire]) -> list[Draft]:
    found, waiting = set(), [wire.maker for wire in outputs.values()]
    while waiting:
        if (draft := waiting.pop()) not in found:
            found.add(draft)
            waiting += [wire.maker for wire in draft.bottoms]
    return sorted(found, key=lambda draft: draft.serial)


def count_readers(drafts: list[Draft], outputs: Mapping[str, Wire]) -> Counter[Wire]:
    return Counter([*outputs.values(), *(wire for draft in drafts for wire in draft.bottoms)])


def fold_affines(outputs: Mapping[str, Wire]) -> None:
    """Merges each layer that only scales and shifts into the one before, if nothing else reads that one."""
    drafts = needed_drafts(outputs)
    readers = count_readers(drafts, outputs)
    for draft in drafts:
        if (affine := as_affine(draft)) and readers[x := draft.bottoms[0]] == 1 and absorbed(x.maker, affine):
            x.maker.tops, draft.tops[0].maker = draft.tops, x.maker


def join_slices(outputs: Mapping[str, Wire]) -> None:
    """Replaces several Slices of one blob by one. ONNX exporters take a blob's parts one at a time."""
    drafts = needed_drafts(outputs)
    readers, siblings = count_readers(drafts, outputs), defaultdict(list)
    for draft in drafts:
        if draft.kind is Slice and not draft.spec.name:
            siblings[draft.bottoms[0], draft.spec.slice_param.axis].append(draft)
    for (x, axis), slices in siblings.items():
        parts: list[tuple[tuple[int, int], Wire]] = []  # each top that is read, after its start and stop
        for draft in slices:
            ends = [0, *draft.spec.slice_param.slice_point, x.shape[axis]]
            parts += [part for part in zip(pairwise(ends), draft.tops, strict=True) if readers[part[1]]]
        parts.sort(key=lambda part: part[0])
        if len(slices) > 1 and all(a[1] <= b[0] for (a, _), (b, _) in pairwise(parts)):
            points = sorted({end for bounds, _ in parts for end in bounds} - {0, x.shape[axis]})
            whole, starts = cut(x, axis, points)[0].maker, [0, *points]
            whole.serial = slices[0].serial
            for (start, _), top in parts:
                whole.tops[starts.index(start)], top.maker = top, whole


def with_own_wires(outputs: Mapping[str, Wire]) -> dict[str, Wire]:
    """Copies an output where needed: in Caffe, an output has one name and no layer may read it."""
    readers, own = count_readers(needed_drafts(outputs), outputs), {}
    for name, wire in outputs.items():
        is_other_input = wire.maker.kind.is_input and wire.name != name
        own[name] = layer("Power", wire) if readers[wire] > 1 or is_other_input else wire
        own[name].name = name
    return own


def blob_names(drafts: list[Draft], outputs: Mapping[str, Wire], readers: Counter[Wire]) -> dict[Wire, str]:
    """A name for each wire. Inputs and outputs get theirs first.

    A top that has its bottom's name stays in place, if Caffe allows that for the layer.
    """
    wishes: dict[Wire, str] = {}
    stems: dict[Wire, str] = {}  # a wire without a name is called after the one that it helps to make
    for draft in reversed(drafts):
        stem = next(filter(None, (top.name or stems.get(top) for top in draft.tops)), draft.spec.name)
        wishes |= {top: top.name or f"{stem}_{draft.spec.type.lower()}" for top in draft.tops}
        stems |= dict.fromkeys(draft.bottoms, stem)
    first: dict[Wire, Wire] = {}
    for draft in drafts:
        first |= {top: top for top in draft.tops}
        for x, y in zip(draft.bottoms, draft.tops, strict=False):
            if x.name == y.name != "" and readers[x] == 1 and draft.kind.works_in_place:
                first[y] = first[x]
    order = list(dict.fromkeys(first[wire] for wire in [*input_wires(drafts), *outputs.values(), *wishes]))
    names = dict(zip(order, Names().claim_all([wishes[wire] for wire in order]), strict=True))
    return {wire: names[start] for wire, start in first.items()}

"""Forks' spellings that one schema cannot hold, rewritten as the text is read."""

import re
from collections import Counter
from collections.abc import Callable

from google.protobuf.message import Message

from .text_syntax import Entry

PER_AXIS = {"kernel_size": "kernel_shape", "stride": "stride_shape", "pad": "pad_shape"}
VOLUME_BLOCKS = {
    ("CONVOLUTION3D", "convolution_param"): "convolution3d_param",
    ("POOLING3D", "pooling_param"): "pooling3d_param",
}


def with_axis_lists(entries: list[Entry]) -> list[Entry]:
    """Three of `kernel_size`, `stride` or `pad` become one shape.

    Forks that pool over three axes repeat these fields, but scripts rely on their being single.
    """
    counts = Counter(entry.name for entry in entries)
    for name, shape in PER_AXIS.items():
        if counts[name] == 3:
            sizes = [entry._replace(name="dim") for entry in entries if entry.name == name]
            entries = [
                *(entry for entry in entries if entry.name != name),
                Entry(shape, sizes, sizes[0].start),
            ]
    return entries


def with_further_sizes(entries: list[Entry]) -> list[Entry]:
    """Each `resize_param` after the first becomes a `further_resize_param`.

    MobileNet-YOLO repeats the field, but SSD's scripts rely on its being single.
    """
    sizes = [entry for entry in entries if entry.name == "resize_param"]
    others = [entry for entry in entries if entry.name != "resize_param"]
    return others + sizes[:1] + [entry._replace(name="further_resize_param") for entry in sizes[1:]]


def with_whole_factors(entries: list[Entry]) -> list[Entry]:
    """Some converters write Upsample's factors as floats."""
    return [
        entry._replace(value=re.sub(r"^(\d+)\.0*$", r"\1", entry.value))
        if isinstance(entry.value, str)
        else entry
        for entry in entries
    ]


def with_volume_blocks(entries: list[Entry]) -> list[Entry]:
    """C3D 1.0 puts its 3-D layers' settings in the 2-D layers' blocks."""
    kind = next((value for name, value, _ in entries if name == "type" and isinstance(value, str)), "")
    return [entry._replace(name=VOLUME_BLOCKS.get((kind, entry.name), entry.name)) for entry in entries]


REWRITES: dict[str, Callable[[list[Entry]], list[Entry]]] = {
    "PoolingParameter": with_axis_lists,
    "TransformationParameter": with_further_sizes,
    "UpsampleParameter": with_whole_factors,
    "V1LayerParameter": with_volume_blocks,
}


def respelled(message: Message, entries: list[Entry]) -> list[Entry]:
    rewrite = REWRITES.get(message.DESCRIPTOR.name)
    return rewrite(entries) if rewrite else entries

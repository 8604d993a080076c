"""Regenerate docs/layers.md and the registry's index, from the layer types and the schema."""

import inspect
import json
import re
from itertools import chain
from pathlib import Path

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from caffe.layer_types import LayerType, registry
from caffe.layer_types.base import in_words
from caffe.layer_types.registry import import_every_type
from caffe.proto import caffe_pb2 as pb

PAGE = Path(__file__).resolve().parent.parent / "docs" / "layers.md"
INDEX = PAGE.parents[1] / "src" / "caffe" / "layer_types" / "index.py"
BLOCKS = {
    field.name: field.message_type
    for field in pb.LayerParameter.DESCRIPTOR.fields
    if field.name.endswith("_param") and field.name != "custom_param"
}
# A class's blocks are found by searching its source. For these that would find too many, so they are listed.
ONLY = {
    "AutoCrop": "",
    "ContrastiveLoss": "contrastive_loss_param",
    "EnlargeToMatch": "",
    "EuclideanLoss": "",
    "HDF5Data": "hdf5_data_param",
    "HingeLoss": "hinge_loss_param",
    "ImageData": "image_data_param transform_param",
    "MultinomialLogisticLoss": "",
    "NdPooling": "pooling_param",
    "Normalize": "norm_param",
    "PlainNormalize": "normalize_param",
    "Pooling": "pooling_param",
    "Pooling3D": "pooling3d_param",
    "PoolingND": "pooling_nd_param",
    "Transpose": "transpose_param",
    "WindowData": "window_data_param transform_param",
}
SCALARS = {FieldDescriptor.CPPTYPE_BOOL: "bool", FieldDescriptor.CPPTYPE_STRING: "text"}
SCALARS |= dict.fromkeys([FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE], "float")

INTRODUCTION = """\
# Layers

This page lists every built-in layer type, with what it computes and the blocks that hold its settings.
[Extending](extending.md) shows how to add a type.

- A layer's *bottoms* are its inputs, its *tops* its outputs, and its *blobs* its learned parameters. A *diff*
  is a gradient. In a formula, x is the first bottom and y the first top.
- N, C, H and W are the batch size, the channels, the height and the width. An *item* is one member of a
  batch, a *map* its values over height and width, and a *cell* one position in a map.
- TRAIN and TEST are the net's two phases.
- Where forks gave one name several meanings, each is listed with what selects it. See [forks](forks.md).

`python tools/generate_layer_docs.py` writes this page from the code, so change the code and run that.
"""
SETTINGS = """\
## Settings

A field with no default is 0, false or empty until it is set, or the first of its choices. Fields that only
choose another program's kernels, such as `engine`, are accepted and change nothing. So are a net's `richness`
and `mem_param`, and NVCaffe's `forward_type` and the like. `quantize` and `quantization_param` are ignored
with a warning: every layer computes in float32.
"""


def family(kind: type[LayerType]) -> str:
    return kind.__module__.split(".")[2].capitalize()


def blocks_of(kind: type[LayerType]) -> list[str]:
    """The `*_param` blocks that the source of the class or of its bases names."""
    sources = (inspect.getsource(base) for base in kind.__mro__ if issubclass(base, LayerType))
    named = re.findall(r"\w+_param\b", ONLY.get(kind.__name__, "".join(sources)))
    return [name for name in dict.fromkeys(named) if name in BLOCKS]


def link(text: str, heading: str) -> str:
    """A link to a heading. Anchors ignore case, so the later of two such as LSTM and Lstm gets a number."""
    earlier = sum(name < heading and name.lower() == heading.lower() for name in registry.names())
    return f"[{text}](#{heading.lower()}{f'-{earlier}' if earlier else ''})"


def meaning(kind: type[LayerType]) -> str:
    facts = [f"Bottoms: {in_words(kind.arity.bottoms)}.", f"Tops: {in_words(kind.arity.tops)}."]
    if blocks := blocks_of(kind):
        facts.append(f"Settings: {', '.join(link(f'`{name}`', BLOCKS[name].name) for name in blocks)}.")
    return f"{inspect.cleandoc(kind.__dict__['__doc__'])}\n\n{' '.join(facts)}\n"


def takes(field: FieldDescriptor) -> str:
    if field.message_type:
        return link(field.message_type.name, field.message_type.name)
    if field.enum_type:
        return ", ".join(value.name for value in field.enum_type.values)
    return SCALARS.get(field.cpp_type, "integer")


def default(field: FieldDescriptor) -> str:
    value = field.default_value
    if field.enum_type:
        return field.enum_type.values_by_number[value].name
    return f"{value:g}" if isinstance(value, float) else json.dumps(value)


def field_row(field: FieldDescriptor) -> str:
    repeated = "" if field.has_presence else ", repeated"
    return (
        f"| `{field.name}` | {takes(field)}{repeated} | {default(field) if field.has_default_value else ''} |"
    )


def with_nested(messages: list[Descriptor]) -> list[Descriptor]:
    """The messages and all that their fields hold, sorted by name."""
    for message in messages:  # it grows as it is walked
        messages += {field.message_type for field in message.fields if field.message_type} - set(messages)
    return sorted(set(messages), key=lambda message: message.name.lower())


def built_in_meanings() -> dict[str, list[type[LayerType]]]:
    """The classes of each type name, the usual meaning first."""
    types = {}
    for name in registry.names():
        if kinds := [kind for kind in reversed(registry.classes(name)) if kind in registry.built_in]:
            types[name] = kinds
    return types


def page() -> str:
    types = built_in_meanings()
    families: dict[str, list[str]] = {}
    for name, kinds in types.items():
        for group in dict.fromkeys(map(family, kinds)):
            families.setdefault(group, []).append(link(name, name))
    rows = [f"| {group} | {', '.join(links)} |\n" for group, links in sorted(families.items())]
    parts = [INTRODUCTION, "".join(["| Family | Types |\n| --- | --- |\n", *rows]), "## Types\n"]
    for name, kinds in types.items():
        parts += [f"### {name}\n", *map(meaning, kinds)]
    parts.append(SETTINGS)
    used = [BLOCKS[block] for kind in chain(*types.values()) for block in blocks_of(kind)]
    for message in with_nested(used):
        table = ["| Field | Takes | Default |", "| --- | --- | --- |", *map(field_row, message.fields), ""]
        parts += [f"### {message.name}\n", "\n".join(table)]
    return "\n".join(parts)


def index() -> str:
    import_every_type()
    lines = [
        '"""The modules that define each type. tools/generate_layer_docs.py writes this file."""\n',
        "MODULES = {",
    ]
    for name in registry.names():
        kinds = registry.built_in.intersection(registry.classes(name))
        if modules := sorted({kind.__module__.removeprefix("caffe.layer_types.") for kind in kinds}):
            lines.append(f'    "{name}": "{" ".join(modules)}",')
    return "\n".join([*lines, "}\n"])


if __name__ == "__main__":
    INDEX.write_text(index(), encoding="utf-8")
    PAGE.write_text(page(), encoding="utf-8")

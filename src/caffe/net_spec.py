"""Nets written as Python expressions.

    n = NetSpec()
    n.data = layers.Input(shape={"dim": [1, 3, 32, 32]})
    n.pool = layers.Pooling(n.data, pool=params.Pooling.MAX, kernel_size=2)
    prototxt = str(n.to_proto())

Settings are checked against the schema by `to_proto`, and the wiring only when a Net is built.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from .core.errors import SettingError, suggestion
from .core.named import Named
from .formats.prototxt import own_blocks, to_text
from .layer_types import registry
from .proto import caffe_pb2

__all__ = [
    "Function",
    "Layers",
    "NetSpec",
    "Parameters",
    "Top",
    "assign_proto",
    "layers",
    "param_name_dict",
    "params",
    "to_proto",
]

FLOATS = FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE


class UnknownFieldError(SettingError, AttributeError):
    """A setting is not in the schema. It is an AttributeError, as in pycaffe."""


class UnknownTopError(KeyError, AttributeError):
    """A NetSpec lacks a name. It is a KeyError as in pycaffe, and an AttributeError for `hasattr`."""


class Top:
    """A blob of a net that is being written: output number `n` of the layer `fn`."""

    def __init__(self, fn: "Function", n: int) -> None:
        self.fn, self.n = fn, n

    def __repr__(self) -> str:
        return f"<top {self.n} of {self.fn!r}>"

    def to_proto(self) -> caffe_pb2.NetParameter:
        """Return a NetParameter with the layers that this top needs, under generated names."""
        return to_proto(self)


class Function:
    """A layer of a net that is being written: its type, the Tops that it reads, and its settings.

    Two settings are not written to the prototxt. `ntop` is the number of tops, and `in_place` gives the tops
    the names of the bottoms.
    """

    def __init__(self, type_name: str, inputs: Iterable[Top], params: dict[str, Any]) -> None:
        self.type_name, self.inputs, self.params = type_name, tuple(inputs), params
        for index, bottom in enumerate(self.inputs):
            if not isinstance(bottom, Top):
                raise TypeError(f"{type_name} input {index} is not a Top (type is {type(bottom)})")
        self.ntop, self.in_place = params.pop("ntop", 1), params.pop("in_place", False)
        self.tops = tuple(Top(self, n) for n in range(self.ntop))

    def __repr__(self) -> str:
        return f"<{self.type_name} layer>"


Nameable = Top | Function  # a layer without tops stands for itself


class NetSpec:
    """A net that is being written. Assigning a Top to an attribute or a key gives that blob its name.

    A layer takes the name of its first top.
    """

    tops: Named[Any]

    def __init__(self) -> None:
        vars(self)["tops"] = Named()

    def __getitem__(self, name: str) -> Any:
        try:
            return vars(self)["tops"][name]  # `copy` asks before there is such an attribute
        except KeyError:
            raise UnknownTopError(name) from None

    def __setitem__(self, name: str, top: Any) -> None:
        self.tops[name] = top

    def __delitem__(self, name: str) -> None:
        del self.tops[name]

    __getattr__, __setattr__, __delattr__ = __getitem__, __setitem__, __delitem__

    def __iter__(self) -> Iterator[str]:
        return iter(self.tops)

    def keys(self) -> list[str]:
        """Return the names of the tops, in the order in which they were first assigned."""
        return list(self.tops)

    def vals(self) -> list[Any]:
        """Return the tops, in the order of `keys`."""
        return list(self.tops.values())

    def update(self, name: str, params: Mapping[str, Any]) -> None:
        """Add or replace settings of the layer that makes the top of this name."""
        producer(self[name]).params.update(params)

    def to_proto(self) -> caffe_pb2.NetParameter:
        """Return a NetParameter with every layer that the named tops need. Its `str` is the prototxt."""
        for name, top in self.tops.items():
            if not isinstance(top, Nameable):
                raise TypeError(f'"{name}" is not a Top (type is {type(top)})')
        return net_message(self.tops.values(), {top: name for name, top in self.tops.items()})


class Layers:
    """The type of `layers`, whose attributes make layers: `layers.ReLU(*bottoms, **settings)`.

    Such a call returns a Top. With `ntop` above 1 it returns a tuple of them, and with `ntop=0` the Function.
    A field of the type's own block, such as `num_output`, can be given directly.
    """

    def __getattr__(self, type_name: str) -> Callable[..., Any]:
        def add_layer(*bottoms: Top, **settings: Any) -> Any:
            fn = Function(type_name, bottoms, settings)
            return fn.tops[0] if fn.ntop == 1 else fn.tops or fn

        if type_name.startswith("__"):
            raise AttributeError(type_name)
        return add_layer


class Parameters:
    """The type of `params`, which has the schema's constants: `params.Pooling.MAX`, for example."""

    def __getattr__(self, name: str) -> Any:
        return getattr(caffe_pb2, f"{name}Parameter")


layers, params = Layers(), Parameters()


def to_proto(*tops: Nameable) -> caffe_pb2.NetParameter:
    """Return a NetParameter with the layers that these tops need, named as `ReLU1`, `ReLU2` and so on."""
    return net_message(tops, {})


def producer(top: Nameable) -> Function:
    return top.fn if isinstance(top, Top) else top


def in_order(tops: Iterable[Nameable]) -> Iterator[Function]:
    """Yield each layer once, after those that it reads. A net can be too deep for recursion."""
    done, waiting = set(), [producer(top) for top in tops][::-1]
    while waiting:
        if needed := [bottom.fn for bottom in waiting[-1].inputs if bottom.fn not in done]:
            waiting += reversed(needed)
        elif (fn := waiting.pop()) not in done:
            done.add(fn)
            yield fn


def net_message(tops: Iterable[Nameable], names: dict[Nameable, str]) -> caffe_pb2.NetParameter:
    """Build the NetParameter. A top or a layer that `names` lacks is named after its type."""
    net, counts = caffe_pb2.NetParameter(), Counter[str]()
    written_as: dict[Function, caffe_pb2.LayerParameter] = {}

    def name_of(item: Nameable) -> str:
        if item not in names:
            kind = producer(item).type_name
            counts[kind] += 1
            names[item] = f"{kind}{counts[kind]}"
        return names[item]

    for fn in in_order(tops):
        layer = written_as[fn] = net.layer.add(type=fn.type_name)
        layer.bottom.extend(written_as[bottom.fn].top[bottom.n] for bottom in fn.inputs)
        layer.top.extend(layer.bottom if fn.in_place else map(name_of, fn.tops))
        layer.name = name_of(fn.tops[0] if fn.tops and fn not in names else fn)
        for name, value in fn.params.items():
            assign_setting(layer, name, value)
    return net


@cache
def param_name_dict() -> dict[str, str]:
    """Return the stem of each layer type's block of settings, such as "pooling" for "Pooling".

    Where a fork has a second field for the same message, stock Caffe's is given.
    """
    fields: list[Any] = list(caffe_pb2.LayerParameter.DESCRIPTOR.fields)
    return {
        field.message_type.name.removesuffix("Parameter"): field.name.removesuffix("_param")
        for field in reversed(fields)
        if field.name.endswith("_param") and field.message_type
    }


def assign_setting(layer: caffe_pb2.LayerParameter, name: str, value: Any) -> None:
    """Set a field of the type's own block if that has one of this name, and otherwise of the layer."""
    stem = param_name_dict().get(layer.type)
    owners = [getattr(layer, f"{stem}_param"), layer] if stem else [layer]
    # A registered type may define a block whose name the schema already uses, with other fields.
    is_own_block = name in own_blocks.get(layer.type.encode(), ())
    for owner in () if is_own_block else owners:
        if name in owner.DESCRIPTOR.fields_by_name:
            return assign_proto(owner, name, value)
    if name.endswith("_param") and not registry.built_in.issuperset(registry.classes(layer.type)):
        layer.custom_param.add(name=name, text=" ".join(custom_fields(value)))
    else:
        known = chain.from_iterable(owner.DESCRIPTOR.fields_by_name for owner in owners)
        raise UnknownFieldError(
            f'it has no field "{name}"',
            hint=suggestion(name, known) or "A block's field can be given as block_param=dict(field=...).",
            place=f'layer "{layer.name}" ({layer.type})',
        )


def assign_proto(proto: Message, name: str, val: Any) -> None:
    """Set the field `name` of a message.

    A nested message is filled from a dict or a message. A repeated field is extended by a list or one value.
    """
    fields = proto.DESCRIPTOR.fields_by_name
    if (field := fields.get(name)) is None:
        raise UnknownFieldError(
            f'{proto.DESCRIPTOR.name} has no field "{name}"', hint=suggestion(name, fields)
        )
    target = getattr(proto, name)
    repeated = hasattr(target, "append")
    for item in as_list(val) if repeated else [val]:
        if field.message_type is not None:
            fill(target.add() if repeated else target, item)
        elif repeated:
            target.append(scalar(field, item))
        else:
            setattr(proto, name, scalar(field, item))


def fill(block: Message, settings: Message | Mapping[str, Any]) -> None:
    if isinstance(settings, Message):
        block.MergeFrom(settings)
    elif isinstance(settings, Mapping):
        for name, value in settings.items():
            assign_proto(block, name, value)
    else:
        raise TypeError(f"{block.DESCRIPTOR.name} takes a dict, not {settings!r}")


def as_list(value: Any) -> list[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return list(value) if several else [value]


def scalar(field: Any, value: Any) -> Any:
    """Convert a value for a field. Protobuf refuses 2.0 for an integer, which scripts get by dividing."""
    value = value.item() if isinstance(value, np.generic) else value
    is_whole = isinstance(value, int | float) and value % 1 == 0
    return int(value) if is_whole and field.cpp_type not in FLOATS else value


def prototxt_of(message: Any) -> str:
    """Print a net or a layer. `custom_param` is written as ordinary blocks, which other readers know."""
    layers = message.layer if isinstance(message, caffe_pb2.NetParameter) else [message]
    has_custom = any(layer.custom_param for layer in layers)
    return to_text(message) if has_custom else PROTOBUF_TEXT(message)


# Scripts write `str(n.to_proto())`, and protobuf does not let its classes be subclassed.
PROTOBUF_TEXT = caffe_pb2.NetParameter.__str__
caffe_pb2.NetParameter.__str__ = caffe_pb2.LayerParameter.__str__ = prototxt_of  # type: ignore[method-assign]


def custom_fields(settings: Mapping[str, Any]) -> Iterator[str]:
    """Yield the prototxt of each field of a block that a registered layer type adds to the schema."""
    for name, values in settings.items():
        for value in as_list(values):
            if isinstance(value, Mapping):
                yield f"{name} {{ {' '.join(custom_fields(value))} }}"
            else:
                yield f"{name}: {json.dumps(np.asarray(value).item(), ensure_ascii=False)}"

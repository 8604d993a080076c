"""Text files to messages and back."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from google.protobuf import text_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from ..core import limits
from ..core.errors import CaffeError, LimitError, ParseError, located, raise_all, suggestion
from ..proto import caffe_pb2 as pb
from . import legacy
from .files import FilePath, decode, read_bytes, reading, refuse_stand_ins, writing
from .path_fields import PATH_FIELDS, put_path
from .spellings import respelled
from .text_syntax import Entry, Text, shortened, spelled

M = TypeVar("M", bound=Message)

BINARY = re.compile(rb"\x89HDF|\n.{0,300}?[\x00-\x08\x0e-\x1f]|[\x08\x12]|\xa2\x06", re.DOTALL)
KINDS = {pb.NetParameter.DESCRIPTOR: "net", pb.SolverParameter.DESCRIPTOR: "solver"}

# By layer type, the blocks whose fields are not the schema's, although their name is. The registry fills it.
own_blocks: dict[bytes, set[str]] = {}
# Our types, less any that a user replaced. Another type may have its own fields in a block that a fork named.
built_in_types: set[bytes] = set()
FORK_BLOCKS = {field.name for field in pb.LayerParameter.DESCRIPTOR.fields if field.number > 20000}
# Checks that find unknown layer types and the like, so that the error for an unknown field lists those too.
layer_checks: list[Callable[[Iterable[pb.LayerParameter], str], Iterable[CaffeError]]] = []


def read_net(path: FilePath) -> pb.NetParameter:
    """Reads a net, and upgrades it if it has an older form."""
    return parse_net(contents(path), os.fsdecode(path))


def parse_net(data: bytes, name: str) -> pb.NetParameter:
    with located(name):
        return legacy.upgrade_net(parse(data, pb.NetParameter, name))


def read_solver(path: FilePath) -> pb.SolverParameter:
    with located(os.fsdecode(path)):
        return legacy.upgrade_solver(read(path, pb.SolverParameter))


def read(path: FilePath, kind: type[M]) -> M:
    return parse(contents(path), kind, os.fsdecode(path))


def contents(path: FilePath) -> bytes:
    try:
        return read_bytes(path, limits.TEXT_BYTES)
    except LimitError:
        if os.path.isfile(path):  # most weights are over the limit, and their size is not the fault
            with reading(path) as stream:
                refuse_binary(stream.read(1024), os.fsdecode(path))
        raise


def refuse_binary(start: bytes, name: str) -> None:
    """Call it only once parsing has failed, since a valid prototxt's comment may hold any bytes."""
    if BINARY.match(start):
        raise ParseError(
            "this is a binary file, where a prototxt was expected",
            hint="If it holds weights, the arguments look swapped: the prototxt comes first.",
            place=name,
        ) from None


def parse(data: bytes, kind: type[M], name: str) -> M:
    with located(name):
        refuse_stand_ins(data)
    try:
        text = Text(decode(data), name)
    except ParseError:
        refuse_binary(data, name)
        raise
    message = kind()
    refuse_other_kind(text, message)
    unknown: list[CaffeError] = []
    fill(message, text.entries, text, unknown)
    if unknown and isinstance(message, pb.NetParameter):
        unknown += (error for check in layer_checks for error in check(message.layer, name))
    raise_all(unknown, name)
    return message


def refuse_other_kind(text: Text, message: Message) -> None:
    """Says so if a solver file is given as a net, or the reverse."""
    names = {entry.name for entry in text.entries}
    if message.DESCRIPTOR in KINDS and not names <= set(message.DESCRIPTOR.fields_by_name):
        for descriptor, kind in KINDS.items():
            if names <= set(descriptor.fields_by_name):
                wanted = KINDS[message.DESCRIPTOR]
                raise ParseError(f"this is a {kind} file, where a {wanted} was expected", place=text.name)


def fill(message: Any, entries: list[Entry], text: Text, unknown: list[CaffeError]) -> None:
    """Sets the message's fields from the entries.

    A field or an enum value that the schema lacks is added to `unknown`, so that one error can list them all.
    """
    fields = message.DESCRIPTOR.fields_by_name
    if isinstance(message, pb.IgnoredBlock) and [entry.name for entry in entries] != ["text"]:
        message.text = spelled(entries)
        return
    own = own_blocks_of(entries) if isinstance(message, pb.LayerParameter) else ()
    for entry in respelled(message, entries):
        name, value, start = entry
        if (field := fields.get(name)) is None or name in own:
            keep_custom(message, entry, text, unknown)
            continue
        target = getattr(message, name)
        repeated = hasattr(target, "append")
        if not repeated and message.HasField(name):
            raise ParseError(f'"{name}" takes one value, but is given twice', place=text.place(start))
        if field.message_type is not None and isinstance(value, list):
            child = target.add() if repeated else target
            child.SetInParent()
            fill(child, value, text, unknown)
            if not unknown and (missing := child.FindInitializationErrors()):
                raise ParseError(f'"{name}" needs {" and ".join(missing)}', place=text.place(start))
            continue
        try:
            if name in PATH_FIELDS and field.type == field.TYPE_STRING and isinstance(value, bytes):
                put_path(message, name, value)
            elif repeated:
                target.append(scalar(field, value))
            else:
                setattr(message, name, scalar(field, value))
        except ValueError:
            found = "a block" if isinstance(value, list) else shortened(spelled([entry]).split(": ", 1)[1])
            fact = f'"{name}" takes {expectation(field)}, but is given {found}'
            if field.enum_type is None:
                raise ParseError(fact, place=text.place(start)) from None
            note(unknown, fact, text, start)


def own_blocks_of(layer: list[Entry]) -> set[str]:
    """The names of the layer's blocks that are kept as text, although the schema has such a block."""
    kind = next((value for name, value, _ in layer if name == "type" and isinstance(value, bytes)), b"")
    declared = own_blocks.get(kind, set())
    if kind in built_in_types:
        return declared
    return declared | {entry.name for entry in layer if entry.name in FORK_BLOCKS and not fits(entry)}


def fits(block: Entry) -> bool:
    """Whether the schema's block of that name has every field that this block has."""
    unknown: list[CaffeError] = []
    child = getattr(pb.LayerParameter(), block.name)
    if isinstance(block.value, list) and isinstance(child, Message):
        try:
            fill(child, block.value, Text("", ""), unknown)
        except ParseError:
            return False
    return not unknown


def keep_custom(message: Any, entry: Entry, text: Text, unknown: list[CaffeError]) -> None:
    """Keeps a layer's unknown `*_param` as text, as it may be a user's type's. The registry checks it.

    Any other unknown field is an error, which goes to `unknown`.
    """
    name, value, start = entry
    if isinstance(message, pb.LayerParameter) and name.endswith("_param") and isinstance(value, list):
        message.custom_param.add(name=name, text=spelled(value), line=text.line(start))
    elif error := note(unknown, f'{message.DESCRIPTOR.name} has no field "{shortened(name)}"', text, start):
        error.hint = suggestion(name, message.DESCRIPTOR.fields_by_name)


def note(unknown: list[CaffeError], fact: str, text: Text, start: int) -> ParseError | None:
    """Adds an error to `unknown`, unless that has it already or is full. So a hostile file costs little."""
    if len(unknown) >= limits.LISTED_FAULTS or any(error.fact == fact for error in unknown):
        return None
    error = ParseError(fact, place=text.place(start))
    unknown.append(error)
    return error


def scalar(field: FieldDescriptor, value: str | bytes | list[Entry]) -> object:
    if isinstance(value, bytes) and field.cpp_type == field.CPPTYPE_STRING:
        return value if field.type == field.TYPE_BYTES else as_name(value)
    if isinstance(value, str) and len(value) < 1000:
        match field.cpp_type:
            case field.CPPTYPE_FLOAT | field.CPPTYPE_DOUBLE:
                return text_format.ParseFloat(value)
            case field.CPPTYPE_BOOL:
                return text_format.ParseBool(value)
            case field.CPPTYPE_ENUM:
                return text_format.ParseEnum(field, value)
            case field.CPPTYPE_INT32 | field.CPPTYPE_INT64:
                return text_format.ParseInteger(value, True, field.cpp_type == field.CPPTYPE_INT64)
            case field.CPPTYPE_UINT32:
                return text_format.ParseInteger(value)
    raise ValueError(value)


def as_name(data: bytes) -> str:
    """Decodes a string. Caffe's need not be UTF-8 but protobuf's must, so other bytes become escapes."""
    return data.decode("utf-8", "backslashreplace")


def expectation(field: FieldDescriptor) -> str:
    if field.enum_type is not None:
        return "one of " + ", ".join(field.enum_type.values_by_name)
    return {
        field.CPPTYPE_MESSAGE: "a block in braces",
        field.CPPTYPE_STRING: "text in quotes",
        field.CPPTYPE_BOOL: "true or false",
        field.CPPTYPE_INT32: "a 32-bit integer",
        field.CPPTYPE_INT64: "an integer",
        field.CPPTYPE_UINT32: "a 32-bit integer that is not negative",
    }.get(field.cpp_type, "a number")


def plain_values(block: str) -> dict[str, Any]:
    """A block that has no schema, as a dict. A field that is given more than once becomes a list."""

    def convert(value: str | bytes | list[Entry]) -> Any:
        if isinstance(value, bytes):
            return as_name(value)
        if isinstance(value, str):
            for parse_word in int, text_format.ParseFloat, text_format.ParseBool:
                with suppress(ValueError):
                    return parse_word(value)
            return value
        fields: dict[str, list[Any]] = {}
        for entry in value:
            fields.setdefault(entry.name, []).append(convert(entry.value))
        return {name: values if len(values) > 1 else values[0] for name, values in fields.items()}

    return convert(Text(block, "a custom block").entries)


def to_text(message: Message) -> str:
    """The message as a prototxt, with the blocks that were kept as text back in their own form."""

    def kept_block(block: Any, *_: object) -> str | None:
        if isinstance(block, pb.CustomParameter):
            return f"\0{block.name} {{ {block.text} }}"
        return block.text if isinstance(block, pb.IgnoredBlock) else None

    text = text_format.MessageToString(message, message_formatter=kept_block)
    return re.sub(r"custom_param \{\s*\0(.*)\s*\}", r"\1", text)


def write(message: Message, path: FilePath) -> None:
    with writing(path) as stream:
        stream.write(to_text(message).encode())

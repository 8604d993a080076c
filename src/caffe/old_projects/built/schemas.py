"""Modules that an old protoc generated, which today's protobuf refuses to run."""

import ast
import importlib
import re
from types import ModuleType

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.internal import builder

from ..errors import OldCodeError

SCHEMA = re.compile(r"""\bserialized_pb=(?:_b\()?b?('(?:[^'\\]|\\.)*')""")
IMPORT = re.compile(r"^(?:from (\S+) )?import (\S+_pb2)\b", re.M)


def is_old_schema(text: str) -> bool:
    return bool(re.search(r"^DESCRIPTOR = _?descriptor\.FileDescriptor\(", text, re.M))


def fill(module: ModuleType, text: str) -> None:
    """Make the module's classes from the serialized schema in its text, without running that text."""
    if not (found := SCHEMA.search(text)):
        raise OldCodeError("its schema cannot be read", hint="Run protoc again.", place=module.__file__ or "")
    schema = descriptor_pb2.FileDescriptorProto.FromString(ast.literal_eval(f"b{found[1]}"))
    needed = []
    for package, name in IMPORT.findall(text):
        full_name = f"{package}.{name}" if package.strip(".") else package + name
        needed.append(importlib.import_module(full_name, module.__package__))
    files = [x.DESCRIPTOR for x in needed if x.DESCRIPTOR.name in schema.dependency]
    # A pool of its own, since a project may hold two forks' schemas, with the same names in both.
    pool = next((x.pool for x in files if x.pool is not descriptor_pool.Default()), None)
    pool = pool or descriptor_pool.DescriptorPool()
    for file in files:
        add_with_dependencies(pool, file)
    vars(module)["DESCRIPTOR"] = described = pool.AddSerializedFile(schema.SerializeToString())
    builder.BuildMessageAndEnumDescriptors(described, vars(module))
    builder.BuildTopDescriptorsAndMessages(described, module.__name__, vars(module))


def add_with_dependencies(pool: descriptor_pool.DescriptorPool, file: FileDescriptor) -> None:
    for other in file.dependencies:
        add_with_dependencies(pool, other)
    pool.AddSerializedFile(file.serialized_pb)

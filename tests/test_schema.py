"""The schema's source, its generated module and stock Caffe's schema say the same."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from caffe.backends.onnx import model_pb2
from caffe.proto import caffe_pb2

STOCK = Path(__file__).parent / "cases" / "schema"
FIELD = re.compile(r"(optional|repeated|required) ([\w.]+) (\w+) = (\d+)(?: \[(default|packed) = (.*)\])?;")


def field(number, label, kind, default, packed):
    """Messages and enums go by their last name, and a float by its value."""
    if default and kind == "float":
        default = np.float32(default)
    return int(number), label, kind.split(".")[-1], default, packed


def written(path):
    """{(message or enum, member): facts}, from the text. Reading it needs no protoc of any one version."""
    facts, scope = {}, []
    for line in filter(None, (line.split("//")[0].strip() for line in path.read_text().splitlines())):
        if found := re.fullmatch(r"(?:message|enum) (\w+) \{", line):
            scope.append(found[1])
        elif line == "}":
            scope.pop()
        elif found := FIELD.fullmatch(line):
            label, kind, name, number, option, value = found.groups()
            default = value.strip('"') if option == "default" else None
            facts[".".join(scope), name] = field(number, label, kind, default, option == "packed")
        elif found := re.fullmatch(r"(\w+) = (\d+);", line):
            facts[".".join(scope), found[1]] = int(found[2])
        else:
            assert re.fullmatch(r'syntax = "proto2";|package [\w.]+;', line), f"cannot read: {line}"
    return facts


def generated(module):
    def walk(prefix, messages, enums):
        for enum in enums:
            yield from (((prefix + enum.name, value.name), value.number) for value in enum.value)
        for message in messages:
            for each in message.field:
                label = FieldDescriptorProto.Label.Name(each.label).removeprefix("LABEL_").lower()
                kind = (
                    each.type_name or FieldDescriptorProto.Type.Name(each.type).removeprefix("TYPE_").lower()
                )
                default = each.default_value if each.HasField("default_value") else None
                facts = field(each.number, label, kind, default, each.options.packed)
                yield (prefix + message.name, each.name), facts
            yield from walk(f"{prefix}{message.name}.", message.nested_type, message.enum_type)

    file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    return dict(walk("", file.message_type, file.enum_type))


def stock_rows(name):
    with open(STOCK / name, newline="") as stream:
        return list(csv.reader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


@pytest.mark.parametrize("module", [caffe_pb2, model_pb2])
def test_the_generated_module_agrees_with_its_source(module):
    source = Path(module.__file__.replace("_pb2.py", ".proto"))
    assert generated(module) == written(source), "run tools/generate_protos.py"


def test_every_stock_field_keeps_its_number_type_and_default():
    stock = {
        (message, name): field(number, label, kind, default.strip('"') if default else None, packed == "true")
        for message, name, number, label, kind, default, packed in stock_rows("stock_fields.tsv")
    }
    stock |= {(enum, name): int(number) for enum, name, number in stock_rows("stock_enums.tsv")}
    ours = generated(caffe_pb2)

    assert len(stock) > 500
    assert {key: ours.get(key) for key in stock} == stock


OTHER_TOOL = """
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
for file, package in ("caffe.proto", "caffe"), ("caffe/proto/caffe.proto", "caffe_too"):
    schema = descriptor_pb2.FileDescriptorProto(name=file, package=package)
    schema.enum_type.add(name="Phase").value.add(name="TRAIN", number=0)
    schema.message_type.add(name="NetParameter").field.add(name="name", number=1, type="TYPE_STRING")
    descriptor_pool.Default().AddSerializedFile(schema.SerializeToString())
theirs = descriptor_pool.Default().FindMessageTypeByName("caffe.NetParameter")
Theirs = message_factory.GetMessageClass(theirs)
"""
OURS = "from caffe.proto.caffe_pb2 import NetParameter\n"


@pytest.mark.parametrize("imports", [OTHER_TOOL + OURS, OURS + OTHER_TOOL], ids=["after", "before"])
def test_it_imports_beside_another_tools_copy_of_the_schema(imports):
    script = imports + "print(Theirs.FromString(NetParameter(name='shared').SerializeToString()).name)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("shared\n", "")

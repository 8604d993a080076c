"""The tools that rewrite old files. The expected text is what Caffe 1.0's tools write."""

from pathlib import Path

import pytest
from google.protobuf import text_format

from caffe.proto.caffe_pb2 import NetParameter, SolverParameter

INPUT = 'input: "x" input_dim: [1, 1, 1, 2]'
BLOB = "blobs { num: 1 channels: 1 height: 1 width: 2 data: [3, 4] }"
OLD = {
    "V0": 'layers { bottom: "x" top: "y" layer { name: "ip" type: "innerproduct" num_output: 1 '
    "biasterm: false blobs_lr: 2 BLOB } }",
    "V1": 'layers { bottom: "x" top: "y" name: "ip" type: INNER_PRODUCT blobs_lr: 2 BLOB '
    "inner_product_param { num_output: 1 bias_term: false } }",
}
NEW = """
layer { name: "input" type: "Input" top: "x" input_param { shape { dim: [1, 1, 1, 2] } } }
layer { name: "ip" type: "InnerProduct" bottom: "x" top: "y" param { lr_mult: 2 } BLOB
        inner_product_param { num_output: 1 bias_term: false } }"""


def net(text, blob=""):
    return text_format.Parse(text.replace("BLOB", blob), NetParameter())


@pytest.fixture(params=OLD)
def upgraded(request, command):
    """Both files of an old net, upgraded in place."""
    text = INPUT + OLD[request.param]
    Path("a.prototxt").write_text(text.replace("BLOB", ""))
    Path("a.caffemodel").write_bytes(net(text, BLOB).SerializeToString())
    assert command("upgrade_net_proto_text", "a.prototxt", "a.prototxt")[0] == 0
    assert command("upgrade_net_proto_binary", "a.caffemodel", "a.caffemodel")[0] == 0


def test_an_old_net_and_its_weights_get_todays_form(upgraded):
    assert net(Path("a.prototxt").read_text()) == net(NEW)
    assert NetParameter.FromString(Path("a.caffemodel").read_bytes()) == net(NEW, BLOB)


def test_the_real_caffe_runs_an_upgraded_net(upgraded, real_python):
    y = "caffe.Net('a.prototxt', 'a.caffemodel', 1).forward(x=numpy.ones((1, 1, 1, 2)))['y']"
    assert real_python(f"import caffe, numpy; print({y})") == "[[7.]]\n"


def test_an_old_solver_gets_its_type_by_name(command):
    Path("old.prototxt").write_text("solver_type: NESTEROV base_lr: 0.01")
    assert command("upgrade_solver_proto_text", "old.prototxt", "new.prototxt")[0] == 0
    found = text_format.Parse(Path("new.prototxt").read_text(), SolverParameter())
    assert found == SolverParameter(type="Nesterov", base_lr=0.01)


@pytest.mark.parametrize(
    ("tool", "content", "message"),
    [
        ("upgrade_net_proto_text", "", "no layers"),
        ("upgrade_net_proto_text", "base_lr: 1", "this is a solver file"),
        ("upgrade_net_proto_binary", "", "the file is empty"),
        ("upgrade_net_proto_binary", NEW, "this is a prototxt"),
        ("upgrade_solver_proto_text", "", "no settings"),
    ],
)
def test_a_wrong_file_is_named_and_nothing_is_written(command, tool, content, message):
    Path("old").write_text(content)
    status, _, errors = command(tool, "old", "new")
    assert status == 1 and "old: " in errors and message in errors and not Path("new").exists()

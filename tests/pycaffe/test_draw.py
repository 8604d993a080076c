"""Pictures of nets."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from google.protobuf import text_format
from prototxt import conv, inp, layer

import caffe
from caffe.proto.caffe_pb2 import NetParameter

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")

NET = (
    layer("train", "Data", tops="data label", body="include { phase: TRAIN }")
    + layer("test", "Data", tops="data label", body="exclude { phase: TRAIN }")
    + conv("conv", "data", 8, 3, "stride: 2 pad: 0")
    + layer("relu", "ReLU", "conv", "conv")
    + layer("score", "Accuracy", "conv label", "top-1", "include { phase: TEST }")
)


def parsed(text):
    return text_format.Parse(text, NetParameter())


def arrows(dot):
    """Each as the first lines of the boxes at its ends."""
    names = dict(re.findall(r'(n\d+) \[label="([^"\\]*)[^\]]*shape', dot))
    return {f"{names[start]} {names[end]}" for start, end in re.findall(r"(n\d+) -> (n\d+)", dot)}


@pytest.mark.parametrize(
    ("phase", "expected"),
    [
        (None, {"train conv", "test conv", "conv score", "test score", "score top-1"}),
        (caffe.TRAIN, {"train conv", "conv conv", "train label"}),
        (caffe.TEST, {"test conv", "conv score", "test score", "score top-1"}),
    ],
)
def test_arrows_follow_the_blobs_of_the_phase(phase, expected):
    dot = caffe.draw.draw_net(parsed(NET), "LR", "dot", phase).decode()
    assert arrows(dot) == expected
    assert r'"conv\nConvolution\n3x3, stride 2, 8 out\n+ relu (ReLU)"' in dot


def test_an_in_place_layer_keeps_its_own_box_once_its_blob_has_been_read():
    net = parsed(
        inp("x", 1) + layer("a", "TanH", "x") + layer("b", "ReLU", "x", "x") + layer("c", "Concat", "a x")
    )
    assert arrows(caffe.draw.draw_net(net, "TB", "dot").decode()) == {"x a", "x b", "a c", "b c", "c c"}


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pydot")
def test_an_old_net_is_drawn_and_left_as_it_is():
    text = 'input: "x" layers { name: "y" type: TANH bottom: "x" top: "y" }'
    graph = caffe.draw.get_pydot_graph(net := parsed(text), "BT")
    assert (graph.get("rankdir"), len(graph.get_edges())) == ("BT", 2)
    assert net == parsed(text)


@needs_graphviz
def test_a_name_stays_text():
    name = 'a"]; n9 [image="b.png"] <b>&amp;{|} \\N é\\'
    net = NetParameter(name=name, layer=[{"name": name, "type": "x\ny", "top": [name + "!"]}])
    svg = ElementTree.fromstring(caffe.draw.draw_net(net, "TB", "svg"))
    assert [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")] == [name, r"x\ny", name + "!"]


@needs_graphviz
def test_the_command_writes_the_format_of_the_extension(command):
    Path("net.prototxt").write_text(NET)
    assert (
        command("draw_net", "net.prototxt", "a.PNG", "--rankdir", "LR", "--phase", "TEST", "--display_lrm")[0]
        == 0
    )
    assert Path("a.PNG").read_bytes().startswith(b"\x89PNG")
    status, _, errors = command("draw_net", "net.prototxt", "a.doc")
    assert status == 1 and "could not draw a .doc picture" in errors and not Path("a.doc").exists()


def test_without_graphviz_the_dot_is_written_and_the_cure_named(command, monkeypatch):
    Path("net.prototxt").write_text(NET)
    monkeypatch.setenv("PATH", "")
    status, _, errors = command("draw_net", "net.prototxt", "net.png")
    assert status == 0 and "net.dot" in errors and "install graphviz" in errors
    assert "conv score" in arrows(Path("net.dot").read_text()) and not Path("net.png").exists()
    with pytest.raises(ImportError, match="install graphviz"):
        caffe.draw.draw_net(parsed(NET), "TB")

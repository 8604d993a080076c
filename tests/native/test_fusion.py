"""How many passes over memory the common blocks take. Nothing else would notice if a fusion stopped."""

from collections import Counter

import pytest
from prototxt import conv, inp, layer
from training import write_solver

import caffe
from caffe.backends.native.lower import fusion, nodes
from caffe.backends.native.schedule import program
from caffe.backends.native.schedule.sharing import Sharing


@pytest.fixture
def fused(monkeypatch):
    """The graphs that have been fused so far."""
    graphs = []
    monkeypatch.setattr(program, "fuse", lambda graph: graphs.append(fusion.fuse(graph)) or graphs[-1])
    return graphs


def passes(graph, size=(8, 8)):
    """By kind, the nodes that work on maps of this size."""
    shapes = {node: getattr(node, "shape", graph.shapes[node.output]) for node in graph.nodes}
    return Counter(type(node).__name__ for node, shape in shapes.items() if shape.size == size)


def relu(blob, kind="ReLU"):
    return layer(f"{blob}_relu", kind, blob, blob)


def normalized(name, bottom, outputs, kernel, settings=""):
    return (
        conv(name, bottom, outputs, kernel, f"pad: {kernel // 2} bias_term: false {settings}")
        + layer(f"{name}_bn", "BatchNorm", name, name)
        + layer(f"{name}_scale", "Scale", name, name, "scale_param { bias_term: true }")
    )


X = inp("x", 2, 16, 8, 8)
RESIDUAL = normalized("a", "x", 32, 3) + relu("a") + normalized("b", "a", 16, 3)
RESIDUAL += layer("y", "Eltwise", "x b") + relu("y")
INVERTED = normalized("a", "x", 96, 1) + relu("a", "ReLU6")
INVERTED += normalized("b", "a", 96, 3, "group: 96") + relu("b", "ReLU6")
INVERTED += normalized("c", "b", 16, 1) + layer("y", "Eltwise", "x c")
BRANCHES = [("a", "x", 1), ("b0", "x", 1), ("b", "b0", 3), ("c0", "x", 1), ("c", "c0", 5), ("d", "d0", 1)]
INCEPTION = layer("d0", "Pooling", "x", body="pooling_param { kernel_size: 3 pad: 1 }")
INCEPTION += "".join(conv(y, x, 16, k, f"pad: {k // 2}") + relu(y) for y, x, k in BRANCHES)
INCEPTION += layer("y", "Concat", "a b c d")


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (RESIDUAL, {"Conv": 2}),
        (INVERTED, {"Conv": 1, "Separable": 1}),
        (INCEPTION, {"Conv": 6, "Pool": 1, "ChannelConcat": 1}),
    ],
    ids=["residual", "inverted residual", "inception"],
)
def test_a_blocks_forward_is_little_more_than_its_convolutions(build_net, fused, block, expected):
    build_net(X + block, engine="native").forward()

    assert [passes(graph) for graph in fused] == [{"Copy": 1, **expected}]  # the copy lays out the input


def test_an_inception_blocks_branches_are_written_into_their_concatenation(build_net, fused):
    build_net(X + INCEPTION, engine="native").forward()

    (concat,) = (node for node in fused[0].nodes if isinstance(node, nodes.ChannelConcat))
    places = Sharing(fused[0], {}, set(), lanes=16).inside
    assert [places[name][:2] for name in concat.inputs] == [(concat.output, 16 * i) for i in range(4)]


def test_a_step_is_one_program_with_three_sweeps_for_each_batch_norm_and_one_for_each_update(fused):
    head = layer("pool", "Pooling", "y", body="pooling_param { global_pooling: true }")
    net = X + RESIDUAL + head + inp("label", 2) + layer("loss", "SoftmaxWithLoss", "pool label")

    caffe.get_solver(write_solver(net, "momentum: 0.9 weight_decay: 0.1"), engine="native").step(1)

    (graph,) = fused
    assert passes(graph)["Sweep"] == 2 * 3  # one forward; one for the gradient's sums, and one for itself
    weights = nodes.MapShape(1, 32 * 16 * 3 * 3)
    assert sum(isinstance(node, nodes.Sweep) and node.shape == weights for node in graph.nodes) == 2

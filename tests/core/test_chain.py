"""The math chain."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import fc, inp, layer

import caffe

A, B, Y = [4, 9, 0.25], [-2, 3, 0.5], [1, 10, 100]
LINKS = {
    "set": (lambda op, a, b, y: op.set(7, y), [7, 7, 7]),
    "copy": (lambda op, a, b, y: op.copy(a, y), A),
    "add": (lambda op, a, b, y: op.add(a, b, y), [2, 12, 0.75]),
    "sub": (lambda op, a, b, y: op.sub(a, b, y), [6, 6, -0.25]),
    "mul": (lambda op, a, b, y: op.mul(a, b, y), [-8, 27, 0.125]),
    "div": (lambda op, a, b, y: op.div(a, b, y), [-2, 3, 0.5]),
    "sqr": (lambda op, a, b, y: op.sqr(b, y), A),
    "sqrt": (lambda op, a, b, y: op.sqrt(a, y), [2, 3, 0.5]),
    "powx": (lambda op, a, b, y: op.powx(a, 1.5, y), [8, 27, 0.125]),
    "sign": (lambda op, a, b, y: op.sign(b, y), [-1, 1, 1]),
    "add_scalar": (lambda op, a, b, y: op.add_scalar(-1, y), [0, 9, 99]),
    "scale": (lambda op, a, b, y: op.scale(2, a, y), [8, 18, 0.5]),
    "axpy": (lambda op, a, b, y: op.axpy(2, a, y), [9, 28, 100.5]),
    "axpby": (lambda op, a, b, y: op.axpby(2, a, -1, y), [7, 8, -99.5]),
    "axpby onto its source": (lambda op, a, b, y: op.axpby(2, y, 3, y), [5, 50, 500]),
}


def operand(kind, values):
    """The operand, and a way to read it."""
    if kind in ("array", "strided doubles"):
        array = np.float32(values) if kind == "array" else np.repeat(np.float64(values), 2)[::2]
        return array, lambda: array
    blob, side = caffe.Blob(3, 1), "diff" if kind == "diff_memory" else "data"
    getattr(blob, side).flat = values
    return blob if kind == "blob" else getattr(blob, kind), lambda: getattr(blob, side).ravel()


@pytest.mark.parametrize("kind", ["blob", "data_memory", "diff_memory", "array", "strided doubles"])
@pytest.mark.parametrize("name", LINKS)
def test_a_link_writes_its_last_operand_and_no_other(name, kind):
    (a, read_a), (b, read_b), (y, read_y) = operand(kind, A), operand("blob", B), operand(kind, Y)
    link, expected = LINKS[name]
    op = caffe.Chain()

    assert link(op, a, b, y) is op
    assert_allclose([read_a(), read_b(), read_y()], [A, B, expected], 1e-6)


def test_adagrad_is_one_chain():
    g, u, h = np.float32([3, -6]), caffe.Blob(2), np.float32([16, 64])
    caffe.Chain().sqr(g, u).add(u, h, h).sqrt(h, u).add_scalar(1, u).div(g, u, u).axpby(0.1, u, 0, g)
    assert_allclose([h, g], [[25, 100], [0.3 / 6, -0.6 / 11]], 1e-6)


def test_axpby_with_beta_zero_forgets_a_nan():
    y = np.float32([np.nan])
    caffe.Chain().axpby(2, np.float32([3]), 0, y)
    assert y == 6


def test_dot_and_asum_end_a_chain():
    assert caffe.Chain().dot(np.float32(A), np.float32(B)) == 19.125
    assert caffe.Chain().asum(np.float32(B)) == 5.5


def test_operands_of_unequal_counts_are_refused_not_broadcast():
    with pytest.raises(caffe.ShapeError, match=r"\[1, 3, 3\]"):
        caffe.Chain().add(np.float32([1]), caffe.Blob(3), caffe.Blob(3))


@pytest.mark.parametrize("y", [[0.0], np.zeros(1, int), np.broadcast_to(np.float32(0), 1)])
def test_a_destination_that_could_not_show_the_result_is_refused(y):
    with pytest.raises(caffe.SettingError, match="destination"):
        caffe.Chain().set(1, y)


def test_a_chain_on_a_net_s_memory_shows_in_the_next_forward(build_net, engine):
    net = build_net(inp("x", 1, 2) + fc("y", "x", 1), engine=engine)
    weights, bias = net.params["y"]
    for value in range(1, 4):
        caffe.Chain().set(value, weights).set(0.5, bias)
        assert [net.forward(x=[[1, 2]])["y"].item() for _ in range(4)] == [3 * value + 0.5] * 4


class Square(caffe.Layer):
    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom, top):
        caffe.Chain().sqr(bottom[0], top[0])

    def backward(self, top, propagate_down, bottom):
        diff = bottom[0].diff_memory
        caffe.Chain().mul(bottom[0], top[0].diff_memory, diff).scale(2, diff, diff)


def test_a_python_layer_between_others_can_be_written_with_chains(build_net, engine, monkeypatch):
    monkeypatch.setitem(sys.modules, "chained", SimpleNamespace(Square=Square))
    text = "force_backward: true\n" + inp("x", 2) + layer("a", "Power", "x", body="power_param { shift: 1 }")
    text += layer("b", "Python", "a", body='python_param { module: "chained" layer: "Square" }')
    net = build_net(text + layer("y", "Power", "b", body="power_param { scale: 10 }"), engine=engine)

    assert net.forward(x=[2, -5])["y"].tolist() == [90, 160]
    assert net.backward(y=[1, 2])["x"].tolist() == [60, -160]

"""Arithmetic on weights alone is done in advance."""

import numpy as np
from numpy.testing import assert_allclose

from caffe.backends.onnx.session import UNTUNED
from caffe.ir.folding import with_weights_folded
from caffe.ir.graph import Graph, new_input
from caffe.ir.tracer import Tracer
from caffe.ir.windows import Window

X = np.float32([[[1, 2], [3, 4]]])


def two_affine_steps():
    ops, x = Tracer(), new_input("x", X.shape)
    weights = {new_input(i, (2,)): np.float32(values) for i, values in enumerate([[4, 16], [1, -1], [3, 5]])}
    variance, bias, scale = weights
    first = ops.affine(x, ops.pow(variance, -0.5), bias, 1)
    return x, weights, first, ops.affine(first, scale, ops.mul(bias, 10.0), 1)


def test_two_affine_steps_with_known_factors_become_one():
    x, weights, _, second = two_affine_steps()

    graph, known = with_weights_folded(Graph([second]), weights)

    assert [node.op for node in graph.nodes] == ["mul", "add"]
    assert_allclose(UNTUNED.session(graph, known)({x: X})[0], [[[14.5, 16], [-11.25, -10]]])


def test_a_step_that_is_an_output_too_keeps_its_own_value():
    x, weights, first, second = two_affine_steps()

    found = UNTUNED.session(*with_weights_folded(Graph([first, second]), weights))({x: X})

    assert_allclose(found, [[[[1.5, 2], [-0.25, 0]]], [[[14.5, 16], [-11.25, -10]]]])


def test_an_affine_step_goes_into_a_convolution_with_fewer_weights_than_outputs():
    ops, x = Tracer(), new_input("x", (1, 1, 1, 3))
    arrays = [[[[2]]], [[[3]]]], [1, 0], [10, -1], [0.5, 7]
    weights = {new_input(i, np.shape(values)): np.float32(values) for i, values in enumerate(arrays)}
    filters, bias, scale, shift = weights
    y = ops.affine(ops.conv(x, filters, bias, Window.covering((1, 1)), 1), scale, shift, 1)

    graph, known = with_weights_folded(Graph([y]), weights)

    assert [node.op for node in graph.nodes] == ["conv"]
    (found,) = UNTUNED.session(graph, known)({x: np.float32([[[[0, 1, 2]]]])})
    assert_allclose(found, [[[[10.5, 30.5, 50.5]], [[7, 4, 1]]]])

"""Arithmetic on weights alone is done in advance."""

import numpy as np
from numpy.testing import assert_allclose

from caffe.backends.onnx.session import UNTUNED
from caffe.ir.folding import with_weights_folded
from caffe.ir.graph import Graph, new_input
from caffe.ir.tracer import Tracer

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

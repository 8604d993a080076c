"""`positions` and `length` depend only on a shape, so the kernels never read their operand."""

import numpy as np
from numpy.testing import assert_array_equal

from caffe.backends.native.lower.rewrites import for_kernels
from caffe.backends.native.lower.support import has_kernel, operands
from caffe.backends.native.session import NativeBackend, shared_library
from caffe.backends.onnx.session import OnnxBackend
from caffe.core.sizes import Formulas
from caffe.ir.graph import Graph, new_input
from caffe.ir.tracer import Tracer

from . import test_kernels
from .random_graphs import Recording


def test_what_follows_from_a_fixed_shape_is_computed_in_advance():
    case = Recording()
    ops, x = case.tracer, case.source("input", np.zeros((2, 4)))
    shares = ops.div(ops.positions(ops.exp(x), 1), ops.length(x, 0))
    case.source("param", np.ones(1))

    session = NativeBackend(OnnxBackend(tuned=True)).session(Graph([shares, ops.length(x, 1)]), case.weights)

    assert [y.tolist() for y in session({})] == [[0, 0.5, 1, 1.5], 4]
    assert session.engines().keys() == {"constant"}


def test_an_open_length_is_left_to_a_kernel_that_reads_nothing():
    ops, x = Tracer(), new_input("x", (2, Formulas().open(5)))

    graph = for_kernels(Graph([ops.positions(x, 1), ops.length(x, 1)]))

    assert [(y.op, has_kernel(y), operands(y)) for y in graph.nodes] == [
        ("positions", True, []),
        ("length", True, []),
    ]


def test_the_kernel_counts_on_from_one_threads_share_to_the_next(monkeypatch):
    monkeypatch.setattr(test_kernels, "for_kernels", lambda graph: graph)  # which would make constants
    case = Recording()
    x = case.source("input", np.zeros((3, 50_001)))
    graph = Graph([case.tracer.positions(x, 1), case.tracer.length(x, 0)])

    positions, length = test_kernels.run_guarded(case, graph, shared_library(test_kernels.TARGETS[0]), 3)

    assert_array_equal(positions, np.arange(50_001))
    assert length == 3

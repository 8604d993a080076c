"""Generated code checks nothing, so every kernel runs here between guard pages, at every vector width."""

import os
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from caffe.backends.native.codegen import compiler
from caffe.backends.native.codegen.host import host_targets
from caffe.backends.native.codegen.target import NEON, SSE2
from caffe.backends.native.kernels.functions import FUNCTIONS
from caffe.backends.native.lower.nodes import sliding
from caffe.backends.native.lower.rewrites import for_kernels
from caffe.backends.native.lower.support import has_kernel
from caffe.backends.native.lower.translation import AllowedShortCuts, translate
from caffe.backends.native.schedule.program import Program, Resources
from caffe.backends.native.schedule.stages import PackedWeights
from caffe.backends.native.session import NativeBackend, shared_library
from caffe.backends.native.threads import ThreadPool
from caffe.backends.onnx.session import OnnxBackend
from caffe.ir.graph import Graph

from .guards import GuardedArena, GuardedWorkspace
from .random_graphs import (
    RandomGraph,
    RandomLookups,
    RandomStep,
    RandomVolumes,
    Recording,
    SpottedConvolution,
)

SEEDS = int(os.environ.get("RECAFFE_KERNEL_SEEDS", "14"))  # for each target
# NEON's tiles in x86 code: they spill, but they must give the right answers.
NEON_TILES = replace(NEON, architecture=SSE2.architecture, cpu=SSE2.cpu)
TARGETS = host_targets() + [NEON_TILES] * (SSE2 in host_targets())
KINDS = RandomGraph, RandomStep, RandomLookups, RandomVolumes

every_target = pytest.mark.parametrize("target", TARGETS, ids=lambda t: f"{t.lanes}x{t.registers}")


def run_guarded(case, graph, library, threads=1, at_start=False, may_alarm=True):
    """Runs the graph first on NaNs and then on the case's inputs, and returns the second run's outputs."""
    arenas = [GuardedArena(at_start) for _ in range(3)]
    graph = for_kernels(graph)
    inputs = [x for x in graph.inputs if x in case.inputs]
    assert all(map(has_kernel, graph.nodes))
    nodes = translate(
        graph.nodes, inputs, graph.outputs, case.weights | graph.constants(), AllowedShortCuts()
    )
    shared = Resources(library, PackedWeights(arenas[0]), ThreadPool(), GuardedWorkspace(arenas[1]))
    program = Program(nodes, threads, shared, arenas[1])
    arrays = [arenas[2].zeros(*x.shape) for x in inputs + graph.outputs]
    for array in arrays:
        array[...] = np.nan  # whatever the second run reads without having written it will show
    program(arrays)
    for x, array in zip(inputs, arrays, strict=False):
        array[...] = case.inputs[x]
    assert program(arrays) or may_alarm
    assert all(arena.intact() for arena in arenas)
    return arrays[len(inputs) :]


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", KINDS)
@every_target
def test_random_graphs_match_numpy_in_bounds_and_alike_on_any_team(target, kind, seed):
    case, library = kind(seed, (target.lanes, target.registers)), shared_library(target)

    alone = run_guarded(case, case.graph, library, threads=1, at_start=True)
    together = run_guarded(case, case.graph, library, threads=(3, 3, 16)[seed % 3], at_start=False)

    for y, first, second in zip(case.graph.outputs, alone, together, strict=True):
        expected = case.values[y]
        assert_allclose(first, expected, rtol=0, atol=2e-4 * max(1, np.abs(expected).max()), err_msg=y.op)
        assert_array_equal(first, second, err_msg=y.op)


@pytest.mark.parametrize("seed", range(6))
@every_target
def test_ordinary_values_raise_no_alarm(target, seed):
    case = SpottedConvolution(seed, 5.0)
    run_guarded(case, case.graph, shared_library(target), may_alarm=False)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("limit", host_targets(), ids=lambda limit: limit.cpu)
def test_an_odd_value_reaches_only_the_outputs_that_see_it(monkeypatch, limit, seed):
    monkeypatch.setattr("caffe.backends.native.codegen.host._most_lanes", limit.lanes)
    marked = SpottedConvolution(seed, np.nan)
    reached = np.isnan(marked.values[marked.graph.outputs[0]])
    for spot in -9999.0, 1e6, 1e10, -1e30, np.inf, np.nan:
        case = SpottedConvolution(seed, spot)
        expected = case.values[case.graph.outputs[0]]

        (found,) = NativeBackend(OnnxBackend(tuned=True)).session(case.graph, case.weights)(case.inputs)

        assert_allclose(found[~reached], expected[~reached], rtol=0, atol=1e-3, err_msg=str(spot))
        assert_allclose(found[reached], expected[reached], atol=1e-4 * abs(spot) if np.isfinite(spot) else 0)


SETTINGS = {
    "pow": [(p,) for p in (0.0, 1.0, 2.0, -3.0, 0.5, -0.5, 0.75, -1.3, 6.0, 7.0)],
    "relu": [(0.0,), (0.25,)],
    "elu": [(0.5,)],
    "clip": [(-1.0, 6.0)],
}


@every_target
def test_every_function_is_accurate_over_the_whole_range_of_floats(target):
    sizes = np.concatenate([np.geomspace(1e-30, 1e30, 601), np.linspace(0.01, 88.7, 999), [0, 1, 89, np.inf]])
    numbers = np.concatenate([sizes, -sizes[:-4], [-1, -89, -np.inf, np.nan]])
    case, results = Recording(), []
    x, y = case.source("input", numbers), case.source("input", np.roll(numbers, 1))
    two = [(y,), (1.0,)]
    operands = {**dict.fromkeys(["add", "sub", "mul", "div", "greater", "equal", "maximum"], two), **SETTINGS}
    for name in FUNCTIONS:
        results += [case.apply(name, x, *more) for more in (operands | {"where": [(y, 2.0)]}).get(name, [()])]

    for result, found in zip(results, run_guarded(case, Graph(results), shared_library(target)), strict=True):
        with np.errstate(over="ignore"):
            expected = case.values[result].astype(np.float32)
        if result.op == "pow" and result.args[1] % 1:  # NumPy takes a square root for some, unlike C
            expected[numbers == -np.inf] = expected[numbers == np.inf]
        rtol = 2e-5 if result.op == "pow" else 1e-6
        atol = 2e-7 if result.op in ("softplus", "elu") else 1e-37  # these add 1, as Caffe does
        assert_allclose(found, expected, rtol, atol, err_msg=f"{result.op} {result.args[1:]}")


def test_the_random_graphs_reach_every_kernel_and_each_compiles_for_aarch64():
    target = TARGETS[-1]
    library, machine = shared_library(target), compiler.target_machine(NEON)
    for kind, seed in product(KINDS, range(SEEDS)):
        case = kind(seed, (target.lanes, target.registers))
        run_guarded(case, case.graph, library)

    examples = {key[0].__name__: key for key in library.kernels}
    code = {name: machine.emit_assembly(compiler.build(NEON, *key)) for name, key in examples.items()}

    assert code.keys() >= {
        *("convolve", "transform_patches", "multiply", "transform_output", "depthwise", "pool", "resize"),
        *("lrn", "softmax", "channel_sum", "sweep", "copy", "clear"),
        *("take_part", "pack", "transform_weights", "roi_pool", "scatter", "gather", "arg_max"),
        *("correlate", "correlate_depthwise", "transform_sums", "add_parts", "pool_with_indices", "unpool"),
        *("part_moments", "pooled_moments", "neighbour_mean"),
    }
    assert all(compiler.compiled(NEON, *key) for key in examples.values())
    assert "fmla" in code["convolve"] and "fpcr" in code["take_part"].lower()


@pytest.mark.parametrize(
    "misuse",
    [
        *(
            lambda ops, x, i=i: ops.take(x, ops.constant(i), 1)
            for i in ([0, 1, 3], [3, 4], [-1, 0], [np.nan])
        ),
        lambda ops, x: ops.reshape(x, (7, 100)),
        lambda ops, x: ops.transpose(x, (0, 1, 1, 2)),
        lambda ops, x: ops.concat([x, ops.slice(x, 2, 0, 1)], 1),
        lambda ops, x: ops.crop(x, x, 2, (0, 1)),
        lambda ops, x: ops.pad(x, (-1, 0), (0, 0)),
        lambda ops, x: ops.softmax(x, -1),
        lambda ops, x: ops.sum(x, (1, 1)),
        lambda ops, x: ops.affine(x, ops.constant([1, 2]), None, 1),
        lambda ops, x: ops.prelu(x, ops.constant([1, 2])),
        lambda ops, x: ops.linear(ops.reshape(x, (2, -1)), ops.constant(np.ones((3, 5))), None),
        lambda ops, x: ops.conv(x, ops.constant(np.ones((3, 5, 1, 1))), None, sliding(), 1),
        lambda ops, x: ops.conv(x, ops.constant(np.ones((3, 4, 1, 1))), None, sliding((2, 2)), 1),
        lambda ops, x: ops.conv(x, ops.constant(np.ones((3, 2, 1, 1))), None, sliding(), 2),
        lambda ops, x: ops.conv(x, ops.constant(np.ones((3, 4, 1, 1))), ops.constant([1, 2]), sliding(), 1),
        lambda ops, x: ops.deconv(x, ops.constant(np.ones((5, 4, 1, 1))), None, sliding(), 1),
        lambda ops, x: ops.roi_max_pool(x, ops.constant(np.ones((3, 4))), (2, 2), 1.0),
        lambda ops, x: ops.put_along(ops.reshape(x, (2, 4, 9)), ops.reshape(x, (2, 9, 4)), 9),
        lambda ops, x: ops.top_k(x, 1, -1),
    ],
)
def test_operands_that_do_not_fit_never_reach_a_kernel(misuse):
    case = Recording()
    y = misuse(case.tracer, case.source("input", np.zeros((2, 4, 3, 3))))
    assert not has_kernel(y)


def test_concats_may_be_nested_to_any_depth():
    case = Recording()
    y = x = case.apply("resize", case.source("input", np.ones((1, 16, 1, 1))), (1, 2))
    for number in range(1100):
        y = case.apply("concat", [y, case.apply("add", x, float(number % 2))], 1)

    (found,) = run_guarded(case, Graph([y]), shared_library(TARGETS[0]))

    assert_array_equal(found, case.values[y])

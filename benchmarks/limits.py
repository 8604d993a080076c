"""How near each model's forward comes to the machine's two limits, arithmetic and memory."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from math import prod
from operator import add
from statistics import median
from unittest.mock import patch

import numpy as np

import caffe
from caffe.backends.native.codegen.emitter import Emitter, Int, Local, Pointer
from caffe.backends.native.codegen.host import best_target
from caffe.backends.native.codegen.library import Call
from caffe.backends.native.kernels import toom_cook, winograd
from caffe.backends.native.lower import nodes
from caffe.backends.native.schedule import program
from caffe.backends.native.schedule.arena import LINE_WORDS, Address, Arena
from caffe.backends.native.session import shared_library

from .node_times import Profile, parts_of, work_of
from .peak import peak_flops
from .suite import Suite
from .tables import table

KINDS = {"gemm": "Direct", "winograd": "Winograd", "separable": "Fused runs", "bands": "Fused runs"}
LOSSES = [*dict.fromkeys(KINDS.values()), "Other kernels", "Threads"]
RUNS, STREAMS = 15, 8


def demands(graph: nodes.NodeGraph, node: nodes.MapNode) -> np.ndarray:
    """The operations that its products do, by the method that was chosen, and the bytes of their weights."""
    total = np.zeros(2)
    for conv in (part for part in parts_of(node) if isinstance(part, nodes.Conv)):
        y = graph.shapes[conv.output]
        rows, weights = y.pixels, y.channels * conv.filters.terms.size
        if not conv.depthwise and (form := winograd.form_of(conv, y)):
            rows = toom_cook.count_patches(form, y, conv.window)
            weights = weights // prod(conv.window.kernel) * winograd.count_positions(form)
        total += 2 * rows * weights, 4 * weights
    return total


class Demands(Profile):
    def __init__(self) -> None:
        super().__init__()
        self.of_nodes: list[np.ndarray] = []

    def plan_node(self, plan, graph: nodes.NodeGraph, node: nodes.MapNode, planner) -> None:
        super().plan_node(plan, graph, node, planner)
        self.of_nodes.append(demands(graph, node))


def read(f: Emitter, *, turns: Int, words: Int, source: Pointer) -> None:
    """A kernel that reads several streams at once, which is the fastest way that we know."""
    peak = Local(f.constant(0))
    with f.loop(turns), f.loop(words, LINE_WORDS) as word:
        places = [source + (words * stream + word) for stream in range(STREAMS)]
        for place in places:
            f.prefetch(place + 16 * LINE_WORDS, level=1)
        peak.value += reduce(add, map(f.load, places))
    f.store(source, peak.value)


def read_speed(size: int, threads: int) -> float:
    """The bytes a second at which the threads read an array of this size again and again."""
    lines, turns = size // (4 * LINE_WORDS * STREAMS * threads) | 1, max(1, (1 << 29) // size)
    parts = Arena().zeros(threads, STREAMS, lines * LINE_WORDS)
    parts.fill(0)  # which gives each page memory of its own
    kernel = shared_library(best_target()).get(read)
    calls = [kernel(turns=turns, words=lines * LINE_WORDS, source=Address.of(part)) for part in parts]

    def seconds() -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            pool.map(Call.run, calls)
        return time.perf_counter() - start

    return parts.nbytes * turns / min(seconds() for _ in range(5))


def timed(run) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def limits(suite: Suite) -> None:
    """Each forward's share of what arithmetic and memory allow, and where the rest of its time goes."""
    threads, peak, rows = caffe.get_num_threads(), peak_flops(), []
    for model in suite.models("classifiers"):
        together, profile = work_of(model, None), Demands()
        together()
        with patch.multiple(program, Timetable=profile.timetable, plan_nodes=profile.plan_nodes):
            alone = work_of(model, None)  # the same plan, whose nodes run one by one on one thread
            alone()
        seconds = median([alone(), together(), timed(together)][-1] for _ in range(RUNS))
        speed = read_speed(int(sum(profile.of_nodes)[1]), threads)
        least = [max(flops / peak, size / speed) for flops, size in profile.of_nodes]
        lost = Counter()
        for (_, number, kind, *_), times in profile.seconds.items():
            lost[KINDS.get(kind, "Other kernels")] += median(times) / threads - least[number]
        lost["Threads"] = seconds - sum(least) - lost.total()
        shares = [sum(least) / seconds, *(lost[name] / seconds for name in LOSSES)]
        rows.append([f"`{model.name}`", speed / 1e9, *(f"{share:.0%}" for share in shares)])
    table(f"At a peak of {peak / 1e9:.0f} GFLOP/s", ["Reads, GB/s", "Share of the limit", *LOSSES], rows)

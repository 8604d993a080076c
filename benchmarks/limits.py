"""How near each model's forward comes to the machine's two limits, arithmetic and memory."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from math import prod
from statistics import median
from unittest.mock import patch

import numpy as np

import caffe
from caffe.backends.native.kernels import toom_cook, winograd
from caffe.backends.native.lower import nodes
from caffe.backends.native.schedule import program

from .node_times import Profile, parts_of, work_of
from .peak import peak_flops
from .suite import Suite
from .tables import table

KINDS = {"gemm": "Direct", "winograd": "Winograd", "separable": "Fused runs", "bands": "Fused runs"}
LOSSES = [*dict.fromkeys(KINDS.values()), "Other kernels", "Threads"]
RUNS = 15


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


def read_speed(size: int, threads: int) -> float:
    """The bytes a second at which the threads read an array of this size again and again."""
    parts, turns = np.array_split(np.ones(size // 4, np.float32), threads), max(1, (1 << 28) // size)

    def seconds() -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            pool.map(lambda part: np.broadcast_to(part, (turns, len(part))).max(axis=1), parts)
        return time.perf_counter() - start

    return size * turns / min(seconds() for _ in range(5))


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

"""Where the time of a forward or a training step goes on the native kernels, on one thread.

python -m benchmarks.node_times MODEL_FOLDER [--train BATCH] [--nodes]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from math import prod
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

import caffe
from caffe.backends.native.lower import nodes
from caffe.backends.native.schedule import program
from caffe.backends.native.schedule.bands import BandedRun
from caffe.backends.native.threads import EncodedCalls, Timetable

from .models import Model
from .tables import table
from .training_files import from_arrays, write_solver


class Profile:
    """Stands in for the planners and the timetable, so that each node runs and is timed on its own."""

    def __init__(self) -> None:
        self.planned: list[tuple[str, str, int, range]] = []
        self.seconds: dict[tuple, list[float]] = defaultdict(list)

    def plan_node(self, plan, graph: nodes.NodeGraph, node: nodes.MapNode, planner) -> None:
        first = len(plan.stages)
        planner(plan, node)
        kind = planner.__name__.removeprefix("plan_")
        self.planned.append((kind, *described(graph, node), range(first, len(plan.stages))))

    def plan_nodes(self, plan, graph: nodes.NodeGraph, planners: list) -> None:
        for node, planner in zip(graph.nodes, planners, strict=True):
            self.plan_node(plan, graph, node, planner)

    def timetable(self, calls: EncodedCalls, *others) -> "TimedParts":
        items, parts = np.append(0, calls.stage_sizes.cumsum()), []
        for number, (*key, stages) in enumerate(self.planned):
            if stages:
                starts = calls.item_starts[items[stages.start] : items[stages.stop] + 1]
                own = calls.words[starts[0] : starts[-1]], starts - starts[0], calls.stage_sizes[stages]
                times = self.seconds[id(calls.words), number, *key]
                parts.append((Timetable(EncodedCalls(*own), *others), times))
        self.planned = []
        return TimedParts(parts, calls)


class TimedParts:
    threads = 1

    def __init__(self, parts: list, calls: EncodedCalls) -> None:
        self._parts, self._calls = parts, calls

    def take_part(self, thread: int) -> None:
        for part, times in self._parts:
            start = time.thread_time()
            part.take_part(0)
            times.append(time.thread_time() - start)


def parts_of(node: nodes.MapNode) -> list[nodes.MapNode]:
    if isinstance(node, BandedRun):
        return [link.node for link in node.links]
    return [node.depthwise, node.pointwise] if isinstance(node, nodes.Separable) else [node]


def described(graph: nodes.NodeGraph, node: nodes.MapNode) -> tuple[str, int]:
    """Its shapes, and the operations of a product by the direct method."""
    shapes = [graph.shapes[name] for name in (*node.inputs[:1], node.output)]
    flops = 0
    for part in parts_of(node):
        if isinstance(part, nodes.Conv):
            flops += 2 * prod(graph.shapes[part.output]) * part.filters.terms.size
    if isinstance(node, nodes.MapCorrelation):
        flops = 2 * graph.shapes[node.inputs[1]].pixels * prod(shapes[1])
    if isinstance(node, nodes.Sweep):
        full = sum(graph.shapes[name] == node.shape for name in node.inputs)
        stored = sum(isinstance(part, nodes.Formula) for part in node.parts)
        return f"{tuple(node.shape)} reads {full}, stores {stored}, sums {len(node.parts) - stored}", 0
    window = getattr(node, "window", None)
    return " to ".join(str(tuple(x)) for x in shapes) + (f" by {window.kernel}" if window else ""), flops


def work_of(model: Model, batch: int | None):
    inputs = model.inputs(batch or 1)
    if not batch:
        net = caffe.Net(model.prototxt, caffe.TEST, weights=model.weights, engine="native")
        for name, values in inputs.items():
            net.blobs[name].reshape(*values.shape)
        return lambda: net.forward(**inputs)
    solver = caffe.get_solver(write_solver(model, from_arrays(model, batch)), engine="native")
    solver.net.copy_from(model.weights)
    for name, values in inputs.items():
        solver.net.blobs[name].write(values)
    return lambda: solver.step(1)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.node_times", description=__doc__)
    parser.add_argument("model", type=Path, help="a folder with a deploy.prototxt")
    parser.add_argument("--train", type=int, metavar="BATCH")
    parser.add_argument("--nodes", type=int, default=0, help="list so many of the slowest kinds of node")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", type=Path, help="where to keep weights for the next run")
    args = parser.parse_args()
    caffe.init_log(2)
    caffe.set_num_threads(1)
    profile = Profile()
    with tempfile.TemporaryDirectory() as folder, patch.object(program, "Timetable", profile.timetable):
        run = work_of(Model(args.model.name, args.model, args.work or Path(folder)), args.train)
        with patch.object(program, "plan_nodes", profile.plan_nodes):
            for _ in range(args.runs + 2):
                run()
    for title, width, count in ("Node", 2, args.nodes), ("Kernel", 1, None):
        sums = defaultdict(lambda: np.zeros(3))
        for (_, _, *key, flops), times in profile.seconds.items():
            sums[" ".join(key[:width])] += 1, median(times[-args.runs :]), flops
        rows = sorted(sums.items(), key=lambda pair: -pair[1][1])
        rows = [*rows[:count], ("all", sum(sums.values()))]
        table(title, ["Count", "ms", "GFLOPS"], ([k, int(n), 1e3 * s, f / s / 1e9] for k, (n, s, f) in rows))


if __name__ == "__main__":
    main()

"""How evenly a forward or a step divides among more threads than this machine has. It is an estimate.

python -m benchmarks.balance MODEL_FOLDER [--train BATCH] [--threads 16]

It plans for so many threads, times every item on one, and shares each stage's items out as the threads would.
That shows work which does not divide. It knows nothing of memory's bandwidth, which real cores share.
"""

import argparse
import heapq
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np

import caffe
from caffe.backends.native.schedule import program
from caffe.backends.native.threads import EncodedCalls, Timetable

from .models import Model
from .node_times import Profile, work_of
from .tables import table

BARRIER = 1e-6  # seconds for a finished stage to become known on the other cores


class TimedItems(Profile):
    """Stands in for the timetable too."""

    threads = 1

    def timetable(self, calls: EncodedCalls, threads: int, *others) -> "TimedItems":
        def item(start: int, stop: int) -> Timetable:
            own = EncodedCalls(calls.words[start:stop], np.array([0, stop - start]), np.array([1]))
            return Timetable(own, threads, *others)

        self.items = [item(*ends) for ends in pairwise(calls.item_starts)]
        self.ends, self.times = np.append(0, calls.stage_sizes.cumsum()), []
        self.nodes, self.planned = self.planned, []
        return self

    def take_part(self, thread: int) -> None:
        stamps = [time.perf_counter()]
        for item in self.items:
            item.take_part(0)
            stamps.append(time.perf_counter())
        self.times.append(np.diff(stamps))


def shared_out(seconds: np.ndarray, threads: int) -> float:
    free_at = [0.0] * threads
    for item in seconds:
        heapq.heapreplace(free_at, free_at[0] + item)
    return max(free_at) + BARRIER * (len(seconds) > 1)


def estimate(model: Model, batch: int | None, threads: int) -> tuple[float, Counter]:
    """The seconds of a run, and by node how many of them its threads are idle for."""
    timed = TimedItems()
    caffe.set_num_threads(threads)
    with patch.multiple(program, Timetable=timed.timetable, plan_nodes=timed.plan_nodes):
        run = work_of(model, batch)
        for _ in range(6):
            run()
    seconds = np.min(timed.times, axis=0)
    seconds -= seconds.min()  # which is the cost of a call from Python
    stages, idle = [seconds[start:stop] for start, stop in pairwise(timed.ends)], Counter()
    for kind, shapes, _, own in timed.nodes:
        idle[f"{kind} {shapes}"] += sum(
            shared_out(stages[i], threads) - stages[i].sum() / threads for i in own
        )
    return sum(shared_out(stage, threads) for stage in stages), idle


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.balance", description=__doc__)
    parser.add_argument("model", type=Path, help="a folder with a deploy.prototxt")
    parser.add_argument("--train", type=int, metavar="BATCH")
    parser.add_argument("--threads", type=int, nargs="+", default=[2, 4, 8, 12, 16])
    parser.add_argument("--nodes", type=int, default=0, help="list so many of the nodes that divide worst")
    parser.add_argument("--work", type=Path, help="where to keep weights for the next run")
    args = parser.parse_args()
    caffe.init_log(2)
    with tempfile.TemporaryDirectory() as folder:
        model = Model(args.model.name, args.model, args.work or Path(folder))
        (alone, _), *others = (estimate(model, args.train, count) for count in (1, *args.threads))
    table("Estimated speed-up", map(str, args.threads), [[model.name, *(alone / x for x, _ in others)]])
    if args.nodes:
        seconds, idle = others[-1]
        table("Node", ["Idle"], ([name, f"{x / seconds:.1%}"] for name, x in idle.most_common(args.nodes)))


if __name__ == "__main__":
    main()

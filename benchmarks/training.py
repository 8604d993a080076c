"""The jobs that time training."""

import os
import re
import subprocess
import sys
import time
from math import isclose
from statistics import median
from unittest.mock import patch

import caffe
from caffe.data.prefetch import Prefetcher

from .models import Model
from .race import ROUNDS, Result, race
from .suite import Suite
from .tables import US, comparison, table
from .training_files import from_annotated_jpegs, from_arrays, from_jpegs, from_raw_records, write_solver

PEERS = ["PyTorch", "Tuned PyTorch", "Caffe"]
FEEDS = {"raw records": from_raw_records, "JPEGs": from_jpegs, "annotated JPEGs": from_annotated_jpegs}


def race_a_step(suite: Suite, model: Model, batch: int, peers: list[str], **options) -> dict[str, Result]:
    job = model.job(batch) | options | {"solver": write_solver(model, from_arrays(model, batch))}
    results = race(suite.pythons, [US, *peers], job)
    repeatable = not any(layer.type == "Dropout" for layer in model.spec.layer)
    tolerance = 0.01 if options.get("precision", "fp32") == "fp32" else 0.05
    if repeatable and not all(isclose(x.loss, results[US].loss, rel_tol=tolerance) for x in results.values()):
        sys.exit(f"{model.name}: the losses after one step differ: {results}")
    return results


def race_steps(suite: Suite, title: str, avx2: bool) -> None:
    races = {
        f"{model.name}, {batch}": race_a_step(suite, model, batch, PEERS, avx2=avx2)
        for model, batch in suite.with_batches("training")
    }
    comparison(f"{title}, ms", races)
    comparison(f"{title}, peak MB", races, lambda result: result.peak)
    table(title, ["First step, s"], ([f"`{name}`", found[US].slowest] for name, found in races.items()))


def step(suite: Suite) -> None:
    """A training step, against PyTorch and the real Caffe."""
    race_steps(suite, "Training step", avx2=False)


def step_avx2(suite: Suite) -> None:
    """The same, with every contender limited to AVX2."""
    race_steps(suite, "Training step with AVX2", avx2=True)


def step_tiny(suite: Suite) -> None:
    """A step of a net with ten weights."""
    races = {"tiny, 4": race_a_step(suite, Model("tiny", None, suite.work), 4, PEERS)}
    comparison("Training step, microseconds", races, lambda result: 1e6 * result.seconds)


def step_growth(suite: Suite) -> None:
    """A step's time and memory at ten times the batch."""
    rows = []
    for model, batch in suite.with_batches("training"):
        small, large = (race_a_step(suite, model, size, [])[US] for size in (batch, 10 * batch))
        rows.append([f"`{model.name}, {batch}`", large.seconds / small.seconds, large.peak / small.peak])
    table("Ten times the batch", ["Time, ratio", "Peak memory, ratio"], rows)


def timed_steps(solver: caffe.Solver, count: int) -> tuple[float, float]:
    """Seconds in all, and until batches came. A GPU may be busy during that wait."""
    waits, take = [], Prefetcher.take

    def timed_take(*arguments):
        start = time.perf_counter()
        batch = take(*arguments)
        waits.append(time.perf_counter() - start)
        return batch

    with patch.object(Prefetcher, "take", timed_take):
        start = time.perf_counter()
        solver.step(count)
        return time.perf_counter() - start, sum(waits)


def feeding(suite: Suite) -> None:
    """The share of a step that the training thread waits for its data."""
    rows = []
    for role, feed in FEEDS.items():
        for model, batch in suite.with_batches(role):
            solver = caffe.get_solver(write_solver(model, feed(model, batch)))
            solver.net.copy_from(model.weights)
            solver.step(3)
            steps = 1 + int(8 / timed_steps(solver, 1)[0])
            total, waiting = timed_steps(solver, steps)
            rows.append([f"`{model.name}, {batch}`, {role}", 1000 * total / steps, f"{waiting / total:.1%}"])
    table("Fed from an LMDB", ["Step, ms", "Waiting for data"], rows)


def scaling(suite: Suite) -> None:
    """From one worker to two, each with one thread."""
    rows, logging = [], os.environ | {"GLOG_minloglevel": "0"}  # the speeds are read from the log
    for model, batch in suite.with_batches("scaling"):
        solver = write_solver(
            model, from_raw_records(model, batch), max_iter=61, display=10, snapshot_after_train=False
        )
        command = [
            sys.executable,
            "-m",
            "caffe",
            "train",
            "-solver",
            solver,
            "-weights",
            model.weights,
            "-threads=1",
        ]
        speeds = {1: [], 2: []}
        for workers in list(speeds) * ROUNDS:
            log = subprocess.run(
                [*command, f"-workers={workers}"], capture_output=True, text=True, check=True, env=logging
            ).stderr
            speeds[workers] += [workers * batch * float(x) for x in re.findall(r"\((\S+) iter/s", log)[2:]]
        one, two = map(median, speeds.values())
        floats = sum(blob.count for blobs in caffe.Net(model.prototxt).params.values() for blob in blobs)
        rows.append([f"`{model.name}, {batch}`", one, two, f"{two / one:.2f}", 4 * floats / 1e6])
    table("Pictures/s", ["One worker", "Two workers", "Ratio", "Gradients, MB"], rows)

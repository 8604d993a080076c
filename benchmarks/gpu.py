"""The jobs that need a GPU."""

import sys

import caffe
from caffe.runtime.mode import PRECISIONS, gpu_count

from .race import race
from .suite import Suite
from .tables import US, comparison, table
from .training import race_a_step, timed_steps
from .training_files import from_jpegs, write_solver

PEERS = ["PyTorch", "Graphed PyTorch", "Compiled PyTorch"]
STEPS_TO_FUSE, FORWARDS_TO_FUSE = 25, 1005


def has_gpu() -> bool:
    if not gpu_count(warn=False):
        print("There is no GPU, so that job is skipped.", file=sys.stderr)
    return gpu_count(warn=False) > 0


def races(suite: Suite) -> None:
    """A training step and a batch-1 forward on a GPU, against PyTorch, at each precision."""
    for precision in PRECISIONS if has_gpu() else ():
        models, options = suite.with_batches("gpu"), {"gpu": True, "precision": precision}
        steps = {
            f"{model.name}, {batch}": race_a_step(
                suite, model, batch, PEERS, warm_up=STEPS_TO_FUSE, **options
            )
            for model, batch in models
        }
        comparison(f"GPU training step, {precision}, ms", steps)
        options["warm_up"] = FORWARDS_TO_FUSE
        forwards = {
            model.name: race(suite.pythons, [US, *PEERS], model.job() | options) for model, _ in models
        }
        comparison(f"GPU batch 1, {precision}, ms", forwards)


def feeding(suite: Suite) -> None:
    """The share of training on a GPU that is spent waiting for JPEGs from an LMDB."""
    if has_gpu():
        caffe.set_mode_gpu()
        rows = []
        for model, batch in suite.with_batches("gpu feeding"):
            solver = caffe.get_solver(write_solver(model, from_jpegs(model, batch)))
            solver.net.copy_from(model.weights)
            solver.step(STEPS_TO_FUSE)
            total, waiting = timed_steps(solver, 100)
            rows.append([f"`{model.name}, {batch}`", 100 * batch / total, f"{waiting / total:.1%}"])
        table("Fed from an LMDB, GPU", ["Pictures/s", "Waiting for data"], rows)
        caffe.set_mode_cpu()

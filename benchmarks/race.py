"""Contenders take turns, so that a machine's drift falls on all of them alike."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import caffe

ROUNDS = 3
COLD_ROUNDS = 5  # after one that warms every cache
ON_KERNELS = "recaffe on its kernels"
SETTLE = 0.25  # seconds for the last contender's threads to stop spinning
SLOW_BLAS = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"  # where these are set, they slow the real Caffe


@dataclass(frozen=True)
class Pythons:
    peers: str
    caffe: str | None

    def of(self, runtime: str) -> str | None:
        if runtime.startswith("recaffe") or runtime.endswith("PyTorch"):
            return sys.executable
        return self.caffe if runtime == "Caffe" else self.peers


@dataclass(frozen=True)
class Result:
    seconds: float
    peak: float  # MB
    slowest: float = 0.0  # of the forwards that follow the first, or the first training step
    loss: float = 0.0  # after one training step


class FailedError(Exception):
    """A runtime is not installed, cannot load a model, or gives the wrong output."""


class Contender(ExitStack):
    def __init__(self, pythons: Pythons, runtime: str, job: dict) -> None:
        super().__init__()
        if not (python := pythons.of(runtime)):
            raise FailedError("it is not installed")
        job = {"threads": caffe.get_num_threads()} | job | {"runtime": runtime}
        self._errors = self.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self._process = self.enter_context(
            subprocess.Popen(
                [python, Path(__file__).with_name("contender.py"), json.dumps(job, default=str)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                text=True,
                env={name: value for name, value in os.environ.items() if name not in SLOW_BLAS},
            )
        )

    def start_turn(self) -> None:
        print(file=self._process.stdin, flush=True)

    def report(self) -> dict:
        if line := self._process.stdout.readline():
            return json.loads(line)
        self._errors.seek(0)
        raise FailedError(self._errors.read().strip().rpartition("\n")[2][:200])

    def turn(self) -> dict:
        time.sleep(SETTLE)
        self.start_turn()
        return self.report()


def race(pythons: Pythons, runtimes: list[str], job: dict) -> dict[str, Result]:
    """A runtime that fails is named, and left out."""
    with ExitStack() as stack:
        ready = {}
        for runtime in runtimes:
            try:
                contender = stack.enter_context(Contender(pythons, runtime, job))
                ready[runtime] = contender, contender.report()
            except FailedError as error:
                print(f"{job['name']}, {runtime}: {error}", file=sys.stderr)
        rounds = [
            {runtime: contender.turn() for runtime, (contender, _) in ready.items()} for _ in range(ROUNDS)
        ]
    return {
        runtime: Result(
            median(median(turns[runtime]["times"]) for turns in rounds),
            **start | {"peak": rounds[-1][runtime]["peak"]},
        )
        for runtime, (_, start) in ready.items()
    }


def cold_starts(pythons: Pythons, runtimes: list[str], job: dict) -> dict[str, Result]:
    """From starting the process to having the first output."""
    runs = {runtime: [] for runtime in runtimes}
    for _ in range(1 + COLD_ROUNDS):
        for runtime in list(runs):
            try:
                start = time.perf_counter()
                with Contender(pythons, runtime, job | {"cold": True}) as contender:
                    peak = contender.report()["peak"]
                    runs[runtime].append((time.perf_counter() - start, peak))
            except FailedError as error:
                print(f"{job['name']}, {runtime}: {error}", file=sys.stderr)
                del runs[runtime]
    return {runtime: Result(*map(median, zip(*found[1:], strict=True))) for runtime, found in runs.items()}

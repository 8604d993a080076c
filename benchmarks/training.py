"""The jobs that time training."""

import io
import re
import shutil
import subprocess
import sys
import time
from math import isclose
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

import caffe
from caffe.data.databases import create_database
from caffe.formats import prototxt
from caffe.proto.caffe_pb2 import DataParameter, Datum, LayerParameter, SolverParameter

from .models import Model
from .race import ROUNDS, race
from .suite import Suite
from .tables import US, comparison, table


def write_solver(model: Model, source: LayerParameter, **settings) -> Path:
    """The deploy net, fed by this layer, with a softmax loss, batch statistics, momentum and decay."""
    net = model.spec
    first, last = net.layer[0], net.layer[-1]
    source.name, source.top[:] = "data", [first.top[0], "label"]
    first.CopyFrom(source)
    last.CopyFrom(
        LayerParameter(name="loss", type="SoftmaxWithLoss", bottom=[*last.bottom, "label"], top=["loss"])
    )
    for layer in net.layer:
        del layer.param[:]  # plain PyTorch has one rate for all
        layer.ClearField("batch_norm_param")
    prototxt.write(net, path := model.folder / "train.prototxt")
    solver = SolverParameter(
        net=str(path), lr_policy="fixed", base_lr=1e-5, momentum=0.9, weight_decay=5e-4, **settings
    )
    prototxt.write(solver, path := model.folder / "solver.prototxt")
    return path


def step(suite: Suite) -> None:
    """A training step, against the real Caffe and plain PyTorch."""
    races = {}
    for model, batch in suite.with_batches("training"):
        (pictures,) = model.inputs(batch).values()
        source = LayerParameter(
            type="Input", input_param={"shape": [{"dim": pictures.shape}, {"dim": [batch]}]}
        )
        job = model.job(batch) | {"solver": write_solver(model, source)}
        results = races[f"{model.name}, {batch}"] = race(suite.pythons, [US, "PyTorch", "Caffe"], job)
        repeatable = not any(layer.type == "Dropout" for layer in model.spec.layer)
        if repeatable and not all(isclose(x.loss, results[US].loss, rel_tol=0.01) for x in results.values()):
            sys.exit(f"{model.name}: the losses after one step differ: {results}")
    comparison("Training step, ms", races)


def photo_like(random: np.random.Generator, channels: int, side: int) -> np.ndarray:
    """Smooth shapes under some grain, which compresses about as a photograph does."""
    planes = [
        Image.fromarray(random.integers(0, 200, (12, 12), np.uint8)).resize((side, side))
        for _ in range(channels)
    ]
    return np.stack(planes) + random.integers(0, 32, (side, side), np.uint8)


def data_layer(model: Model, batch: int, encoded: bool) -> LayerParameter:
    _, channels, side, _ = next(iter(model.inputs(1).values())).shape
    random, path = np.random.default_rng(0), model.folder / "records"
    shutil.rmtree(path, ignore_errors=True)
    with create_database(path, "lmdb") as put:
        for index in range(500 if encoded else 5000):
            picture = photo_like(random, channels, 256 if encoded else side)
            datum = Datum(
                channels=channels, height=side, width=side, data=picture.tobytes(), label=index % 10
            )
            if encoded:
                Image.fromarray(picture.transpose(1, 2, 0)).save(jpeg := io.BytesIO(), "JPEG", quality=90)
                datum = Datum(data=jpeg.getvalue(), encoded=True, label=datum.label)
            put(b"%08d" % index, datum.SerializeToString())
    augmented = {"crop_size": side, "mirror": True, "mean_value": [120]} if encoded else {}
    return LayerParameter(
        type="Data",
        data_param=DataParameter(source=str(path), backend="LMDB", batch_size=batch),
        transform_param={"scale": 1 / 256, **augmented},
    )


def seconds_in_layers(solver: caffe.Solver, indices: list[int], duration: float) -> tuple[float, float]:
    """Of one step: in all, and in these layers' forwards and backwards."""
    spent, net = [0.0], solver.net

    def clock(sign: int):
        return lambda index: spent.append(sign * time.perf_counter()) if index in indices else None

    for hook, sign in (
        (net.before_forward, -1),
        (net.after_forward, 1),
        (net.before_backward, -1),
        (net.after_backward, 1),
    ):
        hook(clock(sign))
    solver.step(3)
    spent.clear()
    start, first = time.perf_counter(), solver.iter
    while (total := time.perf_counter() - start) < duration:
        solver.step(1)
    return total / (solver.iter - first), sum(spent) / (solver.iter - first)


def feeding(suite: Suite) -> None:
    """The share of a step that the training thread spends in its data layer."""
    rows = []
    for role, encoded in ("raw records", False), ("JPEG records", True):
        for model, batch in suite.with_batches(role):
            solver = caffe.get_solver(write_solver(model, data_layer(model, batch, encoded)))
            solver.net.copy_from(model.weights)
            total, waited = seconds_in_layers(solver, [0], 8)
            rows.append([f"`{model.name}`, {batch}, {role}", 1000 * total, f"{waited / total:.1%}"])
    table("Fed from an LMDB", ["Step, ms", "In the data layer"], rows)


def scaling(suite: Suite) -> None:
    """From one worker to two, each with one thread."""
    rows = []
    for model, batch in suite.with_batches("scaling"):
        solver = write_solver(
            model, data_layer(model, batch, False), max_iter=61, display=10, snapshot_after_train=False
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
                [*command, f"-workers={workers}"], capture_output=True, text=True, check=True
            ).stderr
            speeds[workers] += [workers * batch * float(x) for x in re.findall(r"\((\S+) iter/s", log)[2:]]
        one, two = map(median, speeds.values())
        floats = sum(blob.count for blobs in caffe.Net(model.prototxt).params.values() for blob in blobs)
        rows.append([f"`{model.name}`, {batch}", one, two, f"{two / one:.2f}", 4 * floats / 1e6])
    table("Pictures/s", ["One worker", "Two workers", "Ratio", "Gradients, MB"], rows)

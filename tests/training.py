"""Small training jobs, written to the working directory."""

import subprocess
import sys
from pathlib import Path

import lmdb
import numpy as np
from prototxt import conv, fc, inp, layer, rand

import caffe
from caffe.proto.caffe_pb2 import Datum

MOMENTUM = {"SGD": 0.9, "Nesterov": 0.9, "AdaGrad": 0, "RMSProp": 0, "AdaDelta": 0.9, "Adam": 0.9}
CAFFE = [sys.executable, "-m", "caffe"]

FIT = inp("x", 2, 4) + inp("y", 2, 3) + fc("out", "x", 3) + layer("loss", "EuclideanLoss", "out y")
X, Y = rand(2, 4), rand(2, 3, seed=1)


def write_solver(net, settings="", name="solver", policy='lr_policy: "fixed"', rate=0.01):
    Path(f"{name}_net.prototxt").write_text(net)
    text = f'net: "{name}_net.prototxt" base_lr: {rate} {policy} {settings}'
    Path(f"{name}.prototxt").write_text(text)
    return f"{name}.prototxt"


def fitting(settings="", net=FIT, **options):
    """A solver for a linear fit, with its one batch in place."""
    solver = caffe.get_solver(write_solver(net, settings, **options))
    solver.net.blobs["x"].data[...], solver.net.blobs["y"].data[...] = X, Y
    return solver


def fit_gradients(weights, bias):
    error = (X @ weights.T + bias - Y) / len(X)
    return error.T @ X, error.sum(0)


def write_pictures(path="pictures", count=23):
    random = np.random.RandomState(5)
    with lmdb.open(path) as database, database.begin(write=True) as transaction:
        for index in range(count):
            datum = Datum(channels=1, height=8, width=8, data=random.bytes(64), label=index % 3)
            transaction.put(b"%04d" % index, datum.SerializeToString())


def classifier(batch=4, random=True):
    """With `random`, it has every kind of state: crops, mirroring, Dropout, BatchNorm and a data position."""
    if not Path("pictures").exists():
        write_pictures()
    data = f"""data_param {{ source: "pictures" backend: LMDB batch_size: {batch} }}
        transform_param {{ scale: 0.004 {"crop_size: 6 mirror: true" * random} }}"""
    noisy = (
        layer("norm", "BatchNorm", "conv", "conv")
        + layer("scale", "Scale", "conv", "conv", "scale_param { bias_term: true }")
        + layer("drop", "Dropout", "conv", "conv")
    )
    return (
        layer("data", "Data", tops="data label", body=data)
        + conv("conv", "data", 3, 3)
        + noisy * random
        + layer("relu", "ReLU", "conv", "conv")
        + fc("out", "conv", 3)
        + layer("loss", "SoftmaxWithLoss", "out label")
    )


def weights_of(net):
    return np.concatenate([blob.data.ravel() for blobs in net.params.values() for blob in blobs])


def stored_weights(path, name="solver"):
    return weights_of(caffe.Net(f"{name}_net.prototxt", caffe.TEST, weights=path))


def start(*words, **options):
    return subprocess.Popen([*CAFFE, *map(str, words)], stderr=subprocess.PIPE, text=True, **options)


def read_until(process, text):
    """The process's log, up to the first line with this text."""
    lines = []
    for line in process.stderr:
        lines.append(line)
        if text in line:
            return "".join(lines)
    raise AssertionError(f"it ended without logging {text!r}:\n{''.join(lines)}")


def messages(log):
    return [line.split("] ", 1)[1] for line in log.splitlines() if line[:1] in "IWEF" and "] " in line]

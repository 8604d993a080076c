"""A solver on a GPU reads each loss one step late. Nothing that a user can see may differ."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from prototxt import fc, layer, rand
from training import classifier, messages, weights_of, write_solver

import caffe
from caffe.solvers.lookahead import Lookahead

FROM_MEMORY = (
    layer(
        "data",
        "MemoryData",
        tops="data label",
        body="memory_data_param { batch_size: 2 channels: 3 height: 1 width: 1 }",
    )
    + layer("norm", "BatchNorm", "data")
    + fc("hidden", "norm", 8)
    + layer("drop", "Dropout", "hidden", "hidden")
    + fc("out", "hidden", 3)
    + layer("loss", "SoftmaxWithLoss", "out label")
)


def fed(data, labels, settings=""):
    policy = 'lr_policy: "multistep" gamma: 0.5 stepvalue: 5 stepvalue: 6'
    solver = caffe.get_solver(
        write_solver(FROM_MEMORY, f"momentum: 0.9 random_seed: 1 {settings}", policy=policy)
    )
    solver.net.set_input_arrays(data, labels)
    return solver


def never_ahead(monkeypatch):
    monkeypatch.setattr(Lookahead, "step", lambda self: False)


def test_each_step_is_launched_before_the_last_one_is_waited_for(pretend_gpu):
    gpu = pretend_gpu()
    solver = caffe.get_solver(write_solver(classifier(), "momentum: 0.9"))
    solver.step(3)
    gpu.events.clear()
    gpu.downloads.clear()

    solver.step(4)

    assert gpu.events == ["launch", *["launch", "wait"] * 3, "wait"]
    assert not gpu.downloads


def test_the_log_and_the_snapshots_are_those_of_a_solver_that_waits(pretend_gpu, monkeypatch, capsys):
    pretend_gpu()
    settings = """momentum: 0.9 random_seed: 1 max_iter: 14 display: 5 average_loss: 3 clip_gradients: 0.5
        snapshot: 4 test_iter: 1 test_interval: 6"""
    path = write_solver(classifier(), settings)

    def train():
        caffe.get_solver(path).solve()
        lines = [re.sub(r"\(\S+ iter/s.*iters\)", "", line) for line in messages(capsys.readouterr().err)]
        return lines, {file.name: file.read_bytes() for file in Path().glob("solver_iter_*")}

    lines, files = train()
    never_ahead(monkeypatch)

    assert sum("Gradient clipping" in line for line in lines) > 5 and len(files) == 8
    assert train() == (lines, files)


@pytest.mark.parametrize(("bad_step", "steps"), [(0, 9), (4, 9), (5, 9), (6, 9), (4, 5)])
def test_divergence_leaves_the_net_as_a_solver_that_waits_would(pretend_gpu, monkeypatch, bad_step, steps):
    pretend_gpu()
    data, labels = rand(20, 3, 1, 1), np.arange(20, dtype=np.float32) % 3
    data[2 * bad_step] = np.nan

    def train():
        solver = fed(data, labels, "snapshot: 7")
        with pytest.raises(caffe.CaffeError, match=f'iteration {bad_step} the loss is nan.*"data"'):
            solver.step(steps)
        blobs = [x.data for x in [*solver.net.blobs.values(), *solver.state.history]]
        return [solver.iter, solver.lr, list(solver.state.losses), weights_of(solver.net), *blobs]

    ahead = train()
    never_ahead(monkeypatch)

    for found, expected in zip(ahead, train(), strict=True):
        assert_array_equal(found, expected)
    assert not list(Path().glob("solver_iter_*"))


def test_a_wrong_label_stops_the_step_that_it_is_in(pretend_gpu):
    pretend_gpu()
    data, labels = rand(20, 3, 1, 1), np.arange(20, dtype=np.float32) % 3
    sound = fed(data, labels.copy())
    sound.step(5)
    labels[11] = 3
    solver = fed(data, labels)

    with pytest.raises(caffe.CaffeError, match="the label 3, but there are 3 classes"):
        solver.step(9)

    assert (solver.iter, solver.state.losses) == (5, sound.state.losses)
    assert_array_equal(weights_of(solver.net), weights_of(sound.net))

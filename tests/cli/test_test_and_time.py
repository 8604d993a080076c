import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from prototxt import conv, fc, inp, layer
from training import CAFFE, classifier, messages

import caffe


def test_test_logs_each_batch_and_then_the_means(command, build_net):
    net = build_net(classifier(random=False) + layer("accuracy", "Accuracy", "out label"))
    for blob in net.params["out"]:
        blob.data[...] = 0
    net.params["out"][1].data[...] = np.log([0.5, 0.25, 0.25])  # the labels go 0, 1, 2, 0, 1, 2, 0, 1
    net.save("w.caffemodel")

    status, _, log = command("test", "-model", "net.prototxt", "-weights", "w.caffemodel", "-iterations", 2)

    lines = messages(log)
    assert status == 0
    assert lines[lines.index("Running for 2 iterations.") + 1 :] == [
        "Batch 0, accuracy = 0.5",
        f"Batch 0, loss = {6 / 4 * np.log(2):g}",
        "Batch 1, accuracy = 0.25",
        f"Batch 1, loss = {7 / 4 * np.log(2):g}",
        f"Loss: {13 / 8 * np.log(2):g}",
        "accuracy = 0.375",
        f"loss = {13 / 8 * np.log(2):g} (* 1 = {13 / 8 * np.log(2):g} loss)",
    ]


def test_a_thread_that_a_python_layer_leaves_running_does_not_hold_up_the_exit(build_net):
    Path("fetching.py").write_text("""
import caffe, threading, time

class Fetch(caffe.Layer):
    def setup(self, bottom, top): threading.Thread(target=time.sleep, args=[300]).start()
    def reshape(self, bottom, top): pass
    def forward(self, bottom, top): print("fetched")
""")
    text = inp("x", 1, 2) + fc("y", "x", 1)
    build_net(text).save("w.caffemodel")
    fetch = layer("fetch", "Python", "x", "", 'python_param { module: "fetching" layer: "Fetch" }')
    Path("net.prototxt").write_text(text + fetch)

    flags = "-model", "net.prototxt", "-weights", "w.caffemodel", "-iterations", "1"
    done = subprocess.run([*CAFFE, "test", *flags], capture_output=True, text=True, timeout=100)

    assert (done.returncode, done.stdout) == (0, "fetched\n")


def test_test_needs_weights(command):
    status, _, log = command("test", "-model", "net.prototxt")

    assert status == 1 and "-weights" in log


@pytest.mark.parametrize("phase", ["TRAIN", "TEST", ""])
def test_time_has_a_row_for_each_layer_and_names_the_engines_of_the_tuned_forward(command, phase):
    text = inp("data", 1, 3, 16, 16) + conv("conv1", "data", 16, 3) + fc("out", "conv1", 4)
    Path("net.prototxt").write_text("force_backward: true " + text)

    status, _, log = command("time", "-model", "net.prototxt", "-iterations", 3, "-phase", phase)

    rows = re.findall(r"\] +(\w+)\t(forward|backward): (\S+) ms\.", log)
    assert status == 0
    assert [row[:2] for row in rows] == [
        (n, s) for n in ("data", "conv1", "out") for s in ("forward", "backward")
    ]
    total = float(re.search(r"Average Forward-Backward: (\S+) ms\.", log)[1])
    assert total == pytest.approx(sum(float(row[2]) for row in rows), 1e-3)
    assert "Tuned forward: " in log and re.search(r"Engine (native|onnx) ran 2 layers: conv1, out", log)
    assert log.count("Creating Layer conv1") == 1
    assert messages(log)[-1] == "*** Benchmark ends ***"


@pytest.mark.skipif(caffe.runtime.mode.gpu_count(warn=False), reason="there is a GPU")
def test_device_query_says_that_there_is_no_gpu(command):
    assert command("device_query")[0] == 0
    status, _, log = command("device_query", "-gpu", "0")
    assert status == 1 and "there is no GPU 0" in log

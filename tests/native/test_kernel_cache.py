"""Compiled kernels are kept on disk, so that a later process needs no LLVM."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from prototxt import conv, inp, layer

import caffe
from caffe.backends.native.codegen import compiler, library
from caffe.backends.native.codegen.host import best_target
from caffe.backends.native.codegen.target import AVX2, SSE2
from caffe.backends.native.kernels.normalize import lrn
from caffe.core.sizes import FixedSizeError, Formulas

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="nothing is kept on Windows")

SCRIPT = """
import sys, caffe
net = caffe.Net("net.prototxt", caffe.TEST, engine="native")
for blob in [*net.params["a"], *net.params["y"]]:
    blob.data[...] = 1
net.params["y"][0].data[...] = 0
net.blobs["x"].data[...] = 1
# 16 x 9 ones and the bias, less a mean of 0, over the root of a variance of 1
assert abs(net.forward()["y"] - 145).max() < 0.01 and net.runner.engines()["a"] + net.runner.engines()["y"]
print(*(name for name in ("llvmlite.binding", "onnxruntime") if name in sys.modules))
"""


def libraries_loaded(**environment):
    Path("net.prototxt").write_text(
        inp("x", 1, 16, 12, 12) + conv("a", "x", 16, 3) + layer("y", "BatchNorm", "a")
    )
    environment = os.environ | {"RECAFFE_CACHE": "cache"} | environment
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_later_process_loads_no_llvm_unless_the_cache_is_damaged():
    assert libraries_loaded() == ["llvmlite.binding"]
    assert libraries_loaded() == []

    for entry in Path("cache/kernels").iterdir():
        entry.write_bytes(entry.read_bytes()[:-8] + b"damaged!")
    assert libraries_loaded() == ["llvmlite.binding"]


def test_another_version_of_the_kernels_source_compiles_its_own():
    shutil.copytree(caffe.__path__[0], "other/caffe")
    with open("other/caffe/backends/native/kernels/functions.py", "a") as source:
        source.write("\nCHANGED = True\n")
    libraries_loaded()

    assert libraries_loaded(PYTHONPATH="other") == ["llvmlite.binding"]


def test_each_target_and_each_setting_has_an_entry_of_its_own(monkeypatch):
    compiled = []
    monkeypatch.setenv("RECAFFE_CACHE", "cache")
    monkeypatch.setattr(compiler, "compiled", lambda *key: compiled.append(key) or b"code")
    keys = [(target, lrn, 8, 3, alpha, 0.75, 1.0) for target in (SSE2, AVX2) for alpha in (1.0, 1 + 1e-15)]

    for target, *kernel in keys * 2:
        library.Library(target).get(*kernel)

    assert compiled == keys


def test_an_open_size_does_not_find_the_entry_of_its_example(monkeypatch):
    monkeypatch.setenv("RECAFFE_CACHE", "cache")
    formulas, target = Formulas(), best_target()
    formulas.allows_hashing = True
    library.Library(target).get(lrn, 8, 3, 1.0, 0.75, 1.0)

    with pytest.raises(FixedSizeError):
        library.Library(target).get(lrn, formulas.open(8), 3, 1.0, 0.75, 1.0)

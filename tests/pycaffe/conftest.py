"""Fixtures for the tests of pycaffe's interface."""

import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest
from prototxt import layer

import caffe


@pytest.fixture
def build(build_net, engine):
    """build(text, phase), on each engine in turn."""
    return lambda text, phase=caffe.TEST: build_net(text, phase, engine=engine)


@pytest.fixture
def sgd():
    """sgd(text of a net) gives a solver with a fixed rate of 0.1."""

    def make(text):
        Path("trained.prototxt").write_text(text)
        Path("solver.prototxt").write_text('net: "trained.prototxt" base_lr: 0.1 lr_policy: "fixed"')
        return caffe.SGDSolver("solver.prototxt")

    return make


@pytest.fixture
def python_layer(monkeypatch):
    """python_layer(cls, name, ...) gives the text of a layer, and makes the class importable."""
    monkeypatch.setitem(sys.modules, "user_layers", module := ModuleType("user_layers"))

    def text(cls, name, bottoms="", tops=None, param_str="", body=""):
        setattr(module, cls.__name__, cls)
        settings = f'module: "user_layers" layer: "{cls.__name__}" param_str: "{param_str}"'
        return layer(name, "Python", bottoms, tops, f"{body} python_param {{ {settings} }}")

    return text


@pytest.fixture
def real_python():
    """real_python(code) runs in the real Caffe's interpreter, and gives what that printed."""
    if not (reference := os.environ.get("RECAFFE_REFERENCE")):
        pytest.skip("$RECAFFE_REFERENCE does not name an install of the real Caffe")
    python = Path(reference, "bin", "python")
    return lambda code: subprocess.check_output([python, "-E", "-c", code], text=True)

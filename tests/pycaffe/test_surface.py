"""The public names: what is promised, what is documented, and what importing them costs."""

import importlib
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

import caffe

DOC = (Path(__file__).parents[2] / "docs" / "compatibility.md").read_text()


def documented(module):
    """The names in the first column of the table under this module's heading."""
    section = DOC.split(f"### `{module}`\n")[1].split("\n#")[0]
    return sorted(re.findall(r"`(\w+)", " ".join(re.findall(r"^\|([^|]*)", section, re.MULTILINE))))


@pytest.mark.parametrize("name", ["caffe", "caffe.io", "caffe.net_spec", "caffe.coord_map", "caffe.draw"])
def test_the_manual_lists_exactly_the_public_names(name):
    module = importlib.import_module(name)
    assert documented(name) == sorted(module.__all__)
    assert all(hasattr(module, public) and public in dir(module) for public in module.__all__)


def test_the_manual_lists_exactly_a_nets_public_members(build_net):
    net = build_net('input: "x"')
    assert documented("caffe.Net") == [name for name in dir(net) if not name.startswith("_")]


def test_importing_loads_no_engine_and_nothing_optional():
    heavy = {"torch", "onnxruntime", "llvmlite", "PIL", "h5py", "lmdb", "matplotlib", "tqdm", "caffe.solvers"}
    code = f"import caffe, sys; print(sys.modules.keys() & {heavy}, caffe._caffe.Net is caffe.pycaffe.Net)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set() True\n"


def test_every_name_of_the_real_pycaffe_is_here(real_python, build_net):
    owners = [
        "caffe",
        "caffe._caffe",
        "caffe._caffe.Blob",
        "caffe.Timer",
        "caffe.io.Transformer",
        "caffe.Net",
    ]
    listing = real_python(f"import caffe\nfor owner in {', '.join(owners)}: print(*dir(owner))").splitlines()
    ours = [caffe, caffe._caffe, caffe.Blob, caffe.Timer, caffe.io.Transformer, build_net('input: "x"')]
    for owner, names in zip(ours, listing, strict=True):
        assert [name for name in names.split() if "__" not in name and not hasattr(owner, name)] == []


def test_layer_type_list_has_stock_and_fork_types():
    assert {"Data", "Python", "Convolution", "PriorBox"} <= set(caffe.layer_type_list())


def test_a_timer_measures_from_its_last_start_to_its_stop(monkeypatch):
    monkeypatch.setattr(time, "perf_counter", iter([1, 1.5, 4, 4.25]).__next__)
    timer = caffe.Timer()
    assert timer.ms == 0
    timer.start()
    timer.stop()
    assert timer.ms == 500
    timer.start()
    assert timer.ms == timer.ms == 250


def test_a_script_writes_to_the_log_until_it_raises_the_level(capsys):
    caffe.init_log()
    caffe.log("100% done")
    caffe.init_log(2, True)
    caffe.log("hidden")
    assert re.fullmatch(r"I\d{4} \S+ +\d+ test_surface.py:\d+\] 100% done\n", capsys.readouterr().err)

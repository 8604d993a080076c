"""`caffe run` and `caffe link`, on a tree whose own pycaffe was never built."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from prototxt import inp

SCRIPT = """
import os, sys
import neighbour
os.environ["GLOG_minloglevel"] = "2"
sys.path.insert(0, "old tree/python")
import caffe
from caffe.model_libs import depth
caffe.log("hidden")
print(__name__, sys.argv, caffe.Net("net.prototxt", caffe.TEST).inputs, caffe.io.Transformer.__name__, depth)
import cv2
print(cv2.dnn.readNetFromCaffe is caffe.dnn.readNetFromCaffe)
sys.exit(3)
"""


@pytest.fixture(autouse=True)
def _checkout(write):
    files = {
        "old tree/python/caffe/__init__.py": "from ._caffe import Net",
        "old tree/python/caffe/io.py": "raise ImportError",
        "old tree/python/caffe/model_libs.py": "from caffe import layers\ndepth = 16",
        "old tree/python/cv2.py": "from unittest.mock import Mock\n__getattr__ = Mock().__getattr__\n"
        "dnn = Mock(Net=dict)\ndel dnn.readNetFromCaffe",
        "old tree/tools/neighbour.py": "",
        "net.prototxt": inp("data", 1),
    }
    write(files)


def run_script(text, *arguments):
    Path("old tree/tools/demo.py").write_text(text)
    words = [sys.executable, "-m", "caffe", "run", "old tree/tools/demo.py", *arguments]
    return subprocess.run(words, capture_output=True, text=True)


def test_run_gives_a_script_this_package_its_arguments_and_its_status():
    result = run_script(SCRIPT, "--help", "-gpu=0", "--", "train")
    argv = ["old tree/tools/demo.py", "--help", "-gpu=0", "--", "train"]
    assert (result.stderr, result.returncode) == ("", 3)
    assert result.stdout == f"__main__ {argv} ['data'] Transformer 16\nTrue\n"


def test_run_shows_the_scripts_own_traceback():
    result = run_script("import caffe\ncaffe.Net('absent', 1)")
    assert result.returncode == 1
    assert f'last):\n  File "{Path.cwd()}/old tree/tools/demo.py", line 2, in <module>' in result.stderr
    assert "Could not open file absent" in result.stderr


def test_run_names_a_missing_script(command):
    status, _, errors = command("run", "absent.py")
    assert status == 1 and "Could not open file absent.py" in errors


@pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")
def test_linked_programs_run_even_with_the_checkout_on_pythonpath(command):
    Path("old tree/build").symlink_to(".build_release")
    assert command("link", "old tree")[0] == 0
    script = """
        "old tree/build/tools/caffe.bin" --version
        "old tree/build/tools/upgrade_net_proto_text" net.prototxt "a b.prototxt"
        "old tree/build/examples/mnist/convert_mnist_data.bin" --help"""
    environment = os.environ | {"PYTHONPATH": "old tree/python"}
    output = subprocess.check_output(["sh", "-ec", script], text=True, env=environment)
    assert output.startswith("caffe version 1.0.0\nusage: caffe convert_mnist_data")
    assert '"data"' in Path("a b.prototxt").read_text()


def test_link_overwrites_nothing(command):
    (tools := Path("old tree/build/tools")).mkdir(parents=True)
    (tools / "caffe").write_text("mine")
    (tools / "caffe.bin").symlink_to("absent")
    assert "Kept old tree/build/tools/caffe," in command("link", "old tree")[1]
    assert (tools / "caffe").read_text() == "mine" and not (tools / "absent").exists()
    assert os.access(tools / "convert_imageset", os.X_OK)
    assert "Created 0 programs" in command("link", "old tree")[1]

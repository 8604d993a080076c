"""Follows docs/tutorial.md as its reader does: block by block, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
INTERPRETERS = {"sh": ["sh", "-eu", "-c"], "python": [sys.executable, "-c"]}

# Every Python process loads this. It notes what a reader with only [data] and [plot], offline, would lack.
WATCHER = """
import sys

def watch(event, arguments):
    lacking = event == "import" and arguments[0].partition(".")[0] in ("torch", "onnx")
    if lacking or event in ("socket.connect", "socket.getaddrinfo"):
        with open({notes!r}, "a") as notes:
            print(event, arguments[0], file=notes)
        raise RuntimeError(f"the tutorial must not need {{event}} {{arguments[0]}}")

sys.addaudithook(watch)
"""


@pytest.fixture
def needs(tmp_path_factory, monkeypatch):
    """The file in which the watcher lists each import of torch or onnx, and each connection."""
    folder = tmp_path_factory.mktemp("watcher")
    notes = folder / "needs.txt"
    notes.touch()
    (folder / "sitecustomize.py").write_text(WATCHER.format(notes=str(notes)))
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return notes


def follow_the_tutorial():
    """Returns all that its blocks print."""
    printed = ""
    for language, block in re.findall(r"^```(sh|python)\n(.*?)^```", TUTORIAL.read_text(), re.M | re.S):
        done = subprocess.run([*INTERPRETERS[language], block], capture_output=True, text=True)
        assert done.returncode == 0, block + done.stderr[-3000:]
        printed += done.stdout
    return printed


def accuracies(log):
    return [float(number) for number in re.findall(r"accuracy = (\S+)", Path(log).read_text())]


def test_the_tutorial_trains_predicts_fine_tunes_and_exports_without_torch(needs, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    printed = follow_the_tutorial()

    assert needs.read_text() == ""
    clothes, fresh, tuned = map(accuracies, ["clothes.log", "fresh.log", "tuned.log"])
    assert clothes[0] < 0.3 and clothes[-1] > 0.78

    # For each picture that `caffe predict` was given: its folder, and the best class.
    trouser, before, after = re.findall(r"^pictures/test/(\w+)/\d+\.png\n +\S+ +(\S+)", printed, re.M)
    assert trouser == ("trouser", "trouser")
    assert before[0] == "sneaker" != before[1]
    assert after == ("sneaker", "sneaker")
    assert f"The best label is {Path('clothes_labels.txt').read_text().split().index('trouser')}" in printed

    assert tuned[1] > fresh[1] + 0.1
    assert tuned[-1] > max(fresh[-1], 0.75)
    exported = float(re.search(r"The ONNX file's accuracy is (\S+)", printed)[1])
    assert exported == pytest.approx(tuned[-1], abs=0.0025)  # rounding may tip two close pictures

    for name in "curves.png", "conv1.png", "tuning.png":
        with Image.open(name) as picture:
            assert picture.convert("L").getextrema() == (0, 255)

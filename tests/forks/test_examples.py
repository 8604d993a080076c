"""Short runs of the forks' recipes learn, and `caffe predict` reads what they give."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from prototxt import inp, layer

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, *flags):
    return subprocess.run(
        [sys.executable, EXAMPLES / name, *flags], check=True, capture_output=True, text=True
    )


def test_yolo_learns_and_its_boxes_are_named_without_a_background():
    done = run("train_yolo.py", "out", "--iterations=250", "--pictures=256")

    assert float(re.findall(r"mAP = (\S+)", done.stderr)[-1]) > 0.3
    assert re.search(r"(ellipse \(1\)|rectangle \(2\)|triangle \(3\))  from", done.stdout)
    assert Path("out/found/0.png").exists()


def test_ctc_learns_to_read():
    done = run("train_ctc.py", "out", "--iterations=900")

    assert float(re.findall(r"exactly: (\S+)%", done.stdout)[0]) > 50


@pytest.mark.parametrize("loss", ["margin", "centre"])
def test_embeddings_tell_strangers_apart(loss):
    before, after = map(
        int, re.findall(r"(\d+)%", run("train_embeddings.py", f"--loss={loss}", "--iterations=400").stdout)
    )

    assert before < 20 and after > 70


@pytest.mark.parametrize(
    ("decodes", "flags", "names", "text"),
    [(True, [], "a\nb\n", "aab"), (True, [], "-\na\nb\n", "aab"), (False, ["-blank", "-1"], "", "1 0 1")],
)
def test_predict_spells_what_ctcs_scores_say(build_net, command, decodes, flags, names, text):
    """Each column of the picture is a step, and its brightest row the class."""
    net = inp("x", 1, 1, 3, 5) + layer("steps", "Permute", "x", body="permute_param { order: [3, 0, 2, 1] }")
    net += layer("y", "PReLU", "steps") + layer("text", "CTCGreedyDecoder", "y") * decodes
    build_net(net).save("net.caffemodel")
    Image.fromarray(np.uint8(np.eye(3)[[1, 1, 0, 1, 2]].T * 50)).save("line.png")
    Path("names.txt").write_text(names)
    flags = [*flags, "-labels", "names.txt"] if names else flags

    status, out, errors = command(
        "predict", "-model", "net.prototxt", "-weights", "net.caffemodel", "-json", *flags, "line.png"
    )

    assert status == 0 and "names.txt" not in errors
    assert json.loads(out) == [{"image": "line.png", "text": text, "score": 1}]

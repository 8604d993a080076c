import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_ssd.py"


def test_a_short_run_of_the_example_learns_draws_and_exports():
    command = [sys.executable, EXAMPLE, "out", "--iterations=100", "--pictures=256"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr

    assert float(re.findall(r"mAP = (\S+)", log)[-1]) > 0.3
    with Image.open("out/detections.png") as sheet:
        assert sheet.size == (1280, 512)
    (found,) = onnxruntime.InferenceSession("out/ssd.onnx").run(
        None, {"data": np.zeros((1, 3, 96, 96), "f4")}
    )
    assert found.shape[-1] == 7

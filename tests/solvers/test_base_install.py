"""Training needs none of the extras."""

import subprocess
import sys
from pathlib import Path

from numpy.testing import assert_allclose
from training import classifier, stored_weights, weights_of, write_solver

import caffe

EXTRAS = "torch onnx lmdb h5py cramjam google_crc32c matplotlib pydot tensorboardX"
COMMANDS = [
    "train -solver solver.prototxt",
    "train -solver longer.prototxt -snapshot solver_iter_3.solverstate",
    "test -model solver_net.prototxt -weights longer_iter_6.caffemodel -iterations 1",
    "time -model solver_net.prototxt -iterations 1",
]
PROGRAM = f"""
import sys
sys.modules.update(dict.fromkeys({EXTRAS.split()}))
from caffe.cli.main import main
sys.exit(any(main(command.split()) for command in {COMMANDS}))
"""


def test_the_commands_train_resume_test_and_time_to_the_weights_that_torch_reaches():
    path = write_solver(classifier(), "momentum: 0.9 random_seed: 3 max_iter: 3")
    Path("longer.prototxt").write_text(Path(path).read_text().replace("max_iter: 3", "max_iter: 6"))
    on_torch = caffe.get_solver(path, engine="torch")
    on_torch.step(6)

    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr[-3000:]
    assert "Average Backward pass" in done.stderr
    assert_allclose(stored_weights("longer_iter_6.caffemodel"), weights_of(on_torch.net), atol=1e-5)

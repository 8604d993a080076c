"""Classify a built-in sample of Fashion-MNIST. With the [data] extra, also train the net from nothing.

Example:
  caffe demo -output demo
"""

import argparse
import contextlib
import os
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core import log
from ..core.errors import FileError
from ..core.threads import get_num_threads
from ..formats.files import reason, writing
from ..net import Net
from ..proto.caffe_pb2 import TEST
from .database_output import write_images
from .flags import Parser

FILES = Path(__file__).with_name("demo_files")
SCALE = 1 / 256  # as in the net's transform_param
WARM_UP = 5


def add_arguments(parser: Parser) -> None:
    parser.flag("output", "a new folder in which to keep the training files", metavar="DIR")


def run(args: argparse.Namespace) -> None:
    if not args.verbose:
        log.set_level(1)
    sample = np.load(FILES / "sample.npz")
    pictures, labels = sample["test_pictures"], sample["test_labels"]
    print(f"Classifying {len(labels):,} test pictures from Fashion-MNIST (Zalando SE), one at a time.")
    accuracy, seconds = classify(FILES / "fashion.caffemodel", pictures, labels)
    print(
        f"  accuracy {accuracy:.1%}, {len(labels) / seconds:,.0f} pictures/s on {get_num_threads()} threads"
    )
    if not find_spec("lmdb"):  # which writes its databases
        print('To see it train too, install the [data] extra: pip install ".[data]"')
        return
    print(f"Training the same net from nothing, on {len(sample['train_labels']):,} other pictures.")
    with working_folder(args.output):
        for part in "train", "test":
            images = sample[f"{part}_pictures"][:, None]
            write_images(f"{part}_lmdb", "lmdb", images, sample[f"{part}_labels"], key_digits=8)
        snapshot = train()
        print(f"  accuracy of {snapshot}: {classify(snapshot, pictures, labels)[0]:.1%}")
    if args.output:
        print(f"Its files are in {args.output}. To train again there: caffe train -solver solver.prototxt")


def classify(weights: Path, pictures: NDArray, labels: NDArray) -> tuple[float, float]:
    """Returns the share that is right, and the seconds that it took."""
    net = Net(FILES / "net.prototxt", TEST, stages=["deploy"], weights=weights)
    inputs = pictures[:, None, None] * np.float32(SCALE)
    for picture in inputs[:WARM_UP]:
        net.forward(data=picture)
    start = time.perf_counter()
    answers = [net.forward(data=picture)["prob"].argmax() for picture in inputs]
    return float(np.mean(answers == labels)), time.perf_counter() - start


@contextlib.contextmanager
def working_folder(keep: str | None) -> Iterator[None]:
    """A prototxt's paths start at the working directory, so this moves there."""
    # Windows will not remove a database that a net still has open.
    with tempfile.TemporaryDirectory(prefix="caffe-", ignore_cleanup_errors=True) as temporary:
        try:
            os.makedirs(folder := keep or os.path.join(temporary, "demo"))
        except OSError as error:
            raise FileError(f"Could not create the folder {keep}: {reason(error)}") from error
        with contextlib.chdir(folder):
            for name in "net.prototxt", "solver.prototxt":
                with writing(name) as stream:
                    stream.write((FILES / name).read_bytes())
            yield


def train() -> Path:
    """Returns the last snapshot's weights."""
    from ..solvers import get_solver
    from .watchers import watching

    solver = get_solver("solver.prototxt")
    start = time.perf_counter()
    with watching(solver):
        solver.solve()
    print(f"  {solver.iter} iterations in {time.perf_counter() - start:.1f} s")
    return Path(f"{solver.param.snapshot_prefix}_iter_{solver.iter}.caffemodel")

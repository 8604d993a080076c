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
WARM_UP = 5  # forwards, by the end of which a net is tuned


def add_arguments(parser: Parser) -> None:
    parser.flag("output", "a new folder in which to keep the training files", metavar="DIR")


def run(args: argparse.Namespace) -> None:
    if not args.verbose:
        log.set_level(1)
    sample = np.load(FILES / "sample.npz")
    pictures, labels = sample["test_pictures"], sample["test_labels"]
    print(f"Classifying {len(labels):,} test pictures from Fashion-MNIST (Zalando SE), one at a time,")
    print("with a net that is already trained.")
    accuracy, seconds = classify(FILES / "fashion.caffemodel", pictures, labels)
    print(
        f"  accuracy {accuracy:.1%}, {len(labels) / seconds:,.0f} pictures/s on {get_num_threads()} threads"
    )
    if not find_spec("lmdb"):  # training reads its pictures from databases
        print('To see it train too, install the [data] extra: pip install ".[data]"')
        return
    print(f"Training the same net from nothing, on {len(sample['train_labels']):,} other pictures.")
    with working_folder(args.output):
        for part in "train", "test":
            write_database(f"{part}_lmdb", sample[f"{part}_pictures"], sample[f"{part}_labels"])
        snapshot = train()
        print(f"  accuracy of {snapshot}: {classify(snapshot, pictures, labels)[0]:.1%}")
    if args.output:
        print(f"Its files are in {args.output}. To train again there: caffe train -solver solver.prototxt")


def classify(weights: Path, pictures: NDArray, labels: NDArray) -> tuple[float, float]:
    """Return the accuracy, and the seconds that classifying took."""
    net = Net(FILES / "net.prototxt", TEST, stages=["deploy"], weights=weights)
    inputs = pictures[:, None, None] * np.float32(SCALE)
    for picture in inputs[:WARM_UP]:
        net.forward(data=picture)
    start = time.perf_counter()
    answers = [net.forward(data=picture)["prob"].argmax() for picture in inputs]
    return float(np.mean(answers == labels)), time.perf_counter() - start


@contextlib.contextmanager
def working_folder(keep: str | None) -> Iterator[None]:
    """Work in a new folder with the demo's prototxts, whose paths start at the working directory."""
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


def write_database(path: str, pictures: NDArray, labels: NDArray) -> None:
    """Write grey pictures, which have no axis for their channel, to an LMDB."""
    write_images(path, "lmdb", pictures[:, None], labels, key_digits=8)


def train() -> Path:
    """Train the net in the working folder, and return the path of the final weights."""
    from ..solvers import get_solver
    from .watchers import watching

    solver = get_solver("solver.prototxt")
    start = time.perf_counter()
    with watching(solver):
        solver.solve()
    print(f"  {solver.iter} iterations in {time.perf_counter() - start:.1f} s")
    return Path(f"{solver.param.snapshot_prefix}_iter_{solver.iter}.caffemodel")

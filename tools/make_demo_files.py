"""Cut the demo's sample from Fashion-MNIST, and train the demo's net on the whole training set.

apt-get install dataset-fashion-mnist
python tools/make_demo_files.py /usr/share/datasets/fashion-mnist
"""

import gzip
import sys
from pathlib import Path

import numpy as np

import caffe
from caffe.cli.demo import FILES, working_folder, write_database
from caffe.formats.prototxt import read_solver

SAMPLE = {"train": 2400, "test": 1000}
EPOCHS = 8


def read(folder: Path, stem: str) -> tuple[np.ndarray, np.ndarray]:
    pictures = gzip.decompress((folder / f"{stem}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{stem}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(pictures, np.uint8, offset=16).reshape(-1, 28, 28), np.frombuffer(
        labels, np.uint8, offset=8
    )


def main(folder: Path) -> None:
    parts = {"train": read(folder, "train"), "test": read(folder, "t10k")}
    sample = {}
    for part, (pictures, labels) in parts.items():
        sample[f"{part}_pictures"], sample[f"{part}_labels"] = (
            pictures[: SAMPLE[part]],
            labels[: SAMPLE[part]],
        )
    np.savez_compressed(FILES / "sample.npz", **sample)
    with working_folder(None):
        for part, (pictures, labels) in parts.items():
            write_database(f"{part}_lmdb", pictures, labels)
        settings = read_solver("solver.prototxt")
        settings.test_iter[0], settings.test_interval, settings.display = 100, 1200, 1200
        settings.max_iter = EPOCHS * 1200
        solver = caffe.get_solver(settings)
        solver.solve()
        solver.net.save(FILES / "fashion.caffemodel")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

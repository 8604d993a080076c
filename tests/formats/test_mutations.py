"""A damaged file gives a result or a CaffeError, and nothing else."""

import re
from contextlib import suppress
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np
import pytest
from random_nets import RandomNet

import caffe
from caffe.formats.blobs import StoredBlob, read_blob_file, write_blob_file

FIXTURES = Path(__file__).parents[1] / "fixtures/format-1/weights"
ODD_NUMBERS = ["0", "0", "-1", "1", "2", "5", "-7", "40", "2147483647", "4294967295", "nan", "-inf", "1e30"]


def damaged(data, count):
    """Cut at many places, and with bytes changed, dropped or repeated."""
    random = Random(0)
    yield from (data[:length] for length in range(0, len(data), len(data) // count + 1))
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(random.choice([1, 1, 4])):
            start, width = random.randrange(len(changed)), random.choice([1, 1, 5])
            replacements = random.randbytes(width), b"\xff" * width, b"", changed[start : start + width] * 2
            changed[start : start + width] = random.choice(replacements)
        yield bytes(changed)


def refusals(path, load, count=200):
    refused = 0
    for data in damaged(Path(path).read_bytes(), count):
        Path("damaged").write_bytes(data)
        try:
            load("damaged")
        except caffe.CaffeError as error:
            assert "damaged" in str(error)
            refused += 1
    return refused


@pytest.mark.parametrize("name", ["once.caffemodel", "expanded.caffemodel", "once.h5"])
def test_damaged_weights(name):
    net = caffe.Net(FIXTURES / "whole.prototxt", caffe.TEST)
    assert refusals(FIXTURES / name, net.copy_from) > 100
    net.copy_from(FIXTURES / name)
    assert net.forward(x=[[1, 0, 0]])["right"].tolist() == [[8, 12]]


def test_a_damaged_prototxt():
    assert refusals(FIXTURES / "whole.prototxt", lambda path: caffe.Net(path, caffe.TEST)) > 100


def test_a_damaged_blob_file():
    write_blob_file(StoredBlob(np.ones((1, 2, 2, 2), np.float32), legacy=True), "mean")
    assert refusals("mean", read_blob_file) > 100


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_net_with_an_odd_number_runs_or_is_refused(build_net, engine):
    random, ran = Random(0), 0
    for seed in range(25):
        text = RandomNet(seed, size=3).text
        for _ in range(6):
            number = random.choice([*re.finditer(r"(?<=[ \[])-?[\d.]+", text)])
            with suppress(caffe.SettingError, caffe.ShapeError, caffe.LimitError, caffe.ParseError):
                changed = text[: number.start()] + random.choice(ODD_NUMBERS) + text[number.end() :]
                net = build_net(changed, engine=engine)
                if all(blob.count < 1e6 for blob in chain(net.blobs.values(), *net.params.values())):
                    net.forward()
                    net.backward()
                    ran += 1
    assert ran > 30

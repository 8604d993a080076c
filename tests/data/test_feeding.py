"""What holds for every layer that reads batches."""

import multiprocessing
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from data.samples import batches, source, write_hdf5, write_images, write_pictures
from numpy.testing import assert_array_equal
from prototxt import fc, layer

import caffe
from caffe.core.workers import workers

RANDOM = "crop_size: 4 mirror: true"
SOURCES = {
    "Data": ("db", "", RANDOM),
    "ImageData": ("list.txt", 'root_folder: "pictures/" shuffle: true rand_skip: 5', RANDOM),
    "HDF5Data": ("files.txt", "shuffle: true", ""),
    "WindowData": ("windows.txt", 'root_folder: "pictures/" fg_fraction: 0.4', RANDOM),
}


@pytest.fixture(params=SOURCES)
def feed(request):
    """feed(batch) is a layer with all the randomness of its type, on eleven items."""
    images = write_pictures(11)
    write_images("db", images)
    for name, rows in ("a.h5", range(4)), ("b.h5", range(4, 11)):
        write_hdf5(name, data=images[rows], label=rows)
    Path("files.txt").write_text("a.h5\nb.h5\n")
    Path("windows.txt").write_text(
        "".join(f"# {n}\n{n}.png\n3 6 7\n2\n{n + 1} 1 0 0 4 4\n1 0 2 1 6 5\n" for n in range(11))
    )
    path, settings, transform = SOURCES[request.param]
    return lambda batch: source(request.param, path, batch, settings, transform)


@pytest.fixture
def seeded(build_net):
    def build(text, phase=caffe.TRAIN, seed=7):
        caffe.set_random_seed(seed)
        return build_net(text, phase)

    return build


def test_batches_repeat_under_one_seed_whatever_the_threads(feed, seeded):
    first = batches(seeded(feed(3)), 9, "data")
    caffe.set_num_threads(3)
    assert_array_equal(batches(seeded(feed(3)), 9, "data"), first)
    assert not np.array_equal(batches(seeded(feed(3), seed=8), 9, "data"), first)


@pytest.mark.parametrize("count", [2, 3])
def test_workers_together_see_what_one_sees_with_a_larger_batch(feed, seeded, monkeypatch, count):
    whole, tested = (
        batches(seeded(feed(2 * count)), 7, "data"),
        batches(seeded(feed(2), caffe.TEST), 3, "data"),
    )
    monkeypatch.setattr(workers, "count", count)
    for rank in range(count):
        monkeypatch.setattr(workers, "rank", rank)
        assert_array_equal(batches(seeded(feed(2)), 7, "data"), whole[rank::count])
        assert_array_equal(batches(seeded(feed(2), caffe.TEST), 3, "data"), tested)


def test_a_restored_solver_goes_on_with_the_same_batches(feed):
    def seen(solver):
        solver.step(1)
        return solver.net.blobs["data"].data.copy()

    Path("net.prototxt").write_text(feed(3) + fc("y", "data", 1) + layer("loss", "EuclideanLoss", "y label"))
    Path("solver.prototxt").write_text(
        'net: "net.prototxt" base_lr: 0 lr_policy: "fixed" snapshot_prefix: "s"'
    )
    unbroken, other = caffe.get_solver("solver.prototxt"), caffe.get_solver("solver.prototxt")
    unbroken.step(5)
    unbroken.snapshot()
    expected = [seen(unbroken) for _ in range(6)]
    for solver in other, unbroken:
        solver.restore("s_iter_5.solverstate")
        assert_array_equal([seen(solver) for _ in range(6)], expected)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_parent_and_forked_child_both_go_on(feed, seeded):
    expected, net = batches(seeded(feed(3)), 12, "data"), seeded(feed(3))
    batches(net, 2)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.save("child", batches(net, 10, "data")), daemon=True
    )
    child.start()
    assert_array_equal(batches(net, 10, "data"), expected[6:])
    child.join(30)
    assert_array_equal(np.load("child.npy"), expected[6:])


def test_a_dropped_net_ends_its_thread_and_leaves_its_output(feed, seeded):
    expected, before = batches(seeded(feed(3)), 1, "data"), set(threading.enumerate())
    net = seeded(feed(3))
    output = net.forward()["data"]
    threads = set(threading.enumerate()) - before
    assert threads
    del net
    for thread in threads:
        thread.join(10)
        assert not thread.is_alive()
    assert_array_equal(output, expected)


def test_a_new_working_directory_changes_no_batch(feed, seeded):
    expected, net = batches(seeded(feed(3)), 9, "data"), seeded(feed(3))
    os.chdir("pictures")
    assert_array_equal(batches(net, 9, "data"), expected)


def test_a_thread_that_outlives_the_main_one_still_gets_batches():
    write_pictures(3)
    Path("net.prototxt").write_text(source("ImageData", "list.txt", 2, 'root_folder: "pictures/"'))
    script = """if True:
        import caffe, threading
        net = caffe.Net("net.prototxt", caffe.TEST)
        def work():
            threading.main_thread().join()
            print(sum(int(net.forward()["label"].sum()) for _ in range(30)))
        threading.Thread(target=work).start()
    """
    assert subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=60, check=True
    ).stdout.split() == [b"60"]


def test_a_batch_size_is_required(feed, build_net):
    with pytest.raises(caffe.CaffeError, match=r'layer "in".*batch_size of at least 1'):
        build_net(feed(0))


def test_a_huge_batch_is_refused_before_it_is_read(feed, build_net):
    with pytest.raises(caffe.CaffeError, match="over the limit"):
        build_net(feed(1_000_000_000))

"""The kernels' threads, against what processes do to threads."""

import gc
import os
import signal
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import caffe
from caffe.backends.native.codegen.host import best_target
from caffe.backends.native.codegen.library import Library
from caffe.backends.native.kernels import normalize
from caffe.backends.native.schedule import arena

forks = pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

CONVOLUTION = """
layer {{ name: "c{0}" type: "Convolution" bottom: "v{0}" top: "v{1}" convolution_param {{
  num_output: 32 kernel_size: 3 pad: 1 bias_term: false weight_filler {{ type: "xavier" }} }} }}"""


@pytest.fixture
def odd_net(build_net):
    """odd_net(threads, size) gives a net that has run, and whose output changes sign with its input."""

    def build(threads, size=24):
        caffe.set_num_threads(threads)
        text = f'input: "v0" input_shape {{ dim: [1, 32, {size}, {size}] }}'
        net = build_net(text + "".join(CONVOLUTION.format(i, i + 1) for i in range(6)), engine="native")
        net.forward(v0=np.random.default_rng(0).standard_normal((1, 32, size, size)))
        return net

    return build


def repeats(net, runs=100):
    """Alternating the input shows any item that was skipped or run out of turn."""
    x = np.random.default_rng(1).standard_normal(net.blobs["v0"].shape, np.float32)
    y = net.forward(v0=x)["v6"].copy()
    signs = (-1, 1) * (runs // 2)
    return y.any() and all(np.array_equal(net.forward(v0=sign * x)["v6"], sign * y) for sign in signs)


def holds_in_a_child(claim):
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            os._exit(0 if claim() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def test_a_team_far_larger_than_the_machine_repeats_its_results(odd_net):
    assert repeats(odd_net(threads=min(4 * os.cpu_count() + 1, 33)), runs=500)


def test_a_small_net_wakes_no_more_threads_than_its_work_pays_for(odd_net):
    before = set(threading.enumerate())
    net = odd_net(threads=64, size=2)
    assert repeats(net, runs=2) and set(threading.enumerate()) <= before


def test_python_threads_can_run_several_nets(odd_net):
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(repeats, [odd_net(2) for _ in range(3)]))


def test_a_forward_does_without_the_threads_that_the_system_refuses(odd_net, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert repeats(odd_net(3), runs=4)


def test_a_forward_releases_the_interpreter_lock(odd_net):
    net, ticks, interval = odd_net(1, size=200), 0, sys.getswitchinterval()
    runner = threading.Thread(target=lambda: [net.forward() for _ in range(10)])
    sys.setswitchinterval(100)  # so the lock changes hands only when it is given up
    try:
        runner.start()
        while runner.is_alive():
            time.sleep(0.0001)
            ticks += 1
    finally:
        sys.setswitchinterval(interval)
    assert ticks > 30


def test_an_idle_team_burns_no_time(odd_net):
    before = set(threading.enumerate())
    net = odd_net(4)
    clocks = [time.pthread_getcpuclockid(thread.ident) for thread in set(threading.enumerate()) - before]

    def is_idle():
        start = list(map(time.clock_gettime, clocks))
        time.sleep(0.05)
        return list(map(time.clock_gettime, clocks)) == start

    assert len(clocks) == 3 and any(is_idle() for _ in range(2000))
    assert repeats(net, runs=2)


def test_denormals_are_flushed_in_a_forward_and_nowhere_else(build_net):
    layer = 'layer { name: "p" type: "Power" bottom: "x" top: "y" power_param { scale: 1e-10 } }'
    net = build_net('input: "x" input_shape { dim: 2 }' + layer, engine="native")
    x = np.float32([1e-30, 1e-20])

    assert net.forward(x=x)["y"].tolist() == [0, pytest.approx(1e-30, rel=1e-6, abs=0)]
    assert (x * np.float32(1e-10)).view(np.int32)[0] > 0


@forks
def test_a_child_forked_in_the_middle_of_a_forward_can_run(odd_net):
    net, done = odd_net(2, size=64), threading.Event()

    def parent():
        return all(repeats(net, runs=10) for _ in iter(done.is_set, True))

    with ThreadPoolExecutor(1) as pool:
        steady = pool.submit(parent)
        children = [
            holds_in_a_child(lambda: repeats(net, 4) and threading.active_count() == 2) for _ in range(5)
        ]
        done.set()
    assert all(children) and steady.result()


@forks
def test_a_child_forked_while_another_thread_compiles_can_compile():
    library, done = Library(best_target()), threading.Event()

    def compile_kernel(number):
        return library.get(normalize.lrn, 8, 3, 1.0, 0.75, float(number)).address

    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: [compile_kernel(number) for number, _ in enumerate(iter(done.is_set, True))])
        children = [holds_in_a_child(lambda: compile_kernel(-1)) for _ in range(5)]
        done.set()
    assert all(children)


def test_memory_and_threads_go_with_the_net(odd_net, monkeypatch):
    def watched(size, map_pages=arena.map_pages):
        mappings.add(pages := map_pages(size))
        return pages

    mappings, before = weakref.WeakSet(), set(threading.enumerate())
    monkeypatch.setattr(arena, "map_pages", watched)
    net = odd_net(3)
    helpers = set(threading.enumerate()) - before
    assert len(helpers) == 2 and mappings

    del net
    gc.collect()
    for helper in helpers:
        helper.join(30)

    assert not any(helper.is_alive() for helper in helpers) and not mappings

"""Nets in threads and in forked processes."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from prototxt import conv, inp, rand
from pycaffe.nets import MLP, affine, assert_close, mlp_output

import caffe


def test_nets_built_in_one_thread_run_in_others(build):
    nets, got = [build(MLP) for _ in range(3)], {}

    def work(i):
        caffe.set_mode_cpu()
        got[i] = [nets[i].forward(data=rand(2, 4, seed=i + j))["out"].copy() for j in range(20)]

    threads = [threading.Thread(target=work, args=(i,)) for i in range(3)]
    for t in threads:
        t.start()
    for t in threads:
        t.join()
    for i in range(3):
        assert_close(got[i], [mlp_output(nets[i], rand(2, 4, seed=i + j)) for j in range(20)])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_worker_uses_a_net_that_has_already_run(build):
    net, x = build(inp("data", 4, 16, 48, 48) + conv("conv", "data", 16)), rand(4, 16, 48, 48)
    net.forward(data=x)  # large enough to start a thread pool, if there is one
    ctx = multiprocessing.get_context("fork")
    ours, theirs = ctx.Pipe()
    child = ctx.Process(target=lambda: theirs.send(net.forward(data=-x)["conv"]))
    child.start()
    try:
        assert ours.poll(30), "the forked worker hung or died"
        assert_close(ours.recv(), affine(net, "conv", -x))
    finally:
        child.terminate()
        child.join()
    assert_close(net.blobs["conv"].data, affine(net, "conv", x))


def test_threads_can_share_one_net_through_forward_all(build):
    net, items = build(MLP), [rand(7, 4, seed=seed) for seed in range(24)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda x: net.forward_all(data=x)["out"], items))
    assert_close(found, [mlp_output(net, x) for x in items])


def test_a_forward_releases_the_interpreter_lock(build):
    """With switching off, another thread runs during a forward only if the forward lets go."""
    caffe.set_num_threads(1)
    net = build(inp("data", 1, 64, 96, 96) + conv("conv", "data", 64, kernel=3))
    for _ in range(4):
        net.forward()
    ticks, done, interval = [], threading.Event(), sys.getswitchinterval()

    def tick():
        while not done.wait(0.0001):
            ticks.append(None)

    sys.setswitchinterval(1000)
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(tick)
            before = len(ticks)
            for _ in range(10):
                net.forward()
            during = len(ticks) - before
            done.set()
    finally:
        sys.setswitchinterval(interval)
    assert during >= 5


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("engine", [None, "native"])
def test_a_child_forked_while_a_thread_is_in_a_forward_can_use_the_net(build):
    net, x = build(MLP), rand(2, 4)
    inside, leave, parent = threading.Event(), threading.Event(), os.getpid()
    net.after_forward(lambda index: os.getpid() == parent and index == 1 and (inside.set(), leave.wait(30)))
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(net.forward(data=-x)["out"]), daemon=True)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(net.forward, data=x)
        inside.wait(30)
        child.start()
        leave.set()
    assert ours.poll(30), "the forked worker hung or died"
    assert_close(ours.recv(), mlp_output(net, -x))
    assert_close(running.result()["out"], mlp_output(net, x))
    child.join()

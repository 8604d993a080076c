"""The forward that tunes a net, in a process that is short of memory or that forks meanwhile."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest
from prototxt import conv, inp

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, fork and RLIMIT_AS")

START = """
import os, resource, signal, sys, threading
import numpy as np
import caffe

def checked(net):
    net.params["y"][0].data[...], net.params["y"][1].data[...] = 1, 0
    net.blobs["x"].data[...] = 1
    def forward():
        assert abs(net.forward()["y"] - 16 * 9).max() < 0.01
    return forward

caffe.set_num_threads(4)
forward, other = (checked(caffe.Net("net.prototxt", caffe.TEST)) for _ in range(2))
forward(), forward()
"""

OVERSTEP_A_LIMIT = "import mmap, resource; resource.setrlimit(resource.RLIMIT_AS, (1, 1)); mmap.mmap(-1, 1)"


def run(script):
    Path("net.prototxt").write_text(inp("x", 1, 16, 64, 64) + conv("y", "x", 16, 3))
    result = subprocess.run([sys.executable, "-c", START + script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-1000:]


@pytest.mark.parametrize("megabytes", [20, 100, 340, 420])
def test_a_net_that_has_run_goes_on_under_a_limit_on_its_address_space(megabytes):
    if subprocess.run([sys.executable, "-c", OVERSTEP_A_LIMIT], capture_output=True).returncode == 0:
        pytest.skip("limits on the address space are ignored here, as qemu-user does")
    run(f"""
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + ({megabytes} << 20)
resource.setrlimit(resource.RLIMIT_AS, (size, size))
for _ in range(4):
    forward()
""")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other C libraries keep no freed memory")
def test_tuning_gives_back_the_memory_that_was_freed_before_it():
    run("""
def megabytes():
    return int(open("/proc/self/smaps_rollup").read().split("Rss:")[1].split()[0]) >> 10

blocks = [b"x" * (50_000 + number) for number in range(8000)]
kept = blocks[::100]  # which stop the heap from shrinking by itself
del blocks
before = megabytes()
forward()
assert megabytes() < before - 200, (before, megabytes())
""")


@pytest.mark.parametrize("module", ["llvmlite", "caffe.backends.native.kernels.winograd"])
def test_a_fork_while_another_thread_tunes_hangs_neither_side(module):
    run(f"""
signal.alarm(100)
thread = threading.Thread(target=forward)
thread.start()
while thread.is_alive() and {module!r} not in sys.modules:
    pass
if not (child := os.fork()):
    signal.alarm(50)
    for _ in range(4):
        other()
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
thread.join()
forward()
""")

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import FILLERS, fc, layer
from training import CAFFE, classifier, read_until, start, stored_weights, weights_of, write_solver

import caffe

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks at processes through /proc")

TEN_STEPS = "max_iter: 10 momentum: 0.9 weight_decay: 0.01 clip_gradients: 2 random_seed: 1 display: 5"
ENDLESS = "max_iter: 100000000 display: 20"


def train(*flags):
    done = subprocess.run([*CAFFE, "train", *map(str, flags)], capture_output=True, text=True, timeout=200)
    return done.returncode, done.stderr


def alone_with_twice_the_batch(settings="", extra=""):
    solver = caffe.get_solver(
        write_solver(classifier(8, random=False) + extra, TEN_STEPS + settings, "alone")
    )
    solver.step(10)
    return weights_of(solver.net)


def workers_of(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def fatal_lines(log):
    return [line for line in log.splitlines() if re.match(r"F\d{4} ", line)]


def test_two_workers_give_the_weights_of_one_with_twice_the_batch():
    # Two buckets, the first of which leaves during the backward.
    mean = "loss_weight: 100 reduction_param { operation: MEAN }"
    wide = fc("wide", "data", 70000) + layer("mean", "Reduction", "wide", body=mean)
    settings = " iter_size: 2 test_iter: 1 test_interval: 5"
    path = write_solver(classifier(4, random=False) + wide, TEN_STEPS + settings)

    status, log = train("-solver", path, "-workers", 2)

    assert status == 0
    assert (
        log.count("Iteration 5, lr") == log.count("Iteration 5, Testing") == log.count("Snapshotting to") == 1
    )
    expected = alone_with_twice_the_batch(settings, wide)
    assert_allclose(stored_weights("solver_iter_10.caffemodel"), expected, atol=1e-4)


def test_two_workers_resume_bit_for_bit_each_with_its_own_recurrent_state():
    fillers = 'data_filler { type: "gaussian" } data_filler { value: 1 }'
    shapes = f"dummy_data_param {{ shape {{ dim: [3, 2, 4] }} shape {{ dim: [3, 2] }} {fillers} }}"
    recurrent = (
        layer("noise", "DummyData", tops="x cont", body=shapes)
        + layer("lstm", "LSTM", "x cont", body=f"recurrent_param {{ num_output: 4 {FILLERS} }}")
        + layer("echo", "EuclideanLoss", "lstm x")
    )
    path = write_solver(classifier() + recurrent, 'type: "Adam" momentum: 0.9 max_iter: 7 snapshot: 4')
    assert train("-solver", path, "-workers", 2)[0] == 0
    unbroken = stored_weights("solver_iter_7.caffemodel")
    os.remove("solver_iter_7.solverstate")

    status, log = train("-solver", path, "-workers", 2, "-snapshot", "latest")

    assert status == 0 and "Resuming from solver_iter_4" in log
    assert_array_equal(stored_weights("solver_iter_7.caffemodel"), unbroken)


def test_pycaffes_own_names_train_with_two_processes():
    path = write_solver(classifier(4, random=False), TEN_STEPS)
    Path("job.py").write_text(f"""
import multiprocessing, caffe

def work(uid, rank):
    caffe.set_solver_count(2)
    caffe.set_solver_rank(rank)
    caffe.set_multiprocess(True)
    solver = caffe.SGDSolver({path!r})
    solver.net.params["out"][0].data[...] += caffe.solver_rank()
    nccl = caffe.NCCL(solver, uid)
    nccl.bcast()
    solver.add_callback(nccl)
    solver.net.after_backward(nccl)
    solver.step(solver.param.max_iter)
    solver.net.save(f"{{rank}}.caffemodel")

if __name__ == "__main__":
    assert caffe.has_nccl()
    uid = caffe.NCCL.new_uid()
    assert isinstance(uid, bytes)
    for rank in range(2):
        multiprocessing.Process(target=work, args=(uid, rank)).start()
""")

    subprocess.run(
        [sys.executable, "job.py"], check=True, timeout=200, env=os.environ | {"TMPDIR": os.getcwd()}
    )

    assert_array_equal(stored_weights("0.caffemodel"), stored_weights("1.caffemodel"))
    assert_allclose(stored_weights("0.caffemodel"), alone_with_twice_the_batch(), atol=1e-4)


def test_two_torchrun_nodes_train_and_resume_without_sharing_a_disk():
    # torchrun listens on every interface, so it gets a network of its own, which has only loopback.
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c"]
    if subprocess.run(
        ["sh", "-c", shlex.join([*isolated, "ip link set lo up"])], capture_output=True
    ).returncode:
        pytest.skip("this needs unshare and ip, and leave to make a network namespace")
    for node in "node1", "node0":
        os.mkdir(node)
        os.chdir(node)
        write_solver(classifier(4, random=False), TEN_STEPS + " snapshot: 6")
        os.chdir("..")
    node = (
        f"(cd node$0 && {shlex.quote(sys.executable)} -m torch.distributed.run --nnodes 2 --node-rank $0 "
        "--master-addr 127.0.0.1 --local-addr 127.0.0.1 "
        "-m caffe train -solver solver.prototxt -snapshot latest)"
    )
    both = f"ip link set lo up; export GLOO_SOCKET_IFNAME=lo; {node.replace('$0', '1')} & "
    job = [*isolated, both + node.replace("$0", "0") + " && wait $!"]

    subprocess.run(job, check=True, timeout=200)
    os.rename("node0/solver_iter_10.caffemodel", "node0/unbroken.caffemodel")
    os.remove("node0/solver_iter_10.solverstate")
    subprocess.run(job, check=True, timeout=200)

    assert not list(Path("node1").glob("*_iter_*"))
    os.chdir("node0")
    assert_allclose(stored_weights("unbroken.caffemodel"), alone_with_twice_the_batch(), atol=1e-4)
    assert_array_equal(stored_weights("solver_iter_10.caffemodel"), stored_weights("unbroken.caffemodel"))


def test_an_error_that_every_worker_meets_is_shown_once():
    status, log = train("-solver", write_solver(classifier().replace("ReLU", "Relu")), "-workers", 2)

    (line,) = fatal_lines(log)
    assert status == 1 and '"Relu"' in line and "Traceback" not in log


def test_an_exception_in_one_worker_ends_the_job_and_is_shown():
    """`python -m caffe` finds the layer in the working directory, so its workers must too."""
    Path("failing.py").write_text("""
import caffe, multiprocessing, threading, time

class Fail(caffe.Layer):
    def setup(self, bottom, top):
        helper = multiprocessing.get_context("fork").Process(target=time.sleep, args=[300])
        helper.start()
        open(f"{helper.pid}.pid", "w").close()
        threading.Thread(target=time.sleep, args=[300]).start()
    def reshape(self, bottom, top): pass
    def forward(self, bottom, top):
        if caffe.solver_rank():
            raise KeyError("only on the second worker")
""")
    net = classifier() + layer(
        "fail", "Python", "label", "", 'python_param { module: "failing" layer: "Fail" }'
    )

    status, log = train("-solver", write_solver(net, ENDLESS), "-workers", 2)

    (line,) = fatal_lines(log)
    assert status == 1 and "only on the second worker" in log and "worker 1 ended" in line
    assert [is_running(path.stem) for path in Path().glob("*.pid")] == [False, False]


@pytest.mark.parametrize(
    ("victim", "number", "status", "message"),
    [
        (1, signal.SIGKILL, 1, "worker 1 was killed by SIGKILL"),
        (1, signal.SIGSTOP, 1, "has not answered for 15 seconds"),
        (1, signal.SIGTERM, 143, "Snapshotting solver state"),
        (None, signal.SIGINT, 0, "Snapshotting solver state"),
        (None, signal.SIGKILL, -9, ""),
    ],
)
def test_a_signal_to_a_worker_or_the_launcher_leaves_no_process(victim, number, status, message):
    with start(
        "train", "-solver", write_solver(classifier(), ENDLESS), "-workers", 2, "-timeout", 15
    ) as process:
        try:
            read_until(process, "Iteration 20,")
            pids = workers_of(process)
            assert listening_addresses(pids) == {"0100007F"}
            os.kill(process.pid if victim is None else pids[victim], number)
            log = process.communicate(timeout=60)[1]
        finally:
            process.kill()

    assert process.returncode == status and message in log
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline


def listening_addresses(pids):
    own = {os.path.basename(os.path.realpath(fd)) for pid in pids for fd in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    ]
    return {row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own}

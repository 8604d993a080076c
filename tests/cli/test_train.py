import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from prototxt import fc, inp, layer
from training import (
    CAFFE,
    FIT,
    classifier,
    fitting,
    messages,
    read_until,
    start,
    stored_weights,
    write_solver,
)

import caffe

posix = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
ENDLESS = "max_iter: 100000000 display: 20 random_seed: 3 momentum: 0.9"


def snapshots():
    return sorted(int(re.findall(r"\d+", path.name)[0]) for path in Path().glob("*.solverstate"))


def test_the_log_has_the_lines_that_parsers_match_in_caffes_order(command):
    settings = "max_iter: 4 display: 2 snapshot: 2 test_iter: 1 test_interval: 4"
    policy = 'lr_policy: "multistep" stepvalue: 2 gamma: 0.5'
    path = write_solver('name: "tiny"' + classifier(), settings, policy=policy)

    status, out, log = command("train", "-solver", path)

    assert (status, out) == (0, "")
    assert "\nmax_iter: 4\n" in log
    assert re.search(r"^I\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+:\d+\] Use CPU\.$", log, re.M)
    lines = messages(log)
    test = ["Iteration {0}, Testing net (#0)", "    Test net output #0: loss = X (* 1 = X loss)"]
    display = [
        "Iteration {0} (X iter/s, Xs/2 iters), loss = X",
        "    Train net output #0: loss = X (* 1 = X loss)",
    ]
    snapshot = [
        "Snapshotting to binary proto file solver_iter_{0}.caffemodel",
        "Snapshotting solver state to binary proto file solver_iter_{0}.solverstate",
    ]
    expected = [
        "Solving tiny",
        "Learning Rate Policy: multistep",
        *(line.format(0) for line in [*test, *display, "Iteration 0, lr = 0.01"]),
        *(line.format(2) for line in [*snapshot, *display]),
        "MultiStep Status: Iteration 2, step = 1",
        "Iteration 2, lr = 0.005",
        *(line.format(4) for line in [*snapshot, "Iteration 4, loss = X", *test]),
        "Optimization Done.",
        "Optimization Done.",
    ]
    pattern = re.escape("\n".join(expected)).replace("X", "[0-9.e+-]+")
    assert re.fullmatch(pattern, "\n".join(lines[lines.index("Solving tiny") :]))


def test_the_logged_loss_is_the_mean_of_average_loss_iterations(command):
    log = command("train", "-solver", write_solver(classifier(), "max_iter: 5 display: 1 average_loss: 3"))[2]

    each = [float(value) for value in re.findall(r"Train net output #0: loss = (\S+)", log)]
    smoothed = [float(value) for value in re.findall(r"iters\), loss = (\S+)", log)]
    assert smoothed == pytest.approx(
        [sum(each[max(i - 2, 0) : i + 1]) / min(i + 1, 3) for i in range(5)], 1e-4
    )


def test_debug_info_is_logged_only_on_displayed_iterations(command):
    log = command("train", "-solver", write_solver(FIT, "max_iter: 3 display: 2 debug_info: true"))[2]

    assert log.count("[Forward] Layer out, top blob out data:") == 2
    assert log.count("[Backward] All net params") == 2


def test_weights_files_load_in_order_and_replace_the_solvers_own(command):
    for value in 1, 2:
        net = fitting().net
        net.params["out"][0].data[...] = net.params["out"][1].data[...] = value
        net.save(f"{value}.caffemodel")
    path = write_solver(FIT, 'max_iter: 0 weights: "missing.caffemodel"')

    status, _, log = command("--weights=1.caffemodel,2.caffemodel", "train", f"--solver={path}")

    assert status == 0 and "Finetuning from 1.caffemodel" in log
    assert set(stored_weights("solver_iter_0.caffemodel")) == {2}


def test_stage_and_level_choose_the_training_layers(command):
    net = FIT + fc("extra", "x", 1, 'include { stage: "b" min_level: 2 }')

    log = command("train", "-solver", write_solver(net), "-stage", "a,b", "-level", 2)[2]

    assert "Creating Layer extra" in log


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-weights", "w", "-snapshot", "s"], "not both"),
        (["-snapshot", "gone.solverstate"], "gone.solverstate"),
        (["-sigint_effect", "pause"], "sigint_effect"),
        (["-gpu", "0,0"], "a GPU of its own"),
        (["-gpu", "first"], "-gpu"),
        (["stray"], "unrecognized arguments: stray."),
    ],
)
def test_a_mistake_gives_one_fatal_line(command, flags, message):
    status, _, log = command("train", "-solver", write_solver(FIT), *flags)

    fatal = [line for line in log.splitlines() if line.startswith("F")]
    assert status == 1 and len(fatal) == 1 and message in fatal[0]


@pytest.mark.skipif(caffe.runtime.mode.gpu_count(warn=False), reason="there is a GPU")
@pytest.mark.parametrize(
    ("setting", "flags", "warnings"), [("solver_mode: GPU", [], 1), ("", ["-gpu", "0"], 1), ("", [], 0)]
)
def test_asking_for_a_missing_gpu_warns_once_and_trains(command, warnings_logged, setting, flags, warnings):
    status, _, log = command("train", "-solver", write_solver(FIT, f"max_iter: 1 {setting}"), *flags)

    assert status == 0 and "Use CPU." in log
    assert len(warnings_logged) == warnings


def test_latest_starts_afresh_and_later_passes_over_damaged_snapshots(command, warnings_logged):
    path = write_solver(classifier(), "max_iter: 12 snapshot: 1 momentum: 0.9")
    assert "starts afresh" in command("train", "-solver", path, "-snapshot", "latest")[2]
    unbroken = stored_weights("solver_iter_12.caffemodel")
    os.remove("solver_iter_12.caffemodel")
    os.truncate("solver_iter_11.solverstate", 100)

    status, _, log = command("train", "-solver", path, "-snapshot", "latest")

    assert status == 0 and "Resuming from solver_iter_10.solverstate" in log
    assert len(warnings_logged) == 2
    assert_array_equal(stored_weights("solver_iter_12.caffemodel"), unbroken)


def test_latest_names_the_file_of_a_pair_that_is_damaged(command, warnings_logged):
    path = write_solver(FIT, "max_iter: 1")
    command("train", "-solver", path)
    os.truncate("solver_iter_1.caffemodel", 0)

    command("train", "-solver", path, "-snapshot", "latest")

    assert warnings_logged == [
        "Passing over solver_iter_1.solverstate: solver_iter_1.caffemodel: the file is empty"
    ]


@pytest.mark.parametrize(("setting", "status"), [("", 0), ("snapshot: 5", 1)])
def test_only_a_solver_that_snapshots_needs_its_folder(command, setting, status):
    Path("taken").touch()
    path = write_solver(FIT, f'max_iter: 1 snapshot_after_train: false snapshot_prefix: "taken/a" {setting}')

    found, _, log = command("train", "-solver", path, "--logbuflevel=-1")

    assert found == status
    assert re.search(rf"^{'WF'[status]}.*Could not write snapshots to the folder taken", log, re.M)


def test_a_test_nets_own_layers_load_from_whichever_file_has_them(command, build_net):
    for name in "teacher", "judge":
        net = build_net(FIT + fc(name, "x", 1) if name == "judge" else inp("x", 2, 4) + fc(name, "x", 1))
        net.params[name][1].data[...] = 7
        net.save(f"{name}.caffemodel")
    extra = fc("teacher", "x", 1, "include { phase: TRAIN }") + fc("judge", "x", 1, "include { phase: TEST }")
    path = write_solver(FIT + extra, "max_iter: 0 test_iter: 1 test_interval: 1")

    status, _, log = command("train", "-solver", path, "-weights", "teacher.caffemodel,judge.caffemodel")

    assert status == 0 and "judge = 7\n" in log


def test_clipping_is_logged_with_the_norm(capsys):
    solver = fitting("clip_gradients: 2")
    solver.net.params["out"][1].diff[...] = [3, 0, -4]

    solver.apply_update()

    assert "(L2 norm 5 > 2) by scale factor 0.4\n" in capsys.readouterr().err


def test_tensorboard_gets_the_logged_numbers(command):
    from tensorboardX.proto.event_pb2 import Event

    path = write_solver(classifier(), "max_iter: 3 display: 2 test_iter: 1 test_interval: 2")
    log = command("train", "-solver", path, "-tensorboard", "board")[2]

    data, scalars = next(Path("board").iterdir()).read_bytes(), {}
    while data:
        end = 12 + int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12:end]), data[end + 4 :]
        scalars.update({(value.tag, event.step): value.simple_value for value in event.summary.value})
    assert scalars["train/lr", 2] == pytest.approx(0.01)
    logged = [float(value) for value in re.findall(r"Test net output #0: loss = (\S+)", log)]
    assert [scalars["test/loss", 0], scalars["test/loss", 2]] == pytest.approx(logged, 1e-5)


@posix
def test_sighup_snapshots_sigint_stops_and_the_run_resumes_exactly(command):
    path = write_solver(classifier(), ENDLESS)
    with start("train", "-solver", path) as process:
        read_until(process, "Iteration 20,")
        process.send_signal(signal.SIGHUP)
        read_until(process, "Snapshotting solver state")
        read_until(process, "lr =")
        process.send_signal(signal.SIGINT)
        rest = messages(process.stderr.read())
    assert process.returncode == 0
    assert rest[-2:] == ["Optimization stopped early.", "Optimization Done."]

    first, last = snapshots()
    stopped = stored_weights(f"solver_iter_{last}.caffemodel")
    solver = caffe.get_solver(path)
    solver.restore(f"solver_iter_{first}.solverstate")
    solver.step(last - first)
    solver.snapshot()
    assert_array_equal(stored_weights(f"solver_iter_{last}.caffemodel"), stopped)


@posix
def test_sigterm_snapshots_even_in_the_middle_of_a_test():
    settings = "max_iter: 9 test_iter: 100000000 test_interval: 3 test_initialization: false"
    with start(
        "train", "-solver", write_solver(classifier(), settings + " snapshot_after_train: false")
    ) as process:
        read_until(process, "Testing net")
        process.terminate()
        process.communicate()

    assert (process.returncode, snapshots()) == (143, [3])


@posix
def test_sigterm_snapshots_a_scripts_solver_before_it_ends_the_script():
    script = f"import caffe; caffe.get_solver({write_solver(classifier(), ENDLESS)!r}).step(10**8)"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        read_until(process, "Iteration 20,")
        process.terminate()
        process.communicate()

    assert process.returncode == -signal.SIGTERM
    assert len(snapshots()) == 1


@posix
def test_after_kill_9_in_a_snapshot_every_named_file_is_whole():
    net = inp("x", 1, 1000) + fc("out", "x", 4000) + layer("loss", "Reduction", "out", body="loss_weight: 1")
    path = write_solver(net, "max_iter: 1000 snapshot: 1")
    with start("train", "-solver", path) as process:
        read_until(process, "solver_iter_2.caffemodel")
        while not list(Path().glob(".*.partial")):
            time.sleep(0)
        process.kill()
        process.communicate()

    solver = caffe.get_solver(path)
    for model in Path().glob("*.caffemodel"):
        solver.net.copy_from(model)
    for iteration in snapshots():
        solver.restore(f"solver_iter_{iteration}.solverstate")
    assert solver.iter >= 1


@posix
def test_a_terminal_gets_a_progress_bar_and_no_set_up_lines():
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 100))
    path = write_solver(classifier(), "max_iter: 400 display: 100")
    with subprocess.Popen([*CAFFE, "train", "-solver", path], stderr=theirs), open(ours, "rb", 0) as terminal:
        os.close(theirs)
        shown = b""
        while b"Optimization Done" not in shown:
            shown += terminal.read(4096)

    assert re.search(rb"\d+/400 \[[\d:]+<[\d:]+, +[\d.]+iter/s, loss [\d.]+\]", shown)
    assert b"Iteration 100, lr" in shown and b"Creating Layer" not in shown

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import FILLERS, fc, inp, layer, rand
from training import FIT, MOMENTUM, classifier, fitting, weights_of, write_solver

import caffe
from caffe.proto.caffe_pb2 import NetParameter, SolverState

FORMATS = {"BINARYPROTO": "", "HDF5": ".h5"}
FIXTURES = Path(__file__).parents[1] / "fixtures"
PLATEAU = 'lr_policy: "plateau" gamma: 0.5 plateau_winsize: [1, 2, 1] average_loss: 3'


@pytest.fixture(params=FORMATS)
def snapshot_format(request):
    return f"snapshot_format: {request.param}", FORMATS[request.param]


def resumed(path, state, engine=None):
    caffe.set_random_seed(99)
    solver = caffe.get_solver(path, engine=engine)
    solver.restore(state)
    return solver


@pytest.mark.parametrize("kind", MOMENTUM)
def test_a_resumed_run_equals_the_unbroken_one_whichever_blobs_are_read(kind, snapshot_format):
    setting, suffix = snapshot_format
    settings = (
        f'type: "{kind}" momentum: {MOMENTUM[kind]} iter_size: 2 weight_decay: 0.01 snapshot: 4 {setting}'
    )
    path = write_solver(classifier(), settings + " test_iter: 2 test_interval: 3", policy=PLATEAU)
    unbroken = caffe.get_solver(path)
    unbroken.step(7)

    solver = resumed(path, f"solver_iter_4.solverstate{suffix}")
    views = []
    for _ in range(3):
        solver.step(1)
        views += [view for blob in solver.net.blobs.values() for view in (blob.data, blob.diff)]
        views += [blob.data for blob in solver.net.params["conv"]]

    assert (solver.iter, solver.lr) == (7, unbroken.lr)
    assert unbroken.lr < 0.01
    assert_array_equal(weights_of(solver.net), weights_of(unbroken.net))
    assert_array_equal(solver.test_nets[0].blobs["data"].data, unbroken.test_nets[0].blobs["data"].data)


def test_every_backend_resumes_its_own_run_exactly_and_anothers_within_rounding(engine):
    path = write_solver(classifier(), "momentum: 0.9 weight_decay: 0.01 snapshot: 4")
    unbroken = caffe.get_solver(path, engine=engine)
    unbroken.step(7)

    own = resumed(path, "solver_iter_4.solverstate", engine)
    other = resumed(path, "solver_iter_4.solverstate", "torch" if engine == "onnx" else "onnx")
    own.step(3)
    other.step(3)

    assert_array_equal(weights_of(own.net), weights_of(unbroken.net))
    assert_allclose(weights_of(other.net), weights_of(unbroken.net), atol=1e-5)


def test_a_recurrent_layers_state_is_resumed():
    fillers = 'data_filler { type: "gaussian" } data_filler { value: 1 }'
    shapes = f"dummy_data_param {{ shape {{ dim: [3, 2, 4] }} shape {{ dim: [3, 2] }} {fillers} }}"
    net = (
        layer("data", "DummyData", tops="x cont", body=shapes)
        + layer("lstm", "LSTM", "x cont", body=f"recurrent_param {{ num_output: 4 {FILLERS} }}")
        + layer("loss", "EuclideanLoss", "lstm x")
    )
    path = write_solver(net, "snapshot: 2")
    unbroken = caffe.get_solver(path)
    unbroken.step(3)

    solver = resumed(path, "solver_iter_2.solverstate")
    solver.step(1)

    assert_array_equal(weights_of(solver.net), weights_of(unbroken.net))


@pytest.mark.parametrize("arrays_come_first", [True, False])
def test_memory_data_resumes_where_it_was_and_new_arrays_start_afresh(arrays_come_first):
    settings = "memory_data_param { batch_size: 2 channels: 1 height: 1 width: 1 }"
    path = write_solver(layer("data", "MemoryData", tops="x y", body=settings) + fc("out", "x", 1))
    x = np.arange(8, dtype=np.float32).reshape(8, 1, 1, 1)
    first, solver = caffe.get_solver(path), caffe.get_solver(path)
    first.net.set_input_arrays(x, x)
    first.step(7)
    first.snapshot()

    actions = [lambda: solver.restore("solver_iter_7.solverstate"), lambda: solver.net.set_input_arrays(x, x)]
    for action in reversed(actions) if arrays_come_first else actions:
        action()
    solver.step(1)
    assert solver.net.blobs["x"].data.ravel().tolist() == [6, 7]
    solver.step(1)
    solver.net.set_input_arrays(x + 10, x)
    solver.step(1)
    assert solver.net.blobs["x"].data.ravel().tolist() == [10, 11]


LSTM = inp("cont", 2, 3) + layer(
    "mid", "LSTM", "x cont", body=f"recurrent_param {{ num_output: 4 {FILLERS} }}"
)


@pytest.mark.parametrize(
    ("middle", "settings", "value", "spoilt"),
    [
        (layer("mid", "BatchNorm", "x"), "", np.nan, 'statistics of layer "mid"'),
        (LSTM, "", np.nan, 'states of layer "mid"'),
        (layer("mid", "ReLU", "x"), "snapshot_diff: true", np.inf, 'diffs of layer "out"'),
        (layer("mid", "ReLU", "x"), 'type: "AdaGrad"', 1e25, 'histories of layer "out"'),
    ],
    ids=["statistics", "states", "diffs", "histories"],
)
def test_a_snapshot_never_stores_what_is_not_finite(middle, settings, value, spoilt):
    net = inp("x", 2, 3, 4) + middle + fc("out", "mid", 1, "loss_weight: 1")
    solver = caffe.get_solver(write_solver(net, f"snapshot: 1 {settings}"))
    solver.net.blobs["x"].data[...] = rand(2, 3, 4)
    solver.step(1)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    solver.net.blobs["x"].data[...] = value

    with pytest.raises(caffe.DivergenceError):
        solver.step(1)
    with pytest.raises(caffe.DivergenceError, match=f"the {spoilt}.* no snapshot"):
        solver.snapshot()
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_random_seed_makes_two_runs_equal_and_another_seed_does_not():
    def trained(seed):
        solver = caffe.get_solver(write_solver(classifier(), f"random_seed: {seed}"))
        solver.step(3)
        return weights_of(solver.net).tolist()

    assert trained(7) == trained(7) != trained(8)


@pytest.mark.parametrize("suffix", FORMATS.values())
@pytest.mark.parametrize("version", [1, 2])
def test_the_snapshots_of_every_format_resume_to_the_weights_that_version_0_1_reaches(
    suffix, version, engine
):
    for folder in "format-1", f"format-{version}":  # later formats hold the same run
        shutil.copytree(FIXTURES / folder / "snapshots", ".", dirs_exist_ok=True)
    # Version 0.1 drew its Dropout masks with torch's generator, so its steps are repeated without them.
    net = Path("solver_net.prototxt")
    net.write_text(net.read_text().replace('"Dropout"', '"Dropout" dropout_param { dropout_ratio: 0 }'))

    solver = resumed("solver.prototxt", f"solver_iter_4.solverstate{suffix}", engine)
    solver.step(3)

    assert_allclose(weights_of(solver.net), np.load("weights_at_7_without_dropout.npy"), atol=1e-5)


@pytest.mark.parametrize(
    ("prefix", "stem"),
    [("", "solver"), ("run", "run"), ("old", "old/solver"), ("new/", "new/solver"), ("a/b/run", "a/b/run")],
)
def test_snapshots_are_named_as_caffe_names_them(prefix, stem):
    os.mkdir("old")
    fitting(f'snapshot_prefix: "{prefix}" max_iter: 5 snapshot: 2').solve()

    expected = [f"{stem}_iter_{n}.{kind}" for n in (2, 4, 5) for kind in ("caffemodel", "solverstate")]
    assert sorted(map(str, Path().rglob("*_iter_*"))) == expected


def test_snapshot_diff_stores_the_last_update():
    solver = fitting("snapshot_diff: true max_iter: 1")
    before = solver.net.params["out"][1].data.copy()
    solver.solve()

    model = NetParameter.FromString(Path("solver_iter_1.caffemodel").read_bytes())
    bias = next(layer for layer in model.layer if layer.name == "out").blobs[1]
    assert_allclose(bias.diff, before - bias.data, atol=1e-6)


def test_a_folder_that_cannot_be_written_is_reported_before_the_first_iteration():
    Path("taken").touch()
    solver = fitting('snapshot_prefix: "taken/run" max_iter: 5')

    with pytest.raises(caffe.FileError, match="folder taken"):
        solver.solve()
    assert solver.iter == 0


def test_a_moved_pair_is_found_even_when_another_run_has_taken_its_old_name(snapshot_format):
    setting, suffix = snapshot_format
    first = fitting(f'snapshot_prefix: "runs/a" max_iter: 2 {setting}')
    first.solve()
    os.rename("runs", "kept")
    fitting(f'snapshot_prefix: "runs/a" max_iter: 2 {setting}').solve()

    solver = resumed("solver.prototxt", f"kept/a_iter_2.solverstate{suffix}")

    assert_array_equal(weights_of(solver.net), weights_of(first.net))


def test_missing_weights_are_named_and_changed_ones_warned_of(warnings_logged):
    fitting("max_iter: 1").solve()
    os.remove("solver_iter_1.caffemodel")
    with pytest.raises(caffe.FileError, match=r"its weights are not at solver_iter_1\.caffemodel"):
        fitting().restore("solver_iter_1.solverstate")

    fitting().net.save("solver_iter_1.caffemodel")
    fitting().restore("solver_iter_1.solverstate")
    assert "solver_iter_1.caffemodel has changed" in warnings_logged[-1]


def test_weights_given_as_a_solverstate_are_recognised(snapshot_format):
    setting, suffix = snapshot_format
    fitting(f"max_iter: 1 {setting}").solve()

    with pytest.raises(caffe.ParseError, match="-weights"):
        fitting().restore(f"solver_iter_1.caffemodel{suffix}")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"settings": 'type: "Adam"'}, "it has 2 history blobs, but this solver has 4"),
        ({"net": FIT.replace("[2, 4]", "[2, 2, 4]")}, r"has shape \(3, 4\), but this solver's has \(3, 8\)"),
    ],
)
def test_another_solvers_state_is_refused_and_changes_nothing(other, message):
    fitting("max_iter: 1").solve()
    solver = caffe.get_solver(write_solver(**{"net": FIT} | other))
    before = weights_of(solver.net)

    with pytest.raises(caffe.WeightsError, match=message):
        solver.restore("solver_iter_1.solverstate")

    assert solver.iter == 0
    assert_array_equal(weights_of(solver.net), before)


def test_a_state_from_a_later_release_is_refused():
    fitting("max_iter: 1").solve()
    with open("solver_iter_1.solverstate", "ab") as stream:
        stream.write(SolverState(format_version=3).SerializeToString())

    with pytest.raises(caffe.CaffeError, match="format version 3"):
        fitting().restore("solver_iter_1.solverstate")


def test_a_state_cut_at_any_byte_is_called_truncated():
    solver = fitting("max_iter: 1 momentum: 0.9")
    solver.solve()
    whole = Path("solver_iter_1.solverstate").read_bytes()

    for length in range(len(whole)):
        Path("cut.solverstate").write_bytes(whole[:length])
        with pytest.raises(caffe.ParseError, match="truncated"):
            solver.restore("cut.solverstate")


def test_a_mutated_state_resumes_or_raises_a_caffe_error(snapshot_format):
    setting, suffix = snapshot_format
    solver = caffe.get_solver(write_solver(classifier(), f"max_iter: 1 {setting}"))
    solver.solve()
    whole, dice, refused = Path(f"solver_iter_1.solverstate{suffix}").read_bytes(), random.Random(0), 0

    for _ in range(150):
        data = bytearray(whole)
        for _ in range(dice.randint(1, 8)):
            data[dice.randrange(min(len(data), 2500))] = dice.randrange(256)
        Path("mutated").write_bytes(data)
        try:
            solver.restore("mutated")
        except caffe.CaffeError:
            refused += 1

    assert refused > 10


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_full_disk_is_reported_and_the_older_snapshot_stays_whole(snapshot_format):
    import resource

    setting, suffix = snapshot_format
    solver = fitting(setting)
    solver.snapshot()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    solver.net.params["out"][0].data[...] = 7
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    caffe.init_log(1)  # the captured log is a file too
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, limits[1]))
    try:
        with pytest.raises(caffe.FileError, match=f"solver_iter_0.caffemodel{suffix}: File too large"):
            solver.snapshot()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif("RECAFFE_REFERENCE" not in os.environ, reason="$RECAFFE_REFERENCE names no real Caffe")
@pytest.mark.parametrize("kind", ["SGD", "Adam"])
def test_the_real_caffe_resumes_from_our_snapshot(kind, snapshot_format):
    setting, suffix = snapshot_format
    net = classifier(batch=23, random=False)  # Caffe restores no data position, so a batch is an epoch
    path = write_solver(net, f'type: "{kind}" momentum: 0.9 max_iter: 4 snapshot: 2 {setting}')
    ours = caffe.get_solver(path)
    ours.solve()
    os.remove(f"solver_iter_4.caffemodel{suffix}")

    reference = Path(os.environ["RECAFFE_REFERENCE"], "bin", "caffe")
    Path(path).write_text(Path(path).read_text() + ' snapshot_prefix: "solver"')
    subprocess.run(
        [reference, "train", "-solver", path, "-snapshot", f"solver_iter_2.solverstate{suffix}"], check=True
    )

    theirs = resumed(path, f"solver_iter_4.solverstate{suffix}")
    assert_allclose(weights_of(theirs.net), weights_of(ours.net), atol=1e-5)

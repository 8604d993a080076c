from pathlib import Path

import numpy as np
import pytest
from prototxt import fc, inp, layer
from training import FIT, fitting, stored_weights, write_solver

import caffe

FIXED = 'lr_policy: "fixed" '


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "lr_policy must be one of fixed, step, .* but is not set"),
        ('lr_policy: "multi_step"', 'Did you mean "multistep"'),
        ('lr_policy: "step"', "needs a positive stepsize"),
        ('lr_policy: "poly"', "needs a positive max_iter"),
        (FIXED + "test_iter: 5", "needs a positive test_interval"),
        (FIXED + 'test_net: "solver_net.prototxt"', "1 test nets and 0 test_iter"),
        (FIXED + "test_iter: [1, 1] test_interval: 1 test_state {}", "there are 1 for 2"),
        (FIXED + 'type: "adam"', 'Did you mean "Adam"'),
        (FIXED + 'type: "AdaGrad" momentum: 0.9', "AdaGrad takes no momentum"),
        (FIXED + 'type: "RMSProp" rms_decay: 1', "rms_decay must be at least 0 and below 1"),
        (FIXED + 'type: "Adam" momentum: 1', "momentum must be at least 0 and below 1"),
        (FIXED + 'regularization_type: "L3"', "regularization_type must be one of L1, L2"),
        (FIXED + "iter_size: 0", "iter_size must be at least 1, not 0"),
        (FIXED + "average_loss: 0", "average_loss must be at least 1"),
        (FIXED + 'train_net: "solver_net.prototxt"', "but has net and train_net"),
    ],
)
def test_an_impossible_setting_is_named_with_its_file(settings, message):
    with pytest.raises(caffe.SettingError, match=message) as caught:
        caffe.get_solver(write_solver(FIT, policy=settings))

    assert str(caught.value).startswith("solver.prototxt: ")


def test_a_net_given_as_the_solver_is_recognised():
    write_solver(FIT)

    with pytest.raises(caffe.CaffeError, match=r"solver_net\.prototxt.* net"):
        caffe.get_solver("solver_net.prototxt")


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_solver_saved_by_another_editor_reads_the_same(ending):
    write_solver(FIT)
    text = '# r\xe9glages\nnet: "solver_net.prototxt" \n\n\tbase_lr: 0.25\nlr_policy: "fixed"\n'
    Path("saved.prototxt").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", ending).encode("latin-1"))

    assert caffe.get_solver("saved.prototxt").lr == 0.25


def test_a_filler_that_we_lack_stops_training_unless_weights_replace_it():
    fitting().net.save("trained.caffemodel")
    solver = fitting(net=FIT.replace("gaussian", "orthogonal_v7"))

    with pytest.raises(caffe.CaffeError, match="orthogonal_v7"):
        solver.step(1)
    solver.net.copy_from("trained.caffemodel")
    solver.step(1)
    assert solver.iter == 1


def test_python_layers_can_be_refused():
    net = FIT + layer("spy", "Python", "out", body='python_param { module: "antigravity" layer: "L" }')

    with pytest.raises(caffe.CaffeError, match="Python layers are off"):
        caffe.get_solver(write_solver(net), allow_python_layers=False)


def test_divergence_names_the_iteration_and_keeps_good_snapshots():
    solver = fitting("snapshot: 1 max_iter: 100", rate=1e7)

    with pytest.raises(
        caffe.DivergenceError, match=r'at iteration 3 the loss is inf.*"loss" \(EuclideanLoss'
    ):
        solver.solve()

    assert solver.iter == 3
    assert sorted(path.name for path in Path().glob("*.caffemodel"))[-1] == "solver_iter_3.caffemodel"
    assert np.isfinite(stored_weights("solver_iter_3.caffemodel")).all()


def test_the_loss_after_the_last_update_may_be_the_first_to_diverge():
    with pytest.raises(caffe.DivergenceError, match="at iteration 3 the loss is inf"):
        fitting("max_iter: 3 display: 1", rate=1e7).solve()


def test_divergence_blames_an_in_place_layer_and_not_the_one_that_it_overwrote():
    net = (
        inp("x", 2, 4)
        + inp("y", 2, 3)
        + fc("out", "x", 3)
        + layer("root", "Power", "out", "out", "power_param { power: 0.5 shift: -100 }")
        + layer("squash", "TanH", "out", "out")
        + layer("loss", "EuclideanLoss", "out y")
    )

    with pytest.raises(caffe.DivergenceError, match=r'iteration 0 the loss is nan.*is "root" \(Power\)'):
        fitting(net=net).step(1)


def test_weights_that_an_update_spoilt_are_never_snapshotted():
    solver = fitting("snapshot: 1")
    solver.add_callback(lambda: None, lambda: solver.net.params["out"][0].diff.fill(np.nan))

    with pytest.raises(caffe.DivergenceError, match=r'weights of layer "out".* no snapshot'):
        solver.step(1)

    assert not list(Path().glob("*_iter_*"))

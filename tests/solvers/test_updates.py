import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import fc, inp, layer, rand
from training import FIT, fit_gradients, fitting, write_solver

import caffe
from caffe.solvers.rules import RULES


@pytest.fixture(autouse=True)
def _forget_new_rules():
    known = dict(RULES)
    yield
    RULES.clear()
    RULES.update(known)


def parameters(solver):
    return [blob.data.astype(np.float64) for blob in solver.net.params["out"]]


@pytest.mark.parametrize("elementwise", [False, True])
def test_a_users_rule_gets_the_decayed_gradient_and_its_own_history(elementwise):
    @caffe.update_rule("Signum", histories=1, elementwise=elementwise)
    def signum(op, step, grad, mean):
        op.axpby(0.25, grad, 0.75, mean).sign(mean, step.scratch).scale(step.rate, step.scratch, grad)

    solver = fitting('type: "Signum" weight_decay: 0.5')
    expected, means = parameters(solver), [0, 0]
    for _ in range(3):
        for i, gradient in enumerate(fit_gradients(*expected)):
            means[i] = 0.25 * (gradient + 0.5 * expected[i]) + 0.75 * means[i]
            expected[i] -= 0.01 * np.sign(means[i])
    solver.step(3)

    for found, wanted in zip(parameters(solver), expected, strict=True):
        assert_allclose(found, wanted, atol=1e-6)


def test_a_rule_may_take_the_norms_of_each_parameter():
    @caffe.update_rule("Trust")
    def trust(op, step, grad):
        op.scale(step.rate * (op.dot(step.weights, step.weights) / op.dot(grad, grad)) ** 0.5, grad, grad)

    solver = fitting('type: "Trust"')
    before = parameters(solver)
    solver.step(1)

    for old, new in zip(before, parameters(solver), strict=True):
        assert np.linalg.norm(new - old) == pytest.approx(0.01 * np.linalg.norm(old), rel=1e-4)


@pytest.mark.parametrize("use", [lambda op, grad: op.asum(grad), lambda op, grad: op.copy(np.ones(1), grad)])
def test_a_rule_that_wrongly_claims_to_be_elementwise_is_refused(use):
    caffe.update_rule("Wrong", elementwise=True)(lambda op, step, grad: use(op, grad))

    with pytest.raises(caffe.CaffeError, match="Leave out elementwise"):
        fitting('type: "Wrong"').step(1)


def test_apply_update_uses_the_diffs_of_large_and_small_parameters():
    net = inp("x", 1, 700) + fc("wide", "x", 900) + fc("mid", "wide", 5) + fc("tiny", "mid", 2)
    solver = caffe.get_solver(write_solver(net, 'type: "AdaGrad" weight_decay: 0.5 delta: 1'))
    blobs = [blob for layer_blobs in solver.net.params.values() for blob in layer_blobs]
    expected = []
    for seed, blob in enumerate(blobs):
        blob.diff[...] = gradient = rand(*blob.shape, seed=seed)
        gradient = gradient + 0.5 * blob.data
        expected.append(blob.data - 0.01 * gradient / (abs(gradient) + 1))

    solver.apply_update()

    assert solver.iter == 1
    for blob, wanted in zip(blobs, expected, strict=True):
        assert_allclose(blob.data, wanted, atol=1e-6)


def test_the_class_overrides_the_files_type_and_get_solver_follows_it():
    path = write_solver(FIT, 'type: "Adam"')

    assert type(caffe.get_solver(path)) is caffe.AdamSolver
    assert caffe.NesterovSolver(path).type == "Nesterov"


def test_base_lr_can_be_changed_between_steps():
    solver = fitting()
    solver.step(1)
    solver.param.base_lr = 0.5
    before = parameters(solver)
    solver.step(1)

    assert solver.lr == 0.5
    assert_allclose(parameters(solver)[1], before[1] - 0.5 * fit_gradients(*before)[1], rtol=1e-5)


def test_asking_for_the_rate_does_not_advance_the_schedule():
    solver = fitting(policy='lr_policy: "multistep" gamma: 0.5 stepvalue: [1, 1, 1]', rate=0.25)
    rates = []
    for _ in range(4):
        rates.append({solver.lr, solver.lr, solver.lr})
        solver.step(1)

    assert rates == [{0.25}, {0.125}, {0.0625}, {0.03125}]


def test_the_poly_rate_stays_at_zero_past_max_iter():
    solver = fitting("max_iter: 2", policy='lr_policy: "poly" power: 0.5')
    solver.step(2)
    before = parameters(solver)
    solver.step(2)

    assert_array_equal(parameters(solver)[0], before[0])


def test_a_gradient_changed_by_a_callback_is_the_one_applied():
    solver, calls = fitting(), []

    def replace():
        calls.append("ready")
        solver.net.params["out"][1].diff[...] = [1, 2, 3]

    solver.add_callback(lambda: calls.append("start"), replace)
    before = parameters(solver)[1]
    solver.step(2)

    assert calls == ["start", "ready"] * 2
    assert_allclose(parameters(solver)[1], before - [0.02, 0.04, 0.06], atol=1e-6)


def test_a_test_net_sees_the_training_weights_from_the_start():
    solver = fitting("test_iter: 1 test_interval: 100")

    assert_array_equal(solver.test_nets[0].params["out"][0].data, solver.net.params["out"][0].data)


def test_a_net_without_parameters_can_be_stepped_and_resumed():
    path = write_solver(inp("x", 2) + layer("loss", "Reduction", "x", body="loss_weight: 1"), "max_iter: 2")
    caffe.get_solver(path).solve()
    solver = caffe.get_solver(path)
    solver.restore("solver_iter_2.solverstate")

    assert solver.iter == 2


def test_the_repr_tells_the_type_and_the_progress():
    solver = fitting('type: "Adam" max_iter: 2000', net='name: "fit"' + FIT)
    solver.step(3)

    assert repr(solver) == "<Adam solver of 'fit': iteration 3 of 2,000, at rate 0.01>"

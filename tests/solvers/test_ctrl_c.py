"""Ctrl-C in a script stops a solver between two iterations."""

import signal

import pytest
from numpy.testing import assert_array_equal
from training import classifier, fitting, weights_of, write_solver

import caffe


@pytest.fixture(autouse=True)
def _pythons_own_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def press(solver, iteration, times=1):
    """Between that iteration's backward and its update."""
    waiting = [signal.SIGINT] * times

    def callback():
        while waiting and solver.iter == iteration:
            signal.raise_signal(waiting.pop())

    solver.add_callback(lambda: None, callback)


@pytest.mark.parametrize("train", [lambda solver: solver.step(4), caffe.Solver.solve], ids=["step", "solve"])
def test_an_interrupted_run_goes_on_as_the_unbroken_one(train):
    path = write_solver(classifier(), "random_seed: 3 max_iter: 4")
    unbroken, solver = caffe.get_solver(path), caffe.get_solver(path)
    unbroken.step(4)
    press(solver, 1)

    with pytest.raises(KeyboardInterrupt):
        train(solver)
    assert solver.iter == 2 and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    solver.step(2)

    assert_array_equal(weights_of(solver.net), weights_of(unbroken.net))


def test_a_second_press_does_not_wait_and_leaves_no_request_behind():
    press(solver := fitting(), 1, times=2)
    with pytest.raises(KeyboardInterrupt):
        solver.step(4)
    assert solver.iter == 1
    solver.step(3)
    assert solver.iter == 4


def test_a_scripts_own_handler_is_left_alone():
    seen = []
    press(solver := fitting(), 1)
    signal.signal(signal.SIGINT, lambda *_: seen.append(solver.iter))
    solver.step(4)
    assert (seen, solver.iter) == ([1], 4)

"""Fixtures for every test. Each test runs in an empty folder of its own."""

import logging
from itertools import count

import environment  # noqa: F401 (libraries read theirs when they are imported)

# isort: split
import pytest

import caffe
from caffe.cli.main import main
from caffe.core import log
from caffe.runtime.mode import gpu_count

ENGINES = ["onnx", "native", "torch"]


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run every net in GPU mode, on the torch engine")


def pytest_generate_tests(metafunc):
    """A test that takes `engine` runs on each, unless it names its own."""
    named = [mark.args[0] for mark in metafunc.definition.iter_markers("parametrize")]
    if "engine" in metafunc.fixturenames and not any("engine" in names for names in named):
        metafunc.parametrize("engine", ["torch"] if metafunc.config.getoption("gpu") else ENGINES)


@pytest.fixture(autouse=True)
def _clean_slate(tmp_path, monkeypatch, pytestconfig):
    if pytestconfig.getoption("gpu"):
        if not gpu_count():
            pytest.skip("--gpu was given, and torch finds no GPU")
        caffe.set_mode_gpu()
    monkeypatch.chdir(tmp_path)
    caffe.set_random_seed(1)
    log.set_level(0)
    log.warn_once.cache_clear()
    yield
    caffe.set_num_threads(None)
    caffe.set_mode_cpu()


@pytest.fixture
def build_net(tmp_path):
    """build_net(text, phase=caffe.TEST, **keywords of caffe.Net)."""
    numbers = count()

    def build(text, phase=caffe.TEST, **options):
        path = tmp_path / f"net{next(numbers) or ''}.prototxt"
        path.write_text(text)
        return caffe.Net(path.name, phase, **options)

    return build


@pytest.fixture
def warnings_logged():
    """The messages of the warnings that have been logged so far."""
    messages = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())
    log.logger.addHandler(handler)
    yield messages
    log.logger.removeHandler(handler)


@pytest.fixture
def command(capsys):
    """command("train", "-solver", path) runs in this process, and gives the status, stdout and stderr."""

    def run(*words):
        capsys.readouterr()
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run

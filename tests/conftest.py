"""Fixtures for every test. Each test runs in an empty folder of its own."""

import logging
import os
from itertools import count

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import pytest

import caffe
from caffe.cli.main import main
from caffe.core import log

ENGINES = ["onnx", "native", "torch"]


@pytest.fixture(autouse=True)
def _clean_slate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    caffe.set_random_seed(1)
    log.set_level(0)
    log.warn_once.cache_clear()
    yield
    caffe.set_num_threads(None)


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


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

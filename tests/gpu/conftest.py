import pretend_gpu as pretending
import pytest

from caffe.runtime.mode import mode


@pytest.fixture
def pretend_gpu(monkeypatch):
    """pretend_gpu("cpu") or pretend_gpu("meta") turns GPU mode on, and gives the stand-in."""
    yield lambda place="cpu": pretending.install(monkeypatch, place)
    mode.device_id, mode.precision = 0, "fp32"

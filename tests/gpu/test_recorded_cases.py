"""The recorded cases once more, with a GPU's lowerings, and with every graph captured at its first run."""

import pytest
from replay import CASES, Case, replay

from caffe.backends.torch.gpu import session

POWER_IN_PLACE = CASES / "stock/layers/Power/affine_in_place.npz"  # which Caffe gets wrong
FOLDERS = sorted(
    {
        path.parent.relative_to(CASES).as_posix()
        for x in ("stock", "forks")
        for path in (CASES / x).rglob("*.npz")
    }
)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_replayed_capture_computes_what_was_recorded(pretend_gpu, monkeypatch, warnings_logged, folder):
    pretend_gpu()
    monkeypatch.setattr(session, "CAPTURE_AT", 1)
    monkeypatch.setattr(session, "MANY_NODES", 0)
    monkeypatch.syspath_prepend(CASES / "stock/layers/Python/files")

    for path in sorted(set((CASES / folder).glob("*.npz")) - {POWER_IN_PLACE}):
        replay(Case.load(path), None)

    assert not [line for line in warnings_logged if "CUDA graph" in line]

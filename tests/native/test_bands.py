"""Runs of nodes that are computed band by band must give the bits that they give one after another."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import conv, inp, layer, rand

import caffe
from caffe.backends.native import session
from caffe.backends.native.schedule import bands

from .guards import GuardedArena, GuardedWorkspace


@pytest.fixture
def runs(monkeypatch):
    """The banded runs that have been planned so far."""
    found, plan = [], bands.plan_bands
    monkeypatch.setattr(bands, "plan_bands", lambda stages, run: found.append(run) or plan(stages, run))
    return found


def random_chain(random):
    """Layers in a row, some of whose tops are read again at the end."""
    text, top, channels = conv("v0", "x", 24, random.choice([1, 3, 5])), "v0", 24
    for number in range(1, random.integers(3, 6)):
        kernel, stride, name = random.integers(2, 5), random.integers(1, 3), f"v{number}"
        window = f"stride: {stride} pad: {random.integers(kernel)}"
        match random.choice(["pointwise", "winograd", "depthwise", "MAX", "AVE", "LRN"]):
            case "pointwise":
                text += conv(name, top, channels := random.choice([16, 20, 40]))
            case "winograd":
                text += conv(name, top, channels := random.choice([16, 36]), 3, f"pad: {random.integers(3)}")
            case "depthwise":
                text += conv(name, top, channels, kernel, f"group: {channels} {window}")
            case "LRN":
                text += layer(name, "LRN", top)
            case kind:
                text += layer(
                    name,
                    "Pooling",
                    top,
                    body=f"pooling_param {{ pool: {kind} kernel_size: {kernel} {window} }}",
                )
        top = name
    again = [f"v{earlier}" for earlier in range(number) if random.random() < 0.3]
    return text + "".join(layer(f"{name}_again", "TanH", name) for name in again)


@pytest.mark.parametrize("seed", range(12))
def test_bands_change_no_bit_and_stay_in_bounds(build_net, runs, monkeypatch, seed):
    random = np.random.default_rng(seed)
    x = rand(random.integers(1, 3), 14, *random.integers(44, 60, 2), seed=seed)
    text = inp("x", *x.shape) + random_chain(random)
    plain, whole, banded = (build_net(text, engine=engine) for engine in ("onnx", "native", "native"))
    whole.share_with(plain), banded.share_with(plain)
    caffe.set_num_threads(random.integers(1, 4))
    monkeypatch.setattr(bands, "LARGE_SHARE", np.inf)
    expected, reference = whole.forward(x=x), plain.forward(x=x)

    monkeypatch.setattr(session, "Workspace", lambda: GuardedWorkspace(GuardedArena(at_start=seed % 2)))
    for name, value in (
        ("LARGE_SHARE", 0),
        ("WEIGHTS_SHARE", 9),
        ("BAND_PIXELS", 30),
        ("MAX_REPEATED", {2: 9}),
    ):
        monkeypatch.setattr(bands, name, value)
    found = banded.forward(x=x)

    assert runs
    for name, y in found.items():
        assert_array_equal(y, expected[name])
        assert_allclose(y, reference[name], rtol=0, atol=1e-3 * abs(y).max())


def test_an_inverted_residuals_wide_maps_are_never_stored_if_they_would_leave_the_cache(
    build_net, runs, monkeypatch
):
    monkeypatch.setattr(bands, "second_level_bytes", lambda: 1 << 20)
    caffe.set_num_threads(2)
    block = conv("a", "x", 96) + conv("b", "a", 96, 3, "group: 96 pad: 1") + conv("y", "b", 16)

    for side in 28, 112:
        build_net(inp("x", 1, 16, side, side) + block, engine="native").forward()

    assert [(len(run.links), len(run.rings), run.links[0].rows) for run in runs] == [(3, 2, 112)]

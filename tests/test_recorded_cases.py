"""What the real Caffe and its forks computed, replayed on every engine."""

import pytest
from replay import CASES, Case, replay

NAMES = sorted(
    path.relative_to(CASES).with_suffix("").as_posix()
    for corpus in ("stock", "forks")
    for path in (CASES / corpus).rglob("*.npz")
)
TRAINING = [name for name in NAMES if "solver" in name.lower()]
POWER_IN_PLACE = "stock/layers/Power/affine_in_place"


@pytest.fixture(autouse=True)
def _python_layers_are_importable(monkeypatch):
    monkeypatch.syspath_prepend(CASES / "stock/layers/Python/files")


@pytest.mark.parametrize("name", [name for name in NAMES if name not in (*TRAINING, POWER_IN_PLACE)])
def test_a_net_computes_what_was_recorded(name, engine):
    replay(Case.load(CASES / f"{name}.npz"), engine)


@pytest.mark.parametrize("name", TRAINING)
def test_a_solver_trains_as_was_recorded(name, engine):
    replay(Case.load(CASES / f"{name}.npz"), engine)


def test_power_in_place_gives_the_true_gradient_where_caffe_loses_the_top_diff(engine):
    """Caffe writes the slope over the top's diff and then multiplies the two, which squares the slope."""
    case, slope = Case.load(CASES / f"{POWER_IN_PLACE}.npz"), 3
    given, recorded = (arrays for arrays in case.arrays if "diff:x" in arrays)
    assert given["diff:x"].std() > 0.5 and (recorded["diff:x"] == slope**2).all()

    recorded["diff:x"] = slope * given["diff:x"]
    replay(case, engine)

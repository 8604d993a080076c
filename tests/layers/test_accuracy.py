"""Labels that are none of the classes."""

import numpy as np
import pytest
from prototxt import inp, layer


@pytest.mark.parametrize("void", [3, 255, -1, np.nan, 1e10])
@pytest.mark.parametrize(("ignored", "share", "by_class"), [("", 0.5, [1, 0.5, 0]), (0, 1 / 3, [0, 0.5, 0])])
def test_a_label_beyond_the_classes_is_a_miss(build_net, engine, void, ignored, share, by_class):
    body = "" if ignored == "" else f"accuracy_param {{ ignore_label: {ignored} }}"
    text = inp("x", 4, 3) + inp("label", 4) + layer("y", "Accuracy", "x label", "y each", body)

    found = build_net(text, engine=engine).forward(x=np.eye(3)[[0, 1, 2, 0]], label=[0, 1, 1, void])

    assert (found["y"], found["each"].tolist()) == (pytest.approx(share), by_class)

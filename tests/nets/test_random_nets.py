"""Random nets: the engines agree with each other, and with finite differences."""

from itertools import product

import numpy as np
import pytest
from random_nets import RandomNet
from random_scripts import parameter_values
from replay import assert_close


def filled(plan, engine, seed):
    net, random = plan.build(engine), np.random.default_rng(seed)
    for (name, index), values in parameter_values(net, random).items():
        net.params[name][index].data[...] = values
    for name in plan.inputs:
        net.blobs[name].data[...] = plan.values(name, net.blobs[name].shape, random)
    return net


@pytest.mark.parametrize("seed", range(40))
def test_the_engines_agree_on_every_blob(seed):
    plan = RandomNet(seed)
    reference, *others = (filled(plan, engine, seed) for engine in ("torch", "onnx", "native"))
    for net in reference, *others:
        net.forward()
        net.backward()
    for net in others:
        for name, blob in reference.blobs.items():
            assert_close(net.blobs[name].data, blob.data, 1e-4, what=f"{name} in\n{plan.text}")
            assert_close(net.blobs[name].diff, blob.diff, 1e-4, what=f"the diff of {name} in\n{plan.text}")


@pytest.mark.parametrize("seed", range(200, 245))
def test_the_engines_agree_on_outliers_and_values_that_are_not_finite(seed):
    plan, random, spot = RandomNet(seed), np.random.default_rng(seed), (np.nan, np.inf, 1e10)[seed % 3]
    reference, *others = nets = [filled(plan, engine, seed) for engine in ("torch", "onnx", "native")]
    for name in (name for name, limit in plan.inputs.items() if limit is None):
        spots = random.random(reference.blobs[name].shape) < 0.05
        for net in nets:
            net.blobs[name].data[spots] = spot
    for net in nets:
        net.forward()
    for net, (name, blob) in product(others, reference.blobs.items()):
        found, what = net.blobs[name].data, f"{name} in\n{plan.text}"
        np.testing.assert_allclose(found, blob.data, 1e-3, 1e-3, err_msg=what)


@pytest.mark.parametrize("seed", range(100, 160))
def test_gradients_match_finite_differences(seed):
    plan, random = RandomNet(seed, true_gradient=True), np.random.default_rng(seed)
    net = filled(plan, "torch", seed)
    weights = {name: weight for name, weight in net.blob_loss_weights.items() if weight}
    for name in set(net.outputs) - weights.keys():
        net.blobs[name].diff[...] = weights[name] = random.standard_normal(net.blobs[name].shape)

    def objective(blob, values):
        blob.data[...] = values
        net.forward()
        return sum(
            np.sum(net.blobs[name].data * weight, dtype=np.float64) for name, weight in weights.items()
        )

    net.forward()
    net.backward()
    variables = [net.blobs[name] for name, limit in plan.inputs.items() if limit is None]
    variables += (x for name, blobs in net.params.items() if "batchnorm" not in name for x in blobs)
    for blob in variables:
        centre, direction = blob.data.copy(), random.standard_normal(blob.shape)
        # A short step suffers from rounding and a long one from kinks, but a wrong gradient fits neither.
        slopes = [
            (objective(blob, centre + step * direction) - objective(blob, centre - step * direction))
            / (2 * step)
            for step in (1e-2, 1e-3, 1e-4)
        ]
        blob.data[...] = centre
        error = np.abs(np.subtract(slopes, np.sum(blob.diff * direction))).min()
        assert error < 0.01 * np.linalg.norm(blob.diff) + 1e-3, plan.text

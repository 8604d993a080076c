"""Reading a blob, a diff or a weight between steps changes no bit of the final weights."""

from random import Random

import pytest
from numpy.testing import assert_array_equal
from prototxt import conv, fc, layer
from training import classifier, weights_of, write_solver

import caffe

SETTINGS = {
    "one graph": "momentum: 0.9 weight_decay: 0.01",
    "clipped": 'type: "Adam" momentum: 0.9 clip_gradients: 0.1',
    "accumulated": "momentum: 0.9 iter_size: 2 test_iter: 1 test_interval: 2",
}


def trained(settings, engine, look):
    """A residual branch, a frozen layer and an output that no loss needs follow the classifier's layers."""
    net = classifier() + conv("branch", "conv", 3, 3, "pad: 1") + layer("sum", "Eltwise", "conv branch")
    net += layer("pool", "Pooling", "sum", body="pooling_param { kernel_size: 2 stride: 2 }")
    net += fc("frozen", "pool", 3, "param { lr_mult: 0 decay_mult: 0 }") + layer("unused", "TanH", "frozen")
    net += layer("second_loss", "SoftmaxWithLoss", "frozen label")
    solver = caffe.get_solver(write_solver(net, f"{settings} random_seed: 4"), engine=engine)
    blobs = [*solver.net.blobs.values(), *(x for layer in solver.net.params.values() for x in layer)]
    kept = []
    for _ in range(6):
        kept += look(blobs)
        solver.step(1)
    return weights_of(solver.net)


def glance(blobs):
    assert sum(blob.data.sum() + blob.diff.sum() for blob in blobs) != 0
    return []


@pytest.mark.parametrize("settings", SETTINGS)
def test_looking_changes_no_bit(engine, settings):
    random, unseen = Random(0), trained(SETTINGS[settings], engine, lambda blobs: [])

    def keep_some_views(blobs):
        return [getattr(blob, random.choice(["data", "diff"])) for blob in random.sample(blobs, 6)]

    def keep_every_view(blobs):
        return [view for blob in blobs for view in (blob.data, blob.diff)]

    for look in glance, keep_some_views, keep_every_view:
        assert_array_equal(trained(SETTINGS[settings], engine, look), unseen, look.__name__)

"""Fillers, on their distributions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import inp, layer

import caffe

FAN_IN, FAN_OUT = 40 * 25, 90 * 25


@pytest.fixture
def filled(build_net):
    def weights(filler, kernel=5):
        body = f"convolution_param {{ num_output: 90 kernel_size: {kernel} weight_filler {{ {filler} }} }}"
        return (
            build_net(inp("x", 1, 40, 5, 5) + layer("y", "Convolution", "x", body=body)).params["y"][0].data
        )

    return weights


@pytest.mark.parametrize(
    ("filler", "mean", "variance", "kurtosis"),
    [
        ('type: "uniform" min: -1 max: 5', 2, 3, 1.8),
        ('type: "gaussian" mean: 3 std: 2', 3, 4, 3),
        ('type: "xavier"', 0, 1 / FAN_IN, 1.8),
        ('type: "xavier" variance_norm: FAN_OUT', 0, 1 / FAN_OUT, 1.8),
        ('type: "msra"', 0, 2 / FAN_IN, 3),
        ('type: "msra" variance_norm: AVERAGE', 0, 4 / (FAN_IN + FAN_OUT), 3),
    ],
)
def test_a_random_filler_has_the_moments_of_its_distribution(filled, filler, mean, variance, kurtosis):
    z = (filled(filler) - mean) / np.sqrt(variance)
    assert abs(z.mean()) < 0.02
    assert_allclose([np.mean(z**2), np.mean(z**4)], [1, kurtosis], 0.04)


def test_a_sparse_gaussian_leaves_each_input_that_many_weights(filled):
    assert np.count_nonzero(filled('type: "gaussian" sparse: 9'), axis=0).mean() == pytest.approx(9, 0.05)


def test_positive_unitball_sums_to_one_for_each_output(filled):
    weights = filled('type: "positive_unitball"')
    assert weights.min() > 0 and weights.std() > 0.5 * weights.mean()
    assert_allclose(weights.sum((1, 2, 3)), 1, 1e-5)


@pytest.mark.parametrize("line", [[0.5, 0.5], [0.5, 1, 0.5], [0.25, 0.75, 0.75, 0.25]])
def test_the_bilinear_kernel_is_centred(filled, line):
    assert (filled('type: "bilinear"', len(line)) == np.outer(line, line)).all()


def test_a_seed_repeats_the_values_and_another_does_not(filled):
    draws = []
    for seed in 5, 5, 6:
        caffe.set_random_seed(seed)
        draws.append(filled('type: "xavier"'))
    assert np.array_equal(draws[0], draws[1])
    assert abs(np.corrcoef(draws[0].ravel(), draws[2].ravel())[0, 1]) < 0.02


def test_an_unknown_filler_warns_and_gives_zeros(filled, warnings_logged):
    assert not filled('type: "orthogonal"').any()
    assert 'layer "y" (Convolution): the filler "orthogonal" is unknown' in warnings_logged[0]

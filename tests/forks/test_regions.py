"""ROI poolings against their definitions, one bin at a time."""

from itertools import product
from math import ceil, copysign, floor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import rand

import caffe

ROI = "roi_pooling_param { pooled_h: 7 pooled_w: 3 spatial_scale: 0.25 }"
PSROI = "psroi_pooling_param { output_dim: 2 group_size: 3 spatial_scale: 0.25 }"


def regions(count=60):
    """Of two images. Some are reversed or outside, and many corners are exact halves."""
    random = np.random.RandomState(0)
    corners = random.randint(-16, 130, (count, 2)) / 2
    return np.float32(
        np.c_[random.randint(2, size=count), corners, corners + random.randint(-9, 60, (count, 2))]
    )


def away(value):
    return int(copysign(floor(abs(value) + 0.5), value))


def span(start, stop, length):
    return slice(min(max(start, 0), length), min(max(stop, 0), length))


def roi_pooling(x, rois, g):
    y, dx = np.zeros_like(g), np.zeros_like(x)
    for r, c, i, j in np.ndindex(g.shape):
        n, (left, top, right, bottom) = int(rois[r, 0]), (away(value / 4) for value in rois[r, 1:])
        tall, wide = np.float32(max(bottom - top + 1, 1) / 7), np.float32(max(right - left + 1, 1) / 3)
        rows = span(top + floor(tall * np.float32(i)), top + ceil(tall * np.float32(i + 1)), x.shape[2])
        columns = span(left + floor(wide * np.float32(j)), left + ceil(wide * np.float32(j + 1)), x.shape[3])
        if (cells := x[n, c, rows, columns]).size:
            y[r, c, i, j] = cells.max()
            row, column = np.add(np.unravel_index(cells.argmax(), cells.shape), (rows.start, columns.start))
            dx[n, c, row, column] += g[r, c, i, j] * (row <= bottom and column <= right)
    return y, dx


def psroi_pooling(x, rois, g):
    def bin_of(first, last, index, length):
        start, stop = np.float32(away(first) / 4), np.float32((away(last) + 1) / 4)
        step = max(stop - start, np.float32(0.1)) / np.float32(3)
        return span(
            floor(np.float32(index) * step + start), ceil(np.float32(index + 1) * step + start), length
        )

    y, dx = np.zeros_like(g), np.zeros_like(x)
    for r, c, i, j in np.ndindex(g.shape):
        n, left, top, right, bottom = rois[r]
        place = (
            int(n),
            (c * 3 + i) * 3 + j,
            bin_of(top, bottom, i, x.shape[2]),
            bin_of(left, right, j, x.shape[3]),
        )
        if x[place].size:
            y[r, c, i, j] = x[place].mean()
            dx[place] += g[r, c, i, j] / x[place].size
    return y, dx


@pytest.mark.parametrize(
    ("kind", "settings", "channels", "definition"),
    [("ROIPooling", ROI, 2, roi_pooling), ("PSROIPooling", PSROI, 18, psroi_pooling)],
)
def test_a_pooling_follows_its_definition(one_layer, engine, kind, settings, channels, definition):
    x, rois = rand(2, channels, 13, 17).round(), regions()  # whole numbers, so that maxima tie
    net = one_layer(kind, settings, engine=engine, x=x, rois=rois)
    g = rand(*net.blobs["y"].shape, seed=1)
    y, dx = definition(x, rois, g)

    assert_allclose(net.forward()["y"], y, atol=1e-5)
    assert_allclose(net.backward(y=g)["x"], dx, atol=1e-5)


@pytest.mark.parametrize(("kind", "settings"), [("ROIPooling", ROI), ("PSROIPooling", PSROI)])
class TestRegions:
    def test_may_be_none(self, one_layer, engine, kind, settings):
        net = one_layer(kind, settings, engine=engine, x=rand(1, 18, 4, 4), rois=np.zeros((1, 5)))
        net.blobs["rois"].reshape(0, 5)
        assert len(net.forward()["y"]) == 0

    @pytest.mark.parametrize("image", [2, -1, np.nan])
    def test_must_name_an_image_of_the_batch(self, one_layer, engine, kind, settings, image):
        net = one_layer(kind, settings, engine=engine, x=rand(2, 18, 4, 4), rois=[[image, 0, 0, 8, 8]])
        with pytest.raises(caffe.DataError, match=f'"y".*image {image}, but there are 2 images'):
            net.forward()

    def test_far_outside_give_zeros(self, one_layer, engine, kind, settings):
        rois = [[0, *corner, *corner] for corner in product([-1e6, 1e6], repeat=2)]
        assert_array_equal(
            one_layer(kind, settings, engine=engine, x=rand(1, 18, 4, 4), rois=rois).forward()["y"], 0
        )

    def test_declared_with_a_wrong_shape_are_refused_only_when_used(self, one_layer, kind, settings):
        net = one_layer(kind, settings, x=rand(1, 18, 4, 4), rois=np.zeros((1, 4)))
        with pytest.raises(caffe.ShapeError, match=r"5 values for each region, but has shape \(1, 4\)"):
            net.forward()
        net.blobs["rois"].reshape(3, 5, 1, 1)
        assert len(net.forward()["y"]) == 3

from collections import Counter
from itertools import product

import numpy as np
import pytest
from data.samples import batches, datum, pixels, source, write_images, write_lmdb, write_mean
from numpy.testing import assert_allclose, assert_array_equal

import caffe
from caffe.proto.caffe_pb2 import Datum


def test_training_crops_and_mirrors_are_uniform_and_take_the_mean_with_them(build_net):
    image, mean = pixels(2, 5, 6), pixels(2, 5, 6, seed=1) / 3
    write_images("db", [image])
    write_mean("mean", mean)
    net = build_net(
        source("Data", "db", 300, transform='crop_size: 4 mirror: true mean_file: "mean" scale: 0.5'),
        caffe.TRAIN,
    )
    views = [
        (image - mean)[:, top : top + 4, left : left + 4][..., ::side] / 2
        for top, left, side in product(range(2), range(3), (1, -1))
    ]
    gaps = np.abs(batches(net, 8, "data")[:, None] - views).max(axis=(2, 3, 4))
    assert gaps.min(axis=1).max() < 1e-4
    counts = Counter(gaps.argmin(axis=1).tolist())
    assert_allclose([counts[view] for view in range(12)], 200, atol=55)  # four standard deviations


def test_testing_crops_the_centre_but_still_mirrors(build_net):
    write_images("db", [np.arange(15, dtype=np.uint8).reshape(1, 3, 5)])
    net = build_net(source("Data", "db", 40, transform="crop_h: 1 crop_w: 2 mirror: true"))
    assert_array_equal(np.unique(net.forward()["data"], axis=0), [[[[6, 7]]], [[[7, 6]]]])


def test_every_label_and_order_of_fields_is_read(build_net):
    images, labels = pixels(8, 1, 2, 3), [0, 127, 128, -1, 2**24, -(2**31), 16384, 5]
    values = [datum(image, label) for image, label in zip(images, labels, strict=True)]
    values[0] = Datum(channels=1, height=2, width=3, data=images[0].tobytes()).SerializeToString()
    values[-1] = Datum(label=5).SerializeToString() + datum(images[-1])[:-2]
    write_lmdb("db", ((b"%d" % n, value) for n, value in enumerate(values)))
    for batch in 1, 2, 8:
        net = build_net(source("Data", "db", batch))
        assert_array_equal(batches(net, 8 // batch), labels)
        assert_array_equal(batches(net, 8 // batch, "data"), images)


def test_a_field_after_the_pixels_still_counts(build_net):
    turned = datum(image := pixels(1, 2, 3)) + Datum(height=3, width=2).SerializeToString()
    write_lmdb("db", [(b"a", datum(image)), (b"b", turned)])
    with pytest.raises(caffe.CaffeError, match=r'"b" of db has shape \(1, 3, 2\)'):
        build_net(source("Data", "db", 2))


def test_nets_on_one_database_keep_their_own_places(build_net):
    write_images("db", pixels(5, 1, 2, 2))
    first, second = (build_net(source("Data", "db", batch, "rand_skip: 4 prefetch: 0")) for batch in (2, 3))
    assert [batches(net, 1).tolist() for net in (first, second) * 2] == [[0, 1], [0, 1, 2], [2, 3], [3, 4, 0]]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (
            datum(pixels(1, 10, 10)),
            r'record "c" of db has shape \(1, 10, 10\), but record "b" of db has \(1, 28, 28\)',
        ),
        (datum(pixels(1, 28, 28))[:50], 'record "c" of db: it is damaged'),
        (b"", r'record "c" of db: it declares the shape \(0, 0, 0\)'),
        (Datum(channels=1, height=28, width=28, data=b"123").SerializeToString(), "28.*but holds 3 values"),
        (Datum(data=b"123", encoded=True).SerializeToString(), 'record "c" of db: this is not an image'),
    ],
    ids=range(5),
)
def test_a_bad_record_fails_the_forward_that_needs_it_and_is_never_skipped(value, message, build_net):
    write_lmdb("db", [*((key, datum(pixels(1, 28, 28))) for key in (b"0", b"a", b"b")), (b"c", value)])
    net = build_net(source("Data", "db", 2))
    net.forward()
    for _ in range(2):
        with pytest.raises(caffe.CaffeError, match=f'layer "in".*{message}'):
            net.forward()


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (
            'mean_file: "mean"',
            r'"00000000" of db: it has shape \(3, 28, 28\), but the mean mean has \(3, 10, 10\)',
        ),
        ('mean_file: "absent"', "Could not open file absent"),
        ("mean_value: [1, 2]", "3 channels, but there are 2 mean_value"),
        ('mean_value: 1 mean_file: "mean"', "either mean_file or mean_value"),
        ("force_color: true force_gray: true", "either force_color or force_gray"),
        ("crop_size: 29", "28 x 28, which is smaller than the crop of 29 x 29"),
        ("resize_param { height: 3 }", "only AnnotatedData takes a resize_param"),
    ],
)
def test_a_transform_that_cannot_work_says_why(transform, message, build_net):
    write_images("db", pixels(2, 3, 28, 28))
    write_mean("mean", np.zeros((3, 10, 10)))
    with pytest.raises(caffe.CaffeError, match=message):
        build_net(source("Data", "db", 2, transform=transform))

"""caffe.io. Values that are not worked out here were recorded from pycaffe on scikit-image 0.15."""

import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from prototxt import rand
from pycaffe.nets import assert_close

import caffe
from caffe.proto.caffe_pb2 import BlobProto, Datum

PIXELS = np.uint8([[[255, 0, 51], [0, 102, 0]]])


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_picture_loads_as_rgb_from_0_to_1(mode):
    Image.fromarray(PIXELS).convert(mode).save("a.png")
    assert caffe.io.load_image("a.png").dtype == np.float32
    assert_close(caffe.io.load_image(Path("a.png")), [[[1, 0, 0.2], [0, 0.4, 0]]])
    assert_close(caffe.io.load_image("a.png", color=False), [[[0.22692], [0.28616]]])


@pytest.mark.parametrize("values", [np.uint8([[51, 255]]), np.uint16([[13107, 65535]])])
def test_a_grey_picture_of_any_depth_loads_from_an_open_file(values):
    Image.fromarray(values).save(stream := io.BytesIO(), "PNG")
    assert_close(caffe.io.load_image(stream), [[[0.2] * 3, [1] * 3]])
    assert_close(caffe.io.load_image(stream, False), [[[0.2], [1]]])


@pytest.mark.parametrize(
    ("content", "kind"), [(None, FileNotFoundError), (b"text", OSError), (b"", ValueError)]
)
def test_a_bad_picture_raises_the_types_that_scripts_catch(content, kind):
    if content is not None:
        Path("a.jpg").write_bytes(content)
    with pytest.raises(kind, match=r"a\.jpg") as caught:
        caffe.io.load_image("a.jpg")
    assert isinstance(caught.value, caffe.CaffeError)


def test_shrinking_is_bilinear_without_antialiasing():
    row = np.float32([900, 10, 20, 900, -900, 40, 80, 0]).reshape(1, 8, 1)
    assert_close(caffe.io.resize_image(row, (1, 2)), [[[15], [60]]])


@pytest.mark.parametrize(
    ("channels", "order", "expected"),
    [
        (3, 1, [1.33333, 4.0, 7.0, 3.0, 3.0, 3.66667]),
        (1, 3, [0.56944, 3.875, 7.71759, 2.69907, 2.75, 3.80556]),
        (3, 2, [0.41905, 3.77143, 7.93651, 2.73016, 2.62857, 3.84762]),
        (2, 1, [0.0, 4.8, 6.8, 3.2, 2.8, 4.0]),
        (2, 3, [0.0, 4.8384, 7.7984, 3.1616, 2.1856, 4.0]),
    ],
)
def test_enlarging_gives_pycaffes_numbers(channels, order, expected):
    image = np.tile(np.float32([0, 8, 2, 4])[:, None], (2, 1, channels))
    assert_close(caffe.io.resize_image(image, (3, 6), order)[1, :, 0], expected)


def test_resize_scales_bytes_as_scikit_image_does():
    assert_close(caffe.io.resize(PIXELS, (1, 1, 3)), [[[0.5, 0.2, 0.1]]])


@pytest.mark.parametrize(("size", "kind"), [((0, 4), caffe.ShapeError), ((10**5, 10**5), caffe.LimitError)])
def test_an_impossible_size_is_refused(size, kind):
    with pytest.raises(kind, match=str(size[1])):
        caffe.io.resize_image(rand(2, 2, 3), size)


def test_oversample_gives_corners_and_centre_and_then_their_mirrors():
    crops = caffe.io.oversample([np.arange(20).reshape(4, 5, 1)], (1, 2))
    five = [[0, 1], [3, 4], [15, 16], [18, 19], [6, 7]]
    assert_array_equal(crops[:, 0, :, 0], five + [pair[::-1] for pair in five])


def test_a_blobproto_has_old_axes_or_a_shape_or_none():
    to_array = caffe.io.blobproto_to_array
    assert to_array(BlobProto(num=1, channels=1, height=2, width=1, data=[1, 2])).shape == (1, 1, 2, 1)
    assert_close(to_array(BlobProto(shape={"dim": [2]}, double_data=[1, 2])), [1, 2])
    assert_close(to_array(BlobProto(data=[123])), 123)
    with pytest.raises(ValueError, match="cannot reshape the 2 values"):
        to_array(BlobProto(data=[1, 2]))


def test_arrays_survive_blobprotos():
    x, diff = rand(2, 3).T, rand(3, 2, seed=1)
    assert_array_equal(caffe.io.blobproto_to_array(caffe.io.array_to_blobproto(x, diff), True), diff)
    first, second = caffe.io.blobprotovector_str_to_arraylist(
        caffe.io.arraylist_to_blobprotovector_str([x, x[0]])
    )
    assert_array_equal(first, x)
    assert_array_equal(second, x[0])


def test_a_datum_keeps_bytes_as_bytes_and_has_a_label_only_if_given():
    planes = PIXELS.transpose(2, 0, 1)
    datum = caffe.io.array_to_datum(planes, np.float32(7))
    assert datum == Datum(channels=3, height=1, width=2, data=bytes([255, 0, 0, 102, 51, 0]), label=7)
    assert caffe.io.datum_to_array(datum).flags.writeable
    assert_array_equal(caffe.io.datum_to_array(datum), planes)
    unlabelled = caffe.io.array_to_datum(planes / 2)
    assert not unlabelled.HasField("label") and not unlabelled.data
    assert_array_equal(caffe.io.datum_to_array(unlabelled), planes / 2)


@pytest.fixture
def transformer():
    return caffe.io.Transformer({"data": (1, 3, 4, 4)})


def test_preprocess_applies_its_steps_in_order_and_spares_the_image(transformer):
    transformer.set_input_scale("data", 0.5)
    transformer.set_mean("data", np.array([1, 2, 3]))
    transformer.set_raw_scale("data", 10)
    transformer.set_transpose("data", (2, 0, 1))
    image = np.ones((4, 4, 3), np.float32)
    item = transformer.preprocess("data", image)
    assert_close(item[:, 0, 0], [4.5, 4, 3.5])
    assert_array_equal(image, 1)
    assert_close(transformer.deprocess("data", item[None]), image)


@pytest.mark.parametrize("levels", [[100, 110, 120], [128, 128, 128]])
@pytest.mark.parametrize("size", [2, 6])
def test_a_mean_image_of_another_size_is_resized(transformer, levels, size):
    planes = np.float32(levels)[:, None, None]
    transformer.set_transpose("data", (2, 0, 1))
    transformer.set_mean("data", planes * np.ones((3, size, size)))
    assert_close(transformer.preprocess("data", np.zeros((4, 4, 3))), -planes * np.ones((3, 4, 4)))


@pytest.mark.parametrize(
    ("method", "name", "value", "message"),
    [
        ("set_raw_scale", "image", 255, "^image is not one of the net inputs"),
        ("set_transpose", "data", (1, 0), "^Transpose order needs to have the same number of dimensions"),
        ("set_channel_swap", "data", (1, 0), "^Channel swap needs to have the same number of dimensions"),
        ("set_mean", "data", np.ones(2), r"^Mean channels incompatible with input\."),
        ("set_mean", "data", np.ones((4, 4)), r"^Mean shape incompatible with input shape\."),
        ("set_mean", "data", np.ones((1, 3, 4, 4)), "^Mean shape invalid"),
    ],
)
def test_a_wrong_step_raises_with_pycaffes_words(transformer, method, name, value, message):
    with pytest.raises(ValueError, match=message):
        getattr(transformer, method)(name, value)

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from data.samples import RECORDED, pixels
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps

from caffe import CaffeError
from caffe.data import images
from caffe.data.images import decode_image, encode_image, read_image, resize

DECODED, RESIZED = (dict(np.load(RECORDED / f"{name}.npz")) for name in ("decoded", "resized"))
PNG = (RECORDED / "images/color.png").read_bytes()


@pytest.mark.parametrize("case", DECODED)
def test_a_picture_decodes_as_in_opencv(case):
    name, colors = case.split()
    found = read_image(RECORDED / "images" / name, colors)
    assert found.shape == DECODED[case].shape
    tolerance = 2 if name.endswith(("jpg", "webp")) else 1 if colors == "gray" else 0
    assert_allclose(found.astype(int), DECODED[case], rtol=0, atol=tolerance)


@pytest.mark.parametrize("case", RESIZED)
@pytest.mark.parametrize("band", [40, images.BAND_VALUES])
def test_resizing_gives_opencvs_values(case, band, monkeypatch):
    monkeypatch.setattr(images, "BAND_VALUES", band)
    height, width, dtype = case.split()
    found = resize(DECODED["color.png color"].astype(dtype), int(height), int(width))
    assert found.dtype == dtype
    assert_allclose(found.astype(float), RESIZED[case], rtol=0, atol=1e-3)


@pytest.mark.parametrize("extension", ["png", ".PNG", "bmp", "tif", "ppm"])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_lossless_encoding_keeps_the_pixels(extension, channels):
    image = pixels(5, 4, channels)
    assert_array_equal(decode_image(encode_image(image, extension), "stored"), image)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("code", range(1, 9))
def test_a_picture_is_turned_upright_once(name, code):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = code
    Image.fromarray(pixels(2, 3, 3)).save(name, exif=tags)
    with Image.open(name) as image:
        assert_array_equal(read_image(name)[..., ::-1], ImageOps.exif_transpose(image))


def test_broken_tags_do_not_spoil_a_picture():
    Image.fromarray(image := pixels(2, 3)).save("a.png", exif=b"Exif\0\0not a table of tags")
    assert_array_equal(read_image("a.png", "gray")[..., 0], image)


def test_a_picture_of_floats_is_refused_rather_than_clipped():
    Image.fromarray(np.full((2, 2), 0.5, np.float32)).save("a.tif")
    with pytest.raises(CaffeError, match=r"a.tif: .* 32-bit values"):
        read_image("a.tif")


def png_claiming(side):
    header = b"IHDR" + struct.pack(">II", side, side) + PNG[24:29]
    return PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + PNG[33:]


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "empty"),
        (PNG[:200], "truncated"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 5 5\n", "not an image"),
        (png_claiming(12_000), "over the limit of 134217728 pixels"),
        (png_claiming(100_000), "over the limit of 134217728 pixels"),
    ],
    ids=range(6),
)
def test_a_bad_picture_is_named_with_its_fault(contents, message):
    Path("bad.png").write_bytes(contents)
    with pytest.raises(CaffeError, match=f"bad.png: .*{message}"):
        read_image("bad.png")

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from data.samples import RECORDED, pixels
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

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
    with open(name, "rb") as stream, images.opened(stream) as image:
        assert images.upright_size(image) == ((3, 2) if code > 4 else (2, 3))


XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_an_orientation_in_xmp_alone_turns_nothing(name):
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", XMP.decode())
    (tags := Image.Exif())[ExifTags.Base.Make] = "a camera"
    Image.fromarray(pixels(2, 3, 3)).save(name, xmp=XMP, pnginfo=text, tiffinfo={700: XMP}, exif=tags)
    assert read_image(name).shape == (2, 3, 3)


@pytest.mark.parametrize(
    ("contents", "expected"),  # as Caffe reads them
    [
        (b"P5 2 1 100\n\x3c\x64", [60, 100]),
        (b"P5 1 1 1023\n\x02\xdd", [2]),
        (b"P6 1 1 15\n\x01\x02\x0f", [15, 2, 1]),
        (b"P6 1 1 65535\n\x01\xff\x02\xff\xf0\x00", [240, 2, 1]),
        (b"P2 2 1 100\n1 # one\n100\n", [2, 255]),
        (b"P3 1 1 1023\n255 733 1023\n", [3, 2, 0]),
        (b"P1 2 1\n0 1\n", [255, 0]),
    ],
)
def test_the_maximum_of_a_netpbm_file_counts_as_in_opencv(contents, expected):
    assert decode_image(contents, "stored").ravel().tolist() == expected


@pytest.mark.parametrize("settings", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(settings):
    Image.fromarray(pixels(24, 40, 3)).save(stream := io.BytesIO(), "JPEG", quality=95, **settings)
    whole = stream.getvalue()
    for lacking in 1, 2:
        assert_array_equal(decode_image(whole[:-lacking]), decode_image(whole))
    for lacking in 20, 100, len(whole) // 2:
        with pytest.raises(CaffeError, match="truncated"):
            decode_image(whole[:-lacking])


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
        (b"P5 2 2 100\n\x01", "truncated"),
        (b"P2 2 2 100\n1", "truncated"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 5 5\n", "not an image"),
        (png_claiming(12_000), "over the limit of 134217728 pixels"),
        (png_claiming(100_000), "over the limit of 134217728 pixels"),
    ],
    ids=range(8),
)
def test_a_bad_picture_is_named_with_its_fault(contents, message):
    Path("bad.png").write_bytes(contents)
    with pytest.raises(CaffeError, match=f"bad.png: .*{message}"):
        read_image("bad.png")

"""Pictures as OpenCV sees them: height x width x channels, in BGR order, one byte a value.

Pillow decodes and encodes them. Its resize gives other values than OpenCV's, on which Caffe's models were
trained, and OpenCV is too large for the base install. So `resize` is written here.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

from ..core import limits
from ..core.errors import CaffeError, DataError, LimitError, SettingError
from ..formats.files import FilePath, reading, refuse_stand_ins
from .netpbm import unstretched

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

Pixels = NDArray[np.uint8]
Colors = Literal["color", "gray", "stored"]  # 3 channels, 1, or the file's own 1, 3 or 4

# Pillow knows more formats, but it starts other programs to read some of them.
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "JPEG2000", "SUN")
ENCODERS = {
    **dict.fromkeys(["jpg", "jpeg", "jpe"], "JPEG"),
    **dict.fromkeys(["pgm", "ppm", "pnm"], "PPM"),
    **dict.fromkeys(["tif", "tiff"], "TIFF"),
    **{"png": "PNG", "bmp": "BMP", "webp": "WEBP", "jp2": "JPEG2000"},
}
ENCODER_SETTINGS = {"JPEG": {"quality": 95}, "PNG": {"compress_level": 1}, "WEBP": {"lossless": True}}
# By EXIF's orientation: what makes the picture upright.
TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}
ORIENTATION, TIFF_HEIGHT, TIFF_WIDTH = 274, 257, 256  # tags
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
WEIGHT_BITS = 11  # of OpenCV's fixed-point interpolation
BAND_VALUES = 24_000  # resized at a time, so that they stay in the cache. That is three times as fast.


def read_image(path: FilePath, colors: Colors = "color") -> Pixels:
    """As `cv2.imread`, except that a grey picture keeps a channel axis."""
    with reading(path) as stream:
        return decoded(stream, colors)


def decode_image(data: bytes, colors: Colors = "color") -> Pixels:
    """As `cv2.imdecode`, except that a grey picture keeps a channel axis."""
    return decoded(io.BytesIO(data), colors)


def decoded(stream: BinaryIO, colors: Colors) -> Pixels:
    try:
        return pixels_of(stream, colors)
    except DataError:
        if stream.seekable() and (pixels := jpeg_without_end(stream, colors)) is not None:
            return pixels
        raise


def jpeg_without_end(stream: BinaryIO, colors: Colors) -> Pixels | None:
    """Decodes a JPEG that lacks only its end marker, as some cameras write it. Otherwise returns None.

    To rule out a truncated file, it is decoded with and without filler bytes, which must change no pixel.
    """
    stream.seek(0)
    if stream.read(2) == JPEG_START:
        data = JPEG_START + stream.read(limits.LIST_BYTES).removesuffix(JPEG_END[:1])
        with suppress(DataError):
            plain, filled = (pixels_of(io.BytesIO(data + x + JPEG_END), colors) for x in (b"", b"\xa5" * 256))
            return plain if np.array_equal(plain, filled) else None
    return None


@contextmanager
def opened(stream: BinaryIO) -> Iterator["ImageFile"]:
    """Opens a picture and checks its size, without decoding it. Errors in the block count as damage."""
    from PIL import Image, UnidentifiedImageError

    if not (start := stream.read(1024)):
        raise DataError("the image is empty")
    refuse_stand_ins(start)
    stream.seek(0)
    try:
        with Image.open(stream, formats=FORMATS) as image:
            check_size(image.height, image.width)
            image.info.pop("xmp", None)  # or Pillow would turn a TIFF by it
            yield image
    except (CaffeError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise LimitError(f"the image is over the limit of {limits.IMAGE_PIXELS} pixels") from None
    except UnidentifiedImageError:
        raise DataError(f"this is not an image in any of the formats {', '.join(FORMATS)}") from None
    except Exception as error:  # each of Pillow's decoders has its own ways to fail
        raise DataError(f"the image is truncated or damaged: {error}") from error


def upright_size(image: "Image") -> tuple[int, int]:
    """The height and width after any EXIF rotation, without decoding."""
    tags = getattr(image, "tag_v2", {})  # some versions of Pillow give a TIFF's size already turned
    height, width = tags.get(TIFF_HEIGHT, image.height), tags.get(TIFF_WIDTH, image.width)
    return (width, height) if orientation(image) in (5, 6, 7, 8) else (height, width)


def orientation(image: "Image") -> int:
    """EXIF's code, in which 1 is upright. Pillow's own answer may come from XMP, which OpenCV ignores."""
    from PIL import Image

    if hasattr(image, "tag_v2"):
        return image.tag_v2.get(ORIENTATION, 1)
    try:
        image.getexif()  # finds the tags of a PNG that has them after its pixels
        tags = Image.Exif()
        tags.load(image.info.get("exif", b""))
        return tags.get(ORIENTATION, 1)
    except (SyntaxError, ValueError, OSError, struct.error):  # many intact photographs have broken tags
        return 1


def check_size(height: int, width: int) -> None:
    if height * width > limits.IMAGE_PIXELS:
        raise LimitError(f"an image of {height} x {width} is over the limit of {limits.IMAGE_PIXELS} pixels")


def pixels_of(stream: BinaryIO, colors: Colors) -> Pixels:
    with opened(stream) as image:
        return as_pixels(unstretched(image) if image.format == "PPM" else image, colors)


def as_pixels(image: "Image", colors: Colors) -> Pixels:
    from PIL import Image

    if colors == "gray" and image.format == "JPEG":
        image.draft("L", None)  # the stored luminance, which skips a round trip through colour
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise DataError("the image has signed or 32-bit values, where 8 or 16 bits were expected")
    image.load()
    if colors != "stored" and (turn := TURNS.get(orientation(image))):
        image = image.transpose(Image.Transpose[turn])
    if image.mode.startswith("I"):  # 16 bits, which Pillow would clip rather than scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if colors == "stored" and ("A" in image.mode or ("transparency" in image.info and image.mode != "L")):
        mode, order = "RGBA", "BGRA"
    elif colors == "gray" or (colors == "stored" and image.mode in ("1", "L")):
        mode, order = "L", "L"
    else:
        mode, order = "RGB", "BGR"
    if image.mode == "P":
        image = image.convert("RGBA")  # the only way out of a palette that takes every kind of transparency
    packed = (image if image.mode == mode else image.convert(mode)).tobytes("raw", order)
    return np.frombuffer(bytearray(packed), np.uint8).reshape(image.height, image.width, len(order))


def encoder_for(extension: str) -> str:
    if (name := ENCODERS.get(extension.lower().lstrip("."))) is None:
        raise SettingError(f'images cannot be encoded as "{extension}": the types are {", ".join(ENCODERS)}')
    return name


def encode_image(pixels: Pixels, extension: str, quality: float | None = None) -> bytes:
    """As `cv2.imencode`, for a grey or a BGR picture. The extension is, for example, "png" or ".jpg"."""
    from PIL import Image

    name, stream = encoder_for(extension), io.BytesIO()
    channels = np.atleast_3d(pixels)
    image = Image.fromarray(channels[..., 0] if channels.shape[2] == 1 else channels[..., 2::-1])
    settings = ENCODER_SETTINGS.get(name, {}) if quality is None else {"quality": int(quality)}
    try:
        image.save(stream, name, **settings)  # type: ignore[arg-type]
    except (OSError, ValueError) as error:
        raise DataError(f"the image cannot be encoded as {name}: {error}") from error
    return stream.getvalue()


def resize(image: NDArray, height: int, width: int, zoom: float | None = None) -> NDArray:
    """As `cv2.resize`: bilinear, without antialiasing, over the first two axes.

    Bytes are interpolated in OpenCV's fixed point. Float64 stays so, and all else becomes float32. A `zoom`
    is OpenCV's `fx` and `fy`: it spaces the samples, in place of the ratio of the rounded sizes.
    """
    if min(height, width, *image.shape) < 1:
        raise DataError(f"an image of shape {image.shape} cannot be resized to {height} x {width}")
    check_size(height, width)
    if image.dtype not in (np.uint8, np.float64):
        image = image.astype(np.float32, copy=False)
    if image.shape[:2] == (height, width):
        return image.copy()
    rows = image.reshape(len(image), -1)
    left, right, across = taps(image.shape[1], width, rows.shape[1] // image.shape[1], image.dtype, zoom)
    above, below, down = taps(len(image), height, 1, image.dtype, zoom)
    resized, band_height = np.empty((height, len(left)), image.dtype), max(1, BAND_VALUES // len(left))
    for top in range(0, height, band_height):
        band = slice(top, top + band_height)
        used, places = np.unique(np.concatenate([above[band], below[band]]), return_inverse=True)
        source = rows[used]
        widened = source.take(left, 1, mode="clip") * across[0]
        widened += source.take(right, 1, mode="clip") * across[1]
        resized[band] = blended(widened, places.reshape(2, -1), down[:, band, None])
    return resized.reshape(height, width, *image.shape[2:])


def blended(rows: NDArray, pairs: NDArray, weights: NDArray) -> NDArray:
    """Mixes each pair of rows by its two weights."""
    if rows.dtype.kind == "f":
        return rows[pairs[0]] * weights[0] + rows[pairs[1]] * weights[1]
    rows >>= 4  # OpenCV drops the two weights' 22 bits in these three steps
    upper, lower = (rows[pairs[i]] * weights[i] >> 16 for i in (0, 1))
    return (upper + lower + 2) >> 2


@lru_cache(maxsize=64)
def taps(old: int, new: int, channels: int, dtype: np.dtype, zoom: float | None) -> tuple[NDArray, ...]:
    """For each value along a resized axis: the places of its two sources, and a row of weights for each."""
    centres = (np.arange(new) + 0.5) * (1 / zoom if zoom else old / new) - 0.5
    centres = centres.astype(np.float32) if dtype == np.uint8 else centres
    before = np.floor(centres)
    weights = np.stack([1 - (centres - before), centres - before]).repeat(channels, 1)
    if dtype == np.uint8:
        weights = np.rint(weights * 2**WEIGHT_BITS).astype(np.int32)
    else:
        weights = weights.astype(dtype)
    sources = np.clip([before, before + 1], 0, old - 1).astype(np.intp)
    first, second = (sources[..., None] * channels + np.arange(channels)).reshape(2, -1)
    return first, second, weights

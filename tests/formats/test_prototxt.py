"""Text files as people save them, and as they get them wrong."""

from pathlib import Path

import numpy as np
import pytest
from prototxt import conv, inp, layer, rand

import caffe
from caffe.core import limits
from caffe.formats import prototxt

CLEAN = """# y = 2 x + 1
name: "small"
layer {
  name: "x" type: "Input" top: "x"
  input_param { shape { dim: 1 dim: 3 } }
}
layer {
  name: "y"
  type: "Power"  # affine
  bottom: "x"
  top: "y"
  power_param { scale: 2 shift: 1 }
}
"""
SPELLINGS = {
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR only": CLEAN.replace("\n", "\r").encode(),
    "blank lines, tabs and trailing spaces": CLEAN.replace("\n", " \t\n\n\f\t").encode(),
    "no last line end": (CLEAN + "# end").encode(),
    "GBK in a comment": CLEAN.replace("affine", "\u4eff\u5c04").encode("gbk"),
    "any bytes in a comment": b"\n#" + bytes(set(range(256)) - {10, 13}) + b"\n" + CLEAN.encode(),
    "line separators of Unicode in a comment": CLEAN.replace("affine", "a\u2028b\x85c").encode(),
    "single quotes": CLEAN.replace('"', "'").encode(),
    "angle brackets": CLEAN.replace("{", "<").replace("}", ">").encode(),
    "colons before blocks": CLEAN.replace(" {", ": {").encode(),
    "commas and semicolons": CLEAN.replace("2 shift: 1", "2, shift: 1;").encode(),
    "a list": CLEAN.replace("dim: 1 dim: 3", "dim: [1, 3]").encode(),
    "numbers as in C": CLEAN.replace("2 shift: 1", "2.f shift: .1e+1").replace("dim: 3", "dim: 0x3").encode(),
    "strings in pieces, with escapes": CLEAN.replace('"Power"', r'"P\157" "\x77er"').encode(),
}


def load(data):
    Path("net.prototxt").write_bytes(data if isinstance(data, bytes) else data.encode())
    return caffe.Net("net.prototxt", caffe.TEST)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_gives_the_clean_result(spelling):
    assert load(SPELLINGS[spelling]).forward(x=[[1, -2, 5]])["y"].tolist() == [[3, -3, 11]]


MISTAKES = {
    "curly quotes": (
        CLEAN.replace('"Power"', "\u201cPower\u201d"),
        r"line 9, column 9: .*\u201c.*U\+201C.*\nUse straight quotes",
    ),
    "a no-break space": (CLEAN.replace("  top", "\xa0 top"), r"line 11, column 1: .*U\+00A0"),
    "UTF-16": (CLEAN.encode("utf-16"), "line 1.*\n.*UTF-16, save it as UTF-8"),
    "UTF-16 with no mark": (CLEAN.encode("utf-16-le"), "line 2.*\n.*UTF-16, save it as UTF-8"),
    "empty": ("", "no layers"),
    "only comments": ("# layer {}\n", "no layers"),
    "a web page": ("\n\n<!DOCTYPE html>\n<html>", "this is a web page"),
    "an LFS pointer": ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"),
    "a solver": ('net: "a.prototxt"\nbase_lr: 0.1\n', "this is a solver file, where a net was expected"),
    "a misspelt field": (CLEAN.replace("scale", "scael"), 'line 12.*"scael".*\nDid you mean "scale"'),
    "a misspelt block": (
        CLEAN.replace("power_", "powr_"),
        'layer "y".*"powr_param", on line 12.*\n.*"power_param"',
    ),
    "a fork's block": (CLEAN.replace("power_param", "warp_param"), 'layer "y".*"warp_param"'),
    "a field given twice": (CLEAN.replace("shift", "scale"), 'line 12.*"scale" takes one value'),
    "a decimal comma": (CLEAN.replace("scale: 2", "scale: 2,5"), "line 12"),
    "a fraction for a size": (CLEAN.replace("dim: 3", "dim: 3.5"), 'line 5.*"dim" takes an integer.*3.5'),
    "a name without quotes": (CLEAN.replace('"Power"', "Power"), 'line 9.*"type" takes text in quotes'),
    "an unknown choice": (CLEAN + "state { phase: VAL }", "line 14.*one of TRAIN, TEST, but is given VAL"),
    "an open string": (CLEAN.replace('"Power"', '"Power'), "line 9.*not closed"),
    "an open block": (CLEAN[:-2], "the end of the file"),
    "a brace too many": (CLEAN + "}", 'line 14.*found "}"'),
    "an unknown type": (CLEAN.replace("Power", "Relu"), 'layer "y".*"Relu".*\nDid you mean "ReLU"'),
    "an unknown bottom": (CLEAN.replace('bottom: "x"', 'bottom: "z"'), 'layer "y".*bottom "z"'),
    "a top made twice": (CLEAN + layer("z", "ReLU", "x", "y"), 'layer "z".*"y" is already a top of "y"'),
    "layer and layers": (CLEAN + "layers { type: RELU }", 'both "layer" and "layers"'),
    "three input_dim": ('input: "x" input_dim: [1, 2, 3]', "1 inputs, 0 shapes and 3 dims"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_place(mistake):
    data, message = MISTAKES[mistake]
    with pytest.raises(caffe.CaffeError, match=f"^net.prototxt.*{message}"):
        load(data)


def test_a_missing_file_is_named():
    with pytest.raises(caffe.FileError, match=r"absent\.prototxt: No such file"):
        caffe.Net("absent.prototxt", caffe.TEST)


def test_names_that_are_not_utf8_stay_different():
    net = load((inp("A", 1) + inp("B", 2)).encode().replace(b"A", b"\xe4").replace(b"B", b"\xf6"))
    assert [blob.shape for blob in net.blobs.values()] == [(1,), (2,)]


def test_engine_cudnn_changes_nothing():
    outputs = []
    for settings in "", "engine: CUDNN":
        caffe.set_random_seed(3)
        outputs.append(
            load(inp("x", 1, 2, 4, 4) + conv("y", "x", 2, 3, settings)).forward(x=rand(1, 2, 4, 4))["y"]
        )
    assert outputs[0].any() and np.array_equal(*outputs)


@pytest.mark.parametrize(
    ("rounding", "size"),
    [
        ("", 3),
        ("round_mode: CEIL", 3),
        ("round_mode: FLOOR", 2),
        ("ceil_mode: true", 3),
        ("ceil_mode: false", 2),
    ],
)
def test_both_spellings_of_pooling_s_rounding_are_honoured(rounding, size):
    pool = layer("y", "Pooling", "x", body=f"pooling_param {{ kernel_size: 2 stride: 2 {rounding} }}")
    assert load(inp("x", 1, 1, 5, 5) + pool).blobs["y"].shape == (1, 1, size, size)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("layer { " * 200_000, "nested deeper than the limit of 64"),
        ("layer { own_param " + "{ a " * 200_000, "nested deeper than the limit of 64"),
        ("{" * 200_000, "expected a field's name"),
        ('name: "' + "\\" * 1_000_001, "not closed"),
        ("x" * 2_000_000 + ": 1", 'no field "xxx'),
        ('input: "x" input_dim: ' + "9" * 2_000_000, "takes a 32-bit integer"),
        (inp("x", *[1] * 33), "33 axes, and the limit is 32"),
    ],
    ids=range(7),
)
def test_an_outsized_construct_is_refused_briefly(text, message):
    with pytest.raises(caffe.CaffeError, match=message) as caught:
        load(text)
    assert len(str(caught.value)) < 300


@pytest.mark.parametrize(
    ("start", "message"), [(b"# text", "limit of 64 MB"), (b"\n\x03VGG\xa2\x06", "swapped")]
)
def test_a_file_over_the_limit_is_refused_by_its_start(start, message):
    with open("large", "wb") as stream:
        stream.write(start)
        stream.truncate(limits.TEXT_BYTES + 1)
    with pytest.raises(caffe.CaffeError, match=message):
        caffe.Net("large", "net.prototxt", caffe.TEST)


def test_a_written_net_reads_back_the_same_with_its_custom_blocks():
    text = CLEAN + layer("z", "Own", "y", body=r'own_param { word: "a\"\n}\344" inner { size: [1, 2] } }')
    first = prototxt.parse_net(text.encode(), "first")
    prototxt.write(first, "second.prototxt")
    second = prototxt.read_net("second.prototxt")

    assert second.layer[:2] == first.layer[:2]
    assert prototxt.plain_values(second.layer[2].custom_param[0].text) == {
        "word": 'a"\n}\\xe4',
        "inner": {"size": [1, 2]},
    }

import os
from pathlib import Path

import numpy as np
import pytest
from data.samples import RECORDED, batches, source, write_pictures
from numpy.testing import assert_allclose, assert_array_equal

import caffe

ROOT = 'root_folder: "pictures/"'
WINDOWS = "# 0\n0.png\n3\n6\n7\n3\n5 0.7 0 0 4 4\n6 0.4 1 1 3 3\n7 0.1 2 1 6 5\n"


def test_each_epoch_is_a_new_order_of_all_the_images(build_net):
    images = write_pictures(12)
    net = build_net(source("ImageData", "list.txt", 36, f"{ROOT} shuffle: true"))
    labels = batches(net, 1).astype(int)
    assert_array_equal(net.blobs["data"].data, images[labels])
    assert_array_equal(np.sort(labels.reshape(3, 12)), [range(12)] * 3)
    assert len(np.unique(labels.reshape(3, 12), axis=0)) == 3


def test_rand_skip_starts_at_any_of_the_first_so_many(build_net):
    write_pictures(6)
    starts = {
        tuple(batches(build_net(source("ImageData", "list.txt", 2, f"{ROOT} rand_skip: 3")), 1))
        for _ in range(30)
    }
    assert starts == {(0, 1), (1, 2), (2, 3)}


@pytest.mark.parametrize(
    "text",
    [
        "a b.png 4\r\n1.png -2\r\n",
        "a b.png 4\r1.png -2",
        "\ufeffa b.png\t4\n\n  \n1.png  -2 \n\n",
        " a b.png +4\n1.png -2.0\n",
    ],
)
@pytest.mark.parametrize("root", ["pictures/", "pictures"])
def test_a_list_reads_the_same_however_it_was_saved(text, root, build_net):
    images = write_pictures(2)
    os.rename("pictures/0.png", "pictures/a b.png")
    Path("list.txt").write_bytes(text.encode())
    outputs = build_net(source("ImageData", "list.txt", 3, f'root_folder: "{root}"')).forward()
    assert_array_equal(outputs["label"], [4, -2, 4])
    assert_array_equal(outputs["data"], images[[0, 1, 0]])


def test_a_root_may_be_the_start_of_a_name(build_net):
    images = write_pictures(11)
    Path("list.txt").write_text("0.png 1\n")
    assert_array_equal(
        batches(build_net(source("ImageData", "list.txt", 1, 'root_folder: "pictures/1"')), 1, "data"),
        images[10:],
    )


def test_a_list_without_labels_warns_and_takes_none_from_the_names(build_net, warnings_logged):
    write_pictures(3)
    Path("list.txt").write_text("2.png\n1.png\n")
    assert_array_equal(batches(build_net(source("ImageData", "list.txt", 2, ROOT)), 1), [0, 0])
    assert "list.txt has no labels" in warnings_logged[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"0.png 1\n\n1.png 3.7\n", 'list.txt, line 3: the label "3.7" is not a whole number'),
        (b"0.png 3000000000\n", "line 1: the label .* of 32 bits"),
        (b"0.png 1\n1.png\n", "list.txt, line 2: there is no label"),
        (b"file label\n1.png 1\n", "list.txt, line 1: there is no label"),
        (b"0.png cat\n1.png dog\n", 'list.txt, line 1: there is no label after the name, but "cat"'),
        (b"0.png,1\n", 'list.txt, line 1: there is no label after the name, but ",1"'),
        (b"cat 0.png\n", "the list list.txt: .*cat 0.png: No such file"),
        (b"\n", "the list list.txt is empty"),
        ("0.png 1\n".encode("utf-16"), "line 1: this is not UTF-8"),
        (b"0.png 1\nlost.png 2\n", "pictures/lost.png: No such file"),
        (b"../list.txt 1\n", "list.txt: this is not an image"),
    ],
)
def test_a_bad_list_says_what_is_wrong(text, message, build_net):
    write_pictures(2)
    Path("list.txt").write_bytes(text)
    with pytest.raises(caffe.CaffeError, match=f'layer "in".*{message}'):
        build_net(source("ImageData", "list.txt", 2, ROOT))


def test_windows_at_the_border_are_padded_and_mirrored_as_in_caffe(monkeypatch):
    monkeypatch.chdir(RECORDED)
    outputs = caffe.Net("windows.prototxt", caffe.TRAIN).forward()
    for name, expected in np.load("windows.npz").items():
        assert len(expected) == 2
        assert_allclose(np.unique(outputs[name], axis=0), expected, atol=1e-4)


def test_a_batch_is_background_and_then_its_fraction_of_foreground(build_net):
    write_pictures(1)
    Path("windows.txt").write_text(WINDOWS.replace("0.png", "a 1.png").replace("\n", " \r\n"))
    os.rename("pictures/0.png", "pictures/a 1.png")
    settings = f"{ROOT} fg_threshold: 0.7 bg_threshold: 0.4 fg_fraction: 0.3"
    assert_array_equal(
        batches(build_net(source("WindowData", "windows.txt", 9, settings, "crop_size: 3")), 1),
        [0] * 7 + [5] * 2,
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("# 0", "0", 'windows.txt, line 1: expected "#"'),
        (" 6 5\n", "", "truncated: it ends before a coordinate"),
        ("0.7", "high", 'line 7: the overlap "high" is not a number'),
        ("5 0.7", "0 0.7", "line 7 of windows.txt is foreground, so its label cannot be 0"),
        ("0.7", "0.2", "no window with an overlap that reaches fg_threshold"),
        ("0 0 4 4", "9 0 12 4", "line 7 of windows.txt: .* holds nothing of its image of 6 x 7"),
        ("0 0 4 4", "4 0 1 4", "line 7 of windows.txt: .* holds nothing"),
        ("0.png", "lost.png", "lost.png: No such file"),
    ],
)
def test_a_bad_window_file_says_what_is_wrong(old, new, message, build_net):
    write_pictures(1)
    Path("windows.txt").write_text(WINDOWS.replace(old, new))
    with pytest.raises(caffe.CaffeError, match=message):
        build_net(source("WindowData", "windows.txt", 4, ROOT, "crop_size: 3"))

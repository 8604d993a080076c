import json
from pathlib import Path

import lmdb
import numpy as np
import pytest
from google.protobuf import text_format
from numpy.testing import assert_allclose
from PIL import Image

from caffe.proto.caffe_pb2 import AnnotatedDatum, LabelMap

DETECTION = "-anno_type=detection", "-label_map_file=annotated/source/labelmap.prototxt"


def records(path):
    with lmdb.open(str(path), readonly=True, lock=False) as database, database.begin() as transaction:
        return dict(transaction.cursor())


def only_record():
    (value,) = records("db").values()
    return AnnotatedDatum.FromString(value)


def boxes(record):
    return [
        [group.group_label, x.bbox.xmin, x.bbox.ymin, x.bbox.xmax, x.bbox.ymax, x.bbox.difficult]
        for group in record.annotation_group
        for x in group.annotation
    ]


def voc(name="bar", corners=(4, 2, 10, 15), size="<size><width>40</width><height>20</height></size>"):
    box = "".join(
        f"<{tag}>{x}</{tag}>" for tag, x in zip(["xmin", "ymin", "xmax", "ymax"], corners, strict=False)
    )
    part = "<part><name>hand</name><bndbox><xmin>1</xmin></bndbox></part>"
    return f"<annotation>{size}<object><name>{name}</name>{part}<bndbox>{box}</bndbox></object></annotation>"


@pytest.fixture
def convert(annotated, command):
    """convert(annotation, *flags) for one picture of 20 x 40. It gives the status and the log."""
    Path("my set").mkdir()
    Image.new("RGB", (40, 20)).save("my set/a b.png")
    Path("list.txt").write_text("my set/a b.png\tmy set/a b.ann \r\n")

    def run(annotation, *flags):
        if annotation is not None:
            Path("my set/a b.ann").write_text(annotation)
        return command("convert_annoset", *DETECTION, *flags, ".", "list.txt", "db")[::2]

    return run


def test_the_records_are_the_forks_byte_for_byte(annotated, command):
    flags, source = ("--label_type=xml", "--encoded", "--encode_type=png"), annotated / "source"
    status, _, log = command("convert_annoset", *DETECTION, *flags, f"{source}/", source / "list.txt", "db")
    assert status == 0
    assert records("db") == records(annotated / "lmdb")
    assert "four.xml: the box (26, 12, 44, 19) reaches outside four.png" in log


ENTRY = {"image_id": 7, "category_id": "bar", "bbox": [4, 2, 6, 13], "iscrowd": 0}
PICTURE = {"id": 7, "file_name": "a b.png", "height": 20, "width": 40}
WHOLE_SET = {
    "images": [PICTURE, PICTURE | {"id": 8, "file_name": "other.png"}],
    "annotations": [ENTRY | {"category_id": 90}, ENTRY | {"image_id": 8}],
    "categories": [{"id": 90, "name": "bar"}],
}


@pytest.mark.parametrize(
    ("kind", "annotation"),
    [
        ("xml", voc()),
        ("xml", voc(" bar\n", ["4.0", 2, 10, 15], size="")),
        ("xml", voc(size="<size><width>0</width><height>0</height></size>")),
        ("json", json.dumps({"image": PICTURE, "annotation": [ENTRY]})),
        ("json", json.dumps(WHOLE_SET)),
        ("txt", "1 4 2 10 15\n"),
    ],
)
def test_each_kind_of_annotation_gives_the_same_box(convert, kind, annotation):
    assert convert(annotation, "-label_type", kind)[0] == 0
    assert_allclose(boxes(only_record()), [[1, 0.1, 0.1, 0.25, 0.75, 0]])


def test_a_crowd_is_difficult(convert):
    convert(json.dumps({"image": PICTURE, "annotation": [ENTRY | {"iscrowd": 1}]}), "-label_type=json")
    assert boxes(only_record())[0][-1]


@pytest.mark.parametrize(
    ("flags", "shape"),
    [
        ("-resize_height=5 -resize_width=6 -gray", (1, 5, 6)),
        ("-min_dim=30", (3, 30, 60)),
        ("-min_dim=30 -max_dim=50", (3, 25, 50)),
        ("-min_dim=10 -max_dim=50", (3, 20, 40)),
    ],
)
def test_resizing_leaves_the_boxes_alone(convert, flags, shape):
    convert(voc(), *flags.split())
    datum = (record := only_record()).datum
    assert (datum.channels, datum.height, datum.width, len(datum.data)) == (*shape, np.prod(shape))
    assert_allclose(boxes(record), [[1, 0.1, 0.1, 0.25, 0.75, 0]])


def test_a_turned_photo_is_stored_upright(convert):
    (exif := Image.Exif())[0x0112] = 6
    Image.new("RGB", (20, 40)).save("my set/a b.png", exif=exif)
    assert "pixels" not in convert(voc(), "-encoded")[1]
    Path("stored.png").write_bytes(only_record().datum.data)
    with Image.open("stored.png") as stored:
        assert (stored.size, dict(stored.getexif())) == ((40, 20), {})


@pytest.mark.parametrize(
    ("annotation", "warning"),
    [
        (voc(corners=(50, 2, 60, 15)), ": the box (50, 2, 60, 15) covers nothing"),
        (voc(corners=(10, 2, 4, 15)), ": the box (10, 2, 4, 15) covers nothing"),
        (voc().replace("40", "80"), " is for 20 x 80 pixels, but my set/a b.png has 20 x 40"),
    ],
)
def test_a_doubtful_annotation_is_kept_with_a_warning(convert, annotation, warning):
    status, log = convert(annotation)
    assert (status, len(boxes(only_record()))) == (0, 1)
    assert f"a b.ann{warning}" in log


@pytest.mark.parametrize(
    ("kind", "annotation", "message"),
    [
        ("xml", None, "No such file"),
        ("xml", voc("Bar"), 'the class "Bar" is not in the label map'),
        ("xml", voc(corners=(1, 2, 3)), "<ymax> is missing"),
        ("xml", voc(corners=(1, 2, 3, "nan")), "not a number"),
        ("xml", voc()[:50], "not XML"),
        ("xml", "<html></html>", "starts with <html>"),
        ("json", voc(), "not a COCO annotation"),
        ("json", "[1]", "not a COCO annotation"),
        ("json", json.dumps({"image": PICTURE, "annotation": [{}]}), "'bbox' is missing"),
        ("json", '{"images": []}', "none of its images has the file_name a b.png"),
        ("txt", "1 2 3\n", "line 1: expected a class"),
    ],
)
def test_a_faulty_annotation_is_named_and_leaves_no_database(convert, kind, annotation, message):
    status, log = convert(annotation, "-label_type", kind)
    assert status == 1
    assert "a b.ann" in log.splitlines()[-1]
    assert message in log
    assert not Path("db").exists()


def test_a_missing_image_is_named_and_skipped(convert):
    Path("list.txt").write_text("gone.png gone.xml\n" + Path("list.txt").read_text())
    assert "gone.png" in convert(voc())[1]
    assert list(records("db")) == [b"00000001_my set/a b.png"]


def test_image_sizes_are_listed_by_name_or_id(annotated, command):
    source = annotated / "source"
    command("get_image_size", source, source / "list.txt", "sizes.txt")
    assert Path("sizes.txt").read_text() == "one 24 32\ntwo 30 20\nthree 16 16\nfour 20 40\n"
    Path("ids.txt").write_text("one 1\ntwo 2\nthree 3\n")
    flags = "-name_id_file=ids.txt", source, source / "list.txt", "sizes.txt"
    assert 'ids.txt: it has no id for "four"' in command("get_image_size", *flags)[2]
    Path("ids.txt").write_text("one 1\ntwo 2\nthree 3\nfour 44\n")
    command("get_image_size", *flags)
    assert Path("sizes.txt").read_text().endswith("3 16 16\n44 20 40\n")


@pytest.mark.parametrize(
    ("lines", "flag", "items"),
    [
        ("cat\ndog\n", "-noinclude_background", [("cat", 0, "cat"), ("dog", 1, "dog")]),
        ("cat\n", "-include_background", [("none_of_the_above", 0, "background"), ("cat", 1, "cat")]),
        ('10,9,traffic "light"\n', "-delimiter=,", [("10", 9, 'traffic "light"')]),
    ],
)
def test_a_label_map_numbers_the_listed_classes(command, lines, flag, items):
    Path("names.txt").write_text(lines)
    command("create_label_map", flag, "names.txt", "map.prototxt")
    written = text_format.Parse(Path("map.prototxt").read_text(), LabelMap())
    assert [(item.name, item.label, item.display_name) for item in written.item] == items


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("cat\nteddy bear\n", "line 2: it has 2 fields"),
        ("teddy bear\n", 'line 1: the label "bear" is not'),
        ("cat\ncat\n", 'line 2: the name "cat" is listed twice'),
        ("cat 0\n", "line 1: the label 0 belongs to the background"),
    ],
)
def test_a_faulty_list_of_classes_is_named(command, lines, message):
    Path("names.txt").write_text(lines)
    assert (
        f"names.txt, {message}" in command("create_label_map", "-include_background", "names.txt", "out")[2]
    )

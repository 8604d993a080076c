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
ROTATION = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"


def coco(*images, entries=(ENTRY,), **more):
    """Each image is given by how it differs from PICTURE."""
    return json.dumps({"images": [PICTURE | x for x in images or [{}]], "annotations": entries, **more})


def coco_box(**changes):
    return coco(entries=[ENTRY | changes])


@pytest.mark.parametrize(
    ("kind", "annotation"),
    [
        ("xml", voc()),
        ("xml", voc(" bar\n", ["4.0", 2, 10, 15], size="")),
        ("xml", voc(size="<size><width>0</width><height>0</height></size>")),
        ("json", json.dumps({"image": PICTURE, "annotation": [ENTRY]})),
        ("json", json.dumps(WHOLE_SET)),
        ("xml", voc(corners=(10, 15, 4, 2))),
        ("xml", '\n<?xml version="1.0"?>' + voc().replace("<annotation>", '<annotation xmlns="urn:voc">')),
        ("xml", voc().replace("<object>", "<objects><Object>").replace("</object>", "</Object></objects>")),
        ("xml", voc(corners=(0.5, 5.5, 13.5, 11.5)).replace("</object>", f"{ROTATION}</object>")),
        ("json", json.dumps({"image": PICTURE, "annotations": [ENTRY]})),
        ("json", coco_box(image_id="7", iscrowd=None)),
        ("json", coco_box(bbox=[10, 15, -6, -13])),
        ("json", coco_box(bbox=[], segmentation=[[4, 9, 6, 2, 7, 7], [10, 9, 8, 15, 8, 9]])),
        ("json", coco_box(bbox=[0.5, 5.5, 13, 6], attributes={"rotation": 270})),
        ("json", coco(entries=[ENTRY | {"category_id": 3.0}], categories=[{"id": "3", "name": "bar"}])),
        ("json", coco({"id": "007", "height": None, "width": None})),
        ("json", coco({"id": 1}, {}, {"id": 9})),
        ("json", coco({"file_name": "my set\\a b.png"})),
        ("json", coco({"file_name": "./my set/a b.png"}, {"id": 8, "file_name": "other/a b.png"})),
        ("json", coco({"file_name": "all/my set/a b.png"}, {"id": 8})),
        ("json", coco({"file_name": "..\\..\\upload\\4\\a b.png"})),
        ("json", coco({"file_name": "/home/me/pictures/a b.png"})),
        ("txt", "1 4 2 10 15\n"),
        ("txt", "1.0 4.0 2.0 10.0 15.0\n"),
        ("yolo", "0 0.175 0.425 0.15 0.65\n"),
        ("yolo", "bar 0.175 0.425 0.15 0.65 0.93\n"),
        ("yolo", "0 0.175 0.425 0.15 0.65 0.2 0.3 2 0 0 0\n"),
        ("yolo", "0 0.175 0.425 0.15 0.65 0.2 0.3 2.000000\n"),
        ("yolo-pose", "0 0.175 0.425 0.15 0.65 0.2 0.3 -1 -1\n"),
        ("yolo-seg", "0 0.1 0.5 0.2 0.1 0.25 0.75\n"),
        ("yolo-seg", "0 0.175 0.425 0.15 0.65\n"),
    ],
)
def test_each_kind_of_annotation_gives_the_same_box(convert, kind, annotation):
    assert convert(annotation, "-label_type", kind)[0] == 0
    assert_allclose(boxes(only_record()), [[1, 0.1, 0.1, 0.25, 0.75, 0]])


@pytest.mark.parametrize(
    ("word", "expected"), [("1.0", 1), (" True ", 1), ("yes", 1), ("false", 0), ("Unspecified", 0), ("", 0)]
)
def test_difficult_is_read_as_tools_spell_it(convert, word, expected):
    convert(voc().replace("</object>", f"<difficult>{word}</difficult></object>"))
    assert boxes(only_record())[0][-1] == expected


@pytest.mark.parametrize(
    ("items", "label"),
    [({}, 2), ({"background": 0, "cat": 5, "dog": 9}, 9), ({"cat": 0, "dog": 1}, 1)],
)
def test_yolos_second_class_is_the_second_after_the_background(convert, items, label):
    Path("map").write_text("".join(f'item {{ name: "{x}" label: {n} }}' for x, n in items.items()))
    convert("1 0.5 0.5 1 1", "-label_type=yolo", "-label_map_file=" + "map" * bool(items))
    assert boxes(only_record()) == [[label, 0, 0, 1, 1, False]]


@pytest.mark.parametrize(
    ("labels", "yaml", "text", "keypoints"),
    [
        ("set/labels/train", "set/data.yaml", "nc: 1\nkpt_shape: [2, 2]  # x, y\n", "0.2 0.3 0.15 0.6"),
        ("set/train/labels", "set/pose.yml", "kpt_shape: # of hands\r\n- 2\r\n- 3\r\n", "0.2 0.3 1 0 0 0"),
        ("set", "set/data.yaml", "kpt_shape: [1, 3]", "0.2 0.3 0.87 0.93"),  # a prediction, with its score
    ],
)
def test_kpt_shape_tells_a_yolo_pose_from_an_outline(convert, labels, yaml, text, keypoints):
    Path(labels).mkdir(parents=True)
    Path(yaml).write_text(text)
    Path(labels, "a.txt").write_text(f"0 0.175 0.425 0.15 0.65 {keypoints}\n")
    Path("list.txt").write_text(f"my set/a b.png {labels}/a.txt")
    assert convert(None, "-label_type=yolo")[0] == 0
    assert_allclose(boxes(only_record()), [[1, 0.1, 0.1, 0.25, 0.75, 0]])


@pytest.mark.parametrize("yaml", ["names: [bar]\n# kpt_shape: [2, 3]\n", "kpt_shape: [17, 3]\n"])
def test_a_yolo_line_that_may_be_a_pose_or_an_outline_is_refused(convert, yaml):
    Path("my set/data.yaml").write_text(yaml)
    status, log = convert("0 0.175 0.425 0.15 0.65 0.2 0.3 1 0 0 0\n", "-label_type=yolo")
    assert status == 1
    assert "line 1: the 10 numbers after the class may be an outline, or a box and keypoints" in log
    assert ("data.yaml, a box and keypoints would be 55" in log) == ("17" in yaml)
    assert "-label_type yolo-seg" in log
    assert "-label_type yolo-pose" in log


def test_a_class_is_found_by_a_name_that_looks_the_same(convert):
    Path("map").write_bytes('item { name: "th\u00e9" label: 4 }'.encode())
    convert(coco_box(category_id="the\u0301 "), "-label_type=json", "-label_map_file=map")
    assert boxes(only_record())[0][0] == 4


def test_a_conversion_ends_with_a_count_of_pictures_and_boxes(convert):
    Path("empty").touch()
    Path("list.txt").write_text(Path("list.txt").read_text() * 2 + "gone.png empty\nmy set/a b.png empty")
    log = convert("1 4 2 10 15\n2 5 5 9 9", "-label_type=txt")[1]
    assert log.endswith("Pictures stored: 3. Boxes: 4. Pictures without a box: 1.\n")


def test_boxes_of_images_that_were_deleted_from_a_set_are_counted(convert):
    status, log = convert(coco(entries=[ENTRY, ENTRY | {"image_id": 8}]), "-label_type=json")
    assert (status, len(boxes(only_record()))) == (0, 1)
    assert "1 of its 2 boxes have an unknown image_id, such as 8" in log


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
        (voc(corners=(4, 2, 4, 15)), ": the box (4, 2, 4, 15) covers nothing"),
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
        ("xml", voc().replace("object>", "item>"), "<bndbox> that is in no <object>"),
        ("xml", voc().replace("bndbox>", "robndbox>"), 'the object "bar" has no <bndbox>'),
        ("xml", voc().replace("</object>", "<difficult>very</difficult></object>"), '<difficult> is "very"'),
        ("xml", voc(size="<size><width>20</width><height>40</height></size>"), "the other way round"),
        ("xml", voc(corners=(0.1, 0.1, 0.25, 0.75)), "in fractions of the picture"),
        ("json", coco_box(bbox=[0.1, 0.1, 0.15, 0.65]), "in fractions of the picture"),
        ("json", coco_box(bbox=[4, 2, 6, 13, 45]), "and not [x, y, width, height]"),
        ("json", coco_box(image_id="a b"), "1 of its 1 boxes have an unknown image_id"),
        ("json", coco(entries=[], objects=[ENTRY]), 'its boxes are not under "annotations"'),
        ("json", '{"shapes": []}', 'it has no "images"'),
        ("json", coco({}, {"file_name": "c.png"}), "a b.png and c.png both have the id 7"),
        ("json", coco(categories=[{"id": 1, "name": x} for x in "ab"]), '"a" and "b" both have the id 1'),
        ("json", coco({"file_name": "other/a b.png"}), "The nearest is other/a b.png"),
        ("json", coco({"file_name": "/x/a b.png"}, {"id": 8, "file_name": "/y/a b.png"}), "may both be"),
        (
            "json",
            coco({}, {"id": 8}, entries=[ENTRY, ENTRY | {"image_id": 8, "bbox": [1, 1, 5, 5]}]),
            "may both be",
        ),
        ("txt", "1 2 3\n", "line 1: expected a class"),
        ("txt", "1 0.3 0.45 0.5 0.2\n", "use -label_type yolo"),
        ("txt", "1 20 2 6 13\n", 'line 1: the box "20 2 6 13" ends before it starts'),
        ("yolo", "0 4 2 10 15\n", "line 1: YOLO's coordinates are fractions"),
        ("yolo", "0 0.5 0.5 0.1\n", "line 1: expected a class"),
        ("yolo-seg", "0 0.1 0.5 0.2 0.1 0.25 0.75 0.3\n", "line 1: an outline has pairs of numbers"),
        ("yolo-seg", "0 4 10 8 2 10 15\n", "line 1: YOLO's coordinates are fractions"),
        ("yolo", "80 0.5 0.5 0.1 0.1\n", "it has the class 80"),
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

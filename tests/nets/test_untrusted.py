"""What a prototxt can and cannot make recaffe import or write."""

import sys
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
from prototxt import fc, inp, layer

import caffe
from caffe import dnn

WRITER = inp("x", 1, 2) + layer("out", "HDF5Output", "x x", "", 'hdf5_output_param { file_name: "out.h5" }')
PLANTED = 'python_param { module: "planted" layer: "Any" }'
BOXES = {"loc": [[0, 0, 0, 0]], "conf": [[0.25, 0.75]], "priors": [[[0.1, 0.2, 0.5, 0.6], [1, 1, 1, 1]]]}


def detector(form="VOC"):
    Path("labels").write_text('item { name: "none" label: 0 } item { name: "cat" label: 1 }')
    Path("sizes").write_text("a 100 100\n")
    saving = f'output_directory: "." output_name_prefix: "my" output_format: "{form}"'
    saving += ' label_map_file: "labels" name_size_file: "sizes"'
    body = f"detection_output_param {{ num_classes: 2 save_output_param {{ {saving} }} }}"
    inputs = "".join(inp(name, *np.shape(values)) for name, values in BOXES.items())
    return inputs + layer("found", "DetectionOutput", "loc conf priors", body=body)


@pytest.fixture
def was_imported(tmp_path, monkeypatch):
    """Puts the modules `planted` and `rpn` on the path."""
    for name in "planted", "rpn":
        Path(f"{name}.py").write_text("open('imported', 'w').close()")
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    return Path("imported").exists


def test_an_untrusted_net_with_a_layer_that_writes_is_refused(build_net):
    with pytest.raises(caffe.SettingError, match=r'"out".*would write a file'):
        build_net(WRITER, allow_python_layers=False)


def test_an_untrusted_detector_runs_and_saves_nothing(build_net, warnings_logged):
    found = build_net(detector(), allow_python_layers=False).forward(**BOXES)["found"]

    assert found[0, 0, :, 1:3].tolist() == [[1, 0.75]]
    assert not Path("mycat.txt").exists() and '"found" saves no files' in warnings_logged[0]


@pytest.mark.parametrize("leave", [lambda net: net.export_onnx("net.onnx"), lambda net: net.to_torch()])
def test_exporting_an_untrusted_net_imports_nothing_for_its_other_phase(build_net, was_imported, leave):
    text = layer("x", "Input", body="input_param { shape { dim: [1, 2] } } include { phase: TRAIN }")
    text += layer("other", "Python", body=PLANTED + " include { phase: TEST }")
    text += layer("copy", "Power", "other", "x", "include { phase: TEST }")

    with suppress(caffe.SettingError):
        leave(build_net(text + fc("y", "x", 1), caffe.TRAIN, allow_python_layers=False))

    assert not was_imported()


def write_dataset(path):
    with h5py.File(path, "w") as file:
        file["images"] = [1, 2]


@pytest.mark.parametrize("kind", ["text", "weights", "datasets"])
def test_hdf5_output_replaces_no_file_of_another_kind(build_net, kind):
    {
        "text": lambda path: Path(path).write_text("my work"),
        "weights": build_net(inp("x", 1, 2) + fc("y", "x", 1)).save_hdf5,
        "datasets": write_dataset,
    }[kind]("out.h5")
    before = Path("out.h5").read_bytes()

    with pytest.raises(caffe.FileError, match=r"would replace out\.h5"):
        build_net(WRITER).forward()

    assert Path("out.h5").read_bytes() == before


def test_hdf5_output_replaces_an_empty_file_and_then_its_own(build_net):
    Path("out.h5").touch()

    for values in [1, 2], [3, 4]:
        build_net(WRITER).forward(x=[values])

    with h5py.File("out.h5") as file:
        assert file["data"][...].ravel().tolist() == [3, 4]


@pytest.mark.parametrize(
    ("form", "name", "other"),
    [
        ("VOC", "mycat.txt", "a.jpg 1\n"),
        ("ILSVRC", "my.txt", "Chapter 1\n"),
        ("COCO", "my.json", '[{"image_id": 1, "bbox": [1, 2, 3, 4]}]'),
    ],
)
def test_detections_replace_only_detections(build_net, form, name, other):
    for _ in range(2):
        build_net(detector(form)).forward(**BOXES)
    net = build_net(detector(form))
    assert "0.75" in Path(name).read_text()
    Path(name).write_text(other)

    for attempt in lambda: build_net(detector(form)), lambda: net.forward(**BOXES):
        with pytest.raises(caffe.FileError, match="not a file of detections"):
            attempt()

    assert Path(name).read_text() == other


def dnn_forward(text, **inputs):
    net = dnn.readNetFromCaffe(text.encode())
    for name, values in inputs.items():
        net.setInput(np.float32(values), name)
    return net.forward()


@pytest.mark.parametrize(
    "text",
    [
        inp("x", 1, 2) + layer("y", "Python", "x", body=PLANTED),
        layer("source", "Python", "", "x more", PLANTED) + layer("y", "Concat", "x more") + fc("z", "y", 1),
    ],
)
def test_dnn_imports_no_module(was_imported, text):
    with pytest.raises(caffe.SettingError):
        dnn_forward(text, x=[[1, 2]])

    assert not was_imported()


def test_dnn_runs_the_built_in_proposal_layer_without_looking_for_another(was_imported):
    body = 'python_param { module: "rpn.proposal_layer" layer: "ProposalLayer" param_str: "feat_stride: 16" }'
    inputs = {"s": np.ones((1, 18, 1, 1)), "d": np.zeros((1, 36, 1, 1)), "i": np.array([[32, 32, 1]])}
    text = "".join(inp(name, *x.shape) for name, x in inputs.items()) + layer(
        "y", "Python", "s d i", body=body
    )

    assert dnn_forward(text, **inputs).tolist() == [[0, 0, 0, 31, 31]]  # every anchor covers the picture
    assert not was_imported()


def test_dnn_writes_no_file():
    assert dnn_forward(detector(), **BOXES)[0, 0, 0, 2] == 0.75
    with pytest.raises(caffe.SettingError, match="writes files"):
        dnn_forward(WRITER, x=[[1, 2]])

    assert not Path("mycat.txt").exists() and not Path("out.h5").exists()

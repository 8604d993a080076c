"""caffe summary. The expected counts are worked out by hand."""

import json
from pathlib import Path

import pytest
from prototxt import conv, fc, inp, layer, rand

from caffe.formats.blobs import StoredBlob, write_blob_file

POOL = "pooling_param { kernel_size: 2 stride: 2 }"
LENET = (
    conv("conv1", "data", 20, 5)
    + layer("pool1", "Pooling", "conv1", body=POOL)
    + conv("conv2", "pool1", 50, 5)
    + layer("pool2", "Pooling", "conv2", body=POOL)
    + fc("ip1", "pool2", 500)
    + layer("relu1", "ReLU", "ip1", "ip1")
    + fc("ip2", "ip1", 10)
)
TRAINING = (
    layer("mnist", "Data", "", "data label", 'data_param { source: "gone_lmdb" batch_size: 8 }')
    + LENET
    + layer("loss", "SoftmaxWithLoss", "ip2 label")
)


@pytest.fixture
def summary(command):
    def run(text, *flags):
        Path("model.prototxt").write_text(text)
        status, out, err = command("summary", "-model", "model.prototxt", *flags)
        assert status == 0, err
        return json.loads(out) if "-json" in flags else out.splitlines()

    return run


def test_the_table_has_shapes_parameters_and_flops(summary):
    assert summary('name: "LeNet"' + inp("data", 2, 1, 28, 28) + LENET) == [
        "Layer  Type          Output shape  Parameters      FLOPs",
        "-----  ------------  ------------  ----------  ---------",
        "data   Input         2x1x28x28",
        "conv1  Convolution   2x20x24x24           520  1,152,000",
        "pool1  Pooling       2x20x12x12                   23,040",
        "conv2  Convolution   2x50x8x8          25,050  6,400,000",
        "pool2  Pooling       2x50x4x4                      6,400",
        "ip1    InnerProduct  2x500            400,500  1,600,000",
        "relu1  ReLU          2x500                         1,000",
        "ip2    InnerProduct  2x10               5,010     20,000",
        "",
        "Layers:      8, in LeNet",
        "Inputs:      data 2x1x28x28",
        "Outputs:     ip2 2x10",
        "Parameters:  431,080 (1.7 MB)",
        "FLOPs:       9,202,440 (9.2 MFLOP, or 4.6 MFLOP for each of 2 items)",
    ]


def test_a_training_prototxt_is_summarised_as_it_would_be_deployed(summary):
    report = summary(TRAINING, "-input_shape", "1,1,28,28", "-json")
    assert (report["parameters"], report["flops"], report["outputs"]) == (
        431_080,
        4_601_220,
        {"ip2": [1, 10]},
    )
    assert report["layers"][1] == {
        "name": "conv1",
        "type": "Convolution",
        "tops": ["conv1"],
        "shapes": [[1, 20, 24, 24]],
        "parameters": 520,
        "flops": 576_000,
        "shared_with": [],
        "fork": False,
        "weights_missing": False,
    }


def test_a_training_prototxt_without_its_data_asks_for_the_shape(command):
    Path("model.prototxt").write_text(TRAINING)
    status, out, err = command("summary", "-model", "model.prototxt")
    assert (status, out) == (1, "")
    assert "gone_lmdb" in err
    assert "-input_shape" in err


def test_shared_parameters_are_marked_and_counted_once(summary):
    shared = 'param { name: "w" }'
    text = inp("data", 1, 4) + fc("left", "data", 3, shared) + fc("right", "data", 3, shared)
    rows = [(row["name"], row["parameters"], row["shared_with"]) for row in summary(text, "-json")["layers"]]
    assert rows == [("data", 0, []), ("left", 15, ["right"]), ("right", 3, ["left"])]
    assert summary(text)[4].endswith("shared with left")
    assert "Parameters:  18 (72 B)" in summary(text)


def test_fork_layers_are_marked(summary):
    lines = summary(inp("data", 1, 4) + layer("a", "ReLU6", "data") + layer("b", "ReLU", "a"))
    assert [line.endswith("fork") for line in lines[2:5]] == [False, True, False]


def test_layers_that_the_weights_lack_are_marked(summary, build_net):
    text = inp("data", 1, 4) + fc("old", "data", 3)
    build_net(text).save("old.caffemodel")
    report = summary(text + fc("new", "old", 2), "-weights", "old.caffemodel", "-json")
    assert [row["name"] for row in report["layers"] if row["weights_missing"]] == ["new"]


@pytest.mark.parametrize(
    ("kind", "body", "flops"),
    [
        (
            "Convolution",
            "convolution_param { num_output: 6 kernel_size: 3 group: 2 }",
            2 * (6 * 3 * 3) * (2 * 9),
        ),
        ("Deconvolution", "convolution_param { num_output: 6 kernel_size: 2 stride: 2 }", 2 * 100 * (6 * 4)),
        ("Pooling", "pooling_param { pool: AVE global_pooling: true }", 100),
        ("BatchNorm", "", 100),
        ("Flatten", "", 0),
        ("Dropout", "", 0),
    ],
)
def test_flops_count_a_multiply_add_as_two(summary, kind, body, flops):
    assert summary(inp("data", 1, 4, 5, 5) + layer("y", kind, "data", body=body), "-json")["flops"] == flops


def test_work_on_shapes_alone_has_no_flops(summary):
    priors = layer("y", "PriorBox", "data data", body="prior_box_param { min_size: 2 }")
    assert summary(inp("data", 1, 4, 5, 5) + priors, "-json")["flops"] == 0


def test_a_name_cannot_forge_a_row(summary):
    assert summary(inp("data", 1) + layer(r"a\nb", "ReLU", "data", "y"))[3].startswith(r"a\nb")


@pytest.mark.parametrize(
    ("layers", "item", "found"),
    [
        (LENET, (1, 28, 28), (1, 28, 28)),  # sides of 25 to 28 fit
        (LENET, (3, 30, 30), (3, 32, 32)),  # 29 to 32
        (conv("c", "data", 2, 3) + fc("ip2", "c", 2), (3, 227, 227), (3, 227, 227)),
        (fc("ip2", "data", 2), (1, 3, 4), (12,)),
    ],
)
def test_the_weights_tell_the_shape_of_missing_data(summary, build_net, layers, item, found):
    build_net(inp("data", 1, *item) + layers).save("net.caffemodel")
    report = summary(TRAINING.replace(LENET, layers), "-weights", "net.caffemodel", "-json")
    assert report["inputs"] == {"data": [8, *found]}


@pytest.mark.parametrize(("layers", "item"), [(conv("ip2", "data", 2, 3), (3, 8, 8)), (LENET, (1, 28, 32))])
def test_weights_that_fit_every_square_or_none_tell_no_shape(command, build_net, layers, item):
    build_net(inp("data", 1, *item) + layers).save("net.caffemodel")
    Path("model.prototxt").write_text(TRAINING.replace(LENET, layers))
    status, _, err = command("summary", "-model", "model.prototxt", "-weights", "net.caffemodel")
    assert status == 1
    assert "-input_shape data=" in err


def test_a_mean_file_tells_the_shape_of_missing_data(summary):
    write_blob_file(StoredBlob(rand(1, 1, 28, 32)), "mean.binaryproto")
    text = TRAINING.replace("data_param", 'transform_param { mean_file: "mean.binaryproto" } data_param')
    assert summary(text, "-json")["inputs"] == {"data": [8, 1, 28, 32]}


def test_the_train_phase_tells_the_shape_of_missing_test_data(summary):
    shapes = "memory_data_param { batch_size: 2 channels: 1 height: 28 width: 36 } include { phase: TRAIN }"
    text = layer("in", "MemoryData", "", "data label", shapes) + TRAINING.replace(
        " data_param", " include { phase: TEST } data_param"
    )
    assert summary(text, "-json")["inputs"] == {"data": [8, 1, 28, 36]}


def test_an_input_that_is_declared_without_a_shape_asks_for_it(command):
    Path("model.prototxt").write_text(layer("data", "Input") + LENET)
    assert 'the shape of "data" is not declared' in command("summary", "-model", "model.prototxt")[2]

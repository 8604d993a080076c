"""Reading, running and misusing a dnn.Net."""

import sys
from pathlib import Path

import numpy as np
import pytest
from dnn.opencv_cases import BRANCHES, DOUBLE, X, read
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import conv, fc, inp, layer, rand

import caffe
from caffe import dnn
from caffe.runtime.kernels import NATIVE_BY_DEFAULT

LINEAR = inp("data", 1, 2) + fc("fc", "data", 3)
WEIGHTS, BIAS = np.float32([[1, 2], [3, 4], [5, 6]]), np.float32([10, 20, 30])
P, W = "net.prototxt", "net.caffemodel"


@pytest.fixture
def saved(build_net):
    """The files of LINEAR, which turns (1, -2) into (7, 15, 23)."""
    net = build_net(LINEAR)
    net.params["fc"][0].data[...], net.params["fc"][1].data[...] = WEIGHTS, BIAS
    net.save(W)
    net.save_hdf5("net.h5")


def output_of(net):
    net.setInput(np.float32([[1, -2]]))
    return net.forward().tolist()


def contents(path):
    return Path(path).read_bytes()


@pytest.mark.parametrize(
    "reader",
    [
        lambda: dnn.readNetFromCaffe(P, W),
        lambda: dnn.readNetFromCaffe(Path(P), "net.h5"),
        lambda: dnn.readNetFromCaffe(P.encode(), W.encode()),
        lambda: dnn.readNetFromCaffe(prototxt=P, caffeModel=W),
        lambda: dnn.readNetFromCaffe(contents(P), contents(W)),
        lambda: dnn.readNetFromCaffe(bytearray(contents(P)), memoryview(contents(W))),
        lambda: dnn.readNetFromCaffe(
            bufferProto=np.fromfile(P, np.uint8), bufferModel=np.fromfile(W, np.uint8)
        ),
        lambda: dnn.readNet(P, W),
        lambda: dnn.readNet(W, P),
        lambda: dnn.readNet("net.h5", P),
        lambda: dnn.readNet(model=W, config=P, framework="Caffe"),
        lambda: dnn.readNet("caffe", contents(W), contents(P)),
        lambda: dnn.readNet(framework="caffe", bufferModel=contents(W), bufferConfig=contents(P)),
    ],
)
def test_a_model_is_read_from_paths_or_buffers(saved, reader):
    assert output_of(reader()) == [[7, 15, 23]]


def test_a_net_is_silent_and_does_not_need_its_files_again(saved, capfd):
    capfd.readouterr()
    net = dnn.readNetFromCaffe(P, W)
    Path(P).unlink()
    Path(W).unlink()
    assert output_of(net) == [[7, 15, 23]]
    assert capfd.readouterr() == ("", "")


def test_blobs_are_copies_in_opencvs_shapes(saved):
    net = dnn.readNetFromCaffe(P, W)
    weights, bias = net.getLayer("fc").blobs
    assert (weights.tolist(), bias.tolist()) == (WEIGHTS.tolist(), [BIAS.tolist()])
    weights.fill(0)
    assert output_of(net) == [[7, 15, 23]]


def test_weights_that_are_assigned_after_many_forwards_count(saved):
    net = dnn.readNetFromCaffe(P, W)
    assert [output_of(net) for _ in range(5)] == [[[7, 15, 23]]] * 5
    net.setParam("fc", 1, np.zeros(3))
    assert output_of(net) == [[-3, -5, -7]]
    net.getLayer("fc").blobs = [2 * net.getParam("fc"), BIAS]
    assert output_of(net) == [[4, 10, 16]]


def test_layers_of_one_name_get_their_own_weights(build_net):
    text = inp("data", 1, 2) + layer("s", "Scale", "data", "a") + layer("s", "ReLU", "a", "a")
    source = build_net(text + layer("s", "Scale", "a", "b"))
    source.layers[1].blobs[0].data[...], source.layers[3].blobs[0].data[...] = [2, -3], [5, 7]
    source.save(W)
    assert output_of(dnn.readNetFromCaffe(P, W)) == [[10, 42]]


def test_a_convolution_also_answers_to_its_own_name():
    net = read(dnn, inp("data", 1, 1, 1, 1) + conv("top", "data", 1).replace('name: "top"', 'name: "own"'))
    assert (net.getLayerNames(), net.getLayerId("own")) == (("top",), 1)


def test_a_training_prototxt_runs_without_its_data(saved):
    data = layer("in", "Data", "", "data label", 'data_param { source: "gone" batch_size: 8 }')
    Path(P).write_text(data + fc("fc", "data", 3) + layer("loss", "SoftmaxWithLoss", "fc label"))
    net = dnn.readNetFromCaffe(P, W)
    assert (net.getLayerNames(), output_of(net)) == (("fc",), [[7, 15, 23]])


@pytest.mark.skipif(not NATIVE_BY_DEFAULT, reason="the native engine is not the default here")
@pytest.mark.parametrize("names", [["prob"], ["conv", "prob"], ["relu"]])
def test_repeated_forwards_move_to_the_native_engine_with_the_same_results(names, monkeypatch):
    text = inp("data", 1, 3, 8, 8) + conv("conv", "data", 16, 3) + layer("relu", "ReLU", "conv", "conv")
    net = read(dnn, text + layer("prob", "Softmax", "conv"))
    net.getLayer("conv").blobs = [rand(16, 3, 3, 3), rand(16)]

    def forward():
        net.setInput(rand(1, 3, 9, 9))
        return net.forward(names)

    first, *_ = (forward() for _ in range(5))
    monkeypatch.setattr("caffe.backends.onnx.session.OnnxBackend.session", None)  # so nothing can be replayed
    for result, expected in zip(forward(), first, strict=True):
        assert_allclose(result, expected, atol=1e-4)
    if "prob" in names:
        assert net._net.runner.engines()["conv"] == ["native"]


def test_the_profile_is_in_nanoseconds_with_an_entry_for_each_layer(monkeypatch):
    net = read(dnn, BRANCHES)
    net.setInput(X)
    monkeypatch.setattr("caffe.dnn.net.perf_counter_ns", iter([100, 2600]).__next__)
    net.forward("relu")
    ticks, timings = net.getPerfProfile()
    assert (ticks, timings.dtype, timings.tolist()) == (2500, np.float64, [0, 2500, 0, 0, 0, 0, 0])


def test_flops_follow_the_shape_and_leave_the_input_as_it_was(saved):
    net = dnn.readNetFromCaffe(P, W)
    net.setInput(np.float32([[1, -2]]))
    assert (net.getFLOPS((5, 2)), net.getFLOPS([(1, 2)])) == (60, 12)
    assert net.forward().tolist() == [[7, 15, 23]]


def test_any_backend_and_target_give_the_same_result():
    net = read(dnn, DOUBLE)
    net.setPreferableBackend(dnn.DNN_BACKEND_CUDA)
    net.setPreferableTarget(dnn.DNN_TARGET_CUDA_FP16)
    net.setInput(X)
    assert_array_equal(net.forward(), 2 * X)


def test_a_registered_class_replaces_a_layer_type_even_after_the_net_is_read():
    class Centre:
        def __init__(self, params, blobs):
            assert params == {"axis": 1, "offset": (0, 0)}

        def getMemoryShapes(self, inputs):  # noqa: N802
            self.margin = (inputs[0][1] - inputs[1][1]) // 2
            return [list(inputs[1])]

        def forward(self, inputs):
            return [inputs[0][:, self.margin : -self.margin]]

    crop = layer("y", "Crop", "a b", body="crop_param { axis: 1 offset: 0 offset: 0 }")
    net = read(dnn, inp("a", 1, 4) + inp("b", 1, 2) + crop)
    net.setInput(np.float32([[1, 2, 3, 4]]), "a")
    net.setInput(np.float32([[0, 0]]), "b")
    dnn.registerLayer("Crop", Centre)
    try:
        assert net.forward().tolist() == [[2, 3]]
    finally:
        dnn.unregisterLayer("Crop")


def test_layers_without_weights_are_named(warnings_logged):
    output_of(read(dnn, LINEAR))
    assert warnings_logged == ["These layers have no weights: fc"]


def test_an_empty_prototxt_gives_an_empty_net_and_a_warning(warnings_logged):
    assert read(dnn, "# nothing").empty()
    assert "has no layers" in warnings_logged[0]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: dnn.readNetFromCaffe("gone.prototxt"), "Could not open file gone.prototxt"),
        (lambda: dnn.readNetFromCaffe(P, "gone.caffemodel"), "Could not open file gone.caffemodel"),
        (lambda: dnn.readNetFromCaffe(W, P), "swapped"),
        (lambda: dnn.readNetFromCaffe(contents(P), contents(W)[:-9]), "weights buffer: .*truncated"),
        (lambda: dnn.readNetFromCaffe(b"<html>"), "prototxt buffer: this is a web page"),
        (lambda: dnn.readNetFromCaffe(LINEAR.replace('"fc"', '"ip"').encode(), W), 'has "fc".* has "ip"'),
        (lambda: dnn.readNetFromCaffe(3), "a path or a buffer, but the type is int"),
        (lambda: dnn.readNet(W), "needs its prototxt"),
        (lambda: dnn.readNet("net.onnx"), "net.onnx.*other formats need OpenCV"),
        (lambda: dnn.Net().forward(), "no layers"),
        (lambda: dnn.readNet(P, W).forward(), 'input "data" has not been set'),
        (lambda: dnn.readNet(P, W).setInput(X, "image"), r"no input \"image\".*\['data'\]"),
        (lambda: dnn.readNet(P, W).getLayer(-1), "getLayerId gives -1"),
        (lambda: dnn.readNet(P, W).getParam("fc", 2), '"fc" has 2 blobs'),
        (lambda: read(dnn, BRANCHES).forward("s"), 'That is a blob. Ask for its layer, "sigmoid"'),
        (lambda: read(dnn, BRANCHES).forward("Relu"), 'Did you mean "relu"'),
        (
            lambda: output_of(read(dnn, inp("data", 1, 2) + layer("y", "Relu", "data"))),
            'no layer type "Relu"',
        ),
        (lambda: dnn.blobFromImage(None), "None.\nThat is what cv2.imread gives"),
        (lambda: dnn.blobFromImage(np.zeros((0, 4, 3))), r"empty: its shape is \(0, 4, 3\)"),
        (lambda: dnn.blobFromImage(X), r"shape \(1, 2, 1, 2\)"),
        (lambda: dnn.blobFromImage(X[0], size=(3, 0)), "must both be positive"),
        (lambda: dnn.blobFromImage(X[0], size=(1.5, 2)), "two integers"),
        (lambda: dnn.blobFromImage(X[0], size=(10**6, 10**6)), "over the limit"),
        (lambda: dnn.blobFromImage(X[0], (1, 2)), "scalefactor must be one number"),
        (lambda: dnn.blobFromImage(X[0], mean=range(5)), "up to 4 numbers"),
        (lambda: dnn.blobFromImage(X[0], 2, ddepth=0), "neither a mean nor a scalefactor"),
        (lambda: dnn.blobFromImages([X[0], X[0, 0]]), r"one number of channels.*\[1, 2\]"),
        (lambda: dnn.NMSBoxes([[0, 0, 1, 1]], [0.5, 0.6], 0, 0.5), "2 scores need as many boxes"),
        (lambda: dnn.NMSBoxes([[0, 0, 1, 1]], [0.5], 0, -1), "must not be negative"),
    ],
)
def test_a_fault_is_named(saved, monkeypatch, fault, message):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(caffe.CaffeError, match=message):
        fault()


def test_an_input_that_does_not_fit_is_blamed_and_the_net_stays_usable(saved):
    net = dnn.readNetFromCaffe(P, W)
    net.setInput(rand(1, 5))
    with pytest.raises(caffe.ShapeError, match=r'"fc".*\(1, 5\)'):
        net.forward()
    assert output_of(net) == [[7, 15, 23]]


def test_assigned_blobs_that_do_not_fit_are_named():
    net = read(dnn, LINEAR)
    net.getLayer("fc").blobs = [rand(2, 2)]
    with pytest.raises(caffe.WeightsError, match=r'"fc" takes .*\(3, 2\).* assigned \[\(2, 2\)\]'):
        output_of(net)


def test_layer_0_knows_the_inputs_as_opencvs_detection_sample_asks():
    net = read(dnn, LINEAR + inp("im_info", 1, 3))
    assert [net.getLayer(0).outputNameToIndex(name) for name in ("data", "im_info", "rois")] == [0, 1, -1]
    assert net.getLayer("fc").outputNameToIndex("any") == 0


def test_output_blobs_gives_every_result_of_a_layer():
    net = read(dnn, inp("data", 1, 2) + layer("cut", "Slice", "data", "left right"))
    net.setInput(np.float32([[1, -2]]))
    assert [x.tolist() for x in net.forward(outputBlobs=None, outputName="cut")] == [[[1]], [[-2]]]


def test_a_script_can_rename_the_inputs():
    settings = "eltwise_param { coeff: 1 coeff: -2 }"
    Path(P).write_text(inp("a", 1, 2) + inp("b", 1, 2) + layer("y", "Eltwise", "a b", body=settings))
    net = dnn.readNetFromCaffe(P)
    net.setInputsNames(["b", "second"])
    net.setInput(np.float32([[5, 7]]), "b")
    with pytest.raises(caffe.SettingError, match='the input "second" has not been set'):
        net.forward()
    with pytest.raises(caffe.SettingError, match='there is no input "a"'):
        net.setInputShape("a", (1, 2))
    net.setInput(np.float32([[1, 2]]), "second")
    assert (net.forward().tolist(), net.getLayer(0).outputNameToIndex("second")) == ([[3, 3]], 1)


def test_keypoints_are_the_peaks_of_all_maps_but_the_last():
    """The values are OpenCV 4.14's."""
    Path(P).write_text(inp("a", 1, 3, 1, 1) + layer("y", "Power", "a"))
    net, frame = dnn.readNetFromCaffe(P), np.zeros((8, 18, 3), np.uint8)
    net.setInputShape("a", (1, 3, 4, 6))
    frame[2:4, 12:15, 0], frame[6:8, 3:6, 1], frame[0:2, 3:6, 2] = 200, 3, 100
    assert dnn.KeypointsModel(net).estimate(frame).tolist() == [[12, 2], [3, 6]]
    assert dnn.KeypointsModel(net).estimate(frame, 3).tolist() == [[12, 2], [-1, -1]]


def test_keypoints_can_be_the_output_itself():
    """The values are OpenCV 4.14's."""
    Path(P).write_text(
        inp("a", 1, 3, 1, 2) + layer("y", "Reshape", "a", body="reshape_param { shape { dim: [1, 3, 2] } }")
    )
    points = dnn.KeypointsModel(P).estimate(np.arange(6, dtype=np.uint8).reshape(1, 2, 3))
    assert points.tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize(("types", "weight"), [([], 2048), (["Convolution"], 2049)])
def test_shrinking_rounds_the_weights_of_some_types_to_half_floats(build_net, types, weight):
    net = build_net(LINEAR)
    net.params["fc"][0].data[...], net.params["fc"][1].data[...] = 2049, 0  # a half float has 11 bits
    net.save(W)
    dnn.shrinkCaffeModel(W, "small.caffemodel", types)
    assert output_of(dnn.readNetFromCaffe(P, "small.caffemodel")) == [[-weight] * 3]


def test_shrinking_refuses_what_half_floats_cannot_hold(build_net):
    net = build_net(LINEAR)
    net.params["fc"][1].data[...] = -70000
    net.save(W)
    with pytest.raises(caffe.WeightsError, match='"fc" has values too large'):
        dnn.shrinkCaffeModel(W, "small.caffemodel")

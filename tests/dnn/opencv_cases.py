"""Small scripts that take a `dnn` module. opencv_4.json holds what each gives with OpenCV 4.14.

To record them again, with OpenCV 4 installed: PYTHONPATH=tests python tests/dnn/opencv_cases.py
"""

import json
from functools import partial
from pathlib import Path

import numpy as np
from prototxt import conv, inp, layer, rand

RECORDING = Path(__file__).with_name("opencv_4.json")
CASES = {}


def case(script):
    CASES[script.__name__] = script
    return script


def plain(value):
    """As JSON, with the types that a script would notice."""
    if isinstance(value, np.ndarray):
        return {
            "dtype": value.dtype.name,
            "shape": list(value.shape),
            "values": plain(value.ravel().tolist()),
        }
    if isinstance(value, tuple):
        return {"tuple": plain(list(value))}
    if isinstance(value, list):
        return list(map(plain, value))
    return float(f"{value:.7g}") if type(value) is float else value


def read(dnn, text):
    return dnn.readNetFromCaffe(np.frombuffer(text.encode(), np.uint8))


def picture(*shape, dtype=np.uint8):
    return np.random.RandomState(1).randint(0, 256, shape).astype(dtype)


X = np.float32([-1, 2, -3, 4]).reshape(1, 2, 1, 2)
BRANCHES = (
    inp("data", 1, 2, 1, 2)
    + layer("double", "Power", "data", "x", "power_param { scale: 2 }")
    + layer("relu", "ReLU", "x", "x")
    + layer("drop", "Dropout", "x", "x")
    + layer("halves", "Slice", "x", "left right", "slice_param { slice_point: 1 }")
    + layer("sigmoid", "Sigmoid", "left", "s")
    + layer("tanh", "TanH", "right", "t")
    + layer("flat", "Flatten", "x", "f")
)
DOUBLE = inp("data", 1, 2, 1, 2) + layer("y", "Power", "data", body="power_param { scale: 2 }")
PRIORS = np.float32([[[0, 0, 0.2, 0.2, 0.3, 0.3, 0.5, 0.5, 0.6, 0.6, 1.2, 0.9], [0.1] * 12]])
SSD = """detection_output_param { num_classes: 3 share_location: true background_label_id: 0 keep_top_k: 5
    confidence_threshold: 0.15 code_type: CENTER_SIZE nms_param { nms_threshold: 0.5 top_k: 10 } }"""
BOXES = [[0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 5, 5], [0, 0, 0, 0], [3, 3, 0, 0], [0, 0, 10, 3]]
SCORES = [0.5, 0.9, 0.5, 0.7, 0.6, 0.2]


@case
def names_mean_layers_and_ids_start_at_one(dnn):
    net = read(dnn, BRANCHES)
    return [
        net.getLayerNames(),
        [net.getLayerId(name) for name in ("double", "flat", "x", "data", "_input")],
        [[found.name, found.type, found.blobs] for found in map(net.getLayer, [0, np.int32(2), "tanh"])],
        [net.getLayer(layerId=1).name, net.getLayer(layerName="relu").name],
        [net.getUnconnectedOutLayers(), net.getUnconnectedOutLayersNames()],
        [net.getLayerTypes(), net.getLayersCount("ReLU"), net.empty()],
        net.getLayersShapes((3, 2, 1, 5)),
    ]


@case
def a_convolution_is_named_after_its_top_and_a_repeated_name_is_numbered(dnn):
    body = "convolution_param { num_output: 1 kernel_size: 1 }"
    text = inp("data", 1, 1, 1, 1) + layer("a", "Convolution", "data", "first", body)
    text += layer("a", "ReLU", "first", "first") + layer("a", "TanH", "first", "first")
    return read(dnn, text + layer("pair", "Convolution", "first data", "one two", body)).getLayerNames()


@case
def a_new_net_is_empty(dnn):
    return [dnn.Net().empty(), dnn.Net().getLayerNames()]


@case
def forward_takes_no_name_one_or_a_list(dnn):
    net = read(dnn, BRANCHES)
    net.setInput(X)
    names = ["", "double", "relu", "halves", ["double", "drop", "tanh"], ("relu",), []]
    keywords = [net.forward(outputName="sigmoid"), net.forward(outBlobNames=["flat"])]
    return [net.forward(), *map(net.forward, names), keywords, net.forwardAndRetrieve(["relu", "halves"])]


@case
def the_net_follows_its_input(dnn):
    pool = layer("y", "Pooling", "data", body="pooling_param { pool: MAX kernel_size: 2 stride: 2 }")
    results = []
    for head in (
        'input: "data"\n',
        inp("data", -1, 1, 0, 0),
        inp("data", 1, 1, 1, 1),
        inp("data", 9, 3, 9**6, 9**6),
    ):
        net = read(dnn, head + pool)
        for shape in (1, 1, 2, 4), (2, 1, 3, 2):
            net.setInput(rand(*shape))
            results.append(net.forward())
    return results


@case
def set_input_scales_and_converts(dnn):
    net, results = read(dnn, DOUBLE), []
    for blob, keywords in [
        (X, {"name": "data", "scalefactor": 3, "mean": (1, 2)}),
        (X, {"mean": 1}),
        (np.abs(X).astype(np.uint8), {"mean": 3}),
        (X.astype(np.float64), {}),
        (X.astype(np.int32), {}),
        (X.transpose(0, 3, 2, 1), {}),
        (X.ravel(), {}),
    ]:
        net.setInput(blob, **keywords)
        results.append(net.forward())
    return results


@case
def inputs_and_outputs_are_copies(dnn):
    net, x = read(dnn, DOUBLE), X.copy()
    net.setInput(x)
    x.fill(7)
    net.forward().fill(8)
    first = net.forward()
    net.setInput(x)
    return [net.forward(), first]


@case
def inputs_are_set_by_name_and_stay(dnn):
    net = read(dnn, inp("a", 1, 2) + inp("b", 1, 2) + layer("sum", "Eltwise", "a b"))
    net.setInput(np.float32([[10, 20]]), "b")
    net.setInput(np.float32([[1, 2]]))
    first = net.forward()
    net.setInput(np.float32([[3, 4]]), "a")
    return [first, net.forward()]


@case
def blobs_are_assigned_as_for_colorization(dnn):
    """The factors come as a row, the convolution gets no bias, and the net ends in Silence."""
    text = inp("data", 1, 3, 1, 2) + layer("sharpen", "Scale", "data") + conv("ab", "sharpen", 2)
    net = read(dnn, text + layer("Silence", "Silence", "ab", ""))
    net.getLayer(net.getLayerId("ab")).blobs = [rand(2, 3, 1, 1)]
    net.getLayer(net.getLayerId("sharpen")).blobs = [np.full([1, 3], 2.606, np.float32)]
    net.setInput(rand(1, 3, 1, 2))
    return [
        net.forward(),
        net.forward("ab"),
        net.getLayer("sharpen").blobs,
        net.getUnconnectedOutLayersNames(),
    ]


@case
def detections_are_sorted_by_score_and_padded(dnn):
    text = inp("loc", 1, 12) + inp("conf", 1, 9) + inp("priors", 1, 2, 12)
    net, results = read(dnn, text + layer("found", "DetectionOutput", "loc conf priors", body=SSD)), []
    some, none, other = [0, 0.2, 0.9, 0, 0.6, 0.1, 0, 0.1, 0.6], [0] * 9, [0, 0.95, 0, 0, 0, 0, 0, 0, 0]
    for scores in [some], [none], [some, none, other]:
        net.setInput(rand(len(scores), 12), "loc")
        net.setInput(np.float32(scores), "conf")
        net.setInput(PRIORS, "priors")
        results.append(net.forward())
    return results


@case
def a_classification_model_gives_the_best_class(dnn):
    net = read(dnn, inp("data", 1, 3, 2, 2) + conv("scores", "data", 4, 2))
    net.getLayer(1).blobs = [rand(4, 3, 2, 2), rand(4)]
    model = dnn.ClassificationModel(net)
    model.setInputParams(scale=1 / 255, size=(2, 2), mean=(10, 20, 30), swapRB=True)
    raw = model.classify(picture(5, 7, 3))
    model.setEnableSoftmaxPostProcessing(True)
    return [raw, model.classify(picture(5, 7, 3)), model.predict(picture(5, 7, 3))]


@case
def a_segmentation_model_gives_a_mask(dnn):
    model = dnn.SegmentationModel(read(dnn, inp("data", 1, 3, 2, 3) + layer("y", "ReLU", "data")))
    declared = model.segment(picture(5, 7, 3))
    model.setInputSize(4, 3)
    model.setInputScale((1, 2, 0.5))
    return [declared, model.segment(picture(5, 7, 3))]


@case
def a_detection_model_gives_boxes_in_pixels(dnn):
    text = inp("data", 1, 3, 2, 2) + conv("maps", "data", 4) + layer("loc", "Flatten", "maps")
    text += layer("conf", "Flatten", "data")
    text += layer(
        "priors", "PriorBox", "data data", body="prior_box_param { min_size: 1 variance: 0.1 clip: false }"
    )
    net = read(dnn, text + layer("found", "DetectionOutput", "loc conf priors", body=SSD))
    net.getLayer("maps").blobs = [rand(4, 3, 1, 1), rand(4)]
    model = dnn.DetectionModel(net)
    model.setInputScale(1 / 255)
    return [model.detect(picture(50, 70, 3), threshold) for threshold in (0.2, 1.0)]


@case
def images_come_back_from_a_blob(dnn):
    return [dnn.imagesFromBlob(rand(2, channels, 1, 2)) for channels in (1, 3)]


@case
def images_take_the_size_of_the_first(dnn):
    return [dnn.blobFromImages([picture(2, 3), picture(5, 4)]), dnn.blobFromImages(picture(2, 1, 2, 3), 2)]


@case
def classes_are_suppressed_apart(dnn):
    return dnn.NMSBoxesBatched(BOXES[:3], SCORES[:3], [0, 1, 0], 0.1, 0.5)


@case
def backends_and_targets_have_their_numbers(dnn):
    names = sorted(name for name in dir(dnn) if name.startswith(("DNN_BACKEND", "DNN_TARGET")))
    return [
        [[name, getattr(dnn, name)] for name in names],
        dnn.getAvailableTargets(3),
        dnn.getAvailableTargets(5),
    ]


def call(function, args, keywords, dnn):
    return getattr(dnn, function)(*args, **keywords)


def add_call(function, name, *args, **keywords):
    CASES[f"{function}_{name}"] = partial(call, function, args, keywords)


blob, suppress = partial(add_call, "blobFromImage"), partial(add_call, "NMSBoxes")
blob("as_it_is", picture(2, 3, 3))
blob("with_nothing_given", picture(2, 3, 3), None, None, None)
blob("with_a_single_mean", picture(2, 3, 3), 0.5, (0, 0), 127.5)
blob("swapped_before_the_mean", picture(2, 3, 3), 1 / 255, mean=np.array([1.5, 2, 3]), swapRB=True)
blob("grey", picture(4, 5), size=(3, 2), mean=(1, 2, 3), swapRB=True)
blob("with_alpha", picture(4, 5, 4), size=[2, 3], mean=(1, 2, 3, 4), swapRB=True)
blob("enlarged", picture(2, 3, 3), size=(5, 3))
blob("halved", picture(6, 8, 3), size=(4, 3))
blob("shrunk", picture(31, 47, 3), size=(4, 3))
blob("of_floats", picture(7, 9, 3, dtype=np.float32), size=(4, 3))
blob("of_doubles", picture(7, 9, 3, dtype=np.float64), size=(4, 3))
blob("cropped_at_the_sides", picture(13, 37, 3), size=(4, 3), crop=True)
blob("cropped_above_and_below", picture(29, 7, 3, dtype=np.float32), size=(3, 4), crop=True)
blob("of_bytes", picture(7, 9, 3), size=(4, 3), swapRB=True, ddepth=0)
suppress("best_first", BOXES, SCORES, 0.1, 0.5)
suppress("of_arrays", np.float32(BOXES), np.float32(SCORES), 0.1, 0.9)
suppress("above_the_score_only", BOXES, SCORES, score_threshold=0.5, nms_threshold=0.5)
suppress("at_the_overlap_exactly", BOXES[::5], SCORES[::5], 0.1, 0.3)
suppress("of_the_top_k", BOXES, SCORES, 0.1, 0.5, top_k=4)
suppress("with_eta", BOXES, SCORES, 0.1, 0.9, 0.5)
suppress("with_none_left", BOXES, SCORES, 0.95, 0.5)
suppress("of_none", [], [], 0.1, 0.5)

if __name__ == "__main__":
    import cv2

    lines = (f"{json.dumps(name)}: {json.dumps(plain(script(cv2.dnn)))}" for name, script in CASES.items())
    RECORDING.write_text("{\n" + ",\n".join(lines) + "\n}\n")

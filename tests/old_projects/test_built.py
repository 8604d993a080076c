"""What a project expects to have compiled or generated."""

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, text_format
from numpy.testing import assert_allclose

from caffe.old_projects.built.boxes import stand_in

# The second box overlaps the first by exactly a half, and the third touches it along a row of pixels.
BOXES = [[0, 0, 9, 9, 0.9], [0, 0, 9, 4, 0.8], [0, 9, 9, 18, 0.95]]


def overlap(a, b):
    cells = [{(x, y) for x in range(box[0], box[2] + 1) for y in range(box[1], box[3] + 1)} for box in (a, b)]
    return len(cells[0] & cells[1]) / len(cells[0] | cells[1])


def test_overlaps_and_suppression_agree_with_counting_pixels():
    draw = np.random.default_rng(0)
    corners = draw.integers(0, 12, (40, 2))
    boxes, scores = np.hstack([corners, corners + draw.integers(0, 9, (40, 2))]), draw.permutation(40)
    counted = np.array([[overlap(a, b) for b in boxes] for a in boxes])
    kept = []
    for index in np.argsort(-scores):
        if all(counted[index, other] < 0.31 for other in kept):
            kept.append(index)

    assert_allclose(stand_in("bbox_overlaps", "")(boxes / 1, boxes[:7] / 1), counted[:, :7])
    for name in "cpu_nms", "gpu_nms":
        assert stand_in(name, "")(np.column_stack([boxes, scores]), 0.31) == kept


@pytest.mark.parametrize(
    ("name", "body", "threshold", "kept"),
    [
        ("cpu_nms", "w = max(0, b - a + 1)\n    if ratio >= thresh: pass", 0.5, [2, 0]),
        ("cpu_nms", "w = max(0, b - a + 1)\n    if ratio > thresh: pass", 0.5, [2, 0, 1]),
        ("gpu_nms", "pass", 0.5, [2, 0, 1]),
        ("cpu_nms", "w = max(0, b - a + 1)", 0.01, [2, 1]),
        ("cpu_nms", "w = max(0, b - a)\n    for j in range(i + 1, ndets): pass", 0.01, [2, 0]),
    ],
)
def test_ties_and_edges_follow_the_projects_source(name, body, threshold, kept):
    assert stand_in(name, f"def {name}(dets, thresh):\n    {body}\n")(np.float32(BOXES), threshold) == kept


def test_unbuilt_helpers_import_and_the_rest_says_how_to_build_it(write, start):
    script = f"""
        import numpy as np, pycocotools._mask
        from nms.cpu_nms import cpu_nms, soft_nms
        from nms.gpu_nms import gpu_nms
        from utils.cython_bbox import bbox_overlaps
        boxes = np.array({BOXES})
        print cpu_nms(boxes, 0.5), gpu_nms(boxes, 0.5, device_id=0),
        print bbox_overlaps(boxes[:1, :4], boxes[1:2, :4])
        soft_nms(boxes)
        """
    empty = "nms/__init__.py nms/gpu_nms.pyx nms/gpu_nms.so utils/__init__.py utils/bbox.pyx"
    write({"pycocotools/_mask.pyx": ""})
    write(
        dict.fromkeys(empty.split(), "") | {"job.py": script, "nms/cpu_nms.pyx": "def soft_nms(boxes): pass"}
    )
    out, log = start("run", "job.py", status=1)
    assert out == "[2, 0] [2, 0, 1] [[0.5]]\n"
    assert (
        "cpu_nms.pyx: soft_nms is written in Cython, and has not been built. Build it" in log.splitlines()[-1]
    )


def old_module(schema, quoted="{}", imports=""):
    data = repr(text_format.Parse(schema, descriptor_pb2.FileDescriptorProto()).SerializeToString())[1:]
    return f"{imports}\nDESCRIPTOR = _descriptor.FileDescriptor(\n  serialized_pb={quoted.format(data)})"


def test_old_schemas_import_under_any_name_even_if_they_clash(write, start):
    net = """name: "caffe.proto" package: "caffe"
        enum_type {{ name: "Phase" value {{ name: "TEST" number: 1 }} }}
        message_type {{ name: "Net" field {{ name: "{}" number: 1 type: TYPE_INT32 default_value: "4" }} }}"""
    user = """name: "user.proto" dependency: "caffe.proto"
        message_type { name: "Job"
            field { name: "net" number: 1 type: TYPE_MESSAGE type_name: ".caffe.Net" } }"""
    script = """
        import caffe_pb2, caffepb, fork_pb2, user_pb2
        job = user_pb2.Job(net=fork_pb2.Net(zoom=2))
        print(caffepb.Net().scale, caffepb.TEST, caffepb.Net.FromString(job.net.SerializeToString()).scale)
        print(caffe_pb2.SolverParameter().iter_size)
        """
    write(
        {
            "caffepb.py": old_module(net.format("scale")),
            "fork_pb2.py": old_module(net.format("zoom"), "_b({})"),
            "user_pb2.py": old_module(user, "b{}", "import fork_pb2 as fork__pb2"),
            "job.py": script,
        }
    )
    assert start("run", "job.py")[0] == "4 1 2\n1\n"


@pytest.mark.parametrize(("folder", "path"), [("tree", ""), ("tree/examples", ""), (".", "tree/python")])
def test_a_forks_module_is_found_from_its_checkout_or_the_path(write, start, folder, path):
    write(
        {
            "tree/LICENSE": "",
            "tree/examples/notes.txt": "",
            "tree/python/caffe/__init__.py": "from ._caffe import Net",
            "tree/python/caffe/model_libs.py": "from proto import caffe_pb2\nsizes = map(str, xrange(2))",
            "tree/python/caffe/proto/__init__.py": "",
        }
    )
    code = "from caffe.model_libs import *; print(sizes + [caffe_pb2.TEST])"
    assert start("run", "-c", code, cwd=folder, PYTHONPATH=path)[0] == "['0', '1', 1]\n"

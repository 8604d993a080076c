"""Every blob is live, writable memory, whatever an engine fuses, caches or compiles."""

import gc

import numpy as np
from prototxt import conv, fc, inp, layer, rand
from pycaffe.nets import MLP, affine, assert_close, mlp_output

import caffe


def test_input_view_held_across_forwards(build):
    net = build(MLP)
    view = net.blobs["data"].data
    for seed in range(5):
        view[...] = x = rand(2, 4, seed=seed)
        assert_close(net.forward()["out"], mlp_output(net, x))


def test_returned_output_is_overwritten_by_the_next_forward(build):
    net = build(MLP)
    held = net.forward(data=rand(2, 4))["out"]
    net.forward(data=rand(2, 4, seed=1))  # the blob is never asked for again
    assert_close(held, mlp_output(net, rand(2, 4, seed=1)))


def test_weights_written_after_a_forward(build):
    net, x = build(MLP), rand(2, 4)
    for step in range(4):
        net.forward(data=x)
        net.params["out"][0].data[...] = 0
        net.params["out"][1].data[:] = step
        assert_close(net.forward()["out"], np.full((2, 3), step))


def test_single_weight_written_through_an_old_view(build):
    net, x = build(inp("data", 1, 8, 3, 3) + conv("conv", "data", 16)), rand(1, 8, 3, 3)
    row = net.params["conv"][0].data[11]
    for _ in range(3):
        before = net.forward(data=x)["conv"].copy()
    row[5] += 2
    before[0, 11] += 2 * x[0, 5]
    assert_close(net.forward()["conv"], before)


def test_assigning_to_data_copies_into_the_blob(build):
    net = build(MLP)
    blob = net.blobs["data"]
    view = blob.data
    blob.data = np.full((2, 4), 9)
    blob.data += 1
    assert_close(view, np.full((2, 4), 10))
    assert_close(net.forward()["out"], mlp_output(net, np.full((2, 4), 10)))


def test_view_outlives_its_net(build):
    net, x = build(MLP), rand(2, 4)
    want, out = mlp_output(net, x), net.forward(data=x)["out"]
    del net
    gc.collect()
    build(MLP).forward(data=rand(2, 4, seed=3))
    assert_close(out, want)


def test_inputs_of_any_dtype_and_stride_are_copied_as_float32(build):
    net, base = build(MLP), np.arange(8).reshape(4, 2)
    for x in (base.T.astype(np.float64), base.T.astype(np.uint8), base[::-1].T):
        out = net.forward(data=x)["out"]
        assert out.dtype == np.float32 and out.flags.c_contiguous
        assert not np.shares_memory(x, net.blobs["data"].data)
        assert_close(out, mlp_output(net, x))


def test_intermediate_blobs_after_a_plain_forward(build):
    net = build(inp("data", 2, 4) + fc("hid", "data", 5) + layer("act", "ReLU", "hid") + fc("out", "act", 3))
    x = rand(2, 4)
    net.forward(data=x)
    pre = affine(net, "hid", x)
    net.blobs["data"].data[...] = 0  # a late read must not recompute from this
    assert_close(net.blobs["hid"].data, pre)
    assert_close(net.blobs["act"].data, np.maximum(pre, 0))


def test_forward_end_stops_before_an_in_place_layer(build):
    net, x = build(MLP), rand(2, 4)
    last, pre = net.forward(data=x)["out"].copy(), affine(net, "hid", -x)
    assert pre.min() < 0
    got = net.forward(data=-x, end="hid")
    assert list(got) == ["hid"]
    assert_close(got["hid"], pre)
    assert_close(net.blobs["out"].data, last)


def test_forward_start_from_an_edited_activation(build):
    net = build(MLP)
    net.forward(data=rand(2, 4))
    net.blobs["hid"].data[...] = h = rand(2, 5, seed=2)
    assert_close(net.forward(start="out")["out"], affine(net, "out", h))


def test_forward_all_with_a_ragged_last_batch_and_extra_blobs(build):
    net, x = build(MLP), rand(5, 4)
    got = net.forward_all(blobs=["hid"], **{net.inputs[0]: x})
    assert_close(got["out"], mlp_output(net, x))
    assert_close(got["hid"], np.maximum(affine(net, "hid", x), 0))


def test_introspection_includes_automatic_splits(build):
    net = build(inp("data", 2, 4) + fc("z", "data", 3) + fc("a", "data", 2))
    assert list(net._layer_names) == ["data", "data_data_0_split", "z", "a"]
    assert [each.type for each in net.layers] == ["Input", "Split", "InnerProduct", "InnerProduct"]
    assert list(net.params) == ["z", "a"] and net.outputs == ["a", "z"]
    assert net.bottom_names["a"] == ["data_data_0_split_1"]
    assert type(net.params["z"]) is caffe._caffe.BlobVec
    w = net.layers[2].blobs[0]
    assert (w.num, w.channels, w.height, w.width, w.count) == (3, 4, 1, 1, 12)
    net.forward(data=rand(2, 4))
    assert_close(net.blobs["data_data_0_split_1"].data, rand(2, 4))


def test_image_pyramid_without_net_reshape(build):
    net = build(inp("data", 1, 3, 12, 12) + conv("conv", "data", 2))
    for shape in [(1, 3, 20, 31), (4, 3, 5, 7), (1, 3, 20, 31), (1, 3, 1, 1)]:
        net.blobs["data"].reshape(*shape)
        net.blobs["data"].data[...] = x = rand(*shape)
        assert_close(net.forward()["conv"], affine(net, "conv", x))


def test_net_reshape_gives_shapes_without_a_forward(build):
    pool = layer("pool", "Pooling", "conv", body="pooling_param { kernel_size: 3 stride: 2 }")
    net = build(inp("data", 1, 1, 8, 8) + conv("conv", "data", 2, kernel=3) + pool)
    net.blobs["data"].reshape(3, 1, 14, 11)
    assert net.blobs["pool"].data.shape == (1, 2, 3, 3)
    net.reshape()
    assert list(net.blobs["pool"].shape) == [3, 2, 6, 4]  # pooling rounds up


def test_reshape_within_capacity_keeps_the_values(build):
    blob = build(MLP).blobs["data"]
    blob.data[...] = x = rand(2, 4)
    blob.reshape(1, 4)
    assert_close(blob.data, x[:1])
    blob.reshape(4, 2)
    assert_close(blob.data, x.reshape(4, 2))


def test_a_detector_stage_given_no_candidates_gives_no_rows_and_stays_usable(build):
    head = layer("fc", "InnerProduct", "crops", body="inner_product_param { num_output: 2 }")
    net = build(inp("crops", 2, 3) + head + layer("prob", "Softmax", "fc"))
    net.blobs["crops"].reshape(0, 3)
    assert net.forward()["prob"].shape == (0, 2)
    net.blobs["crops"].reshape(1, 3)
    assert_close(net.forward()["prob"], [[0.5, 0.5]])


def test_faster_rcnn_reshapes_each_input_and_reads_an_inner_blob(build):
    pool = "roi_pooling_param { pooled_h: 1 pooled_w: 1 spatial_scale: 1 }"
    net = build(
        inp("data", 1, 1, 4, 4)
        + inp("rois", 1, 5)
        + layer("pool", "ROIPooling", "data rois", body=pool)
        + fc("score", "pool", 2)
    )
    net.name = "scripts hang their own attributes on a net"
    for width, boxes in (5, [[0, 0, 0, 1, 1], [0, 1, 0, 4, 0]]), (3, [[0, 0, 0, 2, 1]]):
        blobs = {"data": np.arange(2.0 * width).reshape(1, 1, 2, width), "rois": np.array(boxes)}
        for name, values in blobs.items():
            net.blobs[name].reshape(*values.shape)
        scores = net.forward(**{name: x.astype(np.float32, copy=False) for name, x in blobs.items()})["score"]
        largest = np.float32([[bottom * width + right] for *_, right, bottom in boxes])
        assert_close(net.blobs["pool"].data.copy()[:, :, 0, 0], largest)
        assert_close(scores, affine(net, "score", largest))

"""Gradients by hand, edited weights, and solvers driven from Python."""

import numpy as np
from prototxt import conv, fc, inp, rand
from pycaffe.nets import BN, FIT, FORCE, MLP, affine, assert_close, feed

import caffe


def test_dream_step_sets_diff_and_goes_back_from_a_layer(build):
    net = build(FORCE + MLP)
    src, dst = net.blobs["data"], net.blobs["hid"]
    src.data[...] = rand(2, 4)
    for _ in range(3):
        net.forward(end="hid")
        dst.diff[:] = dst.data
        net.backward(start="hid")
        assert_close(src.diff, affine(net, "hid", src.data).dot(net.params["hid"][0].data))
        src.data[:] += 0.1 * src.diff


def test_style_transfer_adds_gradient_between_backward_segments(build):
    # `end` is inclusive, so layer "a" runs in both segments.
    net = build(FORCE + inp("data", 2, 4) + fc("a", "data", 5) + fc("b", "a", 3))
    net.forward(data=rand(2, 4))
    net.blobs["b"].diff[...] = gb = rand(2, 3, seed=1)
    net.backward(start="b", end="a")
    grad, ga = net.blobs["a"].diff, rand(2, 5, seed=2)
    grad += ga
    net.backward(start="a", end=None)
    assert_close(net.blobs["data"].diff, (gb.dot(net.params["b"][0].data) + ga).dot(net.params["a"][0].data))


def test_input_gradient_needs_force_backward(build):
    x, g = rand(2, 4), rand(2, 3, seed=1)
    for header in (FORCE, ""):
        net = build(header + MLP)
        net.forward(data=x)
        want = (g.dot(net.params["out"][0].data) * (net.blobs["hid"].data > 0)).dot(net.params["hid"][0].data)
        assert_close(net.backward(out=g)["data"], want if header else 0 * want)


def test_param_diffs_accumulate_until_cleared(build):
    net = build(FIT, caffe.TRAIN)
    grad = feed(net)
    net.forward()
    net.backward()
    net.backward()
    assert_close(net.params["out"][0].diff, 2 * grad)
    net.clear_param_diffs()
    assert_close(net.params["out"][0].diff, 0 * grad)


def test_transplant_inner_product_into_convolution_with_flat(build):
    old = build(inp("data", 1, 2, 3, 3) + fc("fc", "data", 4))
    new, x = build(inp("data", 1, 2, 5, 5) + conv("conv", "data", 4, kernel=3)), rand(1, 2, 5, 5)
    old.params["fc"][0].data[...] = rand(4, 18, seed=5)
    for dst, src in zip(new.params["conv"], old.params["fc"], strict=True):
        dst.data.flat = src.data.flat
    assert_close(new.forward(data=x)["conv"][:, :, 1, 2], old.forward(data=x[:, :, 1:4, 2:5])["fc"])


def test_batchnorm_statistics_edited_after_a_forward(build):
    net, x = build(BN), rand(2, 3, 4, 4)
    for factor in (1.0, 4.0):
        net.forward(data=x)
        for blob, value in zip(
            [*net.params["bn"], *net.params["scale"]], (2, 8, factor, 3, 0.5), strict=True
        ):
            blob.data[...] = value
        normal = (affine(net, "conv", x) - 2 / factor) / np.sqrt(8 / factor + 1e-5)
        assert_close(net.forward()["conv"], np.maximum(3 * normal + 0.5, 0))


def test_save_then_copy_from_matches_by_name_into_held_views(build):
    old, path = build(MLP), "w.caffemodel"
    old.params["hid"][0].data[...] = w = rand(5, 4, seed=9)
    old.save(path)
    old.params["hid"][0].data[...] = 0  # save must already have taken its copy
    new = build(MLP.replace('"out"', '"head"'))
    view, head = new.params["hid"][0].data, new.params["head"][0].data.copy()
    new.copy_from(path)
    assert_close(view, w)
    assert_close(new.params["head"][0].data, head)
    assert_close(caffe.Net("net.prototxt", path, caffe.TEST).params["hid"][0].data, w)


def test_share_with_follows_later_training(build, sgd):
    solver, deploy = sgd(FIT), build(inp("data", 2, 4) + fc("out", "data", 3))
    feed(solver.net)
    deploy.share_with(solver.net)
    before = deploy.forward(data=rand(2, 4))["out"].copy()
    solver.step(2)
    assert_close(deploy.forward()["out"], affine(solver.net, "out", rand(2, 4)))
    assert abs(deploy.blobs["out"].data - before).max() > 0.01


def test_step_updates_held_views_and_leaves_the_update_in_diff(sgd):
    solver = sgd(FIT)
    view = solver.net.params["out"][0].data
    for i in range(3):
        start, grad = view.copy(), feed(solver.net)
        solver.step(1)
        assert_close(view, start - 0.1 * grad)
        assert_close(solver.net.params["out"][0].diff, 0.1 * grad)
        assert solver.iter == i + 1


def test_pruning_mask_applied_between_steps(sgd):
    solver = sgd(FIT)
    for _ in range(3):
        solver.net.params["out"][0].data[:, ::2] = 0
        start, grad = solver.net.params["out"][0].data.copy(), feed(solver.net)
        solver.step(1)
        assert_close(solver.net.params["out"][0].data, start - 0.1 * grad)


def test_loss_is_a_zero_dimensional_array(build):
    net = build(FIT)
    feed(net)
    loss = net.forward()["loss"]
    assert isinstance(loss, np.ndarray) and loss.shape == ()
    want = ((affine(net, "out", rand(2, 4)) - rand(2, 3, seed=1)) ** 2).sum() / 4
    assert_close([float(loss), net.blobs["loss"].data.flat[0]], [want, want])


def test_faster_rcnn_saves_scaled_weights_and_then_puts_the_old_ones_back(sgd, build):
    solver = sgd(FIT)
    weights = solver.net.params["out"][0]
    original = weights.data.copy()
    weights.data[...] = weights.data * np.float32([1, 2, 3])[:, np.newaxis]
    solver.net.save("scaled.caffemodel")
    weights.data[...] = original
    gradient = feed(solver.net)
    solver.step(1)

    deploy = build(inp("data", 2, 4) + fc("out", "data", 3))
    deploy.copy_from("scaled.caffemodel")
    assert_close(deploy.params["out"][0].data, original * [[1], [2], [3]])
    assert_close(weights.data, original - 0.1 * gradient)

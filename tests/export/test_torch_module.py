"""`net.to_torch()`."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import conv, fc, inp, layer, rand
from replay import CASES

import caffe
from caffe.core.errors import ExportError, SettingError, ShapeError
from caffe.interop import modules_0_1

SHARED = 'param { name: "w" } param { name: "b" }'
CLASSIFIER = (
    inp("x", 2, 2, 5, 5)
    + conv("conv", "x", 3, 3)
    + layer("bn", "BatchNorm", "conv", "conv")
    + layer("relu", "ReLU", "conv", "conv")
    + layer("pool", "Pooling", "conv", body="pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 2 }")
    + fc("fc", "pool", 4)
)


def tensor(*shape, seed=0):
    return torch.from_numpy(rand(*shape, seed=seed))


@pytest.fixture
def classifier(build_net):
    net = build_net(CLASSIFIER)
    for blob in net.params["bn"]:
        blob.data[...] = 2
    return net


def test_the_module_gives_the_nets_numbers_at_any_batch_size(classifier):
    module, x = classifier.to_torch(), rand(7, 2, 5, 5)
    classifier.blobs["x"].reshape(*x.shape)

    assert isinstance(module, torch.nn.Module) and not module.training
    assert_allclose(module(torch.from_numpy(x)).detach(), classifier.forward(x=x)["fc"], atol=1e-5)


def test_weights_are_named_parameters_and_statistics_are_buffers(classifier):
    module = classifier.to_torch()

    assert list(dict(module.named_parameters())) == ["conv.weight", "conv.bias", "fc.weight", "fc.bias"]
    assert list(dict(module.named_buffers())) == ["bn.blob0", "bn.blob1", "bn.blob2"]
    assert_array_equal(module.fc.weight.detach(), classifier.params["fc"][0].data)


def test_training_mode_has_the_gradients_and_statistics_of_the_train_phase(build_net):
    net = build_net("force_backward: true " + CLASSIFIER, caffe.TRAIN)
    module, x, diff = net.to_torch(), tensor(2, 2, 5, 5), tensor(2, 4, seed=1)
    net.forward(x=x.numpy())
    net.backward(fc=diff.numpy())

    module(x).backward(diff)

    assert module.training
    assert_allclose(module.conv.weight.grad, net.params["conv"][0].diff, atol=1e-4)
    for buffer, blob in zip(module.buffers(), net.params["bn"], strict=True):
        assert_allclose(buffer, blob.data, atol=1e-5)


def test_train_and_eval_choose_the_phases_own_layers(build_net):
    drop = layer("drop", "Dropout", "y", "y", "include { phase: TRAIN }")
    module, x = build_net(inp("x", 1, 200) + layer("y", "AbsVal", "x") + drop).to_torch(), torch.ones(1, 200)

    assert module(x).unique().tolist() == [1]
    assert module.train()(x).unique().tolist() == [0, 2]


def test_an_optimizer_fits_it_and_shared_weights_stay_tied(build_net):
    module = build_net(inp("x", 1, 2) + fc("a", "x", 2, SHARED) + fc("b", "a", 2, SHARED)).to_torch().double()
    optimizer, x = torch.optim.LBFGS(module.parameters(), line_search_fn="strong_wolfe"), tensor(8, 2)

    def error():
        optimizer.zero_grad()
        (loss := (module(x) - 3).square().mean()).backward()
        return loss

    assert optimizer.step(error) > 1 and error() < 1e-3
    assert module.a.weight is module.b.weight and len(list(module.parameters())) == 2


def test_a_weight_that_does_not_learn_needs_no_gradient(build_net):
    module = build_net(inp("x", 1, 2) + fc("y", "x", 2, "param { lr_mult: 0 }")).to_torch()

    assert [weight.requires_grad for weight in module.parameters()] == [False, True]


def test_any_layer_name_makes_a_module_name(build_net):
    names = ["a.b", "a_b", "train", "inception/1x1"]
    module = build_net(inp("x", 1, 2) + "".join(fc(name, "x", 1) for name in names)).to_torch()

    assert list(dict(module.named_children())) == ["a_b", "a_b_", "train_", "inception/1x1"]


def test_inputs_go_in_order_and_several_outputs_are_a_tuple(build_net):
    text = inp("z", 1) + inp("a", 1) + layer("y", "Eltwise", "z a", body="eltwise_param { coeff: [1, -1] }")
    module = build_net(text + layer("b", "AbsVal", "a")).to_torch()

    assert (module.inputs, module.outputs) == (["z", "a"], ["b", "y"])
    assert module(torch.tensor([5]), torch.tensor([-2.0])) == (2, 7)
    with pytest.raises(SettingError, match=r"a tensor for each of \['z', 'a'\], but is given Tensor"):
        module(torch.ones(1))


def test_a_net_that_reads_its_own_data_loses_its_data_and_loss_layers(build_net):
    memory = "memory_data_param { batch_size: 2 channels: 1 height: 1 width: 4 }"
    text = layer("m", "MemoryData", "", "x label", memory) + fc("y", "x", 3)
    module = build_net(text + layer("loss", "SoftmaxWithLoss", "y label"), caffe.TRAIN).to_torch()

    assert module(tensor(5, 1, 1, 4)).shape == module.eval()(tensor(5, 1, 1, 4)).shape == (5, 3)


def test_it_follows_its_type_and_device(classifier):
    module, x = classifier.to_torch(), tensor(3, 2, 5, 5)
    wanted = module(x).double()

    torch.testing.assert_close(module.double()(x.double()), wanted, atol=1e-5, rtol=0)
    assert module.to("meta").train()(x.to("meta")).is_meta


def test_copies_and_the_net_are_all_independent(classifier):
    module, x = classifier.to_torch(), tensor(2, 2, 5, 5)
    wanted, twin = module(x), copy.deepcopy(module)
    torch.save(module.state_dict(), "state.pt")
    torch.save(module, "module.pt")

    for blobs in classifier.params.values():
        blobs[0].data[...] = 0
    assert module(x).equal(wanted)
    module.fc.bias.detach().add_(1)
    assert twin(x).equal(wanted) and torch.load("module.pt", weights_only=False)(x).equal(wanted)
    assert_array_equal(classifier.params["fc"][1].data, twin.fc.bias.detach())
    module.load_state_dict(torch.load("state.pt"))
    assert module(x).equal(wanted)


def test_recurrent_state_carries_over_as_in_the_net(build_net):
    settings = 'recurrent_param { num_output: 2 weight_filler { type: "gaussian" } }'
    net = build_net(inp("x", 2, 1, 2) + inp("cont", 2, 1) + layer("y", "LSTM", "x cont", body=settings))
    module, x, cont = net.to_torch(), tensor(2, 1, 2), torch.ones(2, 1)

    for _ in range(2):
        (y := module(x, cont)).sum().backward()
        assert_allclose(y.detach(), net.forward(x=x.numpy(), cont=cont.numpy())["y"], atol=1e-6)


def test_a_layer_that_works_on_arrays_passes_its_gradient(build_net):
    module = build_net(inp("x", 3, 1) + inp("keep", 3) + layer("y", "Filter", "x keep")).to_torch()
    x = torch.tensor([[1.0], [2], [3]], requires_grad=True)

    module(x, torch.tensor([1, 0, 1])).square().sum().backward()

    assert_array_equal(x.grad, np.float32([[2], [0], [6]]))


def test_errors_name_the_layer(classifier, build_net, monkeypatch):
    monkeypatch.syspath_prepend(CASES / "stock/layers/Python/files")
    settings = 'python_param { module: "conformance_layers" layer: "Reverse" }'

    with pytest.raises(ShapeError, match=r'layer "fc" \(InnerProduct\): its weights take 27 values'):
        classifier.to_torch()(tensor(1, 2, 9, 9))
    with pytest.raises(ExportError, match=r'layer "y" \(Python\)'):
        build_net(inp("x", 2, 2) + layer("y", "Python", "x", body=settings)).to_torch()


@pytest.fixture
def pooled(build_net):
    """Its output is a view of another blob."""
    text = inp("x", 2, 2, 6, 6) + conv("conv", "x", 3, 3) + layer("relu", "ReLU", "conv", "conv")
    text += layer("pool", "Pooling", "conv", body="pooling_param { kernel_size: 2 stride: 2 }")
    return build_net(text + layer("norm", "LRN", "pool") + layer("y", "Flatten", "norm"))


def traced_and_reloaded(module, x):
    torch.jit.trace(module, x).save("traced.pt")
    return torch.jit.load("traced.pt")


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*torch.jit")
@pytest.mark.parametrize(
    ("convert", "batch"),
    [
        (traced_and_reloaded, 5),
        (lambda module, x: torch.export.export(module, (x,)).module(), 2),
        (lambda module, x: torch.compile(module, backend="eager"), 5),
        (lambda module, x: lambda x: torch.func.vmap(module)(x[:, None])[:, 0], 5),
    ],
    ids=["jit.trace", "export", "compile", "vmap"],
)
def test_torchs_tools_take_the_module(pooled, convert, batch):
    converted, x = convert(pooled.to_torch(), tensor(2, 2, 6, 6)), tensor(batch, 2, 6, 6) + 1

    assert_allclose(converted(x).detach(), pooled.forward_all(x=x.numpy())["y"], atol=1e-5)


def test_a_module_that_version_0_1_pickled_goes_on_as_it_did_there():
    """It has statistics, shared weights and a recurrent state, and is inside a checkpoint."""
    folder = Path(__file__).parents[1] / "fixtures/format-1/module"
    checkpoint = torch.load(folder / "checkpoint.pt", weights_only=False, pickle_module=modules_0_1)
    torch.save(checkpoint, "new.pt")
    module, then = torch.load("new.pt", weights_only=False)["model"], np.load(folder / "outputs.npz")
    inputs = torch.from_numpy(then["x"]), torch.ones(2, 1)

    assert_allclose(module(*inputs).detach(), then["test"], atol=1e-5)
    assert_allclose(module.train()(*inputs).detach(), then["train"], atol=1e-5)
    assert module.a.weight is module.b.weight and b"modules_0_1" not in Path("new.pt").read_bytes()


def test_a_module_that_version_0_1_pickled_keeps_a_matrix_whose_file_is_gone():
    """It is one InfogainLoss, whose `source` held [[1, 2], [3, 5]]."""
    path = Path(__file__).parents[1] / "fixtures/format-1/module/infogain.pt"
    module = torch.load(path, weights_only=False, pickle_module=modules_0_1)

    loss = module(torch.tensor([[0.25, 0.75]]).log(), torch.ones(1))

    assert loss.item() == pytest.approx(-3 * np.log(0.25) - 5 * np.log(0.75))

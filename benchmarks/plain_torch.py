"""The same net from `torch.nn` modules, with `torch.optim.SGD`.

A job's `manner` is one of these, each of which adds to the one before:
- plain;
- tuned: channels-last maps (on a GPU, only for the tensor cores), LRN as a 1x1 convolution, a fused update;
- graphed, on a GPU: cuDNN's search, and one CUDA graph;
- compiled, by `torch.compile`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from plain_layers import PlainLayer, plain_layers
from torch import nn

import caffe
from caffe.formats.prototxt import read_solver

Tensors = dict[str, torch.Tensor]
CALLS_BEFORE_CAPTURE = 3


def module_for(layer: PlainLayer, tuned: bool) -> nn.Module:
    settings, params = layer.settings, layer.params
    window = [settings.get(name) for name in ("kernel", "stride", "pad")]
    match layer.kind:
        case "Convolution":
            outputs, inputs, groups = *params[0].shape[:2], settings["groups"]
            return filled(
                nn.Conv2d(inputs * groups, outputs, *window, groups=groups, bias=len(params) > 1), params
            )
        case "InnerProduct":
            return nn.Sequential(
                nn.Flatten(), filled(nn.Linear(*params[0].shape[::-1], len(params) > 1), params)
            )
        case "Pooling":
            return (nn.MaxPool2d if settings["max"] else nn.AvgPool2d)(*window, ceil_mode=True)
        case "BatchNorm":
            module = nn.BatchNorm2d(len(params[0]), settings["eps"])
            module.running_mean, module.running_var = map(torch.tensor, params[:2])
            return filled(module, params[2:])
        case "LRN":
            return (BandedLrn if tuned else nn.LocalResponseNorm)(**settings)
        case "ReLU":
            return nn.ReLU(inplace=True)
        case "Dropout":
            return nn.Dropout(settings["ratio"])
        case "Softmax":  # it is part of the loss
            return nn.Identity()
        case "Concat":
            return Function(lambda *parts: torch.cat(parts, 1))
    return Function({"Eltwise": torch.add}[layer.kind])


def filled(module: nn.Module, params: list[np.ndarray]) -> nn.Module:
    for parameter, values in zip(module.parameters(), params, strict=False):
        parameter.data = torch.tensor(values)
    return module


class Function(nn.Module):
    def __init__(self, function) -> None:
        super().__init__()
        self.forward = function


class BandedLrn(nn.Module):
    def __init__(self, size: int, alpha: float, beta: float, k: float) -> None:
        super().__init__()
        self.size, self.alpha, self.beta, self.k, self.band = size, alpha, beta, k, None

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if self.band is None:
            channels = torch.arange(x.shape[1], device=x.device)
            near = (channels[:, None] - channels).abs() <= self.size // 2
            self.band = (near * (self.alpha / self.size))[..., None, None]
        return x * (nn.functional.conv2d(x * x, self.band) + self.k) ** -self.beta


class PlainNet(nn.Module):
    def __init__(self, job: dict) -> None:
        super().__init__()
        torch.set_num_threads(job["threads"])
        layers = plain_layers(caffe.Net(job["prototxt"], caffe.TEST, weights=job["weights"]), job["output"])
        self.manner, self.precision = job.get("manner", "plain"), job.get("precision", "fp32")
        self.tuned, self.device = self.manner != "plain", "cuda" if job.get("gpu") else "cpu"
        self.layers = nn.ModuleDict({layer.output: module_for(layer, self.tuned) for layer in layers})
        self.inputs = {layer.output: layer.inputs for layer in layers}
        self.last_reader = {name: layer.output for layer in layers for name in layer.inputs}
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = self.precision == "tf32"
        torch.backends.cudnn.benchmark = self.tuned
        last = self.tuned and (self.device, self.precision) != ("cuda", "fp32")
        self.layout = torch.channels_last if last else torch.contiguous_format
        self.to(self.device, memory_format=self.layout)

    def tensors(self, inputs: dict[str, np.ndarray]) -> Tensors:
        values = {name: torch.tensor(array, device=self.device) for name, array in inputs.items()}
        return {
            name: x.contiguous(memory_format=self.layout) if x.ndim == 4 else x for name, x in values.items()
        }

    def runner(self, action: Callable[[Callable, Tensors], torch.Tensor]) -> Callable:
        """From arrays to what the action gives, which is called with the net and their tensors."""
        net = torch.compile(self) if self.manner == "compiled" else self

        def scores(values: Tensors) -> torch.Tensor:
            with torch.autocast(self.device, torch.bfloat16, self.precision == "bf16", cache_enabled=False):
                return net(dict(values)).float()

        run = partial(action, scores)
        run = Graphed(run) if self.device == "cuda" and self.tuned else run
        return lambda inputs: run(self.tensors(inputs))

    def forward(self, values: Tensors) -> torch.Tensor:
        for output, module in self.layers.items():
            arguments = [
                values.pop(x) if self.last_reader[x] == output else values[x] for x in self.inputs[output]
            ]
            values[output] = module(*arguments)
        return values[output].flatten(1)


class Graphed:
    """An action that runs as it is a few times, and from then on as one CUDA graph."""

    def __init__(self, action: Callable[[Tensors], torch.Tensor]) -> None:
        self.action, self.calls, self.graph = action, 0, torch.cuda.CUDAGraph()

    def __call__(self, values: Tensors) -> torch.Tensor:
        self.calls += 1
        if self.calls <= CALLS_BEFORE_CAPTURE:
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                result = self.action(values)
            torch.cuda.synchronize()
            return result
        if self.calls == CALLS_BEFORE_CAPTURE + 1:
            self.inputs = values
            with torch.cuda.graph(self.graph):
                self.result = self.action(values)
        for name, x in values.items():
            self.inputs[name].copy_(x)
        self.graph.replay()
        return self.result


def evaluator(job: dict):
    run = PlainNet(job).eval().runner(torch.no_grad()(lambda scores, values: scores(values).softmax(1)))
    return lambda inputs: run(inputs).cpu().numpy()


def trainer(job: dict):
    net, solver = PlainNet(job), read_solver(job["solver"])
    settings = {"weight_decay": solver.weight_decay, "fused": net.tuned or None}
    optimizer = torch.optim.SGD(net.parameters(), solver.base_lr, solver.momentum, **settings)

    def step(scores: Callable, values: Tensors) -> torch.Tensor:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(scores(values), values["label"].long())
        loss.backward()
        optimizer.step()
        return loss.detach()

    run = net.runner(step)
    return lambda inputs: run(inputs).item()

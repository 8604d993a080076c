"""The same net from `torch.nn` modules, with `torch.optim.SGD`.

A `tuned` job has channels-last maps, LRN as a banded 1x1 convolution, and a fused update.
"""

import numpy as np
import torch
from plain_layers import PlainLayer, plain_layers
from torch import nn

import caffe
from caffe.formats.prototxt import read_solver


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
        self.layers = nn.ModuleDict({layer.output: module_for(layer, job.get("tuned")) for layer in layers})
        self.inputs = {layer.output: layer.inputs for layer in layers}
        self.last_reader = {name: layer.output for layer in layers for name in layer.inputs}
        torch.backends.cudnn.allow_tf32 = False  # both sides compute in true float32
        self.device = "cuda" if job.get("gpu") else "cpu"
        self.layout = torch.channels_last if job.get("tuned") else torch.contiguous_format
        self.to(self.device, memory_format=self.layout)

    def forward(self, inputs: dict[str, np.ndarray]) -> torch.Tensor:
        values = {name: torch.tensor(array, device=self.device) for name, array in inputs.items()}
        values = {
            name: x.contiguous(memory_format=self.layout) if x.ndim == 4 else x for name, x in values.items()
        }
        for output, module in self.layers.items():
            arguments = [
                values.pop(x) if self.last_reader[x] == output else values[x] for x in self.inputs[output]
            ]
            values[output] = module(*arguments)
        return values[output].flatten(1)


def evaluator(job: dict):
    net = PlainNet(job).eval()
    return torch.no_grad()(lambda inputs: net(inputs).softmax(1).cpu().numpy())


def trainer(job: dict):
    net, solver = PlainNet(job), read_solver(job["solver"])
    optimizer = torch.optim.SGD(
        net.parameters(),
        solver.base_lr,
        solver.momentum,
        weight_decay=solver.weight_decay,
        fused=job.get("tuned"),
    )

    def step(inputs: dict[str, np.ndarray]) -> float:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(
            net(inputs), torch.tensor(inputs["label"], device=net.device).long()
        )
        loss.backward()
        optimizer.step()
        return loss.item()

    return step

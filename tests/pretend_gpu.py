"""Stand-ins for CUDA, so that all of GPU mode but the launch itself runs on the CPU or on meta tensors."""

from contextlib import contextmanager, nullcontext
from functools import cache
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import caffe
from caffe.backends.torch import device as devices
from caffe.backends.torch.gpu import device as gpus
from caffe.backends.torch.gpu import session

aten = torch.ops.aten
# What stops a GPU: reading a value, a result whose shape depends on values, and data from the host.
WAITING = {
    aten._local_scalar_dense,
    aten.is_nonzero,
    aten.equal,
    aten.nonzero,
    aten.masked_select,
    aten._unique2,
    aten.lift_fresh,
}
UNORDERED = {aten.scatter_add, aten.scatter_add_, aten.index_add, aten.index_add_}  # on a GPU


def tensors_in(*things):
    return [x for x in tree_leaves(things) if isinstance(x, torch.Tensor)]


class OneDevice(TorchDispatchMode):
    """Refuses what a GPU would: an operation on tensors in two places, other than a copy or with a scalar."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        places = {x.device.type for x in tensors_in(args, kwargs) if x.dim() or x.is_meta}
        assert len(places) < 2, f"{operation} mixes {places}"
        if operation is aten._local_scalar_dense.default and places == {"meta"}:
            return 1.0
        return operation(*args, **kwargs or {})


class PretendGraph(TorchDispatchMode):
    """Like a CUDA graph, it replays the calls that it saw, over the same buffers and with the same numbers.

    No Python of the recorded function runs again, and recording leaves rubbish in every result.
    """

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.overloadpacket in WAITING | UNORDERED:
            raise RuntimeError(f"{operation} is not permitted while a stream is capturing")
        result = operation(*args, **kwargs or {})
        given = {x.untyped_storage().data_ptr() for x in tensors_in(args, kwargs)}
        new = [y if y.untyped_storage().data_ptr() not in given else None for y in tensors_in(result)]
        if operation._schema.is_mutable or any(y is not None for y in new):
            self.calls.append((operation, args, kwargs or {}, new))
        return result

    def spoil(self):
        for *_, buffers in self.calls:
            for buffer in buffers:
                if buffer is not None:
                    buffer.fill_(7)

    def replay(self):
        for operation, args, kwargs, buffers in self.calls:
            for buffer, y in zip(buffers, tensors_in(operation(*args, **kwargs)), strict=True):
                if buffer is not None:
                    buffer.copy_(y)

    def pool(self):
        return 0, 1


class PretendGpu(gpus.Gpu):
    """`events` lists its "launch" of each graph, and each "wait" of the host for a value."""

    def __init__(self, name):
        super().__init__(name)
        self.uploads, self.downloads, self.events, self.recordings = [], [], [], 0

    def pinned(self, shape, dtype):
        with torch.inference_mode(False):
            return torch.empty(shape, dtype=dtype)

    def send(self, pinned):
        self.uploads.append(pinned.nbytes)
        return super().send(pinned)

    def download(self, value, host):
        self.downloads.append(value.numel())
        if value.is_meta:
            host.fill(0)
        else:
            super().download(value, host)

    def to_host_later(self, value):
        wait = super().to_host_later(torch.zeros(value.shape) if value.is_meta else value)
        return lambda: self.events.append("wait") or wait()

    def record(self, launch):
        self.recordings += 1
        replay, results = super().record(launch)
        return (lambda: self.events.append("launch") or replay()), results


def pretend_cuda():
    stream = SimpleNamespace(wait_stream=lambda other: None)

    @contextmanager
    def graph(recording, pool, stream, capture_error_mode):
        with recording:
            yield
        recording.spoil()

    return SimpleNamespace(
        get_device_properties=lambda place: SimpleNamespace(total_memory=1 << 34),
        Stream=lambda place, priority=0: stream,
        current_stream=lambda place: stream,
        synchronize=lambda place: None,
        device=nullcontext,
        stream=nullcontext,
        Event=lambda: SimpleNamespace(record=lambda stream: None, synchronize=lambda: None),
        CUDAGraph=PretendGraph,
        graph=graph,
    )


def install(monkeypatch, place):
    """Turns GPU mode on, with two GPUs that are both `place`. Nothing is fused unless a test asks for it."""
    monkeypatch.setattr(gpus, "cuda", pretend_cuda())
    monkeypatch.setattr(torch.Tensor, "record_stream", lambda self, stream: None, raising=False)
    monkeypatch.setattr(torch._C, "_cuda_clearCublasWorkspaces", lambda: None, raising=False)
    gpu = PretendGpu(place)
    monkeypatch.setattr(devices, "gpu_count", lambda: 2)
    monkeypatch.setattr(session, "gpu_backend", cache(lambda index, *rest: session.GpuBackend(gpu, *rest)))
    for name in "FUSE_AT", "FUSE_IN_SOLVER_AT", *["CAPTURE_AT"] * (place == "meta"):
        monkeypatch.setattr(session, name, float("inf"))
    caffe.set_mode_gpu()
    return gpu

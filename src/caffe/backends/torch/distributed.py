"""The few collective operations that data-parallel training needs, on torch.distributed."""

import os
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import torch
from torch import distributed

from ...core.device import Device, DeviceArray
from ...core.workers import LostWorkerError
from .device import TorchDevice, writable


def is_available() -> bool:
    return distributed.is_available()


class WorkerGroup:
    """Gradients go through NCCL on GPUs. All else, and everything on CPUs, goes through gloo."""

    def __init__(self, device: Device, rank: int, count: int, store: str | None, timeout: float) -> None:
        """Workers on one machine meet in the file `store`. Without one, they meet where torchrun says."""
        self.rank, self.count, self._timeout = rank, count, timeout
        if distributed.is_initialized():
            return
        if store is not None:
            loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
            os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = loopback
        on_gpu = False
        if isinstance(device, TorchDevice) and (on_gpu := device.place.type == "cuda"):
            torch.cuda.set_device(device.place)
        with self._watching():
            distributed.init_process_group(
                "cpu:gloo,cuda:nccl" if on_gpu else "gloo",
                store=None if store is None else distributed.FileStore(store, count),
                rank=rank,
                world_size=count,
                timeout=timedelta(seconds=timeout),
            )

    def close(self) -> None:
        distributed.destroy_process_group()

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise LostWorkerError(
                f"another worker has ended, or has not answered for {self._timeout:g} seconds: "
                f"{str(error).splitlines()[0]}",
                hint="If it is only slow, or a test takes that long, raise the timeout.",
                place=f"worker {self.rank}",
            ) from error

    @writable
    def start_mean(self, parts: Sequence[DeviceArray]) -> Callable[[], Sequence[DeviceArray]]:
        """Starts averaging arrays or tensors over the workers. Returns a function that waits for that."""
        shapes, on_host = [part.shape for part in parts], isinstance(parts[0], np.ndarray)
        flat = [part.reshape(-1) for part in parts]
        sizes = [len(part) for part in flat]
        whole = torch.from_numpy(np.concatenate(flat)) if on_host else torch.cat(flat)
        with self._watching():
            work = distributed.all_reduce(whole, async_op=True)

        def wait() -> Sequence[DeviceArray]:
            with self._watching():
                work.wait()  # with NCCL it is the GPU's queue that waits, and not the host
            means: Sequence[DeviceArray]
            if on_host:  # torch's threads would go on spinning beside another backend's
                values = whole.numpy()
                means = np.split(np.divide(values, self.count, out=values), np.cumsum(sizes)[:-1])
            else:
                means = whole.div_(self.count).split(sizes)
            return [mean.reshape(shape) for mean, shape in zip(means, shapes, strict=True)]

        return wait

    def means(self, numbers: Sequence[float]) -> list[float]:
        return self.start_mean([np.array(numbers, np.float64)])()[0].tolist()

    def broadcast(self, value: DeviceArray) -> None:
        """Overwrites the value with rank 0's."""
        with self._watching():
            distributed.broadcast(torch.as_tensor(value), 0)

    def gather(self, data: bytes) -> list[bytes]:
        """Every worker's bytes. Torch's `all_gather_object` is avoided, because it unpickles what arrives."""
        with self._watching():
            sizes = [torch.zeros(1, dtype=torch.int64) for _ in range(self.count)]
            distributed.all_gather(sizes, torch.tensor([len(data)]))
            own = torch.frombuffer(bytearray(data.ljust(int(max(sizes)) + 1)), dtype=torch.uint8)
            padded = [torch.empty_like(own) for _ in sizes]
            distributed.all_gather(padded, own)
        return [part[: int(size)].numpy().tobytes() for part, size in zip(padded, sizes, strict=True)]

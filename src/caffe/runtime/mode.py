"""CPU or GPU. The choice holds for the whole process, and so for new threads too."""

from dataclasses import dataclass

from ..backends.session import Backend
from ..backends.torch.loading import import_torch
from ..core import log
from ..core.errors import MissingModuleError, SettingError

PRECISIONS = "fp32", "tf32", "bf16"


@dataclass
class Mode:
    on_gpu: bool = False
    device_id: int = 0
    precision: str = "fp32"


mode = Mode()


def has_torch() -> bool:
    try:
        import_torch("The torch engine")
    except MissingModuleError:
        return False
    return True


def gpu_count(warn: bool = True) -> int:
    """The number of GPUs. Having none is no error, since nearly every published script asks for one."""
    if has_torch():
        from ..backends.torch import device

        if count := device.gpu_count():
            return count
    if warn:
        log.warn_once("There is no GPU, or no torch that can use one, so everything runs on the CPU.")
    return 0


def set_mode_cpu() -> None:
    """Run every net on the CPU, which is the default."""
    mode.on_gpu = False


def set_mode_gpu() -> None:
    """Run every net on a GPU, through torch. If there is none, a warning says so and nets stay on the CPU."""
    mode.on_gpu = gpu_count() > 0


def set_device(device_id: int) -> None:
    """Choose the GPU that `set_mode_gpu` uses."""
    if count := gpu_count():
        if not 0 <= device_id < count:
            raise SettingError(f"there is no GPU {device_id}: they are numbered from 0 to {count - 1}")
        mode.device_id = device_id


def set_precision(precision: str) -> None:
    """Let the torch engine's convolutions and matrix products round to "tf32" (on a GPU) or "bf16"."""
    if precision not in PRECISIONS:
        raise SettingError(f'the precision must be one of {", ".join(PRECISIONS)}, not "{precision}"')
    mode.precision = precision


def torch_backend(purpose: str, in_solver: bool = False) -> Backend:
    import_torch(purpose)
    if mode.on_gpu:
        from ..backends.torch.gpu.session import gpu_backend

        return gpu_backend(mode.device_id, mode.precision, in_solver)
    from ..backends.torch.device import cpu_device
    from ..backends.torch.session import backend_on

    return backend_on(cpu_device(), mode.precision)

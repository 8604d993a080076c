"""CPU or GPU. The choice holds for the whole process, and so for new threads too."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core import log
from ..core.errors import MissingModuleError, SettingError, import_extra

if TYPE_CHECKING:
    from ..engines.torch.device import TorchDevice


@dataclass
class Mode:
    on_gpu: bool = False
    device_id: int = 0


mode = Mode()


def has_torch() -> bool:
    try:
        import_extra("torch", "train", "The torch engine")
    except MissingModuleError:
        return False
    return True


def gpu_count() -> int:
    """With none, this warns once: nearly every published script and solver asks for a GPU."""
    if has_torch():
        from ..engines.torch import device

        if count := device.gpu_count():
            return count
    log.warn_once("There is no GPU, or no torch that can use one, so everything runs on the CPU.")
    return 0


def set_mode_cpu() -> None:
    mode.on_gpu = False


def set_mode_gpu() -> None:
    mode.on_gpu = gpu_count() > 0


def set_device(device_id: int) -> None:
    """Choose the GPU that `set_mode_gpu` uses."""
    if count := gpu_count():
        if not 0 <= device_id < count:
            raise SettingError(f"there is no GPU {device_id}: they are numbered from 0 to {count - 1}")
        mode.device_id = device_id


def torch_device(purpose: str) -> "TorchDevice":
    import_extra("torch", "train", purpose)
    from ..engines.torch.device import named_device

    return named_device(f"cuda:{mode.device_id}" if mode.on_gpu else "cpu")

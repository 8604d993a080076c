"""Math layers on the torch engine, one at a time, and every backward pass."""

from collections.abc import Iterable
from itertools import compress
from typing import TYPE_CHECKING, Any

from ..core.blob import Blob
from ..core.errors import CaffeError
from ..core.memory import Memory
from ..model.wired import WiredMath
from .run import Run

if TYPE_CHECKING:
    from ..backends.torch.device import TorchDevice
    from ..backends.torch.tape import Tape


class Record:
    """A layer's tape is a cache: it is good while the inputs that it did not overwrite stay unchanged."""

    __slots__ = ("device", "kept", "tape", "versions", "wired")

    def __init__(self, wired: WiredMath, device: "TorchDevice", tape: "Tape", recorded: bool) -> None:
        self.wired, self.device, self.tape = wired, device, tape if recorded else None
        self.kept = {index: tape.inputs[index] for index in wired.overwritten}
        self.versions = versions(wired)

    def serves(self, wired: WiredMath, device: "TorchDevice") -> bool:
        return device is self.device and None not in self.versions and self.versions == versions(wired)


def versions(wired: WiredMath) -> list[object]:
    """None stands for memory with a live view, which may change at any time."""
    memories = (blob.data_memory for index, blob in enumerate(wired.inputs) if index not in wired.overwritten)
    return [*(None if memory.leased else memory.version for memory in memories), wired.shapes, wired.seed]


def new_tape(wired: WiredMath, device: "TorchDevice", recorded: bool, kept: dict[int, Any]) -> "Tape":
    from ..backends.torch.tape import Tape

    # A top may be a view of a bottom, so bottoms are loans. ParameterTable are read as they are, to be
    # updated in place.
    params = range(len(wired.bottoms), len(wired.inputs) - len(wired.states))
    inputs = [
        kept[index]
        if index in kept
        else (Memory.read_on if index in params else Memory.loan_on)(blob.data_memory, device, shape)
        for index, (blob, shape) in enumerate(zip(wired.inputs, wired.shapes, strict=True))
    ]
    wanted = wired.gradients.bottoms + wired.gradients.params if recorded else ()
    try:
        return Tape(device, wired.layer, inputs, wanted, wired.seed)
    except CaffeError as error:
        error.place = error.place or wired.place
        raise


def make_room(results: Iterable[Memory]) -> None:
    """Drop values that are about to be replaced, so that the new ones can take their pages."""
    for memory in results:
        if not memory.leased:
            memory.clear()


def forward(wired: WiredMath, device: "TorchDevice", expects_backward: bool) -> Record | None:
    wired.reshape()
    if wired.stream:
        wired.stream.position += 1
    if wired.layer.shares_data or wired.is_idle:
        return None
    recorded = expects_backward and wired.gradients.needed
    make_room({blob.data_memory for blob in wired.tops} - {blob.data_memory for blob in wired.inputs})
    tape = new_tape(wired, device, recorded, {})
    wired.check_tops([value.shape for value in tape.tops])
    for blob, value in zip(wired.tops, tape.tops, strict=True):
        blob.data_memory.take_on(device, value)
    for index, value in tape.assigned.items():
        wired.inputs[index].data_memory.take_on(device, value)
    return Record(wired, device, tape, recorded)


def backward(wired: WiredMath, device: "TorchDevice", last: Record | Run | None) -> Record | Run | None:
    """Takes what the step's last forward left, and returns what to keep for the next backward."""
    wired.reshape()
    wanted = wired.gradients
    if wired.layer.shares_diff or not any(wanted.bottoms + wanted.params):
        return last
    gradients = {}
    if not wired.is_idle and not all(top.diff_memory.is_clear for top in wired.tops):
        if not (isinstance(last, Record) and last.tape and last.serves(wired, device)):
            last = Record(
                wired, device, new_tape(wired, device, True, kept_inputs(wired, device, last)), True
            )
        assert last.tape
        diffs = [
            None if y.diff_memory.is_clear else y.diff_memory.loan_on(device, y.shape) for y in wired.tops
        ]
        make_room(blob.diff_memory for blob in compress(wired.bottoms, wanted.bottoms))
        gradients = last.tape.gradients(diffs)
    for index, blob in enumerate(wired.bottoms):
        if index in gradients:
            blob.diff_memory.take_on(device, gradients[index][0])
        elif wanted.bottoms[index]:
            blob.diff_memory.clear()
    for index, blob in enumerate(wired.layer.blobs, len(wired.bottoms)):
        if index in gradients:
            accumulate(blob, device, *gradients[index])
    return last


def kept_inputs(wired: WiredMath, device: "TorchDevice", last: Record | Run | None) -> dict[int, Any]:
    if last is None or not wired.overwritten:
        return {}
    if isinstance(last, Run):
        kept = {index: device.upload(array) for index, array in last.kept(wired).items()}
    else:
        kept = {index: value.to(device.place) for index, value in last.kept.items()}
    return {index: value for index, value in kept.items() if value.shape == wired.shapes[index]}


def accumulate(blob: Blob, device: "TorchDevice", gradient: Any, private: bool) -> None:
    if blob.diff_memory.is_clear:
        blob.diff_memory.take_on(device, gradient if private else device.copy_of(gradient), private=True)
    else:
        blob.diff_memory.modify_on(
            device, tuple(gradient.shape), lambda total: device.axpy(1, gradient, total)
        )

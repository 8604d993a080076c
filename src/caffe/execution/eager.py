"""Math layers on the torch engine, one at a time, and every backward pass."""

from collections.abc import Iterable
from itertools import compress
from typing import TYPE_CHECKING, Any

from ..core.blob import Blob
from ..core.errors import CaffeError
from ..core.memory import Memory
from .run import Run
from .step import MathStep

if TYPE_CHECKING:
    from ..engines.torch.device import TorchDevice
    from ..engines.torch.tape import Tape


class Record:
    """A layer's tape is a cache: it is good while the inputs that it did not overwrite stay unchanged."""

    __slots__ = ("device", "kept", "step", "tape", "versions")

    def __init__(self, step: MathStep, device: "TorchDevice", tape: "Tape", recorded: bool) -> None:
        self.step, self.device, self.tape = step, device, tape if recorded else None
        self.kept = {index: tape.inputs[index] for index in step.overwritten}
        self.versions = versions(step)

    def serves(self, step: MathStep, device: "TorchDevice") -> bool:
        return device is self.device and None not in self.versions and self.versions == versions(step)


def versions(step: MathStep) -> list[object]:
    """None stands for memory with a live view, which may change at any time."""
    memories = (blob.data_memory for index, blob in enumerate(step.inputs) if index not in step.overwritten)
    return [*(None if memory.leased else memory.version for memory in memories), step.shapes, step.seed]


def new_tape(step: MathStep, device: "TorchDevice", recorded: bool, kept: dict[int, Any]) -> "Tape":
    from ..engines.torch.tape import Tape

    # A top may be a view of a bottom, so bottoms are loans. Parameters are read as they are, to be
    # updated in place.
    params = range(len(step.bottoms), len(step.inputs) - len(step.states))
    inputs = [
        kept[index]
        if index in kept
        else (Memory.read_on if index in params else Memory.loan_on)(blob.data_memory, device, shape)
        for index, (blob, shape) in enumerate(zip(step.inputs, step.shapes, strict=True))
    ]
    wanted = step.gradients.bottoms + step.gradients.params if recorded else ()
    try:
        return Tape(device, step.layer, inputs, wanted, step.seed)
    except CaffeError as error:
        error.place = error.place or step.place
        raise


def make_room(results: Iterable[Memory]) -> None:
    """Drop values that are about to be replaced, so that the new ones can take their pages."""
    for memory in results:
        if not memory.leased:
            memory.clear()


def forward(step: MathStep, device: "TorchDevice", expects_backward: bool) -> Record | None:
    step.reshape()
    if step.stream:
        step.stream.position += 1
    if step.layer.shares_data or step.is_idle:
        return None
    recorded = expects_backward and step.gradients.needed
    make_room({blob.data_memory for blob in step.tops} - {blob.data_memory for blob in step.inputs})
    tape = new_tape(step, device, recorded, {})
    step.check_tops([value.shape for value in tape.tops])
    for blob, value in zip(step.tops, tape.tops, strict=True):
        blob.data_memory.take_on(device, value)
    for index, value in tape.assigned.items():
        step.inputs[index].data_memory.take_on(device, value)
    return Record(step, device, tape, recorded)


def backward(step: MathStep, device: "TorchDevice", last: Record | Run | None) -> Record | Run | None:
    """Takes what the step's last forward left, and returns what to keep for the next backward."""
    step.reshape()
    wanted = step.gradients
    if step.layer.shares_diff or not any(wanted.bottoms + wanted.params):
        return last
    gradients = {}
    if not step.is_idle and not all(top.diff_memory.is_clear for top in step.tops):
        if not (isinstance(last, Record) and last.tape and last.serves(step, device)):
            last = Record(step, device, new_tape(step, device, True, kept_inputs(step, device, last)), True)
        assert last.tape
        diffs = [
            None if y.diff_memory.is_clear else y.diff_memory.loan_on(device, y.shape) for y in step.tops
        ]
        make_room(blob.diff_memory for blob in compress(step.bottoms, wanted.bottoms))
        gradients = last.tape.gradients(diffs)
    for index, blob in enumerate(step.bottoms):
        if index in gradients:
            blob.diff_memory.take_on(device, gradients[index][0])
        elif wanted.bottoms[index]:
            blob.diff_memory.clear()
    for index, blob in enumerate(step.layer.blobs, len(step.bottoms)):
        if index in gradients:
            accumulate(blob, device, *gradients[index])
    return last


def kept_inputs(step: MathStep, device: "TorchDevice", last: Record | Run | None) -> dict[int, Any]:
    if last is None or not step.overwritten:
        return {}
    if isinstance(last, Run):
        kept = {index: device.upload(array) for index, array in last.kept(step).items()}
    else:
        kept = {index: value.to(device.place) for index, value in last.kept.items()}
    return {index: value for index, value in kept.items() if value.shape == step.shapes[index]}


def accumulate(blob: Blob, device: "TorchDevice", gradient: Any, private: bool) -> None:
    if blob.diff_memory.is_clear:
        blob.diff_memory.take_on(device, gradient if private else device.copy_of(gradient), private=True)
    else:
        blob.diff_memory.modify_on(
            device, tuple(gradient.shape), lambda total: device.axpy(1, gradient, total)
        )

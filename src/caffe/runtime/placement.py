"""Which backend a net runs on."""

from typing import Literal, get_args

from ..backends.onnx.session import UNTUNED
from ..backends.session import Backend
from ..core.errors import SettingError
from .choice import Chooser, Pinned
from .kernels import Kernels, may_be_native
from .mode import mode, torch_backend
from .tuning import Tuner

Engine = Literal["onnx", "native", "torch"]


class Placement:
    """Chooses a net's backend. A solver's nets keep to one that depends on the machine alone.

    Otherwise resuming from a snapshot would not give the same bits.
    """

    def __init__(self, engine: Engine | None, in_solver: bool) -> None:
        if engine not in (None, *get_args(Engine)):
            raise SettingError(
                f'there is no engine "{engine}"; the engines are {", ".join(get_args(Engine))}'
            )
        self._engine, self._in_solver = engine, in_solver
        self._for_solver: Backend = Kernels(UNTUNED, in_solver=True) if may_be_native(engine) else UNTUNED

    def backend(self) -> Backend | None:
        """The backend, or None if the net starts on ONNX Runtime and is tuned once it is warm."""
        if self._engine == "torch" or (self._engine is None and mode.on_gpu):
            return torch_backend("The torch engine", self._in_solver)
        return self._for_solver if self._in_solver else None

    def chooser(self, backend: Backend | None) -> Chooser:
        # Another set of outputs may be fused otherwise, and then looking at a blob would change the training.
        return Pinned(backend, heeds_demand=not self._in_solver) if backend else Tuner(self._engine)

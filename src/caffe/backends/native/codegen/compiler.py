"""From a kernel's definition to machine code.

A definition is a function of a `Emitter`. Its positional parameters are Python values, fixed in the
code. Its keyword-only parameters are the kernel's arguments at run time, each a `Pointer` or an `Int`.
The last may be `Pointers`, of which a call gives any number.
"""

import ctypes
import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from itertools import count
from operator import index
from typing import Any, NamedTuple, SupportsIndex

import llvmlite.binding as llvm

from ....core.forking import BUILD_LOCK
from ....core.room import has_room
from .emitter import LONG, Emitter, Pointers
from .target import Target

Definition = Callable[..., None]
EntryPoint = ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # calling one releases the interpreter lock


class Call(NamedTuple):
    kernel: "Kernel"
    arguments: dict[str, Any]

    def record(self) -> list[SupportsIndex]:
        """The kernel's address and its arguments, as the int64 values that native code reads."""
        record = [self.kernel.address, *map(self.arguments.__getitem__, self.kernel.parameters)]
        return [*record[:-1], *record[-1]] if type(record[-1]) is list else record

    def run(self) -> None:
        """Make the call now, on this thread."""
        function, *arguments = map(index, self.record())
        EntryPoint(function)((ctypes.c_int64 * len(arguments))(*arguments))


@dataclass(frozen=True)
class Kernel:
    address: int
    parameters: tuple[str, ...]

    def __call__(self, **arguments: SupportsIndex | list[Any]) -> Call:
        """Describe a call, for a team to make later."""
        if len(arguments) != len(self.parameters):
            raise TypeError(f"expected the arguments {self.parameters}, found {tuple(arguments)}")
        return Call(self, arguments)


@cache
def parameters_of(definition: Definition) -> dict[str, Any]:
    parameters = inspect.signature(definition, eval_str=True).parameters.values()
    return {p.name: p.annotation for p in parameters if p.kind is p.KEYWORD_ONLY}


def target_machine(target: Target) -> llvm.TargetMachine:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    _, system = llvm.get_process_triple().split("-", 1)
    backend = llvm.Target.from_triple(f"{target.architecture}-{system}")
    return backend.create_target_machine(cpu=target.cpu, opt=2, jit=True)


def build(
    name: str, target: Target, machine: llvm.TargetMachine, definition: Definition, *fixed: Hashable
) -> llvm.ModuleRef:
    """The kernel as a module of IR, whose one function has this name."""
    f = Emitter(target)
    places = (
        (key, kind, f.arguments + LONG * i) for i, (key, kind) in enumerate(parameters_of(definition).items())
    )
    definition(
        f, *fixed, **{key: Pointers(at) if kind is Pointers else f.load(at, kind) for key, kind, at in places}
    )
    module = llvm.parse_assembly(f.module(name))
    module.verify()
    # Definitions unroll and vectorise for themselves, so one pass will do: variables into registers.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return module


class Library:
    """Compiles each kernel on first use, and owns the code. Programs share one."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.kernels: dict[tuple[Hashable, ...], Kernel] = {}
        self._numbers = count()
        with BUILD_LOCK:
            self._machine = target_machine(target)
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), self._machine)

    def get(self, definition: Definition, *fixed: Hashable) -> Kernel:
        key = (definition, *fixed)
        if key not in self.kernels:
            with BUILD_LOCK:
                self.kernels[key] = self._compile(definition, *fixed)
        return self.kernels[key]

    def _compile(self, definition: Definition, *fixed: Hashable) -> Kernel:
        if not has_room():
            raise MemoryError("there is no room to compile a kernel")
        name = f"{definition.__name__}.{next(self._numbers)}"
        with build(name, self.target, self._machine, definition, *fixed) as module:
            self._engine.add_module(module)
            self._engine.finalize_object()
            self._engine.remove_module(module)  # its code stays
        return Kernel(self._engine.get_function_address(name), tuple(parameters_of(definition)))

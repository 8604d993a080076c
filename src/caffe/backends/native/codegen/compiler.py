"""From a kernel's definition to machine code, through LLVM. Only a kernel that is not cached needs this."""

import sys
from collections.abc import Hashable
from functools import cache

import llvmlite.binding as llvm

from .emitter import LONG, Emitter, Pointers
from .library import Definition, parameters_of
from .linking import linked
from .target import Target


@cache
def target_machine(target: Target) -> llvm.TargetMachine:
    """It writes ELF objects on every system, since `linking` reads those."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    system = "pc-windows-elf" if sys.platform == "win32" else "unknown-linux-gnu"
    features = ""
    if target.architecture == "aarch64":
        # Apple keeps a register for itself. Elsewhere the core may be a Cortex-A53, which can get an integer
        # multiply-add wrong right after a memory access.
        features = "+reserve-x18" if sys.platform == "darwin" else "+fix-cortex-a53-835769"
    backend = llvm.Target.from_triple(f"{target.architecture}-{system}")
    return backend.create_target_machine(
        target.cpu, features, opt=2, reloc="pic", codemodel="small", jit=True
    )


def build(target: Target, definition: Definition, *fixed: Hashable) -> llvm.ModuleRef:
    """The kernel as a module of IR, with one function."""
    f, arguments = Emitter(target), {}
    for index, (name, kind) in enumerate(parameters_of(definition).items()):
        place = f.arguments + LONG * index
        arguments[name] = Pointers(place) if kind is Pointers else f.load(place, kind)
    definition(f, *fixed, **arguments)
    module = llvm.parse_assembly(f.module(definition.__name__))
    module.verify()
    # Definitions unroll and vectorise for themselves, so one pass will do: variables into registers.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(
        module, llvm.create_pass_builder(target_machine(target), llvm.create_pipeline_tuning_options())
    )
    return module


def compiled(target: Target, definition: Definition, *fixed: Hashable) -> bytes:
    """Code that runs from its first byte, at the start of any page."""
    with build(target, definition, *fixed) as module:
        return linked(target_machine(target).emit_object(module))

"""What the kernels need to know about a processor."""

import platform
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as llvm

from ....core.forking import BUILD_LOCK
from ..lower.nodes import UnsupportedError

# Every row of a tile holds a pointer, and x86 has 15 registers for those and the loop's own.
MAX_TILE_ROWS = 8


@dataclass(frozen=True)
class Target:
    architecture: str
    cpu: str  # LLVM's name for a level of the instruction set
    lanes: int  # floats in a vector
    registers: int  # vector registers
    panel_vectors: int  # the width of the widest GEMM tile

    def vectors(self, channels: int) -> int:
        return -(-channels // self.lanes)

    def padded(self, channels: int) -> int:
        return self.vectors(channels) * self.lanes

    def tile_rows(self, vectors: int) -> int:
        """The tallest tile whose sums stay in registers, beside a row of weights and one input."""
        return min((self.registers - vectors - 1) // vectors, MAX_TILE_ROWS)


AVX512 = Target("x86_64", "x86-64-v4", lanes=16, registers=32, panel_vectors=4)
AVX2 = Target("x86_64", "x86-64-v3", lanes=8, registers=16, panel_vectors=3)
SSE2 = Target("x86_64", "x86-64", lanes=4, registers=16, panel_vectors=2)
NEON = Target("aarch64", "generic", lanes=4, registers=32, panel_vectors=4)

_most_lanes = AVX512.lanes


@cache
def host_targets() -> list[Target]:
    """The targets that this machine can run, fastest first."""
    machine = platform.machine().lower()
    try:
        with BUILD_LOCK:
            llvm.check_jit_execution()
    except OSError:  # a security policy forbids running generated code
        return []
    if machine in ("aarch64", "arm64"):
        return [NEON]
    if machine not in ("x86_64", "amd64"):
        return []
    with BUILD_LOCK:
        features = llvm.get_host_cpu_features()
    needs = {
        AVX512: ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
        AVX2: ("avx2", "fma", "bmi", "bmi2", "lzcnt", "movbe"),
        SSE2: (),
    }
    return [target for target, names in needs.items() if all(features.get(name) for name in names)]


def limit_to(target: Target) -> None:
    """Use no wider vectors than this target's in nets that are tuned from now on. It serves benchmarks."""
    global _most_lanes
    _most_lanes = target.lanes


def best_target() -> Target:
    for target in host_targets():
        if target.lanes <= _most_lanes:
            return target
    raise UnsupportedError("there are no kernels for this processor")

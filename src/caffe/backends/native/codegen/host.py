"""What this machine's processor can do. Asking needs no LLVM."""

import platform
from functools import cache
from pathlib import Path

import numpy as np

from ..lower.nodes import UnsupportedError
from .target import AVX2, AVX512, NEON, SSE2, Target

USUAL_CACHE_BYTES = 1 << 20

_most_lanes = AVX512.lanes


@cache
def host_targets() -> list[Target]:
    """The targets that this machine can run, fastest first."""
    machine = platform.machine().lower()
    if machine in ("aarch64", "arm64"):
        return [NEON]
    if machine not in ("x86_64", "amd64"):
        return []
    # NumPy has asked the processor itself. Its names for the levels changed in version 2.4.
    extensions = np.show_config("dicts").get("SIMD Extensions", {})
    found = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    has_avx512 = "X86_V4" in found or "AVX512_SKX" in found
    has_avx2 = "X86_V3" in found or {"AVX2", "FMA3"} <= found
    return [AVX512] * has_avx512 + [AVX2] * has_avx2 + [SSE2]


def limit_to(target: Target) -> None:
    """Use no wider vectors than this target's in nets that are tuned from now on. It serves benchmarks."""
    global _most_lanes
    _most_lanes = target.lanes


def best_target() -> Target:
    for target in host_targets():
        if target.lanes <= _most_lanes:
            return target
    raise UnsupportedError("there are no kernels for this processor")


@cache
def second_level_bytes() -> int:
    """The size of a core's second-level cache, where Linux tells it."""
    try:
        return int(Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text().strip("K\n")) << 10
    except (OSError, ValueError):
        return USUAL_CACHE_BYTES

"""What the kernels need to know about a processor."""

from dataclasses import dataclass

# Every row of a tile holds a pointer, and x86 has 15 registers for those and the loop's own.
MAX_TILE_ROWS = 8


@dataclass(frozen=True)
class Target:
    architecture: str
    cpu: str  # LLVM's name for a level of the instruction set
    lanes: int  # floats in a vector
    registers: int  # vector registers
    panel_vectors: int  # the width of the widest GEMM tile
    multiplies_by_lane: bool = False  # one instruction multiplies a vector by any one lane of another

    @property
    def is_wide(self) -> bool:
        """Whether a vector is a whole cache line. Memory then limits products that it otherwise would not."""
        return self.lanes >= 16

    def vectors(self, channels: int) -> int:
        return -(-channels // self.lanes)

    def padded(self, channels: int) -> int:
        return self.vectors(channels) * self.lanes

    def tile_rows(self, vectors: int) -> int:
        """The tallest tile whose sums stay in registers, beside a row of weights and the inputs."""
        free = self.registers - vectors
        if self.multiplies_by_lane:  # each row holds a vector of its inputs
            return min(free // (vectors + 1), MAX_TILE_ROWS)
        return min((free - 1) // vectors, MAX_TILE_ROWS)  # the rows take turns in one register


AVX512 = Target("x86_64", "x86-64-v4", lanes=16, registers=32, panel_vectors=4)
AVX2 = Target("x86_64", "x86-64-v3", lanes=8, registers=16, panel_vectors=3)
SSE2 = Target("x86_64", "x86-64", lanes=4, registers=16, panel_vectors=2)
NEON = Target("aarch64", "generic", lanes=4, registers=32, panel_vectors=4, multiplies_by_lane=True)

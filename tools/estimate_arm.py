"""Estimate how well the kernels' inner loops use ARM64 cores, with llvm-mca 19 or later. It runs anywhere.

    python tools/estimate_arm.py [--mca llvm-mca-19] [--show NAME]

It prints the table in docs/arm.md, which explains the columns. `--show` prints a loop's assembly instead.
"""

import argparse
import re
import subprocess

from caffe.backends.native.codegen import compiler
from caffe.backends.native.codegen.target import NEON
from caffe.backends.native.kernels import correlation, depthwise, gemm, winograd
from caffe.backends.native.kernels.epilogue import Epilogue
from caffe.backends.native.kernels.tiles import RegisterTile
from caffe.backends.native.kernels.toom_cook import AxisTransform
from caffe.backends.native.lower.nodes import Relu, sliding

# With the vector FMAs that each can start in a cycle
CORES = {"cortex-a72": 1, "neoverse-n1": 2, "neoverse-v1": 4, "neoverse-v2": 4}
ITERATIONS = 200
ARITHMETIC = re.compile(r"f(mla|mls|mul|add|sub)\s+v")
# A label, instructions with no label among them, and a branch back
INNER_LOOP = re.compile(r"^(\.L\w+):.*\n((?:\t.*\n)+?)\t(?:b\.\w+|[ct]bn?z)\s.*\1$", re.MULTILINE)


def kernels() -> dict[str, tuple]:
    """Each kernel's definition and parameters, as the planners choose them for a large layer with a ReLU."""
    relu, found = Epilogue(activation=Relu), {}
    for vectors in range(NEON.panel_vectors, 0, -1):
        tile = RegisterTile(NEON.tile_rows(vectors), vectors)
        found[f"Product, {vectors * NEON.lanes} columns"] = (
            gemm.convolve,
            tile,
            relu,
            False,
            False,
            "in order",
        )
    width = NEON.panel_vectors * NEON.lanes
    found["Winograd's product"] = winograd.multiply, RegisterTile.of(NEON, 840, width), "in order"
    for side in 4, 6:
        form = (AxisTransform(side, 3),) * 2
        found[f"Winograd's input, {side}x{side}"] = winograd.transform_patches, form, True
        found[f"Winograd's output, {side}x{side}"] = winograd.transform_output, form, width, relu, False
    for kernel, stride in (3, 1), (3, 2), (5, 1):
        strip = depthwise.Strip.of(sliding((kernel, kernel), (stride, stride)), 840)
        found[f"Depthwise {kernel}x{kernel}, stride {stride}"] = depthwise.depthwise, strip, relu
    tile = RegisterTile.of(NEON, 840, correlation.panel_width(NEON, 192))
    found["Weight gradient"] = correlation.correlate, tile
    return found


def main_loop(kernel: tuple) -> list[str]:
    """The instructions of the innermost loop that has the most arithmetic."""
    assembly = compiler.target_machine(NEON).emit_assembly(compiler.build(NEON, *kernel))
    loops = [match[0] for match in INNER_LOOP.finditer(assembly)]
    return max(loops, key=lambda loop: len(ARITHMETIC.findall(loop))).splitlines()[1:]


def cycles(mca: str, core: str, loop: list[str]) -> float:
    command = [mca, "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}"]
    report = subprocess.run(command, input="\n".join(loop), capture_output=True, text=True, check=True)
    return int(re.search(r"Total Cycles:\s+(\d+)", report.stdout)[1]) / ITERATIONS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mca", default="llvm-mca-19", help="the llvm-mca program")
    parser.add_argument("--show", choices=kernels(), metavar="NAME", help="a name from the first column")
    options = parser.parse_args()
    if options.show:
        return print(*main_loop(kernels()[options.show]), sep="\n")

    rows = [["Loop", "Instructions", "Arithmetic", "Stack", *CORES], ["---"] * (4 + len(CORES))]
    for name, kernel in kernels().items():
        loop = main_loop(kernel)
        arithmetic = sum(bool(ARITHMETIC.search(line)) for line in loop)
        stack = sum(bool(re.search(r"\[sp\b", line)) for line in loop)
        shares = [arithmetic / peak / cycles(options.mca, core, loop) for core, peak in CORES.items()]
        rows.append([name, len(loop), arithmetic, stack, *(f"{share:.0%}" for share in shares)])
    for row in rows:
        print("|", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    main()

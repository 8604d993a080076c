"""The code for ARM64, read as assembly on any machine. An emulator shows neither its speed nor its races."""

import re
from struct import pack, unpack

import pytest

from caffe.backends.native.codegen import compiler, linking
from caffe.backends.native.codegen.target import NEON
from caffe.backends.native.kernels import gemm, winograd
from caffe.backends.native.kernels.epilogue import Epilogue
from caffe.backends.native.kernels.tiles import RegisterTile
from caffe.backends.native.lower.nodes import Relu, UnsupportedError
from caffe.backends.native.threads import take_part


def assembly(*kernel):
    return compiler.target_machine(NEON).emit_assembly(compiler.build(NEON, *kernel))


@pytest.mark.parametrize("vectors", range(1, NEON.panel_vectors + 1))
@pytest.mark.parametrize(
    ("definition", "settings"),
    [(gemm.convolve, (Epilogue(True, Relu), False, False, "in order")), (winograd.multiply, ("in order",))],
    ids=["convolve", "multiply"],
)
def test_the_tallest_tile_multiplies_by_lane_and_spills_nothing(definition, settings, vectors):
    tile = RegisterTile(NEON.tile_rows(vectors), vectors)
    blocks = re.split(r"(?m)^\.LBB\w+:", assembly(definition, tile, *settings))
    loop = max(blocks, key=lambda block: block.count("fmla")).partition("\tb.")[0]

    lanes = re.findall(r"fmla\s.*\.s\[(\d)\]", loop)
    assert sorted(lanes) == sorted("0123" * tile.rows * vectors)
    assert not re.search(r"\[sp|\b(st\w+|dup|ld1r)\s|mov\s+v", loop)


# In the order of `take_part`. Each `ldaxr` acquires and each `stlxr` releases.
ACQUIRE, RELEASE, UPDATE = ["ldar"], ["stlr"], ["ldaxr", "stlxr"]
STAGES = ACQUIRE + UPDATE + UPDATE + ACQUIRE  # read a ticket, take it, add to FINISHED, wait for FINISHED
LEADER = RELEASE + UPDATE + STAGES  # set LATEST, add to STARTED
HELPER = ACQUIRE + STAGES + ACQUIRE + ACQUIRE  # read STARTED; then wait for STARTED, and look at LATEST


@pytest.mark.parametrize(("leads", "expected"), [(True, LEADER), (False, HELPER)], ids=["leader", "helper"])
def test_threads_acquire_and_release_every_counter_with_what_armv8_0_has(leads, expected):
    mnemonics = re.findall(r"(?m)^\t([a-z]\w*)", assembly(take_part, leads))
    # Also those that must not occur: unordered exclusives, later versions' atomics, and calls to a library.
    atomic = re.compile(r"ld(a|x|clr|eor|set)\w*|st(l|x|add)\w*|(cas|swp)\w*|bl")

    assert sorted(filter(atomic.fullmatch, mnemonics)) == sorted(expected)


def relocated(instruction, kind, place, target):
    image = bytearray(place) + pack("<I", instruction)
    linking.relocate(image, kind, place, target)
    return unpack("<I", image[place:])[0]


ADRP_X8, LDR_Q0_X8, ADD_X8_X8 = 0x90000008, 0x3DC00100, 0x91000108


@pytest.mark.parametrize(
    ("instruction", "kind", "place", "target", "expected"),
    [  # The expected words are llvm-mc's.
        (ADRP_X8, 275, 0x010, 0x0230, 0x10FFFF88),  # adr x8, #-16
        (ADRP_X8, 275, 0xFFC, 0x3230, 0x10010028),  # adr x8, #8196
        (LDR_Q0_X8, 299, 0x014, 0x3230, 0x3DC08D00),  # ldr q0, [x8, #560]
        (ADD_X8_X8, 277, 0x014, 0x3230, 0x9108C108),  # add x8, x8, #560
    ],
)
def test_a_constant_is_reached_by_its_page_and_its_offset(instruction, kind, place, target, expected):
    assert relocated(instruction, kind, place, target) == expected


def test_a_constant_that_is_out_of_reach_is_refused():
    with pytest.raises(UnsupportedError, match="too long"):
        relocated(ADRP_X8, 275, 0, 1 << 20)

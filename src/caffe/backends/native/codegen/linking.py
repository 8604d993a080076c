"""From an ELF object to code that runs wherever it is loaded.

LLVM has a linker of its own, but a process that finds its kernels cached must not load LLVM. A kernel is one
function that calls no other by name, so all there is to link are its references to its own constants.
"""

from struct import Struct, iter_unpack, pack_into, unpack_from
from typing import NamedTuple

from ..lower.nodes import UnsupportedError

SECTION_HEADER = Struct("<4xIQ8xQQIIQ8x")
PROGRAM_BITS, RELOCATIONS = 1, 4  # kinds of section
ALLOCATED, EXECUTABLE = 2, 4  # a section's flags

# Kinds of relocation, from each processor's ELF supplement
X86_RELATIVE = 2
ARM_PAGE = 275
ARM_OFFSET_SHIFTS = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}  # an add, and loads of 1 to 16 bytes

ADR_COUNTS_PAGES = 1 << 31  # the bit in which ARM's `adrp` differs from `adr`
ADR_REACH = 1 << 20  # bytes


class Section(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int

    def content(self, elf: bytes) -> bytes:
        return elf[self.offset : self.offset + self.size]


def linked(elf: bytes) -> bytes:
    """The function and then its constants."""
    (table,), (count,) = unpack_from("<Q", elf, 0x28), unpack_from("<H", elf, 0x3C)
    sections = [
        Section(*SECTION_HEADER.unpack_from(elf, table + i * SECTION_HEADER.size)) for i in range(count)
    ]
    image, starts = bytearray(), {}
    for number, section in sorted(enumerate(sections), key=lambda pair: not pair[1].flags & EXECUTABLE):
        if section.kind == PROGRAM_BITS and section.flags & ALLOCATED:
            image += bytes(-len(image) % max(section.alignment, 1))
            starts[number] = len(image)
            image += section.content(elf)
    for section in sections:
        if section.kind == RELOCATIONS and section.info in starts:
            symbols = list(iter_unpack("<6xHQ8x", sections[section.link].content(elf)))
            for offset, kind, symbol, addend in iter_unpack("<QIIq", section.content(elf)):
                home, value = symbols[symbol]
                if home not in starts:
                    raise UnsupportedError("a kernel calls a library")
                relocate(image, kind, starts[section.info] + offset, starts[home] + value + addend)
    return bytes(image)


def relocate(image: bytearray, kind: int, place: int, target: int) -> None:
    """Make the instruction at `place` refer to `target`."""
    (word,) = unpack_from("<I", image, place)
    if kind == X86_RELATIVE:
        word = target - place
    elif kind == ARM_PAGE:
        # On a Cortex-A53, an `adrp` at the end of a page can go wrong (erratum 843419), so `adr` replaces it.
        distance = (target & ~0xFFF) - place
        if not -ADR_REACH <= distance < ADR_REACH:
            raise UnsupportedError("a kernel is too long to reach its constants")
        word = word & ~ADR_COUNTS_PAGES | (distance & 3) << 29 | (distance >> 2 & 0x7FFFF) << 5
    elif kind in ARM_OFFSET_SHIFTS:
        word |= (target & 0xFFF) >> ARM_OFFSET_SHIFTS[kind] << 10
    else:
        raise UnsupportedError(f"a kernel has a relocation of the unknown kind {kind}")
    pack_into("<I", image, place, word & 0xFFFFFFFF)

"""Fast R-CNN's pooling of regions of interest. The regions are data, so every bin is clipped to the map."""

from math import gcd

from ....core.sizes import length
from ..codegen.emitter import Emitter, Float, Int, Pointer, Vector
from ..lower.nodes import RoiPool
from ..schedule.stages import Stages
from .functions import clip, floor
from .indexed import index_below
from .window import MAX_VECTORS, Peak

REGION_WORDS = 5  # item, left, top, right, bottom
FAR = float(1 << 22)  # corners are clipped to this, which keeps their differences exact


def corner(f: Emitter, address: Pointer, scale: float) -> Vector:
    """A coordinate in cells, in every lane. Halves round away from zero, and a NaN counts as 0."""
    x = f.splat(f.load(address, Float)) * scale
    x = f.select(x.equals(x), clip(f, x, -FAR, FAR), f.constant(0))
    whole = floor(f, f.abs(x))
    return f.intrinsic("copysign", f.select(f.abs(x) - whole < 0.5, whole, whole + 1.0), x)


class Bins:
    """How a region is divided along one axis of a map that has so many `cells`."""

    def __init__(self, f: Emitter, first: Vector, last: Vector, count: Int, cells: Int) -> None:
        self._builder, self._first, self._cells = f, first, cells
        self._step = f.maximum(last - first + 1.0, 1.0) / f.splat(count.as_float())

    def cells(self, number: Int) -> tuple[Int, Int]:
        """The first cell of this bin, and how many it has."""
        f = self._builder
        low, high = (self._step * f.splat(edge.as_float()) for edge in (number, number + 1))
        start, stop = self._clipped(floor(f, low)), self._clipped(floor(f, high * -1.0) * -1.0)
        return start, stop - start

    def _clipped(self, offset: Vector) -> Int:
        f = self._builder
        place = f.emit(Float, f"extractelement {f.maximum(self._first + offset, 0.0)}, i32 0")
        return f.emit(Int, f"fptosi {place} to i64").at_most(self._cells)


def roi_pool(
    f: Emitter,
    scale: float,
    vectors: int,
    *,
    count: Int,
    bins_down: Int,
    bins_across: Int,
    regions: Pointer,
    batch: Int,
    channels: Int,
    height: Int,
    width: Int,
    source: Pointer,
    source_image: Int,
    source_row: Int,
    source_pixel: Int,
    result: Pointer,
    result_rows: Pointer,
) -> None:
    """A region whose item is not in the batch reads the first. Its layer reports that after the run."""
    with f.loop(count) as number:
        region = regions + number * REGION_WORDS
        item = index_below(f, f.load(region, Float), batch)
        image = source + f.select(item < 0, f.integer(0), item) * source_image
        left, top, right, bottom = (corner(f, region + i, scale) for i in range(1, REGION_WORDS))
        down, across = Bins(f, top, bottom, bins_down, height), Bins(f, left, right, bins_across, width)
        with f.loop(bins_down) as i:
            first_row, rows = down.cells(i)
            with f.loop(bins_across) as j:
                first_column, columns = across.cells(j)
                start = image + first_row * source_row + first_column * source_pixel
                pixel = result + f.entry(result_rows + (number * bins_down + i) * bins_across + j)
                has_cells = rows.at_most(columns) >= 1
                with f.loop(channels, vectors * f.lanes) as channel:
                    peaks = [Peak(f) for _ in range(vectors)]
                    with f.when(has_cells), f.loop(rows) as row, f.loop(columns) as column:
                        cell = start + row * source_row + column * source_pixel + channel
                        for k, peak in enumerate(peaks):
                            peak.add(f.load(cell + k * f.lanes))
                    for k, peak in enumerate(peaks):
                        f.store(pixel + channel + k * f.lanes, f.select(has_cells, peak.value, f.constant(0)))


def plan_roi_pool(plan: Stages, node: RoiPool) -> None:
    x, regions, y = (plan.memory[name] for name in (*node.inputs, node.output))
    kernel = plan.library.get(roi_pool, node.scale, gcd(plan.target.vectors(x.shape.channels), MAX_VECTORS))
    plan.stage(
        [
            kernel(
                count=length(block),
                bins_down=y.shape.height,
                bins_across=y.shape.width,
                regions=regions.origin + block.start * REGION_WORDS,
                batch=x.shape.batch,
                channels=x.shape.channels,
                height=x.shape.height,
                width=x.shape.width,
                source=x.origin,
                source_image=x.strides.image,
                source_row=x.strides.row,
                source_pixel=x.strides.pixel,
                result=y.origin,
                result_rows=plan.pixels(y) + block.start * y.shape.height * y.shape.width,
            )
        ]
        for block in plan.blocks(y.shape.batch)
    )

"""The files that a prediction leaves: drawings, and raw arrays."""

import os
from collections.abc import Sequence

from ...core.names import Names
from ...formats.arrays import file_stem, write_npy
from ...net import Net
from ..folders import make_folder
from .drawing import save_drawing
from .findings import Findings
from .inputs import Inputs
from .paths import result_paths
from .samples import Sample


class Saver:
    """Saves drawings and raw arrays. Frames and items are numbered, in a folder named after their file."""

    def __init__(
        self, net: Net, paths: list[str], drawings: str | None, raw: str | None, outputs: Sequence[str] | None
    ) -> None:
        self._net = net
        self._drawings = result_paths(paths, drawings, ".png") if drawings else {}
        self._folders = result_paths(paths, raw, "") if raw else {}
        self.outputs = list(outputs or net.outputs) if raw else []

    def save_raw(self, sample: Sample) -> str | None:
        """Save the outputs, and the inputs that no layer has overwritten. Return their folder."""
        if not self._folders:
            return None
        folder = self._folders[sample.path]
        if sample.frame is not None:
            folder = os.path.join(folder, f"{sample.frame:06d}")
        make_folder(folder)
        overwritten = {top for x in self._net.spec.layer if x.bottom for top in x.top}
        blobs = list(dict.fromkeys([*self.outputs, *(x for x in self._net.inputs if x not in overwritten)]))
        for name, stem in zip(blobs, Names().claim_all(list(map(file_stem, blobs))), strict=True):
            write_npy(self._net.blobs[name].read(), os.path.join(folder, f"{stem}.npy"))
        return folder

    def draw(self, sample: Sample, item: int | None, findings: Findings, inputs: Inputs) -> str | None:
        """Save a drawing, and return its path. An array is drawn as the picture that it stands for."""
        if not self._drawings or findings.kind == "raw":
            return None
        path, number = self._drawings[sample.path], item if sample.frame is None else sample.frame
        if number is not None:
            make_folder(folder := path.removesuffix(".png"))
            path = os.path.join(folder, f"{number:06d}.png")
        planes, picture = findings.planes, sample.picture
        if planes is None and picture is None:
            planes = self._net.input_blobs[inputs.main].read()[item or 0]
        if planes is not None:
            picture = inputs.feeder(inputs.main).restored(planes)
        assert picture is not None
        save_drawing(picture, findings, path)
        return path

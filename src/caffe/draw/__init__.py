"""Pictures of nets. The DOT text needs nothing installed, and Graphviz turns it into any other format."""

import os
from typing import Any

from ..core import log
from ..core.errors import MissingModuleError, SettingError, import_extra
from ..formats.files import FilePath, writing
from ..proto.caffe_pb2 import NetParameter
from .diagram import dot_text
from .graphviz import rendered
from .labels import choose_color_by_layertype, get_edge_label, get_layer_label, get_pooling_types_dict

__all__ = [
    "choose_color_by_layertype",
    "draw_net",
    "draw_net_to_file",
    "get_edge_label",
    "get_layer_label",
    "get_pooling_types_dict",
    "get_pydot_graph",
]


def draw_net(
    caffe_net: NetParameter,
    rankdir: str,
    ext: str = "png",
    phase: int | None = None,
    display_lrm: bool = False,
) -> bytes:
    """Return a picture of the net, as the bytes of a file in the format `ext`.

    Every format but "dot" needs Graphviz. `rankdir` is the direction: "TB", "BT", "LR" or "RL". With `phase`
    only that phase's layers are drawn, and `display_lrm` shows each layer's `lr_mult`.
    """
    return rendered(dot_text(caffe_net, rankdir, True, phase, display_lrm), ext)


def draw_net_to_file(
    caffe_net: NetParameter,
    filename: FilePath,
    rankdir: str = "LR",
    phase: int | None = None,
    display_lrm: bool = False,
) -> None:
    """Write the picture that `draw_net` gives, in the format of the file's extension.

    Without Graphviz, it warns and writes a .dot file of the same name instead.
    """
    stem, extension = os.path.splitext(path := os.fsdecode(filename))
    if not extension:
        raise SettingError("the picture's name needs an extension, such as .png, .svg or .dot", place=path)
    try:
        picture = draw_net(caffe_net, rankdir, extension[1:], phase, display_lrm)
    except MissingModuleError as error:
        path, picture = f"{stem}.dot", draw_net(caffe_net, rankdir, "dot", phase, display_lrm)
        log.logger.warning("Writing %s instead: %s. %s", path, error.fact, error.hint)
    with writing(path) as stream:
        stream.write(picture)


def get_pydot_graph(
    caffe_net: NetParameter,
    rankdir: str,
    label_edges: bool = True,
    phase: int | None = None,
    display_lrm: bool = False,
) -> Any:
    """Return the picture as a `pydot.Dot`, which you can change before you draw it.

    It needs the `[plot]` extra. `label_edges` puts the names of blobs on the arrows.
    """
    pydot = import_extra("pydot", "plot", "get_pydot_graph")
    return pydot.graph_from_dot_data(dot_text(caffe_net, rankdir, label_edges, phase, display_lrm))[0]

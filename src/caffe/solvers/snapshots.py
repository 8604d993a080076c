"""A snapshot is a pair of files: the weights, and then the solver's state, which names them."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

from ..core import log
from ..core.errors import FileError, ParseError
from ..formats import caffemodel, hdf5_weights, solverstate
from ..formats.files import FilePath, reading, reason
from ..formats.solverstate import StoredState
from ..formats.weight_files import read_weight_file
from ..formats.weights import StoredLayer
from ..proto.caffe_pb2 import SolverParameter


@dataclass
class Snapshot:
    """The contents of both files."""

    path: str
    state: StoredState
    weights_path: str
    weights: list[StoredLayer]
    paired: bool  # false if the weights are known to differ from those that were saved with the state


def prefix_of(param: SolverParameter, solver_file: str) -> str:
    stem, prefix = os.path.splitext(solver_file)[0], os.fsdecode(param.snapshot_prefix)
    if prefix.endswith(("/", os.sep)) or os.path.isdir(prefix):
        return os.path.join(prefix, os.path.basename(stem))
    return prefix or stem


def prepare_folder(prefix: str) -> None:
    folder = os.path.dirname(prefix) or os.curdir
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, ValueError) as error:
        raise FileError(
            f"Could not write snapshots to the folder {folder}: {reason(error)}",
            hint="Change snapshot_prefix.",
        ) from error


def write(
    name: str, layers: list[StoredLayer], state: StoredState, param: SolverParameter, prefix: str
) -> None:
    in_hdf5 = param.snapshot_format == param.HDF5
    kind, suffix = ("HDF5", ".h5") if in_hdf5 else ("binary proto", "")
    stem = f"{prefix}_iter_{state.message.iter}"
    state.learned_net, path = f"{stem}.caffemodel{suffix}", f"{stem}.solverstate{suffix}"
    prepare_folder(prefix)
    if not in_hdf5:
        caffemodel.warn_of_shared(layers)  # now, since log readers expect the next two lines together
    log.logger.info("Snapshotting to %s file %s", kind, state.learned_net)
    if in_hdf5:
        hdf5_weights.write_weights(layers, state.learned_net)
    else:
        caffemodel.write_caffemodel(name, layers, state.learned_net)
    state.message.learned_net_sha256 = digest(state.learned_net)
    log.logger.info("Snapshotting solver state to %s file %s", kind, path)
    (solverstate.write_hdf5 if in_hdf5 else solverstate.write_binary)(state, path)


def read(path: FilePath) -> Snapshot:
    """Reads a solverstate and its weights, which are at the path that it records or else beside it.

    If both places have a file, the state's digest tells which is meant.
    """
    name, state = os.fsdecode(path), solverstate.read_state(path)
    if not state.learned_net:
        return Snapshot(name, state, name, [], True)
    beside = os.path.join(os.path.dirname(name), re.split(r"[/\\]", state.learned_net)[-1])
    places = list(dict.fromkeys([state.learned_net, beside]))
    if not (found := [place for place in places if os.path.isfile(place)]):
        raise FileError(f"its weights are not at {' or '.join(places)}", place=name)
    wanted = state.message.learned_net_sha256
    paired = next((place for place in found if not wanted or digest(place) == wanted), None)
    weights_path = paired or found[0]
    return Snapshot(name, state, weights_path, read_weight_file(weights_path), paired is not None)


def read_latest(prefix: str) -> Snapshot | None:
    """The intact snapshot with the most iterations, or None. It warns of each damaged one that it skips."""
    for path in newest_first(prefix):
        try:
            if (snapshot := read(path)).paired:
                return snapshot
            log.logger.warning("Passing over %s: its weights have changed since it was written", path)
        except (FileError, ParseError) as error:
            cause = error.fact if error.place in ("", path) else f"{error.place}: {error.fact}"
            log.logger.warning("Passing over %s: %s", path, cause)
    return None


def newest_first(prefix: str) -> Iterator[str]:
    folder, start = os.path.split(prefix)
    pattern = re.compile(re.escape(start) + r"_iter_([0-9]+)\.solverstate(\.h5)?")
    names = os.listdir(folder or os.curdir) if os.path.isdir(folder or os.curdir) else []
    matches = sorted(filter(None, map(pattern.fullmatch, names)), key=lambda match: (int(match[1]), match[0]))
    return (os.path.join(folder, match[0]) for match in reversed(matches))


def digest(path: str) -> bytes:
    with reading(path) as stream:
        return hashlib.file_digest(stream, "sha256").digest()  # type: ignore[call-overload]

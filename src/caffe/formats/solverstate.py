"""A solver's state, in either of Caffe's formats. What we add goes where Caffe does not look."""

import os
from dataclasses import dataclass

import numpy as np

from ..core.errors import ParseError
from ..proto.caffe_pb2 import NetParameter, SolverState
from . import hdf5, wire
from .blobs import StoredBlob, binary_file, encode_blob, parsed, read_blob
from .files import FilePath, writing


@dataclass
class StoredState:
    """A SolverState, with two fields kept apart from the message.

    The history may be too large for protobuf, and the path of the weights need not be UTF-8.
    """

    message: SolverState
    learned_net: str
    history: list[StoredBlob]


def read_state(path: FilePath) -> StoredState:
    return read_hdf5(path) if hdf5.is_hdf5(path) else read_binary(path)


def weights_instead() -> ParseError:
    return ParseError(
        "this holds weights, where a solverstate was expected",
        hint="Fine-tune from it with -weights, or give the solverstate that was saved with it.",
    )


def read_binary(path: FilePath) -> StoredState:
    with binary_file(path) as reader:
        learned_net, history, rest = b"", [], bytearray()
        for number, kind, value in reader.fields(reader.size):
            match number, kind:
                case NetParameter.NAME_FIELD_NUMBER | NetParameter.LAYER_FIELD_NUMBER, wire.BYTES:
                    raise weights_instead()
                case SolverState.LEARNED_NET_FIELD_NUMBER, wire.BYTES:
                    learned_net = reader.read(value)
                case SolverState.HISTORY_FIELD_NUMBER, wire.BYTES:
                    history.append(read_blob(reader, value))
                case _:
                    rest += wire.varint(8 * number + kind)
                    rest += b"" if kind in wire.FIXED_SIZES else wire.varint(value)
                    rest += b"" if kind == wire.VARINT else reader.read(value)
        message = parsed(bytes(rest), SolverState)
        if not message.HasField("iter"):  # a V1 caffemodel without a name gets this far
            raise weights_instead()
        # A file that is cut between two fields still parses, so look for the field that ends it.
        if message.format_version:
            is_whole = bool(message.learned_net_sha256)
        else:  # Caffe ends it with the step, or in its oldest files with the history
            is_whole = bool(history) or message.HasField("current_step")
        if not is_whole:
            raise reader.truncated()
        return StoredState(message, os.fsdecode(learned_net), history)


def write_binary(state: StoredState, path: FilePath) -> None:
    head = SolverState()
    head.CopyFrom(state.message)
    head.ClearField("learned_net_sha256")
    with writing(path) as stream:
        # The version comes first and the digest last, so that the reader notices a cut anywhere between.
        stream.write(SolverState(iter=head.iter, format_version=head.format_version).SerializeToString())
        stream.write(head.SerializeToString())
        stream.writelines(wire.nested(SolverState.LEARNED_NET_FIELD_NUMBER, [os.fsencode(state.learned_net)]))
        for blob in state.history:
            stream.writelines(wire.nested(SolverState.HISTORY_FIELD_NUMBER, encode_blob(blob)))
        stream.write(SolverState(learned_net_sha256=state.message.learned_net_sha256).SerializeToString())


def read_hdf5(path: FilePath) -> StoredState:
    with hdf5.open_file(path) as file:
        if hdf5.member(file, "iter") is None and hdf5.member(file, "data") is not None:
            raise weights_instead()
        message = SolverState()
        if hdf5.member(file, hdf5.NOTE) is not None:
            message = parsed(hdf5.dataset(file, hdf5.NOTE)[()].tobytes(), SolverState)
        message.iter = np.asarray(hdf5.dataset(file, "iter")).item()
        message.current_step = np.asarray(hdf5.dataset(file, "current_step")).item()
        named = hdf5.member(file, "learned_net") is not None
        learned_net = np.asarray(hdf5.dataset(file, "learned_net")).item() if named else b""
        count = len(hdf5.member(file, "history") or ())
        history = [StoredBlob(hdf5.read_floats(file, f"history/{index}")) for index in range(count)]
        return StoredState(message, os.fsdecode(learned_net), history)


def write_hdf5(state: StoredState, path: FilePath) -> None:
    name = os.fsencode(state.learned_net)
    with hdf5.create_file(path) as file:
        file["iter"] = np.array([state.message.iter], np.int32)
        file["current_step"] = np.array([state.message.current_step], np.int32)
        file["learned_net"] = np.array(name, f"S{len(name) + 1}")  # Caffe relies on the closing zero
        file[hdf5.NOTE] = np.frombuffer(state.message.SerializeToString(), np.uint8)
        group = file.create_group("history")
        for index, blob in enumerate(state.history):
            group[str(index)] = blob.data

"""The fields that name files. A path is bytes, which need not be UTF-8.

Protobuf gives such a field's value as `bytes` if it is not, so read it with `os.fsdecode`.
"""

from google.protobuf.message import Message

from . import wire

PATH_FIELDS = {
    *("net", "train_net", "test_net", "weights", "snapshot_prefix"),
    *("source", "root_folder", "mean_file", "meanfile", "file_name", "file"),
    *("label_map_file", "name_size_file", "output_directory", "output_name_prefix", "save_file"),
}


def put_path(message: Message, name: str, path: bytes) -> None:
    """Set the field, or add to a repeated one. Protobuf takes any bytes only when it parses them."""
    number = message.DESCRIPTOR.fields_by_name[name].number
    message.MergeFromString(b"".join(wire.nested(number, [path])))

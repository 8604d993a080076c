"""A file under its final name is always whole."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from prototxt import fc, inp

import caffe
from caffe.formats.files import writing

resource = pytest.importorskip("resource")


@pytest.mark.parametrize("save", ["save", "save_hdf5"])
@pytest.mark.parametrize("room", [10, 3000, 100_000, 400_000])
def test_a_full_disk_is_reported_and_the_older_file_is_intact(build_net, save, room):
    net = build_net(inp("x", 1, 1000) + fc("y", "x", 100))
    Path("weights").write_text("older")
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(caffe.FileError, match="weights: File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limit[1]))
        try:
            getattr(net, save)("weights")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limit)

    assert Path("weights").read_text() == "older" and sorted(os.listdir()) == ["net.prototxt", "weights"]
    getattr(net, save)("weights")
    net.copy_from("weights")


def test_a_writer_that_is_killed_leaves_the_older_file():
    Path("weights").write_text("older")
    script = """import os
from caffe.formats.files import writing
with writing("weights") as stream:
    stream.write(b"half")
    stream.flush()
    os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert Path("weights").read_text() == "older"


def test_a_link_and_a_private_mode_survive_being_written_over():
    Path("target").touch(0o600)
    Path("link").symlink_to("target")
    with writing("link") as stream:
        stream.write(b"newer")
    assert Path("link").is_symlink() and Path("target").read_text() == "newer"
    assert stat.S_IMODE(os.stat("target").st_mode) == 0o600


@pytest.mark.parametrize(
    ("path", "reason"), [("absent/w", "No such file"), (".", "Is a directory"), ("a\0", "zero byte")]
)
def test_a_path_that_cannot_be_written_is_named(build_net, path, reason):
    with pytest.raises(caffe.FileError, match=f"Could not write file .*{reason}"):
        build_net(inp("x", 1)).save(path)

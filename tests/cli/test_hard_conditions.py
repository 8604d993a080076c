"""Commands that are stopped, run out of disk or memory, or run in an ASCII locale."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from data.samples import read_lmdb, source, write_pictures
from prototxt import inp, layer
from training import CAFFE

import caffe

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def run(words, limit=None, environment=None, stdout=subprocess.PIPE):
    return subprocess.run(
        [*CAFFE, *words.split()],
        env=os.environ | (environment or {}),
        preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


def fatal_line(done):
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    line = done.stderr.splitlines()[-1]
    assert line.startswith("F")
    return line


@pytest.mark.parametrize("words", ["convert_imageset", "convert_annoset -backend leveldb", "get_image_size"])
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, -15), (signal.SIGHUP, -1), (signal.SIGINT, 130)]
)
def test_a_stopped_tool_leaves_nothing_behind(words, number, status):
    os.mkfifo("slow.png")
    Path("list.txt").write_text("slow.png 1\n")
    tool = subprocess.Popen([*CAFFE, *words.split(), "./", "list.txt", "out"])
    with open("slow.png", "wb"):  # returns once the tool waits for its first picture
        assert len(os.listdir()) == 3
        tool.send_signal(number)
    assert tool.wait() == status
    assert sorted(os.listdir()) == ["list.txt", "slow.png"]


def test_under_nohup_a_tool_outlives_its_terminal():
    write_pictures(1)
    os.mkfifo("slow.png")
    Path("list.txt").write_text("slow.png 1\n")
    tool = subprocess.Popen(["nohup", *CAFFE, "convert_imageset", "./", "list.txt", "out"])
    with open("slow.png", "wb") as stream:
        tool.send_signal(signal.SIGHUP)
        stream.write(Path("pictures/0.png").read_bytes())
    assert (tool.wait(), len(read_lmdb("out"))) == (0, 1)


@pytest.mark.parametrize("backend", ["lmdb", "leveldb"])
def test_a_failed_write_names_its_cause(backend):
    write_pictures(9, 100, 100)
    done = run(f"convert_imageset -backend {backend} pictures/ list.txt db", (resource.RLIMIT_FSIZE, 100_000))
    assert fatal_line(done).endswith("Could not write database db: File too large.")
    assert sorted(os.listdir()) == ["list.txt", "pictures"]


def test_output_to_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        assert "No space left on device" in fatal_line(run("--version", stdout=full))


def test_a_log_file_that_cannot_grow_is_named_once():
    write_pictures(1)
    strict = {"PYTHONDEVMODE": "1"}  # before Python 3.13, only this reports a file that fails to close
    done = run("convert_imageset -log_dir . pictures/ list.txt db", (resource.RLIMIT_FSIZE, 10), strict)
    assert "File too large" in fatal_line(done)
    assert done.stderr.count("Cannot write") == 1


HUNGRY_LAYER = """
import caffe, numpy as np

class Hungry(caffe.Layer):
    def reshape(self, bottom, top):
        {}
"""


@pytest.mark.parametrize(
    "allocation", ["np.empty(1 << 60, np.uint8)", "bytes(1 << 60)", "import torch; torch.empty(1 << 58)"]
)
def test_running_out_of_memory_is_one_line(allocation):
    Path("hungry.py").write_text(HUNGRY_LAYER.format(allocation))
    settings = 'python_param { module: "hungry" layer: "Hungry" }'
    Path("net.prototxt").write_text(inp("x", 1) + layer("y", "Python", "x", body=settings))
    assert "ran out of memory" in fatal_line(run("test -model net.prototxt -weights " + empty_weights()))


def empty_weights():
    Path("empty.prototxt").write_text(inp("x", 1))
    caffe.Net("empty.prototxt", caffe.TEST).save("empty.caffemodel")
    return "empty.caffemodel"


def test_onnx_runtime_running_out_of_memory_is_one_line():
    tile = layer("y", "Tile", "x", body="tile_param { tiles: 1000000 }")
    Path("net.prototxt").write_text(inp("x", 1, 1000) + tile + layer("z", "Reduction", "y"))
    done = run(
        f"test -threads 1 -model net.prototxt -weights {empty_weights()}", (resource.RLIMIT_AS, 4 << 30)
    )
    assert "ran out of memory" in fatal_line(done)


def test_a_name_that_speaks_of_memory_is_not_taken_for_a_lack_of_it(command):
    assert "ran out" not in command("summary", "-model", "out of memory.prototxt")[2]


def test_names_from_files_are_printed_and_written_in_an_ascii_locale(build_net):
    write_pictures(1)
    build_net(inp("x", 1, 3, 1, 1) + layer("café", "Flatten", "x")).save("net.caffemodel")
    Path("names.txt").write_bytes("thé\n猫\nc\n".encode())
    start = "I0102 03:04:05.000000 7 a.cpp:1] "
    Path("a.log").write_bytes(f"{start}Iteration 0, loss = 1\n{start}Train net output #0: thé = 1".encode())
    model = "-model net.prototxt -weights net.caffemodel"

    assert r"th\xe9" in run(f"predict {model} -labels names.txt pictures", environment=ASCII).stdout
    assert r"caf\xe9" in run(f"summary {model}", environment=ASCII).stdout
    assert run("create_label_map names.txt map.prototxt", environment=ASCII).returncode == 0
    assert run("parse_log a.log", environment=ASCII).returncode == 0
    assert "thé".encode() in Path("a.log.train").read_bytes()


@pytest.mark.parametrize("environment", [{}, ASCII], ids=["UTF-8", "ASCII"])
def test_names_in_a_list_reach_the_system_as_bytes(environment):
    write_pictures(2)
    names = ["thé.png".encode(), "thé.png".encode("latin-1")]
    for number, name in enumerate(names):
        os.rename(f"pictures/{number}.png", name)
    Path("list.txt").write_bytes(b"%s 0\n%s 1\n" % tuple(names))
    Path("net.prototxt").write_text(source("ImageData", "list.txt", 2))

    run("convert_imageset ./ list.txt db", environment=environment)
    done = run(f"test -iterations 1 -model net.prototxt -weights {empty_weights()}", environment=environment)

    assert [key[9:] for key, _ in read_lmdb("db")] == names
    assert done.returncode == 0, done.stderr

"""parse_log and plot, on a log that Caffe 1.0 wrote and on ours."""

import csv
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from pycaffe.nets import FIT

REAL = Path(__file__).with_name("caffe-1.0.log")


def columns(path, delimiter=","):
    header, *rows = csv.reader(Path(path).read_text().splitlines(), delimiter=delimiter)
    return {name: [float(row[i]) if row[i] else None for row in rows] for i, name in enumerate(header)}


def write_log(*messages, name="a.log", times=()):
    times = times or ["0102 03:04:05.000000"] * len(messages)
    lines = (f"I{time}  77 solver.cpp:1] {text}\r\n" for time, text in zip(times, messages, strict=True))
    Path(name).write_text("".join(lines))


def texts(svg):
    return {element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_parse_log_reads_the_real_caffes_log(command):
    assert command("parse_log", REAL, ".", "--delimiter", ";")[0] == 0
    assert columns("caffe-1.0.log.test", ";") == {
        "NumIters": [0, 50, 100],
        "Seconds": [0.000228, 0.000777, 0.001553],
        "LearningRate": [0.2, 0.1, 0.05],
        "accuracy": [0.10625, 0.93125, 0.98125],
        "loss": [2.14135, 0.169409, 0.125059],
    }
    train = columns("caffe-1.0.log.train", ";")
    assert train["LearningRate"] == [0.2, 0.2, 0.1, 0.1, 0.05]
    assert train["loss"] == [1.71191, 0.208062, 0.219771, 0.143042, 0.115746]


def test_both_tools_read_our_log(command):
    Path("net.prototxt").write_text(FIT)
    Path("solver.prototxt").write_text(
        'net: "net.prototxt" base_lr: 0.5 lr_policy: "step" stepsize: 2 gamma: 0.5 display: 2 max_iter: 4 '
        "test_iter: 1 test_interval: 4"
    )
    Path("ours.log").write_text(command("train", "-solver", "solver.prototxt")[2])
    command("parse_log", "ours.log", ".")
    train, test = columns("ours.log.train"), columns("ours.log.test")
    assert (train["NumIters"], train["LearningRate"], test["NumIters"]) == ([0, 2], [0.5, 0.25], [0, 4])
    # With inputs of zero, each step takes the rate's share off the bias, whose square is the loss.
    assert train["loss"][1] == pytest.approx(train["loss"][0] / 16, rel=1e-4)

    assert command("plot", "ours.log", REAL, "-output", "both.svg")[0] == 0
    assert {"Loss", "Scores", "Learning rate", "train loss, ours.log", "test loss, ours.log"} <= texts(
        "both.svg"
    )


def test_plot_writes_a_png_by_default(command):
    assert command("plot", REAL)[:2] == (0, "Wrote loss.png\n")
    with Image.open("loss.png") as picture:
        assert picture.format == "PNG" and len(picture.getcolors(1 << 20)) > 50


def test_no_output_of_any_test_net_is_lost(command):
    write_log(
        "Iteration 5, Testing net (#0)",
        "    Test net output #0: top k = 1e-05",
        "    Test net output #1: top k = -inf",
        "Iteration 5, Testing net (#1)",
        "    Test net output #0: top k = 3",
        "Iteration 9, Testing net",
        "Test score #0: 4",
    )
    command("parse_log", "a.log", ".")
    found = list(columns("a.log.test").items())[3:]
    assert found == [
        ("top k", [1e-5, None]),
        ("top k[1]", [-float("inf"), None]),
        ("top k (net #1)", [3, None]),
        ("score #0", [None, 4]),
    ]


@pytest.mark.parametrize(
    ("first", "second"), [("1231", "0101"), ("0228", "0301"), ("0228", "0229"), ("20240229", "20240301")]
)
def test_seconds_count_on_past_midnight(command, first, second):
    times = [f"{first} 01:00:00.000000", f"{first} 23:59:59.000000", *[f"{second} 00:00:01.500000"] * 2]
    write_log(
        "Use CPU.", "Solving net", "Iteration 0, loss = 1", "Train net output #0: loss = 1", times=times
    )
    command("parse_log", "a.log", ".")
    assert columns("a.log.train")["Seconds"] == [2.5]


def test_a_name_stays_text_in_tables_and_plots(command):
    name = r"$\frac{a$ <b>, Iteration 7, lr = 9"
    write_log(
        "Iteration 1, Testing net (#0)",
        f"Test net output #0: {name} = 2",
        f"Creating Layer {name}",
        "Iteration 1, lr = 3",
    )
    command("parse_log", "a.log", ".")
    assert columns("a.log.test") == {"NumIters": [1], "Seconds": [0], "LearningRate": [3], name: [2]}
    assert command("plot", "a.log", "-output", "a.svg")[0] == 0
    assert f"test {name}" in texts("a.svg")


def test_a_damaged_log_gives_tables_or_one_line(command):
    chance, whole = random.Random(0), REAL.read_bytes()
    for _ in range(60):
        data = bytearray(whole[: chance.randrange(len(whole))] + b"\n")
        for place in chance.choices(range(len(data)), k=40):
            data[place] = chance.choice(b"0123456789 .-e#\n\xff")
        Path("a.log").write_bytes(data)
        status, _, errors = command("parse_log", "a.log", ".")
        assert (status, errors.count("\n")) in [(0, 0), (1, 1)]


def test_a_run_that_diverged_is_still_drawn(command):
    write_log("Iteration 0, loss = 2", "Iteration 1, loss = -nan", "Iteration 2, loss = inf")
    assert command("plot", "a.log", "-output", "a.svg")[0] == 0
    assert "train (total)" in texts("a.svg")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["plot", "absent.log"], "Could not open file absent.log"),
        (["plot", "a.log"], "a.log: this is not the log of a training run.*stderr"),
        (["plot", REAL, "-output", "a.doc"], "a.doc: the picture's name must end in"),
        (["parse_log", REAL, "absent"], "Could not write file absent"),
        (["parse_log", REAL, ".", "-delimiter", "ab"], "-delimiter"),
    ],
)
def test_a_mistake_gets_one_line(command, words, message):
    write_log("Use CPU.")
    status, _, errors = command(*words)
    assert status == 1 and re.fullmatch(f"F.*{message}.*\n", errors)


def test_plot_names_each_training_output_of_a_net_with_many(command):
    terms = [f"    Train net output #{n}: term{n} = {n} (* 1 = {n} loss)" for n in range(12)]
    write_log("Iteration 0, loss = 66", *terms, "    Train net output #12: accuracy = 0.5")
    assert command("plot", "a.log", "-output", "a.svg")[0] == 0
    assert {"Scores", "train accuracy", *(f"train term{n}" for n in range(12))} <= texts("a.svg")


def test_a_loss_that_equals_the_total_is_drawn_once(command):
    write_log("Iteration 0, loss = 2", "    Train net output #0: only = 2 (* 1 = 2 loss)")
    command("plot", "a.log", "-output", "a.svg")
    assert {text for text in texts("a.svg") if text and text.startswith("train")} == {"train only"}

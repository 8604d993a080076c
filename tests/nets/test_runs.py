"""Forwards, backwards, edits, reshapes and solver steps, in any order, give the real Caffe's numbers."""

import json
import lzma
import os
from collections import Counter

import pytest
from random_scripts import RECORDED, RECORDED_SEEDS, recorded
from runs import RunPlayer, agree

REFERENCE = os.environ.get("RECAFFE_REFERENCE")
RUNS = list(map(json.loads, lzma.decompress(RECORDED.read_bytes()).splitlines()))


def check(run, engine):
    player = RunPlayer(run, engine=engine)
    for index, (step, wanted) in enumerate(zip(run["steps"], run["shown"], strict=True)):
        found, place = player.play(step), f"after {run['steps'][:index]} on\n{run['net']}"
        if step[0] == "read":
            assert not [x for x, *pair in zip(step[1:], found, wanted, strict=True) if not agree(*pair)], (
                place
            )
        else:
            assert found == wanted, place


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["seed"])
def test_a_run_shows_what_the_real_caffe_showed(run, engine):
    check(run, engine)


def test_the_recorded_runs_take_every_kind_of_step_often():
    kinds = Counter(step[0] for run in RUNS for step in run["steps"])
    ranges = [step for run in RUNS for step in run["steps"] if step[0].endswith("ward") and step[1]]

    assert len(RUNS) > 300 and len(ranges) > 300
    assert min(kinds[kind] for kind in ("forward", "backward", "set", "hold", "reshape", "step", "read")) > 50


@pytest.mark.skipif(not REFERENCE, reason="$RECAFFE_REFERENCE does not name an install of the real Caffe")
def test_further_runs_show_what_the_real_caffe_shows_now(engine):
    lines = recorded(range(RECORDED_SEEDS.stop, RECORDED_SEEDS.stop + 100), REFERENCE).splitlines()

    assert len(lines) > 90
    for line in lines:
        check(json.loads(line), engine)

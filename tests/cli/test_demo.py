import re
from pathlib import Path

from caffe.cli.demo import FILES


def test_the_demo_classifies_trains_and_scores_its_snapshot(command):
    status, out, _ = command("demo", "-output", "kept")

    shipped, trained = map(float, re.findall(r"([\d.]+)%", out))
    assert status == 0 and shipped > 88 and trained > 78
    assert Path("kept/fashion_iter_600.solverstate").exists()


def test_the_demo_overwrites_no_folder(command):
    Path("kept").mkdir()

    status, _, log = command("demo", "-output", "kept")

    assert status == 1 and "kept: File exists" in log


def test_the_demos_files_are_under_2_mb():
    assert sum(path.stat().st_size for path in FILES.iterdir()) < 2_000_000

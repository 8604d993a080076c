"""Python 2 means what it did. Each case's output is that of Python 2.7.18, with NumPy 1.16 and SciPy 1.2."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

TEXT = Path(__file__).with_name("python2_cases.txt").read_text()
CASES = re.findall(r"^## ([^\n]*)\n(.*?)^-- prints\n(.*?)(?=^## |\Z)", TEXT, re.M | re.S)
DRIVER = """
import sys, traceback
for number in range(int(sys.argv[1])):
    try:
        __import__("case%d" % number)
    except Exception:
        traceback.print_exc(file=sys.stdout)
    print "##"
"""


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for number, (_, code, _) in enumerate(CASES):
        (folder / f"case{number}.py").write_text(code)
    (folder / "all.py").write_text(DRIVER)
    words = [sys.executable, "-m", "caffe", "run", "all.py", str(len(CASES))]
    return subprocess.check_output(words, cwd=folder, text=True).split("##\n")


@pytest.mark.parametrize("number", range(len(CASES)), ids=[claim for claim, _, _ in CASES])
def test_as_in_python_2(outputs, number):
    assert outputs[number] == CASES[number][2]

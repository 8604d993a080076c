"""The tests give one result, whatever the shell that starts them has set."""

import os
import shlex
import subprocess
import sys
from pathlib import Path


def test_an_exported_log_level_does_not_reach_the_commands_that_tests_start():
    Path("test_child.py").write_text("""
import subprocess, sys

def test_child_logs():
    code = "import caffe; caffe.log('h\\xe9llo')"
    assert "h\\xe9llo".encode() in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr
""")
    exported = {"GLOG_minloglevel": "2", "PYTHONIOENCODING": "ascii"}
    words = [
        "-m",
        "pytest",
        "-p",
        "conftest",
        "-o",
        f"pythonpath={shlex.quote(str(Path(__file__).parent))}",
        "test_child.py",
    ]

    done = subprocess.run([sys.executable, *words], env=os.environ | exported, capture_output=True, text=True)

    assert "1 passed" in done.stdout, done.stdout + done.stderr

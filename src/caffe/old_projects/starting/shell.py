"""Shell scripts, and the `python` that they and old scripts call."""

import atexit
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import recaffe_command

CAFFE = [sys.executable, "-P", os.path.abspath(recaffe_command.__file__)]
PYTHON = """#!/bin/sh
if [ "$1" = -u ]; then shift; export PYTHONUNBUFFERED=1; fi
case $1 in -m | -c | [!-]*) exec {caffe} run "$@" ;; esac
exec {python} "$@"
"""


def interpreter_of(path: str, first_line: bytes) -> list[str] | None:
    """Return the command that runs a shell script, or None if the file is not one."""
    words = os.fsdecode(first_line[2:]).split() if first_line.startswith(b"#!") else []
    if any(os.path.basename(word) in ("sh", "bash", "dash", "ksh", "zsh") for word in words):
        return words
    return [shutil.which("bash") or "sh"] if path.endswith(".sh") else None


@cache
def offer_python() -> None:
    """Put a `python` on this process's PATH, so that `python old.py` runs `caffe run old.py`."""
    folder, owner = tempfile.mkdtemp(prefix="caffe-"), os.getpid()
    atexit.register(lambda: shutil.rmtree(folder, ignore_errors=True) if os.getpid() == owner else None)
    for name in "python", "python2", "python2.7":
        program = Path(folder, name)
        program.write_bytes(
            os.fsencode(PYTHON.format(caffe=shlex.join(CAFFE), python=shlex.quote(sys.executable)))
        )
        program.chmod(0o755)
    os.environ["PATH"] = os.pathsep.join([folder, os.environ.get("PATH", os.defpath)])


def run_shell_script(words: list[str]) -> int:
    offer_python()
    with subprocess.Popen(words) as process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to the script too
        signal.signal(signal.SIGTERM, lambda number, _: process.send_signal(number))
    return process.returncode if process.returncode >= 0 else 128 - process.returncode

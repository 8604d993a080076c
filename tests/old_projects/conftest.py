import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import recaffe_command


@pytest.fixture
def write():
    """write({path: text}), with each text's common indentation taken off."""

    def write_files(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(textwrap.dedent(text).removeprefix("\n"))

    return write_files


@pytest.fixture
def start():
    """start(*words, status=0, **environment) runs the installed command, and gives its stdout and stderr."""

    def start_command(*words, status=0, cwd=None, **environment):
        if "PYTHONPATH" in environment and "PYTHONPATH" in os.environ:
            environment["PYTHONPATH"] += os.pathsep + os.environ["PYTHONPATH"]
        command = [sys.executable, "-P", recaffe_command.__file__, *words]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=120
        )
        assert done.returncode == status, done.stderr
        return done.stdout, done.stderr

    return start_command

"""Runs the workers of `caffe train` on one machine.

Each is a process that runs the same command. They find each other through a private folder, and if one fails
the launcher stops the rest.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..core.errors import CaffeError, SettingError
from ..core.workers import LostWorkerError
from ..old_projects.starting.shell import CAFFE
from .ending import end_now
from .failures import explaining_shortages
from .stopping import SIGNALS

LOST_CONTACT = 3  # the status of a worker that only noticed another's failure
TERMINATED = 128 + signal.SIGTERM
GRACE = 2.0  # seconds, for a worker to end by itself


def launch(words: list[str], count: int) -> int:
    """Run `count` workers to their end. Return the job's status, or raise the error that ended it."""
    if os.name != "posix":  # signals must be passed on, and gloo kept to the loopback interface
        raise SettingError("several workers need Linux or macOS", hint="On Windows, use WSL.")
    processes: list[subprocess.Popen[bytes]] = []

    def forward(number: int, frame: object) -> None:
        for process in processes:
            process.send_signal(number)

    with tempfile.TemporaryDirectory(prefix="caffe-") as folder:
        before = {number: signal.signal(number, forward) for number in SIGNALS}
        try:
            # Workers import from where this process does, and -P adds nothing that might hide a package.
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
            for rank in range(count):
                command = [*CAFFE, *words, f"-meet={folder}", f"-rank={rank}"]
                processes.append(subprocess.Popen(command, stdin=subprocess.PIPE, env=environment))
            return outcome(wait(processes), Path(folder))
        finally:
            for process in processes:
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=GRACE)  # closes its pipe, so that it ends its own children
                process.kill()
                process.wait()
            for number, handler in before.items():
                signal.signal(number, handler)


def wait(processes: list[subprocess.Popen[bytes]]) -> list[int | None]:
    """Wait until all workers have ended or one has failed, and return their statuses.

    A worker that lost contact is not the cause, so the one that is gets a moment to end too.
    """
    deadline = float("inf")
    while True:
        statuses = [process.poll() for process in processes]
        failures = set(statuses) - {None, 0, TERMINATED}
        if None not in statuses or failures - {LOST_CONTACT} or time.monotonic() > deadline:
            return statuses
        if failures:
            deadline = min(deadline, time.monotonic() + GRACE)
        time.sleep(0.05)


def outcome(statuses: list[int | None], folder: Path) -> int:
    """Return the job's status, or raise the error of the worker that caused its failure."""
    failed = [(status, rank) for rank, status in enumerate(statuses) if status and status != TERMINATED]
    if not failed:
        return max(status or 0 for status in statuses)
    status, rank = min(failed, key=lambda failure: failure[0] == LOST_CONTACT)
    if (report := folder / f"error{rank}").exists():
        raise CaffeError(report.read_text("utf-8"))
    ending = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
    raise CaffeError(f"worker {rank} {ending}, so the others were stopped")


def as_worker(work: Callable[[], int], folder: str, rank: int) -> int:
    """Do a worker's work. An error goes to a file, so that the launcher shows it once for all workers."""
    threading.Thread(target=end_with_launcher, daemon=True).start()
    try:
        with explaining_shortages():
            return work()
    except CaffeError as error:
        Path(folder, f"error{rank}").write_bytes(str(error).encode(errors="backslashreplace"))
        return LOST_CONTACT if isinstance(error, LostWorkerError) else 1


def end_with_launcher() -> None:
    """End this worker when its stdin closes, which happens however the launcher dies."""
    os.read(sys.stdin.fileno(), 1)
    end_now(1)

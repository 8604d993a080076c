"""The numbers in the log of a training run, ours or Caffe's."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import nan

from ..core.errors import ParseError
from .files import FilePath, read_lines

# A job scheduler may put its own words first, and later releases of glog add the year.
LINE = re.compile(r"[IWEF](?:\d{4})?(\d{4}) (\d\d):(\d\d):(\d\d\.\d{1,9}) +\d+ [^\s\]]{1,200}\] +(.*)")
NUMBER = r"[-+]?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|nan|inf)"
PROGRESS = re.compile(
    rf"Iteration (?P<iteration>\d{{1,18}})(?: \([^)]*\))?, "
    rf"(?:loss = (?P<loss>{NUMBER})|lr = (?P<rate>{NUMBER})|Testing net(?: \(#(?P<net>\d{{1,9}})\))?)"
)
OUTPUT = re.compile(
    rf"(?P<phase>Train|Test) (?:net output #\d+: (?P<name>.*?) =|(?P<old_name>score #\d+):) "
    rf"(?P<value>{NUMBER})(?P<weighted> \(\* {NUMBER} = {NUMBER} loss\))?$"
)


@dataclass
class Row:
    """The outputs that were logged for one iteration."""

    iteration: int
    seconds: float  # since the solver started
    values: dict[str, float] = field(default_factory=dict)


@dataclass
class TrainingLog:
    train: list[Row] = field(default_factory=list)
    test: list[Row] = field(default_factory=list)
    losses: list[tuple[int, float]] = field(default_factory=list)  # the total, smoothed
    rates: list[tuple[int, float]] = field(default_factory=list)
    loss_names: set[str] = field(default_factory=set)  # the outputs that have a loss weight

    def rates_at(self, rows: list[Row]) -> list[float]:
        """For each row, the last rate that was logged by its iteration."""
        by_iteration = dict(self.rates) or {0: nan}
        known = sorted(by_iteration)
        return [by_iteration[known[max(bisect_right(known, row.iteration) - 1, 0)]] for row in rows]


def read_training_log(path: FilePath) -> TrainingLog:
    found, iteration, test_net = TrainingLog(), None, 0
    counts: dict[str, int] = {}  # an output with several values has a line for each, under one name
    for seconds, message in messages(path):
        if progress := PROGRESS.match(message):
            iteration, test_net, counts = int(progress["iteration"]), int(progress["net"] or 0), {}
            for series, value in (found.losses, progress["loss"]), (found.rates, progress["rate"]):
                if value:
                    series.append((iteration, float(value)))
        elif iteration is not None and (output := OUTPUT.match(message)):
            rows = found.train if output["phase"] == "Train" else found.test
            if not rows or rows[-1].iteration != iteration:
                rows.append(Row(iteration, seconds))
            name = output["old_name"] or output["name"]
            index = counts[name] = counts.get(name, -1) + 1
            if index:
                name += f"[{index}]"
            if test_net:
                name += f" (net #{test_net})"
            rows[-1].values[name] = float(output["value"])
            if output["weighted"]:
                found.loss_names.add(name)
    if not (found.losses or found.train or found.test):
        raise ParseError(
            "this is not the log of a training run: no line gives an iteration's loss or scores",
            hint="The log goes to stderr: caffe train -solver solver.prototxt 2> train.log",
            place=os.fsdecode(path),
        )
    return found


def messages(path: FilePath) -> Iterator[tuple[float, str]]:
    """Each line's time and message. Time counts from the first "Solving", or else from the first line."""
    day, days, start, solving = "", 0, None, False
    for _, line in read_lines(path):
        if (parts := LINE.search(line)) is None:
            continue
        today, hours, minutes, seconds, message = parts.groups()
        if today != day:
            day, days = today, days + days_between(day or today, today)
        time = ((days * 24 + int(hours)) * 60 + int(minutes)) * 60 + float(seconds)
        if start is None or (not solving and message.startswith("Solving")):
            start, solving = time, message.startswith("Solving")
        yield round(time - start, 6), message


def days_between(first: str, second: str) -> int:
    """The days from one date to another. Both are MMDD, since glog's lines have no year."""
    length, february = (366, 29) if "0229" in (first, second) else (365, 28)
    months = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    before, after = (sum(months[: int(day[:2]) - 1]) + int(day[2:]) for day in (first, second))
    return (after - before + 1) % length - 1  # around midnight, threads may log out of order

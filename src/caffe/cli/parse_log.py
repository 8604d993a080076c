"""Turn a training log into two tables, LOG.train and LOG.test, with a row for each iteration that it reports.

Example:
  caffe parse_log train.log results/
"""

import csv
import io
import os
from argparse import Namespace

from ..formats.files import writing
from ..formats.training_log import Row, read_training_log
from .flags import Parser


def character(text: str) -> str:
    if len(text := text.replace(r"\t", "\t")) != 1 or text in '"\r\n':
        raise ValueError(text)
    return text


def add_arguments(parser: Parser) -> None:
    parser.add_argument("log", metavar="LOG", help="a log of caffe train, or of the original Caffe")
    parser.add_argument(
        "folder", metavar="DIR", nargs="?", default=".", help="where to write the tables (default: here)"
    )
    parser.flag(
        "delimiter",
        "the character between columns (default: a comma)",
        type=character,
        default=",",
        metavar="C",
    )


def run(args: Namespace) -> None:
    found = read_training_log(args.log)
    for extension, rows in ("train", found.train), ("test", found.test):
        path = os.path.join(args.folder, f"{os.path.basename(args.log)}.{extension}")
        with writing(path) as stream:
            stream.write(table(rows, found.rates_at(rows), args.delimiter).encode(errors="surrogateescape"))
        if args.verbose:
            print(f"Wrote {path}")


def table(rows: list[Row], rates: list[float], delimiter: str) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row.values))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(["NumIters", "Seconds", "LearningRate", *names])
    for row, rate in zip(rows, rates, strict=True):
        writer.writerow([float(row.iteration), row.seconds, rate, *map(row.values.get, names)])
    return text.getvalue()

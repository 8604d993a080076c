"""Fuzz a parser of databases, records, images or lists, guided by coverage. It needs `pip install atheris`.

    python tools/fuzz_data.py lmdb -max_total_time=600

Without arguments it lists the formats. Flags go to libFuzzer, which saves an input that raises anything but a
CaffeError as crash-*. To replay one, give its path after the format.
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

with atheris.instrument_imports(include=["caffe.data"]):
    from data.parsers import FORMATS

    from caffe.core import log


def main(name: str = "", *words: str) -> None:
    if name not in FORMATS:
        sys.exit(f"usage: fuzz_data.py {'|'.join(FORMATS)} [libFuzzer's flags]")
    log.set_level(2)
    warnings.filterwarnings("ignore", module="PIL")
    with tempfile.TemporaryDirectory() as temporary:
        folder, corpus = Path(temporary), Path(temporary, "corpus")
        corpus.mkdir()
        for number, sample in enumerate(FORMATS[name].samples(folder)):
            (corpus / str(number)).write_bytes(sample)
        replays = any(not word.startswith("-") for word in words)
        arguments = [sys.argv[0], "-timeout=10", *words, *[str(corpus)] * (not replays)]
        atheris.Setup(arguments, partial(FORMATS[name].survives, folder))
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

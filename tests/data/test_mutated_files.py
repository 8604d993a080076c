import random
import shutil

import pytest
from data.parsers import FORMATS, replace
from data.samples import CAFFES_FILES

from caffe import CaffeError
from caffe.data.databases import open_database


def mutations(data, count, seed=0):
    chance = random.Random(seed)
    used = [place for place, byte in enumerate(data) if byte]  # an LMDB is mostly zeros
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(chance.choice([1, 1, 2, 8])):
            place = min(chance.choice(used) + chance.choice([0, 0, 1, 3]), len(data) - 1)
            changed[place] = chance.choice(
                [0, 255, changed[place] ^ 1 << chance.randrange(8), chance.randrange(256)]
            )
        yield bytes(changed)
        yield data[: chance.randrange(len(data))]


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("name", FORMATS)
def test_a_changed_or_cut_file_gives_a_result_or_a_caffe_error(name, tmp_path):
    form, refused = FORMATS[name], 0
    samples = form.samples(tmp_path)
    for sample in samples:
        form.read(tmp_path, sample)
        for data in mutations(sample, 300 // len(samples)):
            try:
                form.read(tmp_path, data)
            except CaffeError:
                refused += 1
    assert refused


@pytest.mark.parametrize("name", ["000005.ldb", "000009.log", "MANIFEST-000007"])
def test_no_changed_byte_of_a_leveldb_is_misread(name, tmp_path):
    shutil.copytree(CAFFES_FILES / "table_leveldb", "db", copy_function=shutil.copyfile)
    clean, sound = list(open_database("db").records()), (tmp_path / "db" / name).read_bytes()
    for place in range(len(sound)):
        replace(tmp_path / "db" / name, sound[:place] + bytes([sound[place] ^ 4]) + sound[place + 1 :])
        try:
            assert list(open_database("db").records()) == clean
        except CaffeError as error:
            assert name in str(error)

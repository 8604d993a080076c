"""How many threads a net gets by default."""

import os

import pytest

import caffe
from caffe.core import threads


@pytest.fixture
def cores(monkeypatch):
    """The cores that the process may use, on a machine without quotas."""
    allowed = set(range(8))
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: allowed, raising=False)
    monkeypatch.setattr(threads, "quotas", lambda *paths: [])
    threads.most_threads.cache_clear()
    yield allowed
    threads.most_threads.cache_clear()


@pytest.mark.parametrize(
    ("value", "count"), [("3", 3), (" 2,4", 2), ("64", 8), ("0", 8), ("-1", 8), ("", 8), ("all", 8)]
)
def test_omp_num_threads_limits_the_default(cores, monkeypatch, value, count):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert caffe.get_num_threads() == count


def test_the_default_follows_a_change_of_affinity(cores):
    assert caffe.get_num_threads() == 8
    cores.intersection_update({2, 5})
    assert caffe.get_num_threads() == 2


def test_a_count_that_is_set_outranks_both(cores, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    caffe.set_num_threads(12)
    assert caffe.get_num_threads() == 12

import gc
import sys

import torch
from training import classifier, write_solver

import caffe


def in_use():
    """Python's blocks of memory, and the bytes of every tensor."""
    gc.collect()
    # The cache of types fills slowly, with the names of attributes.
    sys._clear_internal_caches() if sys.version_info >= (3, 13) else sys._clear_type_cache()
    storages = (x.untyped_storage() for x in gc.get_objects() if type(x) is torch.Tensor)
    return sys.getallocatedblocks(), sum({x.data_ptr(): x.nbytes() for x in storages}.values())


def test_memory_is_flat_over_steps_tests_and_snapshots():
    caffe.set_num_threads(1)
    caffe.init_log(1)  # pytest would keep the records
    settings = 'type: "Adam" display: 5 average_loss: 20 test_iter: 1 test_interval: 10 snapshot: 100'
    net = classifier().replace("batch_size", "prefetch: 0 batch_size")  # so that no batch is in flight
    solver = caffe.get_solver(write_solver(net, settings))
    solver.step(100)
    blocks, tensor_bytes = in_use()

    solver.step(300)

    later_blocks, later_tensor_bytes = in_use()
    assert later_tensor_bytes == tensor_bytes
    assert later_blocks - blocks < 300

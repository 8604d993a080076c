"""Trains one runtime on the batches that it is given, and prints its losses and its accuracy as JSON.

Like contender.py, this also runs under the real Caffe's Python 3.6.
"""

import json
import os
import sys

import numpy as np

os.environ["GLOG_minloglevel"] = "2"  # noqa: SIM112


def pycaffe(job):
    import caffe

    solver = caffe.SGDSolver(job["solver"])
    solver.net.copy_from(job["weights"])
    tester = caffe.Net(job["prototxt"], caffe.TEST)
    tester.share_with(solver.net)

    def step(pictures, labels):
        solver.net.blobs["data"].data[...], solver.net.blobs["label"].data[...] = pictures, labels
        solver.step(1)
        return float(solver.net.blobs["loss"].data)

    return step, lambda pictures: tester.forward(data=pictures)["prob"]


def pytorch(job):
    import torch
    from plain_torch import PlainNet, read_solver

    net, solver = PlainNet(job), read_solver(job["solver"])
    optimizer = torch.optim.SGD(
        net.parameters(), solver.base_lr, solver.momentum, weight_decay=solver.weight_decay
    )
    rates = torch.optim.lr_scheduler.PolynomialLR(optimizer, solver.max_iter, solver.power)

    def step(pictures, labels):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(
            net.train()(net.tensors({"data": pictures})), torch.tensor(labels).long()
        )
        loss.backward()
        optimizer.step()
        rates.step()
        return loss.item()

    return step, torch.no_grad()(lambda pictures: net.eval()(net.tensors({"data": pictures})).numpy())


def main(job):
    step, scores = (pytorch if job["runtime"] == "PyTorch" else pycaffe)(job)
    data = dict(np.load(job["data"]))
    losses = [step(data["pictures"][batch], data["labels"][batch]) for batch in data["batches"]]
    tests = data["test_pictures"].reshape(-1, data["batches"].shape[1], *data["pictures"].shape[1:])
    classes = np.concatenate([scores(pictures).argmax(1) for pictures in tests])
    print(json.dumps({"losses": losses, "accuracy": float(np.mean(classes == data["test_labels"]))}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))

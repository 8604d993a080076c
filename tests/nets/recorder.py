"""Run by the real Caffe's Python 3.6: plays the scripts in a folder, and records what each step leaves.

NAME.json and NAME.in.npz give NAME.npz, a case as in tests/cases. A script on which Caffe aborts gives none.
"""

import glob
import json
import os

import numpy as np

import caffe


def record(name):
    with open(name + ".json") as stream:
        steps = json.load(stream)
    arrays, net = dict(np.load(name + ".in.npz")), None
    for index, step in enumerate(steps):
        options = {key: value for key, value in step.items() if key != "op"}
        if step["op"] == "net":
            net = caffe.Net(name + ".prototxt", getattr(caffe, step["phase"]))
        elif step["op"] == "structure":
            step["blobs"] = [[key, list(blob.shape)] for key, blob in net.blobs.items()]
            step["params"] = [[key, [list(x.shape) for x in blobs]] for key, blobs in net.params.items()]
            step["outputs"] = list(net.outputs)
        elif step["op"] == "reshape_blob":
            net.blobs[step["blob"]].reshape(*step["shape"])
        elif step["op"] in ("forward", "backward"):
            step["returns"] = sorted(getattr(net, step["op"])(**options))
        else:
            for reference in step.pop("references"):
                key = f"{index}:{reference}"
                if step["op"] == "set":
                    view(net, reference)[...] = arrays[key]
                else:
                    arrays[key] = view(net, reference).copy()
    np.savez(name + ".npz", case=json.dumps({"rtol": 1e-4, "atol": 0, "steps": steps}), **arrays)


def view(net, reference):
    field, name, *index = reference.split(":")
    blob = net.params[name][int(index[0])] if index else net.blobs[name]
    return blob.diff if field.endswith("diff") else blob.data


if __name__ == "__main__":
    for path in sorted(glob.glob("*.json")):
        if os.fork() == 0:
            try:
                os.dup2(os.open(path[:-5] + ".log", os.O_WRONLY | os.O_CREAT), 2)
                record(path[:-5])
            finally:
                os._exit(0)
        os.wait()

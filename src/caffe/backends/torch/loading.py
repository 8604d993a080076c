"""Importing torch, with the process set up for it."""

import os
import sys

from ...core.errors import import_extra
from ...core.forking import BUILD_LOCK

# How often an idle OpenMP thread polls for work before it sleeps. With the default of 300,000, a step
# takes many times as long whenever another process, or our own prefetching, wants the core.
SPINS = "5000"


def import_torch(purpose: str) -> None:
    if sys.modules.get("torch"):
        return
    if ours := not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys():
        os.environ["GOMP_SPINCOUNT"] = SPINS
    try:
        with BUILD_LOCK:
            import_extra("torch", "train", purpose)
    finally:
        if ours:
            del os.environ["GOMP_SPINCOUNT"]

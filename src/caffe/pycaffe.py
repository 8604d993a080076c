"""The names of pycaffe's inner module, which scripts import."""

# ruff: noqa: F401

from . import (
    NCCL,
    AdaDeltaSolver,
    AdaGradSolver,
    AdamSolver,
    NesterovSolver,
    Net,
    RMSPropSolver,
    SGDSolver,
    Timer,
)

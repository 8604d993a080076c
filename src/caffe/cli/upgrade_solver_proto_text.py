"""Rewrite a solver in today's form, with `type` for `solver_type`. Comments are dropped.

Example:
  caffe upgrade_solver_proto_text old.prototxt new.prototxt
"""

from argparse import Namespace

from ..core import log
from ..core.errors import SettingError
from ..formats import prototxt
from .upgrade_net_proto_text import add_arguments

__all__ = ["add_arguments", "run"]


def run(args: Namespace) -> None:
    if not (solver := prototxt.read_solver(args.old)).ListFields():
        raise SettingError("the solver has no settings", place=args.old)
    prototxt.write(solver, args.new)
    log.logger.info("Wrote upgraded SolverParameter text proto to %s", args.new)

"""Workers that `multiprocessing` starts afresh, by "spawn" or "forkserver", begin with a call of ours."""

import pickle
from collections.abc import Callable
from multiprocessing import forkserver, spawn
from typing import Any

import recaffe_command

Start = Callable[[dict[str, Any], Any], dict]

plain_preparation = spawn.get_preparation_data


class Preparation(dict):
    """The first thing that a worker unpickles, and so the only hook that comes before its main module."""

    def __init__(self, data: dict[str, Any], start: Start, state: Any) -> None:
        super().__init__(data)
        # Unpickling these imports recaffe, which has to wait until `call` has cleared the way to it.
        self._pickled = pickle.dumps((start, state))

    def __reduce__(self) -> tuple:
        return recaffe_command.call, (f"{__name__}:{begin.__name__}", dict(self), self._pickled)


def begin(data: dict[str, Any], pickled: bytes) -> dict:
    start, state = pickle.loads(pickled)
    return start(data, state)


def begin_with(start: Start, state: Callable[[], Any]) -> None:
    """`start` gets what `spawn.prepare` would and the parent's `state()`, and returns what is left to do."""
    spawn.get_preparation_data = lambda name: Preparation(plain_preparation(name), start, state())
    forkserver.set_forkserver_preload([])  # the server would import the main module untranslated


def begin_as_usual() -> None:
    spawn.get_preparation_data = plain_preparation

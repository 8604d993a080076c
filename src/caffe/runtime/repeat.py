"""A segment's last forward, once more on new input values.

A small net's kernels take less time than finding out what to run. So while nothing but the inputs' values
has changed, a forward skips all of that.
"""

from operator import attrgetter

from ..backends.session import Session
from ..core.memory import Memory, changes
from ..core.threads import threads_lately
from ..ir.graph import Value
from .run import Run

state_of = attrgetter("source", "in_demand")


class Repeat:
    """The blobs that the run left out go on referring to it, so they need not be told of each forward."""

    def __init__(
        self,
        run: Run,
        session: Session,
        inputs: list[tuple[Value, Memory]],
        produced: list[Memory],
        owed: list[Memory],
        change: int | None,
    ) -> None:
        """`change` is the latest that the segment has taken account of."""
        self.run, self._session, self._inputs, self._produced, self._owed = (
            run,
            session,
            inputs,
            produced,
            owed,
        )
        self._untouched = [(run, False)] * len(owed)
        self._change, self._threads = change, threads_lately()

    def try_again(self) -> bool:
        """False if a shape, a weight or the threads have changed, or a left-out blob has been used."""
        if (
            self._change != changes.latest
            or self._threads != threads_lately()
            or list(map(state_of, self._owed)) != self._untouched
        ):
            return False
        feeds = {}
        for value, memory in self._inputs:
            feeds[value] = memory.loan(value.shape)
        for index, array in enumerate(self._session(feeds)):
            self._produced[index].take(array)
        self.run.renew(feeds)
        return True

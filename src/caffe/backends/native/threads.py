"""Threads that run a schedule, with the interpreter lock released from its first call to its last.

A schedule is a list of *stages*, a stage a list of independent *items*, and an item a list of calls.
Each thread has a *share* of every stage, the same in every run, so its data tends to stay in its cache.
When that is done, it takes from the others' shares. A stage waits for items and never for threads, so
a helper that is late, asleep or gone is simply not missed.

Counters only grow: run n of a share of k items takes the tickets from n k up to (n + 1) k. A helper
that wakes up in a run long finished therefore finds no ticket, and can do no harm.
"""

import ctypes
import sys
import threading
import weakref
from array import array
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from operator import index
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.forking import repaired_after_fork
from ...core.room import THREAD_BYTES, has_room
from .codegen.emitter import LONG, Emitter, Int, Local, Pointer
from .codegen.library import Call, EntryPoint, Library
from .schedule.arena import Address, Arena
from .schedule.regions import MADE_UP, MIDDLE, OFFSET_BITS

Task = list[Call]

MAX_ARGUMENTS = 56  # of a kernel
COUNTER_WORDS = 32  # a pair of cache lines each, since processors fetch them in pairs
STARTED, FINISHED, TICKETS = (i * COUNTER_WORDS for i in range(3))  # runs, items, then one per share

LATEST = np.zeros(1, np.int64)  # the schedule that started last. Helpers stop waiting for any other.

# Patience, in looks at a counter. A pause takes 15 to 50 ns.
SPINS = 500  # then offer the core to another thread between looks
YIELDS = 2000  # then sleep between looks; a helper between runs goes to sleep for good


@cache
def system_waits() -> dict[str, int]:
    """C functions that give up the core, at once and for `nap` units of time."""
    if sys.platform == "win32":
        give_way, sleep, nap = ctypes.windll.kernel32.SwitchToThread, ctypes.windll.kernel32.Sleep, 1
    else:
        libc = ctypes.CDLL(None)
        give_way, sleep, nap = libc.sched_yield, libc.usleep, 50
    addresses = [ctypes.cast(function, ctypes.c_void_p).value or 0 for function in (give_way, sleep)]
    return {"give_way": addresses[0], "sleep": addresses[1], "nap": nap}


def real_address(f: Emitter, x: Int, scratch: Int, regions: Pointer) -> Int:
    """An argument as a kernel needs it. All but made-up addresses stay as they are."""
    region = f.select(x < MADE_UP, f.integer(0), x - MADE_UP >> OFFSET_BITS)
    base = f.select(region < 1, scratch, f.load(regions + region * LONG, Int))
    return f.select(x < MADE_UP, x, base + (x & 2 * MIDDLE - 1) - MIDDLE)


def take_part(
    f: Emitter,
    leads: bool,
    *,
    me: Int,
    threads: Int,
    stages: Int,
    shares: Pointer,
    items: Pointer,
    calls: Pointer,
    counters: Pointer,
    bases: Pointer,
    latest: Pointer,
    identity: Int,
    give_way: Pointer,
    sleep: Pointer,
    nap: Int,
) -> None:
    """The leader starts a run and returns at its end. A helper stays for as long as runs keep coming.

    `shares` holds each share's first item, and `items` each item's first word in `calls`. Both end with
    the total. `bases` holds the real address of each thread's scratch, and then of each region.
    """
    arguments = f.reserve(f"[{MAX_ARGUMENTS} x i64]")

    def wait(counter: Pointer, goal: Int, give_up: str | None = None) -> None:
        looks = Local(f.integer(0))
        with f.forever() as reached:
            f.leave(reached, when=f.atomic_load(counter) >= goal)
            looks.value += 1
            f.pause()
            if give_up:
                f.leave(give_up, when=looks.value >= SPINS + YIELDS)
                f.leave(give_up, when=f.atomic_load(latest).differs_from(identity))
            with f.when(looks.value >= SPINS):
                f.call(f.select(looks.value < SPINS + YIELDS, give_way, sleep), nap)

    def run_item(item: Int) -> None:
        call, stop = Local(calls + f.entry(items + item)), calls + f.entry(items + item + 1)
        scratch, regions = f.load(bases + me * LONG, Int), bases + threads * LONG
        with f.forever() as done:
            length, kernel = f.load(call.value, Int), f.load(call.value + LONG, Pointer)
            with f.loop(length - 2 * LONG, LONG) as i:
                f.store(
                    arguments + i, real_address(f, f.load(call.value + 2 * LONG + i, Int), scratch, regions)
                )
            f.call(kernel, arguments)
            call.value += length
            f.leave(done, when=call.value >= stop)

    def drain(share: Int, run: Int) -> None:
        """Run items of this share until it has none left."""
        first = f.entry(shares + share)
        size, tickets = f.entry(shares + share + 1) - first, counters + TICKETS + share * COUNTER_WORDS
        taken = Local(f.integer(0))
        with f.forever() as empty:
            ticket = f.atomic_load(tickets)
            f.leave(empty, when=ticket >= (run + 1) * size)
            with f.when(f.compare_and_swap(tickets, ticket, ticket + 1)):
                run_item(first + ticket - run * size)
                taken.value += 1
        with f.when(taken.value >= 1):
            f.atomic_add(counters + FINISHED, taken.value)

    def run_stages(run: Int) -> None:
        earlier = run * f.entry(shares + stages * threads)
        with f.loop(stages) as stage:
            with f.loop(threads) as i:
                drain(stage * threads + f.select(me + i < threads, me + i, me + i - threads), run)
            wait(counters + FINISHED, earlier + f.entry(shares + (stage + 1) * threads))

    with f.flushing_denormals():
        if leads:
            f.atomic_store(latest, identity)
            run_stages(f.atomic_add(counters + STARTED, 1))
        else:
            with f.forever() as idle:
                started = f.atomic_load(counters + STARTED)
                run_stages(started - 1)
                wait(counters + STARTED, started + 1, give_up=idle)


class EncodedCalls(NamedTuple):
    words: NDArray[np.int64]  # each call's length, and then its record
    item_starts: NDArray  # in `words`, and then their end
    stage_sizes: NDArray  # in items

    def stage_ends(self) -> NDArray:
        return self.item_starts[self.stage_sizes.cumsum()]

    def joined(self) -> "EncodedCalls":
        """The same calls, with stages of one item joined, so that no thread waits between them."""
        alone = self.stage_sizes == 1
        follows = alone & np.roll(alone, 1) & (np.arange(len(alone)) > 0)
        starts = np.delete(self.item_starts, self.stage_sizes.cumsum()[follows] - 1)
        return EncodedCalls(self.words, starts, self.stage_sizes[~follows])


def encode(stages: list[list[Task]]) -> EncodedCalls:
    words: list[Any] = []
    starts = [0]
    for stage in stages:
        for item in stage:
            for call in item:
                record = call.record()
                assert len(record) <= MAX_ARGUMENTS
                words.append(LONG * (1 + len(record)))
                words.extend(record)
            starts.append(len(words))
    return EncodedCalls(np.array(array("q", words)), np.array(starts), np.array([*map(len, stages)], int))


class Timetable:
    """Stages, as the tables that `take_part` reads. It keeps alive all the memory that its calls point to."""

    def __init__(
        self, encoded: EncodedCalls, threads: int, bases: NDArray, library: Library, arena: Arena, kept: Arena
    ) -> None:
        self.threads, (words, starts, stages) = threads, encoded.joined()
        self._owners = library, arena, kept, LATEST
        self._counters = arena.zeros(TICKETS + len(stages) * threads * COUNTER_WORDS, dtype=np.int32)
        TIMETABLES.add(self)
        sizes = (stages[:, None] + np.arange(threads)[::-1]) // threads
        shares = arena.keep(np.append(0, sizes.cumsum()), np.int32)
        calls, items = arena.keep(words, np.int64), arena.keep(LONG * starts, np.int32)
        self._entries = []
        for thread in range(threads):
            call = library.get(take_part, thread == 0)(
                me=thread,
                threads=threads,
                stages=len(stages),
                shares=shares,
                items=items,
                calls=calls,
                counters=Address.of(self._counters),
                bases=Address.of(bases),
                latest=Address.of(LATEST),
                identity=id(self),
                **system_waits(),
            )
            function, *arguments = map(index, call.record())
            entry = EntryPoint(function)
            self._entries.append((entry, arena.keep(np.array(arguments), np.int64).byte))

    def take_part(self, thread: int) -> None:
        entry, arguments = self._entries[thread]
        entry(arguments)

    def recover(self) -> None:
        """Reset the counters in a forked child, since the fork may have caught a run half done."""
        self._counters[:] = 0


class ThreadPool:
    """The calling thread and its helper threads, which end with the pool. Hold `lock` around a run."""

    def __init__(self) -> None:
        self.reset()
        POOLS.add(self)

    def reset(self) -> None:
        """Start without helpers. A run starts as many as it needs."""
        self.lock = threading.Lock()
        self._inboxes: list[SimpleQueue] = []
        self._last: Callable[[], Timetable | None] = lambda: None

    def run(self, schedule: Timetable) -> None:
        if schedule.threads > 1:
            self._wake_helpers(schedule)
        schedule.take_part(0)

    def _wake_helpers(self, schedule: Timetable) -> None:
        while len(self._inboxes) < schedule.threads - 1:
            self._start_helper()
        for inbox in self._inboxes[: schedule.threads - 1]:
            # A helper that is still in native code sees this run by itself, and leaves its message unread.
            if not inbox.empty():
                if schedule is self._last():
                    continue
                with suppress(Empty):
                    inbox.get_nowait()
            inbox.put(weakref.ref(schedule))
        self._last = weakref.ref(schedule)

    def _start_helper(self) -> None:
        inbox: SimpleQueue = SimpleQueue()
        with suppress(RuntimeError):  # the system has no thread to spare, and the others do its share
            if has_room(THREAD_BYTES):
                threading.Thread(target=serve, args=(inbox, len(self._inboxes) + 1), daemon=True).start()
        weakref.finalize(self, inbox.put, None)
        self._inboxes.append(inbox)


def serve(inbox: SimpleQueue, thread: int) -> None:
    """A helper thread: it takes part in each schedule that it is sent."""
    while reference := inbox.get():
        if schedule := reference():
            schedule.take_part(thread)
        del schedule  # a sleeping helper must not keep a program alive


# A child has none of the helpers, and may have inherited a lock that was held.
TIMETABLES = repaired_after_fork(Timetable.recover)
POOLS = repaired_after_fork(ThreadPool.reset)

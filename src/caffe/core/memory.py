"""A blob's floats, wherever their newest copy is: on the host, on a device, or not yet computed.

Two kinds of array outlive a call, and weak references tell whether any is left. A *lease* is a user's
view: it may be written at any time, and must show every later value. A *loan* is what a backend reads
without a copy: it must never change, so the memory moves to another buffer before it is written.
"""

import weakref
from collections.abc import Callable
from itertools import count as counter
from math import prod
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from .device import HOST, Device, DeviceArray, Later, fetched_later
from .shapes import Floats, Shape

next_version = counter().__next__  # unique across memories, so one number also tells which memory


class Changes:
    """Lets a forward see with one comparison that no shape and no weight has changed.

    `latest` grows whenever a blob gets a new stamp, or a `watched` memory a new version.
    """

    latest = -1

    def note(self) -> int:
        self.latest = version = next_version()
        return version


changes = Changes()


class Source(Protocol):
    """Values that are computed only if someone reads them: a filler's, or a forward's inner blobs."""

    def produce(self, key: int) -> Floats:
        """A new row-major array."""


class Holder:
    """Wraps a buffer, and is alive for as long as any array that was made from it, or any slice of those."""

    __slots__ = ("__array_struct__", "__weakref__", "buffer")

    def __init__(self, buffer: Floats) -> None:
        self.buffer, self.__array_struct__ = buffer, buffer.__array_struct__


def nobody() -> None:
    """Stands for a dead weak reference."""


NO_FLOATS: Floats = np.empty(0, np.float32)


class Memory:
    """Float32 storage, allocated on first use and zero until written. Blobs may share one."""

    __slots__ = (
        "__weakref__",
        "_host",
        "_host_valid",
        "_key",
        "_lease",
        "_loan",
        "_resident",
        "_resident_private",
        "capacity",
        "count",
        "device",
        "in_demand",
        "source",
        "version",
        "watched",
    )

    def __init__(self, count: int) -> None:
        self.count = self.capacity = count
        self.version = next_version()  # changes with every write and every lease
        self.watched = False
        self.device = HOST  # the last to have written
        self.in_demand = False  # a user has read it since the last write, or holds a view
        self._host, self._host_valid = NO_FLOATS, False
        self._resident: DeviceArray | None = None  # on `device`, in any shape and layout
        self._resident_private = False  # nothing else refers to it
        self.source: Source | None = None  # what still owes the values
        self._key = 0
        self._lease: Callable[[], Holder | None] = nobody
        self._loan: Callable[[], Holder | None] = nobody

    def __repr__(self) -> str:
        return f"<Memory of {self.count} floats>"

    @property
    def leased(self) -> bool:
        """Whether a user's view is alive, in which case the values may change without notice."""
        return self._lease() is not None

    @property
    def is_clear(self) -> bool:
        """Whether the values are known to be zero without looking."""
        return not self._host_valid and self._resident is None and self.source is None

    def holds_zeros(self) -> bool:
        """Like `is_clear`, but it stays true after a user has read the zeros."""
        if self._host_valid:
            return (self.in_demand or self._lease() is not None) and not self._host.any()
        return self._resident is None and self.source is None

    # On the host

    def read(self, shape: Shape) -> Floats:
        """The values, to be used at once and not written."""
        self.in_demand = True
        size = prod(shape)
        return self._fetch(size)[:size].reshape(shape)

    def modify(self, shape: Shape) -> Floats:
        """The values, to be written at once."""
        size = prod(shape)
        return self._fetch_for_writing(size)[:size].reshape(shape)

    def lease(self, shape: Shape) -> Floats:
        """A view that stays live and writable for as long as it is kept."""
        self.in_demand = True
        host = self._fetch_for_writing(self.capacity)
        if (holder := self._lease()) is None:
            self._lease = weakref.ref(holder := Holder(host))
        whole = np.asarray(holder)
        return (whole if len(host) == (size := prod(shape)) else whole[:size]).reshape(shape)

    def loan(self, shape: Shape) -> Floats:
        """The present values, in an array that nothing will change. It is mostly no copy."""
        size = prod(shape)
        host = self._host if self._host_valid and len(self._host) >= size else self._fetch(size)
        # Lending part of a longer buffer would make the next write copy all of it.
        if self._lease() is not None or len(host) > size:
            return host[:size].reshape(shape).copy()
        if (holder := self._loan()) is None:
            self._loan = weakref.ref(holder := Holder(host))
        return np.asarray(holder).reshape(shape)

    def loan_later(self, shape: Shape) -> Later[Floats]:
        """The present values, which are waited for only when the result is called."""
        if self._host_valid or self._resident is None:
            values = self.loan(shape)
            return lambda: values
        return fetched_later(self.loan_on(self.device, shape), self.device)

    def write(self, values: ArrayLike) -> None:
        """Copy these values in."""
        leased = self._lease() is not None
        self.take(np.asarray(values) if leased else np.array(values, np.float32, order="C"))

    def take(self, values: Floats) -> None:
        """Like `write`, for a row-major float32 array that the caller gives up."""
        # A lease needs the whole capacity, so a user who keeps reading a shrunken blob keeps its buffer.
        stays = self.in_demand and values.size < len(self._host) and self._loan() is None
        self.in_demand = self._lease() is not None
        if self.in_demand or stays:
            self._host[: values.size].reshape(values.shape)[...] = values
        else:
            self._host, self._loan = values.ravel(), nobody
        self._host_valid, self._resident, self.source = True, None, None
        self.version = changes.note() if self.watched else next_version()

    def owe(self, source: Source, key: int = 0) -> None:
        """Let this source compute the values when they are first read."""
        if self._lease() is not None:
            return self.take(source.produce(key))
        self.source, self._key, self._resident = source, key, None
        self._host, self._host_valid = NO_FLOATS, False
        self.version = changes.note() if self.watched else next_version()

    def clear(self) -> None:
        """Set to zero."""
        self._host_valid, self._resident, self.source = self._lease() is not None, None, None
        if self._host_valid:
            self._host.fill(0)
        self.version = changes.note() if self.watched else next_version()

    # On a device

    def read_on(self, device: Device, shape: Shape) -> DeviceArray:
        """The values, for as long as the version stays the same."""
        if device is HOST:
            return self.read(shape)
        resident = self._resident
        if resident is not None and device is self.device:
            if resident.shape == shape:
                return resident
            if prod(resident.shape) == prod(shape):
                return resident.reshape(shape)
        value = device.zeros(prod(shape)).reshape(shape) if self.is_clear else device.upload(self.read(shape))
        if not self.leased:
            self.device, self._resident, self._resident_private = device, value, True
        return value

    def loan_on(self, device: Device, shape: Shape) -> DeviceArray:
        """The present values, in an array that nothing will change."""
        if device is HOST:
            return self.loan(shape)
        value = self.read_on(device, shape)
        self._resident_private = False
        return value

    def modify_on(self, device: Device, shape: Shape, change: Callable[[DeviceArray], object]) -> None:
        """Let a function write the values in place."""
        if device is HOST:
            change(self.modify(shape))
            return
        change(value := self.writable_on(device, shape))
        self.take_on(device, value, private=True)

    def writable_on(self, device: Device, shape: Shape) -> DeviceArray:
        """The values, in an array that may be written and must then be given to `take_on`."""
        value = self.read_on(device, shape)
        return value if self._resident is None or self._resident_private else device.copy_of(value)

    def take_on(self, device: Device, value: DeviceArray, private: bool = False) -> None:
        """Store a backend's result without a copy. Unless it is private, the backend may go on reading it."""
        if device is HOST:
            self.device = HOST
            return self.take(value)
        self.device, self.source = device, None
        self._host_valid = self.in_demand = self._lease() is not None
        if self._host_valid:
            device.download(value, self._host[: prod(value.shape)])
            self._resident = None
        else:
            self._host, self._resident, self._resident_private = NO_FLOATS, value, private
        self.version = changes.note() if self.watched else next_version()

    def _fetch(self, size: int) -> Floats:
        """The host's buffer, up to date and at least this long."""
        if not self._host_valid:
            if self.source is not None:
                host, self.source = self.source.produce(self._key).reshape(-1), None
            elif self._resident is not None:
                host = np.empty(prod(self._resident.shape), np.float32)
                self.device.download(self._resident, host)
            else:
                host = np.zeros(size, np.float32)
            self._host, self._host_valid, self._loan = host, True, nobody
        if len(self._host) < size:
            longer = np.zeros(size, np.float32)
            longer[: len(self._host)] = self._host
            self._host, self._loan = longer, nobody
        return self._host

    def _fetch_for_writing(self, size: int) -> Floats:
        if not self._host_valid or len(self._host) < size:
            self._fetch(size)
        if self._loan() is not None:
            self._host, self._loan = self._host.copy(), nobody
        self._resident = None
        self.version = changes.note() if self.watched else next_version()
        return self._host

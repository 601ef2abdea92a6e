"""A cache whose limit is in bytes, since one question's entry can be a thousand times the size of another's."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

MEGABYTE = 2**20
Value = TypeVar("Value")


class SizedCache(Generic[Value]):
    """Drops what was least recently used, but never its newest entry. Safe to share between threads."""

    def __init__(self, limit: int, size_of: Callable[[Value], int]) -> None:
        self.limit, self.size = limit, 0
        self._size_of, self._lock = size_of, Lock()
        self._entries = OrderedDict[Hashable, tuple[Value, int]]()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Value) -> Value:
        size = self._size_of(value)
        with self._lock:
            self.size += size - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, size
            while self.size > self.limit and len(self._entries) > 1:
                self.size -= self._entries.popitem(last=False)[1][1]
        return value

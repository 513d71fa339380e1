"""Lets the engine's stages work side by side. Kernels release the interpreter, so each can have a core."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def run_ahead(items: Iterator[T], most: int, name: str) -> Iterator[T]:
    """The same items, made on a thread of their own, at most so many beyond the one that the caller has."""
    with ThreadPoolExecutor(1, name) as pool:
        coming = deque(pool.submit(next, items, None) for _ in range(most))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item

"""Waiting: for something that gives no notice, or for several things at once."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
Item = TypeVar("Item")


def wait_for(what: str, probe: Callable[[], T | None], timeout: float, pause: float = 0.2) -> T:
    """Return the probe's first true result. A failed connection counts as "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        failure = None
        try:
            if result := probe():
                return result
        except OSError as error:
            failure = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}") from failure
        time.sleep(pause)


def concurrently(action: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
    """Like map(), with a thread an item. Unlike a pool's, these threads never delay an exit."""
    def settle(future: Future[T], item: Item) -> None:
        try:
            future.set_result(action(item))
        except BaseException as error:
            future.set_exception(error)

    futures: list[Future[T]] = []
    for item in items:
        futures.append(Future())
        threading.Thread(target=settle, args=(futures[-1], item), daemon=True).start()
    return [future.result() for future in futures]

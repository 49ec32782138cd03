"""Waiting for things that give no notice."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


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

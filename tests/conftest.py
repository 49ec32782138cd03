"""What every Python test shares."""

import itertools
import os
import socket
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]


@pytest.fixture(scope="session")
def programs():
    """The folder that holds the programs under test."""
    return (ROOT / os.environ.get("LIFEBOAT_BUILD", "build")).resolve()


@pytest.fixture(scope="session")
def shared_data():
    """Real BMC inventories and gmond dumps, which are kept outside the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def free_port():
    """Gives free loopback ports, in turn, from below the range that outgoing connections use."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    candidates = itertools.cycle(range(10000 + 2000 * worker, 12000 + 2000 * worker))

    def is_free(port, kind):
        with socket.socket(type=kind) as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                return False
        return True

    return lambda: next(
        port
        for port in candidates
        if is_free(port, socket.SOCK_STREAM) and is_free(port, socket.SOCK_DGRAM)
    )

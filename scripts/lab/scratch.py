"""A temporary folder that goes away even if its owner is killed."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    folder = tempfile.mkdtemp(prefix=prefix)
    # The janitor's input ends when this block does, or this process.
    with subprocess.Popen(["sh", "-c", 'read -r _; rm -rf "$0"', folder],
                          stdin=subprocess.PIPE, start_new_session=True):
        yield Path(folder)

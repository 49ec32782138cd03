"""Throw-away OpenSSH keys."""

import subprocess
from pathlib import Path


def make_key(path: Path) -> str:
    """Write a private key, and return its public half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", path],
                   check=True)
    return path.with_suffix(".pub").read_text()

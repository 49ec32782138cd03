"""Tells the main job twice on real Xen: with Lifeboat acting, and with it only advising."""

import argparse
import sys
import time
from pathlib import Path

from lab.story import CRITICAL_CELSIUS, Story


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds the built programs")
    parser.add_argument("--toolstack", choices=("xl", "libvirt"), default="xl")
    options = parser.parse_args()
    start = time.monotonic()

    def say(text: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - start), 60)
        print(f"[{minutes}:{seconds:02}] {text}", flush=True)

    acted = Story(options.programs, options.toolstack, "auto", say).tell()
    print()
    advised = Story(options.programs, options.toolstack, "advise", say).tell()
    print()

    warned = acted.warned_at is not None and acted.warned_at < CRITICAL_CELSIUS
    if not warned or not acted.job_survived or advised.job_survived:
        say(f"That is not how the story goes. The logs are in {options.programs}/lab-logs.")
        return 1
    say(f"Lifeboat saw it coming by {acted.warned_at:.0f} C, short of the critical "
        f"{CRITICAL_CELSIUS} C, and saved the job. Left to advise, it watched the job die.")
    return 0


if __name__ == "__main__":
    sys.exit(main())

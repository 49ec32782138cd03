"""Bring a lab up by hand, or run a command in one that is up, a test's included."""

import argparse
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from .cluster import FOLDER_PREFIX, NAMESPACE_LINK, Lab
from .namespace import JoinedNamespace
from .network import addresses_by_name
from .node import Node
from .waiting import concurrently


def bring_up(options: argparse.Namespace) -> int:
    with suppress(KeyboardInterrupt), Lab(options.hosts, options.programs) as lab:
        def create_guest(number: int) -> None:
            lab.hosts[(number - 1) % len(lab.hosts)].create_guest(number, options.toolstack)
        concurrently(create_guest, range(1, options.guests + 1))
        for host in lab.hosts:
            print(host.name, host.address, *host.domains())
        print(f"Consoles are in {lab.folder}. Ctrl-C ends the lab.", flush=True)
        signal.pause()
    return 0


def run_command(options: argparse.Namespace) -> int:
    namespace = JoinedNamespace((options.lab or find_only_lab()) / NAMESPACE_LINK)
    node = Node(namespace, options.node, addresses_by_name()[options.node])
    result = node.run(" ".join(options.command), check=False, timeout=options.timeout)
    sys.stdout.write(result.stdout)
    sys.stderr.write(result.stderr)
    return result.status


def find_only_lab() -> Path:
    folders = [folder for folder in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*")
               if (folder / NAMESPACE_LINK).exists()]
    if not folders:
        sys.exit("no lab is up")
    if len(folders) > 1:
        sys.exit(f"choose a lab with --lab: {' '.join(map(str, folders))}")
    return folders[0]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="lab-shell", description=__doc__)
    actions = parser.add_subparsers(required=True, dest="action")

    up = actions.add_parser("up", help="boot a lab and keep it until interrupted")
    up.set_defaults(handler=bring_up)
    up.add_argument("--hosts", type=int, default=3)
    up.add_argument("--guests", type=int, default=0, help="dealt out from node1 on")
    up.add_argument("--toolstack", choices=("xl", "libvirt"), default="xl")
    up.add_argument("programs", nargs="*", type=Path, help="put into each host's PATH")

    on = actions.add_parser("on", help="run a shell command on a host or guest")
    on.set_defaults(handler=run_command)
    on.add_argument("--lab", type=Path, help="the lab's folder, if several are up")
    on.add_argument("--timeout", type=float, default=600, help="in seconds")
    on.add_argument("node", choices=addresses_by_name(), metavar="NODE", help="node1, guest2, ...")
    on.add_argument("command", nargs=argparse.REMAINDER)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    try:
        return int(options.handler(options))
    except OSError as error:
        sys.exit("\n".join([f"lab-shell: {error}", *getattr(error, "__notes__", [])]))


if __name__ == "__main__":
    sys.exit(main())

"""Test hosts: each a network namespace, a capped job, and a gmond that sees only that host."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from xml.etree import ElementTree

from lab.gmond import Gmond
from lab.namespace import Namespace, PrivateNamespace

from .cgroup import cgroups_for, confine
from .plan import Fault
from .procfs import FILES, ProcView

HERE = Path(__file__).parent
MASTER = "10.91.0.254"
MTU = 9000


class ConfinedGmond(Gmond):
    """Reads the files in its folder in place of the machine's in /proc."""

    def _command_line(self) -> list[str | Path]:
        mounts = "".join(f'mount --bind "$0/{name}" /proc/{name} && ' for name in FILES)
        return ["unshare", "--mount", "--propagation", "private", "sh", "-c", f'{mounts} exec "$@"',
                self.folder, *super()._command_line()]


class Host:
    def __init__(self, job: subprocess.Popen[bytes], view: ProcView, gmond: Gmond) -> None:
        self._job = job
        self._view = view
        self._gmond = gmond

    def misbehave(self, fault: Fault) -> None:
        self._job.send_signal(signal.SIGRTMIN + list(Fault).index(fault))

    def calm_down(self) -> None:
        self._job.send_signal(signal.SIGUSR1)

    def update(self) -> None:
        if self._job.poll() is not None:
            log = (self._gmond.folder / "job.log").read_text()
            raise ChildProcessError(f"the job on {self._gmond.host} has died: {log}")
        self._view.update()

    def metrics(self) -> dict[str, str]:
        dump = ElementTree.fromstring(self._gmond.dump())
        return {metric.attrib["NAME"]: metric.attrib["VAL"] for metric in dump.iter("METRIC")}


@contextmanager
def running(namespace: Namespace, command: list[str | Path],
            log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with namespace.spawn(command, log) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def start_host(name: str, number: int, switch: PrivateNamespace, cgroup: Path, scratch: Path,
               seed: int) -> Iterator[Host]:
    folder = scratch / name
    folder.mkdir()
    with closing(PrivateNamespace()) as network:
        network.ip(f"link add eth0 mtu {MTU} type veth peer {name} mtu {MTU} netns {switch.path}",
                   f"address add 10.91.0.{number}/24 dev eth0", "link set eth0 up")
        switch.ip(f"link set {name} master switch up")
        command = [scratch / "workload", MASTER, folder / "data", str(seed + number)]
        with running(network, command, folder / "job.log") as job:
            confine(job.pid, cgroup)
            view = ProcView(folder, job.pid)
            with ConfinedGmond(folder, name, namespace=network) as gmond:
                yield Host(job, view, gmond)


@contextmanager
def start_hosts(names: list[str], scratch: Path, seed: int) -> Iterator[dict[str, Host]]:
    """Their one cable leads to a switch with the job's master on it, and no further."""
    subprocess.check_call(["cc", "-O2", "-D_GNU_SOURCE", "-pthread", "-o", scratch / "workload",
                           HERE / "workload.c"])
    with ExitStack() as stack:
        cgroups = stack.enter_context(cgroups_for(names))
        switch = stack.enter_context(closing(PrivateNamespace()))
        # Without an address of its own a bridge takes a port's, which changes as ports are added.
        switch.ip("link add switch address 02:00:00:00:00:fe up type bridge",
                  f"address add {MASTER}/24 dev switch")
        stack.enter_context(running(switch, [sys.executable, HERE / "master.py", MASTER],
                                    scratch / "master.log"))
        yield {name: stack.enter_context(start_host(name, n, switch, cgroups[name], scratch, seed))
               for n, name in enumerate(names, 1)}

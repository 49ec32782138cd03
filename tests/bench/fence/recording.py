"""Carries out a plan in real time, and notes what each gmond says."""

import sched
import time
from dataclasses import dataclass, field
from pathlib import Path

from .hosts import Host, start_hosts
from .plan import DURATION, Cluster, Injection

POLL_INTERVAL = 10

# The rest of config/gmond.conf's metrics would be this machine's, and the same on every host.
REAL = "bytes_in", "bytes_out", "cpu_idle", "mem_free", "proc_run", "proc_total"
MODELLED = {
    "cpu_user": "each thread's real CPU time, divided as the kernel's ticks have found the thread",
    "cpu_system": "likewise",
    "load_one": "the kernel's formula, over the real states of the host's threads",
    "load_five": "likewise",
    "cpu_wio": "idle time while one of the host's threads is seen waiting for the disk",
    "mem_total": "a host is said to have 64 MB",
}
METRICS = *REAL, *MODELLED


@dataclass
class Recording:
    rows: list[tuple[int, str, list[str]]] = field(default_factory=list)
    onsets: dict[str, float] = field(default_factory=dict)

    def write(self, path: Path, hosts: list[str]) -> None:
        lines = [("time", "host", *METRICS)]
        lines += [(str(when), host, *values) for when, host, values in self.rows if host in hosts]
        path.write_text("".join(",".join(line) + "\n" for line in lines))


def record(clusters: list[Cluster], scratch: Path, seed: int) -> Recording:
    recording = Recording()

    def poll(name: str, host: Host) -> None:
        metrics = host.metrics()
        recording.rows.append((int(time.time()), name, [metrics.get(key, "") for key in METRICS]))

    def inject(injection: Injection, host: Host) -> None:
        recording.onsets[injection.host] = time.time()
        host.misbehave(injection.fault)

    names = [name for cluster in clusters for name in cluster.hosts]
    with start_hosts(names, scratch, seed) as hosts:
        agenda = sched.scheduler()
        for place, (name, host) in enumerate(hosts.items()):
            phase = place / len(hosts)
            for second in range(DURATION):
                agenda.enter(second + phase, 0, host.update)
            for second in range(0, DURATION, POLL_INTERVAL):
                agenda.enter(second + phase * POLL_INTERVAL, 0, poll, (name, host))
        for cluster in clusters:
            for injection in cluster.victims + cluster.bursts:
                agenda.enter(injection.start, 0, inject, (injection, hosts[injection.host]))
                agenda.enter(injection.end, 0, hosts[injection.host].calm_down)
        agenda.run()
    return recording

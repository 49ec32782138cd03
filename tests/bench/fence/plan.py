"""What happens to which host, and when."""

import random
from dataclasses import dataclass
from enum import Enum

DURATION = 660
CLUSTERS = 3
HEALTHY_HOSTS = 16
ONSET = 60, 120
BURST_LENGTH = 60, 180


class Fault(Enum):
    """In the order of faults[] in workload.c."""
    LEAK = "memory leak"
    RUNAWAY = "runaway threads"
    DISK = "heavy I/O"
    FLOOD = "network flood"
    DEADLOCK = "deadlock"


# A cron job, a checkpoint and a file transfer, which are no faults.
BURSTS = Fault.RUNAWAY, Fault.DISK, Fault.FLOOD


@dataclass(frozen=True)
class Injection:
    host: str
    fault: Fault
    start: float  # seconds into the run
    end: float = DURATION


@dataclass(frozen=True)
class Cluster:
    """Each victim is judged on its own among the healthy hosts."""
    healthy: list[str]
    bursts: list[Injection]
    victims: list[Injection]

    @property
    def hosts(self) -> list[str]:
        return sorted(self.healthy + [victim.host for victim in self.victims])


def draw(seed: int) -> list[Cluster]:
    chance = random.Random(seed)
    size = HEALTHY_HOSTS + len(Fault)

    def burst(host: str, kind: Fault) -> Injection:
        start = chance.uniform(ONSET[0], DURATION / 2)
        return Injection(host, kind, start, start + chance.uniform(*BURST_LENGTH))

    def cluster(first: int) -> Cluster:
        hosts = chance.sample([f"node{n:02}" for n in range(first, first + size)], size)
        healthy, victims = hosts[:HEALTHY_HOSTS], hosts[HEALTHY_HOSTS:]
        return Cluster(healthy, list(map(burst, healthy, BURSTS)),
                       [Injection(host, fault, chance.uniform(*ONSET))
                        for host, fault in zip(victims, Fault)])

    return [cluster(1 + number * size) for number in range(CLUSTERS)]

"""Which moves are made, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab.rank import Load

from . import move
from .move import Case
from .results import Results
from .testbed import Testbed
from .tools import PLAIN_TCP, TOOLS

LINKS = ("unshaped", "slow")
LOADS: tuple[Load, ...] = ("light", "busy", "random")


@dataclass(frozen=True)
class Part:
    """Its ratio is the best peer's `figure` over that of `tool`. Others are `shown` once."""

    load: Load
    tool: str
    peers: tuple[str, ...]
    figure: str
    target: float
    shown: tuple[str, ...] = ()


PARTS = {
    "light": Part("light", "lifeboat", PLAIN_TCP, "seconds", 2, shown=("ssh", "libvirt")),
    "busy": Part("busy", "lifeboat", PLAIN_TCP, "seconds", 2),
    "staged": Part("light", "staged", PLAIN_TCP, "seconds", 4),
    "stall": Part("light", "lifeboat", PLAIN_TCP, "stall", 3),
    "random": Part("random", "lifeboat", ("ssh",), "seconds", 0.95),
}


@dataclass(frozen=True)
class Plan:
    parts: Sequence[Part]
    links: Sequence[str]
    tools: Sequence[str]
    runs: int

    def cases(self, load: Load, link: str) -> list[Case]:
        """Every other run is in reverse, so that no tool keeps one direction or predecessor."""
        parts = [part for part in self.parts if part.load == load]
        compared = {tool for part in parts for tool in (*part.peers, part.tool)}
        order = [tool for tool in TOOLS if tool in compared]
        tools = [tool for run in range(self.runs) for tool in order[::-1 if run % 2 else 1]]
        if link == self.links[0]:
            tools += [tool for part in parts for tool in part.shown]
        return [Case(load, link, tool) for tool in tools if tool in self.tools]


class Campaign:
    def __init__(self, testbed: Testbed, slow_mbit: float | None) -> None:
        self.results = Results()
        self.slow_mbit = slow_mbit
        self._testbed = testbed
        self._last_of_lifeboat: Case | None = None

    def run(self, plan: Plan, load: Load) -> None:
        """The moves replace any earlier ones of the same cases."""
        for link in plan.links:
            if not (cases := plan.cases(load, link)):
                continue
            self._testbed.limit_links(self._slow_rate() if link == "slow" else None)
            for case in cases:
                self.results.pop(case, None)
            for case in cases:
                self._move(case)

    def _move(self, case: Case) -> None:
        measured = move.measure(self._testbed, case, estimated=case == self._last_of_lifeboat,
                                least_window=self._least_window(case))
        if case.tool == "lifeboat":
            self._last_of_lifeboat = case
        self.results.setdefault(case, []).append(measured)
        print(f"{case.load:6} {case.link:8} {TOOLS[case.tool].title:23} {measured}", flush=True)

    def _least_window(self, case: Case) -> float:
        """Where lost steps are compared, Lifeboat's are counted for as long as its peer's."""
        peer = self.results.best(case.load, case.link, PLAIN_TCP, "seconds")
        if peer and (case.load, case.tool) == ("busy", "lifeboat"):
            return self.results.median(peer, "window")
        return 0

    def _slow_rate(self) -> float:
        """Half of the faster stock tool's rate, with a light guest on the unshaped link."""
        while self.slow_mbit is None:
            if peer := self.results.best("light", "unshaped", PLAIN_TCP, "seconds"):
                mbit = 8 * self.results.median(peer, "megabytes")
                self.slow_mbit = round(mbit / self.results.median(peer, "seconds") / 2)
                print(f"The slow link carries {self.slow_mbit} Mbit/s, half of the rate of"
                      f" {TOOLS[peer.tool].title}", flush=True)
            else:
                self._testbed.limit_links(None)
                for tool in PLAIN_TCP:
                    self._move(Case("light", "unshaped", tool))
        return self.slow_mbit

"""The moves measured so far, and their medians."""

import statistics
from collections.abc import Iterable

from lab.rank import Load

from .move import Case, Move


class Results(dict[Case, list[Move]]):
    def median(self, case: Case, figure: str) -> float:
        return float(statistics.median(getattr(move, figure) for move in self[case]))

    def best(self, load: Load, link: str, tools: Iterable[str], figure: str) -> Case | None:
        """The case with the least median, among those that were run."""
        cases = [case for tool in tools if (case := Case(load, link, tool)) in self]
        return min(cases, key=lambda case: self.median(case, figure)) if cases else None

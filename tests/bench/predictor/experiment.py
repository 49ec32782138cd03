"""What the parts of the benchmark share, each piece made when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import campaign, telemetry, tuning
from .backtest import Backtest

FAILING_BUDGET = 1  # false episodes in 1,000 host-days


@dataclass(frozen=True)
class Experiment:
    data: Path
    backtest: Backtest
    seed: int
    long_faults: int  # how many faults of an hour or more to draw
    worst: int  # how many of the worst-warned to list

    @cached_property
    def routine(self) -> list[telemetry.Telemetry]:
        return [telemetry.load(self.data, name) for name in telemetry.ROUTINE]

    @cached_property
    def runs(self) -> list[campaign.Run]:
        return campaign.draw(self.routine, self.seed, self.long_faults)

    @property
    def routine_with_rails(self) -> list[telemetry.Telemetry]:
        return [run.telemetry for run in self.runs[:len(self.routine)]]

    @cached_property
    def baselines(self) -> dict[str, tuning.Baseline]:
        budget = int(FAILING_BUDGET * sum(file.host_days for file in self.routine) / 1000)
        return {name: tuning.tune(name, self.routine_with_rails, self.runs, budget)
                for name in tuning.GRIDS}

"""How figures are printed."""

from collections.abc import Sequence
from typing import Any

# What a part adds to the benchmark's JSON.
Figures = dict[str, Any]


def heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def table(header: Sequence[str], rows: Sequence[Sequence[object]], labels: int = 1) -> None:
    """The first `labels` columns are set to the left, and the rest to the right."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    print()
    for line in lines:
        print("  ".join(cell.ljust(width) if place < labels else cell.rjust(width)
                        for place, (cell, width) in enumerate(zip(line, widths))).rstrip())


def targets(*rows: tuple[str, object, str, bool]) -> Figures:
    """Each row is what was measured, its figure, its target, and whether that is met."""
    table(("Lifeboat", "figure", "target", ""),
          [(*row, "met" if met else "MISSED") for *row, met in rows])
    return {name: bool(met) for name, *_, met in rows}

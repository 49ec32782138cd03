"""The moves' medians, and Lifeboat's figures beside their targets."""

from collections.abc import Iterator
from dataclasses import asdict

from bench.predictor import report
from bench.predictor.report import Figures

from .campaign import LINKS, PARTS, Part
from .move import Case
from .results import Results
from .tools import PLAIN_TCP, TOOLS

Target = tuple[str, object, str, bool]

ESTIMATE_TOLERANCE = 0.25
COLUMNS = {"seconds": ".1f", "stall": ".2f", "lost_steps": ".0f", "megabytes": ".0f"}


def figures(results: Results, parts: list[str]) -> Figures:
    by_link = {name: ratios for name in parts if (ratios := _ratios(results, PARTS[name]))}
    return {"ratios": {name: min(ratios.values()) for name, ratios in by_link.items()},
            "ratios_by_link": by_link,
            "cases": [asdict(case) | {"moves": [asdict(move) for move in moves]}
                      for case, moves in results.items()]}


def show(results: Results, parts: list[str]) -> Figures:
    """Returns which targets are met."""
    report.heading("Medians")
    report.table(("load", "link", "tool", "runs", "total s", "stall s", "lost steps", "MB"),
                 [(case.load, case.link, TOOLS[case.tool].title, len(moves),
                   *(format(results.median(case, name), form) for name, form in COLUMNS.items()))
                  for case, moves in results.items()], labels=3)
    return report.targets(*_ratio_targets(results, parts), *_busy_targets(results),
                          *_estimate_targets(results), _memory_target(results))


def _ratios(results: Results, part: Part) -> dict[str, float]:
    ratios = {}
    for link in LINKS:
        own = Case(part.load, link, part.tool)
        if own in results and (peer := results.best(part.load, link, part.peers, part.figure)):
            ratios[link] = results.median(peer, part.figure) / results.median(own, part.figure)
    return ratios


def _ratio_targets(results: Results, parts: list[str]) -> Iterator[Target]:
    for name in parts:
        part = PARTS[name]
        if ratios := _ratios(results, part):
            links = ", ".join(f"{link} {ratio:.2f}" for link, ratio in ratios.items())
            worst = min(ratios.values())
            yield (f"{name}, times better ({links})", f"{worst:.2f}", f">= {part.target:g}",
                   worst >= part.target)


def _busy_targets(results: Results) -> Iterator[Target]:
    for link in LINKS:
        own = Case("busy", link, "lifeboat")
        # Lost steps are those of the faster peer, whose window Lifeboat's matches.
        for figure, chosen_by in (("stall", "stall"), ("lost_steps", "seconds")):
            if own in results and (peer := results.best("busy", link, PLAIN_TCP, chosen_by)):
                ours, theirs = results.median(own, figure), results.median(peer, figure)
                yield (f"busy, {link}: {figure.replace('_', ' ')}", format(ours, COLUMNS[figure]),
                       f"<= {theirs:{COLUMNS[figure]}}", ours <= theirs)


def _estimate_targets(results: Results) -> Iterator[Target]:
    errors = [abs(move.estimate / move.seconds - 1) for moves in results.values()
              for move in moves if move.estimate is not None]
    target = f"<= {ESTIMATE_TOLERANCE:.0%}"
    if errors:
        yield (f"worst error of {len(errors)} estimates", f"{max(errors):.0%}", target,
               max(errors) <= ESTIMATE_TOLERANCE)
    elif any(case.tool == "lifeboat" and len(moves) > 1 for case, moves in results.items()):
        yield "worst error of estimates", "none given", target, False


def _memory_target(results: Results) -> Target:
    verdicts = [move.verified for moves in results.values() for move in moves]
    return "moves with memory verified", sum(verdicts), f"{len(verdicts)}", all(verdicts)

"""A host that turns suspect, has its guest staged, and fails."""

from typing import Any

from lab import health
from lab.deployment import Deployment
from lab.node import CommandError
from lab.stock import MOVE_TIMEOUT
from lab.waiting import wait_for

from .subject import Subject

STAGE_TIMEOUT = 240
POLL_PAUSE = 0.5


def stage_and_fail(deployment: Deployment, subject: Subject) -> float:
    """Returns the time at which the controller recorded `failing`."""
    host = subject.host

    def latest_move() -> dict[str, Any]:
        moves = [move for move in deployment.ask("moves")["moves"]
                 if move["guest"] == subject.guest.name and move["id"] not in earlier]
        return dict(moves[-1]) if moves else {}

    earlier = {move["id"] for move in deployment.ask("moves")["moves"]}
    try:
        health.slow_a_fan(host)
        wait_for(f"{subject.guest} to be staged", lambda: latest_move().get("staged"),
                 STAGE_TIMEOUT, POLL_PAUSE)
        health.overheat(host)
        wait_for("the staged move to end", lambda: latest_move()["outcome"] in ("moved", "failed"),
                 MOVE_TIMEOUT, POLL_PAUSE)
    finally:
        health.restore_readings(host)
    if latest_move()["outcome"] != "moved":
        raise CommandError(f"the staged move ended so: {latest_move()}")
    return max(float(event["time"])
               for event in deployment.ask(f"events --host {host.name}")["events"]
               if event["text"].startswith(f"{host.name} is failing"))

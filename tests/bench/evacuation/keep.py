"""Further trials in a lab that is already up, for profiling. They write no results."""

import os
import traceback
from pathlib import Path

from . import options, summary
from .campaign import LOADS, PARTS, Campaign
from .testbed import Testbed


def serve(fifo: Path, testbed: Testbed, campaign: Campaign) -> None:
    fifo.unlink(missing_ok=True)
    os.mkfifo(fifo, 0o600)
    try:
        # Open for writing too, so that it never ends and orders can queue up.
        with open(os.open(fifo, os.O_RDWR)) as orders:
            while True:
                print(f"\nReady: write options, 'reinstall' or 'quit' to {fifo}", flush=True)
                if (order := orders.readline().split()) == ["quit"]:
                    return
                try:
                    _obey(order, testbed, campaign)
                except (Exception, SystemExit):
                    traceback.print_exc()
    finally:
        fifo.unlink()


def _obey(order: list[str], testbed: Testbed, campaign: Campaign) -> None:
    if order == ["reinstall"]:
        testbed.reinstall()
    elif order:
        arguments = options.trial_parser().parse_args(order)
        campaign.slow_mbit = arguments.slow_mbit or campaign.slow_mbit
        for load in LOADS:
            campaign.run(options.plan_of(arguments), load)
        summary.show(campaign.results, list(PARTS))

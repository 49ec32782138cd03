"""The main job, as `make demo` tells it."""

import pytest

from lab.story import CRITICAL_CELSIUS, Story


def texts(ending, kind):
    return [event["text"] for event in ending.events if event["type"] == kind]


@pytest.mark.parametrize("toolstack", ["xl", "libvirt"])
def test_the_job_outlives_its_host(programs, toolstack):
    ending = Story(programs, toolstack, "auto", print).tell()
    assert ending.warned_at < CRITICAL_CELSIUS
    assert "rising" in texts(ending, "health")[-1]
    assert ending.survivors == {"guest1": "node1", "guest2": "node3"}
    assert ending.job_survived


@pytest.mark.parametrize("toolstack", ["xl", "libvirt"])
def test_in_advise_mode_the_job_dies(programs, toolstack):
    ending = Story(programs, toolstack, "advise", print).tell()
    assert texts(ending, "move_withheld") == [
        "would move guest2 from node2 to node3, but the mode is advise"]
    assert ending.survivors == {"guest1": "node1"}
    assert not ending.job_survived

"""What the source does about a guest that keeps rewriting its memory, or cannot be moved live."""

import os
import signal

import pytest

from standin import MEMORY_BYTES, until

OWN_CAP = 150


@pytest.fixture
def start_move(site):
    """At this bandwidth, the half of the memory that a busy guest rewrites takes a second."""
    def start(settings="", stop_at=None, broken=(), **traits):
        site.configure(f"bandwidth = 16; retry_after = 3600; {settings}")
        site.start_controller()
        source = site.add_host("source", broken=list(broken))
        target = site.add_host("target")
        guest = source.create_guest("guest", cap=OWN_CAP, own_cap=OWN_CAP, **traits)
        site.wait_until_ready(guest)
        if stop_at:
            source.stop_at(stop_at)
        site.lifeboat("migrate", "--no-wait", "guest", "target")
        return source, target, guest
    return start


def ended_move(site):
    return until("the move to end", lambda: [move for move in site.moves()
                                             if move["source_phase"] in ("moved", "aborted")])[0]


def await_cap(host, guest):
    return until("a cap", lambda: host.domain(guest)["cap"] != OWN_CAP and host.domain(guest))


def test_a_busy_guest_is_capped_and_its_busy_half_sent_once(site, start_move):
    source, target, guest = start_move(busy=True)
    assert await_cap(source, guest)["cap"] < OWN_CAP / 2
    move = ended_move(site)
    assert (move["outcome"], move["method"]) == ("moved", "capped")
    assert target.memory_of(guest) == guest.memory and target.domain(guest)["cap"] == OWN_CAP
    assert len(target.cable.traffic) < 1.05 * MEMORY_BYTES


@pytest.mark.parametrize("blow", ["killed worker", "cut link", "cancel", "reboot"])
def test_a_cap_is_undone_whatever_ends_the_move(site, start_move, blow):
    source, target, guest = start_move(busy=True)
    await_cap(source, guest)
    if blow == "killed worker":
        for worker in source.workers():
            os.kill(worker, signal.SIGKILL)
    elif blow == "cut link":
        target.cable.cut()
    elif blow == "cancel":
        site.lifeboat("cancel", "guest", check=False)
    else:
        source.change_domain(guest, domid=77)
    assert ended_move(site)["outcome"] != "moved"
    assert source.domain(guest)["cap"] == OWN_CAP and source.autostarts(guest)
    assert blow == "reboot" or source.state_of(guest) == "running"


def test_with_no_caps_a_move_gives_up_rather_than_pause_too_long_unless_forced(site, start_move):
    source, _, guest = start_move("longest_pause = 2.5;", broken=["cap"], busy=True)
    assert "would pause for over" in ended_move(site)["reason"]
    assert source.state_of(guest) == "running"
    assert site.ask("migrate", "--force", "guest", "target")["outcome"] == "moved"


def test_a_guest_that_cannot_move_live_is_stopped_and_copied(site, start_move):
    source, target, guest = start_move("longest_pause = 600;", stop_at="sending", must_stop=True)
    worker = source.stopped_worker()
    until("it to stand still", lambda: source.state_of(guest) == "suspended")
    os.kill(worker, signal.SIGCONT)
    assert "stop" in ended_move(site)["method"]
    assert target.memory_of(guest) == guest.memory


def test_a_guest_that_someone_else_has_suspended_is_left_to_them(site, start_move):
    source, target, guest = start_move(stop_at="sending")
    worker = source.stopped_worker()
    source.change_domain(guest, saved_by_another=True, state="suspended")
    target.cable.cut()
    os.kill(worker, signal.SIGCONT)
    assert "someone else is saving" in ended_move(site)["reason"]
    assert source.state_of(guest) == "suspended"

"""`with fleet.session()` and `with fleet.claim()`."""

import pickle
import queue
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest
from harness import PATIENCE, SHORT_TTL, until

from fleetcoord import AlreadyDone, Conflict, CoolingDown, Held, LeaseLost, NoWork


def test_a_session_gets_work_and_an_arm_and_reports(server, fleet):
    with fleet.session(agent="bob") as s:
        assert (s.work.key, s.work.category, s.arm.model) == ("task:fix-ci", "code", "gpt-5.5")
        assert "Do fix-ci" in s.brief
        assert fleet.check(s.work.key, s.token)
        assert s.report(outcome="productive", reward=0.7, done=True).done
    ended = server.last_session()
    assert (ended["name"], ended["outcome"], ended["reward"]) == (s.name, "productive", 0.7)
    assert server.cli("tasks")[0]["state"] == "done"
    assert s.lost is None


def test_a_block_that_says_nothing_is_productive_ungraded_and_not_done(server, fleet):
    with fleet.session():
        pass
    ended = server.last_session()
    assert (ended["outcome"], ended["reward"], ended["done"]) == ("productive", None, False)


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (ZeroDivisionError(), "failed"),
        (SystemExit(3), "failed"),
        (subprocess.CalledProcessError(-9, "agent"), "failed"),
        (subprocess.CalledProcessError(9, "agent"), "rate-limited"),
        (KeyboardInterrupt(), None),
        (SystemExit(0), None),
    ],
)
def test_an_exception_is_reported_and_passed_on(server, fleet, error, outcome):
    with pytest.raises(type(error)), fleet.session():
        raise error
    ended = server.last_session()
    assert (ended["state"], ended["outcome"]) == ("reported", outcome)
    assert server.held() == []


def test_a_second_report_may_repeat_the_first_but_not_differ(server, fleet):
    with fleet.session() as s:
        assert s.report("noop").outcome == s.report("noop").outcome == "noop"
        with pytest.raises(Conflict):
            s.report("productive")


def test_no_work_says_why_and_when_to_try_again(server, fleet):
    with fleet.session(), pytest.raises(NoWork) as raised:
        fleet.session()
    idle = pickle.loads(pickle.dumps(raised.value))
    assert idle.skipped == {"claimed": 1}
    assert idle.retry_at > datetime.now(timezone.utc)


def test_the_lease_is_renewed_through_a_restart(server, fleet):
    with fleet.session(ttl=SHORT_TTL) as s:
        server.outlast_a_short_ttl()
        server.kill()
        server.start().outlast_a_short_ttl()
        assert fleet.check("task:fix-ci", s.token)
        s.check()


def test_a_cancel_is_told_in_every_way_long_before_the_next_renewal(server, fleet):
    s = fleet.session(ttl="1h")
    told = queue.Queue()
    s.on_lost(lambda lost: told.put((lost.cause, fleet.claims())))
    server.cli("cancel", s.name)
    assert s.wait_lost(PATIENCE).cause == s.lost.cause == "cancelled"
    assert told.get(timeout=PATIENCE) == ("cancelled", [])
    with pytest.raises(LeaseLost):
        s.check()
    with pytest.raises(LeaseLost, match="cancelled"), s:
        pass


def test_a_lost_lease_does_not_hide_the_blocks_own_exception(server, fleet):
    s = fleet.session()
    server.cli("cancel", s.name)
    with pytest.raises(ZeroDivisionError), s:
        raise ZeroDivisionError


def test_past_its_maximum_runtime_a_session_is_told_and_keeps_its_work_while_it_stops(
    server, fleet
):
    s = fleet.session(max_runtime="200ms")
    assert s.wait_lost(PATIENCE).cause == "timed_out"
    assert server.held() == ["task:fix-ci"]
    with pytest.raises(LeaseLost), s:
        pass
    assert server.last_session()["outcome"] == "failed"


def test_a_childs_report_is_held_until_the_block_ends(server, fleet):
    script = 'test "$FLEETCOORD_WORK $FLEETCOORD_MODEL" = "task:fix-ci gpt-5.5" &&'
    script += " fleetcoord report --outcome productive --reward 0.9 --done"
    with fleet.session() as s:
        subprocess.run(["sh", "-c", script], env=s.env, check=True)
        assert server.held() == ["task:fix-ci"]
    assert (server.last_session()["reward"], server.last_session()["done"]) == (0.9, True)


def test_the_credential_is_in_no_repr(server, fleet):
    with fleet.session() as s:
        assert s.id not in repr(s) + repr(s.grant)


def test_threads_that_share_a_client_get_different_tasks(stopped, fleet):
    for n in range(43):
        stopped.add_task(f"t{n}")
    stopped.start()

    def work(_):
        with fleet.session() as s:
            s.report("productive", done=True)
            return s.work.key

    with ThreadPoolExecutor(43) as pool:
        assert len(set(pool.map(work, range(43)))) == 43


def test_a_claim_takes_all_of_its_keys_or_none(server, fleet):
    with fleet.claim("a", "b") as first:
        with pytest.raises(Held) as raised:
            fleet.claim("b", "c")
        assert (raised.value.key, raised.value.holder) == ("b", first.name)
        assert server.held() == ["a", "b"]
    assert server.held() == []


def test_a_key_that_is_cooling_down_says_until_when(server, fleet):
    cooldown = fleet.set_cooldown("a", "1h").cooldown
    with pytest.raises(CoolingDown) as raised:
        fleet.claim("a")
    assert raised.value.until == cooldown.until


def test_a_once_key_is_done_only_when_its_block_succeeds(server, fleet):
    for error in (ValueError, KeyboardInterrupt, SystemExit):
        with pytest.raises(error), fleet.claim("digest", once=True):
            raise error
    with fleet.claim("digest", once=True):
        pass
    with pytest.raises(AlreadyDone):
        fleet.claim("digest", once=True)


def test_a_wait_goes_on_through_a_restart(server, fleet):
    first = fleet.acquire("lock")
    with ThreadPoolExecutor() as pool:
        second = pool.submit(fleet.acquire, "lock", wait=PATIENCE)
        until(lambda: fleet.status().waiters)
        server.kill()
        server.start()
        fleet.release(first.session)
        assert second.result().token > first.token


def test_ctrl_c_in_a_wait_gives_up_the_place_in_the_queue(server, fleet):
    fleet.acquire("lock")
    script = """
import fleetcoord, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    fleetcoord.Client().claim("lock", wait="1h")
except KeyboardInterrupt:
    sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as waiter:
        until(lambda: fleet.status().waiters)
        waiter.send_signal(signal.SIGINT)
        until(lambda: not fleet.status().waiters)
        assert waiter.poll() is None
    assert waiter.returncode == 0

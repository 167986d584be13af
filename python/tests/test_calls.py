"""The plain calls, the views, and what they make of their arguments."""

import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest
from harness import BINARY

from fleetcoord import InvalidRequest, LeaseLost, LimitReached, NotFound


def test_an_arm_alone_is_chosen_and_graded(server, fleet):
    grant = fleet.select(arm_only=True, category="code")
    assert (grant.work, grant.arm.id) == (None, "codex:gpt-5.5")
    assert fleet.report(grant.session, outcome="productive", reward=0.7).reward == 0.7
    assert fleet.grade(grant.session, 0).previous == 0.7
    assert [arm.grades for arm in fleet.arms()] == [1]


def test_work_alone_is_granted_even_when_no_arm_can_run(server, fleet):
    fleet.set_cooldown("arm:codex:gpt-5.5", "1h")
    grant = fleet.select(work_only=True)
    assert (grant.work.key, grant.arm) == ("task:fix-ci", None)
    with pytest.raises(InvalidRequest):
        fleet.select(work_only=True, arm_only=True)


def test_a_grade_of_zero_is_not_an_absent_one(server, fleet):
    for reward in (0, None):
        fleet.report(fleet.select(arm_only=True).session, outcome="noop", reward=reward)
    assert [session.reward for session in fleet.sessions()] == [None, 0]


def test_a_peek_changes_nothing(server, fleet):
    preview = fleet.peek()
    assert (preview.result, preview.work.key, preview.session) == ("preview", "task:fix-ci", None)
    assert fleet.sessions() == []


def test_a_worker_that_is_given_the_id_gets_the_same_work(server, fleet):
    grant = fleet.select()
    with fleet.session(session=grant.session) as s:
        assert (s.work, s.token) == (grant.work, grant.token)
    for call in (fleet.renew, lambda session: fleet.select(session=session)):
        with pytest.raises(LeaseLost):
            call(grant.session)


def test_release_gives_up_only_the_keys_named(server, fleet):
    grant = fleet.acquire("ab", ["a", "b"])
    assert fleet.release(grant.session, keys="ab", cooldown="1h").released == ["ab"]
    with pytest.raises(InvalidRequest):
        fleet.release(grant.session, keys=[])
    assert server.held() == ["a", "b"]
    assert [cooldown.key for cooldown in fleet.cooldowns()] == ["ab"]


def test_inside_run_a_report_goes_to_that_session(server):
    script = "import fleetcoord; fleetcoord.Client().report(outcome='noop')"
    subprocess.run([BINARY, "run", "-q", "--", sys.executable, "-c", script], check=True)
    assert server.last_session()["outcome"] == "noop"


def test_a_script_that_never_closes_its_client_exits_quietly(server):
    script = "import fleetcoord; f = fleetcoord.Client(); s = f.session(); next(f.events())"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_forked_child_is_told_what_to_do_and_does_not_hang(server):
    script = """
import fleetcoord, os
with fleetcoord.Client() as fleet:
    fleet.status()
if os.fork() == 0:
    try:
        fleetcoord.Client().status()
    except fleetcoord.SetupError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert b"spawn" in subprocess.check_output([sys.executable, "-c", script], timeout=60)


@pytest.mark.parametrize("ttl", [90, 90.0, timedelta(seconds=90), "90s", " 1M 30S ", "1.5min"])
def test_a_duration_can_be_given_in_any_form(server, fleet, ttl):
    assert fleet.acquire("a", ttl=ttl).ttl == timedelta(seconds=90)


@pytest.mark.parametrize("ttl", ["90", "soon", "", -1, float("nan"), float("inf"), "9" * 30 + "d"])
def test_a_bad_duration_is_refused(server, fleet, ttl):
    with pytest.raises(InvalidRequest):
        fleet.acquire("a", ttl=ttl)


def test_bad_requests_raise_what_they_are_and_change_nothing(server, fleet):
    grant = fleet.select()
    for reward in (63, -1, float("nan")):
        with pytest.raises(InvalidRequest, match="0 to 1"):
            fleet.report(grant.session, outcome="productive", reward=reward)
    with pytest.raises(InvalidRequest, match="rate-limited"):
        fleet.report(grant.session, outcome="great")
    with pytest.raises(TypeError, match="rewrad"):
        fleet.report(grant.session, outcome="productive", rewrad=1)
    with pytest.raises(NotFound):
        fleet.select(task="nothing")
    with pytest.raises(LimitReached):
        fleet.acquire(*map(str, range(1000)))
    assert fleet.renew(grant.session).state == "running"


def test_a_list_of_many_pages_is_complete(stopped, fleet):
    names = [f"t{n:04}" for n in range(1100)]
    for name in names:
        stopped.add_task(name, "state: waiting\nwaiting_for: review by a maintainer")
    stopped.start()
    assert [task.id for task in fleet.tasks(only="waiting")] == names
    assert sorted(gate.task for gate in fleet.gates()) == names
    for name in names[:300]:
        fleet.acquire(name)
    assert len(fleet.claims()) == len(fleet.sessions()) == 300
    assert len(fleet.sessions(limit=260)) == 260
    assert sum(event.kind == "claimed" for event in fleet.events()) == 300


def test_views_say_what_the_command_line_does(stopped, fleet):
    stopped.configure('[lanes.research]\ncategory = "research"\nsupply = true')
    stopped.add_task("ship", "state: waiting\nwaiting_for: review by a maintainer")
    stopped.start()
    assert fleet.set_supply("research", ["memory", "tools"]).total == 2
    assert [item.key for item in fleet.supply()[0].items] == ["research:memory", "research:tools"]
    assert fleet.gates()[0].class_ == stopped.cli("gates")[0]["class"] == "human"
    assert fleet.health().heartbeat.state == stopped.cli("health")["heartbeat"]["state"]
    assert fleet.status().tasks == stopped.cli("status")["tasks"]
    assert fleet.why("ship").reasons == stopped.cli("why", "ship")["reasons"]


def test_an_operators_calls_take_effect(stopped, fleet):
    stopped.add_task("ship", "state: waiting\nwaiting_for: review by a maintainer")
    stopped.start()
    assert fleet.approve_gate("ship").gate.cleared
    assert fleet.check_gates(dry_run=True).asked == 0
    fleet.pause()
    assert fleet.peek().result == "idle"
    fleet.resume()
    fleet.report(fleet.select().session, outcome="productive", done=True)
    assert fleet.reopen("ship")
    assert fleet.calm(wait=1)
    stopped.configure("max_running = 1")
    assert fleet.reload().changed


def test_a_time_without_a_zone_is_local(server):
    script = """
import datetime, fleetcoord
year = datetime.date.today().year + 2
print(fleetcoord.Client().set_cooldown("a", until=datetime.datetime(year, 1, 1, 12)).cooldown.until)
"""
    printed = subprocess.check_output(["env", "TZ=UTC-9", sys.executable, "-c", script], text=True)
    until = datetime.fromisoformat(printed.strip())
    assert (until.hour, until.tzinfo) == (3, timezone.utc)

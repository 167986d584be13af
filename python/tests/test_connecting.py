"""Finding the server, and what happens when it is away."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BINARY, PATIENCE, Server, until

from fleetcoord import Client, InvalidRequest, NoServer, SetupError


def test_with_no_server_a_call_says_how_to_start_one(stopped, fleet):
    with pytest.raises(NoServer, match=f"fleetcoord serve --home {stopped.home}"):
        fleet.select()
    stopped.start()
    assert fleet.status().sessions == 0


@pytest.mark.parametrize("state", ["", "relative", "{}/state"])
def test_the_default_home_is_the_command_lines(stopped, monkeypatch, state):
    monkeypatch.setenv("FLEETCOORD_HOME", "")
    monkeypatch.setenv("HOME", str(stopped.workspace))
    monkeypatch.setenv("XDG_STATE_HOME", state.format(stopped.workspace))
    said = subprocess.run([BINARY, "status"], capture_output=True, text=True).stderr
    with pytest.raises(NoServer) as raised:
        Client().status()
    assert str(raised.value).partition(".sock")[0] + ".sock" in said


def test_a_path_with_signs_in_it_is_only_a_path(stopped):
    workspace = stopped.workspace / "a b%41#?é"
    workspace.mkdir()
    server = Server(workspace)
    try:
        with Client(f"unix:{server.start().socket}") as fleet:
            assert fleet.calm()
    finally:
        server.kill()


def test_of_several_addresses_the_one_that_answers_is_used(server):
    with Client(f" unix:{server.workspace}/none.sock, unix://{server.socket},") as fleet:
        assert fleet.peek().result == "preview"


@pytest.mark.parametrize(
    ("addr", "advice"),
    [
        ("", "unix:PATH"),
        ("localhost:7", "unix:PATH"),
        ("unix:", "unix:PATH"),
        ("https://localhost:port", "unix:PATH"),
        ("http://a.example:7", "use https://"),
        ("unix:/" + "x" * 200, "shorter"),
    ],
)
def test_a_bad_address_is_refused_before_any_connection(stopped, addr, advice):
    with pytest.raises(SetupError, match=advice):
        Client(addr)


def test_a_call_that_is_cut_off_is_sent_again_and_grants_once(server, fleet):
    fleet.status()
    server.freeze()
    with ThreadPoolExecutor() as pool:
        grant = pool.submit(fleet.select)
        until(lambda: fleet._inner._connection._leader.users)
        server.kill()
        server.start()
        assert grant.result(PATIENCE).work.key == "task:fix-ci"
    assert len(fleet.sessions()) == 1


def test_a_report_made_while_the_server_is_down_is_read_at_its_start(server, fleet):
    with fleet.session() as s:
        server.kill()
        assert s.report("productive", reward=0.7, done=True) is None
    assert len(list(server.home.glob("spool/*.report"))) == 1
    server.start()
    until(lambda: not (server.home / "spool").exists())
    assert (fleet.tasks()[0].state, fleet.sessions()[0].reward) == ("done", 0.7)


def test_a_bad_grade_is_refused_also_while_the_server_is_down(stopped, fleet):
    with pytest.raises(InvalidRequest, match="0 to 1"):
        fleet.report("some-session", outcome="productive", reward=63)
    assert not stopped.home.exists()


def test_what_the_command_line_kept_is_delivered_and_the_rest_set_aside(server):
    home, session = server.workspace / "elsewhere", server.cli("select")["session"]
    for kept in ("no-such-session", session):
        report = [BINARY, "--home", home, "report", kept, "--outcome", "productive", "--done"]
        subprocess.run(report, check=True)
    (home / "spool/0.report").write_bytes(b"\xff")
    with Client(f"unix:{server.socket}", home=home) as fleet:
        assert fleet.tasks()[0].state == "done"
    assert [path.name for path in home.iterdir()] == ["refused"]
    assert len(list((home / "refused").iterdir())) == 2

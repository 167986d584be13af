"""A server on TCP, with a certificate and bearer tokens."""

import re
import secrets
import subprocess

import pytest
import trustme
from harness import PATIENCE, SHORT_TTL, until

from fleetcoord import Client, Denied, LeaseLost, NoServer, SetupError

POLICY = """lanes = {}
[listen]
cert_file = "cert.pem"
key_file = "key.pem"
tokens = [{ file = "agent.token", role = "agent", agent = "bob" }]
"""


@pytest.fixture
def remote(stopped, monkeypatch):
    """The environment leads to it over TLS, from a home of the client's own."""
    here, authority = stopped.workspace, trustme.CA()
    certificate = authority.issue_cert("localhost", "127.0.0.1")
    authority.cert_pem.write_to_path(here / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(here / "cert.pem")
    certificate.private_key_pem.write_to_path(here / "key.pem")
    token = secrets.token_hex(32)
    (here / "agent.token").write_text(token)
    (here / "client.token").write_text(f"\ufeff{token}\r\n")
    for secret in ("key.pem", "agent.token"):
        (here / secret).chmod(0o600)
    stopped.configure(POLICY)
    stopped.add_task("fix-ci")
    stopped.start("--listen", "127.0.0.1:0")
    stopped.addr = until(lambda: re.search(r"https://[\d.:]+", stopped.log.read_text()))[0]
    monkeypatch.setenv("FLEETCOORD_ADDR", stopped.addr)
    monkeypatch.setenv("FLEETCOORD_HOME", str(here / "client"))
    monkeypatch.setenv("FLEETCOORD_CA_FILE", str(here / "ca.pem"))
    monkeypatch.setenv("FLEETCOORD_TOKEN_FILE", str(here / "client.token"))
    return stopped


def test_a_session_is_renewed_and_its_child_finds_the_server(remote):
    by_name = remote.addr.replace("127.0.0.1", "localhost")
    with Client(by_name) as fleet, fleet.session(agent="bob", ttl=SHORT_TTL) as s:
        remote.outlast_a_short_ttl()
        report = ["fleetcoord", "report", "--outcome", "productive", "--done"]
        subprocess.run(report, env=s.env, check=True)
    assert remote.cli("tasks")[0]["state"] == "done"


def test_a_wrong_token_and_too_low_a_role_are_denied(remote):
    with Client() as fleet, pytest.raises(Denied):
        fleet.pause()
    (remote.workspace / "client.token").write_text("wrong")
    with Client() as fleet, pytest.raises(Denied, match="FLEETCOORD_TOKEN_FILE"):
        fleet.status()


def test_a_session_outlives_the_rotation_of_its_token(remote):
    with Client() as fleet, fleet.session(ttl=SHORT_TTL) as s:
        token = secrets.token_hex(32)
        for file in ("client.token", "agent.token"):
            (remote.workspace / file).write_text(token)
        remote.cli("reload")
        remote.outlast_a_short_ttl()
        s.report(outcome="productive", done=True)
    assert remote.cli("tasks")[0]["state"] == "done"


def test_a_certificate_from_another_authority_is_not_trusted(remote):
    trustme.CA().cert_pem.write_to_path(remote.workspace / "ca.pem")
    with Client() as fleet, pytest.raises(NoServer, match="CERTIFICATE_VERIFY_FAILED"):
        fleet.status()


def test_a_file_that_is_not_what_it_should_be_is_named(remote):
    here = remote.workspace
    for wrong in ({"ca_file": here / "agent.token"}, {"token_file": here / "ca.pem"}):
        with pytest.raises(SetupError, match=str(*wrong.values())):
            Client(**wrong)


def test_a_holder_that_is_cut_off_is_told_without_word_from_the_server(remote):
    with Client() as fleet:
        s = fleet.session(agent="bob", ttl=SHORT_TTL)
        remote.freeze()
        assert s.wait_lost(PATIENCE).cause == "cut_off"
        remote.thaw()
        with pytest.raises(LeaseLost), s:
            pass
        assert fleet.claims() == []

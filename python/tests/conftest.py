import os
import tempfile
from pathlib import Path

import pytest
from harness import BINARY, Server

from fleetcoord import Client


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def stopped(monkeypatch):
    """A workspace whose server has not started. The environment leads to it and to no other."""
    assert BINARY.exists(), "build the server first, with `cargo build`"
    # pytest's own directories are too deep for a socket.
    with tempfile.TemporaryDirectory(prefix="fleet") as workspace:
        server = Server(Path(workspace))
        for name in [name for name in os.environ if name.startswith("FLEETCOORD_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("FLEETCOORD_HOME", str(server.home))
        monkeypatch.setenv("PATH", f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}")
        yield server
        server.kill()


@pytest.fixture
def server(stopped):
    """Running, with the task `fix-ci` and the arm `codex:gpt-5.5`."""
    stopped.configure('lanes = {}\n[arms."codex:gpt-5.5"]\n[failures]\nrate_limit_exit_codes = [9]')
    stopped.add_task("fix-ci", "state: todo\ncategory: code")
    return stopped.start()


@pytest.fixture
def fleet(stopped):
    with Client() as client:
        yield client

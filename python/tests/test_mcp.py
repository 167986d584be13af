"""`fleetcoord mcp`, through the official MCP client."""

import asyncio
import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager

import mcp
import pytest
from harness import BINARY, PATIENCE, SHORT_TTL, until

pytestmark = pytest.mark.anyio


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        # Some harnesses show the model only the first text, and others only the structure.
        answer = json.loads(result.content[0].text)
        assert answer == result.structured_content
        assert result.is_error == ("error" in answer)
        return answer

    async def until_told_of_a_loss(self):
        async def ask():
            while "lease_lost" not in (answer := await self("session")):
                await asyncio.sleep(0.02)
            return answer

        return await asyncio.wait_for(ask(), PATIENCE)


@asynccontextmanager
async def connect(*flags, under=(), mode="auto"):
    command, *arguments = [*under, str(BINARY), "mcp", *flags]
    server = mcp.StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
    async with mcp.Client(server, mode=mode, read_timeout_seconds=PATIENCE) as client:
        yield Agent(client)


def poll(probe):
    return asyncio.to_thread(until, probe)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_an_agent_selects_asks_why_and_reports(server, mode):
    async with connect("--agent", "bob", mode=mode) as agent:
        assert (await agent("peek"))["work"]["key"] == "task:fix-ci"
        grant = await agent("select", category="")
        assert (grant["result"], grant["name"][:4]) == ("granted", "bob#")
        assert "Do fix-ci" in grant["brief"]
        assert "session" not in grant
        assert (await agent("select"))["token"] == grant["token"]
        assert (await agent("why"))["subject"] == grant["name"]
        assert (await agent("why", subject="fix-ci"))["eligible"] is False
        report = await agent("report", outcome="productive", done=True)
        assert (report["done"], "lease_lost" in report) == (True, False)
        assert (await agent("select"))["result"] == "idle"
        assert await agent("session") == {"state": "none"}


async def test_no_tool_is_administrative_and_none_takes_another_session(stopped):
    async with connect() as agent:
        tools = (await agent.client.list_tools()).tools
    reads = {tool.name for tool in tools if tool.annotations.read_only_hint}
    assert reads == {"peek", "session", "supply", "tasks", "why"}
    assert {tool.name for tool in tools} - reads == {"select", "claim", "release", "report"}
    for tool in tools:
        assert tool.description
        assert not {"session", "task"} & set(tool.input_schema["properties"])
        assert all(isinstance(p["type"], str) for p in tool.input_schema["properties"].values())


@pytest.mark.parametrize(("flags", "grades"), [((), 0), (("--arm", "codex:gpt-5.5"), 1)])
async def test_a_grade_goes_only_to_the_arm_that_the_agent_is_known_to_be(server, flags, grades):
    async with connect(*flags) as agent:
        await agent("select")
        await agent("report", outcome="productive", reward=0.9)
    assert server.cli("arms")[0]["grades"] == grades


async def test_two_agents_never_research_the_same_topic(stopped):
    stopped.configure('[lanes.research]\ncategory = "research"\nsupply = true\ncooldown = "6h"')
    stopped.start().cli("supply", "set", "research", "memory")
    async with connect() as one, connect() as other:
        keys = [(await one("supply"))["lanes"][0]["items"][0]["key"]]
        grant = await one("claim", keys=keys)
        refusal = await other("claim", keys=keys)
        assert (refusal["result"], refusal["holder"]) == ("held", grant["name"])
        assert (await one("release", keys=keys))["released"] == ["research:memory"]
        assert (await other("claim", keys=keys))["result"] == "cooling"


async def test_claims_are_renewed_while_it_lives_and_released_when_it_is_closed(server):
    async with connect("--ttl", SHORT_TTL) as agent:
        await agent("claim", keys=["a"])
        await asyncio.to_thread(server.outlast_a_short_ttl)
        assert server.held() == ["a"]
    assert [session["state"] for session in server.cli("sessions")] == ["lapsed", "released"]


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT])
def test_the_end_of_stdin_or_a_signal_alone_releases(server, ending):
    hello = {"name": "test", "version": "1"}
    start = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": hello}
    messages = [
        {"id": 1, "method": "initialize", "params": start},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "select"}},
    ]
    with subprocess.Popen([BINARY, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.writelines(
            json.dumps({"jsonrpc": "2.0", **m}).encode() + b"\n" for m in messages
        )
        child.stdin.flush()
        until(server.held)
        if ending:
            child.send_signal(ending)
        else:
            child.stdin.close()
        assert child.wait(PATIENCE) == 0
    assert server.last_session()["state"] == "released"


async def test_a_lost_lease_is_told_in_every_answer_until_the_agent_moves_on(server):
    async with connect() as agent:
        first = await agent("claim", keys=["a"])
        server.cli("cancel", first["name"])
        assert "cancelled" in (await agent.until_told_of_a_loss())["lease_lost"]
        assert "lease_lost" in await agent("tasks")
        second = await agent("claim", keys=["b"])
        assert "lease_lost" in second
        session = await agent("session")
        assert (session["keys"], "lease_lost" in session) == (["b"], False)


async def test_a_loss_is_told_also_to_a_call_that_was_waiting(server):
    server.cli("claim", "b")
    async with connect() as agent:
        grant = await agent("claim", keys=["a"])
        waiting = asyncio.create_task(agent("claim", keys=["b"], wait="1h"))
        await poll(lambda: server.cli("status")["waiters"])
        server.cli("cancel", grant["name"])
        assert "lease_lost" in await waiting


async def test_inside_run_it_joins_that_session_and_cannot_end_it(server):
    async with connect(under=[str(BINARY), "run", "-q", "--agent", "bob", "--"]) as agent:
        assert (await agent("select"))["work"]["key"] == "task:fix-ci"
        await agent("claim", keys=["research:memory"])
        assert len({claim["holder"] for claim in server.cli("claims")}) == 1
        assert (await agent("release"))["released"] == ["research:memory"]
        assert "error" in await agent("release")
        assert (await agent("report", outcome="productive", done=True))["state"] == "running"
        assert server.held() == ["task:fix-ci"]
    [ended] = server.cli("sessions")
    assert (ended["agent"], ended["state"], ended["done"]) == ("bob", "reported", True)


async def test_closing_leaves_an_enclosing_session_running(server, monkeypatch):
    monkeypatch.setenv("FLEETCOORD_SESSION", server.cli("select")["session"])
    async with connect() as agent:
        assert (await agent("session"))["keys"] == ["task:fix-ci"]
    assert server.held() == ["task:fix-ci"]


async def test_a_wait_that_the_harness_gives_up_leaves_the_queue(server):
    server.cli("claim", "lock")
    async with connect() as agent:
        waiting = asyncio.create_task(agent("claim", keys=["lock"], wait="1h"))
        await poll(lambda: server.cli("status")["waiters"])
        waiting.cancel()
        await poll(lambda: not server.cli("status")["waiters"])


async def test_mistakes_are_explained_and_cost_no_claim(server):
    async with connect() as agent:
        assert "select" in (await agent("report", outcome="noop"))["error"]
        await agent("claim", keys=["a", "b"])
        assert "0 to 1" in (await agent("report", outcome="noop", reward=63))["error"]
        assert "productive" in (await agent("report", outcome="great"))["error"]
        assert "90s" in (await agent("release", cooldown="soon"))["error"]
        misspelled = await agent.client.call_tool("release", {"key": "a"})
        assert misspelled.is_error
        assert "keys" in misspelled.content[0].text
        assert server.held() == ["a", "b"]


async def test_it_starts_before_the_server_and_keeps_a_report_while_that_is_away(stopped):
    stopped.add_task("a")
    stopped.add_task("b")
    async with connect() as agent:
        assert "fleetcoord serve" in (await agent("select"))["error"]
        stopped.start()
        listed = await agent("tasks", limit=1)
        assert (len(listed["tasks"]), listed["more"]) == (1, True)
        await agent("select")
        stopped.kill()
        assert (await agent("report", outcome="productive", done=True))["state"] == "kept"
    assert len(stopped.start().cli("tasks", "--only", "done")) == 1

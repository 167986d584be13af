import asyncio
import inspect
from contextlib import aclosing

import pytest
from harness import PATIENCE, SHORT_TTL

from fleetcoord import AsyncClient, AsyncSession, Client, Held, LeaseLost, Session

pytestmark = pytest.mark.anyio


@pytest.fixture
async def fleet(server):
    async with AsyncClient() as client:
        yield client


@pytest.mark.parametrize(("blocking", "twin"), [(Client, AsyncClient), (Session, AsyncSession)])
def test_both_clients_have_the_same_methods_and_parameters(blocking, twin):
    def methods(kind):
        public = inspect.getmembers(kind, inspect.isfunction)
        return {name: inspect.signature(f).parameters for name, f in public if name[0] != "_"}

    assert methods(blocking) == methods(twin)


async def test_a_session_is_renewed_and_reports(server, fleet):
    async with fleet.session(agent="bob", ttl=SHORT_TTL) as s:
        await asyncio.to_thread(server.outlast_a_short_ttl)
        await s.report("productive", reward=0.7, done=True)
    assert (await fleet.tasks())[0].state == "done"


async def test_a_cancelled_task_reports_with_no_outcome(fleet):
    started = asyncio.Event()

    async def work():
        async with fleet.session():
            started.set()
            await asyncio.Event().wait()

    task = asyncio.create_task(work())
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    [ended] = await fleet.sessions()
    assert (ended.state, ended.outcome) == ("reported", None)


async def test_a_lost_lease_is_told_and_raised(fleet):
    async def work():
        async with fleet.claim("a", ttl="1h") as held:
            await fleet.cancel(held.name)
            assert (await held.wait_lost(PATIENCE)).cause == "cancelled"

    with pytest.raises(LeaseLost):
        await work()


async def test_claims_exclude_each_other_and_leave_no_task_behind(fleet):
    tasks, inside, tokens = asyncio.all_tasks(), [], []

    async def work():
        async with fleet.claim("lock", wait=PATIENCE) as held:
            inside.append(held)
            with pytest.raises(Held):
                await fleet.acquire("lock")
            assert inside == [held]
            tokens.append(inside.pop().token)

    await asyncio.gather(*(work() for _ in range(20)))
    assert tokens == sorted(set(tokens))
    # grpcio's own tasks take a moment to hear that their streams were cancelled.
    if left := asyncio.all_tasks() - tasks:
        await asyncio.wait(left, timeout=PATIENCE)
    assert asyncio.all_tasks() <= tasks


async def test_following_events_outlasts_a_restart_and_misses_none(server, fleet):
    await fleet.acquire("before")
    async with aclosing(fleet.events(last=1, follow=True)) as feed:
        assert (await anext(feed)).subject == "before"
        await fleet.acquire("first")
        assert (await anext(feed)).subject == "first"
        server.kill()
        server.start().cli("claim", "after")
        async for event in feed:
            if event.kind == "claimed":
                break
        assert event.subject == "after"


async def test_a_blocking_session_is_renewed_while_the_event_loop_is_blocked(server, fleet):
    with Client() as blocking, blocking.claim("a", ttl=SHORT_TTL) as held:
        server.outlast_a_short_ttl()
        assert await fleet.check("a", held.token)


async def test_clients_on_several_event_loops_at_once_log_no_error(fleet, caplog):
    async def keep_asking(client):
        for _ in range(200):
            await client.claims()

    async def on_its_own_loop():
        async with AsyncClient() as client:
            await keep_asking(client)

    def blocking():
        with Client() as client:
            for _ in range(200):
                client.claims()

    await asyncio.gather(
        keep_asking(fleet),
        asyncio.to_thread(asyncio.run, on_its_own_loop()),
        asyncio.to_thread(blocking),
    )
    assert caplog.messages == []

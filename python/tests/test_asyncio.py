import asyncio
import gc
import inspect
import weakref
from contextlib import aclosing

import grpc
import pytest
from harness import PATIENCE, SHORT_TTL, until

from fleetcoord import AsyncClient, AsyncSession, Client, Held, LeaseLost, Session
from fleetcoord.v1.fleet_pb2_grpc import FleetServiceStub
from fleetcoord.v1.views_pb2 import GetCalmRequest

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


async def test_it_works_beside_a_programs_own_grpc_calls_and_logs_no_error(server, fleet, caplog):
    async def keep_calling(call):
        for _ in range(200):
            await call()

    options = [("grpc.default_authority", "localhost")]
    async with grpc.aio.insecure_channel(f"unix:{server.socket}", options) as channel:
        stub = FleetServiceStub(channel)
        await asyncio.gather(
            keep_calling(fleet.calm), keep_calling(lambda: stub.GetCalm(GetCalmRequest()))
        )
    assert caplog.messages == []


def test_an_event_loop_may_close_right_after_a_session_and_is_then_freed(server, caplog):
    async def work():
        async with AsyncClient() as client, client.claim("a"):
            await client.status()
        return weakref.ref(asyncio.get_running_loop())

    def are_freed():
        gc.collect()
        return not any(loop() for loop in loops)

    with Client() as other:
        other.status()
        loops = [asyncio.run(work()) for _ in range(50)]
        assert caplog.messages == []
        until(are_freed)


def test_an_event_feed_that_is_left_open_is_closed_quietly_with_its_loop(server, caplog):
    feeds = []

    async def follow():
        async with AsyncClient() as client:
            await client.acquire(f"past{len(feeds)}")
            feeds.append(feed := client.events(last=1, follow=True))
            await anext(feed)
            await client.acquire(f"live{len(feeds)}")
            assert (await anext(feed)).subject.startswith("live")

    for _ in range(10):
        asyncio.run(follow())
    assert caplog.messages == []

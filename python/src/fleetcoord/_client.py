"""The asyncio client. The blocking one runs this same code on a thread."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import asynccontextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from google.protobuf.message import Message

from . import _events, _grant, _requests, _wire, results
from ._connection import Connection
from ._grant import Grant
from ._keeper import loss
from ._requests import Claiming, Details, Keys, Selection, session_or_enclosing
from ._session import AsyncSession
from ._settings import Settings, StrPath
from ._wire import Duration
from .errors import InvalidRequest
from .v1 import operations_pb2 as operations
from .v1 import sessions_pb2 as pb
from .v1 import views_pb2 as views

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


class AsyncClient:
    """A handle on a fleet's server, for one event loop. It connects on its first call.

    What is left out comes from `FLEETCOORD_ADDR`, `_HOME`, `_TOKEN_FILE` and `_CA_FILE`.
    """

    def __init__(
        self,
        addr: str | None = None,
        *,
        home: StrPath | None = None,
        token_file: StrPath | None = None,
        ca_file: StrPath | None = None,
    ) -> None:
        self._connection = Connection(Settings(addr, home, token_file, ca_file))

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connection.close()

    # Sessions that renew themselves.

    @asynccontextmanager
    async def session(self, **selection: Unpack[Selection]) -> AsyncIterator[AsyncSession]:
        """Selects, renews while the block runs, and reports on the way out. Raises `NoWork`."""
        async with _running(await self._open_session(**selection)) as session:
            yield session

    @asynccontextmanager
    async def claim(self, *keys: Keys, **terms: Unpack[Claiming]) -> AsyncIterator[AsyncSession]:
        """Holds all of the keys while the block runs. Raises `NotGranted` if it cannot."""
        async with _running(await self._open_claim(*keys, **terms)) as session:
            yield session

    async def _open_session(self, **selection: Unpack[Selection]) -> AsyncSession:
        request = _requests.select(selection, supervised=True)
        session = AsyncSession(self._connection, await self._select(request), request)
        await session._start()
        return session

    async def _open_claim(self, *keys: Keys, **terms: Unpack[Claiming]) -> AsyncSession:
        request = _requests.claim(keys, terms, supervised=True)
        session = AsyncSession(self._connection, await self._claim(request), request)
        await session._start()
        return session

    # Sessions that the caller renews and ends. `session` defaults to FLEETCOORD_SESSION.

    async def select(self, **selection: Unpack[Selection]) -> Grant:
        """Picks work and an arm and claims them, for one TTL. Raises `NoWork`."""
        return await self._select(_requests.select(selection))

    async def peek(self, **selection: Unpack[Selection]) -> results.SelectResponse:
        """What `select` would answer. It changes nothing."""
        request = _requests.select(selection)
        request.peek = True
        return await self._call(request, results.SelectResponse)

    async def acquire(self, *keys: Keys, **terms: Unpack[Claiming]) -> Grant:
        """Claims all of the keys, for one TTL. Raises `NotGranted` if it cannot."""
        return await self._claim(_requests.claim(keys, terms))

    async def renew(self, session: str | None = None) -> results.RenewResponse:
        """Gives a lease its full TTL again. Raises `LeaseLost`."""
        request = pb.RenewRequest(session=session_or_enclosing(session))
        reply = await self._connection.call(request)
        if reply.state != pb.SESSION_STATE_RUNNING:
            raise loss(reply.state)
        return _wire.read(results.RenewResponse, reply)

    async def release(
        self,
        session: str | None = None,
        *,
        keys: Keys | None = None,
        cooldown: Duration | None = None,
    ) -> results.ReleaseResponse:
        """Gives up `keys`, or with None ends the session without an outcome."""
        request = pb.ReleaseRequest(
            session=session_or_enclosing(session),
            keys=() if keys is None else _wire.texts(keys),
            cooldown=_wire.duration(cooldown),
        )
        if keys is not None and not request.keys:
            raise InvalidRequest("name a key to release, or leave out `keys` to end the session")
        return await self._call(request, results.ReleaseResponse)

    async def report(
        self, session: str | None = None, *, outcome: results.Outcome, **details: Unpack[Details]
    ) -> results.ReportResponse | None:
        """Ends a session. None means that no server answered, and the report is kept."""
        report = _requests.report(session_or_enclosing(session), outcome, details)
        reply = await self._connection.report(report)
        return _wire.read(results.ReportResponse, reply) if reply else None

    async def grade(self, session: str, reward: float) -> results.GradeResponse:
        """Grades a session from 0 to 1 after its report, or corrects its grade."""
        request = pb.GradeRequest(session=session, reward=reward)
        return await self._call(request, results.GradeResponse)

    async def check(self, key: str, token: int) -> bool:
        """Whether a fencing token still holds a key."""
        request = pb.CheckRequest(key=key, token=token)
        return (await self._call(request, results.CheckResponse)).held

    # Views. A list is complete however long it is.

    async def status(self) -> results.GetStatusResponse:
        return await self._call(views.GetStatusRequest(), results.GetStatusResponse)

    async def health(self) -> results.GetHealthResponse:
        return await self._call(views.GetHealthRequest(), results.GetHealthResponse)

    async def calm(self, *, wait: Duration | None = None) -> bool:
        """Whether the calm window is open, or opens within `wait`."""
        request = views.GetCalmRequest(wait=_wire.duration(wait))
        return bool((await self._connection.call_waiting(request)).open)

    async def why(
        self, subject: str, *, agent: str | None = None, pool: str | None = None
    ) -> results.WhyResponse:
        """Why a key is or is not on offer, or how a session's work was chosen."""
        request = views.WhyRequest(subject=subject, agent=agent, pool=pool)
        return await self._call(request, results.WhyResponse)

    async def tasks(
        self, *, only: str | Iterable[str] = (), agent: str | None = None, pool: str | None = None
    ) -> list[results.Task]:
        """All tasks, or those with `only` these states or statuses."""
        request = views.ListTasksRequest(only=_wire.texts(only), agent=agent, pool=pool)
        return await self._list(request, "tasks", results.Task)

    async def gates(
        self, *, human: bool = False, unreadable: bool = False, stale: bool = False
    ) -> list[results.Gate]:
        """The gates that match any filter that is set, or all of them."""
        request = views.ListGatesRequest(human=human, unreadable=unreadable, stale=stale)
        return await self._list(request, "gates", results.Gate)

    async def claims(self) -> list[results.Claim]:
        return await self._list(views.ListClaimsRequest(), "claims", results.Claim)

    async def sessions(
        self, *, running: bool = False, agent: str | None = None, limit: int | None = None
    ) -> list[results.Session]:
        """Newest first."""
        request = views.ListSessionsRequest(running=running, agent=agent)
        return await self._list(request, "sessions", results.Session, limit)

    async def cooldowns(self) -> list[results.Cooldown]:
        return await self._list(views.ListCooldownsRequest(), "cooldowns", results.Cooldown)

    async def arms(
        self, *, category: str | None = None, by_category: bool = False
    ) -> list[results.ArmStanding]:
        request = views.ListArmsRequest(category=category, by_category=by_category)
        return (await self._call(request, results.ListArmsResponse)).arms

    async def supply(self) -> list[results.Supply]:
        return (await self._call(views.ListSupplyRequest(), results.ListSupplyResponse)).lanes

    def events(
        self, *, after: int | None = None, last: int | None = None, follow: bool = False
    ) -> AsyncGenerator[results.Event, None]:
        """Events in order, each once. With `follow` it never ends, and outlasts a restart."""
        return _events.events(self._connection, after, last, follow)

    # Operating a fleet.

    async def set_supply(self, lane: str, items: Iterable[str]) -> results.SetSupplyResponse:
        """Replaces a lane's suggestions, best first, and stamps them fresh."""
        request = pb.SetSupplyRequest(lane=lane, items=_wire.texts(items))
        return await self._call(request, results.SetSupplyResponse)

    async def set_cooldown(
        self,
        key: str,
        duration: Duration | None = None,
        *,
        until: datetime | None = None,
        reason: str | None = None,
    ) -> results.SetCooldownResponse:
        """Rests a key, an `arm:ID` or an `account:NAME`."""
        request = operations.SetCooldownRequest(
            key=key, duration=_wire.duration(duration), until=_wire.timestamp(until), reason=reason
        )
        return await self._call(request, results.SetCooldownResponse)

    async def clear_cooldown(self, key: str) -> bool:
        """False if the key was not cooling down."""
        request = operations.ClearCooldownRequest(key=key)
        return (await self._call(request, results.ClearCooldownResponse)).cleared

    async def cancel(self, session: str) -> results.CancelResponse:
        """Ends a session, by name or id, with no strike and no grade."""
        return await self._call(operations.CancelRequest(session=session), results.CancelResponse)

    async def reopen(self, key: str) -> bool:
        """Offers done or parked work again. False if it was neither."""
        request = operations.ReopenRequest(key=key)
        return (await self._call(request, results.ReopenResponse)).reopened

    async def approve_gate(self, task: str) -> results.ApproveGateResponse:
        request = operations.ApproveGateRequest(task=task)
        return await self._call(request, results.ApproveGateResponse)

    async def check_gates(self, *, dry_run: bool = False) -> results.CheckGatesResponse:
        """Asks GitHub about every gate now, which takes as long as GitHub does."""
        request = operations.CheckGatesRequest(dry_run=dry_run)
        async with self._connection.link() as link:
            return _wire.read(results.CheckGatesResponse, await link.call(request, None))

    async def pause(self) -> None:
        await self._connection.call(operations.SetPausedRequest(paused=True))

    async def resume(self) -> None:
        await self._connection.call(operations.SetPausedRequest(paused=False))

    async def reload(self, *, check: bool = False) -> results.ReloadResponse:
        """Has the server read its policy again, or with `check` only validate it."""
        return await self._call(operations.ReloadRequest(check=check), results.ReloadResponse)

    async def _call(self, request: Message, result: type[T]) -> T:
        return _wire.read(result, await self._connection.call(request))

    async def _select(self, request: pb.SelectRequest) -> Grant:
        return _grant.of_selection(await self._call(request, results.SelectResponse), request.task)

    async def _claim(self, request: pb.ClaimRequest) -> Grant:
        reply = await self._connection.call_waiting(request)
        return _grant.of_claim(_wire.read(results.ClaimResponse, reply))

    async def _list(
        self, request: Any, field: str, item: type[T], limit: int | None = None
    ) -> list[T]:
        items: list[T] = []
        while True:
            page = await self._connection.call(request)
            items += (_wire.read(item, message) for message in getattr(page, field))
            if not page.next_page_token or (limit is not None and len(items) >= limit):
                return items[:limit]
            request.page_token = page.next_page_token


@asynccontextmanager
async def _running(session: AsyncSession) -> AsyncIterator[AsyncSession]:
    try:
        yield session
    except BaseException as error:
        await session._finish(error)
        raise
    await session._finish(None)

"""Renews a lease on an `Attach` stream, which also brings word of its loss at once."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from time import monotonic
from typing import Any

from . import _wire
from ._connection import Backoff, Connection, log, within
from ._link import ANSWER, Stream, error_for
from .errors import LeaseLost, NoAnswer
from .v1.sessions_pb2 import (
    SESSION_STATE_RUNNING,
    AttachRequest,
    AttachResponse,
    RenewRequest,
    SessionState,
)

RENEWALS_PER_TTL = 4
TRUSTED_SHARE = 5 / 6
"""Over TCP, the share of a TTL after which an unrenewed lease counts as lost. The rest is the
holder's time to stop."""


def loss(state: int) -> LeaseLost:
    return LeaseLost(_wire.word(SessionState.DESCRIPTOR, state) or "unknown")


class Keeper:
    """On a Unix socket an unreachable server grants nothing, so the lease stands. Over TCP the
    server may only be cut off, and a standby may have taken over from it, so in those cases the
    lease counts as lost before it could run out."""

    def __init__(
        self, connection: Connection, session: str, on_lost: Callable[[LeaseLost], None]
    ) -> None:
        self._connection = connection
        self._session = session
        self._on_lost = on_lost
        self._ttl = 0.0
        self._renewed_at = 0.0
        """When the last renewal was sent. The server started the TTL no earlier."""
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        """Renews now, and from then on in the background."""
        sent = monotonic()
        renewal = await self._connection.call(RenewRequest(session=self._session))
        self._accept(renewal, sent)
        self._tasks.append(asyncio.create_task(self._renew_until_lost()))
        if renewal.has_standbys or not self._connection.settings.is_local:
            self._tasks.append(asyncio.create_task(self._watch_for_cut_off()))

    async def stop(self) -> None:
        self._cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _lose(self, lost: LeaseLost) -> None:
        self._cancel()
        self._on_lost(lost)

    def _accept(self, renewal: Any, sent: float) -> None:
        if renewal.state != SESSION_STATE_RUNNING:
            raise loss(renewal.state)
        self._renewed_at, self._ttl = sent, renewal.ttl.ToTimedelta().total_seconds()

    def _until(self, share_of_ttl: float) -> float:
        return self._renewed_at + self._ttl * share_of_ttl - monotonic()

    async def _watch_for_cut_off(self) -> None:
        while (left := self._until(TRUSTED_SHARE)) > 0:
            await asyncio.sleep(left)
        self._lose(LeaseLost("cut_off"))

    async def _renew_until_lost(self) -> None:
        backoff = Backoff(self._ttl / RENEWALS_PER_TTL)
        while True:
            try:
                async with (
                    self._connection.link() as link,
                    aclosing(await link.stream("Attach")) as stream,
                ):
                    await self._renew_on(stream)
            except LeaseLost as lost:
                return self._lose(lost)
            except Exception as error:
                # Whatever it was, giving up would lose the lease with nobody told.
                log.debug("a renewal failed: %r", error)
                await backoff.pause()

    async def _renew_on(self, stream: Stream) -> None:
        request = AttachRequest(id=1, renew=RenewRequest(session=self._session))
        # One read is always under way, since cancelling a read would end the stream.
        reading = asyncio.create_task(_read(stream))
        try:
            while True:
                sent = monotonic()
                await within(ANSWER, stream.write(request))
                self._accept((await within(ANSWER, reading)).renew, sent)
                reading = asyncio.create_task(_read(stream))
                await asyncio.wait([reading], timeout=self._until(1 / RENEWALS_PER_TTL))
                if reading.done():
                    reading.result()
        finally:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)


async def _read(stream: Stream) -> AttachResponse:
    reply = await stream.read()
    if not isinstance(reply, AttachResponse):
        raise NoAnswer("the stream was closed")
    if reply.HasField("lost"):
        raise loss(reply.lost.state)
    if reply.HasField("error"):
        raise error_for(reply.error.code, reply.error.message)
    return reply

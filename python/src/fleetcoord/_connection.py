"""Finding the leader, trying again, and seeing that reports arrive."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message

from ._link import ANSWER, SILENCE, Link
from ._settings import Address, Settings
from ._spool import Spool
from .errors import Denied, FleetError, InvalidRequest, NoAnswer, NoServer, Refused, Unreachable
from .v1.sessions_pb2 import ReportRequest, ReportResponse
from .v1.views_pb2 import GetCalmRequest

T = TypeVar("T")
log = logging.getLogger("fleetcoord")

RESTART = 30.0
"""How long a call that is cut off keeps trying: enough for a restart or a failover."""
LOCAL_RESTART = 1.0
"""For a report. A local server reads the spool when it starts, so waiting gains little."""


class Backoff:
    """Pauses between attempts. They stay short, as a restarted server gives a lease one TTL."""

    def __init__(self, longest: float = 0.25) -> None:
        self._longest = min(longest, 0.25)
        self._next = 0.01

    async def pause(self) -> None:
        await asyncio.sleep(self._next * _jitter.uniform(0.5, 1))
        self._next = min(self._next * 2, self._longest)


# Not the module's generator, which the caller may have seeded.
_jitter = random.SystemRandom()


async def within(limit: float, work: Awaitable[T]) -> T:
    # Before Python 3.12, `wait_for` swallows a cancellation that comes just as the work ends.
    task = asyncio.ensure_future(work)
    try:
        await asyncio.wait([task], timeout=limit)
        if not task.done():
            raise NoAnswer(f"the server did not answer: nothing came for {limit:.0f}s")
        return task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._spool = Spool(settings.home)
        self._leader: Link | None = None

    async def call(self, request: Message) -> Any:
        return await self.persist(lambda link: link.call(request))

    async def call_waiting(self, request: Any) -> Any:
        """For a request with a `wait`, which is counted from the first attempt."""
        wait = request.wait.ToTimedelta().total_seconds()
        if wait <= 0:
            return await self.call(request)
        ends = monotonic() + wait

        def attempt(link: Link) -> Awaitable[Any]:
            left = max(ends - monotonic(), 0)
            request.wait.FromNanoseconds(int(left * 1e9))
            return link.call(request, left + ANSWER)

        return await self.persist(attempt, wait=wait)

    async def persist(
        self, attempt: Callable[[Link], Awaitable[T]], wait: float = 0, restart: float = RESTART
    ) -> T:
        """With no server this fails after `wait`. Once cut off, it goes on for `restart`."""
        waits_until = monotonic() + wait
        backoff = Backoff()
        cut_off: float | None = None
        was_denied = False
        while True:
            began = monotonic()
            try:
                async with self.link() as link:
                    return await attempt(link)
            except Denied:
                # The token's file may have changed since the connection was made.
                if was_denied:
                    raise
                was_denied = True
            except Unreachable as error:
                now = monotonic()
                if now - max(began, waits_until) >= ANSWER:
                    raise
                if isinstance(error, NoAnswer) and cut_off is None:
                    cut_off = now
                if cut_off is None and now >= waits_until:
                    raise
                if cut_off is not None and now >= max(waits_until, cut_off + restart):
                    # An earlier attempt may have arrived, so NoServer would promise too much.
                    raise NoAnswer(str(error)) from None
            await backoff.pause()

    def link(self) -> AbstractAsyncContextManager[Link]:
        """A link to the leader, on which every report that was waiting has been delivered."""
        return _Loan(self)

    async def _lend(self) -> Link:
        link = self._leader or await self._find_leader()
        # Of several calls that connected at once, all but the first use their link only once.
        self._leader = self._leader or link
        link.users += 1
        try:
            await self._deliver_spool(link)
        except BaseException as error:
            await self._take_back(link, error)
            raise
        return link

    async def _take_back(self, link: Link, error: BaseException | None) -> None:
        if isinstance(error, Unreachable | Denied) and self._leader is link:
            self._leader = None
        link.users -= 1
        # Closing it under another call would raise CancelledError there.
        if link is not self._leader and not link.users:
            await link.close()

    async def close(self) -> None:
        link, self._leader = self._leader, None
        if link and not link.users:
            await link.close()

    async def _find_leader(self) -> Link:
        """Asks all addresses at once, so that a frozen server delays nothing."""
        addresses = self.settings.addresses
        if len(addresses) == 1:
            return await self._dial(addresses[0], probe=False)
        probes = [asyncio.create_task(self._dial(address, probe=True)) for address in addresses]
        leader, errors = None, []
        try:
            for probe in asyncio.as_completed(probes):
                try:
                    leader = await probe
                    return leader
                except FleetError as error:
                    errors.append(error)
        finally:
            for probe in probes:
                probe.cancel()
            for other in await asyncio.gather(*probes, return_exceptions=True):
                if isinstance(other, Link) and other is not leader:
                    await other.close()
        # A refusal says most, and a standby's answer means that a leader may be on its way.
        raise min(errors, key=lambda e: (isinstance(e, Unreachable), isinstance(e, NoServer)))

    async def _dial(self, address: Address, probe: bool) -> Link:
        link = Link(address, self.settings)
        try:
            await within(SILENCE if probe else ANSWER, link.connect())
            if probe:
                await link.call(GetCalmRequest(), SILENCE)
        except BaseException:
            await link.close()
            raise
        return link

    async def report(self, report: ReportRequest) -> ReportResponse | None:
        """Delivers a report. If no server answers it is kept, and the result is None."""
        restart = LOCAL_RESTART if self.settings.is_local else RESTART
        try:
            reply: ReportResponse = await self.persist(lambda link: link.call(report), 0, restart)
        except Unreachable:
            self.report_later(report)
            return None
        except asyncio.CancelledError:
            self.report_later(report)
            raise
        return reply

    def report_later(self, report: ReportRequest) -> None:
        # The server judges a grade, but by then nobody would be there to hear of it.
        if not 0 <= report.reward <= 1:
            raise InvalidRequest(f"a grade is a number from 0 to 1, not {report.reward}")
        try:
            file = self._spool.keep(report)
        except OSError as error:
            raise FleetError(
                f"the report could not be delivered, nor kept in {self.settings.home}: {error}"
            ) from error
        log.warning("the report is kept in %s, and will be delivered later", file)

    async def _deliver_spool(self, link: Link) -> None:
        """Fails only if the server goes away. Other trouble must not fail the caller's request."""
        try:
            for file in self._spool.pending():
                # Agents may share a home. A report waits for a call with its own agent's token.
                with suppress(FileNotFoundError, Denied):
                    await self._deliver(link, file)
        except Unreachable:
            raise
        except (OSError, FleetError) as error:
            log.warning("kept reports in %s still wait: %s", self.settings.home, error)

    async def _deliver(self, link: Link, file: Path) -> None:
        report = ReportRequest()
        try:
            report.ParseFromString(await asyncio.to_thread(file.read_bytes))
            await link.call(report)
        except (DecodeError, Refused) as error:
            if isinstance(error, Refused) and report.HasField("exit"):
                with suppress(Refused):
                    await link.call(ReportRequest(session=report.session, exit=report.exit))
            moved = self._spool.set_aside(file)
            log.warning("a kept report was refused: %s. It is now %s", error, moved)
        else:
            self._spool.remove(file)


class _Loan:
    """Not a generator: a loop that ends would close it alongside the event feed that holds it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def __aenter__(self) -> Link:
        self._link = await self._connection._lend()
        return self._link

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        await self._connection._take_back(self._link, error)

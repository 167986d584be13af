"""A session that is renewed in the background, and the one report that ends it."""

from __future__ import annotations

import asyncio
import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING

from . import _requests, _wire
from ._connection import Connection, log
from ._grant import Grant
from ._keeper import Keeper
from ._settings import Settings
from ._wire import Duration
from .errors import Denied, FleetError, LeaseLost
from .results import Outcome, ReportResponse
from .v1 import sessions_pb2 as pb

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Holding(ABC):
    """What a session was granted, and whether it still has it."""

    def __init__(self, grant: Grant, env: dict[str, str]) -> None:
        self.grant = grant
        self.id = grant.session
        self.name = grant.name
        self.token = grant.token
        self.work = grant.work
        self.arm = grant.arm
        self.brief = grant.brief
        self.env = env
        """This process's environment with the variables that `fleetcoord run` gives its child."""

    @property
    @abstractmethod
    def lost(self) -> LeaseLost | None:
        """How the lease was lost, if it has been."""

    def check(self) -> None:
        """Raises `LeaseLost` if the lease has been lost. It makes no call."""
        if self.lost:
            raise LeaseLost(self.lost.cause)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


class AsyncSession(Holding):
    """What `AsyncClient.session` and `AsyncClient.claim` yield."""

    def __init__(
        self, connection: Connection, grant: Grant, request: pb.SelectRequest | pb.ClaimRequest
    ) -> None:
        super().__init__(grant, _environment(connection.settings, grant, request))
        self._connection = connection
        self._done_on_success = isinstance(request, pb.ClaimRequest) and request.once
        self._keeper = Keeper(connection, self.id, self._lose)
        self._started = monotonic()
        self._timer: asyncio.TimerHandle | None = None
        self._listeners: list[Callable[[LeaseLost], object]] = []
        self._lost: LeaseLost | None = None
        self._reporting = False
        self._reported = False
        self._over = asyncio.Event()

    @property
    def lost(self) -> LeaseLost | None:
        return self._lost

    def on_lost(self, listener: Callable[[LeaseLost], object]) -> None:
        """Has the event loop call `listener` when the lease is lost, or now if it has been."""
        if self._lost:
            asyncio.get_running_loop().call_soon(listener, self._lost)
        else:
            self._listeners.append(listener)

    async def wait_lost(self, limit: Duration | None = None) -> LeaseLost | None:
        """Waits until the lease is lost. None if the session is reported or `limit` passes."""
        seconds = None if limit is None else _wire.length(limit).total_seconds()
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._over.wait(), seconds)
        return self._lost

    async def report(
        self, outcome: Outcome, **details: Unpack[_requests.Details]
    ) -> ReportResponse | None:
        """Ends the session now. None means that no server answered, and the report is kept."""
        report = _requests.report(self.id, outcome, details)
        # Without an exit, the server refuses a second report that differs from the first.
        if not self._reported:
            report.exit.CopyFrom(self._exit(None))
        if self._done_on_success and report.outcome == pb.OUTCOME_PRODUCTIVE:
            report.done = details.get("done") is not False
        return await self._send(report)

    async def _start(self) -> None:
        await self._keeper.start()
        if self.grant.max_runtime is not None:
            # Renewals go on, so that the work is not granted again while the holder stops.
            left = self.grant.max_runtime.total_seconds()
            self._timer = asyncio.get_running_loop().call_later(
                left, self._lose, LeaseLost("timed_out")
            )

    async def _finish(self, error: BaseException | None) -> None:
        """Reports how the block ended, unless it has reported. Never hides the block's `error`."""
        try:
            if not self._reported:
                report = pb.ReportRequest(session=self.id, exit=self._exit(error))
                if self._done_on_success and error is None and not self._lost:
                    report.done = True
                await self._send(report)
        except FleetError as failure:
            if error is None and not self._lost:
                raise
            log.warning("%s was not reported: %s", self.name, failure)
        finally:
            await self._stop()
        if error is None:
            self.check()

    async def _send(self, report: pb.ReportRequest) -> ReportResponse | None:
        self._reporting = True
        try:
            reply = await self._connection.report(report)
        except Denied as denied:
            # No change of token may cost a session its report.
            log.warning("%s", denied)
            self._connection.report_later(report)
            reply = None
        finally:
            self._reporting = False
        self._reported = True
        result = _wire.read(ReportResponse, reply) if reply else None
        if result and result.state != "reported":
            self._lose(LeaseLost(result.state or "unknown"))
        await self._stop()
        return result

    async def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._over.set()
        await self._keeper.stop()

    def _lose(self, lost: LeaseLost) -> None:
        by_own_report = lost.cause == "reported" and (self._reporting or self._reported)
        if self._lost or by_own_report:
            return
        self._lost = lost
        self._over.set()
        for listener in self._listeners:
            asyncio.get_running_loop().call_soon(listener, lost)

    def _exit(self, error: BaseException | None) -> pb.Exit:
        """The block's end, told as a process's would be. The server draws the conclusions."""
        kind, code = pb.EXIT_KIND_EXITED, 0
        if self._lost:
            timed_out = self._lost.cause == "timed_out"
            kind = pb.EXIT_KIND_TIMED_OUT if timed_out else pb.EXIT_KIND_INTERRUPTED
        elif isinstance(error, subprocess.CalledProcessError):
            code = error.returncode if error.returncode > 0 else 128 - error.returncode
        elif isinstance(error, Exception) or (isinstance(error, SystemExit) and error.code):
            code = 1
        elif error is not None:
            kind = pb.EXIT_KIND_INTERRUPTED
        return pb.Exit(kind=kind, code=code, runtime=_wire.duration(monotonic() - self._started))


def _environment(
    settings: Settings, grant: Grant, request: pb.SelectRequest | pb.ClaimRequest
) -> dict[str, str]:
    work, arm = grant.work, grant.arm
    first_key = request.keys[0] if isinstance(request, pb.ClaimRequest) else None
    variables = {
        "SESSION": grant.session,
        "TOKEN": str(grant.token),
        "AGENT": request.agent,
        "WORK": work.key if work else first_key,
        "CATEGORY": work.category if work else None,
        "TASK_FILE": work.file if work else None,
        "HARNESS": arm.harness if arm else None,
        "MODEL": arm.model if arm else None,
        "BRIEF": grant.brief,
    }
    # A task's text can hold a NUL, and an environment cannot.
    ours = {f"FLEETCOORD_{k}": (v or "").replace("\0", "\ufffd") for k, v in variables.items()}
    return {**os.environ, **settings.environment(), **ours}

"""The blocking client: the asyncio one, run on a background thread."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import TYPE_CHECKING

from ._client import AsyncClient
from ._loop import blocking, run
from ._requests import Claiming, Keys, Selection
from ._session import AsyncSession, Holding
from ._settings import StrPath
from .errors import LeaseLost
from .results import Event

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Session(Holding):
    """What `Client.session` and `Client.claim` return. Like a file, use it in a `with`."""

    def __init__(self, inner: AsyncSession) -> None:
        super().__init__(inner.grant, inner.env)
        self._inner = inner

    def __enter__(self) -> Session:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        run(self._inner._finish(error))

    @property
    def lost(self) -> LeaseLost | None:
        return self._inner.lost

    def on_lost(self, listener: Callable[[LeaseLost], object]) -> None:
        """Calls `listener` on a new thread when the lease is lost, or now if it has been."""

        async def listen() -> None:
            self._inner.on_lost(lambda lost: threading.Thread(target=listener, args=[lost]).start())

        run(listen())

    wait_lost = blocking(AsyncSession.wait_lost)
    report = blocking(AsyncSession.report)


class Client:
    """A handle on a fleet's server, which threads can share. It connects on its first call.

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
        self._inner = AsyncClient(addr, home=home, token_file=token_file, ca_file=ca_file)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def session(self, **selection: Unpack[Selection]) -> Session:
        """Selects, renews while the block runs, and reports on the way out. Raises `NoWork`."""
        return Session(run(self._inner._open_session(**selection)))

    def claim(self, *keys: Keys, **terms: Unpack[Claiming]) -> Session:
        """Holds all of the keys while the block runs. Raises `NotGranted` if it cannot."""
        return Session(run(self._inner._open_claim(*keys, **terms)))

    def events(
        self, *, after: int | None = None, last: int | None = None, follow: bool = False
    ) -> Generator[Event, None, None]:
        """Events in order, each once. With `follow` it never ends, and outlasts a restart."""
        # Once it is dropped, the loop closes it.
        feed = self._inner.events(after=after, last=last, follow=follow)

        async def next_event() -> Event:
            return await anext(feed)

        with suppress(StopAsyncIteration):
            while True:
                yield run(next_event())

    close = blocking(AsyncClient.close)

    select = blocking(AsyncClient.select)
    peek = blocking(AsyncClient.peek)
    acquire = blocking(AsyncClient.acquire)
    renew = blocking(AsyncClient.renew)
    release = blocking(AsyncClient.release)
    report = blocking(AsyncClient.report)
    grade = blocking(AsyncClient.grade)
    check = blocking(AsyncClient.check)

    status = blocking(AsyncClient.status)
    health = blocking(AsyncClient.health)
    calm = blocking(AsyncClient.calm)
    why = blocking(AsyncClient.why)
    tasks = blocking(AsyncClient.tasks)
    gates = blocking(AsyncClient.gates)
    claims = blocking(AsyncClient.claims)
    sessions = blocking(AsyncClient.sessions)
    cooldowns = blocking(AsyncClient.cooldowns)
    arms = blocking(AsyncClient.arms)
    supply = blocking(AsyncClient.supply)

    set_supply = blocking(AsyncClient.set_supply)
    set_cooldown = blocking(AsyncClient.set_cooldown)
    clear_cooldown = blocking(AsyncClient.clear_cooldown)
    cancel = blocking(AsyncClient.cancel)
    reopen = blocking(AsyncClient.reopen)
    approve_gate = blocking(AsyncClient.approve_gate)
    check_gates = blocking(AsyncClient.check_gates)
    pause = blocking(AsyncClient.pause)
    resume = blocking(AsyncClient.resume)
    reload = blocking(AsyncClient.reload)

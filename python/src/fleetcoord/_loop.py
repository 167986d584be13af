"""The event loop, on a thread of its own, that does the work of every blocking client."""

import asyncio
import functools
import os
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

from .errors import SetupError

P = ParamSpec("P")
T = TypeVar("T")

_starting = threading.Lock()


@functools.cache
def _started() -> tuple[asyncio.AbstractEventLoop, int]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="fleetcoord", daemon=True).start()
    return loop, os.getpid()


def run(work: Coroutine[Any, Any, T]) -> T:
    """Waits for `work`. Ctrl-C cancels it, and lets it tidy up first."""
    with _starting:
        loop, pid = _started()
    if pid != os.getpid():
        work.close()
        raise SetupError(
            "gRPC cannot be used after a fork from a process that has used it: "
            'start workers with multiprocessing.get_context("spawn")'
        )
    ended = threading.Event()

    async def to_the_end() -> T:
        try:
            return await work
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(to_the_end(), loop)
    try:
        return future.result()
    finally:
        if future.cancel():
            ended.wait(timeout=5)


def blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Any, P], T]:
    """A method with the same signature, for a class that has the asyncio object in `_inner`."""

    @functools.wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run(method(self._inner, *args, **kwargs))

    return call

"""The event loop, on a thread of its own, that runs grpcio and every blocking client.

grpcio keeps hold of each loop that it is used on, and a call's last events can come after the call
is over. If that loop has closed by then, they raise an error in another. This one never closes.
"""

import asyncio
import functools
import os
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

import grpc

from .errors import SetupError

P = ParamSpec("P")
T = TypeVar("T")

_starting = threading.Lock()


async def _for_ever() -> None:
    # Left with no channel, grpcio would unhook this loop, and unsafely: from any thread.
    async with grpc.aio.insecure_channel("unix:never-connected"):
        await asyncio.Event().wait()


@functools.cache
def _started() -> tuple[asyncio.AbstractEventLoop, int]:
    loop = asyncio.new_event_loop()
    main = loop.create_task(_for_ever())
    threading.Thread(
        target=loop.run_until_complete, args=[main], name="fleetcoord", daemon=True
    ).start()
    return loop, os.getpid()


def _loop() -> asyncio.AbstractEventLoop:
    with _starting:
        loop, pid = _started()
    if pid != os.getpid():
        raise SetupError(
            "gRPC cannot be used after a fork from a process that has used it: "
            'start workers with multiprocessing.get_context("spawn")'
        )
    return loop


def on_the_loop(
    function: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Has `function` run here, whichever loop awaits it. A cancellation is passed on."""

    @functools.wraps(function)
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        loop = _loop()
        work = function(*args, **kwargs)
        if asyncio.get_running_loop() is loop:
            return await work
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))

    return call


def run(work: Coroutine[Any, Any, T]) -> T:
    """Waits for `work`. Ctrl-C cancels it, and lets it tidy up first."""
    try:
        loop = _loop()
    except SetupError:
        work.close()
        raise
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

"""One channel to one server, and the one table from gRPC's status codes to exceptions."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import grpc
from google.protobuf.message import Message
from grpc import ChannelConnectivity, StatusCode

from . import errors
from ._loop import on_the_loop
from ._settings import Address, Settings
from .v1.fleet_pb2_grpc import FleetServiceStub
from .v1.views_pb2 import GetCalmRequest

ANSWER = 30.0
"""How long a server may take over an answer, beyond any wait that was asked for."""
SILENCE = 3.0
"""Over TCP, silence for this long means that the peer is frozen or cut off."""
HANDSHAKE = 10.0
"""How long a busy server may take to get to a connection that it has accepted."""

_OPTIONS: list[tuple[str, Any]] = [
    ("grpc.max_receive_message_length", 64 << 20),
    # A shared pool would hand a new channel the pause that an earlier failure earned.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
]
# The default authority is the socket's path, which the server's HTTP/2 stack refuses.
_SOCKET_OPTIONS = [*_OPTIONS, ("grpc.default_authority", "localhost")]
_TCP_OPTIONS = [
    *_OPTIONS,
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.keepalive_time_ms", int(SILENCE * 1000)),
    ("grpc.keepalive_timeout_ms", int(SILENCE * 1000)),
    ("grpc.http2.ping_timeout_ms", int(SILENCE * 1000)),
    # Despite its name, this is the time limit for connecting.
    ("grpc.min_reconnect_backoff_ms", int(HANDSHAKE * 1000)),
]

_ERRORS: dict[StatusCode, type[errors.FleetError]] = {
    StatusCode.INVALID_ARGUMENT: errors.InvalidRequest,
    StatusCode.NOT_FOUND: errors.NotFound,
    StatusCode.FAILED_PRECONDITION: errors.Conflict,
    StatusCode.RESOURCE_EXHAUSTED: errors.LimitReached,
    StatusCode.OUT_OF_RANGE: errors.LimitReached,
    StatusCode.UNAUTHENTICATED: errors.Denied,
    StatusCode.PERMISSION_DENIED: errors.Denied,
    StatusCode.UNAVAILABLE: errors.NoAnswer,
    StatusCode.CANCELLED: errors.NoAnswer,
    StatusCode.DEADLINE_EXCEEDED: errors.NoAnswer,
    StatusCode.UNKNOWN: errors.NoAnswer,
    StatusCode.INTERNAL: errors.NoAnswer,
}
_WORDING = {
    errors.NoAnswer: "the server did not answer: {}",
    errors.Denied: "{}\nName the right token's file with token_file or FLEETCOORD_TOKEN_FILE.",
    errors.FleetError: "unexpected answer from the server: {}",
}


def error_for(code: int, message: str) -> errors.FleetError:
    kinds = (kind for status, kind in _ERRORS.items() if status.value[0] == code)
    kind = next(kinds, errors.FleetError)
    return kind(_WORDING.get(kind, "{}").format(message))


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except grpc.aio.AioRpcError as error:
        raise error_for(error.code().value[0], error.details() or error.code().name) from None


class Stream:
    """A streaming call. Cancelling a read or a write ends it."""

    def __init__(self, call: Any) -> None:
        self._call = call

    @on_the_loop
    async def read(self) -> Any:
        """The next message, or None once the server has ended the stream."""
        with _translated():
            message = await self._call.read()
        return message if isinstance(message, Message) else None

    @on_the_loop
    async def write(self, message: Message) -> None:
        try:
            with _translated():
                await self._call.write(message)
        except asyncio.InvalidStateError:
            raise errors.NoAnswer("the stream was closed") from None

    @on_the_loop
    async def aclose(self) -> None:
        self._call.cancel()


class Link:
    def __init__(self, address: Address, settings: Settings) -> None:
        # Read for each connection, so that a session outlives the rotation of its token.
        self._metadata = settings.authorization()
        self._address = address
        self._settings = settings
        self.users = 0

    @cached_property
    def _channel(self) -> grpc.aio.Channel:
        """Made at its first use, since it belongs to the loop that makes it."""
        address, credentials = self._address, self._settings.credentials
        if address.tls and credentials:
            return grpc.aio.secure_channel(address.target, credentials, _TCP_OPTIONS)
        options = _SOCKET_OPTIONS if address.socket else _TCP_OPTIONS
        return grpc.aio.insecure_channel(address.target, options)

    @cached_property
    def _stub(self) -> FleetServiceStub:
        return FleetServiceStub(self._channel)  # type: ignore[no-untyped-call]

    @on_the_loop
    async def connect(self) -> None:
        while (state := self._channel.get_state(True)) != ChannelConnectivity.READY:
            if state == ChannelConnectivity.TRANSIENT_FAILURE:
                await self._explain_failure()
            else:
                await self._channel.wait_for_state_change(state)

    async def _explain_failure(self) -> None:
        """Only a call is told why a channel could not connect."""
        try:
            await self._start("GetCalm", GetCalmRequest(), timeout=SILENCE)
        except grpc.aio.AioRpcError as error:
            cause = (error.details() or "").rpartition("last error: ")[2]
            raise self._settings.no_server(cause) from None

    def _start(self, rpc: str, *request: Message, timeout: float | None = None) -> Any:
        """grpcio's own call object."""
        return getattr(self._stub, rpc)(*request, metadata=self._metadata, timeout=timeout)

    @on_the_loop
    async def call(self, request: Message, limit: float | None = ANSWER) -> Any:
        """Makes the unary call that the request's type is named after."""
        rpc = request.DESCRIPTOR.name.removesuffix("Request")
        with _translated():
            return await self._start(rpc, request, timeout=limit)

    @on_the_loop
    async def stream(self, rpc: str, *request: Message) -> Stream:
        return Stream(self._start(rpc, *request))

    @on_the_loop
    async def close(self) -> None:
        await self._channel.close(None)

"""The event feed, resumed from its cursor whenever the stream breaks."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

from . import _wire
from ._connection import Backoff, Connection, log
from ._link import Link
from .errors import Unreachable
from .results import Event
from .v1.views_pb2 import WatchEventsRequest, WatchEventsResponse


async def events(
    connection: Connection, after: int | None, last: int | None, follow: bool
) -> AsyncGenerator[Event, None]:
    # The past is read first, if only its last event, so that following starts from a cursor.
    hide_past = after is None and last == 0
    request = WatchEventsRequest(after=after, last=1 if hide_past else last)
    past: list[Event] = []

    async def read_past(link: Link) -> None:
        async with aclosing(await link.stream("WatchEvents", request)) as stream:
            while batch := await stream.read():
                past.extend(_unpack(batch, request))

    await connection.persist(read_past)
    for event in [] if hide_past else past:
        yield event

    request.follow = True
    request.ClearField("last")
    backoff = Backoff()
    while follow:
        try:
            async with (
                connection.link() as link,
                aclosing(await link.stream("WatchEvents", request)) as stream,
            ):
                while batch := await stream.read():
                    for event in _unpack(batch, request):
                        yield event
        except Unreachable:
            pass
        await backoff.pause()


def _unpack(batch: WatchEventsResponse, request: WatchEventsRequest) -> Iterator[Event]:
    """Moves the request's cursor along as it goes."""
    if batch.missed:
        log.warning("%d events are no longer kept", batch.missed)
    for event in batch.events:
        request.after = event.cursor
        request.ClearField("last")
        yield _wire.read(Event, event)

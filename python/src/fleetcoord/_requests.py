"""The keyword arguments of a session's calls, and the requests that they make."""

import secrets
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from . import _wire
from ._settings import variable
from ._wire import Duration
from .errors import InvalidRequest
from .v1 import sessions_pb2 as pb

if TYPE_CHECKING:
    from .results import Outcome

Keys: TypeAlias = str | Iterable[str]
"""A key, or several."""


class Terms(TypedDict, total=False):
    agent: str | None
    """Defaults to `FLEETCOORD_AGENT`."""
    ttl: Duration | None
    max_runtime: Duration | None
    session: str | None
    """The id of a live session to join. By default a new one is opened."""


class Selection(Terms, total=False):
    category: str | None
    arms: str | Iterable[str]
    """Only these arms, by id or alias."""
    pool: str | None
    task: str | None
    """This task, whatever the selector would say."""
    arm_only: bool
    work_only: bool


class Claiming(Terms, total=False):
    wait: Duration | None
    """Queue for the keys for this long."""
    once: bool
    """Once reported done, the keys are never granted again."""


class Details(TypedDict, total=False):
    reward: float | None
    """The grade, from 0 to 1. None is ungraded, not zero."""
    done: bool | None
    ran: str | None
    """The arm that really ran, if it is not the one granted."""
    cost: float | None
    retry_after: Duration | None


def select(asked: Selection, supervised: bool = False) -> pb.SelectRequest:
    _refuse_unknown(asked, Selection)
    return pb.SelectRequest(
        session=asked.get("session") or secrets.token_hex(16),
        agent=asked.get("agent") or variable("AGENT"),
        category=asked.get("category"),
        arms=_wire.texts(asked.get("arms") or ()),
        pool=asked.get("pool"),
        task=asked.get("task"),
        arm_only=asked.get("arm_only", False),
        work_only=asked.get("work_only", False),
        lease=_lease(asked, supervised),
    )


def claim(keys: Iterable[Keys], asked: Claiming, supervised: bool = False) -> pb.ClaimRequest:
    _refuse_unknown(asked, Claiming)
    return pb.ClaimRequest(
        session=asked.get("session") or secrets.token_hex(16),
        agent=asked.get("agent") or variable("AGENT"),
        keys=[key for given in keys for key in _wire.texts(given)],
        lease=_lease(asked, supervised),
        wait=_wire.duration(asked.get("wait")),
        once=asked.get("once", False),
    )


def report(session: str, outcome: "Outcome", details: Details) -> pb.ReportRequest:
    _refuse_unknown(details, Details)
    request = pb.ReportRequest(
        session=session,
        outcome=_wire.outcome(outcome),
        reward=details.get("reward"),
        ran=details.get("ran"),
        cost=details.get("cost"),
        retry_after=_wire.duration(details.get("retry_after")),
    )
    if (done := details.get("done")) is not None:
        request.done = done
    return request


def session_or_enclosing(given: str | None) -> str:
    session = variable("SESSION") if given is None else given
    if not session:
        raise InvalidRequest("give the session's id, or set FLEETCOORD_SESSION")
    return session


def _lease(asked: Terms, supervised: bool) -> pb.Lease:
    ttl, max_runtime = _wire.duration(asked.get("ttl")), _wire.duration(asked.get("max_runtime"))
    return pb.Lease(ttl=ttl, max_runtime=max_runtime, supervised=supervised)


def _refuse_unknown(given: Iterable[str], known: type) -> None:
    for name in given:
        if name not in known.__annotations__:
            names = ", ".join(known.__annotations__)
            raise TypeError(f"unexpected keyword argument {name!r}: there are {names}")

"""The client of a fleetcoord server. It finds the server, retries safely and keeps leases.

from fleetcoord import Client

with Client() as fleet, fleet.session(agent="bob") as s:
    s.report(outcome="productive", reward=do(s.work, s.arm), done=True)
"""

from . import results
from ._blocking import Client, Session
from ._client import AsyncClient
from ._grant import Grant
from ._session import AsyncSession
from .errors import (
    AlreadyDone,
    Conflict,
    CoolingDown,
    Denied,
    FleetError,
    Held,
    InvalidRequest,
    LeaseLost,
    LimitReached,
    NoAnswer,
    NoServer,
    NotFound,
    NotGranted,
    NoWork,
    Refused,
    SetupError,
    Unreachable,
)

__all__ = [
    "AlreadyDone",
    "AsyncClient",
    "AsyncSession",
    "Client",
    "Conflict",
    "CoolingDown",
    "Denied",
    "FleetError",
    "Grant",
    "Held",
    "InvalidRequest",
    "LeaseLost",
    "LimitReached",
    "NoAnswer",
    "NoServer",
    "NoWork",
    "NotFound",
    "NotGranted",
    "Refused",
    "Session",
    "SetupError",
    "Unreachable",
    "results",
]

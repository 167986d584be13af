"""What a call can raise. Each can be pickled, to pass from a worker process to its parent."""

from collections.abc import Mapping, Sequence
from datetime import datetime


class FleetError(Exception):
    """The base of them all. Raised itself for an answer that this version does not know."""


class SetupError(FleetError):
    """The home, the address, the token file or the CA file cannot be used."""


class Unreachable(FleetError):
    """The same request could succeed once a server is there."""


class NoServer(Unreachable):
    """Nothing is listening. The request was not sent."""


class NoAnswer(Unreachable):
    """The server went away. The request may have been applied, and is safe to send again."""


class Denied(FleetError):
    """The bearer token is missing, wrong or of too low a role."""


class Refused(FleetError):
    """The request itself was judged, so sending it again is of no use. Nothing changed."""


class InvalidRequest(Refused, ValueError):
    """The request is wrong."""


class NotFound(Refused, LookupError):
    """There is no such session, task, lane or arm."""


class Conflict(Refused):
    """It is not possible in the present state."""


class LimitReached(Refused):
    """One of the server's stated limits was reached."""


class NotGranted(FleetError):
    """The request was in order, but what it asked for cannot be had now."""


class NoWork(NotGranted):
    """Nothing is eligible. `skipped` counts the work that was passed over for each reason."""

    def __init__(
        self,
        message: str,
        retry_at: datetime | None = None,
        skipped: Mapping[str, int] | None = None,
        signals: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.retry_at = retry_at
        self.skipped = dict(skipped or {})
        self.signals = list(signals)


class _KeyInTheWay(NotGranted):
    def __init__(
        self,
        message: str,
        key: str | None = None,
        holder: str | None = None,
        until: datetime | None = None,
    ) -> None:
        super().__init__(message)
        self.key = key
        self.holder = holder
        self.until = until


class Held(_KeyInTheWay):
    """Another session, `holder`, has `key`. Unless renewed, its lease runs out at `until`."""


class CoolingDown(_KeyInTheWay):
    """`key` cannot be granted before `until`."""


class AlreadyDone(_KeyInTheWay):
    """`key` is done, and stays so until it is reopened."""


_LOSSES = {
    "lapsed": "the lease ran out",
    "cancelled": "the session was cancelled",
    "timed_out": "the maximum runtime passed",
    "reported": "the session has reported",
    "released": "the session was released",
    "cut_off": "the server could not be reached in time to renew the lease",
    "ended": "the session with that id has ended",
}


class LeaseLost(FleetError):
    """The session has ended, so its work may be another's by now.

    `cause` is the session's state, `cut_off` if no renewal got through over TCP, or `ended` if
    the id of a finished session was given to `select` or `acquire`.
    """

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return _LOSSES.get(self.cause, "the server knows no session with that id")

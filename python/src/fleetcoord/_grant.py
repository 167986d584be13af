"""The answers to Select and Claim: a grant, or the exception that says why there is none."""

from dataclasses import dataclass, field
from datetime import timedelta

from .errors import AlreadyDone, CoolingDown, FleetError, Held, LeaseLost, NoWork
from .results import Arm, ClaimResponse, SelectResponse, Work

_IN_THE_WAY = {"held": Held, "cooling": CoolingDown, "done": AlreadyDone}


@dataclass(frozen=True)
class Grant:
    session: str = field(repr=False)
    """The session's id. It is the holder's credential."""
    name: str
    """How others see the session, such as `bob#17`."""
    token: int
    """The fencing token."""
    ttl: timedelta
    max_runtime: timedelta | None
    """What was left of it at the grant."""
    work: Work | None = None
    """None for a direct claim, and with `arm_only`."""
    arm: Arm | None = None
    """None for a direct claim, and when no arms are configured."""
    brief: str = field(default="", repr=False)
    """The text for the agent's prompt."""
    signals: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)


def of_selection(reply: SelectResponse, task: str | None) -> Grant:
    why = " ".join(reply.reasons)
    if reply.result == "idle":
        raise NoWork(f"no work now. {why}", reply.retry_at, reply.skipped, reply.signals)
    if reply.result in _IN_THE_WAY:
        raise _IN_THE_WAY[reply.result](why, f"task:{task}")
    return Grant(*_terms(reply), reply.work, reply.arm, reply.brief, reply.signals, reply.reasons)


def of_claim(reply: ClaimResponse) -> Grant:
    if reply.result in _IN_THE_WAY:
        raise _IN_THE_WAY[reply.result](reply.reason or "", reply.key, reply.holder, reply.until)
    return Grant(*_terms(reply))


def _terms(
    reply: SelectResponse | ClaimResponse,
) -> tuple[str, str, int, timedelta, timedelta | None]:
    if reply.result == "lost":
        raise LeaseLost("ended")
    if reply.result == "granted" and reply.session and reply.name and reply.token and reply.ttl:
        return reply.session, reply.name, reply.token, reply.ttl, reply.max_runtime
    raise FleetError(f"unexpected answer from the server: {reply.result}")

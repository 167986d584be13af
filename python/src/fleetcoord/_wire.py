"""Between Python's values and protobuf's."""

import re
from collections.abc import Callable, Iterable, Mapping, MutableSequence
from datetime import datetime, timedelta, timezone
from functools import cache, partial
from operator import attrgetter, methodcaller
from typing import Any, TypeAlias, TypeVar

from google.protobuf import duration_pb2, timestamp_pb2
from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from . import results
from .errors import InvalidRequest
from .v1 import sessions_pb2

T = TypeVar("T")
_Convert: TypeAlias = Callable[[Any], object]

Duration: TypeAlias = timedelta | float | str
"""A `timedelta`, a number of seconds, or text with units such as `90s` or `1h30m`."""

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_TERM = r"(\d+(?:\.\d+)?) *(ms|min|s|m|h|d) *"


def length(given: Duration) -> timedelta:
    if isinstance(given, timedelta):
        return given
    try:
        if not isinstance(given, str):
            return timedelta(seconds=given)
        if re.fullmatch(f"(?:{_TERM})+", text := given.strip().lower()):
            terms = re.findall(_TERM, text)
            return timedelta(seconds=sum(float(n) * _SECONDS_IN[unit] for n, unit in terms))
    except (OverflowError, ValueError):
        pass
    raise InvalidRequest(f"{given!r} is not a duration: write it as in 500ms, 90s, 15m, 2h or 7d")


def duration(given: Duration | None) -> duration_pb2.Duration | None:
    if given is None:
        return None
    message = duration_pb2.Duration()
    message.FromTimedelta(length(given))
    return message


def timestamp(given: datetime | None) -> timestamp_pb2.Timestamp | None:
    """A time without a zone is local, as on the command line. Protobuf would take it for UTC."""
    if given is None:
        return None
    message = timestamp_pb2.Timestamp()
    message.FromDatetime(given.astimezone(timezone.utc))
    return message


def texts(given: str | Iterable[str]) -> list[str]:
    """A lone string is one item, not a list of its letters."""
    return [given] if isinstance(given, str) else list(given)


def outcome(given: str) -> str:
    name = "OUTCOME_" + given.strip().upper().replace("-", "_")
    if name not in sessions_pb2.Outcome.keys()[1:]:
        raise InvalidRequest(
            f"{given!r} is not an outcome: use productive, noop, failed, rate-limited or outage"
        )
    return name


def word(enum: EnumDescriptor, number: int) -> str | None:
    """None for a value that is unspecified, or newer than this client."""
    if number == 0 or number not in enum.values_by_number:
        return None
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    name: str = enum.values_by_number[number].name.removeprefix(prefix).lower()
    return name.replace("_", "-") if enum.name == "Outcome" else name


def read(result: type[T], message: Message) -> T:
    """The dataclass of `results` that mirrors a message."""
    kind: type = type(message)
    return result(*[get(message) for get in _getters(kind)])


@cache
def _getters(kind: type[Message]) -> list[_Convert]:
    """Worked out once for each kind of message, since a listing has thousands."""
    blank = kind()
    fields: Any = blank.DESCRIPTOR.fields
    return [_getter(field, getattr(blank, field.name)) for field in fields]


def _getter(field: FieldDescriptor, blank: object) -> _Convert:
    name, get = field.name, attrgetter(field.name)
    if isinstance(blank, Mapping):
        return lambda message: dict(sorted(get(message).items()))
    convert = _converter(field)
    if isinstance(blank, MutableSequence):
        return lambda message: list(map(convert, get(message))) if convert else get(message)[:]
    plain = (lambda message: convert(get(message))) if convert else get
    if field.has_presence:
        return lambda message: plain(message) if message.HasField(name) else None
    return plain


def _converter(field: FieldDescriptor) -> _Convert | None:
    """None for a value that is good as it is."""
    if field.enum_type:
        return cache(partial(word, field.enum_type))
    if field.message_type is None:
        return None
    if field.message_type.name == "Timestamp":
        return methodcaller("ToDatetime", timezone.utc)
    if field.message_type.name == "Duration":
        return methodcaller("ToTimedelta")
    return partial(read, getattr(results, field.message_type.name))

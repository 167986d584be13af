from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SelectResult(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SELECT_RESULT_UNSPECIFIED: _ClassVar[SelectResult]
    SELECT_RESULT_GRANTED: _ClassVar[SelectResult]
    SELECT_RESULT_PREVIEW: _ClassVar[SelectResult]
    SELECT_RESULT_IDLE: _ClassVar[SelectResult]
    SELECT_RESULT_HELD: _ClassVar[SelectResult]
    SELECT_RESULT_DONE: _ClassVar[SelectResult]
    SELECT_RESULT_LOST: _ClassVar[SelectResult]

class ClaimResult(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CLAIM_RESULT_UNSPECIFIED: _ClassVar[ClaimResult]
    CLAIM_RESULT_GRANTED: _ClassVar[ClaimResult]
    CLAIM_RESULT_HELD: _ClassVar[ClaimResult]
    CLAIM_RESULT_COOLING: _ClassVar[ClaimResult]
    CLAIM_RESULT_DONE: _ClassVar[ClaimResult]
    CLAIM_RESULT_LOST: _ClassVar[ClaimResult]

class SessionState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SESSION_STATE_UNSPECIFIED: _ClassVar[SessionState]
    SESSION_STATE_RUNNING: _ClassVar[SessionState]
    SESSION_STATE_REPORTED: _ClassVar[SessionState]
    SESSION_STATE_RELEASED: _ClassVar[SessionState]
    SESSION_STATE_LAPSED: _ClassVar[SessionState]
    SESSION_STATE_CANCELLED: _ClassVar[SessionState]
    SESSION_STATE_TIMED_OUT: _ClassVar[SessionState]
    SESSION_STATE_UNKNOWN: _ClassVar[SessionState]

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_PRODUCTIVE: _ClassVar[Outcome]
    OUTCOME_NOOP: _ClassVar[Outcome]
    OUTCOME_FAILED: _ClassVar[Outcome]
    OUTCOME_RATE_LIMITED: _ClassVar[Outcome]
    OUTCOME_OUTAGE: _ClassVar[Outcome]

class ExitKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EXIT_KIND_UNSPECIFIED: _ClassVar[ExitKind]
    EXIT_KIND_EXITED: _ClassVar[ExitKind]
    EXIT_KIND_TIMED_OUT: _ClassVar[ExitKind]
    EXIT_KIND_INTERRUPTED: _ClassVar[ExitKind]
SELECT_RESULT_UNSPECIFIED: SelectResult
SELECT_RESULT_GRANTED: SelectResult
SELECT_RESULT_PREVIEW: SelectResult
SELECT_RESULT_IDLE: SelectResult
SELECT_RESULT_HELD: SelectResult
SELECT_RESULT_DONE: SelectResult
SELECT_RESULT_LOST: SelectResult
CLAIM_RESULT_UNSPECIFIED: ClaimResult
CLAIM_RESULT_GRANTED: ClaimResult
CLAIM_RESULT_HELD: ClaimResult
CLAIM_RESULT_COOLING: ClaimResult
CLAIM_RESULT_DONE: ClaimResult
CLAIM_RESULT_LOST: ClaimResult
SESSION_STATE_UNSPECIFIED: SessionState
SESSION_STATE_RUNNING: SessionState
SESSION_STATE_REPORTED: SessionState
SESSION_STATE_RELEASED: SessionState
SESSION_STATE_LAPSED: SessionState
SESSION_STATE_CANCELLED: SessionState
SESSION_STATE_TIMED_OUT: SessionState
SESSION_STATE_UNKNOWN: SessionState
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_PRODUCTIVE: Outcome
OUTCOME_NOOP: Outcome
OUTCOME_FAILED: Outcome
OUTCOME_RATE_LIMITED: Outcome
OUTCOME_OUTAGE: Outcome
EXIT_KIND_UNSPECIFIED: ExitKind
EXIT_KIND_EXITED: ExitKind
EXIT_KIND_TIMED_OUT: ExitKind
EXIT_KIND_INTERRUPTED: ExitKind

class SelectRequest(_message.Message):
    __slots__ = ("session", "agent", "category", "arms", "pool", "task", "arm_only", "lease", "peek", "work_only")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    ARMS_FIELD_NUMBER: _ClassVar[int]
    POOL_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    ARM_ONLY_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    PEEK_FIELD_NUMBER: _ClassVar[int]
    WORK_ONLY_FIELD_NUMBER: _ClassVar[int]
    session: str
    agent: str
    category: str
    arms: _containers.RepeatedScalarFieldContainer[str]
    pool: str
    task: str
    arm_only: bool
    lease: Lease
    peek: bool
    work_only: bool
    def __init__(self, session: _Optional[str] = ..., agent: _Optional[str] = ..., category: _Optional[str] = ..., arms: _Optional[_Iterable[str]] = ..., pool: _Optional[str] = ..., task: _Optional[str] = ..., arm_only: bool = ..., lease: _Optional[_Union[Lease, _Mapping]] = ..., peek: bool = ..., work_only: bool = ...) -> None: ...

class Lease(_message.Message):
    __slots__ = ("ttl", "max_runtime", "renewing", "supervised")
    TTL_FIELD_NUMBER: _ClassVar[int]
    MAX_RUNTIME_FIELD_NUMBER: _ClassVar[int]
    RENEWING_FIELD_NUMBER: _ClassVar[int]
    SUPERVISED_FIELD_NUMBER: _ClassVar[int]
    ttl: _duration_pb2.Duration
    max_runtime: _duration_pb2.Duration
    renewing: bool
    supervised: bool
    def __init__(self, ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., max_runtime: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., renewing: bool = ..., supervised: bool = ...) -> None: ...

class SelectResponse(_message.Message):
    __slots__ = ("result", "session", "name", "token", "work", "arm", "signals", "reasons", "brief", "ttl", "max_runtime", "retry_at", "skipped")
    class SkippedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    RESULT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    ARM_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    MAX_RUNTIME_FIELD_NUMBER: _ClassVar[int]
    RETRY_AT_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    result: SelectResult
    session: str
    name: str
    token: int
    work: Work
    arm: Arm
    signals: _containers.RepeatedScalarFieldContainer[str]
    reasons: _containers.RepeatedScalarFieldContainer[str]
    brief: str
    ttl: _duration_pb2.Duration
    max_runtime: _duration_pb2.Duration
    retry_at: _timestamp_pb2.Timestamp
    skipped: _containers.ScalarMap[str, int]
    def __init__(self, result: _Optional[_Union[SelectResult, str]] = ..., session: _Optional[str] = ..., name: _Optional[str] = ..., token: _Optional[int] = ..., work: _Optional[_Union[Work, _Mapping]] = ..., arm: _Optional[_Union[Arm, _Mapping]] = ..., signals: _Optional[_Iterable[str]] = ..., reasons: _Optional[_Iterable[str]] = ..., brief: _Optional[str] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., max_runtime: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., retry_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., skipped: _Optional[_Mapping[str, int]] = ...) -> None: ...

class Work(_message.Message):
    __slots__ = ("key", "tier", "category", "title", "score", "file", "lessons")
    KEY_FIELD_NUMBER: _ClassVar[int]
    TIER_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    LESSONS_FIELD_NUMBER: _ClassVar[int]
    key: str
    tier: int
    category: str
    title: str
    score: float
    file: str
    lessons: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, key: _Optional[str] = ..., tier: _Optional[int] = ..., category: _Optional[str] = ..., title: _Optional[str] = ..., score: _Optional[float] = ..., file: _Optional[str] = ..., lessons: _Optional[_Iterable[str]] = ...) -> None: ...

class Arm(_message.Message):
    __slots__ = ("id", "harness", "model")
    ID_FIELD_NUMBER: _ClassVar[int]
    HARNESS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    id: str
    harness: str
    model: str
    def __init__(self, id: _Optional[str] = ..., harness: _Optional[str] = ..., model: _Optional[str] = ...) -> None: ...

class ClaimRequest(_message.Message):
    __slots__ = ("session", "agent", "keys", "lease", "wait", "once")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    ONCE_FIELD_NUMBER: _ClassVar[int]
    session: str
    agent: str
    keys: _containers.RepeatedScalarFieldContainer[str]
    lease: Lease
    wait: _duration_pb2.Duration
    once: bool
    def __init__(self, session: _Optional[str] = ..., agent: _Optional[str] = ..., keys: _Optional[_Iterable[str]] = ..., lease: _Optional[_Union[Lease, _Mapping]] = ..., wait: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., once: bool = ...) -> None: ...

class ClaimResponse(_message.Message):
    __slots__ = ("result", "session", "name", "token", "ttl", "key", "holder", "until", "reason", "max_runtime")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MAX_RUNTIME_FIELD_NUMBER: _ClassVar[int]
    result: ClaimResult
    session: str
    name: str
    token: int
    ttl: _duration_pb2.Duration
    key: str
    holder: str
    until: _timestamp_pb2.Timestamp
    reason: str
    max_runtime: _duration_pb2.Duration
    def __init__(self, result: _Optional[_Union[ClaimResult, str]] = ..., session: _Optional[str] = ..., name: _Optional[str] = ..., token: _Optional[int] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., key: _Optional[str] = ..., holder: _Optional[str] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., reason: _Optional[str] = ..., max_runtime: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class RenewRequest(_message.Message):
    __slots__ = ("session",)
    SESSION_FIELD_NUMBER: _ClassVar[int]
    session: str
    def __init__(self, session: _Optional[str] = ...) -> None: ...

class RenewResponse(_message.Message):
    __slots__ = ("state", "ttl", "until", "has_standbys")
    STATE_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    HAS_STANDBYS_FIELD_NUMBER: _ClassVar[int]
    state: SessionState
    ttl: _duration_pb2.Duration
    until: _timestamp_pb2.Timestamp
    has_standbys: bool
    def __init__(self, state: _Optional[_Union[SessionState, str]] = ..., ttl: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., has_standbys: bool = ...) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ("session", "keys", "cooldown")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    COOLDOWN_FIELD_NUMBER: _ClassVar[int]
    session: str
    keys: _containers.RepeatedScalarFieldContainer[str]
    cooldown: _duration_pb2.Duration
    def __init__(self, session: _Optional[str] = ..., keys: _Optional[_Iterable[str]] = ..., cooldown: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class ReleaseResponse(_message.Message):
    __slots__ = ("state", "released")
    STATE_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    state: SessionState
    released: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, state: _Optional[_Union[SessionState, str]] = ..., released: _Optional[_Iterable[str]] = ...) -> None: ...

class ReportRequest(_message.Message):
    __slots__ = ("session", "outcome", "reward", "done", "ran", "cost", "retry_after", "exit")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    RAN_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_FIELD_NUMBER: _ClassVar[int]
    EXIT_FIELD_NUMBER: _ClassVar[int]
    session: str
    outcome: Outcome
    reward: float
    done: bool
    ran: str
    cost: float
    retry_after: _duration_pb2.Duration
    exit: Exit
    def __init__(self, session: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, str]] = ..., reward: _Optional[float] = ..., done: bool = ..., ran: _Optional[str] = ..., cost: _Optional[float] = ..., retry_after: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., exit: _Optional[_Union[Exit, _Mapping]] = ...) -> None: ...

class Exit(_message.Message):
    __slots__ = ("kind", "code", "runtime")
    KIND_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    RUNTIME_FIELD_NUMBER: _ClassVar[int]
    kind: ExitKind
    code: int
    runtime: _duration_pb2.Duration
    def __init__(self, kind: _Optional[_Union[ExitKind, str]] = ..., code: _Optional[int] = ..., runtime: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class ReportResponse(_message.Message):
    __slots__ = ("state", "name", "outcome", "reward", "done", "effects")
    STATE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    EFFECTS_FIELD_NUMBER: _ClassVar[int]
    state: SessionState
    name: str
    outcome: Outcome
    reward: float
    done: bool
    effects: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, state: _Optional[_Union[SessionState, str]] = ..., name: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, str]] = ..., reward: _Optional[float] = ..., done: bool = ..., effects: _Optional[_Iterable[str]] = ...) -> None: ...

class AttachRequest(_message.Message):
    __slots__ = ("id", "select", "claim", "renew", "release", "report")
    ID_FIELD_NUMBER: _ClassVar[int]
    SELECT_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    RENEW_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    id: int
    select: SelectRequest
    claim: ClaimRequest
    renew: RenewRequest
    release: ReleaseRequest
    report: ReportRequest
    def __init__(self, id: _Optional[int] = ..., select: _Optional[_Union[SelectRequest, _Mapping]] = ..., claim: _Optional[_Union[ClaimRequest, _Mapping]] = ..., renew: _Optional[_Union[RenewRequest, _Mapping]] = ..., release: _Optional[_Union[ReleaseRequest, _Mapping]] = ..., report: _Optional[_Union[ReportRequest, _Mapping]] = ...) -> None: ...

class AttachResponse(_message.Message):
    __slots__ = ("id", "select", "claim", "renew", "release", "report", "error", "lost")
    ID_FIELD_NUMBER: _ClassVar[int]
    SELECT_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    RENEW_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    id: int
    select: SelectResponse
    claim: ClaimResponse
    renew: RenewResponse
    release: ReleaseResponse
    report: ReportResponse
    error: CallError
    lost: LeaseLost
    def __init__(self, id: _Optional[int] = ..., select: _Optional[_Union[SelectResponse, _Mapping]] = ..., claim: _Optional[_Union[ClaimResponse, _Mapping]] = ..., renew: _Optional[_Union[RenewResponse, _Mapping]] = ..., release: _Optional[_Union[ReleaseResponse, _Mapping]] = ..., report: _Optional[_Union[ReportResponse, _Mapping]] = ..., error: _Optional[_Union[CallError, _Mapping]] = ..., lost: _Optional[_Union[LeaseLost, _Mapping]] = ...) -> None: ...

class CallError(_message.Message):
    __slots__ = ("code", "message")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class LeaseLost(_message.Message):
    __slots__ = ("session", "state")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    session: str
    state: SessionState
    def __init__(self, session: _Optional[str] = ..., state: _Optional[_Union[SessionState, str]] = ...) -> None: ...

class GradeRequest(_message.Message):
    __slots__ = ("session", "reward")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    session: str
    reward: float
    def __init__(self, session: _Optional[str] = ..., reward: _Optional[float] = ...) -> None: ...

class GradeResponse(_message.Message):
    __slots__ = ("name", "reward", "previous", "arm")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    ARM_FIELD_NUMBER: _ClassVar[int]
    name: str
    reward: float
    previous: float
    arm: str
    def __init__(self, name: _Optional[str] = ..., reward: _Optional[float] = ..., previous: _Optional[float] = ..., arm: _Optional[str] = ...) -> None: ...

class CheckRequest(_message.Message):
    __slots__ = ("key", "token")
    KEY_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    key: str
    token: int
    def __init__(self, key: _Optional[str] = ..., token: _Optional[int] = ...) -> None: ...

class CheckResponse(_message.Message):
    __slots__ = ("held", "holder", "token")
    HELD_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    held: bool
    holder: str
    token: int
    def __init__(self, held: bool = ..., holder: _Optional[str] = ..., token: _Optional[int] = ...) -> None: ...

class SetSupplyRequest(_message.Message):
    __slots__ = ("lane", "items")
    LANE_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    lane: str
    items: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, lane: _Optional[str] = ..., items: _Optional[_Iterable[str]] = ...) -> None: ...

class SetSupplyResponse(_message.Message):
    __slots__ = ("lane", "total", "available")
    LANE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    AVAILABLE_FIELD_NUMBER: _ClassVar[int]
    lane: str
    total: int
    available: int
    def __init__(self, lane: _Optional[str] = ..., total: _Optional[int] = ..., available: _Optional[int] = ...) -> None: ...

from fleetcoord.v1 import sessions_pb2 as _sessions_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class HeartbeatState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    HEARTBEAT_STATE_UNSPECIFIED: _ClassVar[HeartbeatState]
    HEARTBEAT_STATE_WARMING_UP: _ClassVar[HeartbeatState]
    HEARTBEAT_STATE_HEALTHY: _ClassVar[HeartbeatState]
    HEARTBEAT_STATE_APPROACHING: _ClassVar[HeartbeatState]
    HEARTBEAT_STATE_DRIFTING: _ClassVar[HeartbeatState]

class GateClass(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GATE_CLASS_UNSPECIFIED: _ClassVar[GateClass]
    GATE_CLASS_MACHINE: _ClassVar[GateClass]
    GATE_CLASS_HUMAN: _ClassVar[GateClass]
    GATE_CLASS_UNREADABLE: _ClassVar[GateClass]

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_CLEARED: _ClassVar[Verdict]
    VERDICT_NOT_CLEARED: _ClassVar[Verdict]
    VERDICT_UNKNOWN: _ClassVar[Verdict]
HEARTBEAT_STATE_UNSPECIFIED: HeartbeatState
HEARTBEAT_STATE_WARMING_UP: HeartbeatState
HEARTBEAT_STATE_HEALTHY: HeartbeatState
HEARTBEAT_STATE_APPROACHING: HeartbeatState
HEARTBEAT_STATE_DRIFTING: HeartbeatState
GATE_CLASS_UNSPECIFIED: GateClass
GATE_CLASS_MACHINE: GateClass
GATE_CLASS_HUMAN: GateClass
GATE_CLASS_UNREADABLE: GateClass
VERDICT_UNSPECIFIED: Verdict
VERDICT_CLEARED: Verdict
VERDICT_NOT_CLEARED: Verdict
VERDICT_UNKNOWN: Verdict

class GetStatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetStatusResponse(_message.Message):
    __slots__ = ("version", "started_at", "policy", "tasks_dir", "paused", "running", "max_running", "sessions", "claims", "waiters", "cooldowns", "calm", "tasks", "ready_by_tier", "broken_files", "alerts")
    class TasksEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class ReadyByTierEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    TASKS_DIR_FIELD_NUMBER: _ClassVar[int]
    PAUSED_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    MAX_RUNNING_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    CLAIMS_FIELD_NUMBER: _ClassVar[int]
    WAITERS_FIELD_NUMBER: _ClassVar[int]
    COOLDOWNS_FIELD_NUMBER: _ClassVar[int]
    CALM_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    READY_BY_TIER_FIELD_NUMBER: _ClassVar[int]
    BROKEN_FILES_FIELD_NUMBER: _ClassVar[int]
    ALERTS_FIELD_NUMBER: _ClassVar[int]
    version: str
    started_at: _timestamp_pb2.Timestamp
    policy: str
    tasks_dir: str
    paused: bool
    running: int
    max_running: int
    sessions: int
    claims: int
    waiters: int
    cooldowns: int
    calm: bool
    tasks: _containers.ScalarMap[str, int]
    ready_by_tier: _containers.ScalarMap[int, int]
    broken_files: _containers.RepeatedScalarFieldContainer[str]
    alerts: _containers.RepeatedCompositeFieldContainer[Alert]
    def __init__(self, version: _Optional[str] = ..., started_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., policy: _Optional[str] = ..., tasks_dir: _Optional[str] = ..., paused: bool = ..., running: _Optional[int] = ..., max_running: _Optional[int] = ..., sessions: _Optional[int] = ..., claims: _Optional[int] = ..., waiters: _Optional[int] = ..., cooldowns: _Optional[int] = ..., calm: bool = ..., tasks: _Optional[_Mapping[str, int]] = ..., ready_by_tier: _Optional[_Mapping[int, int]] = ..., broken_files: _Optional[_Iterable[str]] = ..., alerts: _Optional[_Iterable[_Union[Alert, _Mapping]]] = ...) -> None: ...

class Alert(_message.Message):
    __slots__ = ("name", "message", "since")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    name: str
    message: str
    since: _timestamp_pb2.Timestamp
    def __init__(self, name: _Optional[str] = ..., message: _Optional[str] = ..., since: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class GetHealthRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetHealthResponse(_message.Message):
    __slots__ = ("heartbeat", "alerts", "sessions", "noop_rate", "override_rate", "tier_shares", "categories", "category_spread", "droughts")
    class TierSharesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: float
        def __init__(self, key: _Optional[int] = ..., value: _Optional[float] = ...) -> None: ...
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    ALERTS_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    NOOP_RATE_FIELD_NUMBER: _ClassVar[int]
    OVERRIDE_RATE_FIELD_NUMBER: _ClassVar[int]
    TIER_SHARES_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_SPREAD_FIELD_NUMBER: _ClassVar[int]
    DROUGHTS_FIELD_NUMBER: _ClassVar[int]
    heartbeat: Heartbeat
    alerts: _containers.RepeatedCompositeFieldContainer[Alert]
    sessions: int
    noop_rate: float
    override_rate: float
    tier_shares: _containers.ScalarMap[int, float]
    categories: _containers.RepeatedCompositeFieldContainer[CategoryHealth]
    category_spread: float
    droughts: _containers.RepeatedCompositeFieldContainer[Drought]
    def __init__(self, heartbeat: _Optional[_Union[Heartbeat, _Mapping]] = ..., alerts: _Optional[_Iterable[_Union[Alert, _Mapping]]] = ..., sessions: _Optional[int] = ..., noop_rate: _Optional[float] = ..., override_rate: _Optional[float] = ..., tier_shares: _Optional[_Mapping[int, float]] = ..., categories: _Optional[_Iterable[_Union[CategoryHealth, _Mapping]]] = ..., category_spread: _Optional[float] = ..., droughts: _Optional[_Iterable[_Union[Drought, _Mapping]]] = ...) -> None: ...

class Heartbeat(_message.Message):
    __slots__ = ("state", "mean", "n", "threshold", "w7", "low", "high", "drag", "history")
    STATE_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    N_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    W7_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    DRAG_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    state: HeartbeatState
    mean: float
    n: int
    threshold: float
    w7: float
    low: int
    high: int
    drag: _containers.RepeatedCompositeFieldContainer[Drag]
    history: _containers.RepeatedCompositeFieldContainer[HeartbeatPoint]
    def __init__(self, state: _Optional[_Union[HeartbeatState, str]] = ..., mean: _Optional[float] = ..., n: _Optional[int] = ..., threshold: _Optional[float] = ..., w7: _Optional[float] = ..., low: _Optional[int] = ..., high: _Optional[int] = ..., drag: _Optional[_Iterable[_Union[Drag, _Mapping]]] = ..., history: _Optional[_Iterable[_Union[HeartbeatPoint, _Mapping]]] = ...) -> None: ...

class HeartbeatPoint(_message.Message):
    __slots__ = ("at", "grade", "mean")
    AT_FIELD_NUMBER: _ClassVar[int]
    GRADE_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    at: _timestamp_pb2.Timestamp
    grade: float
    mean: float
    def __init__(self, at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., grade: _Optional[float] = ..., mean: _Optional[float] = ...) -> None: ...

class Drag(_message.Message):
    __slots__ = ("category", "mean", "n")
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    N_FIELD_NUMBER: _ClassVar[int]
    category: str
    mean: float
    n: int
    def __init__(self, category: _Optional[str] = ..., mean: _Optional[float] = ..., n: _Optional[int] = ...) -> None: ...

class CategoryHealth(_message.Message):
    __slots__ = ("category", "sessions", "grades", "mean")
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    GRADES_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    category: str
    sessions: int
    grades: int
    mean: float
    def __init__(self, category: _Optional[str] = ..., sessions: _Optional[int] = ..., grades: _Optional[int] = ..., mean: _Optional[float] = ...) -> None: ...

class Drought(_message.Message):
    __slots__ = ("source", "since")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    source: str
    since: _timestamp_pb2.Timestamp
    def __init__(self, source: _Optional[str] = ..., since: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class GetCalmRequest(_message.Message):
    __slots__ = ("wait",)
    WAIT_FIELD_NUMBER: _ClassVar[int]
    wait: _duration_pb2.Duration
    def __init__(self, wait: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class GetCalmResponse(_message.Message):
    __slots__ = ("open", "running", "below")
    OPEN_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    BELOW_FIELD_NUMBER: _ClassVar[int]
    open: bool
    running: int
    below: int
    def __init__(self, open: bool = ..., running: _Optional[int] = ..., below: _Optional[int] = ...) -> None: ...

class WhyRequest(_message.Message):
    __slots__ = ("subject", "agent", "pool")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    POOL_FIELD_NUMBER: _ClassVar[int]
    subject: str
    agent: str
    pool: str
    def __init__(self, subject: _Optional[str] = ..., agent: _Optional[str] = ..., pool: _Optional[str] = ...) -> None: ...

class WhyResponse(_message.Message):
    __slots__ = ("subject", "summary", "eligible", "reasons", "until", "task", "gate", "session", "signals", "runners_up", "policy")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ELIGIBLE_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    GATE_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    RUNNERS_UP_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    subject: str
    summary: str
    eligible: bool
    reasons: _containers.RepeatedScalarFieldContainer[str]
    until: _timestamp_pb2.Timestamp
    task: Task
    gate: Gate
    session: Session
    signals: _containers.RepeatedScalarFieldContainer[str]
    runners_up: _containers.RepeatedCompositeFieldContainer[_sessions_pb2.Work]
    policy: str
    def __init__(self, subject: _Optional[str] = ..., summary: _Optional[str] = ..., eligible: bool = ..., reasons: _Optional[_Iterable[str]] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., task: _Optional[_Union[Task, _Mapping]] = ..., gate: _Optional[_Union[Gate, _Mapping]] = ..., session: _Optional[_Union[Session, _Mapping]] = ..., signals: _Optional[_Iterable[str]] = ..., runners_up: _Optional[_Iterable[_Union[_sessions_pb2.Work, _Mapping]]] = ..., policy: _Optional[str] = ...) -> None: ...

class ListTasksRequest(_message.Message):
    __slots__ = ("page_token", "only", "agent", "pool")
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ONLY_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    POOL_FIELD_NUMBER: _ClassVar[int]
    page_token: str
    only: _containers.RepeatedScalarFieldContainer[str]
    agent: str
    pool: str
    def __init__(self, page_token: _Optional[str] = ..., only: _Optional[_Iterable[str]] = ..., agent: _Optional[str] = ..., pool: _Optional[str] = ...) -> None: ...

class ListTasksResponse(_message.Message):
    __slots__ = ("tasks", "next_page_token")
    TASKS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    next_page_token: str
    def __init__(self, tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("id", "title", "state", "status", "eligible", "why_not", "until", "tier", "score", "priority", "category", "pool", "assigned_to", "holder", "file")
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ELIGIBLE_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    TIER_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    POOL_FIELD_NUMBER: _ClassVar[int]
    ASSIGNED_TO_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    state: str
    status: str
    eligible: bool
    why_not: _containers.RepeatedScalarFieldContainer[str]
    until: _timestamp_pb2.Timestamp
    tier: int
    score: float
    priority: str
    category: str
    pool: str
    assigned_to: str
    holder: str
    file: str
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., state: _Optional[str] = ..., status: _Optional[str] = ..., eligible: bool = ..., why_not: _Optional[_Iterable[str]] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., tier: _Optional[int] = ..., score: _Optional[float] = ..., priority: _Optional[str] = ..., category: _Optional[str] = ..., pool: _Optional[str] = ..., assigned_to: _Optional[str] = ..., holder: _Optional[str] = ..., file: _Optional[str] = ...) -> None: ...

class ListGatesRequest(_message.Message):
    __slots__ = ("page_token", "human", "unreadable", "stale")
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    HUMAN_FIELD_NUMBER: _ClassVar[int]
    UNREADABLE_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    page_token: str
    human: bool
    unreadable: bool
    stale: bool
    def __init__(self, page_token: _Optional[str] = ..., human: bool = ..., unreadable: bool = ..., stale: bool = ...) -> None: ...

class ListGatesResponse(_message.Message):
    __slots__ = ("gates", "next_page_token")
    GATES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    gates: _containers.RepeatedCompositeFieldContainer[Gate]
    next_page_token: str
    def __init__(self, gates: _Optional[_Iterable[_Union[Gate, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Gate(_message.Message):
    __slots__ = ("task", "title", "cleared", "conditions", "waiting_since", "frees", "stale")
    TASK_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    CLASS_FIELD_NUMBER: _ClassVar[int]
    CLEARED_FIELD_NUMBER: _ClassVar[int]
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    WAITING_SINCE_FIELD_NUMBER: _ClassVar[int]
    FREES_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    task: str
    title: str
    cleared: bool
    conditions: _containers.RepeatedCompositeFieldContainer[GateCondition]
    waiting_since: _timestamp_pb2.Timestamp
    frees: int
    stale: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, task: _Optional[str] = ..., title: _Optional[str] = ..., cleared: bool = ..., conditions: _Optional[_Iterable[_Union[GateCondition, _Mapping]]] = ..., waiting_since: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., frees: _Optional[int] = ..., stale: _Optional[_Iterable[str]] = ..., **kwargs) -> None: ...

class GateCondition(_message.Message):
    __slots__ = ("text", "verdict", "detail", "observed_at", "rewording")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CLASS_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_AT_FIELD_NUMBER: _ClassVar[int]
    REWORDING_FIELD_NUMBER: _ClassVar[int]
    text: str
    verdict: Verdict
    detail: str
    observed_at: _timestamp_pb2.Timestamp
    rewording: str
    def __init__(self, text: _Optional[str] = ..., verdict: _Optional[_Union[Verdict, str]] = ..., detail: _Optional[str] = ..., observed_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., rewording: _Optional[str] = ..., **kwargs) -> None: ...

class ListClaimsRequest(_message.Message):
    __slots__ = ("page_token",)
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_token: str
    def __init__(self, page_token: _Optional[str] = ...) -> None: ...

class ListClaimsResponse(_message.Message):
    __slots__ = ("claims", "next_page_token")
    CLAIMS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    claims: _containers.RepeatedCompositeFieldContainer[Claim]
    next_page_token: str
    def __init__(self, claims: _Optional[_Iterable[_Union[Claim, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Claim(_message.Message):
    __slots__ = ("key", "holder", "token", "until")
    KEY_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    key: str
    holder: str
    token: int
    until: _timestamp_pb2.Timestamp
    def __init__(self, key: _Optional[str] = ..., holder: _Optional[str] = ..., token: _Optional[int] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ListSessionsRequest(_message.Message):
    __slots__ = ("page_token", "running", "agent", "selected")
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    SELECTED_FIELD_NUMBER: _ClassVar[int]
    page_token: str
    running: bool
    agent: str
    selected: bool
    def __init__(self, page_token: _Optional[str] = ..., running: bool = ..., agent: _Optional[str] = ..., selected: bool = ...) -> None: ...

class ListSessionsResponse(_message.Message):
    __slots__ = ("sessions", "next_page_token")
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedCompositeFieldContainer[Session]
    next_page_token: str
    def __init__(self, sessions: _Optional[_Iterable[_Union[Session, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Session(_message.Message):
    __slots__ = ("name", "agent", "state", "work", "category", "arm", "ran", "keys", "started_at", "until", "ended_at", "outcome", "reward", "done", "cost")
    NAME_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    ARM_FIELD_NUMBER: _ClassVar[int]
    RAN_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    name: str
    agent: str
    state: _sessions_pb2.SessionState
    work: _sessions_pb2.Work
    category: str
    arm: str
    ran: str
    keys: _containers.RepeatedScalarFieldContainer[str]
    started_at: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    ended_at: _timestamp_pb2.Timestamp
    outcome: _sessions_pb2.Outcome
    reward: float
    done: bool
    cost: float
    def __init__(self, name: _Optional[str] = ..., agent: _Optional[str] = ..., state: _Optional[_Union[_sessions_pb2.SessionState, str]] = ..., work: _Optional[_Union[_sessions_pb2.Work, _Mapping]] = ..., category: _Optional[str] = ..., arm: _Optional[str] = ..., ran: _Optional[str] = ..., keys: _Optional[_Iterable[str]] = ..., started_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., ended_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., outcome: _Optional[_Union[_sessions_pb2.Outcome, str]] = ..., reward: _Optional[float] = ..., done: bool = ..., cost: _Optional[float] = ...) -> None: ...

class ListCooldownsRequest(_message.Message):
    __slots__ = ("page_token",)
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_token: str
    def __init__(self, page_token: _Optional[str] = ...) -> None: ...

class ListCooldownsResponse(_message.Message):
    __slots__ = ("cooldowns", "next_page_token")
    COOLDOWNS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    cooldowns: _containers.RepeatedCompositeFieldContainer[Cooldown]
    next_page_token: str
    def __init__(self, cooldowns: _Optional[_Iterable[_Union[Cooldown, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class Cooldown(_message.Message):
    __slots__ = ("key", "until", "reason")
    KEY_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    key: str
    until: _timestamp_pb2.Timestamp
    reason: str
    def __init__(self, key: _Optional[str] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., reason: _Optional[str] = ...) -> None: ...

class ListArmsRequest(_message.Message):
    __slots__ = ("category", "by_category")
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    BY_CATEGORY_FIELD_NUMBER: _ClassVar[int]
    category: str
    by_category: bool
    def __init__(self, category: _Optional[str] = ..., by_category: bool = ...) -> None: ...

class ListArmsResponse(_message.Message):
    __slots__ = ("arms",)
    ARMS_FIELD_NUMBER: _ClassVar[int]
    arms: _containers.RepeatedCompositeFieldContainer[ArmStanding]
    def __init__(self, arms: _Optional[_Iterable[_Union[ArmStanding, _Mapping]]] = ...) -> None: ...

class ArmStanding(_message.Message):
    __slots__ = ("id", "grades", "mean", "low", "high", "p_best", "running", "unreported", "substitutions", "mean_cost", "account", "available", "why_not", "until", "categories")
    ID_FIELD_NUMBER: _ClassVar[int]
    GRADES_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    P_BEST_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    UNREPORTED_FIELD_NUMBER: _ClassVar[int]
    SUBSTITUTIONS_FIELD_NUMBER: _ClassVar[int]
    MEAN_COST_FIELD_NUMBER: _ClassVar[int]
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    AVAILABLE_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    id: str
    grades: int
    mean: float
    low: float
    high: float
    p_best: float
    running: int
    unreported: int
    substitutions: int
    mean_cost: float
    account: str
    available: bool
    why_not: str
    until: _timestamp_pb2.Timestamp
    categories: _containers.RepeatedCompositeFieldContainer[CategoryStanding]
    def __init__(self, id: _Optional[str] = ..., grades: _Optional[int] = ..., mean: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ..., p_best: _Optional[float] = ..., running: _Optional[int] = ..., unreported: _Optional[int] = ..., substitutions: _Optional[int] = ..., mean_cost: _Optional[float] = ..., account: _Optional[str] = ..., available: bool = ..., why_not: _Optional[str] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., categories: _Optional[_Iterable[_Union[CategoryStanding, _Mapping]]] = ...) -> None: ...

class CategoryStanding(_message.Message):
    __slots__ = ("category", "grades", "mean", "low", "high")
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    GRADES_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    category: str
    grades: int
    mean: float
    low: float
    high: float
    def __init__(self, category: _Optional[str] = ..., grades: _Optional[int] = ..., mean: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ...) -> None: ...

class ListSupplyRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListSupplyResponse(_message.Message):
    __slots__ = ("lanes",)
    LANES_FIELD_NUMBER: _ClassVar[int]
    lanes: _containers.RepeatedCompositeFieldContainer[Supply]
    def __init__(self, lanes: _Optional[_Iterable[_Union[Supply, _Mapping]]] = ...) -> None: ...

class Supply(_message.Message):
    __slots__ = ("lane", "category", "total", "available", "claimed", "cooling", "running", "why_not", "until", "listed_at", "value", "items")
    LANE_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    AVAILABLE_FIELD_NUMBER: _ClassVar[int]
    CLAIMED_FIELD_NUMBER: _ClassVar[int]
    COOLING_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    LISTED_AT_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    lane: str
    category: str
    total: int
    available: int
    claimed: int
    cooling: int
    running: int
    why_not: str
    until: _timestamp_pb2.Timestamp
    listed_at: _timestamp_pb2.Timestamp
    value: float
    items: _containers.RepeatedCompositeFieldContainer[SupplyItem]
    def __init__(self, lane: _Optional[str] = ..., category: _Optional[str] = ..., total: _Optional[int] = ..., available: _Optional[int] = ..., claimed: _Optional[int] = ..., cooling: _Optional[int] = ..., running: _Optional[int] = ..., why_not: _Optional[str] = ..., until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., listed_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., value: _Optional[float] = ..., items: _Optional[_Iterable[_Union[SupplyItem, _Mapping]]] = ...) -> None: ...

class SupplyItem(_message.Message):
    __slots__ = ("key", "available", "why_not")
    KEY_FIELD_NUMBER: _ClassVar[int]
    AVAILABLE_FIELD_NUMBER: _ClassVar[int]
    WHY_NOT_FIELD_NUMBER: _ClassVar[int]
    key: str
    available: bool
    why_not: str
    def __init__(self, key: _Optional[str] = ..., available: bool = ..., why_not: _Optional[str] = ...) -> None: ...

class WatchEventsRequest(_message.Message):
    __slots__ = ("after", "last", "follow")
    AFTER_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_FIELD_NUMBER: _ClassVar[int]
    after: int
    last: int
    follow: bool
    def __init__(self, after: _Optional[int] = ..., last: _Optional[int] = ..., follow: bool = ...) -> None: ...

class WatchEventsResponse(_message.Message):
    __slots__ = ("events", "missed")
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    missed: int
    def __init__(self, events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., missed: _Optional[int] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("cursor", "at", "kind", "subject", "session", "detail")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    cursor: int
    at: _timestamp_pb2.Timestamp
    kind: str
    subject: str
    session: str
    detail: str
    def __init__(self, cursor: _Optional[int] = ..., at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., kind: _Optional[str] = ..., subject: _Optional[str] = ..., session: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

from fleetcoord.v1 import sessions_pb2 as _sessions_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ImportSessionsRequest(_message.Message):
    __slots__ = ("agent", "records", "categories_before", "dry_run")
    AGENT_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_BEFORE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    agent: str
    records: _containers.RepeatedCompositeFieldContainer[SessionRecord]
    categories_before: _containers.RepeatedScalarFieldContainer[str]
    dry_run: bool
    def __init__(self, agent: _Optional[str] = ..., records: _Optional[_Iterable[_Union[SessionRecord, _Mapping]]] = ..., categories_before: _Optional[_Iterable[str]] = ..., dry_run: bool = ...) -> None: ...

class ImportSessionsResponse(_message.Message):
    __slots__ = ("tally",)
    TALLY_FIELD_NUMBER: _ClassVar[int]
    tally: ImportTally
    def __init__(self, tally: _Optional[_Union[ImportTally, _Mapping]] = ...) -> None: ...

class SessionRecord(_message.Message):
    __slots__ = ("id", "ended_at", "arm", "category", "outcome", "grade", "cost", "name", "runtime", "timed_out")
    ID_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    ARM_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    GRADE_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RUNTIME_FIELD_NUMBER: _ClassVar[int]
    TIMED_OUT_FIELD_NUMBER: _ClassVar[int]
    id: str
    ended_at: _timestamp_pb2.Timestamp
    arm: str
    category: str
    outcome: _sessions_pb2.Outcome
    grade: float
    cost: float
    name: str
    runtime: _duration_pb2.Duration
    timed_out: bool
    def __init__(self, id: _Optional[str] = ..., ended_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., arm: _Optional[str] = ..., category: _Optional[str] = ..., outcome: _Optional[_Union[_sessions_pb2.Outcome, str]] = ..., grade: _Optional[float] = ..., cost: _Optional[float] = ..., name: _Optional[str] = ..., runtime: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., timed_out: bool = ...) -> None: ...

class ImportTally(_message.Message):
    __slots__ = ("taken", "corrected", "skipped", "unknown_arms", "overlapping")
    class SkippedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class UnknownArmsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    TAKEN_FIELD_NUMBER: _ClassVar[int]
    CORRECTED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_ARMS_FIELD_NUMBER: _ClassVar[int]
    OVERLAPPING_FIELD_NUMBER: _ClassVar[int]
    taken: int
    corrected: int
    skipped: _containers.ScalarMap[str, int]
    unknown_arms: _containers.ScalarMap[str, int]
    overlapping: int
    def __init__(self, taken: _Optional[int] = ..., corrected: _Optional[int] = ..., skipped: _Optional[_Mapping[str, int]] = ..., unknown_arms: _Optional[_Mapping[str, int]] = ..., overlapping: _Optional[int] = ...) -> None: ...

class ImportBanditRequest(_message.Message):
    __slots__ = ("arms", "was_exported", "dry_run")
    ARMS_FIELD_NUMBER: _ClassVar[int]
    WAS_EXPORTED_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    arms: _containers.RepeatedCompositeFieldContainer[ArmHistory]
    was_exported: bool
    dry_run: bool
    def __init__(self, arms: _Optional[_Iterable[_Union[ArmHistory, _Mapping]]] = ..., was_exported: bool = ..., dry_run: bool = ...) -> None: ...

class ImportBanditResponse(_message.Message):
    __slots__ = ("tally",)
    TALLY_FIELD_NUMBER: _ClassVar[int]
    tally: ImportTally
    def __init__(self, tally: _Optional[_Union[ImportTally, _Mapping]] = ...) -> None: ...

class ArmHistory(_message.Message):
    __slots__ = ("arm", "overall", "categories", "through", "above_half")
    ARM_FIELD_NUMBER: _ClassVar[int]
    OVERALL_FIELD_NUMBER: _ClassVar[int]
    CATEGORIES_FIELD_NUMBER: _ClassVar[int]
    THROUGH_FIELD_NUMBER: _ClassVar[int]
    ABOVE_HALF_FIELD_NUMBER: _ClassVar[int]
    arm: str
    overall: GradeSummary
    categories: _containers.RepeatedCompositeFieldContainer[CategoryHistory]
    through: _timestamp_pb2.Timestamp
    above_half: int
    def __init__(self, arm: _Optional[str] = ..., overall: _Optional[_Union[GradeSummary, _Mapping]] = ..., categories: _Optional[_Iterable[_Union[CategoryHistory, _Mapping]]] = ..., through: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., above_half: _Optional[int] = ...) -> None: ...

class CategoryHistory(_message.Message):
    __slots__ = ("category", "summary", "above_half")
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ABOVE_HALF_FIELD_NUMBER: _ClassVar[int]
    category: str
    summary: GradeSummary
    above_half: int
    def __init__(self, category: _Optional[str] = ..., summary: _Optional[_Union[GradeSummary, _Mapping]] = ..., above_half: _Optional[int] = ...) -> None: ...

class GradeSummary(_message.Message):
    __slots__ = ("grades", "mean", "weight")
    GRADES_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    grades: int
    mean: float
    weight: float
    def __init__(self, grades: _Optional[int] = ..., mean: _Optional[float] = ..., weight: _Optional[float] = ...) -> None: ...

class ExportSessionsRequest(_message.Message):
    __slots__ = ("page_token",)
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_token: str
    def __init__(self, page_token: _Optional[str] = ...) -> None: ...

class ExportSessionsResponse(_message.Message):
    __slots__ = ("records", "next_page_token")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[SessionRecord]
    next_page_token: str
    def __init__(self, records: _Optional[_Iterable[_Union[SessionRecord, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ExportBanditRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ExportBanditResponse(_message.Message):
    __slots__ = ("arms",)
    ARMS_FIELD_NUMBER: _ClassVar[int]
    arms: _containers.RepeatedCompositeFieldContainer[ArmHistory]
    def __init__(self, arms: _Optional[_Iterable[_Union[ArmHistory, _Mapping]]] = ...) -> None: ...

class BackupRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class BackupResponse(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

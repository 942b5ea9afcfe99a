from ramanscout_shared.v1 import spectrum_pb2 as _spectrum_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Purpose(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PURPOSE_UNSPECIFIED: _ClassVar[Purpose]
    PURPOSE_ASKED: _ClassVar[Purpose]
    PURPOSE_MORE_FRAMES: _ClassVar[Purpose]
    PURPOSE_DRIFT_CHECK: _ClassVar[Purpose]
PURPOSE_UNSPECIFIED: Purpose
PURPOSE_ASKED: Purpose
PURPOSE_MORE_FRAMES: Purpose
PURPOSE_DRIFT_CHECK: Purpose

class JournalRecord(_message.Message):
    __slots__ = ("metadata", "planned", "measured", "reading", "estimate", "notice")
    METADATA_FIELD_NUMBER: _ClassVar[int]
    PLANNED_FIELD_NUMBER: _ClassVar[int]
    MEASURED_FIELD_NUMBER: _ClassVar[int]
    READING_FIELD_NUMBER: _ClassVar[int]
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    metadata: MapMetadata
    planned: PlannedPoint
    measured: MeasuredPoint
    reading: PointReading
    estimate: ErrorEstimate
    notice: str
    def __init__(self, metadata: _Optional[_Union[MapMetadata, _Mapping]] = ..., planned: _Optional[_Union[PlannedPoint, _Mapping]] = ..., measured: _Optional[_Union[MeasuredPoint, _Mapping]] = ..., reading: _Optional[_Union[PointReading, _Mapping]] = ..., estimate: _Optional[_Union[ErrorEstimate, _Mapping]] = ..., notice: _Optional[str] = ...) -> None: ...

class MapMetadata(_message.Message):
    __slots__ = ("format_version", "scan_id", "generation", "rows", "cols", "row_step_um", "col_step_um", "axis")
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    SCAN_ID_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLS_FIELD_NUMBER: _ClassVar[int]
    ROW_STEP_UM_FIELD_NUMBER: _ClassVar[int]
    COL_STEP_UM_FIELD_NUMBER: _ClassVar[int]
    AXIS_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    scan_id: str
    generation: int
    rows: int
    cols: int
    row_step_um: float
    col_step_um: float
    axis: _spectrum_pb2.Axis
    def __init__(self, format_version: _Optional[int] = ..., scan_id: _Optional[str] = ..., generation: _Optional[int] = ..., rows: _Optional[int] = ..., cols: _Optional[int] = ..., row_step_um: _Optional[float] = ..., col_step_um: _Optional[float] = ..., axis: _Optional[_Union[_spectrum_pb2.Axis, _Mapping]] = ...) -> None: ...

class PlannedPoint(_message.Message):
    __slots__ = ("index", "acquisition_id", "purpose", "row", "col", "x_um", "y_um", "x_volts", "y_volts", "exposure_s", "n_frames", "read_before")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    ACQUISITION_ID_FIELD_NUMBER: _ClassVar[int]
    PURPOSE_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    COL_FIELD_NUMBER: _ClassVar[int]
    X_UM_FIELD_NUMBER: _ClassVar[int]
    Y_UM_FIELD_NUMBER: _ClassVar[int]
    X_VOLTS_FIELD_NUMBER: _ClassVar[int]
    Y_VOLTS_FIELD_NUMBER: _ClassVar[int]
    EXPOSURE_S_FIELD_NUMBER: _ClassVar[int]
    N_FRAMES_FIELD_NUMBER: _ClassVar[int]
    READ_BEFORE_FIELD_NUMBER: _ClassVar[int]
    index: int
    acquisition_id: str
    purpose: Purpose
    row: int
    col: int
    x_um: float
    y_um: float
    x_volts: float
    y_volts: float
    exposure_s: float
    n_frames: int
    read_before: int
    def __init__(self, index: _Optional[int] = ..., acquisition_id: _Optional[str] = ..., purpose: _Optional[_Union[Purpose, str]] = ..., row: _Optional[int] = ..., col: _Optional[int] = ..., x_um: _Optional[float] = ..., y_um: _Optional[float] = ..., x_volts: _Optional[float] = ..., y_volts: _Optional[float] = ..., exposure_s: _Optional[float] = ..., n_frames: _Optional[int] = ..., read_before: _Optional[int] = ...) -> None: ...

class MeasuredPoint(_message.Message):
    __slots__ = ("planned", "time_s", "duration_s", "dose_s", "counts")
    PLANNED_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    DOSE_S_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    planned: PlannedPoint
    time_s: float
    duration_s: float
    dose_s: float
    counts: _spectrum_pb2.Counts
    def __init__(self, planned: _Optional[_Union[PlannedPoint, _Mapping]] = ..., time_s: _Optional[float] = ..., duration_s: _Optional[float] = ..., dose_s: _Optional[float] = ..., counts: _Optional[_Union[_spectrum_pb2.Counts, _Mapping]] = ...) -> None: ...

class PointReading(_message.Message):
    __slots__ = ("index", "label", "confidence", "shares", "share_noise", "intensity", "flags", "shift", "told")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    SHARE_NOISE_FIELD_NUMBER: _ClassVar[int]
    INTENSITY_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    SHIFT_FIELD_NUMBER: _ClassVar[int]
    TOLD_FIELD_NUMBER: _ClassVar[int]
    index: int
    label: int
    confidence: float
    shares: _containers.RepeatedScalarFieldContainer[float]
    share_noise: float
    intensity: float
    flags: int
    shift: float
    told: bool
    def __init__(self, index: _Optional[int] = ..., label: _Optional[int] = ..., confidence: _Optional[float] = ..., shares: _Optional[_Iterable[float]] = ..., share_noise: _Optional[float] = ..., intensity: _Optional[float] = ..., flags: _Optional[int] = ..., shift: _Optional[float] = ..., told: bool = ...) -> None: ...

class ErrorEstimate(_message.Message):
    __slots__ = ("n_measured", "value", "low", "high")
    N_MEASURED_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    n_measured: int
    value: float
    low: float
    high: float
    def __init__(self, n_measured: _Optional[int] = ..., value: _Optional[float] = ..., low: _Optional[float] = ..., high: _Optional[float] = ...) -> None: ...

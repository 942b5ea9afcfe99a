from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CountType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COUNT_TYPE_UNSPECIFIED: _ClassVar[CountType]
    COUNT_TYPE_UINT16: _ClassVar[CountType]
    COUNT_TYPE_INT32: _ClassVar[CountType]
    COUNT_TYPE_FLOAT32: _ClassVar[CountType]
    COUNT_TYPE_FLOAT64: _ClassVar[CountType]
COUNT_TYPE_UNSPECIFIED: CountType
COUNT_TYPE_UINT16: CountType
COUNT_TYPE_INT32: CountType
COUNT_TYPE_FLOAT32: CountType
COUNT_TYPE_FLOAT64: CountType

class Counts(_message.Message):
    __slots__ = ("type", "n_bands", "data")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    N_BANDS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    type: CountType
    n_bands: int
    data: bytes
    def __init__(self, type: _Optional[_Union[CountType, str]] = ..., n_bands: _Optional[int] = ..., data: _Optional[bytes] = ...) -> None: ...

class Axis(_message.Message):
    __slots__ = ("values", "unit")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    unit: str
    def __init__(self, values: _Optional[_Iterable[float]] = ..., unit: _Optional[str] = ...) -> None: ...

class AcquisitionSettings(_message.Message):
    __slots__ = ("exposure_s", "n_frames", "summed")
    EXPOSURE_S_FIELD_NUMBER: _ClassVar[int]
    N_FRAMES_FIELD_NUMBER: _ClassVar[int]
    SUMMED_FIELD_NUMBER: _ClassVar[int]
    exposure_s: float
    n_frames: int
    summed: bool
    def __init__(self, exposure_s: _Optional[float] = ..., n_frames: _Optional[int] = ..., summed: bool = ...) -> None: ...

from ramanscout_shared.v1 import spectrum_pb2 as _spectrum_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Description(_message.Message):
    __slots__ = ("detector", "axis", "saturation", "min_exposure_s", "max_exposure_s", "max_frames", "temperature_c", "temperature_locked", "simulated", "overhead_s", "server_version", "details")
    class DetailsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    DETECTOR_FIELD_NUMBER: _ClassVar[int]
    AXIS_FIELD_NUMBER: _ClassVar[int]
    SATURATION_FIELD_NUMBER: _ClassVar[int]
    MIN_EXPOSURE_S_FIELD_NUMBER: _ClassVar[int]
    MAX_EXPOSURE_S_FIELD_NUMBER: _ClassVar[int]
    MAX_FRAMES_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_C_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_LOCKED_FIELD_NUMBER: _ClassVar[int]
    SIMULATED_FIELD_NUMBER: _ClassVar[int]
    OVERHEAD_S_FIELD_NUMBER: _ClassVar[int]
    SERVER_VERSION_FIELD_NUMBER: _ClassVar[int]
    DETAILS_FIELD_NUMBER: _ClassVar[int]
    detector: str
    axis: _spectrum_pb2.Axis
    saturation: float
    min_exposure_s: float
    max_exposure_s: float
    max_frames: int
    temperature_c: float
    temperature_locked: bool
    simulated: bool
    overhead_s: float
    server_version: str
    details: _containers.ScalarMap[str, str]
    def __init__(self, detector: _Optional[str] = ..., axis: _Optional[_Union[_spectrum_pb2.Axis, _Mapping]] = ..., saturation: _Optional[float] = ..., min_exposure_s: _Optional[float] = ..., max_exposure_s: _Optional[float] = ..., max_frames: _Optional[int] = ..., temperature_c: _Optional[float] = ..., temperature_locked: bool = ..., simulated: bool = ..., overhead_s: _Optional[float] = ..., server_version: _Optional[str] = ..., details: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Acquisition(_message.Message):
    __slots__ = ("counts", "started_s", "finished_s", "age_s", "settings")
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    STARTED_S_FIELD_NUMBER: _ClassVar[int]
    FINISHED_S_FIELD_NUMBER: _ClassVar[int]
    AGE_S_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    counts: _spectrum_pb2.Counts
    started_s: float
    finished_s: float
    age_s: float
    settings: _spectrum_pb2.AcquisitionSettings
    def __init__(self, counts: _Optional[_Union[_spectrum_pb2.Counts, _Mapping]] = ..., started_s: _Optional[float] = ..., finished_s: _Optional[float] = ..., age_s: _Optional[float] = ..., settings: _Optional[_Union[_spectrum_pb2.AcquisitionSettings, _Mapping]] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ("protocol_version",)
    PROTOCOL_VERSION_FIELD_NUMBER: _ClassVar[int]
    protocol_version: int
    def __init__(self, protocol_version: _Optional[int] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("description",)
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    description: Description
    def __init__(self, description: _Optional[_Union[Description, _Mapping]] = ...) -> None: ...

class TakeLeaseRequest(_message.Message):
    __slots__ = ("protocol_version", "lease", "holder", "duration_s", "renew_only")
    PROTOCOL_VERSION_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    DURATION_S_FIELD_NUMBER: _ClassVar[int]
    RENEW_ONLY_FIELD_NUMBER: _ClassVar[int]
    protocol_version: int
    lease: str
    holder: str
    duration_s: float
    renew_only: bool
    def __init__(self, protocol_version: _Optional[int] = ..., lease: _Optional[str] = ..., holder: _Optional[str] = ..., duration_s: _Optional[float] = ..., renew_only: bool = ...) -> None: ...

class TakeLeaseResponse(_message.Message):
    __slots__ = ("granted", "holder", "n_renewals")
    GRANTED_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    N_RENEWALS_FIELD_NUMBER: _ClassVar[int]
    granted: bool
    holder: str
    n_renewals: int
    def __init__(self, granted: bool = ..., holder: _Optional[str] = ..., n_renewals: _Optional[int] = ...) -> None: ...

class ReleaseLeaseRequest(_message.Message):
    __slots__ = ("lease",)
    LEASE_FIELD_NUMBER: _ClassVar[int]
    lease: str
    def __init__(self, lease: _Optional[str] = ...) -> None: ...

class ReleaseLeaseResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ConfigureRequest(_message.Message):
    __slots__ = ("lease", "grating", "centre_nm")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    GRATING_FIELD_NUMBER: _ClassVar[int]
    CENTRE_NM_FIELD_NUMBER: _ClassVar[int]
    lease: str
    grating: int
    centre_nm: float
    def __init__(self, lease: _Optional[str] = ..., grating: _Optional[int] = ..., centre_nm: _Optional[float] = ...) -> None: ...

class ConfigureResponse(_message.Message):
    __slots__ = ("description",)
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    description: Description
    def __init__(self, description: _Optional[_Union[Description, _Mapping]] = ...) -> None: ...

class AcquireRequest(_message.Message):
    __slots__ = ("lease", "id", "attempt", "settings")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    lease: str
    id: str
    attempt: int
    settings: _spectrum_pb2.AcquisitionSettings
    def __init__(self, lease: _Optional[str] = ..., id: _Optional[str] = ..., attempt: _Optional[int] = ..., settings: _Optional[_Union[_spectrum_pb2.AcquisitionSettings, _Mapping]] = ...) -> None: ...

class AcquireResponse(_message.Message):
    __slots__ = ("acquisition",)
    ACQUISITION_FIELD_NUMBER: _ClassVar[int]
    acquisition: Acquisition
    def __init__(self, acquisition: _Optional[_Union[Acquisition, _Mapping]] = ...) -> None: ...

class AbortRequest(_message.Message):
    __slots__ = ("lease", "id", "attempt", "discard")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    lease: str
    id: str
    attempt: int
    discard: bool
    def __init__(self, lease: _Optional[str] = ..., id: _Optional[str] = ..., attempt: _Optional[int] = ..., discard: bool = ...) -> None: ...

class AbortResponse(_message.Message):
    __slots__ = ("acquisition",)
    ACQUISITION_FIELD_NUMBER: _ClassVar[int]
    acquisition: Acquisition
    def __init__(self, acquisition: _Optional[_Union[Acquisition, _Mapping]] = ...) -> None: ...

class TransferRequest(_message.Message):
    __slots__ = ("lease", "id")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    lease: str
    id: str
    def __init__(self, lease: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class TransferResponse(_message.Message):
    __slots__ = ("acquisition",)
    ACQUISITION_FIELD_NUMBER: _ClassVar[int]
    acquisition: Acquisition
    def __init__(self, acquisition: _Optional[_Union[Acquisition, _Mapping]] = ...) -> None: ...

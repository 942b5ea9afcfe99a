"""The tables of a plan that describe the instrument."""

from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ramanscout.errors import InputError
from ramanscout_shared.credentials import CONTROLLER_FILE
from ramanscout_shared.link import DEFAULT_PORT, MAX_LEASE_S, is_loopback, join_address

DAQ_RANGE_V = 10.0
NI_GRPC_PORT = 31763


def host_and_port(address: str, default_port: int = DEFAULT_PORT) -> tuple[str, int]:
    parts = urlsplit(f"//{address.strip()}")
    if (
        not parts.hostname
        or parts.netloc != address.strip()
        or "@" in address
        or " " in parts.netloc
    ):
        raise ValueError(f"{address!r} is not a host, or host:port")
    return parts.hostname, parts.port or default_port


def _with_port(default_port: int) -> AfterValidator:
    return AfterValidator(lambda address: join_address(*host_and_port(address, default_port)))


Volts = Annotated[float, Field(ge=-DAQ_RANGE_V, le=DAQ_RANGE_V)]
Channel = Annotated[str, Field(pattern=r"^/?[\w-]+(/\w+)+$")]
"""One physical channel or line; DAQmx would take a list or a range of them too."""


class Table(BaseModel):
    """A table of a plan. Misspelt keys and numbers that are not finite are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SpectrometerSettings(Table):
    address: Annotated[str, _with_port(DEFAULT_PORT)] = Field(
        default=f"127.0.0.1:{DEFAULT_PORT}",
        description="Where ramanscout-server listens: host:port.",
    )
    credentials: Path | None = Field(
        default=None,
        description=f"The {CONTROLLER_FILE} from 'ramanscout pair'. Needed off loopback.",
    )
    laser_nm: float | None = Field(
        default=None, ge=100, le=3000, description="Laser wavelength, to turn nm into Raman shift."
    )
    grating: int | None = Field(
        default=None, ge=1, le=99, description="Grating to select, from 1. Left as it is if absent."
    )
    centre_nm: float | None = Field(
        default=None,
        ge=0,
        le=20000,
        description="Centre wavelength to move to. Left as it is if absent.",
    )
    timeout_s: float = Field(
        default=10.0,
        ge=0.1,
        le=600,
        description="How late an answer may be before it counts as lost.",
    )
    patience_s: float | None = Field(
        default=None,
        ge=0,
        le=86400,
        description="How long to try to mend a lost link. If absent 120, or 5 on loopback.",
    )
    lease_s: float = Field(
        default=15.0,
        ge=1,
        le=MAX_LEASE_S,
        description="How long a silent controller keeps the instrument.",
    )

    @property
    def on_loopback(self) -> bool:
        return is_loopback(host_and_port(self.address)[0])

    @property
    def healing_s(self) -> float:
        """``patience_s`` or its default: loopback has no cable to wait for."""
        if self.patience_s is not None:
            return self.patience_s
        return 5.0 if self.on_loopback else 120.0

    @model_validator(mode="after")
    def _remote_needs_credentials(self) -> Self:
        if self.credentials is None and not self.on_loopback:
            raise ValueError(
                f"a server on another PC needs credentials: run 'ramanscout pair', "
                f'and set credentials = "{CONTROLLER_FILE}"'
            )
        return self


class GalvoSettings(Table):
    x_channel: Channel = Field(default="Dev1/ao0", description="Analog output of the x mirror.")
    y_channel: Channel = Field(default="Dev1/ao1", description="Analog output of the y mirror.")
    x_limits_v: tuple[Volts, Volts] = Field(
        default=(-5.0, 5.0), description="Lowest and highest voltage that the x mirror may get."
    )
    y_limits_v: tuple[Volts, Volts] = Field(
        default=(-5.0, 5.0), description="Lowest and highest voltage that the y mirror may get."
    )
    park_v: tuple[Volts, Volts] = Field(
        default=(0.0, 0.0), description="Where the beam rests, and is taken to be at the start."
    )
    slew_v_per_ms: float = Field(
        default=0.1, ge=0.001, le=2.0, description="Fastest change of voltage, flyback included."
    )
    max_step_v: float = Field(
        default=0.1, ge=0.001, le=1.0, description="Largest single step. Longer moves are ramped."
    )
    settle_s: float = Field(default=0.005, ge=0, le=5, description="Wait after each move.")
    watchdog_s: float = Field(
        default=20.0,
        ge=1,
        le=600,
        description="A controller frozen for this long is ended, and the beam made safe.",
    )
    daq_address: Annotated[str, _with_port(NI_GRPC_PORT)] | None = Field(
        default=None,
        description="NI's gRPC device server. If absent, this PC's NI-DAQmx driver is used.",
    )

    def check(self, volts: ArrayLike) -> None:
        """Refuse x, y voltages [..., 2] that are not finite or lie outside the limits."""
        pairs = np.asarray(volts, dtype=float).reshape(-1, 2)
        for name, values, (low, high) in zip(
            "xy", pairs.T, (self.x_limits_v, self.y_limits_v), strict=True
        ):
            outside = values[~((values >= low) & (values <= high))]
            if outside.size:
                raise InputError(
                    f"The {name} mirror would need {outside[np.abs(outside).argmax()]:.4g} V, "
                    f"outside its limits of {low:g} to {high:g} V. Shrink or move the scanned "
                    f"area, or widen {name}_limits_v if the optics allow it."
                )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.x_channel.lower().lstrip("/") == self.y_channel.lower().lstrip("/"):
            raise ValueError("x_channel and y_channel must differ")
        for name, (low, high), park in zip(
            "xy", (self.x_limits_v, self.y_limits_v), self.park_v, strict=True
        ):
            if low >= high:
                raise ValueError(f"{name}_limits_v must be [lowest, highest]")
            if not low <= park <= high:
                raise ValueError(f"park_v must lie within {name}_limits_v")
        return self


class ShutterSettings(Table):
    line: Channel = Field(default="Dev2/port0/line0", description="Digital output that drives it.")
    open_when_high: bool = Field(default=True, description="False if a low level opens it.")
    delay_s: float = Field(
        default=0.01, ge=0, le=5, description="Time that the blade takes to move."
    )


class PhotodiodeSettings(Table):
    channel: Channel = Field(default="Dev2/ai0", description="Analog input of the photodiode.")
    range_v: float = Field(
        default=5.0, gt=0, le=DAQ_RANGE_V, description="Largest voltage that it gives."
    )
    n_samples: int = Field(default=4, ge=1, le=1000, description="Readings averaged at each pixel.")
    clock_hz: float | None = Field(
        default=None,
        ge=10,
        le=100_000,
        description="Sweep the bright-field image on a sample clock of this rate. "
        "Only for hardware that can route the mirrors' clock to this input.",
    )


class RigSettings(Table):
    spectrometer: SpectrometerSettings = SpectrometerSettings()
    galvos: GalvoSettings = GalvoSettings()
    shutter: ShutterSettings | None = None
    photodiode: PhotodiodeSettings | None = None

"""The virtual microscope: the real spectrometer service and a stand-in DAQ, around a specimen."""

from collections import deque
from contextlib import ExitStack
from typing import Self

import numpy as np
import structlog
from numpy.typing import ArrayLike

from ramanscout.errors import InstrumentError
from ramanscout.instruments.settings import (
    GalvoSettings,
    PhotodiodeSettings,
    RigSettings,
    ShutterSettings,
    SpectrometerSettings,
)
from ramanscout.virtual import daq
from ramanscout.virtual.clock import Clock, RealClock, VirtualClock
from ramanscout.virtual.detector import LoggedExposure, Spot, VirtualDetector
from ramanscout.virtual.specimen import Specimen
from ramanscout_server.server import ListenError, Server
from ramanscout_server.service import SpectrometerService
from ramanscout_shared.credentials import Credentials
from ramanscout_shared.logs import configure_logging

FULL_TRANSMISSION_V = 4.0
PHOTODIODE_NOISE_V = 0.01
SWEEP_HZ = 10_000.0

_USUAL_MIRRORS = GalvoSettings()


class VirtualMicroscope:
    """Serves on free loopback ports, from when it is made until it is closed.

    ``um_per_volt`` is a number, or the 2 x 2 matrix that takes x, y volts to x, y micrometres.
    ``settings`` is what a controller needs. Unless ``real_time``, those settings have no waits,
    and the virtual clock is charged what usual mirrors would take to ramp and settle instead.
    """

    def __init__(
        self,
        specimen: Specimen,
        *,
        um_per_volt: ArrayLike = 500.0,
        real_time: bool = False,
        overhead_s: float = 0.0,
        shutter: bool = True,
        seed: int = 0,
        host: str = "127.0.0.1",
        port: int = 0,
        daq_port: int = 0,
        credentials: Credentials | None = None,
    ) -> None:
        if not structlog.is_configured():  # its default would log to stdout
            configure_logging("critical")
        self._specimen = specimen
        scale = np.asarray(um_per_volt, dtype=float)
        self._um_per_volt = (scale * np.eye(2) if scale.ndim == 0 else scale).tolist()
        self._real_time = real_time
        self._has_shutter = shutter
        self._host, self._credentials = host, credentials
        self._clock: Clock = RealClock() if real_time else VirtualClock()
        self._unsettled = False
        camera_rng, self._photodiode_rng = np.random.default_rng(seed).spawn(2)
        self.detector = VirtualDetector(specimen, self._spot, self._clock, overhead_s, camera_rng)
        self._serving: tuple[Server, SpectrometerService] | None = None
        self.port = port
        try:
            with ExitStack() as stack:
                self.daq = daq.VirtualDaq(
                    self._photodiode_v, self._on_move, self._clock.spend, daq_port
                )
                stack.callback(self.daq.close)
                self.start_server()
                stack.pop_all()
        except RuntimeError as error:
            raise InstrumentError(f"The virtual microscope cannot start. {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def settings(self) -> RigSettings:
        galvos = GalvoSettings(
            x_channel=daq.X_CHANNEL, y_channel=daq.Y_CHANNEL, daq_address=self.daq.address
        )
        shutter = ShutterSettings(line=daq.SHUTTER_LINE)
        if not self._real_time:
            no_waits = {"slew_v_per_ms": 2.0, "max_step_v": 1.0, "settle_s": 0.0}
            galvos = galvos.model_copy(update=no_waits)
            shutter = shutter.model_copy(update={"delay_s": 0.0})
        return RigSettings(
            spectrometer=SpectrometerSettings(address=f"127.0.0.1:{self.port}"),
            galvos=galvos,
            shutter=shutter if self._has_shutter else None,
            photodiode=PhotodiodeSettings(channel=daq.PHOTODIODE_CHANNEL, clock_hz=SWEEP_HZ),
        )

    @property
    def clock_s(self) -> float:
        return self._clock.now_s()

    @property
    def exposures(self) -> deque[LoggedExposure]:
        """The latest exposures, logged as each begins."""
        return self.detector.exposures

    def start_server(self) -> None:
        """Start the spectrometer service afresh, on the port that it had before."""
        service = SpectrometerService(lambda: self.detector, clock=self._clock.now_s)
        try:
            server = Server(service, self._host, self.port, self._credentials)
        except ListenError:
            service.close()
            raise
        self._serving, self.port = (server, service), server.port

    def stop_server(self) -> None:
        """Stop the spectrometer service, losing its lease and buffer. The DAQ runs on."""
        serving, self._serving = self._serving, None
        for part in serving or ():
            part.close()

    def close(self) -> None:
        self.stop_server()
        self.daq.close()

    def _on_move(self, step_v: float) -> None:
        if not self._real_time:
            self._clock.spend(step_v / _USUAL_MIRRORS.slew_v_per_ms / 1000)
            self._unsettled = True

    def _spot(self) -> Spot:
        if self._unsettled:
            self._unsettled = False
            self._clock.spend(_USUAL_MIRRORS.settle_s)
        return self._spot_at(*self.daq.volts)

    def _spot_at(self, x_v: float, y_v: float) -> Spot:
        x_um, y_um = (by_x * x_v + by_y * y_v for by_x, by_y in self._um_per_volt)
        return Spot(x_um, y_um, self.daq.shutter_open or not self._has_shutter)

    def _photodiode_v(self, x_v: float, y_v: float) -> float:
        spot = self._spot_at(x_v, y_v)
        share = self._specimen.transmission(spot.x_um, spot.y_um) if spot.lit else 0.0
        return FULL_TRANSMISSION_V * share + self._photodiode_rng.normal(0, PHOTODIODE_NOISE_V)

"""The mirrors. Every voltage is checked for finiteness, range and slew before it is written."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import nidaqmx
import numpy as np
from nidaqmx.constants import AcquisitionType, RegenerationMode
from nidaqmx.stream_writers import AnalogMultiChannelWriter
from numpy.typing import NDArray

from ramanscout.errors import InstrumentError
from ramanscout.instruments.daq import TIMEOUT_S, Daq, daq_errors
from ramanscout.instruments.settings import GalvoSettings

Position = tuple[float, float]

_ROUNDING = 1 + 1e-9


class Galvos:
    """Outputs cannot be read back, so the position is whatever was last written.

    ``on_step`` hears of each voltage before it is written. ``last_v`` is for taking over from a
    controller that died away from the parking place.
    """

    def __init__(
        self,
        daq: Daq,
        settings: GalvoSettings,
        on_step: Callable[[Position], None] = lambda _: None,
        last_v: Position | None = None,
    ) -> None:
        self._daq = daq
        self._settings = settings
        self._on_step = on_step
        self.position = last_v or settings.park_v
        self._in_doubt = last_v is not None
        self._ever_written = False
        self._written_at = -math.inf
        self._task: nidaqmx.Task | None = None
        self._open()

    @property
    def parked(self) -> bool:
        return self.position == self._settings.park_v and not self._in_doubt

    def move(self, target: Position) -> None:
        """Ramp to ``target`` and let the mirrors settle."""
        self._check_range(target)
        if target == self.position and self._ever_written and not self._in_doubt:
            return
        if self._in_doubt:  # a write that failed or was interrupted may have arrived, or not
            self._write(self.position)
        start = self.position
        n_steps = math.ceil(_distance_v(start, target) / self._settings.max_step_v)
        for step in range(1, n_steps):
            share = step / n_steps
            x, y = (a + (b - a) * share for a, b in zip(start, target, strict=True))
            self._write((x, y))
        self._write(target)
        if self._settings.settle_s:
            time.sleep(self._settings.settle_s)

    def park(self) -> None:
        if not self.parked:
            self.move(self._settings.park_v)

    @contextmanager
    def clocked(self, waveform: NDArray[np.float64], rate_hz: float) -> Iterator[nidaqmx.Task]:
        """Load ``waveform`` [n, 2] into a clocked task, which the caller starts and waits for."""
        self._settings.check(waveform)
        self.move((float(waveform[0, 0]), float(waveform[0, 1])))
        self.close()  # a module runs on demand or on a clock, never both
        try:
            task = self._daq.task("mirrors", lambda it: self._load(it, waveform, rate_hz))
            with daq_errors("sweep the mirrors"), task:
                self._on_step((float(waveform[-1, 0]), float(waveform[-1, 1])))
                n_generated = len(waveform)
                try:
                    yield task
                except BaseException:
                    task.stop()
                    n_generated = task.out_stream.total_samp_per_chan_generated
                    raise
                finally:
                    x, y = waveform[max(n_generated, 1) - 1].tolist()
                    self.position, self._written_at = (x, y), time.perf_counter()
                    self._on_step(self.position)
        finally:
            self._open()

    def sample_step_v(self, rate_hz: float) -> float:
        """The largest step between samples of a clocked waveform."""
        return min(self._settings.max_step_v, 1000 * self._settings.slew_v_per_ms / rate_hz)

    def close(self) -> None:
        """Let go of the outputs, which keep their last voltage."""
        task, self._task = self._task, None
        if task is not None:
            with daq_errors("release the mirrors"):
                task.close()

    def _open(self) -> None:
        def prepare(task: nidaqmx.Task) -> None:
            self._add_channels(task)
            task.start()

        self._task = task = self._daq.task("mirrors", prepare)
        # Task.write would look the channels up again at every step.
        self._writer = AnalogMultiChannelWriter(task.out_stream, auto_start=False)
        self._writer.verify_array_shape = False

    def _add_channels(self, task: nidaqmx.Task) -> None:
        settings = self._settings
        for channel, (low, high) in (
            (settings.x_channel, settings.x_limits_v),
            (settings.y_channel, settings.y_limits_v),
        ):
            task.ao_channels.add_ao_voltage_chan(channel, min_val=low, max_val=high)

    def _load(self, task: nidaqmx.Task, waveform: NDArray[np.float64], rate_hz: float) -> None:
        self._add_channels(task)
        task.timing.cfg_samp_clk_timing(
            rate_hz, sample_mode=AcquisitionType.FINITE, samps_per_chan=len(waveform)
        )
        largest_v = np.abs(np.diff(waveform, axis=0)).max()
        if largest_v > self.sample_step_v(task.timing.samp_clk_rate) * _ROUNDING:
            raise InstrumentError(
                "The DAQ's clock would move the mirrors too fast. Lower clock_hz in the plan."
            )
        task.out_stream.regen_mode = RegenerationMode.DONT_ALLOW_REGENERATION
        task.write(np.ascontiguousarray(waveform.T), auto_start=False)

    def _check_range(self, volts: Position) -> None:
        (x_low, x_high), (y_low, y_high) = self._settings.x_limits_v, self._settings.y_limits_v
        if not (x_low <= volts[0] <= x_high and y_low <= volts[1] <= y_high):  # NaN fails too
            self._settings.check(volts)

    def _write(self, volts: Position) -> None:
        self._check_range(volts)
        step_v = self._settings.max_step_v if self._in_doubt else _distance_v(self.position, volts)
        due = self._written_at + step_v / self._settings.slew_v_per_ms / 1000
        while (wait_s := due - time.perf_counter()) > 0:
            time.sleep(wait_s)
        self._in_doubt = True
        self.position = volts
        self._on_step(volts)
        try:
            with daq_errors("move the mirrors"):
                self._writer.write_one_sample(np.array(volts), timeout=TIMEOUT_S)
        finally:
            self._written_at = time.perf_counter()
        self._in_doubt, self._ever_written = False, True


def _distance_v(a: Position, b: Position) -> float:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))

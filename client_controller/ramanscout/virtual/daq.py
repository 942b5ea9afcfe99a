"""A stand-in for NI's gRPC device server, with two outputs, a digital line and an input.

Like the real one, it lets voltages that are NaN or too large through, holds its outputs when a
task ends, and lets only one running task have a channel.
"""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import grpc
import numpy as np
from nidaqmx._stubs import nidaqmx_pb2 as pb
from numpy.typing import NDArray

from ramanscout_shared.link import EXCLUSIVE_PORT

X_CHANNEL, Y_CHANNEL = "Dev1/ao0", "Dev1/ao1"
SHUTTER_LINE = "Dev2/port0/line0"
PHOTODIODE_CHANNEL = "Dev2/ai0"
LOG_LENGTH = 10_000

_ANALOG_IN, _ANALOG_OUT, _DIGITAL_OUT = 10100, 10102, 10153
_CHANNEL_TYPES = {
    X_CHANNEL: _ANALOG_OUT,
    Y_CHANNEL: _ANALOG_OUT,
    SHUTTER_LINE: _DIGITAL_OUT,
    PHOTODIODE_CHANNEL: _ANALOG_IN,
}
_TASK_NAME, _CHANNEL_TYPE, _MEASURES_VOLTAGE = 0x1276, 0x187F, 10322
_UNKNOWN_DEVICE, _RESERVED, _UNKNOWN_TASK, _READ_TIMEOUT = -200220, -50103, -200088, -200284


class Write(NamedTuple):
    time_s: float
    x_v: float
    y_v: float


class _Failure(Exception):
    """Carries a DAQmx error code and its text."""


@dataclass
class _Task:
    channels: list[str] = field(default_factory=list)
    running: bool = False
    rate_hz: float | None = None
    waveform: NDArray[np.float64] | None = None
    n_generated: int = 0


class VirtualDaq:
    """Serves on loopback. ``photodiode_v`` gives the input for x and y voltages."""

    def __init__(
        self,
        photodiode_v: Callable[[float, float], float],
        on_move: Callable[[float], None],
        on_sweep: Callable[[float], None],
        port: int = 0,
    ) -> None:
        self._photodiode_v = photodiode_v
        self._on_move = on_move
        self._on_sweep = on_sweep
        self.volts = (0.0, 0.0)
        self.shutter_open = False
        self.writes: deque[Write] = deque(maxlen=LOG_LENGTH)
        self._tasks: dict[str, _Task] = {}
        self._swept: list[float] = []
        self._faults: deque[int] = deque()
        # One thread: the device does one thing at a time.
        self._server = grpc.server(ThreadPoolExecutor(1), options=[EXCLUSIVE_PORT])
        handlers = {name: self._handler(name, answer) for name, answer in self._answers().items()}
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler("nidaqmx_grpc.NiDAQmx", handlers)]
        )
        self.port = self._server.add_insecure_port(f"127.0.0.1:{port}")
        self.address = f"127.0.0.1:{self.port}"
        self._server.start()

    def fail_next(self, code: int = -200561) -> None:
        """Make a write to the mirrors or shutter fail. Each call fails one more write."""
        self._faults.append(code)

    def close(self) -> None:
        self._server.stop(grace=None).wait()

    def _answers(self) -> dict[str, Callable[[Any], dict[str, Any] | None]]:
        """Each RPC, and what gives the fields of its reply."""
        return {
            "GetSystemInfoAttributeUInt32": lambda _: {"value": 1},
            "CreateTask": self._create,
            "CreateAOVoltageChan": lambda it: self._add(it, it.physical_channel, _ANALOG_OUT),
            "CreateAIVoltageChan": lambda it: self._add(it, it.physical_channel, _ANALOG_IN),
            "CreateDOChan": lambda it: self._add(it, it.lines, _DIGITAL_OUT),
            "GetTaskAttributeString": self._name_or_channels,
            "GetReadAttributeString": self._name_or_channels,
            "GetChanAttributeInt32": self._channel_kind,
            "GetWriteAttributeUInt32": lambda it: {"value": len(self._task(it).channels)},
            "GetWriteAttributeUInt64": lambda it: {"value": self._task(it).n_generated},
            "GetTimingAttributeDouble": lambda it: {"value": self._task(it).rate_hz},
            "CfgSampClkTiming": lambda it: setattr(self._task(it), "rate_hz", it.rate),
            "SetWriteAttributeInt32": lambda _: None,
            "StartTask": self._start,
            "WriteAnalogF64": self._write_analog,
            "WriteDigitalLines": self._write_digital,
            "ReadAnalogF64": self._read,
            "WaitUntilTaskDone": lambda _: None,
            "StopTask": lambda it: setattr(self._task(it), "running", False),
            "ClearTask": self._clear,
        }

    @staticmethod
    def _handler(name: str, answer: Callable[[Any], dict[str, Any] | None]) -> Any:
        reply = getattr(pb, f"{name}Response")

        def handle(request: Any, context: grpc.ServicerContext) -> Any:
            try:
                return reply(**(answer(request) or {}))
            except _Failure as failure:
                code, text = failure.args
                context.set_trailing_metadata((("ni-error", str(code)),))
                return context.abort(grpc.StatusCode.UNKNOWN, text)

        request = getattr(pb, f"{name}Request")
        return grpc.unary_unary_rpc_method_handler(
            handle, request.FromString, reply.SerializeToString
        )

    def _task(self, request: Any) -> _Task:
        if request.task.name not in self._tasks:
            raise _Failure(_UNKNOWN_TASK, "The task does not exist.")
        return self._tasks[request.task.name]

    def _create(self, request: Any) -> dict[str, Any]:
        is_new = request.session_name not in self._tasks
        self._tasks.setdefault(request.session_name, _Task())
        return {"task": {"name": request.session_name}, "new_session_initialized": is_new}

    def _clear(self, request: Any) -> None:
        self._tasks.pop(request.task.name, None)

    def _add(self, request: Any, channel: str, kind: int) -> None:
        if _CHANNEL_TYPES.get(channel) != kind:
            known = ", ".join(_CHANNEL_TYPES)
            raise _Failure(_UNKNOWN_DEVICE, f"{channel} is no such channel. There are {known}.")
        self._task(request).channels.append(channel)

    def _name_or_channels(self, request: Any) -> dict[str, Any]:
        if request.attribute_raw == _TASK_NAME:
            return {"value": request.task.name}
        return {"value": ", ".join(self._task(request).channels)}

    def _channel_kind(self, request: Any) -> dict[str, Any]:
        if request.attribute_raw == _CHANNEL_TYPE:
            return {"value_raw": _CHANNEL_TYPES[self._task(request).channels[0]]}
        return {"value_raw": _MEASURES_VOLTAGE}

    def _start(self, request: Any) -> None:
        task = self._task(request)
        for other in self._tasks.values():
            if other is not task and other.running and set(other.channels) & set(task.channels):
                raise _Failure(_RESERVED, "The specified resource is reserved.")
        task.running = True
        if task.waveform is not None and task.rate_hz:
            self._sweep(task, task.waveform, task.rate_hz)

    def _sweep(self, task: _Task, waveform: NDArray[np.float64], rate_hz: float) -> None:
        """Reading k coincides with step k, so it still sees where the mirrors were before."""
        self._swept = []
        first_s = time.perf_counter()
        seen = None
        for index, (x_v, y_v) in enumerate(waveform.tolist()):
            if seen is None or seen[0] != self.volts:
                seen = self.volts, self._photodiode_v(*self.volts)
            self._swept.append(seen[1])
            self.volts = (x_v, y_v)
            self.writes.append(Write(first_s + index / rate_hz, x_v, y_v))
        task.n_generated = len(waveform)
        self._on_sweep(len(waveform) / rate_hz)

    def _write_analog(self, request: Any) -> dict[str, Any]:
        self._fail_if_told()
        task = self._task(request)
        n_samples = request.num_samps_per_chan
        by_channel = np.array(request.write_array).reshape(-1, n_samples)
        waveform = by_channel[np.argsort(task.channels)].T
        if task.rate_hz:
            task.waveform = waveform
        else:
            for x_v, y_v in waveform.tolist():
                step_v = max(abs(x_v - self.volts[0]), abs(y_v - self.volts[1]))
                self.volts = (x_v, y_v)
                self.writes.append(Write(time.perf_counter(), x_v, y_v))
                self._on_move(step_v)
        return {"samps_per_chan_written": n_samples}

    def _write_digital(self, request: Any) -> dict[str, Any]:
        self._fail_if_told()
        self._task(request)
        self.shutter_open = bool(request.write_array[-1])
        return {"samps_per_chan_written": request.num_samps_per_chan}

    def _read(self, request: Any) -> dict[str, Any]:
        n_samples = request.num_samps_per_chan
        if not self._task(request).rate_hz:
            samples = [self._photodiode_v(*self.volts)] * n_samples
        elif len(self._swept) < n_samples:
            raise _Failure(_READ_TIMEOUT, "The samples have not been acquired.")
        else:
            samples, self._swept = self._swept[:n_samples], []
        return {"read_array": samples, "samps_per_chan_read": n_samples}

    def _fail_if_told(self) -> None:
        if self._faults:
            raise _Failure(self._faults.popleft(), "The virtual DAQ failed, as it was told to.")

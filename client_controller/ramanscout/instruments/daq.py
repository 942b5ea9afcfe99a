"""NI-DAQmx tasks, from this PC's driver or from NI's gRPC device server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

import grpc
import nidaqmx
from nidaqmx import errors

from ramanscout.errors import InstrumentError
from ramanscout_shared.link import DIRECT_CHANNEL

TIMEOUT_S = 5.0
_BRIEF_S = 0.3

_REMEDIES = {
    -200220: "Check the device and channel names in the plan against NI MAX.",
    -50103: "Another program is using it: close that program.",
    -89125: "This hardware cannot share the mirrors' clock: remove clock_hz from the plan.",
}


@contextmanager
def daq_errors(doing: str) -> Iterator[None]:
    """Say what failed in the user's terms."""
    try:
        yield
    except (errors.DaqNotFoundError, errors.DaqNotSupportedError) as error:
        raise InstrumentError(
            f"Cannot {doing}: the NI-DAQmx driver is not installed on this PC. Install it, or "
            "rehearse without hardware by 'ramanscout virtual'."
        ) from error
    except errors.RpcError as error:
        raise InstrumentError(
            f"Cannot {doing}: the DAQ's gRPC server does not answer. Check that it is running, "
            "and daq_address in the plan."
        ) from error
    except errors.Error as error:
        remedy = _REMEDIES.get(getattr(error, "error_code", 0), "Check the DAQ and its cable.")
        reason = " ".join(str(error).split())
        raise InstrumentError(f"Cannot {doing}. {remedy} NI-DAQmx says: {reason}") from error


class _Deadline(grpc.UnaryUnaryClientInterceptor):
    """nidaqmx sets no deadline on its calls, so a hung device server would hang the scan."""

    hung = False

    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        # Once it has hung, each call of the clean-up need not wait in full.
        timeout_s = _BRIEF_S if self.hung else max(TIMEOUT_S, getattr(request, "timeout", 0.0))
        outcome = continuation(SimpleNamespace(method=details.method, timeout=timeout_s), request)
        self.hung = outcome.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        return outcome


class Daq:
    """Makes tasks. Nothing is written by connecting."""

    def __init__(self, address: str | None) -> None:
        self._channel = None
        if address is not None:
            channel = grpc.insecure_channel(f"dns:///{address}", DIRECT_CHANNEL)
            self._channel = grpc.intercept_channel(channel, _Deadline())

    def task(self, role: str, prepare: Callable[[nidaqmx.Task], object]) -> nidaqmx.Task:
        """Make the task for ``role``, and let ``prepare`` add its channels."""
        with daq_errors(f"connect to the {role}"):
            task = self._empty_task(f"ramanscout {role}")
            try:
                prepare(task)
            except BaseException:
                with suppress(errors.Error):
                    task.close()
                raise
        return task

    def close(self) -> None:
        if self._channel is not None:
            self._channel.close()

    def _empty_task(self, name: str) -> nidaqmx.Task:
        if self._channel is None:
            return nidaqmx.Task(name)
        options = nidaqmx.GrpcSessionOptions(self._channel, name)
        task = nidaqmx.Task(name, grpc_options=options)
        if task.channel_names:  # a device server keeps the tasks of a killed controller
            task.close()
            task = nidaqmx.Task(name, grpc_options=options)
        return task

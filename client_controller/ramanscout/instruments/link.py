"""The connection to the spectrometer PC: credentials, deadlines, the lease and clear errors."""

import os
import secrets
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import grpc

from ramanscout.errors import InputError, InstrumentError
from ramanscout.instruments.settings import SpectrometerSettings, host_and_port
from ramanscout.instruments.stream import Stream
from ramanscout_shared import credentials
from ramanscout_shared.link import CHANNEL_OPTIONS, MAX_LEASE_S, PROTOCOL_VERSION
from ramanscout_shared.v1 import spectrometer_pb2 as pb
from ramanscout_shared.v1.spectrometer_pb2_grpc import SpectrometerServiceStub

RETRY_PAUSE_S = 0.1
_BRIEF_S = 2.0
"""Deadline of calls whose failure does no harm."""

_LOST = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED}

Overlap = Callable[[Future[Any]], object]
"""Work to do while a reply is awaited."""


class LinkLost(InstrumentError):
    """No answer came. The request may have been carried out, or not."""


class LeaseLost(InstrumentError):
    """The server was restarted, or another controller has had the instrument."""


class Link:
    def __init__(self, settings: SpectrometerSettings, lease: str | None = None) -> None:
        self._settings = settings
        self.lease = lease or secrets.token_hex(16)
        self._channel = _open_channel(settings)
        self.stub = SpectrometerServiceStub(self._channel)
        self._stream: Stream | None = None

    def call(self, method: Any, request: Any, expected_s: float = 0.0) -> Any:
        """Make one call, which should take ``expected_s``."""
        try:
            return method(request, timeout=expected_s + self._settings.timeout_s)
        except grpc.RpcError as error:
            raise self._explain(error) from None

    def acquire(
        self, request: pb.AcquireRequest, expected_s: float, meanwhile: Overlap | None
    ) -> pb.Acquisition:
        """Like ``call``, but over the open stream, and running ``meanwhile`` during the wait."""
        if self._stream is None or self._stream.ended:
            self._hang_up()
            self._stream = Stream(self.stub.Acquire)
        deadline = time.monotonic() + expected_s + self._settings.timeout_s
        try:
            reply = self._stream.send(request)
            if meanwhile is not None:
                meanwhile(reply)
            return self._wait(reply, deadline).acquisition
        except BaseException:
            self._hang_up()  # or a late reply would be taken for the next request's
            raise

    def _wait(self, reply: Future[Any], deadline: float) -> Any:
        while True:
            try:
                return reply.result(RETRY_PAUSE_S)  # Windows hears Ctrl-C only between waits
            except grpc.RpcError as error:
                raise self._explain(error) from None
            except TimeoutError:
                if time.monotonic() > deadline:
                    raise self._lost() from None

    def _hang_up(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            stream.close()

    def _lost(self) -> LinkLost:
        return LinkLost(f"The spectrometer at {self._settings.address} does not answer.")

    def _explain(self, error: Any) -> InstrumentError:
        where = f"The spectrometer at {self._settings.address}"
        if error.code() in _LOST:
            return self._lost()
        if error.code() == grpc.StatusCode.PERMISSION_DENIED:
            return LeaseLost(f"{where} no longer knows this controller.")
        if error.code() == grpc.StatusCode.UNIMPLEMENTED:
            return InstrumentError(
                f"{where} does not speak version {PROTOCOL_VERSION} of the protocol. Check the "
                "address, and install the same release of RamanScout on both PCs."
            )
        return InstrumentError(f"{where} says: {error.details()}")

    def diagnose(self) -> InstrumentError:
        """Find out why there is no answer. gRPC reports a refused certificate as a lost link."""
        address = self._settings.address
        try:
            socket.create_connection(host_and_port(address), timeout=_BRIEF_S).close()
        except OSError as error:
            return InstrumentError(
                f"Cannot reach the spectrometer at {address} ({error.strerror or error}). Check "
                "that ramanscout-server is running there, and the address, cable and firewall."
            )
        remedy = (
            "If it was started with --credentials, set credentials in the plan to the "
            f"{credentials.CONTROLLER_FILE} of the same 'ramanscout pair'."
            if self._settings.credentials is None
            else "The certificates on the two PCs must come from the same 'ramanscout pair', "
            "and the server needs --credentials."
        )
        return InstrumentError(
            f"The spectrometer at {address} is listening, but refused this controller or hangs. "
            f"{remedy} Otherwise restart ramanscout-server."
        )

    def take_lease(self, on_notice: Callable[[str], None]) -> None:
        """Take the instrument. A silent holder's lease is waited out; a live holder keeps it."""
        first = answer = self.call(self.stub.TakeLease, self._lease_request())
        started = time.monotonic()
        told = False
        while not answer.granted:
            waited_s = time.monotonic() - started
            if answer.n_renewals != first.n_renewals or waited_s > MAX_LEASE_S:
                raise InstrumentError(
                    f"The spectrometer at {self._settings.address} is in use by another "
                    f"controller ({answer.holder}). Wait for its scan to end, or stop it."
                )
            if waited_s > _BRIEF_S and not told:
                on_notice(f"Waiting for the lease of a silent controller ({answer.holder}) to end.")
                told = True
            time.sleep(RETRY_PAUSE_S)
            answer = self.call(self.stub.TakeLease, self._lease_request())

    def renew_lease(self) -> None:
        """A failure shows in the next call that matters, and is mended there."""
        self.tell(self.stub.TakeLease, self._lease_request(renew_only=True))

    def stand_in_for(self, pid: int) -> bool:
        """Hold the instrument in a dead controller's place. False if another has it by now."""
        # Not with our own token: a renewal would tell a waiting controller that we are alive.
        request = self._lease_request(renew_only=True)
        request.lease = secrets.token_hex(16)
        try:
            if holder := self.stub.TakeLease(request, timeout=_BRIEF_S).holder:
                return holder in (_holder(pid), _holder(os.getpid()))
            return self.stub.TakeLease(self._lease_request(), timeout=_BRIEF_S).granted
        except grpc.RpcError:
            return True

    def tell(self, method: Callable[..., Any], request: Any) -> None:
        """Make a call about whose failure nothing can be done."""
        with suppress(grpc.RpcError, ValueError):  # ValueError: another thread closed the channel
            method(request, timeout=_BRIEF_S)

    def close(self) -> None:
        self._hang_up()
        self.tell(self.stub.ReleaseLease, pb.ReleaseLeaseRequest(lease=self.lease))
        self._channel.close()

    def _lease_request(self, renew_only: bool = False) -> pb.TakeLeaseRequest:
        return pb.TakeLeaseRequest(
            protocol_version=PROTOCOL_VERSION,
            lease=self.lease,
            holder=_holder(os.getpid()),
            duration_s=self._settings.lease_s,
            renew_only=renew_only,
        )


def _holder(pid: int) -> str:
    return f"process {pid} on {socket.gethostname()}"


def _open_channel(settings: SpectrometerSettings) -> grpc.Channel:
    target = f"dns:///{settings.address}"  # or a host called "unix" would name a socket
    if settings.credentials is None:
        return grpc.insecure_channel(target, CHANNEL_OPTIONS)
    try:
        own = credentials.read_credentials(settings.credentials, credentials.CONTROLLER_FILE)
    except credentials.CredentialsError as error:
        raise InputError(str(error)) from None
    return grpc.secure_channel(
        target,
        grpc.ssl_channel_credentials(own.authority, own.key, own.certificate),
        [*CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", credentials.SERVER_NAME)],
    )

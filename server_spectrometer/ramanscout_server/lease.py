"""One controller at a time."""

from __future__ import annotations

import hmac
import threading
import time
from typing import Callable

import grpc
import structlog

from ramanscout_server.refusal import Refusal
from ramanscout_shared.link import MAX_LEASE_S
from ramanscout_shared.v1 import spectrometer_pb2 as pb

MIN_TOKEN_CHARACTERS = 16

log = structlog.get_logger()


class Lease:
    """A hold that others may take once it has expired.

    Until they do, it stays good, so a controller that was cut off simply carries on.
    """

    def __init__(self, on_handover: Callable[[], None]) -> None:
        self._on_handover = on_handover
        self._lock = threading.Lock()
        self._token = b""
        self._holder = ""
        self._duration_s = 0.0
        self._expires_at = 0.0
        self._n_renewals = 0

    def take(self, request: pb.TakeLeaseRequest) -> pb.TakeLeaseResponse:
        if len(request.lease) < MIN_TOKEN_CHARACTERS or not 0 < request.duration_s <= MAX_LEASE_S:
            raise Refusal(
                grpc.StatusCode.INVALID_ARGUMENT,
                f"A lease needs a token of {MIN_TOKEN_CHARACTERS} characters or more, "
                f"and lasts up to {MAX_LEASE_S:g} s.",
            )
        with self._lock:
            free = not self._token or time.monotonic() >= self._expires_at
            if free and not request.renew_only and not self._is_held_by(request.lease):
                self._on_handover()
                self._token, self._holder = request.lease.encode(), request.holder[:100]
                log.info("lease taken", holder=self._holder)
            granted = self._is_held_by(request.lease)
            if granted:
                self._duration_s = request.duration_s
                self._renew()
            return pb.TakeLeaseResponse(
                granted=granted, holder=self._holder, n_renewals=self._n_renewals
            )

    def use(self, token: str) -> None:
        """Refuse all but the holder, whose every call also renews the lease."""
        with self._lock:
            if not self._is_held_by(token):
                raise Refusal(
                    grpc.StatusCode.PERMISSION_DENIED,
                    "This controller does not hold the instrument. Take the lease first.",
                )
            self._renew()

    def release(self, token: str) -> None:
        with self._lock:
            if self._is_held_by(token):
                log.info("lease released", holder=self._holder)
                self._token, self._holder = b"", ""

    def _is_held_by(self, token: str) -> bool:
        return bool(self._token) and hmac.compare_digest(self._token, token.encode())

    def _renew(self) -> None:
        self._expires_at = time.monotonic() + self._duration_s
        self._n_renewals += 1

"""How the parts of the service say no."""

from __future__ import annotations

import grpc


class Refusal(Exception):
    """Ends a call with a status, and a message for the person at the controller."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code

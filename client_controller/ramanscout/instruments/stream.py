"""Requests and replies in turn over one open gRPC stream, which is quicker than a call each."""

import queue
import threading
from concurrent.futures import Future
from typing import Any

import grpc


class Stream:
    """One request may be outstanding. After an error, the stream is ``ended`` for good."""

    def __init__(self, method: grpc.StreamStreamMultiCallable) -> None:
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        self._call = method(iter(self._requests.get, None))
        threading.Thread(target=self._read, name="replies", daemon=True).start()

    @property
    def ended(self) -> bool:
        return self._call.done()

    def send(self, request: Any) -> Future[Any]:
        reply: Future[Any] = Future()
        self._replies.put(reply)
        self._requests.put(request)
        return reply

    def close(self) -> None:
        self._call.cancel()
        self.send(None)  # wakes the two threads that may be waiting

    def _read(self) -> None:
        try:
            for message in self._call:
                self._replies.get().set_result(message)
        except grpc.RpcError as error:
            self._replies.get().set_exception(error)

"""Mutual TLS by Python's own ssl module, for systems on which gRPC's cannot run.

gRPC's TLS library takes its random numbers from ProcessPrng, which came with Windows 8. Where
that is missing it ends the process, without a word, when the first controller connects.
"""

from __future__ import annotations

import asyncio
import ctypes
import ssl
import sys
import threading
from contextlib import closing, suppress

from ramanscout_shared.credentials import Credentials

_HANDSHAKE_S = 10.0
_CHUNK_BYTES = 64 * 1024


def grpc_has_tls() -> bool:
    if sys.platform == "win32":
        try:
            return hasattr(ctypes.WinDLL("bcryptprimitives"), "ProcessPrng")
        except OSError:
            return False
    return True


class TlsRelay:
    """Lets the paired controller, and nobody else, through to a gRPC server on loopback."""

    def __init__(self, host: str, port: int, credentials: Credentials, inner_port: int) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_cert_chain(credentials.path)
        context.load_verify_locations(cadata=credentials.authority.decode())
        context.set_alpn_protocols(["h2"])
        self._inner_port = inner_port
        self._loop = asyncio.new_event_loop()
        self._listener = self._loop.run_until_complete(
            asyncio.start_server(
                self._relay, host, port, ssl=context, ssl_handshake_timeout=_HANDSHAKE_S
            )
        )
        self.port: int = self._listener.sockets[0].getsockname()[1]
        self._thread = threading.Thread(target=self._loop.run_forever, name="tls", daemon=True)
        self._thread.start()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _hang_up(self) -> None:
        self._listener.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        if others:  # they end by themselves, since the inner server has already stopped
            await asyncio.wait(others, timeout=1)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            inner_reader, inner_writer = await asyncio.open_connection(
                "127.0.0.1", self._inner_port
            )
            await asyncio.gather(_carry(reader, inner_writer), _carry(inner_reader, writer))


async def _carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while data := await source.read(_CHUNK_BYTES):
            sink.write(data)
            await sink.drain()

"""Listening: on loopback as it is, anywhere else only with mutual TLS."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from ramanscout_server.service import SpectrometerService
from ramanscout_server.tls_relay import TlsRelay, grpc_has_tls
from ramanscout_shared.credentials import SERVER_FILE, Credentials
from ramanscout_shared.link import SERVER_OPTIONS, SERVICE_NAME, is_loopback, join_address
from ramanscout_shared.v1.spectrometer_pb2_grpc import add_SpectrometerServiceServicer_to_server

MAX_CALLS = 32


class ListenError(RuntimeError):
    """The server cannot, or must not, listen where it was told to."""


def check_exposure_to_network(host: str, credentials: Credentials | None) -> None:
    if credentials is None and not is_loopback(host):
        raise ListenError(
            f"Listening on {host} needs credentials. Run 'ramanscout pair' on the scanning PC, "
            f"bring {SERVER_FILE} here, and add --credentials {SERVER_FILE}."
        )


class Server:
    """Serves from the moment it is made. Closing it leaves the service open."""

    def __init__(
        self,
        service: SpectrometerService,
        host: str = "127.0.0.1",
        port: int = 0,
        credentials: Credentials | None = None,
    ) -> None:
        check_exposure_to_network(host, credentials)
        self._server = grpc.server(
            ThreadPoolExecutor(MAX_CALLS), options=SERVER_OPTIONS, maximum_concurrent_rpcs=MAX_CALLS
        )
        add_SpectrometerServiceServicer_to_server(service, self._server)
        self._health = health.HealthServicer()
        self._health.set(SERVICE_NAME, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        self._relay: TlsRelay | None = None
        try:
            self.port = self._bind(host, port, credentials)
        except (RuntimeError, OSError):
            raise ListenError(
                f"Cannot listen on {join_address(host, port)}. Is a server already running there, "
                "is the address this PC's, and are any credentials intact?"
            ) from None
        self.address = join_address(host, self.port)
        self._server.start()

    def close(self) -> None:
        self._health.enter_graceful_shutdown()
        self._server.stop(grace=None).wait()
        if self._relay is not None:
            self._relay.close()

    def _bind(self, host: str, port: int, credentials: Credentials | None) -> int:
        if credentials is None:
            return self._server.add_insecure_port(join_address(host, port))
        if not grpc_has_tls():
            inner_port = self._server.add_insecure_port("127.0.0.1:0")
            self._relay = TlsRelay(host, port, credentials, inner_port)
            return self._relay.port
        mutual_tls = grpc.ssl_server_credentials(
            [(credentials.key, credentials.certificate)],
            root_certificates=credentials.authority,
            require_client_auth=True,
        )
        return self._server.add_secure_port(join_address(host, port), mutual_tls)

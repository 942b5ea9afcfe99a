"""What the two ends of the link must agree on."""

from __future__ import annotations

import ipaddress

PROTOCOL_VERSION = 1
DEFAULT_PORT = 50151
SERVICE_NAME = "ramanscout_shared.v1.SpectrometerService"

MAX_REQUEST_BYTES = 16 * 1024
MAX_COUNTS_BYTES = 32 * 1024**2
MAX_EXPOSURE_S = 600.0
MAX_FRAMES = 1000
MAX_LEASE_S = 600.0

CONFIGURE_TIMEOUT_S = 120.0
"""A grating turret takes tens of seconds."""

GRACE_S = 0.25
"""The beam stays as it is for this long after a controller dies; the watchdog sees to that."""

# Without ping_timeout_ms, gRPC notices a dead peer only after a minute.
_KEEPALIVE = [
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
]

# With SO_REUSEPORT a second server would share the port, and get half of the connections.
EXCLUSIVE_PORT = ("grpc.so_reuseport", 0)

SERVER_OPTIONS = [
    *_KEEPALIVE,
    EXCLUSIVE_PORT,
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
    ("grpc.http2.max_ping_strikes", 0),
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
]

# The client's own retries know what is safe to repeat, and reconnect within a second.
DIRECT_CHANNEL = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]

CHANNEL_OPTIONS = [
    *_KEEPALIVE,
    *DIRECT_CHANNEL,
    ("grpc.min_reconnect_backoff_ms", 4000),  # despite its name, the time allowed to connect
    ("grpc.max_receive_message_length", MAX_COUNTS_BYTES + MAX_REQUEST_BYTES),
]


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    """Whether ``host`` is sure to be this PC. Names are not looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"

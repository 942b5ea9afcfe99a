import queue
import threading
import time
from contextlib import closing

import grpc
import numpy as np
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

from ramanscout_server import acquisitions
from ramanscout_server.detector import Aborted
from ramanscout_server.detectors.simulated import Simulated
from ramanscout_server.server import ListenError, Server
from ramanscout_server.service import SpectrometerService
from ramanscout_shared import link
from ramanscout_shared.arrays import pack_counts, unpack_counts
from ramanscout_shared.v1 import spectrometer_pb2 as pb
from ramanscout_shared.v1.spectrometer_pb2_grpc import SpectrometerServiceStub

MINE, THEIRS = "m" * 32, "t" * 32


class Gated(Simulated):
    """Counts its exposures, and ends each only when the gate is open."""

    def __init__(self):
        super().__init__()
        self.gate = threading.Event()
        self.gate.set()
        self.started = queue.Queue()
        self.n_exposures = 0
        self.error = None

    def acquire(self, exposure_s, n_frames, stop):
        self.n_exposures += 1
        self.started.put(None)
        while not self.gate.wait(0.005):
            if stop.is_set():
                raise Aborted
        if self.error:
            raise self.error
        return np.full((n_frames, 1340), 60_000 + self.n_exposures, dtype=np.uint16)


class Client:
    def __init__(self, channel, detector, server):
        self.channel, self.detector, self.server = channel, detector, server
        self.stub = SpectrometerServiceStub(channel)

    def lease(self, token, duration_s=600, version=link.PROTOCOL_VERSION, **more):
        return self.stub.TakeLease(
            pb.TakeLeaseRequest(
                protocol_version=version,
                lease=token,
                holder=token[0],
                duration_s=duration_s,
                **more,
            )
        )

    def begin(self, name="a", attempt=1, lease=MINE, **settings):
        settings = {"exposure_s": 0.01, "n_frames": 1, **settings}
        request = pb.AcquireRequest(lease=lease, id=name, attempt=attempt, settings=settings)
        return self.stub.Acquire(iter([request]), timeout=60)

    def hold(self, **request):
        self.detector.gate.clear()
        call = self.begin(**request)
        self.detector.started.get(timeout=60)
        return call

    def acquire(self, *args, **kwargs):
        return unpack_counts(next(self.begin(*args, **kwargs)).acquisition.counts)

    def abort(self, **more):
        return self.stub.Abort(pb.AbortRequest(lease=MINE, id="a", attempt=1, **more))

    def has(self, name):
        return self.stub.Transfer(pb.TransferRequest(lease=MINE, id=name)).HasField("acquisition")


@pytest.fixture
def client():
    detector = Gated()
    with closing(SpectrometerService(lambda: detector)) as service, closing(
        Server(service)
    ) as server, grpc.insecure_channel(server.address, link.CHANNEL_OPTIONS) as channel:
        client = Client(channel, detector, server)
        assert client.lease(MINE).granted
        yield client


@pytest.mark.parametrize("dtype", ["u2", ">u2", "i2", "i4", "u4", "i8", "f4", "f8"])
def test_counts_cross_the_wire_unchanged(dtype):
    frames = np.arange(6).reshape(3, 2).astype(dtype).T
    np.testing.assert_array_equal(unpack_counts(pack_counts(frames)), frames)


def test_health(client):
    request = health_pb2.HealthCheckRequest(service=link.SERVICE_NAME)
    reply = health_pb2_grpc.HealthStub(client.channel).Check(request)
    assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_another_protocol_version_is_refused(client):
    with pytest.raises(grpc.RpcError, match="same release on both PCs"):
        client.lease(MINE, version=link.PROTOCOL_VERSION + 1)


def test_frames_come_one_by_one_or_summed_without_wrapping(client):
    assert client.acquire("a", n_frames=3).shape == (3, 1340)
    assert client.acquire("b", n_frames=3, summed=True).tolist() == [[3 * 60_002] * 1340]


def test_an_id_is_exposed_once(client):
    calls = [client.hold(), client.begin()]
    client.detector.gate.set()
    counts = [next(call).acquisition.counts for call in calls]
    assert counts[0] == counts[1] == pack_counts(client.acquire(attempt=2))
    assert (client.has("a"), client.has("b"), client.detector.n_exposures) == (True, False, 1)
    assert client.begin(exposure_s=0.02).code() == StatusCode.ALREADY_EXISTS


def test_abort_stops_an_exposure_and_only_a_new_attempt_repeats_it(client):
    running = client.hold()
    assert client.begin("b").code() == StatusCode.FAILED_PRECONDITION
    client.abort()
    assert running.code() == client.begin().code() == StatusCode.ABORTED
    client.detector.gate.set()
    assert client.acquire(attempt=2)[0, 0] == 60_002


def test_a_request_that_arrives_after_its_abort_does_not_expose(client):
    client.abort()
    assert (client.begin().code(), client.detector.n_exposures) == (StatusCode.ABORTED, 0)


def test_discarded_counts_are_given_once_but_never_reused(client):
    client.acquire()
    assert client.abort(discard=True).HasField("acquisition")
    assert not client.has("a")
    assert client.acquire(attempt=2)[0, 0] == 60_002


def test_an_exposure_that_outlives_its_caller_is_not_reused(client):
    client.hold().cancel()
    assert not client.has("a")  # by this answer, the server has also heard of the cancellation
    time.sleep(4 * link.GRACE_S)
    client.detector.gate.set()
    assert client.acquire(attempt=1)[0, 0] == 60_001  # the caller itself knows where its beam was
    assert not client.has("a")


def test_a_vendors_error_reaches_the_controller_and_the_server_goes_on(client):
    client.detector.error = OSError("USB unplugged")
    assert "USB unplugged" in client.begin().details()
    client.detector.error = None
    assert client.acquire(attempt=2).shape == (1, 1340)


@pytest.mark.parametrize(
    "wrong",
    [
        *({"exposure_s": it} for it in (0, -1, float("nan"), float("inf"), 601)),
        *({"n_frames": it} for it in (0, 1001)),
        *({"name": it} for it in ("", "x" * 129)),
    ],
)
def test_requests_are_bounded(client, wrong):
    assert client.begin(**wrong).code() == StatusCode.INVALID_ARGUMENT
    assert client.detector.n_exposures == 0


def test_messages_are_bounded(client):
    assert client.begin("x" * link.MAX_REQUEST_BYTES).code() == StatusCode.RESOURCE_EXHAUSTED


@pytest.mark.parametrize(("limit", "value"), [("MAX_BUFFERED", 3), ("MAX_BUFFERED_BYTES", 6000)])
def test_the_buffer_is_bounded(client, monkeypatch, limit, value):
    monkeypatch.setattr(acquisitions, limit, value)
    for name in "abcde":
        client.acquire(name)
    assert [client.has(name) for name in "abcde"] == [False, False, True, True, True]


def test_a_second_controller_can_do_nothing(client):
    running = client.hold()
    answer = client.lease(THEIRS)
    assert (answer.granted, answer.holder) == (False, "m")
    client.stub.ReleaseLease(pb.ReleaseLeaseRequest(lease=THEIRS))
    for method, request in (
        (client.stub.Configure, pb.ConfigureRequest(lease=THEIRS)),
        (client.stub.Abort, pb.AbortRequest(lease=THEIRS, id="a", attempt=1)),
        (client.stub.Transfer, pb.TransferRequest(id="a")),
    ):
        assert method.future(request).code() == StatusCode.PERMISSION_DENIED
    client.detector.gate.set()
    assert next(running).HasField("acquisition")


def test_an_expired_lease_serves_until_another_takes_it(client):
    client.lease(MINE, duration_s=0.01)
    time.sleep(0.05)
    running = client.hold()
    time.sleep(0.05)
    assert not client.lease(THEIRS, renew_only=True).granted
    assert client.lease(THEIRS).granted
    assert running.code() == StatusCode.ABORTED
    assert client.begin("b").code() == StatusCode.PERMISSION_DENIED


def test_a_port_is_not_shared(client):
    service = SpectrometerService(Simulated)
    with closing(service), pytest.raises(ListenError, match="already running"):
        Server(service, port=client.server.port)

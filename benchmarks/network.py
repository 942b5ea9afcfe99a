"""A scan between two hosts, while the cable and other clients do their worst."""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import grpc

from benchmarks._namespaces import Host, two_hosts
from benchmarks.harness import Row
from ramanscout.formats.scan_file import open_scan
from ramanscout.instruments.pairing import write_pair
from ramanscout.instruments.settings import SpectrometerSettings
from ramanscout.scan.plan_file import plan_text
from ramanscout.virtual.launch import MODEL, TRUTH, plan_for
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout.virtual.stage import Choice
from ramanscout.virtual.training import write_model_and_truth
from ramanscout_shared.credentials import SERVER_FILE, SERVER_NAME, read_credentials
from ramanscout_shared.link import CHANNEL_OPTIONS, PROTOCOL_VERSION
from ramanscout_shared.v1.spectrometer_pb2 import DescribeRequest
from ramanscout_shared.v1.spectrometer_pb2_grpc import SpectrometerServiceStub

DELAY_MS, JITTER_MS, LOSS_PERCENT, PARTITION_S = 5, 2, 2, 30
LIMIT_S = 600


class _Lab:
    """The DAQ is on the controller's loopback, and the spectrometer on the other host."""

    def __init__(self, near: Host, far: Host, folder: Path) -> None:
        self.near, self.far, self.folder = near, far, folder
        write_model_and_truth(Choice(), folder / MODEL, folder / TRUTH)
        server_file, self.paired = write_pair(folder / "ours")
        self.credentials = read_credentials(server_file, SERVER_FILE)
        self.staged = Choice().stage()
        near.enter()
        self.microscope = VirtualMicroscope(
            self.staged.specimen,
            um_per_volt=self.staged.um_per_volt,
            host="0.0.0.0",
            credentials=self.credentials,
        )
        self.microscope.stop_server()
        far.enter()
        self.microscope.start_server()
        near.enter()
        self.address = f"{far.address}:{self.microscope.port}"

    def scan(self, name: str, credentials: Path) -> subprocess.Popen:
        spectrometer = SpectrometerSettings(address=self.address, credentials=credentials)
        rig = self.microscope.settings.model_copy(update={"spectrometer": spectrometer})
        tables = {"field": {"truth": TRUTH}, "classifier": {"model": MODEL}}
        plan = self.folder / f"{name}.toml"
        plan.write_text(plan_text(plan_for(self.staged, rig, self.folder, **tables), self.folder))
        words = ["scan", plan, "--out", plan.with_suffix(".h5"), "--target-error", "1%", "--json"]
        command = self.near.command(sys.executable, "-m", "ramanscout", *words)
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def wait_for_exposures(self, n_exposures: int, scan: subprocess.Popen) -> None:
        deadline = time.monotonic() + LIMIT_S
        while len(self.microscope.exposures) < n_exposures:
            if scan.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The scan ended or stalled: {scan.communicate(timeout=1)[1]}")
            time.sleep(0.01)

    def drop(self, percent: int) -> None:
        self.near.drop(percent)
        self.far.drop(percent)

    def answers_without_certificate(self) -> bool:
        options = [*CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", SERVER_NAME)]
        trust = grpc.ssl_channel_credentials(self.credentials.authority)
        request = DescribeRequest(protocol_version=PROTOCOL_VERSION)
        with (
            grpc.insecure_channel(self.address, options) as plain,
            grpc.secure_channel(self.address, trust, options) as anonymous,
        ):
            stubs = map(SpectrometerServiceStub, (plain, anonymous))
            return any(it.Describe.future(request, 5).code() == grpc.StatusCode.OK for it in stubs)


def _intrude(lab: _Lab, scan: subprocess.Popen) -> Iterator[Row]:
    refused = not lab.answers_without_certificate()
    yield Row("No certificate", "refused" if refused else "let in", "", "refused", refused)
    for what, credentials, message in (
        (
            "Another pair's certificate",
            write_pair(lab.folder / "theirs")[1],
            "same 'ramanscout pair'",
        ),
        ("A second controller", lab.paired, "in use by another controller"),
    ):
        intruder = lab.scan("intruder", credentials)
        said = intruder.communicate(timeout=LIMIT_S)[1]
        met = intruder.returncode != 0 and message in said and scan.poll() is None
        yield Row(what, f'refused: "{message}"' if met else said, "", "refused, clearly", met)


def _trial(near: Host, far: Host, folder: Path) -> list[Row]:
    lab = _Lab(near, far, folder)
    lab.drop(LOSS_PERCENT)
    started = time.monotonic()
    scan = lab.scan("scan", lab.paired)
    try:
        lab.wait_for_exposures(20, scan)
        rows = list(_intrude(lab, scan))
        lab.wait_for_exposures(len(lab.microscope.exposures) + 20, scan)
        lab.drop(100)
        time.sleep(PARTITION_S)
        safe = not lab.microscope.daq.shutter_open and lab.microscope.daq.volts == (0, 0)
        lab.drop(LOSS_PERCENT)
        output, errors = scan.communicate(timeout=LIMIT_S)
    finally:
        scan.kill()
        lab.microscope.close()
    if scan.returncode:
        raise RuntimeError(errors)
    result, seconds = open_scan(folder / "scan.h5"), time.monotonic() - started
    n_again = len(lab.microscope.exposures) - len(result.points)
    ended = f"{json.loads(output)['n_measured']} pixels in {seconds:.0f} s"
    return [
        *rows,
        Row("Shutter closed and beam parked in the partition", "yes" if safe else "no", met=safe),
        Row("Ended by itself", ended, "", "yes", result.reason.complete),
        Row("True error", f"{result.true_error:.2%}", "", "1%", result.true_error < 0.01),
        Row("Exposures beyond the points stored", str(n_again), "", "0", n_again == 0),
    ]


def bench_partition() -> Iterator[Row]:
    """Two network namespaces, mutual TLS, 5 ms delay and 2% loss each way, and a 30 s partition."""
    with (
        two_hosts(DELAY_MS, JITTER_MS) as (near, far),
        tempfile.TemporaryDirectory() as folder,
        # gRPC's threads stay in the namespace where they began, so they get a process to die with.
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        yield from pool.submit(_trial, near, far, Path(folder)).result()

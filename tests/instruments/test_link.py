import socket
import threading
from contextlib import closing, suppress
from unittest import mock

import pytest
from pydantic import ValidationError

from ramanscout.errors import InputError, InstrumentError
from ramanscout.instruments import spectrometer
from ramanscout.instruments.link import Link
from ramanscout.instruments.pairing import write_pair
from ramanscout.instruments.rig import Rig
from ramanscout.instruments.settings import SpectrometerSettings
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout_shared.credentials import SERVER_FILE, read_credentials


class Cable:
    """Carries TCP between two loopback ports, and can be cut."""

    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._ends = [self._listener]
        self.whole = True
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, first=1):
        self.whole = False
        for end in self._ends[first:]:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                if not self.whole:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._ends += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    @staticmethod
    def _carry(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)


@pytest.fixture
def cable(microscope):
    cable = Cable(microscope.port)
    yield cable
    cable.cut(first=0)


@pytest.mark.parametrize(("stall_s", "n_exposures"), [(0.05, 1), (60, 2)])
def test_a_cut_cable_heals_and_only_fully_lit_counts_are_used(
    microscope, cable, amend, wait_until, stall_s, n_exposures
):
    def cut():
        wait_until(lambda: microscope.exposures)
        cable.cut()

    def mend(notice):
        beam_while_cut.append((microscope.daq.shutter_open, microscope.daq.volts))
        cable.whole = True

    beam_while_cut = []
    plan = amend(microscope.settings, spectrometer={"address": cable.address, "patience_s": 60})
    microscope.detector.stall_next(stall_s)
    with Rig(plan, on_notice=mend) as rig:
        rig.move((1, 2))
        exposure = rig.acquire("a", 0.3, meanwhile=cut)
        rig.describe()
    assert exposure.counts.tolist() == [[100, 200, 1]]
    assert len(microscope.exposures) == n_exposures
    if n_exposures == 2:
        assert beam_while_cut[0] == (False, (0, 0))


def test_a_restarted_server_is_taken_up_again(microscope, amend):
    with Rig(amend(microscope.settings, spectrometer={"patience_s": 60})) as rig:
        rig.move((1, 2))
        rig.acquire("a", 0.05)
        microscope.stop_server()
        microscope.start_server()
        assert rig.acquire("b", 0.05).counts.tolist() == [[100, 200, 1]]
    assert len(microscope.exposures) == 2


def test_a_server_that_returns_with_another_axis_is_refused(microscope, ruler, amend, monkeypatch):
    with Rig(amend(microscope.settings, spectrometer={"patience_s": 60})) as rig:
        microscope.stop_server()
        monkeypatch.setattr(ruler, "axis", ruler.axis + 5)
        microscope.start_server()
        with pytest.raises(InstrumentError, match="another spectral axis"):
            rig.acquire("a", 0.05)
    assert not microscope.exposures


def test_a_server_that_dies_or_is_absent_is_reported(microscope, amend):
    plan = amend(microscope.settings, spectrometer={"patience_s": 0.2})
    with Rig(plan) as rig:
        microscope.stop_server()
        with pytest.raises(InstrumentError, match="ramanscout-server is running"):
            rig.acquire("a", 0.05)
        assert not microscope.daq.shutter_open
    with pytest.raises(InstrumentError, match="Cannot reach the spectrometer"):
        Rig(plan).__enter__()


def test_a_detector_that_hangs_is_reported(microscope, amend, monkeypatch):
    monkeypatch.setattr(spectrometer, "_READOUT_S", 0)
    for _ in range(3):
        microscope.detector.stall_next(60)
    plan = amend(microscope.settings, spectrometer={"timeout_s": 1, "patience_s": 60})
    with Rig(plan) as rig, pytest.raises(InstrumentError, match="did not end in time"):
        rig.acquire("a", 0.01)


def test_a_second_controller_is_refused_before_it_touches_the_daq(microscope):
    with Rig(microscope.settings) as rig:
        rig.move((1, 2))
        with pytest.raises(InstrumentError, match="in use by another controller"):
            Rig(microscope.settings).__enter__()
        assert rig.acquire("a", 0.05).counts.tolist() == [[100, 200, 1]]


@pytest.mark.parametrize("grpc_has_tls", [True, False])
def test_only_the_paired_controller_is_let_in(ruler, amend, tmp_path, monkeypatch, grpc_has_tls):
    monkeypatch.setattr("ramanscout_server.server.grpc_has_tls", lambda: grpc_has_tls)
    monkeypatch.setattr(spectrometer, "_CONNECT_S", 0.2)
    server_file, own = write_pair(tmp_path / "ours")
    _, other = write_pair(tmp_path / "theirs")
    # Trusts the right server, so that it is the server that has to do the refusing.
    mixed = tmp_path / "mixed.pem"
    begin = "-----BEGIN CERTIFICATE-----"
    mixed.write_text(
        other.read_text().rpartition(begin)[0] + begin + own.read_text().rpartition(begin)[2]
    )
    with VirtualMicroscope(ruler, credentials=read_credentials(server_file, SERVER_FILE)) as it:
        with Rig(amend(it.settings, spectrometer={"credentials": own})) as rig:
            for wrong in (None, other, mixed):
                with pytest.raises(InstrumentError, match=r"refused this controller.*pair"):
                    Rig(amend(it.settings, spectrometer={"credentials": wrong})).__enter__()
            assert rig.acquire("a", 0.05).counts[0, 2] == 1
        with pytest.raises(InputError, match=r"Use the controller\.pem"):
            Rig(amend(it.settings, spectrometer={"credentials": server_file})).__enter__()


def test_pair_never_replaces_credentials_nor_shows_a_key(cli, tmp_path):
    result = cli("pair", "--out", tmp_path, "--json")
    assert set(result) == {"spectrometer", "controller"}
    assert "PRIVATE" not in repr(read_credentials(tmp_path / SERVER_FILE, SERVER_FILE))
    with pytest.raises(InputError, match="exists"):
        write_pair(tmp_path)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(" LocalHost ", "localhost:50151"), ("[::1]:7", "[::1]:7"), ("127.0.0.1:9", "127.0.0.1:9")],
)
def test_addresses_as_typed(typed, meant):
    assert SpectrometerSettings(address=typed).address == meant


@pytest.mark.parametrize("typed", ["", "http://localhost", "localhost:port", "lab-pc:50151"])
def test_bad_addresses_and_plain_text_to_another_pc_are_refused(typed):
    with pytest.raises(ValidationError):
        SpectrometerSettings(address=typed)


def test_a_watchdog_holds_a_restarted_server_unless_a_new_scan_has_it(microscope):
    settings = microscope.settings.spectrometer
    with closing(Link(settings)) as watchdog, closing(Link(settings)) as late:
        assert watchdog.stand_in_for(pid=1)
        assert not late.stub.TakeLease(late._lease_request()).granted
    with mock.patch("os.getpid", return_value=2), closing(Link(settings)) as scan:
        scan.take_lease(print)
        with mock.patch("os.getpid", return_value=3), closing(Link(settings)) as watchdog:
            assert not watchdog.stand_in_for(pid=1)

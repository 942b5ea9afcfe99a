import sys
import threading
from contextlib import closing

import numpy as np
import pytest

from ramanscout_server import registry
from ramanscout_server.contract import ContractError, check_detector
from ramanscout_server.detector import DetectorError
from ramanscout_server.detectors import winspec as winspec_driver
from ramanscout_server.detectors.lightfield import LightField
from ramanscout_server.detectors.ocean import Ocean
from ramanscout_server.detectors.simulated import Simulated
from ramanscout_server.detectors.winspec import WinSpec
from ramanscout_server.worker import DetectorWorker
from tests.server.stand_ins import lightfield, ocean, winspec

GO_ON = threading.Event()


@pytest.fixture
def install(monkeypatch):
    def install(stand_in, instrument):
        for name, module in stand_in.modules(instrument).items():
            monkeypatch.setitem(sys.modules, name, module)
        return instrument

    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("LIGHTFIELD_ROOT", "LightField")
    return install


@pytest.mark.parametrize("bare_results", [False, True])
def test_winspec_keeps_the_contract_and_leaves_no_document_or_dialog(install, bare_results):
    program = install(winspec, winspec.Program(bare_results))
    info = check_detector(WinSpec)
    np.testing.assert_allclose(info.axis, winspec.wavelength_nm(np.arange(1, 1341), 860))
    assert (info.axis_unit, info.temperature_c, info.temperature_locked) == ("nm", -75, True)
    assert (program.n_open_documents, program.n_dialogs, program.values["EXP_AUTOSAVE"]) == (
        0,
        0,
        0,
    )


@pytest.mark.parametrize(
    ("data_type", "spectrum"),
    [(winspec.UINT16, winspec.SPECTRUM), (winspec.INT32, 3 * winspec.SPECTRUM - 2000)],
)
def test_winspec_counts_arrive_unchanged(install, data_type, spectrum):
    program = install(winspec, winspec.Program(data_type=data_type, spectrum=spectrum))
    with closing(WinSpec(rows="40-60")) as detector:
        frames = detector.acquire(0.02, 2, GO_ON)
        assert not list(detector._folder.iterdir())
    np.testing.assert_array_equal(frames, [spectrum, spectrum + 1])
    assert program.exposures_s == [pytest.approx(0.02)]
    assert program.region == (40, 1, 60, 1340, 1, 21)


def test_winspec_moves_the_spectrograph_only_when_needed_and_reads_back(install):
    program = install(winspec, winspec.Program())
    with closing(WinSpec()) as detector:
        detector.configure(1, 860.0)
        assert program.n_moves == 0
        with pytest.raises(DetectorError, match="not the 2000 asked for"):
            detector.configure(None, 2000.0)
        detector.configure(2, 900.0)
        info = detector.describe()
    assert (info.details["grating"], info.axis[669]) == ("2", 900)


def test_winspec_that_never_finishes_is_stopped(install, monkeypatch):
    program = install(winspec, winspec.Program())
    program.sticks = True
    monkeypatch.setattr(winspec_driver, "LATE_S", 0)
    monkeypatch.setattr(winspec_driver, "READOUT_S", 0)
    with closing(WinSpec()) as detector, pytest.raises(DetectorError, match="still acquiring"):
        detector.acquire(0.01, 1, GO_ON)
    assert (program.ends_at, program.n_open_documents, program.n_dialogs) == (0, 0, 0)


def test_winspec_notices_a_region_changed_by_hand(install):
    program = install(winspec, winspec.Program())
    with closing(WinSpec()) as detector:
        program.values["EXP_USEROI"] = 0
        with pytest.raises(DetectorError, match="100 x 1340"):
            detector.acquire(0.01, 1, GO_ON)


def test_one_thread_owns_every_com_object(install):
    program = install(winspec, winspec.Program())
    with closing(DetectorWorker(WinSpec)) as worker:
        worker.call(lambda detector: detector.describe(), 30)
    assert len(program.threads) == 1
    assert threading.get_ident() not in program.threads


def test_lightfield_keeps_the_contract_and_disposes_of_everything(install):
    experiment = install(lightfield, lightfield.Experiment())
    assert check_detector(LightField).temperature_locked
    with pytest.raises(DetectorError, match="no saved experiment"):
        LightField(experiment="other")
    assert (experiment.n_undisposed, experiment.n_programs) == (0, 0)


def test_lightfield_takes_milliseconds_and_named_gratings(install):
    experiment = install(lightfield, lightfield.Experiment())
    with closing(LightField(experiment="raman")) as detector:
        detector.configure(2, 900)
        assert detector.acquire(0.02, 2, GO_ON)[:, 0].tolist() == [50_000, 50_001]
        assert detector.describe().details == {
            "grating": lightfield.GRATINGS[1],
            "centre_nm": "900.0",
        }
        with pytest.raises(DetectorError, match="not the 2000 asked for"):
            detector.configure(None, 2000)
        experiment.height = 100
        with pytest.raises(DetectorError, match="bin the rows"):
            detector.acquire(0.02, 1, GO_ON)
    assert (experiment.values[lightfield.EXPOSURE], experiment.n_undisposed) == (20, 0)


def test_ocean_keeps_the_contract(install):
    install(ocean, ocean.Device())
    assert check_detector(Ocean).min_exposure_s == 0.006
    with pytest.raises(DetectorError, match="serial number"):
        Ocean(serial="QEP1")


def test_ocean_gives_no_light_from_before_the_move(install):
    device = install(ocean, ocean.Device())
    with closing(Ocean(serial="HDX01234")) as detector:
        detector.acquire(0.02, 1, GO_ON)
        device.light = 3.0
        assert detector.acquire(0.01, 2, GO_ON)[:, 0].tolist() == [300, 300]


class Transposed(Simulated):
    def acquire(self, *args):
        return super().acquire(*args).T


class Deaf(Simulated):
    def acquire(self, exposure_s, n_frames, stop):
        return super().acquire(exposure_s / (1 + n_frames // 10 * 10), n_frames, GO_ON)


@pytest.mark.parametrize(("driver", "duty"), [(Transposed, "n_bands"), (Deaf, "Aborted")])
def test_the_contract_catches_a_faulty_driver(driver, duty):
    with pytest.raises(ContractError, match=duty):
        check_detector(driver)


def test_another_package_plugs_in_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme.py").write_text("def Camera(port):\n    return port\n")
    info = tmp_path / "acme-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[ramanscout.detectors]\nacme = acme:Camera\n")
    monkeypatch.syspath_prepend(str(tmp_path))
    assert registry.opener("Acme", {"port": "COM3"})() == "COM3"
    with pytest.raises(DetectorError, match="It takes: port"):
        registry.opener("acme", {"prot": "COM3"})()
    with pytest.raises(DetectorError, match="Choose from acme, lightfield"):
        registry.opener("andor", {})

from types import SimpleNamespace

import numpy as np
import pytest

from ramanscout.errors import InstrumentError
from ramanscout.formats.scan_file import open_scan
from ramanscout.scan.events import PointMeasured, StopReason
from ramanscout.virtual.generated import FINE
from ramanscout.virtual.particles import AXIS, particle_specimen
from ramanscout_shared.v1.scan_pb2 import PURPOSE_DRIFT_CHECK

HALF = {"sampler": "halton", "until": "50%"}


def shift_bands(specimen, shift_cm):
    specimen.components = np.array(
        [np.interp(AXIS - shift_cm, AXIS, c) for c in specimen.components]
    )
    return specimen


def test_no_drift_is_corrected_where_there_is_none(bench):
    scan = bench.scan(sampling=HALF)
    assert not scan.points["shift"].any()
    assert not scan.notices


def test_a_small_spectral_drift_is_corrected_from_the_first_point(make_bench):
    specimen = shift_bands(particle_specimen((24, 24)), 5.0)
    points = make_bench(specimen).scan(sampling=HALF).points
    assert points["shift"] == pytest.approx(5.0, abs=0.4)
    assert (points["label"] == specimen.labels[points["row"], points["col"]]).mean() > 0.97


def test_a_drift_that_sets_in_later_is_followed(bench):
    def warm_up(event):
        if isinstance(event, PointMeasured) and event.index == 100:
            shift_bands(bench.staged.specimen, 1.5)

    scan = bench.scan(sampling=HALF, listener=warm_up)
    assert scan.points["shift"][[99, -1]] == pytest.approx([0, 1.5], abs=0.4)
    assert "spectral drift" in scan.notices[-1]


def test_a_large_spectral_drift_is_refused(make_bench):
    bench = make_bench(shift_bands(particle_specimen((24, 24)), -11.0))
    with pytest.raises(InstrumentError, match="calibrate shift"):
        bench.scan(sampling=HALF)
    scan = open_scan(bench.path)
    assert scan.reason == StopReason.FAILED
    assert 0 < len(scan.points) < 20


@pytest.fixture
def every_40_points(monkeypatch, bench):
    """A wall clock that runs with the virtual microscope's."""
    clock = SimpleNamespace(time=lambda: 1e9 + bench.microscope.clock_s)
    monkeypatch.setattr("ramanscout.scan.loop.time", clock)
    return {"check_every_s": 20.0}


def test_a_still_specimen_passes_its_checks(bench, every_40_points):
    scan = bench.scan(sampling=HALF, drift=every_40_points)
    checks = scan.points[scan.points["purpose"] == PURPOSE_DRIFT_CHECK]
    assert scan.reason == StopReason.UNTIL
    assert len(checks) > 20
    assert not checks["told"].any()


def test_a_specimen_that_moves_ends_the_scan(bench, every_40_points):
    specimen = bench.staged.specimen

    def knock(event):
        if isinstance(event, PointMeasured) and event.index == 120:
            specimen.cells = np.roll(specimen.cells, 3 * FINE // 2, axis=1)
            specimen.__post_init__()

    with pytest.raises(InstrumentError, match="specimen has moved"):
        bench.scan(sampling=HALF, drift=every_40_points, listener=knock)
    assert 120 < len(open_scan(bench.path).points) < 200

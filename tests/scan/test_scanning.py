import threading
import time

import numpy as np
import pytest
from PIL import Image

import ramanscout as rs
from ramanscout.errors import InputError, InstrumentError
from ramanscout.formats.scan_file import open_scan
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.scan.control import ScanControl
from ramanscout.scan.events import PointMeasured, StopReason
from ramanscout.spectra.quality import Flag
from ramanscout.virtual.ccd import Ccd, band_spectrum
from ramanscout.virtual.particles import AXIS, particle_specimen


def test_the_file_holds_what_the_microscope_did(bench):
    scan = bench.scan(sampling={"until": "25%"})
    data = rs.read(bench.path)
    assert scan.reason == StopReason.UNTIL
    assert scan.n_measured == len(data) == 144
    assert list(map(tuple, data.pixels.tolist())) == bench.exposed_pixels
    spots = [(it.x_um, it.y_um) for it in bench.microscope.exposures]
    np.testing.assert_allclose(data.positions_um, spots, atol=0.05)
    np.testing.assert_allclose(
        scan.points["x_volts"] * bench.staged.um_per_volt, scan.points["x_um"]
    )
    np.testing.assert_array_equal(data.axis, AXIS)
    labels = scan.model.predict(data.intensity, data.axis, data.exposure_s)
    np.testing.assert_array_equal(labels, scan.points["label"])
    assert scan.instrument_time_s == pytest.approx(bench.microscope.clock_s, rel=0.01)
    assert scan.dose_s[scan.measured] == pytest.approx(0.5, rel=0.03)
    assert not bench.microscope.daq.shutter_open
    assert [path.name for path in bench.folder.iterdir()] == ["scan.h5"]


def test_scout_stops_by_itself_within_its_target(make_bench):
    bench = make_bench(shape=(64, 64))
    np.save(bench.folder / "truth.npy", bench.staged.specimen.labels)
    scan = bench.scan(
        sampling={"sampler": "scout", "target_error": "3%"}, field={"truth": "truth.npy"}
    )
    assert scan.reason == StopReason.TARGET
    assert scan.true_error < 0.03
    assert scan.n_measured < 0.15 * 64 * 64
    assert np.isfinite(scan.points["shares"]).mean() > 0.95


@pytest.mark.parametrize("sampler", ["scout", "slads", "rowlands", "halton", "random", "raster"])
def test_every_sampler_can_measure_every_pixel(make_bench, sampler):
    scan = make_bench(shape=(5, 9)).scan(sampling={"sampler": sampler, "until": "100%"})
    assert scan.measured.all()


def test_nothing_outside_the_mask_is_lit(bench):
    mask = np.tri(24, dtype=bool)
    Image.fromarray(mask).save(bench.folder / "mask.png")
    scan = bench.scan(field={"mask": "mask.png"}, sampling={"until": "50%"})
    assert scan.n_measured == mask.sum() / 2
    assert all(mask[pixel] for pixel in bench.exposed_pixels)
    assert (scan.outcome.reconstruction[~mask] == NO_DATA).all()


def test_the_photodiode_gives_a_guide(bench):
    scan = bench.scan(field={"guide": "photodiode"}, sampling={"sampler": "scout", "until": "5%"})
    bare = bench.staged.specimen.labels == 0
    assert np.corrcoef(scan.guide.ravel(), bare.ravel())[0, 1] > 0.9


@pytest.mark.parametrize(
    ("key", "reason"), [("time_s", StopReason.TIME), ("dose_s", StopReason.DOSE)]
)
def test_a_budget_is_used_but_not_overrun(make_bench, key, reason):
    bench = make_bench(overhead_s=0.65)
    scan = bench.scan(budget={key: 20.0}, exposure={"max_frames": 4})
    exposed_s = sum(it.exposure_s * it.n_frames for it in bench.microscope.exposures)
    assert scan.reason == reason
    assert 18 < (scan.instrument_time_s if key == "time_s" else exposed_s) <= 20


def test_only_unclear_points_get_more_frames(bench):
    tables = {"exposure": {"frame_s": 0.005, "max_frames": 64}, "budget": {"pixel_dose_s": 0.1}}
    scan = bench.scan(sampling={"sampler": "raster", "until": "40%"}, **tables)
    n_frames = np.zeros(scan.shape, int)
    np.add.at(n_frames, (scan.points["row"], scan.points["col"]), scan.points["n_frames"])
    assert n_frames.max() == 20
    assert np.median(n_frames[scan.measured]) < 8
    assert scan.points["told"].sum() == scan.n_measured


def test_a_slow_detector_takes_its_frames_in_long_batches(make_bench):
    exposure = {"frame_s": 0.05, "max_frames": 30}
    scan = make_bench(overhead_s=0.65).scan(sampling={"until": "5%"}, exposure=exposure)
    assert scan.points["n_frames"][0] == 13


def test_cosmic_rays_are_kept_in_the_file_but_do_not_mislead(make_bench):
    specimen = particle_specimen((24, 24))
    specimen.ccd = Ccd(rays_per_s=2.0)
    scan = make_bench(specimen).scan(sampling={"sampler": "halton", "until": "25%"})
    struck = scan.points[scan.points["flags"] & Flag.COSMIC_RAY > 0]
    assert len(struck) > 60
    assert (struck["label"] == specimen.labels[struck["row"], struck["col"]]).mean() > 0.95
    assert scan.spectra.intensity.max() > 6000


def test_a_contaminant_is_mapped_as_unknown(make_bench):
    specimen = particle_specimen((24, 24))
    specimen.components[2] = band_spectrum(AXIS, [(480, 1, 12), (1085, 1, 9), (1660, 0.7, 14)])
    scan = make_bench(specimen).scan(sampling={"until": "40%"})
    assert (scan.outcome.reconstruction[specimen.labels == 2] == UNKNOWN).mean() > 0.9
    assert (scan.outcome.reconstruction[specimen.labels == 1] == 1).mean() > 0.8


def test_a_scan_of_nothing_but_saturated_spectra_is_cut_short(bench):
    with pytest.raises(InstrumentError, match="saturate: shorten frame_s"):
        bench.scan(exposure={"frame_s": 500.0})
    assert len(bench.exposed_pixels) < 60


def test_with_no_model_a_scan_is_a_survey(bench):
    scan = bench.scan(classifier={"model": None}, survey={"points": 20, "frames": 5})
    assert (scan.n_measured, scan.spectra.exposure_s, scan.model) == (20, 2.5, None)
    assert scan.spectra.intensity.min() > 5 * 550
    assert scan.summary()["area_fractions"] == {}


def test_a_running_scan_can_be_read(bench):
    seen = []

    def peek(event):
        if isinstance(event, PointMeasured) and event.index == 30:
            seen.append(open_scan(bench.path))

    final = bench.scan(sampling={"until": "10%"}, listener=peek)
    assert (seen[0].reason, len(seen[0].points)) == (StopReason.OPEN, 31)
    np.testing.assert_array_equal(seen[0].spectra.intensity, final.spectra.intensity[:31])
    assert (seen[0].outcome.reconstruction >= 0).all()


def test_pause_refine_and_stop(bench):
    control, region = ScanControl(), np.zeros((24, 24), bool)
    region[:4, :5] = True
    while_paused = []

    def wait_and_go_on():
        while not control.snapshot().paused:
            time.sleep(0.01)
        while_paused.append((bench.microscope.daq.shutter_open, control.snapshot()))
        control.refine(region)
        control.go_on()

    operator = threading.Thread(target=wait_and_go_on, daemon=True)

    def steer(event):
        if isinstance(event, PointMeasured) and event.index == 20:
            control.pause()
            operator.start()
        if isinstance(event, PointMeasured) and event.index == 50:
            control.stop()

    scan = bench.scan(control=control, listener=steer)
    shutter_open, snapshot = while_paused[0]
    assert not shutter_open
    assert 21 <= snapshot.measured.sum() <= 22
    assert scan.measured[region].all()
    assert scan.reason == control.snapshot().reason == StopReason.STOPPED
    assert scan.n_measured < 54


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"field": {"pixel_um": 100.0}}, "outside its limits"),
        ({"field": {"pixel_um": 0.001}}, "same spot"),
        ({"field": {"um_per_volt": None}}, "um_per_volt"),
        ({"field": {"mask": "small.npy"}}, "3 x 3 pixels"),
        ({"field": {"guide": "absent.png"}}, "no such file"),
        ({"classifier": {"model": "small.npy"}}, "small.npy"),
        ({"classifier": {"corrected": True}}, "calibrate dark"),
    ],
)
def test_a_wrong_plan_is_refused_before_any_exposure(bench, tables, message):
    np.save(bench.folder / "small.npy", np.ones((3, 3)))
    with pytest.raises(InputError, match=message):
        bench.scan(**tables)
    assert not bench.exposed_pixels
    assert not bench.path.exists()


def test_a_model_for_another_axis_is_refused_before_any_exposure(make_bench):
    specimen = particle_specimen((24, 24))
    specimen.axis = AXIS + 100
    bench = make_bench(specimen)
    with pytest.raises(InputError, match="axis"):
        bench.scan()
    assert not bench.exposed_pixels
    assert not bench.path.exists()


def test_an_existing_file_is_never_overwritten(bench):
    bench.path.write_bytes(b"precious")
    with pytest.raises(InputError, match="never overwrites"):
        bench.scan()
    assert bench.path.read_bytes() == b"precious"

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from ramanscout.cli.app import app
from ramanscout.errors import InputError
from ramanscout.scan import calibrating
from ramanscout.scan.calibration import Calibration, load_calibration
from ramanscout.scan.plan_file import plan_text
from ramanscout.spectra.calibration_grid import fit_grid
from ramanscout.spectra.calibration_shift import STANDARDS, ShiftFit, fit_shift
from ramanscout.virtual import targets
from ramanscout.virtual.particles import AXIS, particle_specimen


def calibrate(bench, kind, *options, **tables):
    plan = bench.plan(calibration={"file": "calibration.json"}, **tables)
    (path := bench.folder / "plan.toml").write_text(plan_text(plan))
    arguments = ["calibrate", kind, str(path), *map(str, options), "--json"]
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


def spectrum_of(material):
    return targets.shift_standard(material).expose(0, 0, 1.0, np.random.default_rng(0))


@pytest.mark.parametrize("material", STANDARDS)
@pytest.mark.parametrize("order", [1, -1])
def test_a_stretched_and_shifted_axis_is_put_right(material, order):
    wrong = AXIS - 23 + (0 if material == "silicon" else 0.006 * AXIS)
    fit = fit_shift(wrong[::order], spectrum_of(material)[::order], material.upper())
    np.testing.assert_allclose(fit.correct(wrong), AXIS, atol=0.3)
    assert not fit.poor


def test_curvature_is_not_carried_past_the_outermost_bands():
    found = np.linspace(600, 1600, 8)
    reference = found + 2e-5 * (found - 1100) ** 2
    fit = ShiftFit("made up", tuple(reference), tuple(found), ())
    np.testing.assert_allclose(fit.correct(found), reference)
    beyond = np.linspace(1600, 3200, 9)
    np.testing.assert_allclose(fit.correct(beyond) - beyond, 5.0)


def test_the_wrong_material_is_refused():
    for material in ("acetaminophen", "silicon"):
        with pytest.raises(InputError, match="Found only"):
            fit_shift(AXIS, spectrum_of("polystyrene"), material)


@pytest.mark.parametrize(
    ("name", "material", "most_cm"),
    [
        ("renishaw_txt/paracetamol.txt", "acetaminophen", 0.5),
        ("horiba/PST10_iR785_OP01_8000msx8.txt", "polystyrene", 1.2),
        ("witec/PST_WiICV532_Z050OP02_075_800msx10.txt", "polystyrene", 1.2),
    ],
)
def test_real_standards(data, name, material, most_cm):
    fit = calibrating.shift(calibrating.from_file(data / "files" / name, None), material).fit
    assert len(fit.found_cm) == len(STANDARDS[material])
    assert fit.rms_cm < most_cm


def test_a_poor_fit_is_reported_and_not_saved(data, tmp_path):
    source, out = data / "files/spe/polystyrene.SPE", tmp_path / "calibration.json"
    arguments = ["calibrate", "shift", str(source), "--material=polystyrene", f"--out={out}"]
    with pytest.raises(InputError, match="poor"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert not out.exists()


def test_a_shift_calibration_corrects_a_scan_and_is_stored_with_it(make_bench):
    calibrate(
        make_bench(targets.shift_standard("polystyrene", 12.0)), "shift", "--material=polystyrene"
    )
    powder = particle_specimen((24, 24))
    powder.components = np.array([np.interp(AXIS - 12, AXIS, c) for c in powder.components])
    bench = make_bench(powder)
    scan = bench.scan(calibration={"file": "calibration.json"}, sampling={"until": "20%"})
    np.testing.assert_allclose(scan.spectra.axis, AXIS - 12, atol=0.2)
    assert scan.calibration == load_calibration(bench.folder / "calibration.json")
    points = scan.points
    assert (points["label"] == powder.labels[points["row"], points["col"]]).mean() > 0.95


def test_a_calibration_for_another_grating_position_is_refused():
    measured = calibrating.Measurement(AXIS, spectrum_of("silicon"), 785.0, 1.0)
    with pytest.raises(InputError, match="detector now has"):
        Calibration(shift=calibrating.shift(measured, "silicon")).correct_axis(AXIS + 200)


def test_dark_and_response_flatten_the_lamp(make_bench):
    bench = make_bench(targets.lamp())
    with pytest.raises(InputError, match="calibrate dark"):
        calibrate(bench, "response", "--kelvin", targets.LAMP_KELVIN)
    calibrate(bench, "dark")
    assert not bench.microscope.exposures[-1].lit
    calibrate(bench, "response", "--kelvin", targets.LAMP_KELVIN)
    stored = load_calibration(bench.folder / "calibration.json")
    assert np.mean(stored.dark.counts) == pytest.approx(601, abs=0.3)
    np.testing.assert_allclose(stored.response.values, np.linspace(1, 0.4, 1340) / 0.7, rtol=0.02)

    tables = {"classifier": {"model": None}, "survey": {"points": 2, "frames": 20}}
    scan = bench.scan(calibration={"file": "calibration.json"}, **tables)
    light = bench.staged.specimen.rate / np.linspace(1, 0.4, 1340) * 0.7 * 10
    assert np.median(scan.corrected_spectra().intensity / light) == pytest.approx(1, abs=0.005)
    out = bench.folder / "flat.npz"
    CliRunner().invoke(app, ["export", str(scan.path), "--corrected", f"--out={out}"])
    np.testing.assert_array_equal(np.load(out)["spectra"], scan.corrected_spectra().intensity)


def test_a_certified_curve_can_stand_for_the_lamp(tmp_path):
    np.savetxt(
        tmp_path / "curve.csv", np.column_stack([AXIS[::20], AXIS[::20] / 1850]), delimiter=","
    )
    counts = 100 + 10 * AXIS * np.gradient(AXIS)
    dark = Calibration(dark={"frame_s": 1.0, "counts": [100.0] * 1340})
    measured = calibrating.Measurement(AXIS, counts, None, 1.0)
    found = calibrating.response(measured, dark, None, tmp_path / "curve.csv")
    np.testing.assert_allclose(found.values, 1, rtol=1e-3)


def test_the_grid_gives_scale_rotation_and_skew_and_a_scan_uses_them(make_bench):
    true = np.array([[108.0, -9.0], [6.0, 95.0]])
    bench = make_bench(targets.grid(), shape=(48, 48), um_per_volt=true)
    field = {"pixel_um": 3.0, "um_per_volt": 100.0}
    found = calibrate(bench, "grid", "--pitch-um", targets.GRID_PITCH_UM, field=field)
    np.testing.assert_allclose(found["um_per_volt"], true, atol=0.2)
    assert (found["rotation_deg"], found["skew_deg"]) == pytest.approx((3.18, 2.23), abs=0.1)

    tables = {"classifier": {"model": None}, "survey": {"points": 9, "frames": 1}}
    scan = bench.scan(calibration={"file": "calibration.json"}, **tables)
    spots = [(it.x_um, it.y_um) for it in bench.microscope.exposures]
    np.testing.assert_allclose(scan.spectra.positions_um, spots, atol=0.1)


@pytest.mark.parametrize("kind", ["flat", "noise", "stripes"])
def test_an_image_with_no_grid_is_refused(kind):
    noise = np.random.default_rng(0).normal(size=(64, 64))
    images = {
        "flat": np.ones((64, 64)),
        "noise": noise,
        "stripes": np.sin(np.arange(64)) + noise / 9,
    }
    with pytest.raises(InputError, match="No grid"):
        fit_grid(images[kind], 10.0)


def test_a_stored_calibration_of_version_1_opens():
    stored = load_calibration(Path(__file__).parents[1] / "fixtures/calibration-v1.json")
    assert set(stored.summary()) == {"shift", "dark", "response", "grid"}
    assert stored.correct_axis(AXIS)[600] == pytest.approx(AXIS[600] - 3, abs=0.1)

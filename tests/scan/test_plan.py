import pytest
from hypothesis import given
from hypothesis import strategies as st

from ramanscout.errors import InputError
from ramanscout.scan.calibration import Calibration
from ramanscout.scan.geometry import Geometry
from ramanscout.scan.plan_file import load_plan, make_plan, parse_plan, plan_text

LEAST = """
[field]
rows = 4
cols = 6
pixel_um = 2
um_per_volt = 100
[exposure]
frame_s = 0.5
"""


def test_a_plan_survives_being_written_and_read(tmp_path):
    text = LEAST + '[sampling]\nuntil = "7,5 %"\n[classifier]\nmodel = \'a "b".h5\'\n[shutter]\n'
    plan = parse_plan(text, tmp_path)
    assert (plan.sampling.until, plan.classifier.model) == (0.075, tmp_path / 'a "b".h5')
    assert parse_plan(plan_text(plan, tmp_path), tmp_path) == plan
    assert str(tmp_path) not in plan_text(plan, tmp_path)


def test_every_commented_example_is_valid():
    header, _, body = plan_text(parse_plan(LEAST)).partition("\n")
    plan = parse_plan(header + body.replace("\n# ", "\n"))
    assert plan.shutter is not None
    assert plan.budget.pixel_dose_s == 10


def test_a_plan_saved_by_notepad_and_typed_in_capitals_reads_the_same(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_bytes(LEAST.upper().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_plan(path) == parse_plan(LEAST)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "[sampling]\nuntil = 15", r"\[sampling\] until: .*percent sign"),
        (LEAST + "[sampling]\nsampler = 'best'", "no sampler 'best'"),
        (LEAST + "frame = 2", r"Is \[exposure\] frames meant"),
        (LEAST + "target_error = '1%'", r"Is \[sampling\] target_error meant"),
        (LEAST + "frames = 4\nmax_frames = 2", "at least frames"),
        (LEAST + "[budget]\npixel_dose_s = 0.1", "less than one point"),
        (LEAST.replace("0.5", "0,5"), "line 8.*numbers like 0.5"),
        (LEAST.replace("0.5", "nan"), "frame_s"),
        (LEAST.replace("rows = 4", "rows = 4000000"), "over the limit"),
        ("", r"\[field\] is missing"),
    ],
)
def test_a_wrong_plan_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        parse_plan(text)


def test_x_follows_columns_and_y_rows():
    plan = parse_plan(LEAST.replace("pixel_um = 2", "pixel_um = [2, 3]\ncentre_um = [100, 0]"))
    assert Geometry.of(plan, Calibration()).volts((0, 5)) == pytest.approx([1.075, -0.03])


numbers = st.floats() | st.floats(0.1, 500)


@given(st.integers(-1, 300), numbers, numbers, numbers)
def test_any_field_is_refused_or_lies_within_the_limits(rows, pixel_um, centre_um, um_per_volt):
    field = {"rows": rows, "cols": 7, "pixel_um": pixel_um, "um_per_volt": um_per_volt}
    try:
        plan = make_plan(
            {"field": field | {"centre_um": [centre_um, 0]}, "exposure": {"frame_s": 1}}
        )
        geometry = Geometry.of(plan, Calibration())
    except InputError:
        return
    assert (abs(geometry.volts([(row, col) for row in range(rows) for col in range(7)])) <= 5).all()

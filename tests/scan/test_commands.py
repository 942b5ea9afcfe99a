import json
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import tomlkit
from typer.testing import CliRunner

import ramanscout as rs
from ramanscout.cli.app import app
from ramanscout.errors import InputError
from ramanscout.scan.plan_file import load_plan, plan_text
from ramanscout.virtual.launch import serve
from ramanscout.virtual.stage import Choice

GUIDE = Path(__file__).parents[2] / "docs" / "guide-powder.md"


def run(*args):
    result = CliRunner().invoke(app, [*map(str, args), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def written(bench, **tables):
    (path := bench.folder / "plan.toml").write_text(plan_text(bench.plan(**tables)))
    return path


def test_demo_replays_a_map_into_a_fresh_folder(cli, tmp_path):
    specimen, rng = Choice(size=24).stage().specimen, np.random.default_rng(0)
    places = (np.arange(24) - 11.5) * specimen.pixel_um
    cube = [[specimen.expose(x, y, 0.5, rng) for x in places] for y in places[:20]]
    np.savez(tmp_path / "map.npz", spectra=np.array(cube), axis=specimen.axis)
    (tmp_path / "demo").mkdir()
    result = cli("demo", "--map", "map.npz", "--until", "100%", "--json", cwd=tmp_path)
    assert (result["n_pixels"], result["n_measured"], result["true_error"]) == (480, 480, 0)
    assert result["instrument_time_s"] == pytest.approx(240, rel=0.02)
    data = rs.read(tmp_path / "demo-2" / "scan.h5")
    np.testing.assert_array_equal(data.intensity, np.array(cube)[tuple(data.pixels.T)])
    assert (tmp_path / "demo-2" / "report.html").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["demo", "--until", "15"], "percent sign"),
        (["demo", "--specimen", "lamp"], "no demo specimen"),
        (["demo", "--sampler", "best"], "no sampler 'best'"),
        (["demo", "--map", "absent.wdf"], "absent.wdf: there is no such file"),
        (["scan", "absent.toml", "--out", "scan.h5"], "no such file"),
        (["resume", "absent.h5"], "no such file"),
    ],
)
def test_wrong_options_are_refused_and_leave_nothing(tmp_path, monkeypatch, args, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        run(*args)
    assert not list(tmp_path.iterdir())


def test_virtual_keeps_off_other_files_and_comes_back_on_its_ports(tmp_path):
    with serve(Choice("grid"), tmp_path / "rig") as first:
        assert load_plan(tmp_path / "rig" / "plan.toml") == first
    with serve(Choice("grid"), tmp_path / "rig") as second:
        assert second == first
    run("init", tmp_path / "plan.toml")
    assert load_plan(tmp_path / "plan.toml").is_survey
    with pytest.raises(InputError, match="overwritten"), serve(Choice("grid"), tmp_path):
        pass


def test_virtual_loses_no_edit_to_its_plan(tmp_path):
    path = tmp_path / "plan.toml"
    with serve(Choice("grid", size=32), tmp_path):
        edited = path.read_text(encoding="utf-8") + "# mine\n"
        path.write_text(edited, encoding="utf-8")
    with serve(Choice("grid", size=32), tmp_path):
        assert path.read_text(encoding="utf-8") == edited
    assert not list(tmp_path.glob("*edited*"))
    for size in (48, 64):
        with serve(Choice("grid", size=size), tmp_path) as plan:
            assert load_plan(path) == plan
    (kept,) = tmp_path.glob("*edited*")
    assert kept.read_text(encoding="utf-8") == edited


def test_a_survey_is_never_taken_for_a_scan_to_a_target(bench):
    plan = written(bench, classifier={"model": None}, sampling={"target_error": "1%"})
    with pytest.raises(InputError, match="needs a model"):
        run("scan", plan, "--out", bench.path)
    plan = written(bench, sampling={"until": "50%"}, survey={"points": 3})
    assert run("scan", plan, "--survey", "--out", bench.path)["n_measured"] == 3


def test_check_estimates_the_duration(make_bench):
    result = run("check", written(make_bench(overhead_s=0.65), sampling={"until": "50%"}))
    assert result["duration_s"] == pytest.approx(288 * 1.155, rel=0.02)
    assert {"link", "temperature", "saturation", "axis", "disk"} < {
        c["check"] for c in result["checks"]
    }


def test_check_finds_saturation_and_a_full_disk(bench, monkeypatch):
    with pytest.raises(InputError, match="saturate"):
        run("check", written(bench, exposure={"frame_s": 500.0}))
    usage = type("Usage", (), {"free": 1000})
    monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="GB free"):
        run("check", written(bench))


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_leaves_a_whole_file_and_a_closed_shutter(make_bench):
    bench = make_bench(real_time=True)
    plan = written(bench, exposure={"frame_s": 0.05}, sampling={"until": "100%"})
    command = [sys.executable, "-m", "ramanscout", "scan", plan, "--out", bench.path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while len(bench.microscope.exposures) < 12 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        errors = process.stderr.read()
    assert process.returncode == 130
    assert "ramanscout resume" in errors
    assert "Traceback" not in errors
    assert len(rs.read(bench.path)) >= len(bench.microscope.exposures) - 1
    assert not bench.microscope.daq.shutter_open


def test_the_powder_guide(tmp_path, monkeypatch):
    """Runs its commands and makes its edits. Labels come from the truth, in place of a person."""
    monkeypatch.chdir(tmp_path)
    results = {}
    with ExitStack() as microscopes:
        for language, block in re.findall(r"```(sh|toml)\n(.*?)```", GUIDE.read_text(), re.DOTALL):
            if language == "toml":
                edit_plan(Path("rig/plan.toml"), tomlkit.parse(block))
                continue
            for _, command, *args in map(shlex.split, block.splitlines()):
                if command == "virtual":
                    options = dict(zip(args[::2], args[1::2], strict=True))
                    choice = Choice(
                        options.get("--specimen", "particles"), size=int(options["--size"])
                    )
                    microscopes.enter_context(serve(choice, Path(options["--out"])))
                elif command == "view":
                    label_from_truth(args[0])
                else:
                    results[command] = run(command, *args)
    truth = np.load("rig/truth.npy")
    for label, name in enumerate(("quartz", "form I", "form II")):
        area = results["scan"]["area_fractions"][name]["value"]
        assert area == pytest.approx((truth == label).mean(), abs=0.015)
    assert "polystyrene" in Path("powder.html").read_text(encoding="utf-8")


def edit_plan(path, changes):
    plan = tomlkit.parse(path.read_text())
    for table, keys in changes.items():
        plan[table].update(keys)
    path.write_text(tomlkit.dumps(plan))


def label_from_truth(survey):
    truth = np.pad(np.load("rig/truth.npy"), 1, mode="edge")
    lines = ["index,class"]
    for index, (row, col) in enumerate(rs.read(survey).pixels):
        if np.ptp(near := truth[row : row + 3, col : col + 3]) == 0:
            lines.append(f"{index},{('quartz', 'form I', 'form II')[near[1, 1]]}")
    Path("labels.csv").write_text("\n".join(lines))

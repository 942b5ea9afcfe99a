import errno
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

import ramanscout as rs
from benchmarks.recovery import FAULTS, torture
from ramanscout.errors import InputError, InstrumentError
from ramanscout.formats.journal import JournalWriter, journal_path
from ramanscout.formats.sampler_file import save_sampler_model
from ramanscout.formats.scan_file import open_scan
from ramanscout.formats.scan_store import open_store, read_history
from ramanscout.sampling.slads import default_model
from ramanscout.scan.events import PointMeasured, StopReason
from ramanscout.scan.replay import restore_sampler
from ramanscout.scan.running import resume_scan

QUARTER = {"until": "25%"}
FIXTURES = Path(__file__).parents[1] / "fixtures"


def at_point(index, act):
    def listener(event):
        if isinstance(event, PointMeasured) and event.index == index:
            act()

    return listener


def ctrl_c():
    raise KeyboardInterrupt


def copy_as_if_killed(bench, index, **tables):
    """Scan to the end, but keep a copy of the files as they were at one point."""
    copy = bench.folder / "killed.h5"

    def keep():
        shutil.copy(bench.path, copy)
        shutil.copy(journal_path(bench.path), journal_path(copy))

    return bench.scan(listener=at_point(index, keep), **tables), copy


@pytest.mark.parametrize("sampler", ["slads", "halton", "raster"])
def test_after_ctrl_c_the_scan_ends_as_ordered_with_no_pixel_twice(bench, sampler):
    with pytest.raises(KeyboardInterrupt):
        bench.scan(sampling=QUARTER | {"sampler": sampler}, listener=at_point(40, ctrl_c))
    before = open_scan(bench.path)
    assert (before.reason, len(before.points)) == (StopReason.INTERRUPTED, 41)
    assert not journal_path(bench.path).exists()
    n_exposed = len(bench.exposed_pixels)
    after = resume_scan(bench.path)
    assert after.n_measured == len(after.points) == 144
    np.testing.assert_array_equal(after.spectra.intensity[:41], before.spectra.intensity)
    assert not set(bench.exposed_pixels[n_exposed:]) & set(bench.exposed_pixels[:41])


def test_a_finished_scan_is_left_alone_unless_told_to_go_on(bench):
    first = bench.scan(sampling={"sampler": "random", "target_error": "20%"})
    assert first.reason == StopReason.TARGET
    assert len(resume_scan(bench.path).points) == len(first.points) == len(bench.exposed_pixels)
    longer = resume_scan(bench.path, until="75%")
    assert longer.n_measured == len(bench.exposed_pixels) == 432


def test_a_resumed_scan_keeps_its_audits(bench):
    audited = {"sampler": "scout", "target_error": "10%", "until": "30%"}
    whole, copy = copy_as_if_killed(bench, 160, sampling=audited)
    with open_store(copy) as store:
        history = read_history(copy, *store)
    estimate = restore_sampler(whole.setup, history).estimate()
    assert estimate.n_audits > 10
    assert (estimate.value, estimate.low, estimate.high) == history.estimates[-1][1:]


def test_a_scan_carries_its_own_sampler_model(bench):
    model, weights = replace(default_model(False), c=3.0), bench.folder / "sampler.h5"
    save_sampler_model(model, weights)
    bench.scan(sampling={"weights": weights, "until": "5%"})
    weights.unlink()
    assert open_scan(bench.path).setup.sampler_model.c == 3
    assert resume_scan(bench.path, until="10%").setup.sampler_model.c == 3
    with h5py.File(bench.path, "r+") as file:
        del file["sampler"]
    assert "area_fractions" in rs.write_report(bench.path, bench.folder / "a.html").tables


def test_a_journal_cut_anywhere_opens_and_resumes(bench):
    tables = {"exposure": {"frame_s": 0.005, "max_frames": 8}, "sampling": {"until": "4%"}}
    whole, copy = copy_as_if_killed(bench, 30, **tables)
    header, journal = copy.read_bytes(), journal_path(copy).read_bytes()
    counts = []
    for turn, size in enumerate(np.linspace(0, len(journal), 25).astype(int)):
        copy.write_bytes(header)
        journal_path(copy).write_bytes(journal[:size] + bytes(20 * (turn % 2)))
        data = rs.read(copy) if size > len(journal) / 4 else open_scan(copy).spectra
        np.testing.assert_array_equal(data.intensity, whole.spectra.intensity[: len(data)])
        counts.append(len(data))
        if turn % 8 == 0:
            resumed = resume_scan(copy)
            assert resumed.points["told"].sum() == resumed.n_measured == whole.n_measured
    assert counts == sorted(counts)
    assert counts[-1] == 31


def test_a_lost_or_damaged_journal_is_never_passed_over_in_silence(bench):
    _, copy = copy_as_if_killed(bench, 20, sampling={"until": "5%"})
    damaged = bytearray(journal_path(copy).read_bytes())
    damaged[len(damaged) // 2] ^= 1
    journal_path(copy).write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        open_scan(copy)
    journal_path(copy).unlink()
    with pytest.raises(InputError, match=r"killed\.h5\.journal, which is missing"):
        open_scan(copy)


def test_a_dead_server_leaves_a_file_that_resumes(bench):
    tables = {"sampling": QUARTER, "spectrometer": {"patience_s": 0.2}}
    with pytest.raises(InstrumentError, match="ramanscout resume"):
        bench.scan(listener=at_point(30, bench.microscope.stop_server), **tables)
    failed = open_scan(bench.path)
    assert failed.reason == StopReason.FAILED
    assert len(failed.points) >= 31
    assert not bench.microscope.daq.shutter_open
    bench.microscope.start_server()
    assert resume_scan(bench.path).n_measured == 144


def test_an_absent_server_leaves_no_file(bench):
    bench.microscope.stop_server()
    with pytest.raises(InstrumentError):
        bench.scan()
    assert not list(bench.folder.iterdir())


def test_a_full_disk_loses_nothing_and_exposes_nothing_twice(bench, monkeypatch):
    append = JournalWriter.append

    def refuse(self, **entry):
        if "measured" in entry and entry["measured"].planned.index == 50:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(self, **entry)

    with monkeypatch.context() as patch:
        patch.setattr(JournalWriter, "append", refuse)
        with pytest.raises(InstrumentError, match="No space left"):
            bench.scan(sampling=QUARTER)
    assert len(open_scan(bench.path).points) == 50
    assert resume_scan(bench.path).n_measured == len(bench.exposed_pixels) == 144


def test_a_running_scan_cannot_be_resumed_beside_itself(bench):
    def intrude():
        with pytest.raises(InputError, match="running scan"):
            resume_scan(bench.path)

    assert bench.scan(sampling=QUARTER, listener=at_point(10, intrude)).n_measured == 144


@pytest.mark.skipif(sys.platform != "linux", reason="the faults are made with Linux's signals")
def test_one_real_fault_of_each_kind(tmp_path, model_path):
    tally = torture(tmp_path, model_path, n_faults=len(FAULTS), seed=1)
    assert tally.n_reported > 0
    assert (tally.n_lost, tally.n_exposed_again) == (0, 0)


def test_stored_files_of_version_1_open(tmp_path):
    for name in ("scan-v1.h5", "scan-v1.h5.journal"):
        shutil.copy(FIXTURES / name, tmp_path)
    scan = open_scan(tmp_path / "scan-v1.h5")
    assert scan.spectra.intensity.shape == (13, 84)
    assert scan.class_names == ("quartz", "form I", "form II")
    assert scan.outcome.reconstruction.shape == (8, 8)
    with h5py.File(scan.path, "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(InputError, match="Upgrade"):
        open_scan(scan.path)

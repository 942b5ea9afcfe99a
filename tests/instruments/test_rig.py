from importlib import metadata

import numpy as np
import pytest

from ramanscout.errors import InputError, InstrumentError
from ramanscout.instruments.rig import Rig
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout_shared import VERSION


def test_both_pcs_report_one_version():
    assert metadata.version("ramanscout") == VERSION


def test_connecting_moves_nothing(microscope):
    with Rig(microscope.settings) as rig:
        assert rig.describe().axis.tolist() == [100, 200, 300]
    assert not microscope.daq.writes
    assert not microscope.exposures


def test_the_position_reaches_the_specimen_as_voltages(ruler):
    with VirtualMicroscope(ruler, um_per_volt=[[100, 10], [0, -50]]) as it, Rig(it.settings) as rig:
        rig.move((0.5, 2.0))
        assert rig.acquire("a", 0.05, 2).counts.tolist() == [[70, -100, 1]] * 2
        assert rig.acquire("b", 0.05, 2, summed=True).counts.tolist() == [[140, -200, 2]]


def test_the_shutter_is_open_only_while_measuring(microscope):
    seen = []
    with Rig(microscope.settings) as rig:
        rig.move((1, 1))
        seen.append(microscope.daq.shutter_open)
        seen.append(bool(rig.acquire("a", 0.05).counts[0, 2]))
        seen.append(microscope.daq.shutter_open)
        dark = rig.acquire("b", 0.05, dark=True)
    assert seen == [False, True, False]
    assert (dark.counts.any(), dark.lit_s) == (False, 0)


def test_the_virtual_clock_adds_exposure_overhead_ramps_and_settling(ruler):
    with VirtualMicroscope(ruler, overhead_s=0.65) as it, Rig(it.settings) as rig:
        rig.acquire("a", 100)
        rig.move((1, 0))
        exposure = rig.acquire("b", 100, 3)
    assert exposure.elapsed_s == pytest.approx(300 + 0.65 + 0.010 + 0.005)


def test_a_later_controller_gets_a_spectrum_without_a_second_exposure(microscope):
    for _ in range(2):
        with Rig(microscope.settings) as rig:
            rig.move((1, 2))
            assert rig.acquire("a", 0.05).counts.tolist() == [[100, 200, 1]]
            assert rig.transfer("a").counts.tolist() == [[100, 200, 1]]
            assert rig.transfer("b") is None
    assert len(microscope.exposures) == 1


@pytest.mark.parametrize("clock_hz", [None, 10_000])
def test_bright_field_reads_each_spot_once_settled(microscope, amend, clock_hz):
    volts = np.column_stack([np.tile([-0.3, 0.3], 200), np.linspace(-1, 1, 400)])
    with Rig(amend(microscope.settings, photodiode={"clock_hz": clock_hz, "n_samples": 64})) as rig:
        np.testing.assert_allclose(rig.bright_field(volts), [0, 4] * 200, atol=0.05)
        assert not microscope.daq.shutter_open
        assert rig.bright_field([(1, 0)])[0] == pytest.approx(4, abs=0.05)
    assert microscope.daq.volts == (0, 0)


def test_bright_field_needs_a_photodiode(microscope):
    plan = microscope.settings.model_copy(update={"photodiode": None})
    with Rig(plan) as rig, pytest.raises(InputError, match=r"\[photodiode\]"):
        rig.bright_field([(0, 0)])


def test_a_wrong_channel_is_named_and_frees_the_instrument(microscope, amend):
    with pytest.raises(InstrumentError, match=r"NI MAX.*Dev7/ao1"):
        Rig(amend(microscope.settings, galvos={"y_channel": "Dev7/ao1"})).__enter__()
    with Rig(microscope.settings) as rig:
        assert rig.acquire("a", 0.05).counts.shape == (1, 3)


def test_the_detectors_refusals_reach_the_user(microscope, amend):
    with pytest.raises(InstrumentError, match="no grating to move"):
        Rig(amend(microscope.settings, spectrometer={"grating": 2})).__enter__()
    with Rig(microscope.settings) as rig:
        with pytest.raises(InstrumentError, match="Change exposure_s"):
            rig.acquire("a", 1e6)
        microscope.detector.fail_next()
        with pytest.raises(InstrumentError, match="camera failed"):
            rig.acquire("a", 0.05)
        assert rig.acquire("a", 0.05).counts[0, 2] == 1


def test_a_taken_port_is_reported(microscope, ruler):
    for ports in ({"port": microscope.port}, {"daq_port": microscope.daq.port}):
        with pytest.raises(InstrumentError, match="cannot start"):
            VirtualMicroscope(ruler, **ports)

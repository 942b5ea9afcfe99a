import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import numpy as np
import psutil
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from ramanscout.errors import InputError, InstrumentError
from ramanscout.instruments import guard
from ramanscout.instruments.beam import Beam
from ramanscout.instruments.rig import Rig
from ramanscout.virtual.microscope import VirtualMicroscope


def assert_safe_voltages(writes, galvos):
    """From the DAQ's own log: finite, in range, in small steps, and no faster than allowed."""
    log = np.array([(-np.inf, *galvos.park_v), *writes])
    for volts, (low, high) in zip(log.T[1:], (galvos.x_limits_v, galvos.y_limits_v), strict=True):
        assert ((max(low, -10) <= volts) & (volts <= min(high, 10))).all()
        steps_v = np.abs(np.diff(volts))
        assert (steps_v <= galvos.max_step_v + 1e-9).all()
        assert (steps_v <= 1000 * galvos.slew_v_per_ms * np.diff(log[:, 0]) + 1e-6).all()


WILD = st.sampled_from([np.nan, np.inf, -np.inf, 1e300, -11.0, 11.0, 0.0, -1.0, 5e-324, 10.0])


def mostly(low, high):
    """A sensible number, or now and then a wild one."""
    return st.integers(0, 15).flatmap(lambda it: WILD if it == 7 else st.floats(low, high))


LIMITS = st.tuples(mostly(-2, -0.5), mostly(0.5, 2))
GALVOS = st.fixed_dictionaries(
    {
        "x_limits_v": LIMITS,
        "y_limits_v": LIMITS,
        "park_v": st.tuples(mostly(-0.6, 0.6), mostly(-0.6, 0.6)),
        "slew_v_per_ms": mostly(0.1, 2),
        "max_step_v": mostly(0.2, 1),
    }
)
SPOTS = st.lists(st.tuples(mostly(-1.2, 1.2), mostly(-1.2, 1.2)), min_size=2, max_size=5)


@settings(max_examples=120)
@given(GALVOS, SPOTS, st.sets(st.integers(0, 4)), st.booleans())
def test_no_plan_gets_a_harmful_voltage_to_the_daq(ruler, amend, galvos, spots, faults, sweep):
    with VirtualMicroscope(ruler, real_time=True) as microscope:
        try:
            plan = amend(microscope.settings, galvos={**galvos, "settle_s": 0})
        except ValidationError:
            event("refused")
            return
        with closing(Beam(plan)) as beam:
            for index, spot in enumerate(spots):
                if index in faults:
                    microscope.daq.fail_next()
                with suppress(InputError, InstrumentError):
                    beam.galvos.move(spot)
            if sweep:
                with suppress(InputError, InstrumentError):
                    beam.photodiode.read_at(beam.galvos, np.array(spots))
            for _ in range(len(faults) + 1):
                with suppress(InstrumentError):
                    beam.rest()
        assert_safe_voltages(microscope.daq.writes, plan.galvos)
        assert not microscope.daq.writes or microscope.daq.volts == plan.galvos.park_v


@pytest.mark.parametrize("cause", [KeyboardInterrupt, SystemExit, ZeroDivisionError])
def test_any_exit_in_mid_exposure_shuts_and_parks(microscope, cause, wait_until):
    def interrupt():
        wait_until(lambda: microscope.exposures)
        raise cause

    microscope.detector.stall_next(60)
    with pytest.raises(cause), Rig(microscope.settings) as rig:  # noqa: PT012
        rig.move((3, -3))
        rig.acquire("a", 0.05, meanwhile=interrupt)
    assert (microscope.daq.shutter_open, microscope.daq.volts) == (False, (0, 0))
    with Rig(microscope.settings) as rig:
        assert rig.transfer("a") is None


def test_a_shutter_that_will_not_close_reaches_the_caller_and_the_watchdog(
    microscope, ruler, monkeypatch
):
    def jam(*_):
        microscope.daq.fail_next()
        microscope.daq.fail_next()
        return np.ones(3)

    monkeypatch.setattr(ruler, "expose", jam)
    with pytest.raises(InstrumentError, match="MAY BE OPEN"), Rig(microscope.settings) as rig:  # noqa: PT012
        rig.move((1, 1))
        rig.acquire("a", 0.05)
    assert (microscope.daq.shutter_open, microscope.daq.volts) == (False, (0, 0))


def test_an_idle_beam_parks_and_returns_for_the_next_exposure(microscope, monkeypatch, wait_until):
    monkeypatch.setattr(guard, "IDLE_S", 0.1)
    with Rig(microscope.settings) as rig:
        rig.move((1, 2))
        wait_until(lambda: microscope.daq.volts == (0, 0))
        assert rig.acquire("a", 0.05).counts.tolist() == [[100, 200, 1]]


def test_slow_work_during_an_exposure_does_not_keep_the_beam_on(
    microscope, monkeypatch, wait_until
):
    def dawdle():
        wait_until(lambda: not microscope.daq.shutter_open)
        wait_until(lambda: microscope.daq.volts == (0, 0))

    monkeypatch.setattr(guard, "IDLE_S", 0.1)
    with Rig(microscope.settings) as rig:
        rig.move((1, 2))
        for name in "ab":
            assert rig.acquire(name, 0.05, meanwhile=dawdle).counts.tolist() == [[100, 200, 1]]


def test_a_lost_watchdog_is_reported_once(microscope):
    notices, before = [], set(psutil.Process().children())
    with Rig(microscope.settings, notices.append) as rig:
        (watchdog,) = set(psutil.Process().children()) - before
        watchdog.kill()
        watchdog.wait()
        rig.move((1, 1))
        rig.move((2, 1))
    assert ["watchdog has ended" in it for it in notices] == [True]


CONTROLLER = """
import sys
from ramanscout.instruments.rig import Rig
from ramanscout.instruments.settings import RigSettings
with Rig(RigSettings.model_validate_json(sys.argv[1])) as rig:
    rig.move((2, -1))
    rig.acquire("a", 50)
"""


@contextmanager
def controller_in_mid_exposure(microscope, plan, wait_until):
    microscope.detector.stall_next(60)
    command = [sys.executable, "-c", CONTROLLER, plan.model_dump_json()]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as controller:
        try:
            wait_until(lambda: microscope.exposures)
            assert microscope.daq.shutter_open
            yield controller
        finally:
            with suppress(psutil.NoSuchProcess):
                controller.kill()


@pytest.mark.parametrize("fate", ["kill", "terminate", "suspend"])
def test_the_watchdog_shuts_and_parks_for_a_lost_controller(microscope, amend, wait_until, fate):
    plan = amend(
        microscope.settings,
        galvos={"watchdog_s": 1 if fate == "suspend" else 600, "max_step_v": 0.1},
        spectrometer={"lease_s": 600},
    )
    with controller_in_mid_exposure(microscope, plan, wait_until) as controller:
        getattr(controller, fate)()
        assert "the beam is parked" in controller.communicate(timeout=60)[1]
    assert (microscope.daq.shutter_open, microscope.daq.volts) == (False, (0, 0))
    assert_safe_voltages(microscope.daq.writes, plan.galvos)
    with Rig(microscope.settings) as rig:  # at once, and the spoilt exposure is not handed on
        rig.move((2, -1))
        assert rig.acquire("a", 50).counts.tolist() == [[200, -100, 1]]


def test_if_the_watchdog_dies_too_the_next_controller_shuts_the_shutter(
    microscope, amend, wait_until
):
    plan = amend(microscope.settings, spectrometer={"lease_s": 1})
    with controller_in_mid_exposure(microscope, plan, wait_until) as controller:
        for process in (*controller.children(recursive=True), controller):
            process.kill()
        controller.wait()
    with Rig(microscope.settings):
        assert not microscope.daq.shutter_open


def test_a_late_watchdog_leaves_the_next_controllers_beam_alone(microscope, amend, wait_until):
    plan = amend(microscope.settings, spectrometer={"lease_s": 1})
    with controller_in_mid_exposure(microscope, plan, wait_until) as controller:
        (watchdog,) = controller.children()
        watchdog.suspend()
        controller.kill()
        with Rig(microscope.settings) as rig:
            watchdog.resume()
            assert "parked" not in controller.communicate(timeout=60)[1]
            rig.move((1, 1))
            assert microscope.daq.volts == (1, 1)

"""Start a scan, or go on with one."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ramanscout.errors import InputError, InstrumentError, RamanScoutError
from ramanscout.formats.outputs import StrPath
from ramanscout.formats.scan_file import open_scan
from ramanscout.formats.scan_writer import ScanWriter, check_new_scan, sole_writer
from ramanscout.instruments.rig import Rig
from ramanscout.instruments.settings import RigSettings
from ramanscout.scan.bright_field import bright_field
from ramanscout.scan.control import ScanControl
from ramanscout.scan.events import Listener, Notice, ScanEnded, StopReason
from ramanscout.scan.geometry import Geometry
from ramanscout.scan.loop import ScanLoop
from ramanscout.scan.outcome import Outcome
from ramanscout.scan.plan import Plan
from ramanscout.scan.plan_file import amend, load_plan
from ramanscout.scan.prepare import Inputs, check_temperature, detector_axis, rehearse
from ramanscout.scan.result import ScanResult
from ramanscout.scan.setup import Setup
from ramanscout.spectra.axes import describe_axis, matching_bands


def run_scan(
    plan: Plan | StrPath,
    path: StrPath,
    *,
    control: ScanControl | None = None,
    listeners: Sequence[Listener] = (),
) -> ScanResult:
    """Scan into a new file. However the scan ends, the file has every point that was reported."""
    plan, path = plan if isinstance(plan, Plan) else load_plan(Path(plan)), Path(path)
    check_new_scan(path)
    inputs, session = Inputs.load(plan), _Session(control, listeners)
    with Rig(plan, session.notice) as rig, sole_writer(path):
        setup = inputs.setup(rig.describe())
        if plan.field.guide == "photodiode" and not plan.is_survey:
            setup = _with_bright_field(rig, setup)
        session.run(rig, ScanWriter(path, setup, inputs.model, new=True))
    return open_scan(path)


def resume_scan(
    path: StrPath,
    *,
    until: str | None = None,
    instrument: RigSettings | None = None,
    control: ScanControl | None = None,
    listeners: Sequence[Listener] = (),
) -> ScanResult:
    """Finish a scan as it was ordered, or go on until a share like ``"35%"`` is measured.

    ``instrument`` replaces the stored settings, as when the server's address has changed.
    """
    path, session = Path(path), _Session(control, listeners)
    earlier = open_scan(path)
    if earlier.reason.complete and until is None:
        return earlier
    setup = replace(earlier.setup, plan=_new_order(earlier.setup.plan, until, instrument))
    Geometry.of(setup.plan, setup.calibration)
    rehearse(setup, earlier.model)
    with sole_writer(path), Rig(setup.plan, session.notice) as rig:
        detector = rig.describe()
        check_temperature(detector)
        axis, _ = detector_axis(setup.plan, detector, setup.calibration)
        bands = matching_bands(axis, setup.axis)
        if bands is None or bands.tolist() != list(range(len(axis))):
            raise InputError(
                f"The detector now has {describe_axis(axis)}, but the scan has "
                f"{describe_axis(setup.axis)}. Set its grating and binning as they were."
            )
        session.run(rig, ScanWriter(path, setup, earlier.model, new=False))
    return open_scan(path)


class _Session:
    """One run of the loop, and what must follow it however it ends."""

    def __init__(self, control: ScanControl | None, listeners: Sequence[Listener]) -> None:
        self._control, self._listeners = control or ScanControl(), listeners
        self._loop: ScanLoop | None = None

    def notice(self, text: str) -> None:
        if self._loop is not None:
            self._loop.reporter.notice(text)
        else:
            for listener in self._listeners:
                listener(Notice(text))

    def run(self, rig: Rig, writer: ScanWriter) -> None:
        try:
            self._loop = ScanLoop(rig, writer, self._control, self._listeners)
            reason = self._loop.run()
        except BaseException as error:
            with suppress(OSError):  # on a full disk the journal stays, and serves
                self._abandon(rig, writer, error)
            if isinstance(error, RamanScoutError | OSError):
                raise InstrumentError(f"{error}\n{resume_hint(writer.path)}") from error
            raise
        self._finish(rig, writer, reason, self._loop)

    def _finish(self, rig: Rig, writer: ScanWriter, reason: StopReason, loop: ScanLoop) -> None:
        self._let_go(rig)
        loop.reporter.estimate()
        writer.close(reason, Outcome.of(loop.sampler, writer.setup))
        loop.reporter.publish(reason)
        loop.reporter.emit(ScanEnded(reason))

    def _abandon(self, rig: Rig, writer: ScanWriter, error: BaseException) -> None:
        """Only our own errors come between steps. Any other may leave the sampler halfway."""
        if isinstance(error, RamanScoutError) and self._loop is not None:
            self._loop.reporter.record(str(error))
            self._finish(rig, writer, StopReason.FAILED, self._loop)
            return
        self._let_go(rig)
        stopped = self._control.stop_reason or not isinstance(error, Exception)
        writer.close(StopReason.INTERRUPTED if stopped else StopReason.FAILED, None)

    def _let_go(self, rig: Rig) -> None:
        self._loop = None
        with suppress(InstrumentError):  # the rig tries again as it closes, and then raises
            rig.rest()


def resume_hint(path: Path) -> str:
    return f"Every point so far is kept. To go on: ramanscout resume {path}"


def _with_bright_field(rig: Rig, setup: Setup) -> Setup:
    plan, began = setup.plan, time.monotonic()
    region = np.ones(plan.field.shape, bool) if setup.mask is None else setup.mask
    guide = bright_field(rig, Geometry.of(plan, setup.calibration), region)
    return replace(setup, guide=guide, guide_time_s=time.monotonic() - began)


def _new_order(plan: Plan, until: str | None, instrument: RigSettings | None) -> Plan:
    """Going on past the stop lifts the budgets of the whole scan, but keeps a pixel's."""
    if instrument is not None:
        plan = plan.model_copy(update={n: getattr(instrument, n) for n in RigSettings.model_fields})
    if until is None:
        return plan
    audited = plan.sampling.model_copy(update={"target_error": plan.sampling.audited_error})
    sampling = audited.model_dump(mode="json") | {"until": until}
    return amend(plan, sampling=sampling, budget={"time_s": None, "dose_s": None})

"""The one scan loop, for hardware and the virtual microscope alike.

While the detector exposes a point, the loop makes the last one durable, reads it, tells the
sampler and plans the next. Between exposures it only appends counts and moves the mirrors.
"""

import time
import uuid
from collections import deque
from collections.abc import Sequence

from ramanscout.errors import InstrumentError
from ramanscout.formats.scan_store import ScanRows
from ramanscout.formats.scan_writer import ScanWriter
from ramanscout.instruments.rig import Rig
from ramanscout.scan.control import ScanControl
from ramanscout.scan.events import Listener, StopReason
from ramanscout.scan.exposure import FramePolicy
from ramanscout.scan.interpreter import Frames, Interpreter
from ramanscout.scan.itinerary import Itinerary
from ramanscout.scan.motion import MotionWatch
from ramanscout.scan.replay import restore_sampler
from ramanscout.scan.reporter import Reporter
from ramanscout.scan.visits import Visits
from ramanscout_shared.arrays import pack_counts
from ramanscout_shared.v1 import scan_pb2 as pb

_PAUSE_POLL_S = 0.05


class ScanLoop:
    """Goes on from whatever ``writer`` already holds."""

    def __init__(
        self, rig: Rig, writer: ScanWriter, control: ScanControl, listeners: Sequence[Listener]
    ) -> None:
        setup, plan, history = writer.setup, writer.setup.plan, writer.history
        self._rig, self._setup, self._journal, self._control = rig, setup, writer.journal, control
        self.sampler = restore_sampler(setup, history)
        self._policy = FramePolicy.of(plan, setup.overhead_s)
        self._route = Itinerary(setup, self.sampler)
        self._motion = MotionWatch(plan.field.shape, plan.drift.check_every_s)
        self.reporter = Reporter(writer, self.sampler, self._route, control, listeners)
        interpreter = Interpreter(setup, writer.model, self.reporter.notice)
        self._visits = Visits(
            self.sampler, interpreter, self._policy, self._route, self._motion, self._journal,
            self.reporter,
        )  # fmt: skip
        rows = ScanRows(writer.path, history, len(setup.axis))
        self._visits.recall(history.points, rows, history.planned)
        self._upcoming = deque(history.planned)
        self._arrived: tuple[pb.PlannedPoint, Frames, float] | None = None
        self._paused_s = 0.0
        self._may_ask = False

    def run(self) -> StopReason:
        """An earlier run's loose ends are tied first, lest the sampler ask for them again."""
        self._measure_all()
        self._may_ask = True
        self._measure_all()
        return self._control.stop_reason or self._route.reason or StopReason.EXHAUSTED

    def _measure_all(self) -> None:
        while True:
            self._wait_while_paused()
            if self._control.stop_reason or not self._upcoming:
                self._think(finishing=True)
            if self._control.stop_reason or not self._upcoming:
                return
            self._measure(self._upcoming.popleft())

    def _measure(self, point: pb.PlannedPoint) -> None:
        self._rig.move((point.x_volts, point.y_volts))
        exposure = self._rig.acquire(
            point.acquisition_id, point.exposure_s, point.n_frames, meanwhile=self._think
        )
        if exposure.counts.shape != (point.n_frames, len(self._setup.axis)):
            raise InstrumentError(
                f"The detector gave frames of {exposure.counts.shape[1]} bands, not "
                f"{len(self._setup.axis)}. Set its binning and region as they were."
            )
        measured = pb.MeasuredPoint(
            planned=point,
            time_s=time.time(),
            duration_s=max(exposure.elapsed_s - self._paused_s, point.exposure_s * point.n_frames),
            dose_s=exposure.lit_s,
            counts=pack_counts(exposure.counts),
        )
        self._journal.append(measured=measured)
        self._route.arrived(point, measured.duration_s)
        if self._arrived:  # the link failed before there was time to think
            self._think()
        self._arrived, self._paused_s = (point, exposure.counts, measured.time_s), 0.0

    def _think(self, finishing: bool = False) -> None:
        arrived, self._arrived = self._arrived, None
        if arrived:
            self._journal.sync()
            self._visits.add(*arrived)
        self._visits.read(all_of_them=finishing)
        if not self._upcoming and not self._control.stop_reason:
            self._plan_next()
        self.reporter.publish()

    def _plan_next(self) -> None:
        n_frames = self._policy.first
        while not self._control.regions.empty():
            self._route.refine(self._control.regions.get())
        if self._setup.plan.drift.watch_specimen and (anchors := self._motion.due(time.time())):
            check = pb.PURPOSE_DRIFT_CHECK
            self._motion.expect(sum(self._route.return_to(at, n_frames, check) for at in anchors))
        if self._may_ask:
            self._route.ask(n_frames)
        if (point := self._route.next(self._visits.n_read)) is not None:
            # The journal keeps the id, and the server answers a known one without exposing.
            point.acquisition_id = uuid.uuid4().hex
            self._journal.append(planned=point)
            self._upcoming.append(point)

    def _wait_while_paused(self) -> None:
        if not self._control.paused:
            return
        began = time.monotonic()
        self._rig.rest()
        self._think()
        while self._control.paused and not self._control.stop_reason:
            self.reporter.publish()
            time.sleep(_PAUSE_POLL_S)
        self._paused_s += time.monotonic() - began

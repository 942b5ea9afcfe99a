"""Telling listeners, the journal and the browser view how a scan is going."""

import time
from collections.abc import Sequence

import numpy as np

from ramanscout.formats.scan_writer import ScanWriter
from ramanscout.labels import NO_DATA
from ramanscout.sampling.sampler import Sampler
from ramanscout.scan.control import ScanControl, Snapshot
from ramanscout.scan.events import Event, Listener, Notice, PointMeasured, Progress, StopReason
from ramanscout.scan.interpreter import Frames
from ramanscout.scan.itinerary import Itinerary, Pixel
from ramanscout.scan.outcome import estimated_error
from ramanscout_shared.v1.scan_pb2 import ErrorEstimate

_ESTIMATE_EVERY = 16
_SNAPSHOT_TIME_SHARE = 0.01
"""The most of a scan's time that snapshots may take."""


class Reporter:
    def __init__(
        self,
        writer: ScanWriter,
        sampler: Sampler,
        route: Itinerary,
        control: ScanControl,
        listeners: Sequence[Listener],
    ) -> None:
        self._writer, self._setup, self._sampler = writer, writer.setup, sampler
        self._route, self._control, self._listeners = route, control, listeners
        self._notices = list(writer.history.notices)
        self._measured = np.zeros(writer.setup.plan.field.shape, bool)
        self._n_measured = 0
        self._error: tuple[float, float, float] | None = None
        self._latest: tuple[Pixel, Frames, int] | None = None
        self._next_snapshot = 0.0

    def count(self, pixel: Pixel) -> None:
        self._n_measured += not self._measured[pixel]
        self._measured[pixel] = True

    def point(self, index: int, pixel: Pixel, counts: Frames, label: int) -> None:
        self._latest = pixel, counts, label
        if index % _ESTIMATE_EVERY == 0:
            self.estimate()
        self.emit(PointMeasured(index, pixel, label, self._progress()))

    def estimate(self) -> None:
        self._error = estimated_error(self._sampler)
        if self._error is not None:
            value, low, high = self._error
            estimate = ErrorEstimate(n_measured=self._n_measured, value=value, low=low, high=high)
            self._writer.journal.append(estimate=estimate)

    def notice(self, text: str) -> None:
        self.record(text)
        self.emit(Notice(text))

    def record(self, text: str) -> None:
        """Keep a notice for the file and the view, without telling the listeners."""
        self._notices.append(text)
        self._writer.journal.append(notice=text)

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def publish(self, reason: StopReason | None = None) -> None:
        """Give the view a snapshot if it has asked for one, and always at the end."""
        if reason is None and not (
            self._control.snapshot_wanted and time.monotonic() >= self._next_snapshot
        ):
            return
        began = time.thread_time()
        self._control.publish(self._snapshot(reason))
        wait_s = min((time.thread_time() - began) / _SNAPSHOT_TIME_SHARE, 5.0)
        self._next_snapshot = time.monotonic() + (0.0 if self._control.paused else wait_s)

    def _snapshot(self, reason: StopReason | None) -> Snapshot:
        setup, shape = self._setup, self._measured.shape
        pixel, counts, label = self._latest or (None, None, None)
        labels, doubt = np.full(shape, NO_DATA), np.ones(shape, np.float32)
        if setup.class_names and self._sampler.n_measured:
            quick = reason is None and not self._control.paused
            labels = self._sampler.reconstruction(quick=quick)
            doubt = self._sampler.uncertainty(quick=quick)
        return Snapshot(
            path=self._writer.path,
            class_names=setup.class_names,
            pixel_size_um=setup.plan.field.pixel_um,
            progress=self._progress(),
            reconstruction=labels,
            uncertainty=doubt,
            measured=self._measured.copy(),
            axis=setup.axis,
            axis_unit=setup.axis_unit,
            spectrum=None if counts is None else counts.sum(axis=0, dtype=float),
            pixel=pixel,
            label=label,
            notices=tuple(self._notices),
            paused=self._control.paused,
            reason=reason,
        )

    def _progress(self) -> Progress:
        target = None if self._setup.plan.is_survey else self._setup.plan.sampling.audited_error
        return Progress(
            n_measured=self._n_measured,
            n_pixels=self._setup.n_pixels,
            n_expected=self._setup.n_ordered or self._forecast(target),
            instrument_time_s=self._route.time_s,
            raster_time_s=self._setup.raster_time_s(self._route.overhead_s),
            target_error=target,
            error=self._error,
        )

    def _forecast(self, target: float | None) -> int | None:
        """A rule of thumb: the map gets to half the target, then audits bring the bound down."""
        if target is None or self._error is None:
            return None
        value, _, high = self._error
        n_for_map = self._n_measured * max(2 * value / target, 1) ** 0.6
        n_audits = 5 / target * np.log(max(high / target, 1)) / np.log(1 / target)
        return min(round(n_for_map + n_audits), self._setup.n_pixels)

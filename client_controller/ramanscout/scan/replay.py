"""Bringing a sampler back to where an earlier run left it."""

from ramanscout.formats.scan_store import History
from ramanscout.sampling.sampler import Sampler
from ramanscout.scan.outcome import new_sampler, tell_row
from ramanscout.scan.setup import Setup
from ramanscout_shared.v1.scan_pb2 import PURPOSE_ASKED


def restore_sampler(setup: Setup, history: History) -> Sampler:
    """Repeat the recorded asks and tells in their order, which also restores the audits.

    If the sampler now chooses otherwise, as after a refined region or a changed target, a fresh
    one is told the points. Its audits start anew, from another seed.
    """
    sampler = new_sampler(setup)
    if _replay(sampler, history):
        return sampler
    sampler = new_sampler(setup, seed_offset=len(history.points) + 1)
    for point in history.points:
        tell_row(sampler, point)
    return sampler


def _replay(sampler: Sampler, history: History) -> bool:
    points = history.points
    asks = [
        *points[["purpose", "read_before", "row", "col"]].tolist(),
        *((point.purpose, point.read_before, point.row, point.col) for point in history.planned),
    ]
    n_read = 0
    for purpose, read_before, row, col in [*asks, (None, len(points), 0, 0)]:
        for point in points[n_read:read_before]:
            tell_row(sampler, point)
        n_read = max(n_read, read_before)
        if purpose == PURPOSE_ASKED and (sampler.exhausted or sampler.ask() != (row, col)):
            return False
    return True

"""A scan's progress on stderr: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from ramanscout.cli.scanning import clock
from ramanscout.scan.events import Event, Listener, Notice, PointMeasured, Progress

_BAR_EVERY_S = 0.2
_LINE_EVERY_S = 10.0


@contextmanager
def progress_bar() -> Iterator[Listener]:
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    bar = Bar(*columns, console=console, auto_refresh=False, transient=True)
    task, due = bar.add_task("starting", total=None), 0.0

    def show(event: Event) -> None:
        nonlocal due
        if isinstance(event, Notice):
            console.print(event.text)
        elif isinstance(event, PointMeasured) and time.monotonic() >= due:
            now = event.progress
            due = time.monotonic() + (_BAR_EVERY_S if console.is_terminal else _LINE_EVERY_S)
            if console.is_terminal:
                bar.update(task, completed=now.n_measured, total=now.n_expected)
                bar.update(task, description=_status(now), refresh=True)
            else:
                console.print(_status(now))

    if console.is_terminal:
        bar.start()
    try:
        yield show
    finally:
        if console.is_terminal:
            bar.stop()


def _status(progress: Progress) -> str:
    parts = [f"{progress.n_measured:,} measured ({progress.n_measured / progress.n_pixels:.1%})"]
    if progress.error is not None:
        parts.append(f"error under {progress.error[2]:.1%}")
    if progress.time_left_s is not None:
        parts.append(f"about {clock(progress.time_left_s)} left")
    return ", ".join(parts)

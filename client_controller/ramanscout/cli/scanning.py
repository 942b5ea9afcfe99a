"""What the commands that scan have in common: options, Ctrl-C, the view and the summary."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ramanscout.cli.output import note
from ramanscout.errors import RamanScoutError
from ramanscout.shares import parse_share

if TYPE_CHECKING:
    from ramanscout.scan.control import ScanControl
    from ramanscout.scan.result import ScanResult

INTERRUPTED = 130

SamplerName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="scout, slads, rowlands, halton, random or raster."),
]
TargetError = Annotated[
    str | None,
    typer.Option(metavar="SHARE", help="Stop when fewer pixels than this are wrong, like 1%."),
]
Until = Annotated[
    str | None,
    typer.Option(
        metavar="SHARE", help="Measure this share of the pixels, whatever the stopping rule says."
    ),
]
View = Annotated[bool, typer.Option("--view", help="Watch and steer the scan in a browser.")]


def sampling_changes(
    sampler: str | None, target_error: str | None, until: str | None, seed: int | None
) -> dict[str, Any]:
    """Options as changes to a plan's [sampling]. Either way to stop replaces both of the plan's."""
    changes: dict[str, Any] = {} if seed is None else {"seed": seed}
    if sampler is not None:
        from ramanscout.scan.plan import known_sampler

        changes["sampler"] = known_sampler(sampler)
    stops = {"target_error": target_error, "until": until}
    if given := [share for share in stops.values() if share is not None]:
        for share in given:
            parse_share(share)
        changes |= stops
    return changes


def watch(scan: Callable[..., "ScanResult"], path: Path, view: bool) -> "ScanResult":
    """Call ``scan(control=, listeners=)`` with a progress bar, and perhaps the browser view."""
    from ramanscout.cli.scan_progress import progress_bar
    from ramanscout.scan.control import ScanControl

    control = ScanControl()
    with ExitStack() as stack:
        if view:
            from ramanscout.view.server import serve_live

            note(f"Watch the scan at {stack.enter_context(serve_live(control))}")
        with _interruptible(control, path), progress_bar() as bar:
            result = scan(control=control, listeners=[bar])
        if view and sys.stdin.isatty():
            note("The scan has ended. Press Enter to close the view.")
            sys.stdin.readline()
    return result


@contextmanager
def _interruptible(control: "ScanControl", path: Path) -> Iterator[None]:
    """Treat a request to terminate like Ctrl-C, and let neither cut short the tidying up."""
    from ramanscout.scan.events import StopReason
    from ramanscout.scan.running import resume_hint

    def interrupt(*_: object) -> None:
        if control.stop_reason != StopReason.INTERRUPTED:
            control.interrupt()
            raise KeyboardInterrupt

    names = [name for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]
    before = {name: signal.signal(getattr(signal, name), interrupt) for name in names}
    try:
        yield
    except BaseException as error:
        # Compiled code can turn the KeyboardInterrupt into another error.
        if control.stop_reason != StopReason.INTERRUPTED or isinstance(error, RamanScoutError):
            raise
    finally:
        for name, handler in before.items():
            signal.signal(getattr(signal, name), handler)
    if control.stop_reason == StopReason.INTERRUPTED:
        note(f"Interrupted. {resume_hint(path) if path.exists() else 'Nothing was measured.'}")
        raise typer.Exit(INTERRUPTED)


def describe(summary: dict[str, Any]) -> str:
    """A scan's summary as text."""
    n_measured, n_pixels = summary["n_measured"], summary["n_pixels"]
    lines = {
        "Stopped": summary["stop_reason"],
        "Measured": f"{n_measured:,} of {n_pixels:,} pixels ({n_measured / n_pixels:.1%}) "
        f"by {summary['sampler']}",
        "Instrument time": f"{clock(summary['instrument_time_s'])} "
        f"(a raster: {clock(summary['raster_time_s'])})",
    }
    if error := summary["estimated_error"]:
        lines["Estimated error"] = "{value:.2%} of pixels (at most {high:.2%})".format(**error)
    if summary["true_error"] is not None:
        lines["True error"] = f"{summary['true_error']:.2%} of pixels"
    if (own := summary["classifier_error"]) is not None and own == own:
        lines["Classifier error"] = f"{own:.2%} of its training spectra, cross-validated"
    if summary["area_fractions"]:
        lines["Unseen particles"] = f"at most {summary['largest_unseen_um']:.3g} um across"
    if flags := [f"{n} {flag.replace('_', ' ')}" for flag, n in summary["flags"].items() if n]:
        lines["Flagged points"] = ", ".join(flags)
    for name, area in summary["area_fractions"].items():
        lines[f"Area of {name}"] = "{value:.1%} ({low:.1%} to {high:.1%})".format(**area)
    lines |= {key.title(): summary[key] for key in ("file", "report") if key in summary}
    return "\n".join(f"{title + ':':<18} {text}" for title, text in lines.items())


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli.output import AsJson, emit, note


def virtual(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For model.h5 and plan.toml.")],
    map_path: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="Replay this recorded map.")
    ] = None,
    specimen: Annotated[
        str, typer.Option(help="particles or tissue; to calibrate on: polystyrene, lamp or grid.")
    ] = "particles",
    size: Annotated[int, typer.Option(min=8, max=512, help="Pixels along each side.")] = 128,
    seed: Annotated[int, typer.Option(min=0, help="Of the specimen and its noise.")] = 0,
    real_time: Annotated[
        bool, typer.Option("--real-time", help="Take as long as an instrument would.")
    ] = False,
    overhead_s: Annotated[
        float, typer.Option(min=0, max=60, help="The detector's own time at each point.")
    ] = 0.0,
    child: Annotated[bool, typer.Option(hidden=True, help="End when stdin closes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a simulated microscope on this PC until Ctrl-C, to learn and rehearse on.

    Example: ramanscout virtual --out rig, and elsewhere: ramanscout scan rig/plan.toml --out s.h5
    """
    # A child outlives Ctrl-C, so that its parent can still close the shutter.
    signal.signal(signal.SIGINT, signal.SIG_IGN if child else signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    from ramanscout.virtual import launch
    from ramanscout.virtual.stage import Choice

    choice = Choice(specimen.lower(), map_path, size, seed)
    with (
        launch.serve(choice, out, real_time=real_time, overhead_s=overhead_s) as plan,
        suppress(KeyboardInterrupt),
    ):
        for kept in sorted(out.glob(f"*{launch.EDITED}*")):
            note(f"{kept} holds your edits to a file of an earlier microscope.")
        path = out / launch.PLAN
        result = {
            "plan": path,
            "model": plan.classifier.model,
            "address": plan.spectrometer.address,
        }
        emit(result, f"The virtual microscope is running; its plan is {path}.", as_json)
        sys.stdout.flush()
        if child:
            sys.stdin.read()
        while not child:
            time.sleep(60)

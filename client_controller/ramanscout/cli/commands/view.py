import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ramanscout.cli import analysis_options as options
from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.option_groups import grouped
from ramanscout.cli.output import AsJson, emit, note
from ramanscout.cli.preprocessing_options import preprocessing_options

if TYPE_CHECKING:
    from ramanscout.spectra.preprocessing import Preprocessing


@grouped(preprocessing=preprocessing_options)
def view(
    file: Annotated[Path, typer.Argument(help="A map, a scan or a set of spectra.")],
    preprocessing: "Preprocessing",
    labels: Annotated[
        Path | None,
        typer.Option(help="A labels file to go on with, or labels in another format to copy."),
    ] = None,
    labels_size: options.LabelsSize = None,
    image: Annotated[
        Path | None, typer.Option(help="A white-light or stained image to lay beneath.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A classifier to apply.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For labels and results. Beside the file if absent."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
    exposure_s: options.ExposureS = None,
    laser_nm: LaserNm = None,
    item: Item = None,
    as_json: AsJson = False,
) -> None:
    """Look at a map or scan in a browser, label it, and train a classifier on the labels.

    Example: ramanscout view map.wdf --image stained.png
    """
    from ramanscout.mapping.cohort import map_files
    from ramanscout.spectra.preprocessing import Preprocessing
    from ramanscout.view.server import serve_file
    from ramanscout.view.workspace import Workspace

    shapes = options.image_shapes(labels_size)
    workspace = Workspace(
        map_files([file], [labels] if labels else None, shapes, laser_nm, item, exposure_s)[0],
        preprocessing=None if preprocessing == Preprocessing() else preprocessing,
        folder=out,
        image=image,
        model=model,
    )
    with suppress(KeyboardInterrupt), serve_file(workspace, port, browser) as url:
        emit({"url": url, "labels": workspace.labels_path}, f"The view is at {url}", as_json)
        sys.stdout.flush()
        note(
            f"Labels are saved as you make them, in {workspace.labels_path}. Ctrl-C ends the view."
        )
        while True:
            time.sleep(3600)

from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.output import AsJson, emit


def info(
    file: Annotated[Path, typer.Argument(help="Spectra in any format, a scan or a model.")],
    laser_nm: LaserNm = None,
    item: Item = None,
    as_json: AsJson = False,
) -> None:
    """Describe a file: its spectra, axis, grid and settings, and for a scan its result.

    Example: ramanscout info map.wdf
    """
    from ramanscout.formats.describe import describe
    from ramanscout.report.wording import readable

    facts = describe(file, laser_nm=laser_nm, item=item)
    lines = readable(facts)
    width = max(len(name) for name, _ in lines)
    emit(facts, "\n".join(f"{name:<{width}}  {text}" for name, text in lines), as_json)

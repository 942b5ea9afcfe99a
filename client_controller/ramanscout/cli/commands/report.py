from pathlib import Path
from typing import Annotated, Any

import typer

from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.output import AsJson, emit


def report(
    file: Annotated[Path, typer.Argument(help="A scan, or a map in any format.")],
    out: Annotated[Path | None, typer.Option(help="By default FILE with the suffix .html.")] = None,
    model: Annotated[
        Path | None, typer.Option(help="Classifies a map. Without it, the map is shown by PCA.")
    ] = None,
    tables: Annotated[Path | None, typer.Option(help="A folder for the tables as CSV.")] = None,
    video: Annotated[Path | None, typer.Option(help="A .gif for the scan forming.")] = None,
    resample: Annotated[
        bool, typer.Option("--resample", help="Interpolate a map onto the model's axis.")
    ] = False,
    laser_nm: LaserNm = None,
    item: Item = None,
    as_json: AsJson = False,
) -> None:
    """Write one HTML file with the maps, area fractions, particles, quality and settings.

    Example: ramanscout report scan.h5 --out report.html --tables tables
    """
    from ramanscout.report.html import write_report

    out = out or file.with_suffix(".html")
    options = {"model": model, "resample": resample, "laser_nm": laser_nm, "item": item}
    made = write_report(file, out, tables=tables, video=video, **options)
    result: dict[str, Any] = {
        "report": str(out),
        "tables": tables,
        "video": video,
        "cautions": made.cautions,
    }
    for name in ("area_fractions", "particle_sizes", "quality"):
        if table := made.tables.get(name):
            result[name] = [dict(zip(table.header, row, strict=True)) for row in table.rows]
    emit(result, "\n".join([f"Wrote {out}.", *made.cautions]), as_json)

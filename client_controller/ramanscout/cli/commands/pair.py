from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli.output import AsJson, emit


def pair(
    out: Annotated[Path, typer.Option(help="Folder for the two files.")] = Path("credentials"),
    as_json: AsJson = False,
) -> None:
    """Make the credentials with which the two PCs know each other.

    Example: ramanscout pair --out credentials
    """
    from ramanscout.instruments.pairing import write_pair

    server, controller = (path.resolve() for path in write_pair(out))
    text = (
        f"1. Move {server} to the spectrometer PC, and there run\n"
        f"     ramanscout-server --detector NAME --host 0.0.0.0 --credentials {server.name}\n"
        "2. In the plan's [spectrometer] table, give that PC's address, and\n"
        f'     credentials = "{controller.as_posix()}"\n'
        "Both files hold private keys: do not mail them or commit them."
    )
    emit({"spectrometer": server, "controller": controller}, text, as_json)

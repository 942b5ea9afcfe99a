"""Options of the commands that open a file of spectra."""

from typing import Annotated

import typer

LaserNm = Annotated[
    float | None, typer.Option(help="The laser line. Turns an axis in nm into Raman shift.")
]
Item = Annotated[
    int | None, typer.Option(help="Which data set, from 0, of a file with several. See info.")
]

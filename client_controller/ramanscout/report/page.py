"""What a report is made of, and how that becomes one HTML page."""

import base64
import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from ramanscout.formats.outputs import StrPath, atomic_write
from ramanscout.formats.tables import csv_lines, write_csv
from ramanscout.report.canvas import png_bytes

_PX_PER_IN = 100


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    image: bytes = field(repr=False)
    width_px: int
    """On the page, where all figures have one scale, and so one size of lettering."""
    kind: str = "png"

    @classmethod
    def of(cls, figure: Figure, title: str, caption: str = "") -> "Picture":
        """Draws the figure now and lets go of it, so that memory holds one at a time."""
        picture = cls(title, caption, png_bytes(figure), round(figure.get_figwidth() * _PX_PER_IN))
        figure.clear()
        return picture


@dataclass(frozen=True)
class Table:
    """The numbers for a CSV file, and their rounded form for the page."""

    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    shown_header: Sequence[str] = ()
    shown_rows: Sequence[Sequence[str]] = ()
    """Without these the table is only offered for download."""
    colours: Sequence[str] = ()
    """A swatch for each shown row."""
    numeric: bool = True

    @classmethod
    def of_facts(cls, name: str, facts: Iterable[tuple[str, str]]) -> "Table":
        rows = list(facts)
        return cls(name, ("name", "value"), rows, (), rows, numeric=False)

    def csv(self) -> bytes:
        return "".join(csv_lines(self.header, self.rows)).encode()


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    tables: Sequence[Table] = ()
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True, repr=False)
class Report:
    """Shows itself in a notebook."""

    title: str
    subtitle: str
    headlines: Sequence[tuple[str, str, str]]
    """Name, figure and a remark."""
    cautions: Sequence[str]
    sections: Sequence[Section]

    @property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for section in self.sections for table in section.tables}

    @property
    def video(self) -> bytes | None:
        pictures = (picture for section in self.sections for picture in section.pictures)
        return next((picture.image for picture in pictures if picture.kind == "gif"), None)

    def html(self) -> str:
        """A page that has no script and loads nothing."""
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("ramanscout.report"), autoescape=True,
            undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True,
        )  # fmt: skip
        environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
        return environment.get_template("report.html").render(report=self)

    def save(self, path: StrPath) -> None:
        with atomic_write(path) as temporary:
            temporary.write_text(self.html(), encoding="utf-8")

    def save_tables(self, folder: StrPath) -> list[Path]:
        paths = {Path(folder) / f"{name}.csv": table for name, table in self.tables.items()}
        for path, table in paths.items():
            write_csv(path, table.header, table.rows)
        return list(paths)

    def _repr_html_(self) -> str:
        """A frame keeps the page's style out of the notebook, and the notebook's out of it."""
        return (
            f'<iframe sandbox="allow-downloads" srcdoc="{html.escape(self.html())}" '
            'style="width:100%;height:720px;border:1px solid #ccc"></iframe>'
        )

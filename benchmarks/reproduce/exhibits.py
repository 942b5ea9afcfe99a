"""One rebuilt figure or table, and the page that holds them all."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from matplotlib.figure import Figure

from ramanscout.report.page import Picture, Report, Section, Table

SIDE_BY_SIDE = ("What", "Here", "The paper")


class Source(Enum):
    SIMULATED = "Simulated spectra"
    REAL = "Real spectra"
    SKIPPED = "Not rebuilt"


@dataclass(frozen=True)
class Exhibit:
    title: str
    """The paper, and its name for the figure or table."""
    source: Source
    text: str
    panels: Mapping[str, Figure | Picture] = field(default_factory=dict)
    rows: Sequence[Sequence[str]] = ()
    header: Sequence[str] = SIDE_BY_SIDE


def write_exhibits(folder: Path, exhibits: Iterable[Exhibit]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    report = Report(
        "Both papers, rebuilt",
        "Sampling: “Dynamic Sparse Sampling for Confocal Raman Microscopy”. Tissue: the study of "
        "automated histology of the oesophagus by rapid Raman mapping and PCA-fed LDA.",
        headlines=[],
        cautions=[
            "Neither paper's spectra are public. Figures from simulated spectra show that the "
            "method runs as described; they do not confirm the papers' results."
        ],
        sections=[_section(folder, exhibit) for exhibit in exhibits],
    )
    report.save_tables(folder)
    report.save(folder / "index.html")
    return folder / "index.html"


def _section(folder: Path, exhibit: Exhibit) -> Section:
    print(f"{exhibit.title}: {exhibit.source.value.lower()}", flush=True)
    name, pictures = _file_name(exhibit.title), []
    for title, panel in exhibit.panels.items():
        picture = panel if isinstance(panel, Picture) else Picture.of(panel, title)
        (folder / f"{name}-{_file_name(title)}.{picture.kind}").write_bytes(picture.image)
        pictures.append(picture)
    table = Table(name, exhibit.header, exhibit.rows, exhibit.header, exhibit.rows)
    text = f"{exhibit.source.value}. {exhibit.text}"
    return Section(exhibit.title, text, [table] if exhibit.rows else [], pictures)


def _file_name(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower().replace("µ", "u")))

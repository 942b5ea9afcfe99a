"""What train and validate both need to be told: the labelled files, and the classifier."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ramanscout.cli import analysis_options as options
from ramanscout.cli.file_options import Item, LaserNm
from ramanscout.cli.option_groups import grouped
from ramanscout.cli.output import note
from ramanscout.cli.preprocessing_options import preprocessing_options

if TYPE_CHECKING:
    from ramanscout.classify.recipe import Recipe
    from ramanscout.mapping.training import LabelledSet
    from ramanscout.spectra.preprocessing import Preprocessing

_LABELS = (
    "Regions, a mask image, QuPath GeoJSON or a table; once for each file, in order. "
    "Without it, the files' own labels are used."
)


@dataclass(frozen=True)
class LabelledFiles:
    files: options.Files
    labels: Annotated[list[Path] | None, typer.Option(help=_LABELS)] = None
    labels_size: options.LabelsSize = None
    patients: Annotated[
        list[str] | None,
        typer.Option("--patient", help="Whose each file is; once for each, in order."),
    ] = None
    exposure_s: options.ExposureS = None
    resample: options.Resample = False
    laser_nm: LaserNm = None
    item: Item = None
    scheduler: options.Scheduler = None

    @property
    def paths(self) -> list[Path]:
        return [*self.files, *(self.labels or ())]

    def read(self) -> "LabelledSet":
        from ramanscout.mapping.cohort import map_files, read_labelled

        shapes = options.image_shapes(self.labels_size)
        maps = map_files(self.files, self.labels, shapes, self.laser_nm, self.item, self.exposure_s)
        labelled = read_labelled(maps, self.patients, self.resample, self.scheduler)
        for text in labelled.notes:
            note(text)
        return labelled


@grouped(preprocessing=preprocessing_options)
def recipe_options(
    preprocessing: "Preprocessing",
    classifier: Annotated[str, typer.Option(help="pca-lda or lda-svm.")] = "pca-lda",
    components: Annotated[
        int | None, typer.Option(help="Principal components of pca-lda: 10.")
    ] = None,
    unknown: Annotated[bool, typer.Option(help="Answer unknown for what is like no class.")] = True,
) -> "Recipe":
    from ramanscout.classify.recipe import Recipe

    return Recipe.named(
        classifier.lower(), components, preprocessing=preprocessing, detect_unknown=unknown
    )

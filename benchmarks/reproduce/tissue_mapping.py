"""The tissue paper, on two simulated sections."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

import ramanscout as rs
from benchmarks.reproduce import sections
from benchmarks.reproduce.exhibits import Exhibit, Source
from benchmarks.reproduce.sections import (
    BASAL,
    DYSPLASIA,
    FIBROUS,
    FLUORESCENT,
    NAMES,
    SQUAMOUS,
    SUBSTRATE,
)
from ramanscout.classify.examples import prepare
from ramanscout.classify.recipe import Recipe
from ramanscout.classify.validation import confusion_matrix, random_hold_outs
from ramanscout.formats.grids import to_image
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.mapping.classification import classify_map
from ramanscout.mapping.explore import explore
from ramanscout.mapping.joining import join_maps
from ramanscout.report import component_figures, scan_figures
from ramanscout.report.canvas import add_key, class_key
from ramanscout.report.chemometric_figures import class_image

ALL_GROUPS = list(range(6))


@dataclass(frozen=True)
class Analysis:
    """A map, its training labels and what PCA-LDA made of every spectrum."""

    data: rs.Spectra
    marked: np.ndarray
    found: np.ndarray

    @classmethod
    def of(cls, data, marked, detect_unknown=False) -> "Analysis":
        """By default the paper's method, which neither unmixes nor answers unknown."""
        marked, rows = marked.ravel(), np.flatnonzero(marked >= 0)
        estimator = rs.PcaLda(axis=data.axis, detect_unknown=detect_unknown, unmix=False)
        model = estimator.fit(data.block[rows], marked[rows]).model_
        found = classify_map(model, data).labels
        return cls(data, marked, np.where(found < 0, found, model.classes[found.clip(0)]))

    @property
    def performance(self) -> str:
        return f"{np.mean((self.found == self.marked)[self.marked >= 0]):.1%}"

    def regions(self, by_prediction=False):
        """As the paper draws them: the test set white, and mistakes black or as predicted."""
        shown = np.where(self.marked < 0, UNKNOWN, self.found)
        figure = self._image(shown, None if by_prediction else self.marked)
        for text in figure.legends[0].get_texts():
            text.set_text(text.get_text().replace("unknown", "test set"))
        return figure

    def projection(self, with_mistakes=False):
        return self._image(self.found, self.marked if with_mistakes else None)

    def counts(self) -> list[tuple[str, ...]]:
        known = self.marked >= 0
        matrix = confusion_matrix(self.marked[known], self.found[known], len(NAMES))
        groups = np.unique(self.marked[known])
        return [(NAMES[k], *map(str, matrix[k, groups])) for k in groups]

    def _image(self, labels, truth):
        names = NAMES[: max(6, self.marked.max() + 1)]
        truth = None if truth is None else to_image(self.data, truth, -1)
        image = to_image(self.data, labels, NO_DATA)
        return class_image(image, names, self.data.pixel_size_um, truth)


def exhibits() -> Iterator[Exhibit]:
    first = sections.section(1, lacking=[SQUAMOUS, BASAL])
    second = sections.section(2, lacking=[DYSPLASIA])
    yield Exhibit(
        "Tissue, Fig. 1",
        Source.SIMULATED,
        "The paper's photographs of stained sections, here and in Figs. 4 and 5, cannot be "
        "rebuilt. The simulated sections' true classes stand in for them.",
        {
            f"Sample {number}": scan_figures.class_map(
                data.labels.reshape(data.shape), data.class_names, data.pixel_size_um
            )
            for number, data in enumerate((first, second), 1)
        },
    )
    yield Exhibit("Tissue, Fig. 2", Source.SIMULATED, "Sample 1.", component_panels(first))
    yield from _pixel_sizes(first)
    squamous = Analysis.of(second, sections.small_regions(second, [SUBSTRATE, SQUAMOUS, FIBROUS]))
    yield Exhibit(
        "Tissue, Fig. 4",
        Source.SIMULATED,
        "Sample 2, from small regions of three groups.",
        {"(a) Training regions": squamous.regions(), "(b) Projection": squamous.projection()},
        [("Training performance", squamous.performance, "100%")],
    )
    joined = join_maps([first, second])
    joined.labels = np.r_[first.labels, second.labels]
    marked = np.ravel([sections.small_regions(data, ALL_GROUPS) for data in (first, second)])
    yield _five_groups(joined, np.where(marked == BASAL, -1, marked))
    yield from _six_groups(joined, marked)
    yield _epithelium(joined, marked)


def component_panels(data: rs.Spectra) -> dict:
    found = explore(data)
    return {
        "(a, b) Score images and loadings": component_figures.pc_images(found, data),
        "(c) PCs 1 to 5 overlaid": component_figures.pc_overlay(found, data),
    }


def _pixel_sizes(fine) -> Iterator[Exhibit]:
    maps = {"8.4 µm": sections.coarse(fine), "2.1 µm": fine}
    found = {size: Analysis.of(data, sections.bulk_labels(data)) for size, data in maps.items()}
    yield Exhibit(
        "Tissue, Fig. 3",
        Source.SIMULATED,
        "Sample 1 in two pixel sizes; the coarse map is the fine one binned, so it is less noisy "
        "than the paper's. TB is the tissue's border.",
        {f"({a}) {size}": found[size].projection(True) for a, size in zip("ab", maps, strict=True)},
        [
            (f"Training performance, {size}", found[size].performance, theirs)
            for size, theirs in zip(maps, ("94.4%", "93.7%"), strict=True)
        ],
    )
    rows = [(f"{size}: {row[0]}", *row[1:]) for size in maps for row in found[size].counts()]
    header = ("True group", *(row[0] for row in found["2.1 µm"].counts()))
    text = "The training spectra of Fig. 3, by the group that they were given."
    yield Exhibit("Tissue, Table 1", Source.SIMULATED, text, rows=rows, header=header)


def _five_groups(joined, marked) -> Exhibit:
    forced, cautious = Analysis.of(joined, marked), Analysis.of(joined, marked, True)
    basal = joined.labels == BASAL
    return Exhibit(
        "Tissue, Fig. 5",
        Source.SIMULATED,
        "Both samples, with basal cells (BC/LP) left out of training. The paper's method must give "
        "them a known group. The last panel allows unknown, which is the default here.",
        {
            "(b) Training regions": forced.regions(by_prediction=True),
            "(c) Projection": forced.projection(),
            "(added) With unknown": cautious.projection(),
        },
        [
            ("Training spectra", f"{np.sum(marked >= 0):,}", "7,640"),
            ("Training performance", forced.performance, "98.5%"),
            ("Basal cells called HGD", f"{np.mean(forced.found[basal] == DYSPLASIA):.1%}", "seen"),
            ("Or unknown, if allowed", f"{np.mean(cautious.found[basal] == UNKNOWN):.1%}", ""),
        ],
    )


def _six_groups(joined, marked) -> Iterator[Exhibit]:
    analysis, rows = Analysis.of(joined, marked), np.flatnonzero(marked >= 0)
    examples = prepare(joined.block[rows], marked[rows], rs.Preprocessing())
    held = random_hold_outs(examples, Recipe.pca_lda())
    spans = [
        f"{rates[:, 0].min():.1%} to {rates[:, 0].max():.1%}"
        for rates in (held.sensitivity, held.specificity)
    ]
    right = np.mean((analysis.found == joined.labels)[marked < 0])
    yield Exhibit(
        "Tissue, Fig. 6",
        Source.SIMULATED,
        "Both samples with all six groups, validated by 200 random one-third hold-outs.",
        {
            "(a) Training regions": analysis.regions(),
            "(b) Mistakes as predicted": analysis.regions(by_prediction=True),
            "(c) Projection": analysis.projection(),
        },
        [
            ("Training spectra", f"{len(rows):,}", "6,483"),
            ("Accuracy", f"{held.accuracy[0]:.1%}", "97.7%"),
            ("Sensitivity", spans[0], "95.0% to 100%"),
            ("Specificity", spans[1], "98.6% to 100%"),
            ("Test set, edges included, like the truth", f"{right:.1%}", ""),
        ],
    )
    text, header = "The training spectra of Fig. 6.", ("True group", *NAMES[: FLUORESCENT + 1])
    yield Exhibit("Tissue, Table 2", Source.SIMULATED, text, {}, analysis.counts(), header)


def _epithelium(joined, marked) -> Exhibit:
    groups = [SQUAMOUS, BASAL, DYSPLASIA]
    rows = np.flatnonzero(np.isin(marked, groups))
    spectra = replace(joined, block=joined.block[rows], shape=None, pixels=None)
    found = explore(spectra, 2)
    scatter = component_figures.score_scatter(found, marked[rows])
    scatter.set_size_inches(4.2, 3.6)
    scatter.set_layout_engine("none")
    scatter.axes[0].set_position((0.14, 0.14, 0.82, 0.83))
    key = class_key(marked[rows], NAMES)
    add_key(scatter.axes[0], [key[group] for group in groups])
    return Exhibit(
        "Tissue, Fig. 7",
        Source.SIMULATED,
        "PCA of NSq, BC/LP and HGD. The spectra were made from the bands that this figure of the "
        "paper names, so finding them again tests only the software.",
        {"(a, b) Loadings": component_figures.pc_images(found, spectra), "(c) Scores": scatter},
    )

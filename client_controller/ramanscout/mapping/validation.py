"""Validating on a labelled set: whole groups held out, and the paper's random thirds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ramanscout.classify.folds import Ints, group_folds, held_out_masks
from ramanscout.classify.recipe import Recipe
from ramanscout.classify.validation import Performance, grouped_performance, random_hold_outs
from ramanscout.errors import InputError
from ramanscout.labels import NO_DATA
from ramanscout.mapping.training import LabelledSet, examples_of, exposures_of, train
from ramanscout.spectra.components import Doubles

MAX_FOLDS, MAX_REPEATS = 10, 10_000


@dataclass(frozen=True, eq=False)
class Validation:
    class_names: tuple[str, ...]
    unit: str
    """What the headline held out: patients, maps, groups, regions or single spectra."""
    n_units: int
    headline: Performance
    n_untested: int
    """Spectra whose class would have left the training set with them."""
    random: Performance
    n_repeats: int

    def to_dict(self) -> dict[str, Any]:
        def plain(performance: Performance) -> dict[str, Any]:
            return {
                "accuracy": performance.accuracy[0],
                "accuracy_interval": performance.accuracy[1:],
                "sensitivity": performance.sensitivity[:, 0],
                "sensitivity_interval": performance.sensitivity[:, 1:],
                "specificity": performance.specificity[:, 0],
                "specificity_interval": performance.specificity[:, 1:],
                "confusion": performance.confusion,
            }

        return {
            "class_names": self.class_names,
            "held_out": self.unit,
            "n_held_out": self.n_units,
            "n_untested": self.n_untested,
            **plain(self.headline),
            "random_hold_outs": {"n_repeats": self.n_repeats, **plain(self.random)},
        }

    def summary(self) -> str:
        confusion = self.headline.confusion
        lines = [
            f"Accuracy with {self.unit} held out ({self.n_units} of them): "
            f"{_percent(self.headline.accuracy)}; "
            f"{confusion[:, -1].sum() / confusion.sum():.1%} were unknown, and count as wrong.",
            *self._by_class(self.headline),
        ]
        if self.n_untested:
            lines.append(
                f"{self.n_untested} spectra were not tested: no other {self.unit} have their class."
            )
        return "\n".join([
            *lines,
            "",
            *self._confusion_table(),
            "",
            f"Accuracy over {self.n_repeats} random one-third hold-outs, which flatter: "
            f"{_percent(self.random.accuracy)}.",
            *self._by_class(self.random),
        ])  # fmt: skip

    def _by_class(self, performance: Performance) -> list[str]:
        width = max(map(len, self.class_names))
        rows = zip(self.class_names, performance.sensitivity, performance.specificity, strict=True)
        return [
            f"  {name:<{width}}  sensitivity {_percent(found):<24}  specificity {_percent(spared)}"
            for name, found, spared in rows
        ]

    def _confusion_table(self) -> list[str]:
        table = [["true \\ found", *self.class_names, "unknown"]]
        for name, counts in zip(self.class_names, self.headline.confusion, strict=True):
            table.append([name, *(f"{count:.0f}" for count in counts)])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return ["  " + "  ".join(map(str.rjust, row, widths)) for row in table]


def validate(
    labelled: LabelledSet, recipe: Recipe, n_repeats: int = 200, seed: int = 0
) -> Validation:
    """The headline trains afresh for every fold."""
    if not 1 <= n_repeats <= MAX_REPEATS:
        raise InputError(f"Ask for 1 to {MAX_REPEATS} repeats, not {n_repeats}.")
    labels, examples = labelled.labels, examples_of(labelled, recipe)
    for unit, groups in labelled.units.items():
        found = _held_out(labelled, examples.rows, groups, recipe)
        tested = found != NO_DATA
        if len(np.unique(labels[tested])) > 1:
            return Validation(
                class_names=labelled.class_names,
                unit=unit,
                n_units=len(np.unique(groups[tested])),
                headline=grouped_performance(
                    labels[tested], found[tested], groups[tested], len(examples.classes)
                ),
                n_untested=len(examples.rows) - int(tested.sum()),
                random=random_hold_outs(examples, recipe, n_repeats, seed),
                n_repeats=n_repeats,
            )
    raise InputError("There are too few spectra to hold any out. Label several of each class.")


def _held_out(labelled: LabelledSet, rows: Ints, groups: Ints, recipe: Recipe) -> Ints:
    """What models trained without each group call its spectra; NO_DATA where none could."""
    data, labels = labelled.data, labelled.labels[rows]
    folds, found = group_folds(labels, groups[rows], MAX_FOLDS), np.full(len(data), NO_DATA)
    for out in held_out_masks(labels, folds):
        kept, tested = rows[folds != folds[out][0]], rows[out]
        if len(np.unique(labelled.labels[kept])) > 1:
            model = train(labelled, recipe, kept)
            found[tested] = model.predict(
                data.intensity[tested], exposure_s=exposures_of(data, tested)
            )
    return found


def _percent(rate: Doubles) -> str:
    return "not tested" if np.isnan(rate[0]) else "{:.1%} ({:.1%} to {:.1%})".format(*rate)

"""Runs docs/guide-tissue.md as written, and the commands' other paths on its files."""

import contextlib
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from typer.testing import CliRunner

from ramanscout.cli.app import app
from ramanscout.errors import InputError
from ramanscout.formats.model_file import load_model
from ramanscout.mapping.cohort import MapFile
from ramanscout.view.workspace import Workspace
from ramanscout.virtual.tissue import tissue_specimen

GUIDE = (Path(__file__).parents[2] / "docs" / "guide-tissue.md").read_text(encoding="utf-8")


def run(folder, command):
    with contextlib.chdir(folder):
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in command else result.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    with contextlib.chdir(folder):
        exec(re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1], {})
    for command in re.findall(r"^ramanscout (.*)", GUIDE, re.MULTILINE):
        run(folder, command)
    return folder


def test_the_guide_classifies_the_third_map(folder):
    for name in re.findall(r"`((?:pca|model|classes)/\S+)`", GUIDE):
        assert (folder / name).is_file()
    names = np.array([*load_model(folder / "model.h5").class_names, "no data", "unknown"])
    section, found = (
        tissue_specimen((48, 48), seed=2),
        tifffile.imread(folder / "classes/c-classes.ome.tif"),
    )
    assert np.mean(names[found] == np.array(section.class_names)[section.labels]) > 0.96


def test_results_as_json_and_over_a_stained_image(folder):
    Image.new("RGB", (300, 300), "pink").save(folder / "he.png")
    result = run(
        folder, "classify c.npz --model model.h5 --labels c.csv --image he.png --out over --json"
    )
    assert sum(result["maps"][0]["counts"].values()) == 48 * 48
    assert result["maps"][0]["agreement"] > 0.977
    assert (folder / "over/c-overlay.png").is_file()
    result = run(folder, "validate a.npz --labels a.csv --repeats 3 --crop 600:1800 --json")
    assert result["held_out"] == "regions"
    assert result["accuracy_interval"][0] <= result["accuracy"] > 0.95


def test_suggested_clusters_can_be_trained_on(folder):
    run(folder, "explore a.npz --components 2 --out k")
    run(folder, "explore a.npz --clusters 3 --baseline ball,radius=50 --out k")
    result = run(
        folder, "train a.npz --labels k/clusters.json --classifier lda-svm --out k.h5 --json"
    )
    assert len(result["class_names"]) == 3


def test_suggestions_replace_earlier_ones_but_never_corrected_ones(folder):
    for _ in range(2):
        run(folder, "explore a.npz --clusters 3 --out again")
    path = folder / "again/clusters.json"
    Workspace(MapFile(folder / "a.npz", path)).actions["rename_class"]("cluster 1", "mine")
    with pytest.raises(InputError, match="never overwritten"):
        run(folder, "explore a.npz --clusters 3 --out again")
    assert "mine" in path.read_text()


def test_bad_labels_for_one_map_do_not_stop_the_others(folder):
    with pytest.raises(InputError, match=r"lost\.csv"):
        run(
            folder, "classify b.npz a.npz --model model.h5 --labels lost.csv --labels a.csv --out o"
        )
    assert (folder / "o/a-classes.png").is_file()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("train a.npz --labels a.csv --out b.npz", "never overwritten"),
        ("train a.npz b.npz --labels a.csv", "one for each"),
        ("train a.npz --out m.h5", "--labels"),
        ("train a.npz --labels a.csv --classifier forest --out m.h5", "pca-lda or lda-svm"),
        ("explore a.npz --crop 600", "600:1800"),
        ("classify a.npz --model a.csv", "a.csv"),
        ("classify absent.npz b.npz --model model.h5 --out rest", "absent.npz"),
    ],
)
def test_mistakes_are_explained(folder, command, words):
    with pytest.raises(InputError, match=words):
        run(folder, command)
    assert "--out rest" not in command or (folder / "rest/b-classes.png").is_file()

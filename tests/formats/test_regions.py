import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ramanscout.errors import InputError
from ramanscout.formats.labels_file import write_labels
from ramanscout.formats.regions import read_regions

SHAPE = (6, 8)
LABELS = np.full(SHAPE, -1)
LABELS[0:2, 1:4], LABELS[4:6, 5:8] = 0, 1


@pytest.fixture
def parse(tmp_path):
    def read_text(name, text, shape=SHAPE, **options):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text), "utf-8")
        return read_regions(tmp_path / name, shape, **options)

    return read_text


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def feature(name, *rings):
    properties = {"objectType": "annotation", "classification": name and {"name": name}}
    return {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": rings},
        "properties": properties,
    }


def test_rectangles_include_both_ends_and_polygons_their_centres(parse):
    found = parse(
        "a.toml",
        '[[region]]\nclass = "a"\nrows = [0, 1]\ncols = [3, 1]\n'
        '[[region]]\nclass = "b"\npolygon = [[3.5, 4.5], [3.5, 7.5], [5.5, 7.5], [5.5, 4.5]]',
    )
    np.testing.assert_array_equal(found.labels, LABELS)
    np.testing.assert_array_equal(found.region_ids, LABELS)


@pytest.mark.parametrize("scale", [1, 10])
def test_qupath_counts_from_the_corner_and_skips_the_unclassified(parse, scale):
    boxes = {"a": (1, 0, 4, 2), "b": (5, 4, 8, 6), None: (0, 0, 8, 6), "Ignore*": (0, 3, 2, 5)}
    features = [feature(name, box(*(scale * v for v in sides))) for name, sides in boxes.items()]
    document = {"type": "FeatureCollection", "features": features}
    found = parse("a.geojson", document, image_shape=(6 * scale, 8 * scale))
    assert found.class_names == ("a", "b")
    np.testing.assert_array_equal(found.labels, LABELS)


def test_holes_stay_empty_and_a_nested_shape_wins(parse):
    inner, outer = feature("in", box(0, 0, 1, 1)), feature("out", box(0, 0, 8, 6), box(2, 2, 4, 4))
    labels = parse("a.geojson", [inner, outer]).labels
    assert (labels[0, 0], labels[2, 2], (labels == 1).sum()) == (0, -1, 43)


@pytest.mark.parametrize("form", ["grey", "colour", "clear", "array"])
def test_masks(tmp_path, form):
    path = tmp_path / ("a.npy" if form == "array" else "a.png")
    palettes = {
        "grey": [1, 2, 0],
        "colour": [(0, 0, 255), (255, 0, 0), (255, 255, 255)],
        "clear": [(0, 0, 255, 255), (255, 0, 0, 255), (9, 9, 9, 0)],
    }
    if form == "array":
        np.save(path, LABELS)
    else:
        Image.fromarray(np.array(palettes[form], np.uint8)[LABELS]).save(path)
    np.testing.assert_array_equal(read_regions(path, SHAPE).labels, LABELS)
    with pytest.raises(InputError, match="Resize"):
        read_regions(path, (8, 6))


@pytest.mark.parametrize(
    "text",
    [
        "row,col,class\n0,1,Fat\n5,7,bone\n0,2,fat\n",
        "\ufeffMy labels\n\nClass;Column;Row;Note\r\n"
        "Fat;1;0,0;\r\n;;;\r\nbone;7;5;sure\r\n FAT ;2;0;",
        "index\tlabel\n1\tFat\n47\tbone\n2\tFat\n3\t\n",
    ],
)
def test_tables(parse, text):
    found = parse("a.csv", text)
    assert found.class_names == ("Fat", "bone")
    assert np.flatnonzero(found.labels >= 0).tolist() == [1, 2, 47]
    assert found.region_ids[found.labels >= 0].tolist() == [0, 0, 1]


def test_an_index_follows_the_order_of_acquisition(parse):
    table = "index,class\n1,a"
    assert parse("a.csv", table, pixels=np.array([[0, 0], [4, 2]])).labels[4, 2] == 0
    assert parse("a.csv", table, shape=(3,)).labels.tolist() == [-1, 0, -1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "0,1,a", "no header"),
        ("a.csv", "row,col,class\n6,0,a", "line 2 has row '6'"),
        ("a.csv", "row,col,class\n1,-1,a", "line 2 has col '-1'"),
        ("a.csv", "row,col,class\n1,1,a\n1,1,b", "line 3 gives a second class"),
        ("a.csv", "row,col,class\n", "labels nothing"),
        ("a.toml", "[[region]]\nclass = 'a'\nrows = [1, 2]", "region 1 needs"),
        ("a.toml", "[[region", "not valid TOML"),
        ("a.geojson", [feature("a", box(0, 0, 800, 600))], "off the map"),
        ("a.geojson", [feature(None, box(0, 0, 2, 2))], "set each annotation's class"),
        ("a.geojson", [feature("a", box(0, 0, 0.2, 0.2))], "no pixel's centre"),
        ("a.json", {"format": "ramanscout-labels", "format_version": 2}, "Upgrade"),
    ],
)
def test_faults_are_named(parse, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        parse(name, content)


def test_saved_labels_come_back_with_classes_not_yet_painted(tmp_path):
    for _ in range(2):
        write_labels(tmp_path / "a.json", LABELS, ["<script>", "µ", "unused"])
    found = read_regions(tmp_path / "a.json", SHAPE)
    np.testing.assert_array_equal(found.labels, LABELS)
    assert found.class_names == ("<script>", "µ", "unused")


def test_version_1_still_opens():
    found = read_regions(Path(__file__).parents[1] / "fixtures/labels-v1.json", (2, 2))
    assert (found.labels.tolist(), found.class_names) == ([[0, -1], [1, 1]], ("a", "b"))
